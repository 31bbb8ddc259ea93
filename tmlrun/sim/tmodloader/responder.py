"""This module watches the slot, answers requests and writes the heartbeat, as a responder does."""

import json
import os
import re
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import suppress

from tmlrun.games.tmodloader.protocol.verbs import BOT, VERBS, Verb

from . import handlers
from .calls import Call, Reply, check_fields, split_base_argument
from .errors import NEEDS_GAME, Failed, Fatal, Refused
from .files import Files, Request, Task, TornFiles, parse_request, same_address
from .game import Condition, Game
from .saves import when_free

BARRIER_SECONDS = 5
# The fault "refuse" turns down the verbs of these groups.
CHANGING_GROUPS = ("Mutations", "Staging", "Outfitting", "Resetting")
# A verb's handler is the function `handle_<verb>`, which gets a `Call` and the checked fields.
HANDLERS: dict[str, Callable[..., Reply]] = {
    name.removeprefix("handle_"): function
    for name, function in vars(handlers).items()
    if name.startswith("handle_")
}

JAM_SECONDS = 10
LIVE_SECONDS = 45
HOOK_CALLS_PER_POLL = 30


class Dispatcher:
    """A `Dispatcher` answers one side's requests. Unless `extended`, it has only the base form."""

    def __init__(self, game: Game, files: Files, *, extended: bool) -> None:
        self._game, self._files, self._extended = game, files, extended
        verbs = [verb for verb in (*VERBS.values(), handlers.FAULT) if verb.group != BOT]
        self._verbs = {verb.name: verb for verb in verbs if extended or verb.base_forms}

    def write_command_list(self) -> Task:
        text = "# the verbs of a simulated tModLoader\n# replies: tagged\n"
        if self._extended:
            text += "# tmlrun: 1\n"
        for name, verb in self._verbs.items():
            text += f"{name}\t{'arg' if verb.takes_argument else 'noarg'}\t{verb.description}\n"
        return self._files.write(self._files.command_list, text.encode())

    def serve(self, request: Request) -> Task:
        """Carries a request out, and writes its reply or the reason that it failed."""
        self._game.asked_at = time.monotonic()
        delay, self._game.late_seconds = self._game.late_seconds, 0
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
        return self._files.write(self._files.path_for("capture"), whole.encode(errors="replace"))

    def _carry_out(self, request: Request) -> Generator[None, None, Reply]:
        """Checks a request, waits for any barrier, runs its handler and returns the reply."""
        if request.error:
            raise Failed(request.error)
        if request.verb not in self._verbs:
            known = ", ".join(self._verbs)
            raise Failed(f"there is no verb {request.verb[:200]!r}; the verbs are {known}")
        game, verb, given = self._game, self._verbs[request.verb], None
        if self._extended and request.argument and request.argument.startswith("{"):
            with suppress(ValueError, RecursionError):  # it is then read in the base form
                given = json.loads(request.argument)
        call = Call(game, self._files, json_form=given is not None)
        if given is None:
            given = split_base_argument(verb, request.argument)
        if verb.name not in HANDLERS:
            raise Failed(f'{NEEDS_GAME}the simulator does not model "{verb.name}"')
        fields = check_fields(verb, given, json_form=call.json_form)
        self._check_allowed(verb)
        barrier = fields.pop("barrier") or verb.name == "barrier"
        if barrier and not (yield from self._wait_for(game.start_barrier(), BARRIER_SECONDS)):
            raise Failed(f"the barrier took over {BARRIER_SECONDS} s; nothing was carried out")
        reply = HANDLERS[verb.name](call, **fields)
        if reply.wait:
            yield from self._wait_for(*reply.wait)
        if reply.file:
            yield from self._files.write(*reply.file)
        if not call.json_form:
            return reply
        now = {"tick": game.tick, "event": game.events.total, "exceptions": game.exception_count}
        if game.is_lock_step:
            now["lockstep"] = True
        return reply._replace(text="OK: " + json.dumps({**reply.data, "now": now}))

    def _wait_for(self, condition: Condition, seconds: float) -> Generator[None, None, bool]:
        """Waits as `_wait_until` does. In lock-step, it runs the world's updates itself."""
        if not self._game.is_lock_step:
            return (yield from _wait_until(condition, seconds))
        deadline = time.monotonic() + seconds
        while not (is_met := condition()) and time.monotonic() < deadline:
            self._game.update()
        return is_met

    def _check_allowed(self, verb: Verb) -> None:
        """Refuses a verb that this side can't serve, or that meets the fault "refuse"."""
        if verb.side == "server" and not self._game.owns_world:
            raise Refused(f'"{verb.name}" is the server\'s to do; send it there')
        if verb.side == "client" and not self._game.character:
            raise Refused(f'"{verb.name}" needs a player and a window; send it to a client')
        if verb.group in CHANGING_GROUPS and self._game.refusals:
            self._game.refusals -= 1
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


