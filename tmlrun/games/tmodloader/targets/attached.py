"""A scenario in a game that is already running, which tmlrun neither starts nor stops."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from tmlrun.games.tmodloader.connection.discovery import discover
from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.connection.responder import Responder
from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.repeats import Repeats
from tmlrun.games.tmodloader.faults.wording import the_side
from tmlrun.games.tmodloader.host.builder import files_of
from tmlrun.games.tmodloader.host.inventory import enabled_mods
from tmlrun.games.tmodloader.host.logs import LogFollower, logs_in, records_in
from tmlrun.games.tmodloader.host.save_layout import is_game
from tmlrun.games.tmodloader.host.windows import find_windows
from tmlrun.games.tmodloader.language.steps.lifecycle import Launch
from tmlrun.games.tmodloader.launching.watched import LOG_IS_SET_UP, MODS_LOADED, Watched
from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.games.tmodloader.protocol.heartbeat import Heartbeat
from tmlrun.games.tmodloader.session.base import TmlSession
from tmlrun.games.tmodloader.values.save_choices import NewCharacter, Saved
from tmlrun.problems import Problem, RecipeError, SetupError, StepFailed
from tmlrun.recipe.header import ModRequirement
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.recorder import Recorder

_ANSWERS_WITHIN_SECONDS = 10
_LOGS = "tModLoader-Logs"
_RECORDS_BEFORE_SAVES = 100
_LEFT_OUT = "left out: this game is attached and unprotected"


def not_when_attached(what: str) -> RecipeError:
    return RecipeError(f"{what} needs a game that tmlrun starts", "leave out --attach")


class AttachedSession(TmlSession):
    def __init__(
        self,
        scenario: Scenario,
        recorder: Recorder,
        save_dir: Path,
        mod: str,
        install: Path | None,
        source: Path | None = None,
    ) -> None:
        super().__init__(scenario, recorder)
        self._mailbox = Mailbox(save_dir, mod, recorder.exchange)
        self._install = install
        self._source = source
        self.repeats = Repeats(self.faults)
        self._unproven: list[Problem] = []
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

    def confirm_tested(self) -> None:
        if self._unproven:
            raise SetupError.of(self._unproven)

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
                self._skip_earlier(side, deadline)
        except StepFailed as error:
            raise SetupError.of(error.problems) from None
        self._require_the_server()
        self._require_logs()
        if not self.sides.all[0].responder.ours:
            self._rely_on_the_log()
        self._require_current_build()
        self._confirm_mods()
        return self.announce("attached", simulated=False)

    def _skip_earlier(self, side: Side, deadline: float) -> None:
        if self.repeats and side.responder.ours:
            self.repeats.skip_earlier(side, deadline)
            self.events.skip_earlier(side, deadline)
        if self._wants_chat(side):
            self.chat.skip_earlier(side, deadline)

    def _cannot_pass(self, message: str, advice: str) -> None:
        """The steps still run, since an attached game is also used for looking around."""
        self.recorder.note(f"{message}; {advice}")
        self._unproven.append(Problem(f"this is no pass, since {message}", advice))

    def _require_logs(self) -> None:
        for side in self.sides.all:
            kind = side.responder.kind
            logs = (each.log.path for each in self.watched if each.log and each.log.path)
            if not any(log.name.startswith(kind) for log in logs):
                self._cannot_pass(
                    f"the log of {the_side(side.name)} can't be found, so its errors go unseen",
                    "set TMODLOADER_DIR to that game's install",
                )

    def _require_current_build(self) -> None:
        build = self._mailbox.save_dir / "Mods" / f"{self._mailbox.mod}.tmod"
        if not (self._source and (self._source / "build.txt").is_file() and build.is_file()):
            return
        # A responder writes its list of commands as its mod loads.
        lists = (
            self._mailbox.path("commands", each.responder.kind, "txt") for each in self.sides.all
        )
        current_at = min(path.stat().st_mtime for path in (build, *lists))
        for name, file in files_of(self._source).items():
            if file.suffix == ".cs" and file.stat().st_mtime > current_at:
                self._cannot_pass(
                    f"{name} has changed since the attached game loaded its build of the mod",
                    "build and reload the mod in the game",
                )
                return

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
        configured = logs_in(self._install / _LOGS, kind) if self._install else []
        running = [log for install in _running_installs() for log in logs_in(install / _LOGS, kind)]
        logs = dict.fromkeys(log.resolve() for log in (*running, *configured))
        return [log for log in logs if _is_log_of(log, self._mailbox.save_dir)] or configured

    def _require_the_server(self) -> None:
        """A client alone would answer for a server that has hung or crashed, from its old state."""
        if all(side.role == "client" for side in self.sides.all) and any(
            beat.kind == "server" and beat.live for beat in self._mailbox.heartbeats()
        ):
            raise SetupError.of([self._mailbox.silence("server")])

    def _rely_on_the_log(self) -> None:
        """tmodloader-mcp's responder neither names the loaded mods nor counts their exceptions."""
        # Without the list, an exception still fails the scenario, but its mod goes unnamed.
        with suppress(ValueError):
            self.faults.mods.update(enabled_mods(self._mailbox.save_dir))
        for watched in self.watched:
            path = watched.log.path if watched.log else None
            if path and (earlier := self._exception_in_play(watched.name, path)):
                self._cannot_pass(
                    f"the game logs an exception only once, so a repeat goes unseen, and "
                    f"{path.name} already has this one: {earlier.message}",
                    "restart the game, or put some of its message under `allow_log_errors`",
                )

    def _exception_in_play(self, side: str, log: Path) -> Problem | None:
        """An exception from before the mods last finished loading can't recur unlogged."""
        judge = Judge(self.faults.allowed)
        judge.mods = self.faults.mods
        with suppress(OSError):
            for record in records_in(log):
                if record.message.startswith(MODS_LOADED):
                    judge.take()
                    judge.forget(side)
                elif record.level == "WARN":
                    judge.read(side, record)
        return next(iter(judge.take()), None)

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


def _running_installs() -> list[Path]:
    """Returns the working folders of this machine's games, which is where their logs are."""
    import psutil

    folders = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if is_game(process.cmdline()):
                folders.append(Path(process.cwd()))
    return folders


def _is_log_of(log: Path, save_dir: Path) -> bool:
    mark = f"{LOG_IS_SET_UP}: "
    with suppress(OSError):
        for record in islice(records_in(log), _RECORDS_BEFORE_SAVES):
            if record.message.startswith(mark):
                install = log.parent.parent
                return (install / record.message.removeprefix(mark)).samefile(save_dir)
    return False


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
