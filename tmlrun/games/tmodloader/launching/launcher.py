"""Starts the game's processes, waits until they answer, and stops them."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tmlrun import polling as files
from tmlrun.games.cache import cache_folder
from tmlrun.games.tmodloader.connection.mailbox import KINDS, Mailbox
from tmlrun.games.tmodloader.connection.responder import Responder
from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.wording import the_side
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.logs import LogFollower, log_that_mentions
from tmlrun.games.tmodloader.host.seam import new_marker
from tmlrun.games.tmodloader.launching.confirm import backups_unused, confirm
from tmlrun.games.tmodloader.launching.ports import LOOPBACK, free_port, is_taken
from tmlrun.games.tmodloader.launching.process import Process, how_it_ended
from tmlrun.games.tmodloader.launching.start_failures import failure_after_a_fault, start_failure
from tmlrun.games.tmodloader.launching.watched import Watched
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.problems import BugShown, SetupError, StepFailed
from tmlrun.runner.recorder import Recorder
from tmlrun.saves.disk import explained
from tmlrun.saves.signals import uninterrupted

_PORTS_TRIED = 3
_OPENS_ITS_LOG_SECONDS = 30
_STALL_AFTER_A_FAULT_SECONDS = 10
_STILL_STARTING = {
    "server": "if its log shows that it is still loading, give the step a longer `timeout`",
    "client": "look at its window: a page that waits for a click is not logged, and a client "
    "needs Steam running and an audio device; if it is still loading, raise the step's `timeout`",
}

Arguments = Sequence[str | Path]


class _PortTaken(Exception):
    """Another program took the server's port between its choice and the server's start."""


class Launcher:
    def __init__(
        self, install: Install, save_dir: Path, scratch: Path, recorder: Recorder, judge: Judge
    ) -> None:
        self.install = install
        self.save_dir = save_dir
        self.processes: list[Process] = []
        self.on_start: Callable[[Watched], None] = lambda watched: None
        self.outlives_scenario = False
        self._scratch = scratch
        self._recorder = recorder
        self.judge = judge
        self._mailbox = Mailbox(save_dir, install.mod, recorder.exchange)
        own = install.mod_under_test if install.mod_under_test != install.mod else None
        self._mod_mailbox = Mailbox(save_dir, own, recorder.exchange) if own else None
        self._port = 0
        self.on_wait: Callable[[Watched], None] = lambda watched: None
        """It is called while a process starts, and may raise to give that up."""

    def start_server(
        self, world: Path, mods: Sequence[Mod], deadline: float, more: Arguments = ()
    ) -> Side:
        with backups_unused(world):
            side = self._start_on_a_free_port(world, deadline, more)
        confirm(side, mods, self.install.host, world=world)
        return side

    def start_client(self, player: Path, name: str, mods: Sequence[Mod], deadline: float) -> Side:
        arguments: Arguments = ["-join", f"{LOOPBACK}:{self._port}", "-player", player]
        with backups_unused(player):
            side = self._start("client", name, arguments, deadline)
        confirm(side, mods, self.install.host, player=player)
        server = self.processes[0]
        if server.side and not server.side.responder.verbs:
            with _as_set_up():
                self._connect(server.side.responder, server, deadline)
        return side

    def start_singleplayer(
        self, world: Path, player: Path, names: str, mods: Sequence[Mod], deadline: float
    ) -> Side:
        """`names` is `Player:World`, as the game shows them."""
        name = names.partition(":")[0]
        with backups_unused(world, player):
            side = self._start("singleplayer", name, ["-skipselect", names], deadline)
        confirm(side, mods, self.install.host, world=world, player=player)
        return side

    def stop(self, process: Process, deadline: float, *, save: bool, hasty: bool = False) -> None:
        """Asks it to quit, and then kills it. Raises if a save that was wanted is in doubt.

        A process that crashes is a fault, and so is one that stays, unless the deadline is `hasty`.
        """
        process.watched.report_to(self.judge)
        try:
            if process.can_be_asked:
                asked_at = time.monotonic()
                process.ask_to_quit(deadline, save=save)
                if process.child.exit_code is not None or not hasty:
                    process.judge_its_end(self.judge, asked_at)
            has_saved = process.child.exit_code == 0
        finally:
            self.kill(process)
        if save and not has_saved:
            raise StepFailed(f"{the_side(process.watched.name)} didn't finish saving")

    def kill(self, process: Process) -> None:
        with uninterrupted():
            process.child.kill()
            self.processes.remove(process)
            process.watched.retire(self.judge)
            self.judge.forget(process.watched.name)
            process.keep_logs(self._recorder)

    def keep_logs(self) -> None:
        """For a scenario that ends while its game goes on."""
        for process in self.processes:
            process.keep_logs(self._recorder)

    def report_to(self, recorder: Recorder, judge: Judge) -> None:
        """Whatever hasn't been read yet, and all that follows, is another scenario's."""
        self._recorder, self.judge = recorder, judge
        for mailbox in filter(None, (self._mailbox, self._mod_mailbox)):
            mailbox.trace = recorder.exchange
        for log in filter(None, (process.watched.log for process in self.processes)):
            log.copy = recorder.new_file("log", log.copy.stem, ".log")
            log.copy.touch()

    def abandon(self) -> None:
        """Ends its processes when no scenario is there to hear of it."""
        while self.processes:
            process = self.processes.pop()
            process.child.kill()
            if process.watched.log:
                process.watched.log.close()

    def kill_all(self) -> None:
        # Clients first: one that loses its server saves its character.
        with ExitStack() as in_reverse:
            for process in self.processes:
                in_reverse.callback(process.child.kill)
        while self.processes:
            self.kill(self.processes[-1])

    def _start_on_a_free_port(self, world: Path, deadline: float, more: Arguments) -> Side:
        taken = []
        for _ in range(_PORTS_TRIED):
            self._port = self.install.port or free_port()
            listening = ["-ip", LOOPBACK, "-port", str(self._port), "-noupnp"]
            # On Windows a server raises its own priority above the user's other programs.
            priority = ["-forcepriority", "3"] if self.install.host.system == "win32" else []
            options = [*listening, *priority, "-language", "en-US", *more]
            arguments: Arguments = ["-server", "-world", world, *options]
            try:
                return self._start("server", f"port{self._port}", arguments, deadline)
            except _PortTaken:
                taken.append(str(self._port))
                self._recorder.note(f"another program took port {self._port} before the server did")
        raise SetupError(
            f"other programs took each port that the server was given: {', '.join(taken)}",
            "stop whatever is opening so many ports, and run again",
        )

    def _start(self, role: str, address: str, arguments: Arguments, deadline: float) -> Side:
        kind: Kind = "server" if role == "server" else "client"
        name = "server" if role == "server" else address
        self._recorder.progress(f"starting {the_side(name)}")
        self._clear_leftovers(kind)
        with _as_set_up():
            process = self._spawn_in_turn(kind, name, arguments, deadline)
            watch = partial(self._require_starting, process)
            if self.install.has_our_responder:
                address = self._await_address(kind, deadline, watch) or address
            responder = Responder(self._mailbox, kind, address, watch)
            if kind == "server" and not self.install.has_our_responder:
                # A base server answers nothing until a client has joined.
                self._await_server_started(process, deadline, watch)
            else:
                self._connect(responder, process, deadline)
            loaded = responder.call("loaded", {}, deadline) if responder.ours else {}
            own = None
            # A responder publishes its commands as it loads, so by now they are there or never.
            if self._mod_mailbox and self._mod_mailbox.commands(kind):
                own = Responder(self._mod_mailbox, kind, address, watch)
                self._connect(own, process, deadline)
            watch()
        if not (process.watched.log and process.watched.log.path):
            raise SetupError(
                f"{the_side(name)} answers, but its log can't be found, so errors would go unseen",
                "make sure that the install's folder can be written to",
            )
        process.side = Side(responder, role, loaded, mod_responder=own)
        process.watched.name = process.side.name
        return process.side

    def _spawn_in_turn(
        self, kind: Kind, name: str, arguments: Arguments, deadline: float
    ) -> Process:
        """Games that start at once can pick one name for their logs, and overwrite each other."""
        if self.install.simulated:
            return self._spawn(kind, name, arguments)
        with _turn_to_start(deadline):
            process = self._spawn(kind, name, arguments)
            patience = min(deadline, time.monotonic() + _OPENS_ITS_LOG_SECONDS)
            watch = partial(self._require_starting, process)
            files.poll(lambda: process.watched.log_is_set_up or None, patience, watch)
        return process

    def _await_server_started(
        self, server: Process, deadline: float, watch: Callable[[], None]
    ) -> None:
        if not files.poll(lambda: server.watched.server_started or None, deadline, watch):
            message = "the server didn't finish starting"
            raise SetupError(
                message, _STILL_STARTING["server"], details=server.watched.last_lines()
            )
        if not files.poll(
            lambda: self._mailbox.commands("server"), min(deadline, time.monotonic() + 2), watch
        ):
            mod = self.install.mod
            raise SetupError(
                f"the server has started, but no responder of {mod} has",
                f"switch the companion on, or put a responder in the mod; tmodloader-mcp's loads "
                f"only if there is a folder {self.save_dir / 'ModSources' / mod}",
            )

    def _connect(self, responder: Responder, process: Process, deadline: float) -> None:
        try:
            responder.connect(deadline)
        except SetupError as error:
            if process not in self.processes:
                raise
            [problem, *_] = error.problems
            advice = problem.advice
            if responder.mailbox is self._mailbox:
                advice = _STILL_STARTING[responder.kind]
            details = (*problem.details, *process.watched.last_lines())
            raise SetupError.of([replace(problem, advice=advice, details=details)]) from None

    def _spawn(self, kind: Kind, name: str, arguments: Arguments) -> Process:
        marker = new_marker()
        program = self.install.program(self._scratch)
        workshop = self._scratch / "no-workshop"
        workshop.mkdir(exist_ok=True)
        arguments = [
            *(*arguments, "-tmlsavedirectory", self.save_dir),
            *("-steamworkshopfolder", workshop, "-tmlrun", self.install.mod),
        ]
        if kind == "client":
            # Without it, a client on Windows hides the console that it was started from.
            arguments.append("-console")
        copy = self._recorder.new_file(
            "log", name if kind == "server" else f"client {name}", ".log"
        )
        find = partial(log_that_mentions, program.folder / "tModLoader-Logs", kind, marker)
        output = (self._scratch / marker if self.outlives_scenario else copy).with_suffix(".out")
        with uninterrupted():
            child = self.install.host.start(program, arguments, output, marker)
            watched = Watched(name, LogFollower(find, copy), partial(how_it_ended, child), output)
            self.processes.append(Process(child, watched, output))
            self.on_start(watched)
        return self.processes[-1]

    def _clear_leftovers(self, kind: Kind) -> None:
        """Heartbeats outlive their game, and must not be taken for the new one's."""
        left = list(self._mailbox.files("hooks", kind))
        for mailbox in filter(None, () if self.processes else (self._mailbox, self._mod_mailbox)):
            left += [mailbox.path("capture", each, "trigger") for each in KINDS]
            left += [mailbox.path("commands", each, "txt") for each in KINDS]
        with explained(f"prepare {self.save_dir}"):
            for path in left:
                files.insist(partial(path.unlink, missing_ok=True))

    def _await_address(self, kind: Kind, deadline: float, watch: Callable[[], None]) -> str | None:
        """Only the game knows how a character's name is spelled."""
        taken = {each.side.responder.address for each in self.processes if each.side}

        def newcomer() -> str | None:
            beats = (beat for beat in self._mailbox.heartbeats() if beat.kind == kind)
            ready = (beat.address for beat in beats if beat.world_ready and beat.armed)
            return next((address for address in ready if address not in taken), None)

        return files.poll(newcomer, deadline, watch)

    def _require_starting(self, starting: Process) -> None:
        self._recorder.checkpoint()
        for process in self.processes:
            process.watched.report_to(self.judge)
            if self._lost_its_port(process):
                self._give_up(process)
                raise _PortTaken
            if failure := start_failure(process, self.judge):
                self._give_up(process)
                raise failure
        stall = _STALL_AFTER_A_FAULT_SECONDS
        if failure := failure_after_a_fault(starting.watched, self.judge, stall):
            self._give_up(starting)
            raise failure
        self.on_wait(starting.watched)
        if lines := starting.watched.last_lines():
            self._recorder.progress(f"starting {the_side(starting.watched.name)}: {lines[-1]}")

    def _lost_its_port(self, process: Process) -> bool:
        watched = process.watched
        if watched.name != "server" or process.side or process.child.exit_code is None:
            return False
        return watched.port_was_taken or is_taken(self._port)

    def _give_up(self, process: Process) -> None:
        """Ends a process whose start has failed. What it still logs is only a consequence."""
        self.kill(process)
        self.judge.take()
        self.judge.forget(process.watched.name)


@contextmanager
def _turn_to_start(deadline: float) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(cache_folder() / "starting.lock")
    try:
        with explained(f"lock {lock.lock_file}"), suppress(Timeout):
            lock.acquire(max(0, deadline - time.monotonic()))
        if not lock.is_locked:
            raise SetupError("other runs were starting games all this time", "raise `timeout`")
        yield
    finally:
        lock.release()


@contextmanager
def _as_set_up() -> Iterator[None]:
    try:
        yield
    except BugShown:
        raise
    except StepFailed as error:
        raise SetupError.of(error.problems) from None
