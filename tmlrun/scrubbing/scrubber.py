"""This module removes secrets and personal details from text, JSON data, events and logs."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, quote_plus

from tmlrun.scrubbing.personal import PersonalDetails
from tmlrun.scrubbing.secrets import (
    ALWAYS_SECRET,
    SECRET,
    SECRET_URL,
    Secrecy,
    find_secrets,
    is_secret,
    placeholder_for,
    secrecy_of,
)

# A shorter secret goes where it is named. Elsewhere, those letters are part of something else.
_SHORTEST_LEARNT = 4
_SHORTEST_INSIDE_WORDS = 7
_MOST_LEARNT = 1000
# A password that is one of these would show by the gaps that it left, and no recipe would load.
_EVERYDAY_WORDS = frozenset(
    {"password", "secret", "token", "server", "client", "singleplayer", "multiplayer", "default"}
    | {"player", "world", "Terraria", "tModLoader", "tmlrun"}
)
# Programs read these fields of events, and they hold only words of tmlrun's own.
_FIXED_WORDS = {"status", "role", "what", "kind", "game", "started", "fault"}
_KEPT_FILES = {"path", "actual", "expected", "difference"}
# The run's own reports need these as they are, to find the files.
_PLACES = {"file", "folder", "sources", "baseline"}


class Scrubber:
    """A `Scrubber` learns secrets from what it is shown, and replaces them by placeholders."""

    def __init__(
        self,
        personal: PersonalDetails | None = None,
        on_secret: Callable[[str], None] | None = None,
    ) -> None:
        """With `personal` it also removes personal details. `on_secret` gets each new secret."""
        self.personal = personal
        self.secret_names: set[str] = set()
        """The names of vars that a recipe puts into a secret field."""
        self._on_secret = on_secret
        self._placeholders: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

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
            placeholder = placeholder_for(value) if isinstance(value, str) else "0"
            self._remember_secret(str(value), placeholder)
        if isinstance(value, str):
            for found in find_secrets(value):
                if found.is_certain:
                    secret = value[found.start : found.end]
                    self._remember_secret(secret, placeholder_for(secret))
            if self.personal:
                self.personal.learn(value)

    def secrecy_inside(self, outer: Secrecy, name: str) -> Secrecy:
        """Rates how secret a mapping's field is, from its name and the mapping's own rating."""
        own: Secrecy = "password" if name in self.secret_names else secrecy_of(name)
        # Everything inside a secret mapping is secret, but for fields such as `Name` or `Port`.
        return "secret" if outer in ALWAYS_SECRET and own not in ("public", "password") else own

    def scrub_text(self, text: str, *, keep_names: bool = False) -> str:
        """Returns a text with placeholders for all that is private.

        `keep_names` leaves user names, which in a recipe may be a character's or a step's.
        """
        text = self._replace_secrets(text)
        if self.personal:
            text = self.personal.scrub_locations(text)
            if not keep_names:
                text = self.personal.scrub_user_names(text)
        return text

    def _replace_secrets(self, text: str) -> str:
        """Replaces the secrets that were learnt, and those that the text itself gives away."""
        if self._placeholders:
            self._pattern = self._pattern or _compile_pattern(self._placeholders)
            text = self._pattern.sub(lambda hit: self._placeholders.get(hit[0], hit[0]), text)
        parts, done = [], 0
        for start, end, _ in sorted(find_secrets(text), key=lambda each: (each.start, -each.end)):
            if start >= done:
                parts += [text[done:start], placeholder_for(text[start:end])]
            done = max(done, end)
        return "".join([*parts, text[done:]]) if parts else text

    def scrub_data(self, value: Any, *, keep_names: bool = False) -> Any:
        """Returns a copy of JSON data with placeholders for all that is private."""
        return self.scrub_field(value, "", "unknown", keep_names=keep_names)

    def scrub_field(self, value: Any, name: str, secrecy: Secrecy, *, keep_names: bool) -> Any:
        """Returns a scrubbed copy of a field's value, given its name and how that was rated."""
        if isinstance(value, Mapping):
            scrubbed = {}
            for key, item in value.items():
                inside = self.secrecy_inside(secrecy, str(key))
                item = self.scrub_field(item, str(key), inside, keep_names=keep_names)
                # A field of tmlrun's own keeps its name, also for a user who is called `player`.
                if isinstance(key, str) and not re.fullmatch("[a-z_]+", key):
                    key = self.scrub_text(key, keep_names=keep_names)
                scrubbed[key] = item
            return scrubbed
        if isinstance(value, list | tuple):
            return [self.scrub_field(item, name, secrecy, keep_names=keep_names) for item in value]
        if is_secret(secrecy, value):
            return placeholder_for(value) if isinstance(value, str) else 0
        if self.personal:
            value = self.personal.scrub_field(name, value)
            if self.personal.is_version_field(name, value):
                return value
        return self.scrub_text(value, keep_names=keep_names) if isinstance(value, str) else value

    def _remember_secret(self, secret: str, placeholder: str) -> None:
        """Adds a secret to those to replace everywhere, unless it is too short or too common."""
        secret = secret.strip()
        if len(secret) < _SHORTEST_LEARNT or secret in _EVERYDAY_WORDS or SECRET in secret:
            return
        if secret not in self._placeholders and len(self._placeholders) < _MOST_LEARNT:
            self._placeholders |= dict.fromkeys(_escaped_forms(secret), placeholder)
            if placeholder == SECRET_URL:
                # A mod may log only the part that authorises.
                last_part = secret.rstrip("/").rpartition("/")[2]
                if len(last_part) >= 12:
                    self._placeholders[last_part] = SECRET
            self._pattern = None
            if self._on_secret:
                self._on_secret(secret)


