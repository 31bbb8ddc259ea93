"""This module starts the game's processes, waits until they answer, and stops them."""

import math
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from tmlrun.games.tmodloader.connection.channel import Channel
from tmlrun.games.tmodloader.connection.discovery import open_connection
from tmlrun.games.tmodloader.connection.mailbox import KINDS, Mailbox
from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.messages import describe_side
from tmlrun.games.tmodloader.host.fast_start import FastServer
from tmlrun.games.tmodloader.host.game_folder import isolation_flags
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.logs import LogFollower
from tmlrun.games.tmodloader.host.systems import Arguments, new_marker
from tmlrun.games.tmodloader.launching.command import OPENS_ITS_LOG_SECONDS, Command, starting_lock
from tmlrun.games.tmodloader.launching.confirmation import confirm_loaded, confirm_no_backup_used
from tmlrun.games.tmodloader.launching.early_server import EarlyServer
from tmlrun.games.tmodloader.launching.monitor import GameProcess, Monitor
from tmlrun.games.tmodloader.launching.save_dir import Save, SaveDirectory
from tmlrun.games.tmodloader.protocol.names import Kind, fold_case
from tmlrun.games.tmodloader.protocol.verbs import VERBS
from tmlrun.interrupts import uninterrupted
from tmlrun.polling import poll, retry_file_access
from tmlrun.problems import BugShown, SetupError, StepFailed
from tmlrun.saves.disk import explaining_os_errors

LOOPBACK = "127.0.0.1"
_PORTS_TRIED = 3
QUIT_SECONDS = 20
_HASTY_QUIT_SECONDS = 2
_STALL_AFTER_A_FAULT_SECONDS = 10
# This is shorter, since nobody could use a game that only generates a save after its fault.
_GENERATION_STALL_AFTER_A_FAULT_SECONDS = 3
_STILL_STARTING = {
    "server": "if its log shows that it is still loading, give the step a longer `timeout`",
    "client": "look at its window: a page that waits for a click is not logged, and a client "
    "needs Steam running and an audio device; if it is still loading, raise the step's `timeout`",
}


class _PortTaken(Exception):
    """Another program took the server's port between its choice and the server's start."""


class _Deadlocked(Exception):
    """A server has deadlocked over its JIT profile, before any mod had a part in its start."""


class CommandDiffers(Exception):
    """An early server was spawned with other arguments than the launch gives its server."""


