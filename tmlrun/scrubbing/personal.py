"""This module removes what tells who ran the game, and where: homes, names, ids and addresses."""

import getpass
import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tmlrun.scrubbing.secrets import SECRET

# The placeholders mean nothing special in YAML, JSON, HTML or a path.
HOME, USER, STEAM_ID, ADDRESS = "_home_", "_user_", "_steam_id_", "_address_"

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
    # A lobby's id, with which anyone can join the game, and a game server's.
    r"|(?<!\d)(?:10977\d{13}|(?:90[0-3]|855)\d{14})(?!\d)"
    r"|(?<=LobbyID: )\d{6,}|(?<=connect_lobby )\d+"
    r"|(?<=userdata[/\\])\d+|(?<=userdata\\\\)\d+"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-zA-Z]{2,24}\b")
_IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|[.+]\d)")
# .NET shows an IPv4 peer of a dual-mode socket as `::ffff:203.0.113.9`.
_IPV6 = re.compile(
    r"(?<![\w:])(?:[0-9a-fA-F]{0,4}:){2,7}(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{0,4})(?![\w:])"
)
_BEFORE_A_VERSION = re.compile(r"""(version["']?\W{0,3}|\w ?[>=]= ?)\Z""", re.IGNORECASE)
_ADDRESS_WORD = r"(?:(?<![a-z])(?i:ips?|host|dns|join|connect)|IPs?|Ip|Host|(?i:address(?:es)?))"
_BEFORE_AN_ADDRESS = re.compile(
    rf"(?:{_ADDRESS_WORD}\W{{1,4}}|(?i:connect\w* (?:to|from) )|//|@)\Z"
)
_AFTER_AN_ADDRESS = re.compile(r":\d| is connecting| was booted")
# Nearly every mod's version has numbers this small, and fewer than 1 address in 100.
_SMALL_NUMBERS = re.compile(r"\d\.\d\d?\.\d\d?\.\d+")
# Terraria's own versions, and those with a zero where an address hardly ever has one.
_USUAL_VERSION = re.compile(r"0\..*|1\.[34]\.\d\.\d\d?|\d\.0\.\d\d?\.\d+|\d\.\d\d?\.\d\d?\.0")
_ABOUT_VERSIONS = re.compile(r"version|up(?:dat|grad)|requir|newer|older|\.tmod", re.IGNORECASE)
_ABOUT_THE_NETWORK = re.compile(
    r"\b(?:accept|ban(?:ned|ning)?\b|block|client|(?:dis)?connect|from|join|kick|listen|login|packet"
    r"|peer|ping|player|refus|reject|remote|server|socket|timed out)",
    re.IGNORECASE,
)
_AFTER_A_NAME = re.compile(r"[A-Z]\w*[):]? \(?\Z")
# A server starts a line about a client with `[slot][peer (character)]`. Over Steam, the peer is
# the account's name.
_PEER = re.compile(r"(?<=\d\]\[)(?P<peer>[^\r\n]{1,64}?)(?= \([^\r\n]{0,40}?\)\])")
_SHORTEST_PEER = 3


