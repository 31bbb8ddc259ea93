"""This module takes a request through its checks and its verb's handler to its reply."""

import json
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import suppress

from tmlrun.games.tmodloader.protocol.verbs import VERBS, Verb

from . import changes, control, reads
from .calls import Call, PendingFaults, Reply, check_fields, split_base_argument
from .errors import NEEDS_GAME, Failed, Fatal, Refused
from .files import Files, Request, Task
from .game import Condition, Game
from .world import Json

BARRIER_SECONDS = 5
# The fault "refuse" turns down the verbs of these groups.
CHANGING_GROUPS = ("Mutations", "Staging", "Outfitting", "Resetting")
# A verb's handler is the function `handle_<verb>`, which gets a `Call` and the checked fields.
HANDLERS: dict[str, Callable[..., Reply]] = {
    name.removeprefix("handle_"): function
    for module in (reads, changes, control)
    for name, function in vars(module).items()
    if name.startswith("handle_")
}


class Dispatcher:
    """A `Dispatcher` answers one side's requests. Unless `extended`, it has only the base form."""

    def __init__(self, game: Game, files: Files, *, extended: bool) -> None:
        self._game, self._files, self._extended = game, files, extended
        verbs = [*VERBS.values(), control.FAULT]
        self._verbs = {verb.name: verb for verb in verbs if extended or verb.base_forms}
        self._faults = PendingFaults()

    def write_command_list(self) -> Task:
        text = "# the verbs of a simulated tModLoader\n# replies: tagged\n"
        if self._extended:
            text += "# tmlrun: 1\n"
        for name, verb in self._verbs.items():
            text += f"{name}\t{'arg' if verb.takes_argument else 'noarg'}\t{verb.description}\n"
        return self._files.write(self._files.command_list, text.encode())

    def serve(self, request: Request) -> Task:
        """Carries a request out, and writes its reply or the reason that it failed."""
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
        yield from _wait_until(lambda: False, delay)
        yield from self.write_reply(request, reply.text)
        reply.afterwards()

    def write_reply(self, request: Request, text: str) -> Task:
        whole = f"{request.tag}\n{text}\n" if request.tag else f"{text}\n"
        return self._files.write(self._files.own_path("capture"), whole.encode(errors="replace"))

    def _carry_out(self, request: Request) -> Generator[None, None, Reply]:
        """Checks a request, waits for any barrier, runs its handler and returns the reply."""
        game, verb = self._game, self._find_verb(request)
        given = self._parse_json_argument(request.argument)
        call = Call(game, self._files, self._faults, json_form=given is not None)
        if given is None:
            given = split_base_argument(verb, request.argument)
        if verb.name not in HANDLERS:
            raise Failed(f'{NEEDS_GAME}the simulator does not model "{verb.name}"')
        fields = check_fields(verb, given, json_form=call.json_form)
        self._check_allowed(verb)
        barrier = fields.pop("barrier") or verb.name == "barrier"
        if barrier and not (yield from _wait_until(game.start_barrier(), BARRIER_SECONDS)):
            raise Failed(f"the barrier took over {BARRIER_SECONDS} s; nothing was carried out")
        reply = HANDLERS[verb.name](call, **fields)
        if reply.wait:
            yield from _wait_until(*reply.wait)
        if reply.file:
            yield from self._files.write(*reply.file)
        if not call.json_form:
            return reply
        now = {"tick": game.tick, "event": game.events.count, "exceptions": game.exceptions.total()}
        return reply._replace(text="OK: " + json.dumps({**reply.data, "now": now}))

    def _find_verb(self, request: Request) -> Verb:
        """Returns the verb that a request names, or fails if it is malformed or unknown."""
        if request.error:
            raise Failed(request.error)
        if request.verb not in self._verbs:
            known = ", ".join(self._verbs)
            raise Failed(f"there is no verb {request.verb[:200]!r}; the verbs are {known}")
        return self._verbs[request.verb]

    def _parse_json_argument(self, argument: str | None) -> Json | None:
        """Returns the fields of an argument in the JSON form, or None for any other argument."""
        if self._extended and argument and argument.startswith("{"):
            with suppress(ValueError, RecursionError):
                return dict(json.loads(argument))
        return None

    def _check_allowed(self, verb: Verb) -> None:
        """Refuses a verb that this side can't serve, or that meets the fault "refuse"."""
        if verb.side == "server" and not self._game.owns_world:
            raise Refused(f'"{verb.name}" is the server\'s to do; send it there')
        if verb.side == "client" and not self._game.character:
            raise Refused(f'"{verb.name}" needs a player and a window; send it to a client')
        if verb.group in CHANGING_GROUPS and self._faults.refusals:
            self._faults.refusals -= 1
            raise Refused(f'"{verb.name}" met the fault "refuse"; try again')
        if verb.managed and not self._game.flags.managed:
            reason = "is served only by a responder that manages the game; use -tmlrun"
            raise Refused(f"{verb.name} {reason}")


def _wait_until(condition: Condition, seconds: float) -> Generator[None, None, bool]:
    """Lets frames pass until the condition holds, and tells whether it did so in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        yield
    return True
