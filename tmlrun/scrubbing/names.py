"""Tells from the name of a field whether its value is a secret.

Games use these words for other things too: a key may be a keybind, a token an item, and a secret
a boss. So the weaker words count only in certain places, or for a value that looks random.
"""

import re
from functools import lru_cache
from typing import Literal

Secrecy = Literal["password", "secret", "secret_if_random", "public", "unknown"]
ALWAYS_SECRET = ("password", "secret")

_PASSWORD = (
    "password|passwd|passphrase|passcode|passkey|pwd|credential|webhook|connectionstring"
    "|passwort|kennwort|motdepasse|contraseña|contrasena|senha|hasło|haslo|пароль|密码|密碼|密钥"
)
HINT = re.compile(rf"{_PASSWORD}|pass|pw|pin|key|token|secret|auth|hook|sig|cookie", re.IGNORECASE)
"""Every secret's name holds one of these, so that most text needs no closer look."""

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|[^\W\da-zA-Z_]+")
_ANYWHERE = re.compile(_PASSWORD)
_PASSWORD_AT_THE_END = re.compile(rf"(?:{_PASSWORD})$")
_AT_THE_END = re.compile(
    r"(?:token|secret|cookie|authorization|pincode|(?:auth|access)code"
    r"|(?:api|app|access|admin|auth|bot|client|discord|encryption|licen[cs]e|private|rcon|secret"
    r"|server|session|shared|signing|ssh|steam|stream|web)key)"
    r"s?(?:value|string|text|url|code|hash|phrase|word|list)?$"
)
_LAST_WORDS = {"pass", "pw", "pin", "auth", "oauth"}
_WEAK_WORDS = {"key", "keys", "token", "tokens", "secret", "secrets", "hook", "sig"}
# These describe a secret, and are not one.
_ABOUT_IT = re.compile(
    r"(?:name|mod|type|kind|mode|prompt|message|label|tooltip|title|hint|description|format|color"
    r"|colour|length|count|rate|chance|interval|timeout|delay|attempts|retries|enabled|required"
    r"|protected|port|version|config|settings|exception|item|seed|command)s?$"
)
_OTHER_MEANINGS = re.compile(
    r"publickey|cancellationtoken|metadatatoken|hotkey|keybind|(?:gen|render|shader|draw)pass"
    r"|(?:locali[sz]ation|translation|lang)key|mappins?$"
)
_IDENTIFIER_PATH = re.compile(r"[A-Z][A-Za-z_]*\d{0,3}(?:[./][A-Z][A-Za-z_]*\d{0,3})+")
_KEYBIND = re.compile(r"(?:[A-Za-z]+\d{0,2}(?: ?[+,] ?|$))+")
_NO_VALUE = {"", "null", "none", "true", "false", "0", "_secret_"}


@lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy:
    words = [word.lower() for word in _WORDS.findall(name[-200:])]
    joined = "".join(words)
    if not words or "/" in name:
        return "unknown"
    if _OTHER_MEANINGS.search(joined) or _ABOUT_IT.search(joined):
        return "public"
    if _PASSWORD_AT_THE_END.search(joined):
        return "password"
    if _ANYWHERE.search(joined) or _AT_THE_END.search(joined) or words[-1] in _LAST_WORDS:
        return "secret"
    if _WEAK_WORDS.intersection(words):
        return "secret_if_random"
    return "unknown"


def secrecy_inside(outer: Secrecy, name: str) -> Secrecy:
    """Everything inside a secret mapping is secret, but for fields such as `Name` or `Port`."""
    own = secrecy_of(name)
    return "secret" if outer in ALWAYS_SECRET and own not in ("public", "password") else own


def is_secret(secrecy: Secrecy, value: object) -> bool:
    if isinstance(value, int) and not isinstance(value, bool):
        if secrecy == "password":
            return value != 0
        # YAML reads a PIN as a number. A smaller or a round one is an amount or an id.
        return secrecy == "secret" and value > 1000 and value % 100 != 0
    if not isinstance(value, str) or value.strip().lower() in _NO_VALUE:
        return False
    if secrecy == "password":
        return True
    if secrecy == "secret_if_random":
        return _looks_random(value)
    # `MyMod/GoldToken` is content.
    return secrecy == "secret" and not ("/" in value and _IDENTIFIER_PATH.fullmatch(value))


def _looks_random(value: str) -> bool:
    if len(value) < 8 or " " in value or _IDENTIFIER_PATH.fullmatch(value):
        return False
    if len(value) >= 16 and len(re.findall(r"[a-z][A-Z]", value)) * 4 >= len(value):
        return True
    digits = len(re.findall(r"\d", value))
    return digits >= 3 and not _KEYBIND.fullmatch(value[:100])