class PersonalDetails:
    """A `PersonalDetails` learns user names from texts, and removes them and the like."""

    def __init__(self, versions: Iterable[str | None] = ()) -> None:
        """Takes the `versions` to keep, since one of four numbers looks like an IP address."""
        self._versions = set(versions)
        home = Path.home()
        homes = {each for each in (home, home.resolve()) if len(each.parts) > 1}
        spellings = (_SLASH.join(map(re.escape, each.as_posix().split("/"))) for each in homes)
        either = "|".join(sorted(spellings, key=len, reverse=True)) or "(?!)"
        self._home = re.compile(rf"(?<![\w.])(?:{either})(?![\w-])", re.IGNORECASE)
        self._users: set[str] = set()
        with suppress(OSError, KeyError, ImportError):
            self._users.add(getpass.getuser())

    def learn(self, text: str) -> None:
        """Remembers the user names in a text: the owners of home folders, and a server's peers."""
        self._users.update(found["user"] for found in _ANY_HOME.finditer(text))
        peers = filter(_is_account_name, _PEER.findall(text))
        self._users.update(peer for peer in peers if len(peer) >= _SHORTEST_PEER)

    def scrub_locations(self, text: str) -> str:
        """Replaces home folders, Steam ids, peers' names, and e-mail and IP addresses."""
        text = _ANY_HOME.sub(HOME, self._home.sub(HOME, text))
        text = _STEAM_ID.sub(STEAM_ID, text)
        if "@" in text:
            text = _EMAIL.sub(_replace_email, text)
        text = _PEER.sub(lambda found: USER if _is_account_name(found[0]) else found[0], text)
        text = _IPV6.sub(self._replace_ip_address, text)
        return _IPV4.sub(self._replace_ip_address, text)

    def scrub_user_names(self, text: str) -> str:
        """Replaces each user name that was learnt, wherever it stands as a word."""
        either = "|".join(map(re.escape, sorted(self._users - {""}, key=len, reverse=True)))
        named = rf"(?<![^\W_])(?:{either or '(?!)'})(?![^\W_])"
        pattern = rf"({HOME}|{USER}|{STEAM_ID}|{ADDRESS}|{SECRET})|{named}"
        return re.sub(pattern, lambda found: found[1] or USER, text, flags=re.IGNORECASE)

    def scrub_field(self, name: str, value: Any) -> Any:
        """Replaces a numeric Steam id, or an IP address that its field's name gives away."""
        if isinstance(value, int) and _STEAM_ID.fullmatch(str(value)):
            return 0
        if isinstance(value, str) and _IPV4.fullmatch(value) and re.search(_ADDRESS_WORD, name):
            return ADDRESS if _is_remote_ip_address(value) else value
        return value

    def is_version_field(self, name: str, value: Any) -> bool:
        """Tells whether a field holds a version that only looks like an IP address."""
        is_dotted = isinstance(value, str) and _IPV4.fullmatch(value) is not None
        return is_dotted and name.lower().endswith("version")

    def _replace_ip_address(self, found: re.Match[str]) -> str:
        """Returns the placeholder for a matched IP address, unless it is local or a version."""
        text = found[0]
        # Without a digit, `Face::Add` is code.
        if not _is_remote_ip_address(text) or not re.search(r"\d", text):
            return text
        before = found.string[max(0, found.start() - 20) : found.start()]
        if _BEFORE_AN_ADDRESS.search(before) or _AFTER_AN_ADDRESS.match(found.string, found.end()):
            return ADDRESS
        is_version = text in self._versions or _BEFORE_A_VERSION.search(before)
        return text if is_version or _reads_as_a_version(found) else ADDRESS


def _is_remote_ip_address(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified)


def _reads_as_a_version(found: re.Match[str]) -> bool:
    """Tells whether four numbers are a version (`Boss 2.1.4.3`). In doubt, they are an address."""
    if _USUAL_VERSION.fullmatch(found[0]):
        return True
    if not _SMALL_NUMBERS.fullmatch(found[0]):
        return False
    start, end = found.span()
    # A log record's header, which ends in `]: `, may name a thread such as `Server Loop`.
    before = re.split(r"\n|\]: ", found.string[max(0, start - 60) : start])[-1]
    words = before + found.string[end : end + 30].partition("\n")[0]
    if _ABOUT_VERSIONS.search(words):
        return True
    return bool(_AFTER_A_NAME.search(before)) and not _ABOUT_THE_NETWORK.search(words)


def _is_account_name(peer: str) -> bool:
    """Tells whether a server's label for a peer is a name, and not an address with a port."""
    return not re.fullmatch(rf"(?:[\d.]+|{ADDRESS}|[\[\]\da-f:]*:[\]\da-f]*):\d+|{USER}", peer)


def _replace_email(found: re.Match[str]) -> str:
    """Returns the placeholder for an e-mail address, but keeps a URL's scrubbed login."""
    return found[0] if found[0].startswith(f"{SECRET}@") else ADDRESS