@dataclass
class ServerPlanned(Exception):
    """A launcher that only plans raises this in place of spawning its server."""

    command: Command
    port: int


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
    writable: bool = False
    """Whether its games let requests write a mod's state and call into it."""
    phase: str = ""
    """It is set for a game that runs only to make a save, and says so in messages."""
    stall_seconds: float = math.inf
    """Such a game may take any time, but not this long without showing progress."""

    def __post_init__(self) -> None:
        self.processes: list[GameProcess] = []
        self.only_plans = False
        """If it is set, a start raises `ServerPlanned`, so that the server can be spawned early."""
        self._install = self.save_dir.install
        self._early: EarlyServer | None = None
        self.seed_flags: Sequence[str] = ()
        """Every process that is started from now on gets these."""
        self._server_port = 0
        self._mailboxes = self._open_mailboxes()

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
        flags = ["-tmlrunheld"] if held and (mode == "bot" or not players) else []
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
            arguments = [*server_flags(world, port), *flags]
            if self._install.host.system == "win32":
                # On Windows a server raises its own priority above the user's other programs.
                arguments += ["-forcepriority", "3"]
            start = partial(self._start_side, "server", f"port{port}", arguments, deadline)
            with suppress(_PortTaken):
                with suppress(_Deadlocked):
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

    def join(self, player: Save, deadline: float) -> Side:
        """Starts a client, and waits until the server lists its player."""
        file = self.save_dir.place(player)
        arguments: Arguments = ["-join", f"{LOOPBACK}:{self._server_port}", "-player", file]
        side = self._start_side("client", player.name, arguments, deadline, player=file)
        server = self.processes[0]
        # A server with tmodloader-mcp's responder begins to answer with its first client.
        if server.side and not server.side.supports("loaded") and len(self.processes) == 2:
            with _failures_as_setup_errors():
                self._connect(server.side.connection.channel, server, deadline)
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
                side = process.side = self._await_side(process, kind, old.role, address, deadline)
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
        self._mailboxes, self._early = self._open_mailboxes(), early

    def _open_mailboxes(self) -> list[Mailbox]:
        """Returns the mailbox that manages the game, and any for the tested mod's own responder."""
        mods = dict.fromkeys([self._install.mod, self._install.mod_under_test or self._install.mod])
        return [Mailbox(self.save_dir.path, mod, self._record_exchange) for mod in mods]

    def _collect_coverage(self) -> None:
        if coverage := self._install.coverage:
            coverage.collect(self.save_dir.path, self.save_dir.mods, self._monitor.recorder)

    def _record_exchange(self, details: dict[str, Any]) -> None:
        """Records a request and its reply for the scenario that is using the game now."""
        self._monitor.recorder.exchange(details)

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
        side = self.start_server(world, deadline, ["-tmlrunbot", *flags])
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
        if self.only_plans:
            raise ServerPlanned(self._command(kind, arguments), self._server_port)
        with confirm_no_backup_used(saves.values()), _failures_as_setup_errors():
            if self._early:
                process = self._take_over(self._early, arguments)
            else:
                self._remove_stale_files(kind)
                process = self._spawn_under_lock(kind, name, arguments, deadline)
            side = self._await_side(process, kind, role, address, deadline)
            if not process.log.path:
                raise SetupError(
                    f"{describe_side(name)} answers, but its log can't be found, "
                    "so errors would go unseen",
                    "make sure that the install's folder can be written to",
                )
            process.side, process.name = side, side.name
        confirm_loaded(side, self.save_dir.mods, self._install.host, **saves)
        return side

    def _await_side(
        self, process: GameProcess, kind: Kind, role: str, address: str, deadline: float
    ) -> Side:
        """Waits until a new process's responders answer, and returns the side that they make."""
        watch = partial(self._check_health, process)
        if self._install.has_our_responder:
            # Only the game knows how a character's name is spelled.
            address = poll(partial(self._new_address, kind), deadline, watch) or address
        elif kind == "server":
            self._await_server_started(process, deadline)
        channel = Channel(self._mailboxes[0], kind, address, watch)
        # A server with tmodloader-mcp's responder answers nothing until a client has joined.
        if kind == "client" or self._install.has_our_responder or channel.commands.has_json_form:
            self._connect(channel, process, deadline)
        responder = open_connection(channel)
        loaded = responder.call("loaded", {}, deadline) if responder.supports("loaded") else {}
        own = None
        for mailbox in self._mailboxes[1:]:
            # A responder publishes its commands as it loads, so by now they are there or never.
            if commands := mailbox.commands(kind):
                # tmodloader-mcp's responder answers only while the world updates.
                if responder.is_lock_step and not commands.has_json_form:
                    responder.call("speed", {"times": 1}, deadline)
                self._connect(channel := Channel(mailbox, kind, address, watch), process, deadline)
                own = open_connection(channel)
        watch()
        return Side(responder, role, loaded, mod_connection=own)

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

    def _command(self, kind: Kind, arguments: Arguments) -> Command:
        """Returns the command for a new process on the save directory."""
        marker, scratch = new_marker(), self.save_dir.scratch
        program = self._install.program(scratch)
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

    def _await_server_started(self, server: GameProcess, deadline: float) -> None:
        """Waits until a server logs that it has started, and its responder lists its commands."""
        watch, mod = partial(self._check_health, server), self._install.mod
        if not poll(lambda: server.server_started or None, deadline, watch):
            message = "the server didn't finish starting"
            raise SetupError(message, _STILL_STARTING["server"], details=server.last_lines())
        deadline = min(deadline, time.monotonic() + 2)
        if not poll(partial(self._mailboxes[0].commands, "server"), deadline, watch):
            raise SetupError(
                f"the server has started, but no responder of {mod} has",
                f"switch the companion on, or put a responder in the mod; tmodloader-mcp's loads "
                f"only if there is a folder {self.save_dir.path / 'ModSources' / mod}",
            )

    def _connect(self, channel: Channel, process: GameProcess, deadline: float) -> None:
        """Waits until a responder answers, and adds the process's last lines to any error."""
        try:
            channel.await_answer(deadline)
        except SetupError as error:
            # A process whose start has failed is gone, and its error already says why.
            if process not in self.processes:
                raise
            problem = error.problems[0]
            advice = problem.advice
            if channel.mailbox is self._mailboxes[0]:
                advice = _STILL_STARTING[channel.kind]
            details = (*problem.details, *process.last_lines())
            raise SetupError.of([replace(problem, advice=advice, details=details)]) from None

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

    def _remove_stale_files(self, kind: Kind) -> None:
        """Deletes earlier games' heartbeats and requests, which could pass for a new game's."""
        stale = list(self._mailboxes[0].files("hooks", kind))
        if not self.processes:
            for mailbox in self._mailboxes:
                stale += [mailbox.path("capture", each, "trigger") for each in KINDS]
                stale += [mailbox.path("commands", each, "txt") for each in KINDS]
        with explaining_os_errors(f"prepare {self.save_dir.path}"):
            for path in stale:
                retry_file_access(partial(path.unlink, missing_ok=True))

    def _new_address(self, kind: Kind) -> str | None:
        """Returns the address in a ready heartbeat that belongs to no known side, if any does."""
        known = {each.side.connection.address for each in self.processes if each.side}
        for beat in self._mailboxes[0].heartbeats():
            if beat.kind == kind and beat.world_ready and beat.armed and beat.address not in known:
                return beat.address
        return None

    def _check_health(self, process: GameProcess) -> None:
        """Raises if it is no use to go on waiting for a process that starts, runs or quits."""
        if process.may_end:
            if ending := process.describe_exit():
                raise StepFailed(f"the game has ended: {ending}")
        elif process.side and not self.phase:
            self._monitor.require_alive()
        else:
            self._check_start(process)

    def _check_start(self, starting: GameProcess) -> None:
        """Raises if a start has failed or stalled, and otherwise reports its progress."""
        recorder, judge = self._monitor.recorder, self._monitor.judge
        recorder.checkpoint()
        for process in self.processes:
            process.read_log(judge)
            failure = _PortTaken() if self._has_lost_port(process) else process.start_failure(judge)
            if failure:
                self._abort_start(process, failure)
        child = starting.child
        if isinstance(child, FastServer) and not starting.runs_mods and child.is_deadlocked():
            self._abort_start(starting, _Deadlocked())
        self._raise_if_start_has_stalled(starting)
        if lines := starting.last_lines():
            recorder.progress(f"starting {describe_side(starting.name)}: {lines[-1]}")

    def _raise_if_start_has_stalled(self, process: GameProcess) -> None:
        judge = self._monitor.judge
        after_a_fault: float = _STALL_AFTER_A_FAULT_SECONDS
        if self.phase:
            process.note_printed_progress()
            after_a_fault = min(self.stall_seconds, _GENERATION_STALL_AFTER_A_FAULT_SECONDS)
        stalled = time.monotonic() - process.progressed_at
        # The scenario fails for a tested mod's fault anyway, so it needn't wait for its timeout.
        if stalled > after_a_fault and judge.blames_tested():
            self._abort_start(process, BugShown.of(judge.take_problems()))
        if stalled > self.stall_seconds:
            raise SetupError(
                f"the server made no progress for {self.stall_seconds:g}s {self.phase}",
                "look for a mod's code that never returns; if it only needs longer, raise the "
                "`timeout` of the recipe and of its `launch`",
                details=process.last_lines(),
            )

    def _has_lost_port(self, process: GameProcess) -> bool:
        """Tells whether a starting server has ended because another program has its port."""
        if process.name != "server" or process.side or process.child.exit_code is None:
            return False
        if not process.port_was_taken:
            with socket.socket() as probe, suppress(OSError):
                probe.bind((LOOPBACK, self._server_port))
                return False
        return True

    def _abort_start(self, process: GameProcess, failure: Exception) -> None:
        """Kills a process, drops the faults that follow from that, and raises `failure`."""
        self._kill(process)
        self._monitor.judge.take_problems()
        self._monitor.judge.forget_reported(process.name)
        raise failure


def server_flags(world: Path, port: int) -> Arguments:
    """Returns the flags that start a server on that world, for this machine alone."""
    network = ["-ip", LOOPBACK, "-port", str(port), "-noupnp"]
    return ["-server", "-world", world, *network, "-language", "en-US"]


def free_port() -> int:
    """Returns a loopback port that is free now. Another program may take it at any moment."""
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


@contextmanager
def _failures_as_setup_errors() -> Iterator[None]:
    """Raises a failed request in its block as a SetupError, unless it shows a mod's bug."""
    try:
        yield
    except BugShown:
        raise
    except StepFailed as error:
        raise SetupError.of(error.problems) from None
