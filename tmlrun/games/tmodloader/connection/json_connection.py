"""This is the dialect of tmlrun's responder: JSON both ways, and barriers between the sides."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from tmlrun.games.tmodloader.connection.base import Connection, Fields, unsendable_part
from tmlrun.games.tmodloader.connection.channel import Exchange
from tmlrun.games.tmodloader.protocol.reply import UPDATE_THE_RESPONDER, Reply
from tmlrun.problems import RecipeError, StepFailed


class JsonConnection(Connection):
    _changed_at_tick: int | None = None
    """The tick of the last change here, until a read has seen a later one."""
    _calls: list[tuple[str, Fields, Fields]] | None = None

    def supports(self, verb: str) -> bool:
        return verb in self.commands.verbs

    def call(self, verb: str, fields: Fields, deadline: float) -> Fields:
        self.commands.require_verb(verb)
        with Exchange(self.channel, verb, _to_json(fields), deadline).locked() as exchange:
            answer = _from_json(verb, self._send(exchange))
        self.is_lock_step = "lockstep" in answer.get("now", ())
        if self._calls is not None:
            self._calls.append((verb, fields, answer))
        return answer

    def read(self, verb: str, fields: Fields, deadline: float) -> Fields:
        answer = self._call_in_order(verb, fields, deadline)
        # The world must have updated once since a change, or the read sees only half its effect.
        if self._changed_at_tick is not None and self.now["tick"] <= self._changed_at_tick:
            self.mark_stale()
            answer = self._call_in_order(verb, fields, deadline)
        self._changed_at_tick = None
        return answer

    def change(self, verb: str, fields: Fields, deadline: float) -> Fields:
        answer = self._call_in_order(verb, fields, deadline)
        self._changed_at_tick = self.now["tick"]
        return answer

    @property
    def needs_catching_up(self) -> bool:
        return self.is_stale or self._changed_at_tick is not None

    def catch_up(self, deadline: float) -> None:
        self.read("tick", {}, deadline)

    def clock(self, deadline: float, until: int | None) -> int:
        if self.is_lock_step:
            self.advance({"until": until}, deadline)
        else:
            self._call_in_order("tick", {"until": until}, deadline)
        return int(self.now["tick"])

    @contextmanager
    def listing_calls(self) -> Iterator[list[tuple[str, Fields, Fields]]]:
        """Yields a list that gets the verb, fields and reply of each JSON request in the block."""
        self._calls = []
        try:
            yield self._calls
        finally:
            self._calls = None

    def advance(self, fields: Fields, deadline: float) -> Fields:
        """Sends `tick` to a side in lock-step, and returns its reply."""
        # The update that is due after a change is the first of a wait, and no further one.
        before = self.now.get("tick")
        reply = self.call("tick", fields, deadline)
        self.now = reply["now"]
        if fields["until"] and self.now["tick"] != before:
            self.is_stale, self._changed_at_tick = False, None
        return reply

    def _picture_argument(self, verb: str, region: str | None) -> str:
        self.commands.require_verb(verb)
        return _to_json({"region": region})

    def _picture_name(self, verb: str, reply: Reply) -> object:
        return _from_json(verb, reply).get("path")

    def _call_in_order(self, verb: str, fields: Fields, deadline: float) -> Fields:
        """Calls the verb behind a barrier if the side is stale, and notes the side's clock."""
        # In real time an update passes between a change and any next request, and so it does here.
        if self.is_stale or (self.is_lock_step and self._changed_at_tick is not None):
            fields = fields | {"barrier": True}
        answer = self.call(verb, fields, deadline)
        self.is_stale, self.now = False, answer["now"]
        del answer["now"]
        return answer

    def _require_valid_request(self, verb: str, argument: str | None) -> None:
        self.commands.require_verb(verb)
        if not (argument and argument.startswith("{")):
            self.commands.require_argument(verb, argument)
        if part := unsendable_part(argument):
            raise RecipeError(f"a trigger's argument can't be {part}", "leave that out")


class _MissingField(StepFailed, LookupError):
    """It is a LookupError too, for the templates that test whether a field is there."""


class _ReplyObject(dict[str, Any]):
    """It names a field that a reply lacks, as one does when a mod's responder is an old copy."""

    def __missing__(self, key: str) -> NoReturn:
        raise _MissingField(f'the game\'s reply has no "{key}"', UPDATE_THE_RESPONDER)


def _to_json(fields: Fields) -> str:
    """Writes a request's fields as JSON, without those that are None."""
    given = {key: value for key, value in fields.items() if value is not None}
    # A responder takes the first @ of a request for the start of its address.
    return json.dumps(given, ensure_ascii=False, separators=(",", ":")).replace("@", r"\u0040")


def _from_json(verb: str, reply: Reply) -> Fields:
    """Returns the JSON object of an OK reply, and raises StepFailed for any other."""
    with suppress(ValueError, RecursionError):
        result = json.loads(reply.detail, object_hook=_ReplyObject)
        if reply.status == "OK" and isinstance(result, dict):
            return result
    raise reply.shape_error(verb)