class _Responder:
    """A `_Responder` has what both kinds share: taking a request, and writing the heartbeat."""

    heartbeat_seconds: float

    def __init__(self, game: Game, files: Files, *, extended: bool) -> None:
        self._game, self._files = game, files
        self._dispatcher = Dispatcher(game, files, extended=extended)
        self._polls = 0
        self._state_written: object = None
        self._next_beat = 0.0

    def _take_if_ours(self, payload: bytes | None) -> Request | None:
        """Takes the waiting request out of the slot and returns it, if it is for this side."""
        if payload is None:
            return None
        request = parse_request(payload)
        taken = self._files.slot.with_suffix(f".{os.getpid()}.taken")
        if not request.is_for(self._game.address) or not self._files.take_request(payload, taken):
            return None
        when_free(taken.unlink)
        return request

    def _write_heartbeat(
        self, state: object, *, ready: bool, armed: bool, more: dict[str, object]
    ) -> Task:
        """Writes the heartbeat if it is due, or if `state` has changed since the last one."""
        game, files = self._game, self._files
        if state == self._state_written and time.monotonic() < self._next_beat:
            return
        self._state_written, self._next_beat = state, time.monotonic() + self.heartbeat_seconds
        lines = {
            "hooks-seen": ",".join(game.hooks) if game.in_world else "PostUpdateInput",
            "gameMenu": not game.in_world,
            "dedServ": game.side == "server",
            "savepath": files.format_path(files.folder),
            "trigger-path": files.format_path(files.slot),
            "trigger-exists": files.slot.exists(),
            "world-ready": ready,
            "capture-ready": ready and game.side != "server",
            "armed": armed,
            "polls": self._polls,
            "written": time.strftime("%H:%M:%SZ", time.gmtime()),
        } | more
        text = "".join(f"{key}: {value}\n" for key, value in lines.items())
        yield from files.write(files.path_for("hooks"), text.encode(errors="replace"))


