"""One side of a running game, whichever responder it carries."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tmlrun import polling as files
from tmlrun.games.tmodloader.connection.artifacts import DiagReader, read_png
from tmlrun.games.tmodloader.connection.base_form import BaseForm
from tmlrun.games.tmodloader.connection.base_replies import lacks_rows
from tmlrun.games.tmodloader.connection.exchange import Exchange, Route
from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.protocol.commands import Commands, needs_our_responder
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.games.tmodloader.protocol.payload import Payload
from tmlrun.games.tmodloader.protocol.reply import JsonObject, Reply, Timeout
from tmlrun.problems import RecipeError, SetupError

ARMING_PAUSE = 0.3
"""A base responder arms on seeing the slot empty, so it must get a look at it between probes."""
PROBE_TAKEN_WITHIN = 2.0
PROBE_ANSWERED_WITHIN = 10.0


class Responder:
    def __init__(
        self, mailbox: Mailbox, kind: Kind, address: str | None, watch: Callable[[], None]
    ) -> None:
        self.mailbox = mailbox
        self.kind = kind
        self.address = address
        self.watch = watch
        self._route = Route(mailbox, kind, address)
        self._commands = Commands({})
        self._base_form = BaseForm(partial(self._ask_in_base_form, raw=False))

    @property
    def ours(self) -> bool:
        """Whether it speaks part 2 of the protocol."""
        return self._commands.ours

    @property
    def verbs(self) -> Mapping[str, bool]:
        """Whether each verb that it serves takes an argument."""
        return self._commands.verbs

    def connect(self, deadline: float) -> None:
        """Wait until the side answers. Its files prove nothing, since they outlive a game."""
        pause, details = ARMING_PAUSE, tuple[str, ...]()
        while files.poll(lambda: self.mailbox.commands(self.kind), deadline, self.watch):
            try:
                if self.probe(PROBE_TAKEN_WITHIN, deadline).status != "IGNORED":
                    return
                files.rest(pause, deadline, self.watch)
                pause = min(pause * 2, PROBE_TAKEN_WITHIN)
            except Timeout as timeout:
                details = (str(timeout), *timeout.problems[0].details)
                files.rest(ARMING_PAUSE, deadline, self.watch)
            if time.monotonic() >= deadline:
                break
        silence = self.mailbox.silence(self.kind, self.address)
        evidence = tuple(line for line in details if line != silence.message)
        raise SetupError.of([replace(silence, details=evidence)])

    def probe(self, patience: float, deadline: float) -> Reply:
        """One harmless request, withdrawn after `patience`. Any reply but IGNORED connects."""
        self._read_commands()
        verb = "players" if "players" in self.verbs else "diag"
        deadline = min(deadline, time.monotonic() + PROBE_ANSWERED_WITHIN)
        exchange = self._exchange(verb, None, deadline)
        with exchange.turn():
            take_by = time.monotonic() + patience
            reply = exchange.send(lambda reply: not lacks_rows(verb, reply), take_by)
        # The list that was read first may have been an earlier game's.
        self._read_commands()
        return reply

    def call(self, verb: str, fields: dict[str, Any], deadline: float) -> dict[str, Any]:
        """A request in the JSON form, and its reply."""
        self._commands.require(verb)
        if self.ours:
            exchange = self._exchange(verb, _as_json(fields), deadline)
            with exchange.turn():
                return _from_json(verb, self._send(exchange))
        if verb != "diag":
            return self._base_form.call(verb, fields, deadline)
        exchange = self._exchange(verb, None, deadline, may_name_file=True)
        with exchange.turn():
            reply = self._send(exchange)
            if reply.status != "DIAG" or reply.named_file is None:
                raise reply.misshapen(verb)
            return {"text": _await_diag(exchange, reply.named_file)}

    def trigger(self, verb: str, argument: str | None, deadline: float) -> Reply:
        """A request in the base form. A mod's own verb may answer with any text."""
        return self._ask_in_base_form(verb.lower(), argument, deadline, raw=True)

    def picture(
        self, region: str | None, destination: Path, deadline: float, *, barrier: bool = False
    ) -> None:
        """Take a `shot` of the region, or without one a `capture`, and move it away."""
        verb = "capture" if region is None else "shot"
        self._commands.require(verb)
        argument = region
        if self.ours:
            fields = {"region": region, "barrier": barrier}
            argument = _as_json({key: value for key, value in fields.items() if value})
        else:
            self._check_argument(verb, region)
        exchange = self._exchange(verb, argument, deadline, may_name_file=True)
        with exchange.turn():
            reply = self._send(exchange)
            named = _from_json(verb, reply).get("path") if self.ours else reply.named_file
            if not isinstance(named, str):
                raise reply.misshapen(verb)
            _save(exchange.await_file(named, read_png), destination)
            with suppress(OSError):
                files.insist(self.mailbox.resolve(named).unlink)

    def _ask_in_base_form(
        self, verb: str, argument: str | None, deadline: float, *, raw: bool
    ) -> Reply:
        self._commands.require(verb)
        self._check_argument(verb, argument)
        exchange = self._exchange(verb, argument, deadline, may_name_file=raw)
        with exchange.turn():
            # Free text can hold line breaks, so no count of rows shows that it is complete.
            reply = self._send(exchange, open_ended=raw or verb in ("chat", "command"))
            if not raw or reply.named_file is None:
                return reply
            if reply.status == "DIAG":
                _await_diag(exchange, reply.named_file)
            else:
                exchange.await_file(reply.named_file, read_png)
            return replace(reply, artifact=self.mailbox.resolve(reply.named_file))

    def _send(self, exchange: Exchange, *, open_ended: bool = False) -> Reply:
        stillness = files.Stillness()

        def whole(reply: Reply) -> bool:
            if self.ours:
                return True
            if lacks_rows(exchange.payload.verb, reply):
                return False
            return not open_ended or stillness.seconds(reply.text) >= files.SETTLES_IN

        reply = exchange.send(whole)
        reply.raise_unless_done()
        return reply

    def _exchange(
        self, verb: str, argument: str | None, deadline: float, *, may_name_file: bool = False
    ) -> Exchange:
        payload = Payload(verb, argument, self.address)
        tagged = self._commands.tagged
        return Exchange(self._route, payload, tagged, deadline, self.watch, may_name_file)

    def _check_argument(self, verb: str, argument: str | None) -> None:
        if not (self.ours and argument and argument.startswith("{")):
            self._commands.require_argument(verb, argument)
        if argument is None or ("@" not in argument and argument == argument.strip()):
            return
        what = 'text with "@"' if "@" in argument else "text that starts or ends with white space"
        if self.ours:
            raise RecipeError(f"a trigger's argument can't be {what}", "leave that out")
        raise needs_our_responder(what, "leave that out")

    def _read_commands(self) -> None:
        self._commands = self.mailbox.commands(self.kind) or self._commands


def _as_json(fields: dict[str, Any]) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).replace("@", r"\u0040")


def _from_json(verb: str, reply: Reply) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        result = json.loads(reply.detail, object_hook=JsonObject)
        if reply.status == "OK" and isinstance(result, dict):
            return result
    raise reply.misshapen(verb)


def _await_diag(exchange: Exchange, named: str) -> str:
    text = exchange.await_file(named, DiagReader())
    exchange.notes["artifact"] = text
    return text


def _save(picture: bytes, destination: Path) -> None:
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.write_bytes(picture)
    except OSError as error:
        raise SetupError(f"can't save the picture as {destination}: {error.strerror}") from error
