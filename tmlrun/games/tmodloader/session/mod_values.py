"""This module turns a reply that gives a mod's state into the values that recipes compute with."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from tmlrun.games.tmodloader.protocol.diag import Point
from tmlrun.games.tmodloader.protocol.state_secrets import replace_secrets
from tmlrun.games.tmodloader.session.validator import TmlValidator
from tmlrun.problems import suggest
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.shapes import Record
from tmlrun.scrubbing.scrubber import Scrubber
from tmlrun.values import KnownName, ModData, ObjectFields, Rows, Unread

_NAME_IT = "name it, or a part of it, right after the read, as in `state(…).name`"


def decode_value(reply: Record, scrubber: Scrubber, validator: TmlValidator) -> Any:
    """Returns the reply's value. The scrubber learns its secrets, which may be in a log too."""

    def hide(secret: Any) -> Unread:
        if isinstance(secret, dict):
            return Unread.because("a secret", "", is_something=True)
        scrubber.learn(secret, "password")
        advice = "it can only be compared, with `==` or `!=`"
        return Unread.because("a secret", advice, hidden=secret, is_something=True)

    value = _Decoder(reply["enums"], validator).decode(replace_secrets(reply, hide))
    if isinstance(value, Unread) and value.on_request:
        value.advice = "it is too large even by itself: take single items, or its `| length`"
    return value


@dataclass(frozen=True)
class _Decoder:
    enums: dict[str, dict[str, str]]
    """For each enum, the names of its members, each with the name that its value is shown by."""
    validator: TmlValidator

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return [self.decode(item) for item in value]
            case {"$point": [x, y]}:
                return Point(x, y)
            case {"$name": _}:
                return self.validator.convert_marked_names(value)
            case {"$enum": enum, "name": name}:
                return self._member(enum, name)
            case {"$enum": enum, "flags": names}:
                return Rows([self._member(enum, name) for name in names], self._member(enum, ""))
            case {"$entries": entries}:
                return ModData(self._decode_each(entries))
            case {"$fields": fields}:
                decoded = ObjectFields(self._decode_each(fields))
                decoded.other_members = self._decode_each(value.get("$others", {}))
                return decoded
            case {"$unread": why, "on_request": on_request, "is_something": is_something}:
                facts = {"on_request": on_request, "is_something": is_something}
                advice = _NAME_IT if on_request else ""
                return Unread.because(why, advice, length=value.get("length"), **facts)
        return value

    def _decode_each(self, values: Record) -> Record:
        return {name: self.decode(value) for name, value in values.items()}

    def _member(self, enum: str, name: str) -> KnownName:
        return KnownName(name, partial(self._check_member, enum))

    def _check_member(self, enum: str, name: str) -> None:
        """Raises `Invalid` for a name that no value of the enum is shown by."""
        shown_as = self.enums[enum]
        if name not in shown_as:
            short = enum.replace("+", ".").rpartition(".")[2]
            raise Invalid(f'{short} has no member "{name[:80]}"', suggest(name, shown_as))
        if shown_as[name] != name:
            raise Invalid(f"{name} is shown as {shown_as[name]}", "compare with that")
