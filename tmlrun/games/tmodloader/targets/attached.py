"""This is the target of --attach: a running game, which tmlrun neither starts nor stops."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import psutil

from tmlrun.games.tmodloader.connection.base import Connection
from tmlrun.games.tmodloader.connection.discovery import discover
from tmlrun.games.tmodloader.connection.mailbox import KINDS, Mailbox
from tmlrun.games.tmodloader.connection.real_saves_guard import RealSavesGuard
from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.messages import describe_side
from tmlrun.games.tmodloader.host.inventory import enabled_mods
from tmlrun.games.tmodloader.host.logs import LogFollower, logs_in, read_records
from tmlrun.games.tmodloader.host.mod_source import may_carry_responder, source_files
from tmlrun.games.tmodloader.host.release import release_in
from tmlrun.games.tmodloader.host.save_layout import is_game
from tmlrun.games.tmodloader.host.settings import Settings, real_save_dir
from tmlrun.games.tmodloader.host.systems import find_windows
from tmlrun.games.tmodloader.launching.monitor import MODS_LOADED, SAVE_DIR_LOGGED, WatchedProcess
from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.games.tmodloader.protocol.heartbeat import Heartbeat
from tmlrun.games.tmodloader.session.base import GameControl, RunningGame, TmlSession
from tmlrun.games.tmodloader.targets.trust import review_writes
from tmlrun.games.tmodloader.values.launch_options import ExistingSave, LaunchOptions, NewCharacter
from tmlrun.games.tmodloader.values.speed import MAX
from tmlrun.problems import Problem, RecipeError, SetupError, StepFailed, TmlrunError, UsageError
from tmlrun.processes.listing import find_processes
from tmlrun.recipe.header import ModRequirement
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import PlannedCall
from tmlrun.recipe.world_seeds import WORLD_SEED
from tmlrun.runner.game import GameOptions, Session, Target
from tmlrun.runner.recorder import Recorder

_ANSWER_SECONDS = 10
_LOGS = "tModLoader-Logs"
_RECORDS_BEFORE_SAVE_DIR = 100
_LEFT_OUT = "left out: this game is attached and unprotected"


class AttachedTarget(Target):
    simulated = False

    def __init__(self, settings: Settings, *, unprotected: bool) -> None:
        if settings.save_dir is None or settings.mod_name is None:
            variables = {
                "TMODLOADER_SAVE_DIR": settings.save_dir,
                "TMODLOADER_MOD_SOURCE or TMODLOADER_MOD_NAME": settings.mod_name,
            }
            missing = " and ".join(name for name, value in variables.items() if not value)
            advice = "they name the game's save directory and the mod that carries the responder"
            raise UsageError(f"--attach needs {missing}", advice)
        self._settings = settings
        self._save_dir, self._mod = real_save_dir(settings.save_dir), settings.mod_name
        self._unprotected = unprotected
        release = release_in(settings.install) if settings.install else None
        self.stand_in = bool(release and release.stand_in)
        if settings.mod_source:
            _require_responder(Mailbox(self._save_dir, self._mod), settings.mod_source)

    def session(self, scenario: Scenario, recorder: Recorder) -> Session:
        game = RunningGame(scenario, recorder, attached=True, guard=RealSavesGuard())
        mailbox = Mailbox(self._save_dir, self._mod, recorder.exchange)
        return TmlSession(game, AttachedGame(game, mailbox, self._settings))

    def review(self, scenario: Scenario, uses: Sequence[PlannedCall]) -> Iterator[Problem]:
        yield from review_writes(scenario, uses, GameOptions(attach=True))
        if WORLD_SEED in scenario.variables:
            yield from _needs_own_game("--world-seeds").problems
        for use in uses:
            key, word = use.kind.key, use.instance
            if key in ("snapshot", "restore", "stop", "restart") and not self._unprotected:
                message = f"`{key}` can't protect an attached world: it is live and autosaves"
                advice = "leave out --attach, or add --unprotected to run without this step"
                yield Problem(message, advice, use.span)
            elif key in ("join", "leave", "enter", "reload_mods"):
                yield replace(_needs_own_game(f"`{key}`").problems[0], span=use.span)
            elif isinstance(word, LaunchOptions) and (word.configs or word.settings):
                yield replace(_needs_own_game("`configs` or `settings`").problems[0], span=use.span)


class AttachedGame(GameControl):
    """It finds a running game's sides and logs, and leaves out the steps that would stop it."""

    def __init__(self, game: RunningGame, mailbox: Mailbox, settings: Settings) -> None:
        self._game = game
        self._monitor = game.monitor
        self._mailbox = mailbox
        self._settings = settings
        self._reasons_against_pass: list[Problem] = []
        game.judge.mods.add(mailbox.mod)

    def open(self) -> None:
        if not any(use.kind.key == "launch" and use.certain for use in self._game.uses):
            self._connect(time.monotonic() + _ANSWER_SECONDS)

    def close(self) -> list[Problem]:
        faults = self.take_faults()
        # In lock-step the user's server would stand still for good, and let nobody join.
        if self._game.pace.speed == MAX:
            with suppress(TmlrunError):
                self._game.pace.set(1, time.monotonic() + _ANSWER_SECONDS)
        for process in self._monitor.processes:
            process.retire(self._game.judge)
            if process.log and process.log.copy.exists():
                self._game.recorder.attach_file("log", process.log.copy)
        return faults + self._game.judge.take_problems()

    def take_faults(self) -> list[Problem]:
        return self._game.take_faults()

    def confirm_tested(self) -> None:
        if self._reasons_against_pass:
            raise SetupError.of(self._reasons_against_pass)

    def is_running(self) -> bool:
        return not self._monitor.has_crash

    def launch(self, options: LaunchOptions, file: Path, deadline: float) -> str:
        if options.configs or options.settings:
            raise _needs_own_game("`configs` or `settings`")
        if options.world or options.player:
            self._game.recorder.note("the attached game keeps its own world and character")
        summary = ""
        if self._game.sides.all:
            self._game.settle(deadline)
        else:
            summary = self._connect(min(deadline, time.monotonic() + _ANSWER_SECONDS))
        if options.speed:
            self._game.pace.set(options.speed, deadline)
        return summary

    def join(self, player: ExistingSave | NewCharacter, file: Path, deadline: float) -> None:
        raise _needs_own_game("`join`")

    def leave(self, player: str, deadline: float) -> None:
        raise _needs_own_game("`leave`")

    def stop(self, deadline: float, *, save: bool) -> str:
        return _LEFT_OUT

    def start_again(self, mods: Sequence[ModRequirement] | None, deadline: float) -> str:
        if mods is not None:
            raise _needs_own_game("`restart` with `mods`")
        return _LEFT_OUT

    def snapshot(self, label: str) -> str:
        return _LEFT_OUT

    def restore(self, label: str | None) -> str:
        return _LEFT_OUT

    def _connect(self, deadline: float) -> str:
        """Finds the game's sides, checks that a run there can prove something, and records it."""
        game = self._game
        game.recorder.progress(f"looking for a game in {self._mailbox.save_dir}")
        connections = discover(self._mailbox, deadline, self._monitor.require_alive)
        deadline = time.monotonic() + _ANSWER_SECONDS
        try:
            for connection in connections:
                side = _identify_side(connection, deadline, is_alone=len(connections) == 1)
                game.add_side(side)
                self._watch_process(side)
                self._skip_earlier_history(side, deadline)
        except StepFailed as error:
            raise SetupError.of(error.problems) from None
        # A client alone would answer for a server that has hung or crashed, from its old state.
        beat = self._mailbox.heartbeat_of("server")
        if beat and beat.live and all(side.role == "client" for side in game.sides.all):
            raise SetupError.of([self._mailbox.explain_silence("server")])
        if any(side.bot for side in game.sides.all):
            message = "the attached game's player is a bot, whose abilities are unproved"
            self._rule_out_pass(message, "leave out --attach, and `launch: bot`")
        self._check_logs_are_found()
        if not game.sides.all[0].supports("exceptions"):
            self._check_logs_for_earlier_exceptions()
        self._check_build_is_current()
        self._require_recipes_mods_loaded()
        return game.record_start("attached", {})

    def _skip_earlier_history(self, side: Side, deadline: float) -> None:
        """Keeps what the side threw, recorded or showed before the scenario out of its checks."""
        game = self._game
        if game.repeats and side.supports("exceptions"):
            game.repeats.skip_earlier(side, deadline)
        if side.supports("events"):
            game.events.skip_earlier(side, deadline)
        if game.needs_chat_of(side):
            game.chat.begin_with(side, [], deadline)

    def _rule_out_pass(self, message: str, advice: str) -> None:
        """Lets the steps run, as an attached game is also used to look around, but not pass."""
        self._game.recorder.note(f"{message}; {advice}")
        self._reasons_against_pass.append(Problem(f"this is no pass, since {message}", advice))

    def _followed_logs(self) -> dict[Path, str]:
        """Returns the log files that are being read, each with its side's name."""
        processes = self._monitor.processes
        return {each.log.path: each.name for each in processes if each.log and each.log.path}

    def _check_logs_are_found(self) -> None:
        for side in self._game.sides.all:
            if not any(log.name.startswith(side.connection.kind) for log in self._followed_logs()):
                message = (
                    f"the log of {describe_side(side.name)} can't be found, so its errors go unseen"
                )
                self._rule_out_pass(message, "set TMODLOADER_DIR to that game's install")

    def _check_build_is_current(self) -> None:
        """Rules out a pass if the mod's source has changed since the game loaded the mod."""
        source, mailbox = self._settings.mod_source, self._mailbox
        build = mailbox.save_dir / "Mods" / f"{mailbox.mod}.tmod"
        if not (source and (source / "build.txt").is_file() and build.is_file()):
            return
        # A responder writes its list of commands as its mod loads.
        kinds = (side.connection.kind for side in self._game.sides.all)
        files = [build] + [mailbox.path("commands", kind, "txt") for kind in kinds]
        current_at = min(file.stat().st_mtime for file in files)
        for name, file in source_files(source).items():
            if file.suffix == ".cs" and file.stat().st_mtime > current_at:
                message = f"{name} has changed since the attached game loaded its build of the mod"
                self._rule_out_pass(message, "build and reload the mod in the game")
                return

    def _watch_process(self, side: Side) -> None:
        """Has the monitor follow the side's logs from now on, and notice when it ends."""
        beat = self._mailbox.heartbeat_of(side.connection.kind, side.connection.address)
        describe_end = _end_detector(beat.pid if beat else None)
        logs: list[LogFollower | None] = []
        for path in self._find_logs(side.connection.kind, beat):
            if path not in self._followed_logs():
                copy = self._game.recorder.new_file_path("log", path.stem, ".log")
                logs.append(LogFollower(partial(Path, path), copy, from_end=True))
        for log in logs or [None]:
            self._monitor.processes.append(WatchedProcess(side.name, log, describe_end))

    def _find_logs(self, kind: str, beat: Heartbeat | None) -> list[Path]:
        """Returns the log that a heartbeat names, or else those that may be that side's."""
        install = self._settings.install
        if beat and beat.log_path:
            on_windows = (windows := find_windows()) and windows.to_wsl_path(beat.log_path)
            named = on_windows or (install or Path()) / beat.log_path.replace("\\", "/")
            if named.is_absolute() and named in logs_in(named.parent, kind):
                return [named]
        configured = logs_in(install / _LOGS, kind) if install else []
        running = [log for folder in _running_installs() for log in logs_in(folder / _LOGS, kind)]
        logs = dict.fromkeys(log.resolve() for log in running + configured)
        return [log for log in logs if _log_names(log, self._mailbox.save_dir)] or configured

    def _check_logs_for_earlier_exceptions(self) -> None:
        """Rules out a pass if a logged exception could recur unseen, with nothing to count it."""
        # Without the list, an exception still fails the scenario, but its mod goes unnamed.
        with suppress(ValueError):
            self._game.judge.mods.update(enabled_mods(self._mailbox.save_dir))
        for log, side_name in self._followed_logs().items():
            if earlier := self._first_exception_since_loading(side_name, log):
                self._rule_out_pass(
                    f"the game logs an exception only once, so a repeat goes unseen, and "
                    f"{log.name} already has this one: {earlier.message}",
                    "restart the game, or put some of its message under `allow_log_errors`",
                )

    def _first_exception_since_loading(self, side_name: str, log: Path) -> Problem | None:
        judge = Judge(self._game.judge.allowed)
        judge.mods = self._game.judge.mods
        with suppress(OSError):
            for record in read_records(log):
                # An exception from before the mods last finished loading can't recur unlogged.
                if record.message.startswith(MODS_LOADED):
                    judge.take_problems()
                    judge.forget_reported(side_name)
                elif record.level == "WARN":
                    judge.judge_record(side_name, record)
        return next(iter(judge.take_problems()), None)

    def _require_recipes_mods_loaded(self) -> None:
        wanted, loaded = self._game.scenario.header.mods, self._game.sides.all[0].loaded
        if wanted and not loaded:
            reason = "tmodloader-mcp's responder can't tell which mods are loaded"
            raise RecipeError(f"{reason}, so `mods` can't be kept", "leave out `mods`, or --attach")
        versions = {mod["name"]: mod["version"] for mod in loaded.get("mods", ())}
        for mod in wanted or ():
            if mod.name not in versions or not mod.accepts(versions[mod.name]):
                has = ", ".join(f"{name} {version}" for name, version in versions.items())
                raise SetupError(f"the attached game hasn't loaded {mod}", f"it has {has}")


