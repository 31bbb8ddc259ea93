"""Takes out of text what tells who made a bundle, and where."""

import getpass
import ipaddress
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

# The stand-ins mean nothing special in YAML, JSON, HTML or a path.
HOME, USER, STEAM_ID, ADDRESS, SECRET = "_home_", "_user_", "_steam_id_", "_address_", "_secret_"

_SLASH = r"(?:/|\\{1,4})"
# Also a run's from another machine, and under WSL the Windows game's.
_ANY_HOME = re.compile(
    rf"(?:(?<![^\W\d_])[a-z]:|/mnt/[a-z]|/var|(?<![\w.-])(?=/)){_SLASH}(?:home|users){_SLASH}"
    # On Windows a name may have spaces.
    r"""(?P<user>[^\\/:*?"<>|\r\n]{1,64}(?=\\)|(?<=users/)[\w ]{1,64}(?=/)"""
    r"""|[^\s\\/:*?"'<>|,;)\]}]{1,64})""",
    re.IGNORECASE,
)
_STEAM_ID = re.compile(
    r"(?<!\d)7656(?:119|120)\d{10}(?!\d)|\[U:1:\d+\]|STEAM_[0-5]:[01]:\d+"
    r"|(?<=userdata[/\\])\d+|(?<=userdata\\\\)\d+"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-zA-Z]{2,24}\b")
_IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|[.+]\d)")
_IPV6 = re.compile(r"(?<![\w:])(?:[0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{0,4}(?![\w:])")
_BEFORE_A_VERSION = re.compile(r"""(version["']?\W{0,3}|\w ?[>=]= ?)\Z""", re.IGNORECASE)
_SECRET_FLAG = re.compile(r"(?<!\w)(-pass(?:word)?[ =:]+)[^\s\"']+", re.IGNORECASE)
_SECRET_KEY = re.compile(r"password|secret|token|webhook|api_?key", re.IGNORECASE)


class Scrubber:
    def __init__(self, versions: Iterable[str | None] = ()) -> None:
        """`versions` are kept, though one of four numbers looks like an address."""
        self._versions = set(versions)
        home = Path.home()
        homes = {each for each in (home, home.resolve()) if len(each.parts) > 1}
        spellings = (_SLASH.join(map(re.escape, each.as_posix().split("/"))) for each in homes)
        either = "|".join(sorted(spellings, key=len, reverse=True)) or "(?!)"
        self._home = re.compile(rf"(?<![\w.])(?:{either})(?![\w-])", re.IGNORECASE)
        self._users: set[str] = set()
        with suppress(OSError, KeyError, ImportError):
            self._users.add(getpass.getuser())

    def learn_users(self, text: str) -> None:
        """The owners of the home folders in a text are taken out of all later ones."""
        self._users.update(found["user"] for found in _ANY_HOME.finditer(text))

    def names_a_user(self, text: str) -> bool:
        return self._without_users(text) != text

    def places(self, text: str) -> str:
        """All but bare user names, which in a recipe may be a character's or a word of a step."""
        text = _ANY_HOME.sub(HOME, self._home.sub(HOME, text))
        text = _STEAM_ID.sub(STEAM_ID, text)
        text = _EMAIL.sub(ADDRESS, text) if "@" in text else text
        text = _IPV6.sub(self._address, _IPV4.sub(self._address, text))
        return _SECRET_FLAG.sub(rf"\1{SECRET}", text)

    def text(self, text: str) -> str:
        return self._without_users(self.places(text))

    def data(self, value: Any) -> Any:
        """JSON stays JSON."""
        if isinstance(value, Mapping):
            return {self._key(key): self._field(key, item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        if isinstance(value, int) and _STEAM_ID.fullmatch(str(value)):
            return 0
        return self.text(value) if isinstance(value, str) else value

    def _key(self, key: str) -> str:
        """A field keeps its name, also for a user who is called `player`."""
        return key if re.fullmatch("[a-z_]+", key) else self.text(key)

    def _field(self, key: str, value: Any) -> Any:
        if isinstance(value, str) and value and _SECRET_KEY.search(key):
            return SECRET
        if isinstance(value, str) and key.lower().endswith("version") and _IPV4.fullmatch(value):
            return value
        return self.data(value)

    def _without_users(self, text: str) -> str:
        either = "|".join(map(re.escape, sorted(self._users - {""}, key=len, reverse=True)))
        named = rf"(?<![^\W_])(?:{either or '(?!)'})(?![^\W_])"
        return re.sub(
            rf"({HOME}|{USER}|{STEAM_ID}|{ADDRESS}|{SECRET})|{named}",
            lambda found: found[1] or USER,
            text,
            flags=re.IGNORECASE,
        )

    def _address(self, found: re.Match[str]) -> str:
        try:
            address = ipaddress.ip_address(found[0])
        except ValueError:
            return found[0]
        before = found.string[max(0, found.start() - 12) : found.start()]
        is_version = found[0] in self._versions or _BEFORE_A_VERSION.search(before)
        # Without a digit, `Face::Add` is code.
        is_code = not re.search(r"\d", found[0])
        harmless = address.is_loopback or address.is_unspecified or is_version or is_code
        return found[0] if harmless else ADDRESS
