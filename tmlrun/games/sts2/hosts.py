"""Where the game runs: the user's install, the simulator, or a game that is already there."""

import hashlib
import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from tmlrun.games.bridges.client import is_listening
from tmlrun.games.bridges.programs import Logged, Simulator
from tmlrun.games.bridges.session import alone_on, folder_of_port
from tmlrun.games.sts2.saves import Backups
from tmlrun.games.sts2.settings import Settings
from tmlrun.problems import Problem, SetupError
from tmlrun.processes.child import describe_exit
from tmlrun.runner.recorder import Recorder
from tmlrun.saves import journal

_BUILD_SECONDS = 1800
STOP_SECONDS = 30
_SAVES_AT_REST_SECONDS = 0.3
_NOT_SOURCE = ("bin", "obj")
_ADD_STOP = "quit it, or give [sts2] in tmlrun.toml a `stop` command"


class Host(ABC):
    quiet_seconds: float
    _game: Logged | None = None

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    @abstractmethod
    def open(self, clean_up: ExitStack, scratch: Path) -> Path | None:
        """Returns the save folder, if the scenario may change it."""

    @abstractmethod
    def start(self, deadline: float) -> int:
        """Returns the port, once the bridge listens."""

    def stop(self, deadline: float) -> None:
        if game := self._game:
            game.kill()
            self._game = None

    def crash(self) -> Problem | None:
        """Tells of it once."""
        if not (game := self._game) or (code := game.exit_code) is None:
            return None
        game.kill()
        self._game = None
        message = f"the game ended with {describe_exit(code)}"
        return Problem(message, details=game.last_lines(), fault="crash")


class Simulated(Host):
    quiet_seconds = 0.03

    def open(self, clean_up: ExitStack, scratch: Path) -> Path:
        self._saves = scratch / "saves"
        self._saves.mkdir()
        return self._saves

    def start(self, deadline: float) -> int:
        self._game = game = Simulator("sts2", ["--saves", str(self._saves)], self._recorder)
        return game.await_port(deadline)


class Attached(Host):
    def __init__(self, recorder: Recorder, settings: Settings) -> None:
        super().__init__(recorder)
        self._port = settings.port
        self.quiet_seconds = settings.quiet.seconds

    def open(self, clean_up: ExitStack, scratch: Path) -> None:
        clean_up.enter_context(alone_on(self._port))

    def start(self, deadline: float) -> int:
        return self._port


