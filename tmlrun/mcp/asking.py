"""Tools that send tModLoader a request."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tmlrun.events import Exchange, FileKept
from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.games.tmodloader.protocol.payload import Payload
from tmlrun.games.tmodloader.protocol.reply import Reply
from tmlrun.mcp.calls import Patience, Result, Seconds, this_call, tool
from tmlrun.mcp.current import CurrentGame, insisted
from tmlrun.mcp.fields import Operator, comparison, parse_fields, value_in, wanted_like
from tmlrun.mcp.results import picture_name
from tmlrun.mcp.wording import literal, step_text
from tmlrun.polling import read_text, split_lines
from tmlrun.problems import UsageError
from tmlrun.runner.driver import Outcome

USUAL_TIMEOUT = 60.0

_LONGEST_POLL = 0.25
_LEAST_FOR_A_READING = 5
_TAG = re.compile(r"\A#r-[0-9a-f]+\r?\n|#r-[0-9a-f]+\Z")


@dataclass
class Asking:
    current: CurrentGame

    @tool("Send a verb", "writes")
    def trigger(
        self,
        command: str,
        target: str | None = None,
        argument: str | None = None,
        server: bool = False,
        timeout: Seconds = USUAL_TIMEOUT,
    ) -> Result:
        """Send one of `commands` to the first client, the server, or the player `target`.
        A refusal is a result with `ok` false. `note` tells of errors that the game logged."""
        if not re.fullmatch(r"[^\s:@]+", command):
            advice = "give the verb alone, with the rest in `argument` and `target`"
            raise UsageError(f'"{command}" is not a verb', advice)
        if argument and ("@" in argument or argument != argument.strip()):
            raise UsageError("an argument can't hold @, or start or end with space", "leave it out")
        payload = Payload(command.lower(), argument or None)
        with self.current.turn():
            side = side_option(self.current, target, server=server)
            step = {"trigger": literal(str(payload)), "side": side}
            outcome = self.current.run(step_text(step, timeout))
            folder = self.current.require().folder
        reply = _reply_in(outcome, payload)
        if reply is None or outcome.status == "cancelled":
            insisted(outcome)
        assert reply
        ok = reply.status not in ("REFUSED", "ERROR", "IGNORED")
        kept = [folder / each.path for each in outcome.events if isinstance(each, FileKept)]
        if ok and reply.named_file and reply.status != "DIAG" and not kept:
            insisted(outcome)
        notes = [f"`read_capture` shows it as {picture_name(path)}" for path in kept]
        notes += [each.message for each in outcome.problems[not ok :]]
        return {
            "command": command,
            "ok": ok,
            "refused": reply.status == "REFUSED",
            "text": reply.text,
            "note": "\n".join(notes) or None,
        }

    @tool("List the verbs", "reads")
    def commands(self, server: bool = False) -> Result:
        """The verbs that a client, or the server, takes through `trigger`."""
        side = _side(self.current, None, server=server)
        found = {}
        for responder in filter(None, (side.responder, side.mod_responder)):
            text = read_text(responder.mailbox.path("commands", responder.kind, "txt")) or ""
            for name, *rest in (line.split("\t") for line in split_lines(text)):
                if name in responder.verbs:
                    takes, summary = responder.verbs[name], " ".join(rest[1:])
                    found[name] = {"name": name, "takes_argument": takes, "summary": summary}
        note = None if found else "the list has been removed; call `heartbeat`"
        return {"responder": bool(found), "commands": list(found.values()), "note": note}

    @tool("Read the game's state", "reads")
    def diag(
        self, server: bool = False, target: str | None = None, timeout: Seconds = USUAL_TIMEOUT
    ) -> Result:
        """The mod's report of its state, from the first client, the server or `target`."""
        with self.current.turn():
            side = _side(self.current, target, server=server)
            fields, records = parse_fields(self._report(side, timeout))
        return {"side": side.responder.kind, "fields": fields, "records": records}

    @tool("Wait for a state", "reads")
    def wait_until(
        self,
        field: str,
        op: Operator,
        value: str | None = None,
        server: bool = False,
        target: str | None = None,
        timeout: Patience = USUAL_TIMEOUT,
        poll: Seconds = 2.0,
    ) -> Result:
        """Read `diag` until a field, or a part such as `npcs.active`, compares so. Readings are
        at most `poll` apart, and other calls go between them. A time-out has `matched` false."""
        call, holds = this_call.get(), comparison(op, value)
        started, polls, live = time.monotonic(), 0, self.current.live
        while True:
            left = max(started + timeout - time.monotonic(), _LEAST_FOR_A_READING)
            with self.current.turn(left):
                if polls and self.current.live is not live:
                    raise UsageError("the game was stopped during the wait", "see `status`")
                side, live = _side(self.current, target, server=server), self.current.live
                last = value_in(parse_fields(self._report(side, left))[0], field)
                if matched := holds(last):
                    self._record(side, field, op, value, last)
            polls, elapsed = polls + 1, time.monotonic() - started
            if matched or elapsed >= timeout:
                break
            call.progress = f"{field} is {last}"
            call.pause(min(poll, _LONGEST_POLL, timeout - elapsed))
        note = None if matched else f"it was still not so after {timeout:g} s"
        counts = {"polls": polls, "elapsed": round(elapsed, 3)}
        return {"matched": matched, "last": last, **counts, "note": note}

    def _report(self, side: Side, timeout: float) -> str:
        sides = self.current.require_tmodloader().sides
        return self.current.use(lambda: sides.diag(side, time.monotonic() + timeout))

    def _record(self, side: Side, field: str, op: str, value: str | None, last: Any) -> None:
        """As an expression, which is recorded if it holds too."""
        if value is None or last is None or op == "contains":
            return
        with suppress(UsageError):
            wanted = wanted_like(last, value)
            path = ".".join(name for key in field.split(".") for name in parse_diag(f"{key}: 0"))
            where = "server" if side.role == "server" else f"side({side.name!r})"
            written = repr(wanted) if isinstance(wanted, str) else json.dumps(wanted)
            self.current.require().evaluate(f"{where}.diag.{path} {op} {written}")


def _side(current: CurrentGame, target: str | None, *, server: bool) -> Side:
    side = current.require_tmodloader().sides.pick(target or "server" * server or None, "client")
    if server and side.role == "client":
        raise UsageError(f'`server` is true, but "{target}" is a client', "leave one of them out")
    return side


def side_option(current: CurrentGame, target: str | None, *, server: bool) -> str | None:
    """A step's `side`, spelled so that a recording works with any character."""
    side, sides = _side(current, target, server=server), current.require_tmodloader().sides
    if len(sides.all) == 1:
        return None
    is_first = side.role != "server" and side is sides.pick(None, "client")
    return "client" if is_first else literal(side.name)


def _reply_in(outcome: Outcome, payload: Payload) -> Reply | None:
    for event in outcome.events:
        if isinstance(event, Exchange) and (told := event.details)["outcome"] == "answered":
            request = _TAG.sub("", told["request"]).partition("@")[0]
            if request == str(payload):
                return Reply("\n".join(split_lines(_TAG.sub("", told["reply"]))))
    return None
