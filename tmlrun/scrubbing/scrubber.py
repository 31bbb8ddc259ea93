"""The scrubber. It learns secrets and names from what it is shown, and then removes them."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from tmlrun.scrubbing.names import Secrecy, is_secret, secrecy_inside, secrecy_of
from tmlrun.scrubbing.personal import PersonalDetails
from tmlrun.scrubbing.secrets import SECRET, SECRET_URL, find_secrets, stand_in_for

# A shorter secret goes where it is named. Elsewhere, those letters are part of something else.
_SHORTEST_LEARNT = 4
_SHORTEST_INSIDE_WORDS = 7
_MOST_LEARNT = 1000
# A password that is one of these would show by the gaps that it left, and no recipe would load.
_EVERYDAY_WORDS = frozenset(
    {"password", "secret", "token", "server", "client", "singleplayer", "multiplayer", "default"}
    | {"player", "world", "Terraria", "tModLoader", "tmlrun"}
)


class Scrubber:
    """It always removes secrets. With `personal`, it also removes who ran the game, and where."""

    def __init__(self, personal: PersonalDetails | None = None) -> None:
        self.personal = personal
        self.secret_names: set[str] = set()
        """The names of vars that a recipe puts into a secret field."""
        self._listener: Callable[[str], None] = lambda secret: None
        self._secrets: list[str] = []
        self._stand_ins: dict[str, str] = {}
        self._learnt: re.Pattern[str] | None = None

    def learn(self, value: Any, secrecy: Secrecy = "unknown") -> None:
        """Remembers the secrets in a text or in JSON data, to remove them wherever they recur."""
        if isinstance(value, Mapping):
            for key, item in value.items():
                self.learn(item, self.secrecy_inside(secrecy, str(key)))
        elif isinstance(value, list | tuple):
            for item in value:
                self.learn(item, secrecy)
        elif is_secret(secrecy, value):
            # A field that holds a number gets 0, and a command that repeats it must still agree.
            self._remember(str(value), stand_in_for(value) if isinstance(value, str) else "0")
        if isinstance(value, str):
            for found in find_secrets(value):
                if found.is_certain:
                    secret = value[found.start : found.end]
                    self._remember(secret, stand_in_for(secret))
            if self.personal:
                self.personal.learn(value)

    def report_to(self, listener: Callable[[str], None]) -> None:
        """Calls the listener with each secret that has been learnt, and with each later one."""
        self._listener = listener
        for secret in self._secrets:
            listener(secret)

    def secrecy_inside(self, outer: Secrecy, name: str) -> Secrecy:
        return "password" if name in self.secret_names else secrecy_inside(outer, name)

    def text(self, text: str, *, keep_names: bool = False) -> str:
        """`keep_names` is for a recipe, where a user's name may be a character's or a step's."""
        text = self.without_secrets(text)
        if self.personal:
            text = self.personal.without_places(text)
            if not keep_names:
                text = self.personal.without_names(text)
        return text

    def without_secrets(self, text: str) -> str:
        if self._stand_ins:
            self._learnt = self._learnt or _any_of(self._stand_ins)
            text = self._learnt.sub(lambda found: self._stand_ins.get(found[0], found[0]), text)
        parts, done = [], 0
        for start, end, _ in sorted(find_secrets(text), key=lambda each: (each.start, -each.end)):
            if start >= done:
                parts += [text[done:start], stand_in_for(text[start:end])]
            done = max(done, end)
        return "".join([*parts, text[done:]]) if parts else text

    def data(self, value: Any, name: str = "", *, keep_names: bool = False) -> Any:
        """Returns JSON data of the same shape. `name` is that of the field that holds it."""
        return self.field(value, name, secrecy_of(name), keep_names=keep_names)

    def field(self, value: Any, name: str, secrecy: Secrecy, *, keep_names: bool = False) -> Any:
        if isinstance(value, Mapping):
            scrubbed = {}
            for key, item in value.items():
                inside = self.secrecy_inside(secrecy, str(key))
                new_key = self._key(key, keep_names=keep_names)
                scrubbed[new_key] = self.field(item, str(key), inside, keep_names=keep_names)
            return scrubbed
        if isinstance(value, list | tuple):
            return [self.field(item, name, secrecy, keep_names=keep_names) for item in value]
        if is_secret(secrecy, value):
            return stand_in_for(value) if isinstance(value, str) else 0
        if self.personal:
            value = self.personal.field(name, value)
            if self.personal.is_version(name, value):
                return value
        return self.text(value, keep_names=keep_names) if isinstance(value, str) else value

    def _key(self, key: Any, *, keep_names: bool) -> Any:
        """A field of tmlrun's own keeps its name, also for a user who is called `player`."""
        if not isinstance(key, str) or re.fullmatch("[a-z_]+", key):
            return key
        return self.text(key, keep_names=keep_names)

    def _remember(self, secret: str, stand_in: str) -> None:
        secret = secret.strip()
        if len(secret) < _SHORTEST_LEARNT or secret in _EVERYDAY_WORDS or SECRET in secret:
            return
        if secret not in self._stand_ins and len(self._stand_ins) < _MOST_LEARNT:
            self._stand_ins |= dict.fromkeys(_spellings(secret), stand_in)
            if stand_in == SECRET_URL:
                # A mod may log only the part that authorises.
                last_part = secret.rstrip("/").rpartition("/")[2]
                if len(last_part) >= 12:
                    self._stand_ins[last_part] = SECRET
            self._learnt = None
            self._secrets.append(secret)
            self._listener(secret)


def _spellings(secret: str) -> Iterator[str]:
    """A secret as it is, and as JSON, YAML and a URL write it."""
    yield secret
    yield json.dumps(secret)[1:-1]
    yield json.dumps(secret, ensure_ascii=False)[1:-1]
    yield secret.replace("'", "''")
    yield quote(secret, safe="", errors="replace")
    yield quote_plus(secret, errors="replace")
    # A fault's signature has `#` for each number, which would leave most of a secret readable.
    if len(re.findall(r"[^\W\d]", secret)) >= _SHORTEST_LEARNT:
        yield re.sub(r"-?\d+", "#", secret)


def _any_of(secrets: Mapping[str, str]) -> re.Pattern[str]:
    """The stand-ins are matched too, so that a secret such as `example` doesn't change one."""
    patterns = [re.escape(SECRET_URL), SECRET]
    for secret in sorted(secrets, key=len, reverse=True):
        pattern = re.escape(secret)
        if len(secret) < _SHORTEST_INSIDE_WORDS or secret.isdigit():
            pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
        patterns.append(pattern)
    return re.compile("|".join(patterns))
