"""This module advances a server in lock-step until something that a condition has read changes."""

import json
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import Protocol, runtime_checkable

from tmlrun.games.tmodloader.connection.base import Fields
from tmlrun.games.tmodloader.connection.json_connection import JsonConnection
from tmlrun.games.tmodloader.connection.sides import Side, Sides
from tmlrun.games.tmodloader.protocol.verbs import VERBS, Verb
from tmlrun.recipe.step import Read
from tmlrun.runner.game import Stepper

_WATCHABLE = {name for name, verb in VERBS.items() if verb.only_reads}


@runtime_checkable
class _VerbRead(Protocol):
    """This is the part of the language's `VerbRead` that narrows a watch."""

    verb: Verb

    def reply_fields(self, used: Set[str] | None) -> Set[str] | None: ...


class ServerStepper(Stepper):
    """It has the responder repeat the requests of the last reading after each tick.

    A condition depends only on their replies and on the log, so until one of those changes it
    would make the same requests and come out the same.
    """

    def __init__(self, sides: Sides, server: Side, speed: int | None) -> None:
        self.speed = speed
        self._sides = sides
        self._server = server
        self._calls: list[tuple[str, Fields, Fields]] = []
        self._only: dict[int, Set[str] | None] = {}
        """The fields that count in the replies, by their places in `_calls`."""
        self._reads_log = False
        self._is_complete = True
        """It is false if the reading made a request that the responder can't repeat."""

    @property
    def tick(self) -> int:
        return int(self._server.connection.now["tick"])

    @contextmanager
    def watching(self) -> Iterator[None]:
        own = self._server.mod_connection
        last_own_reply = own.last_reply if own else None
        self._only, self._reads_log = {}, False
        assert isinstance(self._server.connection, JsonConnection)
        with self._server.connection.listing_calls() as self._calls:
            yield
        # The judge fetches exceptions after any reply, and they are no part of the reading.
        verbs = {verb for verb, _, _ in self._calls} - {"exceptions"}
        self._is_complete = verbs <= _WATCHABLE and (not own or own.last_reply is last_own_reply)

    @contextmanager
    def reading(self, read: Read, fields: Set[str] | None) -> Iterator[None]:
        first = len(self._calls)
        yield
        self._reads_log |= read.key == "log"
        for place, (verb, _, _) in enumerate(self._calls[first:], first):
            if isinstance(read, _VerbRead) and read.verb.name == verb:
                self._only[place] = read.reply_fields(fields)

    def advance(self, until: int, deadline: float) -> bool:
        if self.speed:
            self._sides.advance(self._server, {"until": until}, deadline)
            return False
        if not self._is_complete:
            before = self.tick
            self._sides.advance(self._server, {"until": before + 1}, deadline)
            return self.tick > before
        reads = [
            _describe(*call, self._only.get(place))
            for place, call in enumerate(self._calls)
            if call[0] in _WATCHABLE
        ]
        fields = {"until": until, "watch": reads, "watch_log": self._reads_log}
        return bool(self._sides.advance(self._server, fields, deadline)["changed"])


def _describe(verb: str, request: Fields, reply: Fields, only: Set[str] | None) -> str:
    """Returns a read as the field `watch` of `tick` takes it."""
    fields = {key: value for key, value in request.items() if value is not None}
    fields.pop("barrier", None)
    # What has been fetched already needn't be listed again after each tick.
    if verb == "events" and reply["rows"]:
        fields["since"] = reply["rows"][-1]["id"]
    elif verb == "chat":
        fields["since"] = reply["next"]
    narrowed = {} if only is None else {"only": sorted(only)}
    return json.dumps({"verb": verb, "fields": fields, **narrowed})
