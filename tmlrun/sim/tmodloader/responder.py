"""This module watches the slot and writes the heartbeat, as either kind of responder does."""

import os
import re
import time
from contextlib import suppress

from .dispatcher import Dispatcher
from .files import Files, Request, Task, TornFiles, parse_request, same_address
from .game import Game

JAM_SECONDS = 10
LIVE_SECONDS = 45
HOOK_CALLS_PER_POLL = 30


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
        taken.unlink()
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
        yield from files.write(files.own_path("hooks"), text.encode(errors="replace"))


class Responder(_Responder):
    """A `Responder` behaves as tmlrun's own, which looks at the slot on every frame."""

    heartbeat_seconds = 1

    def __init__(self, game: Game) -> None:
        super().__init__(game, Files(game), extended=True)
        self._waiting_request: bytes | None = None
        self._jammed_at = 0.0

    def tasks(self) -> list[Task]:
        """Returns the generators that the game advances once a frame."""
        return [self._watch_slot(), self._keep_heartbeat()]

    def _watch_slot(self) -> Task:
        """Publishes the command list, and then serves each request that comes."""
        yield from self._dispatcher.write_command_list()
        while True:
            if self._game.in_world:
                self._polls += 1
                payload = self._files.read_slot()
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
        if (
            address
            and not self._has_live_heartbeat(address)
            and self._files.take_request(payload, jammed)
        ):
            message = f"Nobody is {address!r}; its request was moved to {jammed.name}"
            self._game.log.write(message, "WARN", self._game.flags.mod)

    def _has_live_heartbeat(self, address: str) -> bool:
        files = self._files
        for path in files.folder.glob(f"{files.prefix}-hooks-*.txt"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > LIVE_SECONDS:
                    continue
                stated = re.search("^address: (.*)$", path.read_text("utf-8", "replace"), re.M)
                if stated and same_address(stated[1], address):
                    return True
                if path == files.path_for(address, "hooks"):  # tmodloader-mcp's states no address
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

    def tasks(self) -> list[Task]:
        """Returns the generators that the game advances once a frame."""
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
        payload = self._files.read_slot()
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
