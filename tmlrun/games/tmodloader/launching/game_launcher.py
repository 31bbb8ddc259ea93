"""This module starts the game's processes, waits until they answer, and stops them."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.messages import describe_side
from tmlrun.games.tmodloader.host.game_folder import isolation_flags
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.logs import LogFollower
from tmlrun.games.tmodloader.host.systems import Arguments, new_marker
from tmlrun.games.tmodloader.launching.command import OPENS_ITS_LOG_SECONDS, Command, starting_lock
from tmlrun.games.tmodloader.launching.confirmation import confirm_loaded, confirm_no_backup_used
from tmlrun.games.tmodloader.launching.early_server import EarlyServer
from tmlrun.games.tmodloader.launching.monitor import GameProcess, Monitor
from tmlrun.games.tmodloader.launching.network import LOOPBACK, free_port, server_flags
from tmlrun.games.tmodloader.launching.responders import Responders
from tmlrun.games.tmodloader.launching.save_dir import Save, SaveDirectory
from tmlrun.games.tmodloader.launching.start_failures import (
    Deadlocked,
    PortTaken,
    require_progress,
    stall_failure,
    start_failure,
)
from tmlrun.games.tmodloader.protocol.names import Kind, fold_case
from tmlrun.games.tmodloader.protocol.verbs import VERBS
from tmlrun.interrupts import uninterrupted
from tmlrun.polling import poll
from tmlrun.problems import BugShown, SetupError, StepFailed

_BOT_FLAG = "-tmlrunbot"
_HELD_FLAG = "-tmlrunheld"
_PORTS_TRIED = 3
QUIT_SECONDS = 20
_HASTY_QUIT_SECONDS = 2


class CommandDiffers(Exception):
    """An early server was spawned with other arguments than the launch gives its server."""


@dataclass(eq=False)
class GameLauncher:
    """A `GameLauncher` runs the server and the clients of one save directory.

    Leaving its `with` block kills them, and then restores the directory's first snapshot.
    """

    save_dir: SaveDirectory
    _monitor: Monitor
    _: KW_ONLY
    port: int | None = None
    reusable: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)
    writable: bool = False
    """Whether its games let requests write a mod's state and call into it."""
    phase: str = ""
    """It is set for a game that runs only to make a save, and says so in messages."""
    stall_seconds: float = math.inf
    """Such a game may take any time, but not this long without showing progress."""

    def __post_init__(self) -> None:
        self.processes: list[GameProcess] = []
        self._install = self.save_dir.install
        self._early: EarlyServer | None = None
        self.seed_flags: Sequence[str] = ()
        """Every process that is started from now on gets these."""
        self._server_port = 0
        self._responders = self._find_responders()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.kill_all()
            self._collect_coverage()
        finally:
            self.save_dir.restore_first_snapshot(self._monitor.recorder)

    @property
    def sides(self) -> list[Side]:
        return [process.side for process in self.processes if process.side]

    def start(
        self,
        mode: str,
        world: Save,
        players: Sequence[Save],
        deadline: float,
        on_ready: Callable[[Side], None] = lambda side: None,
        *,
        held: bool = False,
    ) -> list[Side]:
        """Starts the sides that a `launch` mode needs, and calls `on_ready` as each answers.

        With `held`, a server that gets no client starts in lock-step.
        """
        flags = [_HELD_FLAG] if held and (mode == "bot" or not players) else []
        world_file = self.save_dir.place(world)
        if mode == "singleplayer":
            [player] = players
            arguments: Arguments = ["-skipselect", f"{player.name}:{world.name}"]
            saves = {"world": world_file, "player": self.save_dir.place(player)}
            on_ready(self._start_side("singleplayer", player.name, arguments, deadline, **saves))
        elif mode == "bot":
            [player] = players
            character = self.save_dir.place(player)
            side = self.start_bot_server(world_file, deadline, flags)
            self.join_bot(side, character, deadline)
            on_ready(side)
        else:
            on_ready(self.start_server(world_file, deadline, flags))
            for player in players:
                on_ready(self.join(player, deadline))
        return self.sides

    def start_server(self, world: Path, deadline: float, flags: Sequence[str | Path] = ()) -> Side:
        """Starts a server on a free port, and tries another if a program takes that one first."""
        taken = []
        for _ in range(_PORTS_TRIED):
            self._server_port = port = self._early.port if self._early else self.port or free_port()
            arguments = self._server_arguments(world, port, flags)
            start = partial(self._start_side, "server", f"port{port}", arguments, deadline)
            with suppress(PortTaken):
                with suppress(Deadlocked):
                    return start(world=world)
                note = "the server stood still, and is started again without its JIT profile"
                self._monitor.recorder.note(note)
                return start(world=world)
            taken.append(str(port))
            self._monitor.recorder.note(f"another program took port {port} before the server did")
        raise SetupError(
            f"other programs took each port that the server was given: {', '.join(taken)}",
            "stop whatever is opening so many ports, and run again",
        )

    def plan_held_server(self, world: Save, *, with_bot: bool) -> tuple[Command, int]:
        """Returns the command and port that a held `start` would give a server with no client."""
        flags = [_BOT_FLAG, _HELD_FLAG] if with_bot else [_HELD_FLAG]
        port = self.port or free_port()
        arguments = self._server_arguments(self.save_dir.place(world), port, flags)
        return self._command("server", arguments), port

    def join(self, player: Save, deadline: float) -> Side:
        """Starts a client, and waits until the server lists its player."""
        file = self.save_dir.place(player)
        arguments: Arguments = ["-join", f"{LOOPBACK}:{self._server_port}", "-player", file]
        side = self._start_side("client", player.name, arguments, deadline, player=file)
        server = self.processes[0]
        # A server with tmodloader-mcp's responder begins to answer with its first client.
        if server.side and not server.side.supports("loaded") and len(self.processes) == 2:
            with _failures_as_setup_errors():
                self._responders.connect(server.side.connection.channel, server, deadline)
        self._await_player_list(side, deadline, present=True)
        return side

    def leave(self, side: Side, deadline: float) -> None:
        """Stops a client without saving, and waits until the server no longer lists its player."""
        [process] = (each for each in self.processes if each.side is side)
        self._stop(process, deadline, save=False, hasty=False)
        self._await_player_list(side, deadline, present=False)

    def confirm_entered(self, world: Save, players: Sequence[Save], deadline: float) -> None:
        """Confirms that the only process is in that world now, and brings its bot along."""
        [side] = self.sides
        side.loaded = side.connection.call("loaded", {}, deadline)
        file = self.save_dir.place(world)
        confirm_loaded(side, self.save_dir.mods, self._install.host, world=file)
        if "bot" in side.loaded:
            self.join_bot(side, self.save_dir.place(players[0]), deadline)

    def reload_mods(self, world: Save, players: Sequence[Save], deadline: float) -> Side:
        """Has the only process reload its mods, and returns the side that its new responder is."""
        [process], [old] = self.processes, self.sides
        process.read_log(self._monitor.judge)
        process.has_loaded_mods, process.mods_left_in_memory = False, set()
        old.connection.call("reload_mods", {}, deadline)
        process.side, process.progressed_at = None, time.monotonic()
        watch, kind = partial(self._check_health, process), old.connection.kind
        file = self.save_dir.place(world)
        try:
            if not poll(lambda: process.has_loaded_mods or None, deadline, watch):
                message = f"{describe_side(process.name)} didn't finish reloading its mods"
                advice = "look for an Unload or a Load that never returns"
                raise StepFailed(message, advice, details=process.last_lines())
            with confirm_no_backup_used([file]):
                address = old.connection.address or ""
                side = self._responders.await_side(process, kind, old.role, address, deadline)
                process.side = side
        except BaseException:
            # No responder is known to answer, so nothing else could stop it.
            self.kill_all()
            raise
        confirm_loaded(side, self.save_dir.mods, self._install.host, world=file)
        if "bot" in side.loaded:
            self.join_bot(side, self.save_dir.place(players[0]), deadline)
        return side

    def quit(self, deadline: float, *, save: bool = False, hasty: bool = False) -> None:
        """Asks each process to quit, and then kills it. With `hasty`, it waits only a moment."""
        try:
            # Clients go first: one that loses its server returns to the menu and takes no request.
            for process in self.processes[::-1]:
                self._stop(process, deadline, save=save, hasty=hasty)
        finally:
            self.kill_all()

    def kill_all(self) -> None:
        """Kills every process, and adds its logs to the results."""
        # Clients go first: one that loses its server saves its character.
        with ExitStack() as in_reverse:
            for process in self.processes:
                in_reverse.callback(process.child.kill)
        while self.processes:
            self._kill(self.processes[-1])

    def abandon(self) -> None:
        """Kills every process without reading its log, for a game that no scenario is using."""
        while self.processes:
            process = self.processes.pop()
            process.child.kill()
            process.log.close()

    def pids(self) -> list[int]:
        """Returns the ids of the processes that are still running."""
        return [each.child.pid for each in self.processes if each.child.exit_code is None]

    def release(self) -> None:
        """Gives the current scenario its logs, and leaves the game running for the next."""
        for process in self.processes:
            process.keep_logs(self._monitor.recorder)
        self._monitor.processes.clear()
        self._collect_coverage()

    def hand_over(self, monitor: Monitor) -> None:
        """Sends all unread and future log records and requests to another scenario's monitor."""
        self._monitor = monitor
        monitor.processes += self.processes
        monitor.judge.mods.update(mod.name for mod in self.save_dir.mods)
        for process in self.processes:
            process.log.copy = monitor.recorder.new_file_path("log", process.log.copy.stem, ".log")
            process.log.copy.touch()

    def move_to(self, scratch: Path, early: EarlyServer | None = None) -> None:
        """Goes on in another throw-away directory. The next start takes its `early` server."""
        self.save_dir.move_to(scratch)
        self._responders, self._early = self._find_responders(), early

    def _find_responders(self) -> Responders:
        # An exchange is recorded for the scenario that uses the game at that moment.
        return Responders(
            self.save_dir,
            self.processes,
            self._check_health,
            lambda details: self._monitor.recorder.exchange(details),
        )

    def _collect_coverage(self) -> None:
        if coverage := self._install.coverage:
            coverage.collect(self.save_dir.path, self.save_dir.mods, self._monitor.recorder)

    def _stop(self, process: GameProcess, deadline: float, *, save: bool, hasty: bool) -> None:
        """Asks a process to quit, and then kills it. Raises if a wanted save is in doubt."""
        # Only the step's own timeout may cut a save short.
        if not save:
            seconds = _HASTY_QUIT_SECONDS if hasty else QUIT_SECONDS
            deadline = min(deadline, time.monotonic() + seconds)
        process.read_log(self._monitor.judge)
        try:
            process.ask_to_quit(self._monitor.judge, deadline, save=save, hasty=hasty)
            has_saved = process.child.exit_code == 0
        finally:
            self._kill(process)
        if save and not has_saved:
            raise StepFailed(f"{describe_side(process.name)} didn't finish saving")

    def _kill(self, process: GameProcess) -> None:
        """Kills a process, judges the rest of its log, and adds its logs to the results."""
        with uninterrupted():
            process.child.kill()
            self.processes.remove(process)
            process.retire(self._monitor.judge)
            self._monitor.judge.forget_reported(process.name)
            process.keep_logs(self._monitor.recorder)

    def start_bot_server(self, world: Path, deadline: float, flags: Sequence[str] = ()) -> Side:
        """Starts a server that can have a bot."""
        side = self.start_server(world, deadline, [_BOT_FLAG, *flags])
        if not side.supports("join_bot"):
            advice = "switch the companion on in tmlrun.toml"
            if self._install.mod == COMPANION:
                advice = "it didn't compile against this game; use a version that tmlrun supports"
            message = f"the responder in {self._install.mod} lacks the Bot group, so it has no bot"
            raise SetupError(message, advice, details=side.loaded.get("degraded", ()))
        return side

    def join_bot(self, side: Side, character: Path, deadline: float) -> None:
        """Brings the character in that file into a server as its bot."""
        side.failed_abilities |= side.loaded["bot"]["broken"]
        side.require_abilities(VERBS["join_bot"].abilities)
        with confirm_no_backup_used([character]), _failures_as_setup_errors():
            try:
                side.connection.call("join_bot", {"character": character.stem}, deadline)
            except StepFailed as error:
                # A mod's hook may have thrown as the character was loaded, or entered the world.
                self._monitor.require_alive()
                if self._monitor.judge.blames_tested():
                    problems = [*self._monitor.judge.take_problems(), *error.problems]
                    raise BugShown.of(problems) from None
                raise
            side.loaded = side.connection.call("loaded", {}, deadline)
        confirm_loaded(side, self.save_dir.mods, self._install.host, player=character)

    def _start_side(
        self, role: str, address: str, arguments: Arguments, deadline: float, **saves: Path
    ) -> Side:
        """Starts one process, waits until it answers, and confirms what it has loaded."""
        kind: Kind = "server" if role == "server" else "client"
        name = "server" if role == "server" else address
        self._monitor.judge.mods.update(mod.name for mod in self.save_dir.mods)
        self._monitor.recorder.progress(f"starting {describe_side(name)}")
        with confirm_no_backup_used(saves.values()), _failures_as_setup_errors():
            if self._early:
                process = self._take_over(self._early, arguments)
            else:
                self._responders.remove_stale_files(kind)
                process = self._spawn_under_lock(kind, name, arguments, deadline)
            side = self._responders.await_side(process, kind, role, address, deadline)
            if not process.log.path:
                raise SetupError(
                    f"{describe_side(name)} answers, but its log can't be found, "
                    "so errors would go unseen",
                    "make sure that the install's folder can be written to",
                )
            process.side, process.name = side, side.name
        confirm_loaded(side, self.save_dir.mods, self._install.host, **saves)
        return side

    def _spawn_under_lock(
        self, kind: Kind, name: str, arguments: Arguments, deadline: float
    ) -> GameProcess:
        """Spawns a process, and lets no other run start one until this has opened its log."""
        if self._install.simulated:
            return self._spawn(kind, name, arguments)
        with starting_lock(self._monitor.recorder, deadline):
            process = self._spawn(kind, name, arguments)
            until = min(deadline, time.monotonic() + OPENS_ITS_LOG_SECONDS)
            poll(lambda: process.log_is_set_up or None, until, partial(self._check_health, process))
        return process

    def _spawn(self, kind: Kind, name: str, arguments: Arguments) -> GameProcess:
        """Creates a game process on the save directory, and begins to watch it."""
        command = self._command(kind, arguments)
        log_name = name if kind == "server" else f"client {name}"
        copy = self._monitor.recorder.new_file_path("log", log_name, ".log")
        if not self.reusable:
            command = replace(command, output=copy.with_suffix(".out"))
        with uninterrupted():
            child = command.spawn(self._install.host)
            log = LogFollower(command.find_log, copy)
            return self._watch(GameProcess(name, child, log, command.output))

    def _take_over(self, early: EarlyServer, arguments: Arguments) -> GameProcess:
        """Begins to watch an early server from its first line, as if it had just been spawned."""
        self._early = None
        if not (early.child and early.command.starts_same_game(self._command("server", arguments))):
            raise CommandDiffers
        early.log.read_again(self._monitor.recorder.new_file_path("log", "server", ".log"))
        process = self._watch(GameProcess("server", early.child, early.log, early.command.output))
        self._check_start(process)
        return process

    def _watch(self, process: GameProcess) -> GameProcess:
        process.phase = self.phase
        self.processes.append(process)
        self._monitor.processes.append(process)
        return process

    def _server_arguments(self, world: Path, port: int, flags: Sequence[str | Path]) -> Arguments:
        arguments = [*server_flags(world, port), *flags]
        if self._install.host.system == "win32":
            # On Windows a server raises its own priority above the user's other programs.
            arguments += ["-forcepriority", "3"]
        return arguments

    def _command(self, kind: Kind, arguments: Arguments) -> Command:
        """Returns the command for a new process on the save directory."""
        marker, scratch = new_marker(), self.save_dir.scratch
        program = self._install.program(scratch)
        program = replace(program, environment={**program.environment, **self.environment})
        arguments = [*arguments, *isolation_flags(self.save_dir.path, scratch)]
        arguments += ["-tmlrun", self._install.mod, *self.seed_flags]
        if self.writable:
            arguments.append("-tmlrunwrite")
        if self.reusable:
            arguments.append("-tmlrunreuse")
        if kind == "client":
            # Without it, a client on Windows hides the console that it was started from.
            arguments.append("-console")
        return Command(program, arguments, kind, marker, scratch / f"{marker}.out")

    def _await_player_list(self, client: Side, deadline: float, *, present: bool) -> None:
        """Waits until the server lists the client's player, or no longer does."""
        server, *others = (each.side for each in self.processes if each.side not in (None, client))
        assert server
        # An empty server with tmodloader-mcp's responder doesn't answer.
        while server.supports("loaded") or others or present:
            rows = server.connection.call("players", {}, deadline)["rows"]
            if any(fold_case(row["name"]) == fold_case(client.name) for row in rows) == present:
                break
            if time.monotonic() > deadline:
                verb = "join" if present else "leave"
                raise StepFailed(f"the server never saw {client.name} {verb}")
        for other in filter(None, others):
            other.connection.mark_stale()

    def _check_health(self, process: GameProcess) -> None:
        """Raises if it is no use to go on waiting for a process that starts, runs or quits."""
        # A wait that finds what it waits for drops this error, and the next must not miss it.
        if process.start_error:
            raise process.start_error
        if process.may_end:
            if ending := process.describe_exit():
                raise StepFailed(f"the game has ended: {ending}")
        elif process.side and not self.phase:
            self._monitor.require_alive()
        else:
            try:
                self._check_start(process)
            except Exception as error:
                process.start_error = error
                raise

    def _check_start(self, starting: GameProcess) -> None:
        """Raises if a start has failed or stalled, and otherwise reports its progress."""
        recorder, judge = self._monitor.recorder, self._monitor.judge
        recorder.checkpoint()
        for process in self.processes:
            process.read_log(judge)
            if failure := start_failure(process, judge, self._server_port):
                self._abort_start(process, failure)
        if failure := stall_failure(starting, judge, self.stall_seconds):
            self._abort_start(starting, failure)
        require_progress(starting, self.stall_seconds)
        if lines := starting.last_lines():
            recorder.progress(f"starting {describe_side(starting.name)}: {lines[-1]}")

    def _abort_start(self, process: GameProcess, failure: Exception) -> None:
        """Kills a process, drops the faults that follow from that, and raises `failure`."""
        self._kill(process)
        self._monitor.judge.take_problems()
        self._monitor.judge.forget_reported(process.name)
        raise failure


@contextmanager
def _failures_as_setup_errors() -> Iterator[None]:
    """Raises a failed request in its block as a SetupError, unless it shows a mod's bug."""
    try:
        yield
    except BugShown:
        raise
    except StepFailed as error:
        raise SetupError.of(error.problems) from None