def _escaped_forms(secret: str) -> Iterator[str]:
    """Yields a secret as it is, and as JSON, YAML, a URL and a fault's signature write it."""
    yield secret
    yield json.dumps(secret)[1:-1]
    yield json.dumps(secret, ensure_ascii=False)[1:-1]
    yield secret.replace("'", "''")
    yield quote(secret, safe="", errors="replace")
    yield quote_plus(secret, errors="replace")
    # A fault's signature has `#` for each number, which would leave most of a secret readable.
    if len(re.findall(r"[^\W\d]", secret)) >= _SHORTEST_LEARNT:
        yield re.sub(r"-?\d+", "#", secret)


def _compile_pattern(secrets: Mapping[str, str]) -> re.Pattern[str]:
    """Compiles a pattern that matches any of the secrets, a short one only as a whole word."""
    # The placeholders are matched too, so that a secret such as `example` doesn't change one.
    patterns = [re.escape(SECRET_URL), SECRET]
    for secret in sorted(secrets, key=len, reverse=True):
        pattern = re.escape(secret)
        if len(secret) < _SHORTEST_INSIDE_WORDS or secret.isdigit():
            pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
        patterns.append(pattern)
    return re.compile("|".join(patterns))


def scrub_logs(folder: Path, scrubber: Scrubber) -> None:
    """Rewrites the logs and the captured texts in a scenario's folder without their secrets."""
    found = (*folder.glob("logs/*"), *folder.glob("captures/*"))
    paths = [path for path in found if path.suffix != ".png"]
    for path in paths:
        with suppress(OSError):
            scrubber.learn(_read_losslessly(path))
    for path in paths:
        with suppress(OSError):
            text = _read_losslessly(path)
            if (scrubbed := scrubber.scrub_text(text)) != text:
                path.write_bytes(scrubbed.encode(errors="surrogateescape"))


def _read_losslessly(path: Path) -> str:
    """Reads a file as UTF-8 in such a way that invalid bytes can be written back."""
    return path.read_bytes().decode(errors="surrogateescape")


def learn_event(value: Any, scrubber: Scrubber) -> None:
    """Has the scrubber learn the secrets in every field of an event."""
    if isinstance(value, tuple):
        for item in value:
            learn_event(item, scrubber)
    elif is_dataclass(value):
        for field in fields(value):
            learn_event(getattr(value, field.name), scrubber)
    else:
        scrubber.learn(value)


def scrub_event(value: Any, scrubber: Scrubber) -> Any:
    """Returns a copy of an event, or of a part of one, with all that is private replaced."""
    if isinstance(value, tuple):
        return tuple(scrub_event(item, scrubber) for item in value)
    if not is_dataclass(value) or isinstance(value, type):
        return scrubber.scrub_data(value)
    changes = {}
    for field in fields(value):
        name, old = field.name, getattr(value, field.name)
        # Only the copy that leaves the machine, which is without personal details, changes paths.
        if name in _FIXED_WORDS or (name in _KEPT_FILES | _PLACES and not scrubber.personal):
            continue
        if name in _KEPT_FILES:
            changes[name] = old and scrub_file_name(old, scrubber)
        else:
            changes[name] = scrub_event(old, scrubber)
    return replace(value, **changes)


def scrub_file_name(name: str, scrubber: Scrubber) -> str:
    """Returns a path with the stem of its file's name scrubbed."""
    path = PurePosixPath(name)
    return str(path.with_stem(scrubber.scrub_text(path.stem).replace("/", "_").replace(":", "_")))
