"""From a request that was taken to its reply."""

import json
import time
import traceback
from collections.abc import Generator
from contextlib import suppress

from .errors import Failed, Fatal, Refused
from .files import Files, Task
from .game import Condition, Game
from .request import Request
from .verbs import published
from .verbs.verb import Call, Faults, Reply, Verb, boolean
from .world import Json

BARRIER_SECONDS = 5


class Service:
    def __init__(self, game: Game, files: Files, *, extended: bool) -> None:
        self._game, self._files, self._extended = game, files, extended
        self._verbs = published(extended=extended, managed=game.flags.managed)
        self._faults = Faults()

    def command_list(self) -> bytes:
        lines = ["# the verbs of a simulated tModLoader", "# replies: tagged"]
        lines += ["# tmlrun: 1"] if self._extended else []
        for verb in self._verbs.values():
            takes = "arg" if verb.parse or verb.json_only else "noarg"
            lines.append(f"{verb.name}\t{takes}\t{verb.summary}")
        return "".join(f"{line}\n" for line in lines).encode()

    def serve(self, request: Request) -> Task:
        delay, self._faults.late_seconds = self._faults.late_seconds, 0
        try:
            reply = yield from self._carry_out(request)
        except Refused as refusal:
            reply = Reply(f"REFUSED: {refusal}")
        except Failed as failure:
            reply = Reply(f"ERROR: {failure}")
        except Fatal:
            raise
        except Exception as error:  # the protocol answers a verb that threw
            self._game.log.write(traceback.format_exc().rstrip(), "ERROR", self._game.flags.mod)
            reply = Reply(f'ERROR: "{request.verb}" threw {error!r}')
        yield from _wait(lambda: False, delay)
        yield from self.answer(request, reply.text)
        reply.afterwards()

    def answer(self, request: Request, text: str) -> Task:
        whole = f"{request.tag}\n{text}\n" if request.tag else f"{text}\n"
        return self._files.write(self._files.own("capture"), whole.encode(errors="replace"))

    def _carry_out(self, request: Request) -> Generator[None, None, Reply]:
        verb = self._find(request)
        fields = self._json_object(request.argument)
        call = Call(self._game, self._files, self._faults, json_form=fields is not None)
        if fields is None:
            fields = verb.read_base(request.argument)
        barrier = boolean("barrier", fields.pop("barrier", False)) or verb.name == "barrier"
        fields = verb.check(fields)
        self._check_allowed(verb)
        if barrier and not (yield from _wait(self._game.barrier(), BARRIER_SECONDS)):
            raise Failed(f"the barrier took over {BARRIER_SECONDS} s; nothing was carried out")
        reply = verb.run(call, **fields)
        if reply.wait:
            yield from _wait(*reply.wait)
        if reply.file:
            yield from self._files.write(*reply.file)
        if call.json_form:
            return reply._replace(text="OK: " + json.dumps({**reply.data, "now": self._now()}))
        return reply

    def _find(self, request: Request) -> Verb:
        if request.flaw:
            raise Failed(request.flaw)
        if request.verb not in self._verbs:
            known = ", ".join(self._verbs)
            raise Failed(f"there is no verb {request.verb[:200]!r}; the verbs are {known}")
        return self._verbs[request.verb]

    def _json_object(self, argument: str | None) -> Json | None:
        if self._extended and argument and argument.startswith("{"):
            with suppress(ValueError, RecursionError):
                return dict(json.loads(argument))
        return None

    def _check_allowed(self, verb: Verb) -> None:
        if verb.side == "server" and not self._game.owns_world:
            raise Refused(f'"{verb.name}" is the server\'s to do; send it there')
        if verb.side == "client" and not self._game.character:
            raise Refused(f'"{verb.name}" needs a player and a window; send it to a client')
        if verb.mutates and self._faults.refusals:
            self._faults.refusals -= 1
            raise Refused(f'"{verb.name}" met the fault "refuse"; try again')

    def _now(self) -> Json:
        game = self._game
        return {
            "tick": game.tick,
            "event": game.events.count,
            "exceptions": game.exceptions.total(),
        }


def _wait(condition: Condition, seconds: float) -> Generator[None, None, bool]:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        yield
    return True