def _needs_own_game(what: str) -> RecipeError:
    return RecipeError(f"{what} needs a game that tmlrun starts", "leave out --attach")


def _require_responder(mailbox: Mailbox, source: Path) -> None:
    """Raises UsageError if the mod has never answered, and its source has no responder."""
    mod, roles = mailbox.mod, ("hooks", "commands")
    has_answered = any(mailbox.files(role, kind) for role in roles for kind in KINDS)
    if source.is_dir() and not has_answered and not may_carry_responder(source):
        raise UsageError(
            f"{mod} carries no responder, so a game that you started can't answer tmlrun",
            f"let tmlrun start the game, as `tmlrun shell` does; or run `tmlrun init --vendor` in "
            f"{source}, build the mod in the game, and have a folder "
            f"{mailbox.save_dir / 'ModSources' / mod}",
        )


def _running_installs() -> list[Path]:
    """Returns the working folders of this machine's games, which is where their logs are."""
    return [game.folder for game in find_processes(is_game) if game.folder]


def _log_names(log: Path, save_dir: Path) -> bool:
    """Says whether the log is that of a game with this save directory."""
    prefix = f"{SAVE_DIR_LOGGED}: "
    with suppress(OSError):
        for record in islice(read_records(log), _RECORDS_BEFORE_SAVE_DIR):
            if record.message.startswith(prefix):
                install = log.parent.parent
                return (install / record.message.removeprefix(prefix)).samefile(save_dir)
    return False


def _identify_side(connection: Connection, deadline: float, *, is_alone: bool) -> Side:
    """Asks a connection whether it is a server, a client or singleplayer, and returns that side."""
    if connection.supports("loaded"):
        loaded = connection.call("loaded", {}, deadline)
        return Side(connection, loaded["side"], loaded)
    if connection.kind == "client" and is_alone and connection.supports("diag"):
        role = parse_diag(connection.call("diag", {}, deadline)["text"]).get("side")
        return Side(connection, "singleplayer" if role == "singleplayer" else "client")
    return Side(connection, connection.kind)


def _end_detector(pid: int | None) -> Callable[[], str | None]:
    """Returns a function that describes the end of that game's process, or None while it runs."""

    def describe_end(process: psutil.Process) -> str | None:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return None
        return f"process {pid} is gone"

    # The id may be another system's, so it counts only if it is a game's here.
    with suppress(psutil.Error, OSError, OverflowError):
        if pid is not None and is_game((process := psutil.Process(pid)).cmdline()):
            return partial(describe_end, process)
    return lambda: None
