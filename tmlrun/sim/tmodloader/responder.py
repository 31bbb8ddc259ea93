"""Watching the slot and keeping the heartbeat, as tmlrun's responder and as a base one."""

import os
import re
import time
from contextlib import suppress

from . import request
from .files import Files, Task, TornFiles
from .game import Game
from .service import Service

JAM_SECONDS = 10
LIVE_SECONDS = 45
HOOK_CALLS_PER_LOOK = 30


class _Responder:
    heartbeat_seconds: float

    def __init__(self, game: Game, files: Files, *, extended: bool) -> None:
        self._game, self._files = game, files
        self._service = Service(game, files, extended=extended)
        self._polls = 0
        self._beaten: object = None
        self._next_beat = 0.0

    def _take(self, payload: bytes | None) -> request.Request | None:
        if payload is None or not (asked := request.parse(payload)).is_for(self._game.address):
            return None
        taken = self._files.slot.with_suffix(f".{os.getpid()}.taken")
        if not self._files.take(payload, taken):
            return None
        taken.unlink()
        return asked

    def _beat(self, state: object, *, ready: bool, armed: bool, more: dict[str, object]) -> Task:
        """Write the heartbeat, if it is due or `state` has changed."""
        game, files = self._game, self._files
        if state == self._beaten and time.monotonic() < self._next_beat:
            return
        self._beaten, self._next_beat = state, time.monotonic() + self.heartbeat_seconds
        lines = {
            "hooks-seen": ",".join(game.hooks) if game.in_world else "PostUpdateInput",
            "gameMenu": not game.in_world,
            "dedServ": game.side == "server",
            "savepath": files.spell(files.folder),
            "trigger-path": files.spell(files.slot),
            "trigger-exists": files.slot.exists(),
            "world-ready": ready,
            "capture-ready": ready and game.side != "server",
            "armed": armed,
            "polls": self._polls,
            "written": time.strftime("%H:%M:%SZ", time.gmtime()),
        } | more
        text = "".join(f"{key}: {value}\n" for key, value in lines.items())
        yield from files.write(files.own("hooks"), text.encode(errors="replace"))


class Responder(_Responder):
    heartbeat_seconds = 1

    def __init__(self, game: Game) -> None:
        super().__init__(game, Files(game), extended=True)
        self._lying: bytes | None = None
        self._jammed_at = 0.0

    def tasks(self) -> list[Task]:
        return [self._watch_slot(), self._keep_heartbeat()]

    def _watch_slot(self) -> Task:
        yield from self._files.write(self._files.command_list, self._service.command_list())
        while True:
            if self._game.in_world:
                self._polls += 1
                payload = self._files.waiting()
                if asked := self._take(payload):
                    yield from self._service.serve(asked)
                self._clear_jam(None if asked else payload)
            yield

    def _keep_heartbeat(self) -> Task:
        game = self._game
        while True:
            more = {
                "address": game.address or "NONE",
                "pid": os.getpid(),
                "tick": game.tick,
                "log-path": game.log.path,
            }
            yield from self._beat(
                game.in_world, ready=game.in_world, armed=game.in_world, more=more
            )
            yield

    def _clear_jam(self, payload: bytes | None) -> None:
        now = time.monotonic()
        if payload != self._lying:
            self._lying, self._jammed_at = payload, now + JAM_SECONDS
        if payload is None or now < self._jammed_at:
            return
        self._jammed_at = now + 1
        address, slot = request.parse(payload).address, self._files.slot
        jammed = slot.with_name(f"{slot.name}.jammed")
        if address and not self._is_live(address) and self._files.take(payload, jammed):
            message = f"Nobody is {address!r}; its request was moved to {jammed.name}"
            self._game.log.write(message, "WARN", self._game.flags.mod)

    def _is_live(self, address: str) -> bool:
        files = self._files
        for path in files.folder.glob(f"{files.prefix}-hooks-*.txt"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > LIVE_SECONDS:
                    continue
                stated = re.search("^address: (.*)$", path.read_text("utf-8", "replace"), re.M)
                if stated and request.same_address(stated[1], address):
                    return True
                if path == files.of(address, "hooks"):  # a base responder states no address
                    return True
        return False


class BaseResponder(_Responder):
    """Driven by the game's update hooks, so it is slow, and deaf while the world stands still."""

    heartbeat_seconds = 20

    def __init__(self, game: Game) -> None:
        super().__init__(game, TornFiles(game), extended=False)
        self._settling_time = game.flags.settling_time
        self._settled_at = float("inf")
        self._armed = False
        self._hook_calls = 0

    def tasks(self) -> list[Task]:
        return [self._count_hook_calls(), self._watch_slot()]

    def _count_hook_calls(self) -> Task:
        while True:
            if self._game.in_world:
                self._settled_at = min(self._settled_at, time.monotonic() + self._settling_time)
            if self._game.updating:
                self._hook_calls += len(self._game.hooks)
            yield

    def _watch_slot(self) -> Task:
        yield from self._files.write(self._files.command_list, self._service.command_list())
        yield from self._beat_lazily(ready=False)
        while True:
            yield
            if self._hook_calls >= HOOK_CALLS_PER_LOOK:
                self._hook_calls %= HOOK_CALLS_PER_LOOK
                yield from self._look()

    def _look(self) -> Task:
        self._polls += 1
        ready = time.monotonic() >= self._settled_at
        payload = self._files.waiting()
        self._armed |= ready and payload is None
        yield from self._beat_lazily(ready=ready)
        if not ready or payload is None or not (asked := self._take(payload)):
            return
        if self._armed:
            yield from self._service.serve(asked)
        else:
            early = "IGNORED: this was in the slot before the responder was ready; send it again"
            yield from self._service.answer(asked, early)

    def _beat_lazily(self, *, ready: bool) -> Task:
        # Becoming ready or armed is no reason to write.
        state = (self._game.in_world, self._files.slot.exists())
        return self._beat(state, ready=ready, armed=self._armed, more={})