class Responder(_Responder):
    """A `Responder` behaves as tmlrun's own, which looks at the slot on every frame."""

    heartbeat_seconds = 1

    def __init__(self, game: Game) -> None:
        super().__init__(game, Files(game), extended=True)
        self._waiting_request: bytes | None = None
        self._jammed_at = 0.0

    def per_frame_tasks(self) -> list[Task]:
        return [self._watch_slot(), self._keep_heartbeat()]

    def _watch_slot(self) -> Task:
        """Publishes the command list, and then serves each request that comes."""
        yield from self._dispatcher.write_command_list()
        while True:
            if self._game.in_world:
                self._polls += 1
                payload = self._files.read_waiting_request()
                if request := self._take_if_ours(payload):
                    yield from self._dispatcher.serve(request)
                self._clear_jam(None if request else payload)
            yield

    def _keep_heartbeat(self) -> Task:
        """Rewrites the heartbeat every second, and on entering or leaving the world."""
        game = self._game
        while True:
            more = {
                "address": game.address or "NONE",
                "pid": os.getpid(),
                "tick": game.tick,
                "log-path": game.log.path,
            }
            ready = game.in_world
            yield from self._write_heartbeat(ready, ready=ready, armed=ready, more=more)
            yield

    def _clear_jam(self, payload: bytes | None) -> None:
        """Moves a request aside that has waited 10 s for a side that isn't running."""
        now = time.monotonic()
        if payload != self._waiting_request:
            self._waiting_request, self._jammed_at = payload, now + JAM_SECONDS
        if payload is None or now < self._jammed_at:
            return
        self._jammed_at = now + 1
        address, slot = parse_request(payload).address, self._files.slot
        jammed = slot.with_name(f"{slot.name}.jammed")
        is_abandoned = address and not self._has_live_heartbeat(address)
        if is_abandoned and self._files.take_request(payload, jammed):
            message = f"Nobody is {address!r}; its request was moved to {jammed.name}"
            self._game.log.write(message, "WARN", self._game.flags.mod)

    def _has_live_heartbeat(self, address: str) -> bool:
        files = self._files
        for path in files.folder.glob(f"{files.prefix}-hooks-*.txt"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > LIVE_SECONDS:
                    continue
                stated = re.search("^address: (.*)$", path.read_text("utf-8", "replace"), re.M)
                # The heartbeat of tmodloader-mcp's responder states no address.
                is_named_for_it = path == files.path_for("hooks", address=address)
                if is_named_for_it or (stated and same_address(stated[1], address)):
                    return True
        return False


class BaseProtocolResponder(_Responder):
    """A `BaseProtocolResponder` behaves as tmodloader-mcp's.

    The game's update hooks drive it, so it is slow, and answers only while the world updates.
    """

    heartbeat_seconds = 20

    def __init__(self, game: Game) -> None:
        super().__init__(game, TornFiles(game), extended=False)
        self._settling_time = game.flags.settling_time
        self._settled_at = float("inf")
        self._armed = False
        self._hook_calls = 0

    def per_frame_tasks(self) -> list[Task]:
        return [self._count_hook_calls(), self._watch_slot()]

    def _count_hook_calls(self) -> Task:
        """Counts the hook calls that pace the polling, and starts the settling time."""
        while True:
            if self._game.in_world:
                self._settled_at = min(self._settled_at, time.monotonic() + self._settling_time)
            if self._game.updating:
                self._hook_calls += len(self._game.hooks)
            yield

    def _watch_slot(self) -> Task:
        """Publishes the command list, and then polls the slot after every 30 hook calls."""
        yield from self._dispatcher.write_command_list()
        yield from self._write_lagging_heartbeat(ready=False)
        while True:
            yield
            if self._hook_calls >= HOOK_CALLS_PER_POLL:
                self._hook_calls %= HOOK_CALLS_PER_POLL
                yield from self._poll_slot()

    def _poll_slot(self) -> Task:
        """Serves a waiting request, or answers IGNORED if the slot was never seen empty."""
        self._polls += 1
        ready = time.monotonic() >= self._settled_at
        payload = self._files.read_waiting_request()
        self._armed |= ready and payload is None
        yield from self._write_lagging_heartbeat(ready=ready)
        if not ready or not (request := self._take_if_ours(payload)):
            return
        if self._armed:
            yield from self._dispatcher.serve(request)
        else:
            early = "IGNORED: this was in the slot before the responder was ready; send it again"
            yield from self._dispatcher.write_reply(request, early)

    def _write_lagging_heartbeat(self, *, ready: bool) -> Task:
        """Writes the heartbeat if it is due. Becoming ready or armed doesn't make it due."""
        state = (self._game.in_world, self._files.slot.exists())
        return self._write_heartbeat(state, ready=ready, armed=self._armed, more={})
