"""A scenario in a game that is already running, which tmlrun neither starts nor stops."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.host.logs import LogFollower, logs_in, records_of
from tmlrun.games.tmodloader.host.save_layout import is_game
from tmlrun.games.tmodloader.host.watched import Watched
from tmlrun.games.tmodloader.host.windows import find_windows
from tmlrun.games.tmodloader.save_choices import NewCharacter, Saved
from tmlrun.games.tmodloader.session import TmlSession
from tmlrun.games.tmodloader.sides import Side
from tmlrun.games.tmodloader.steps.lifecycle import Launch
from tmlrun.games.tmodloader.tools.inventory import enabled_mods
from tmlrun.games.tmodloader.wire.diag import parse_diag
from tmlrun.games.tmodloader.wire.discovery import discover
from tmlrun.games.tmodloader.wire.heartbeat import Heartbeat
from tmlrun.games.tmodloader.wire.mailbox import Mailbox
from tmlrun.games.tmodloader.wire.responder import Responder
from tmlrun.problems import Problem, RecipeError, SetupError, StepFailed
from tmlrun.recipe.header import ModRequirement
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.recorder import Recorder

_ANSWERS_WITHIN_SECONDS = 10
_LEFT_OUT = "left out: this game is attached and unprotected"


def not_when_attached(what: str) -> RecipeError:
    return RecipeError(f"{what} needs a game that tmlrun starts", "leave out --attach")


class AttachedSession(TmlSession):
    def __init__(
        self, scenario: Scenario, recorder: Recorder, save_dir: Path, mod: str, install: Path | None
    ) -> None:
        super().__init__(scenario, recorder)
        self._mailbox = Mailbox(save_dir, mod, recorder.exchange)
        self._install = install
        self.faults.mods.add(mod)

    def open(self) -> None:
        if not any(use.kind is Launch and use.certain for use in self.uses):
            self._connect(time.monotonic() + _ANSWERS_WITHIN_SECONDS)

    def close(self) -> list[Problem]:
        trouble = self.trouble()
        for process in self.watched:
            process.retire(self.faults)
            if process.log and process.log.copy.exists():
                self.recorder.keep("log", process.log.copy)
        return trouble + self.faults.take()

    def launch(self, launch: Launch, file: Path, deadline: float) -> str:
        if launch.configs or launch.settings:
            raise not_when_attached("`configs` or `settings`")
        if launch.world or launch.player:
            self.recorder.note("the attached game keeps its own world and character")
        if self.sides.all:
            self.settle(deadline)
            return ""
        return self._connect(min(deadline, time.monotonic() + _ANSWERS_WITHIN_SECONDS))

    def join(self, player: Saved | NewCharacter, file: Path, deadline: float) -> None:
        raise not_when_attached("`join`")

    def leave(self, player: str, deadline: float) -> None:
        raise not_when_attached("`leave`")

    def stop(self, deadline: float, *, save: bool) -> str:
        return _LEFT_OUT

    def start_again(self, mods: Sequence[ModRequirement] | None, deadline: float) -> str:
        if mods is not None:
            raise not_when_attached("`restart` with `mods`")
        return _LEFT_OUT

    def snapshot(self, label: str) -> str:
        return _LEFT_OUT

    def restore(self, label: str | None) -> str:
        return _LEFT_OUT

    def _connect(self, deadline: float) -> str:
        self.recorder.progress(f"looking for a game in {self._mailbox.save_dir}")
        responders = discover(self._mailbox, deadline)
        deadline = time.monotonic() + _ANSWERS_WITHIN_SECONDS
        try:
            for responder in responders:
                side = _side_of(responder, deadline, alone=len(responders) == 1)
                responder.watch = self.require_alive
                self.welcome(side)
                self._watch(side)
                self.skip_earlier(side, deadline)
        except StepFailed as error:
            raise SetupError.of(error.problems) from None
        self._require_the_server()
        if not any(each.log for each in self.watched):
            self.recorder.note("the game's log is not watched; to watch it, set TMODLOADER_DIR")
        elif not self.sides.all[0].responder.ours:
            self._rely_on_the_log()
        self._confirm_mods()
        return self.announce("attached", simulated=False)

    def _watch(self, side: Side) -> None:
        kind, address = side.responder.kind, side.responder.address
        beats = (each for each in self._mailbox.heartbeats() if each.kind == kind)
        beat = next((each for each in beats if each.may_be(address)), None)
        ended = _ending_of(beat.pid if beat else None)
        followed = {each.log.path for each in self.watched if each.log}
        paths = [path for path in self._logs_of(kind, beat) if path not in followed]
        for path in paths:
            copy = self.recorder.new_file("log", path.stem, ".log")
            log = LogFollower(partial(Path, path), copy, from_end=True)
            self.watched.append(Watched(side.name, log, ended))
        if not paths:
            self.watched.append(Watched(side.name, None, ended))

    def _logs_of(self, kind: str, beat: Heartbeat | None) -> list[Path]:
        if beat and beat.log_path:
            on_windows = (windows := find_windows()) and windows.local(beat.log_path)
            told = on_windows or (self._install or Path()) / beat.log_path.replace("\\", "/")
            if told.is_absolute() and told in logs_in(told.parent, kind):
                return [told]
        return logs_in(self._install / "tModLoader-Logs", kind) if self._install else []

    def _require_the_server(self) -> None:
        """A client alone would answer for a server that has hung or crashed, from its old state."""
        if all(side.role == "client" for side in self.sides.all) and any(
            beat.kind == "server" and beat.live for beat in self._mailbox.heartbeats()
        ):
            raise SetupError.of([self._mailbox.silence("server")])

    def _rely_on_the_log(self) -> None:
        """A base responder neither names the loaded mods nor counts their exceptions."""
        try:
            self.faults.mods.update(enabled_mods(self._mailbox.save_dir))
        except ValueError as error:
            self.recorder.note(f"other mods' exceptions go unseen: {error}")
        for path in [each.log.path for each in self.watched if each.log and each.log.path]:
            with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
                records = records_of(line.rstrip("\n") for line in file)
                thrown = filter(None, (each.exception_in(self.faults.mods) for each in records))
                if earlier := next(thrown, None):
                    self.recorder.note(
                        f"the game logs an exception only once, so a repeat goes unseen until it "
                        f"is restarted; {path.name} already has {earlier[:200]}"
                    )

    def _confirm_mods(self) -> None:
        wanted, loaded = self.scenario.header.mods, self.sides.all[0].loaded
        if wanted and not loaded:
            message = "a base responder can't tell which mods are loaded, so `mods` can't be kept"
            raise RecipeError(message, "leave out `mods`, or --attach")
        versions = {mod["name"]: mod["version"] for mod in loaded.get("mods", ())}
        for mod in wanted or ():
            if mod.name not in versions or not mod.accepts(versions[mod.name]):
                has = ", ".join(f"{name} {version}" for name, version in versions.items())
                raise SetupError(f"the attached game hasn't loaded {mod}", f"it has {has}")


def _side_of(responder: Responder, deadline: float, *, alone: bool) -> Side:
    if responder.ours:
        loaded = responder.call("loaded", {}, deadline)
        return Side(responder, loaded["side"], loaded)
    if responder.kind == "client" and alone and "diag" in responder.verbs:
        role = parse_diag(responder.call("diag", {}, deadline)["text"]).get("side")
        return Side(responder, "singleplayer" if role == "singleplayer" else "client")
    return Side(responder, responder.kind)


def _ending_of(pid: int | None) -> Callable[[], str | None]:
    """The id may be another system's, so it counts only if it is a game's here."""
    if pid is None:
        return lambda: None
    import psutil

    def ended(process: psutil.Process) -> str | None:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return None
        return f"process {pid} is gone"

    with suppress(psutil.Error, OverflowError):
        if is_game((process := psutil.Process(pid)).cmdline()):
            return partial(ended, process)
    return lambda: None