class Installed(Host):
    def __init__(self, recorder: Recorder, settings: Settings, home: Path, saves: Path) -> None:
        """Commands run in `home`."""
        super().__init__(recorder)
        self._settings, self._home, self._saves = settings, home, saves
        self._is_loose = False
        """A game was started, and nothing shows that it has ended."""
        self._has_escaped = False
        """It was handed over with no way to stop it, and may be starting without a bridge yet."""
        self.quiet_seconds = settings.quiet.seconds

    def open(self, clean_up: ExitStack, scratch: Path) -> Path:
        port = self._settings.port
        backups = Backups(self._saves, lambda: self._is_loose or is_listening(port))
        clean_up.enter_context(alone_on(port))
        clean_up.enter_context(backups.held())
        journal.require_recovered(backups)
        if not self._settings.stop:
            self._stop_other(time.monotonic())
        # A mod that doesn't build must not cost the user a running game.
        has_changed = self._build()
        # A game saves as it quits, so the backup comes after.
        self._stop_other(time.monotonic() + STOP_SECONDS)
        if has_changed:
            self._deploy()
        clean_up.enter_context(backups.journalled())
        return self._saves

    def start(self, deadline: float) -> int:
        settings = self._settings
        assert settings.start
        if is_listening(settings.port):
            raise SetupError("a game that tmlrun didn't start is running", _ADD_STOP)
        self._recorder.progress("waiting for the game's bridge")
        self._game = game = Logged("game", settings.start, self._home, self._recorder)
        self._is_loose = True
        while not is_listening(settings.port):
            if (code := game.exit_code) or (code == 0 and not settings.stop):
                self._game = None
                self._is_loose = self._has_escaped = not code
                game.kill()
                handed_over = "if it only hands over to Steam, [sts2] also needs a `stop` command"
                message = f"the `start` command ended with {describe_exit(code)}"
                raise SetupError(message, "" if code else handed_over, details=game.last_lines())
            if time.monotonic() >= deadline:
                raise SetupError(
                    f"the game was started, but no bridge came to listen on port {settings.port}",
                    "check that the mod taku_agent is installed and enabled, or raise `timeout`",
                    details=game.last_lines(),
                )
            time.sleep(0.02)
        return settings.port

    def stop(self, deadline: float) -> None:
        super().stop(deadline)
        if self._is_loose and not self._has_escaped:
            self._stop_other(deadline, grace=2)
            self._is_loose = False

    def crash(self) -> Problem | None:
        handed_over = self._game and self._game.exit_code == 0 and self._settings.stop
        return None if handed_over else super().crash()

    def _stop_other(self, deadline: float, grace: float = 0) -> None:
        """`grace` is for the sockets of a process that was just killed to close."""
        port, command = self._settings.port, self._settings.stop
        if not command:
            if not _closes(port, time.monotonic() + grace):
                raise SetupError("a game that tmlrun didn't start is running", _ADD_STOP)
            return
        # It also runs when no bridge listens: a game may run without one. So it may find nothing.
        stopper = self._run("stop", command, deadline)
        if not _closes(port, deadline):
            message = f"the `stop` command has run, but the bridge still listens on port {port}"
            raise SetupError(message, "quit the game", details=stopper.last_lines())
        seen = None
        while seen != (seen := _fingerprint(self._saves, ())) and time.monotonic() < deadline:
            time.sleep(_SAVES_AT_REST_SECONDS)

    def _build(self) -> bool:
        """Whether the mod has changed since it was last deployed."""
        settings = self._settings
        with suppress(OSError):
            if settings.source and self._stamp.read_text("utf-8") == self._source_now():
                return False
        self._stamp.unlink(missing_ok=True)
        self._built = self._source_now()
        self._require("build", settings.build)
        return True

    def _deploy(self) -> None:
        self._require("deploy", self._settings.deploy)
        self._stamp.write_text(self._built, "utf-8")

    @property
    def _stamp(self) -> Path:
        return folder_of_port(self._settings.port) / "deployed.txt"

    def _source_now(self) -> str:
        source, results = self._settings.source, self._recorder.folder.parent
        files = source and _fingerprint(source, _NOT_SOURCE, results)
        return json.dumps([str(source), self._settings.build, self._settings.deploy, files])

    def _require(self, name: str, command: Sequence[str] | None) -> None:
        if command:
            program = self._run(name, command, time.monotonic() + _BUILD_SECONDS)
            if code := program.exit_code:
                message = f"the `{name}` command ended with {describe_exit(code)}"
                raise SetupError(message, details=program.last_lines())

    def _run(self, name: str, command: Sequence[str], deadline: float) -> Logged:
        self._recorder.progress(f"running the `{name}` command")
        program = Logged(name, command, self._home, self._recorder)
        try:
            if program.wait(deadline) is None:
                message = f"the `{name}` command didn't end in time"
                raise SetupError(message, details=program.last_lines())
        finally:
            program.kill()
        return program


def _closes(port: int, deadline: float) -> bool:
    while is_listening(port):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.02)
    return True


def _fingerprint(folder: Path, skipped: Sequence[str], apart_from: Path | None = None) -> str:
    digest = hashlib.sha256()
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name not in skipped and name[0] != "." and Path(parent, name) != apart_from
        )
        for name in sorted(names):
            with suppress(OSError):
                stat = Path(parent, name).stat()
                digest.update(ascii((parent, name, stat.st_size, stat.st_mtime_ns)).encode())
    return digest.hexdigest()
