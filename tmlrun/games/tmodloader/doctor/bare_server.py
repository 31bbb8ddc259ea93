"""This module starts servers with no mod and no responder, only to see how they behave."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.game_folder import isolation_flags
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.logs import log_that_mentions
from tmlrun.games.tmodloader.host.release import PROGRAM
from tmlrun.games.tmodloader.host.systems import Arguments, Windows, new_marker
from tmlrun.games.tmodloader.launching.game_launcher import LOOPBACK, free_port, server_flags
from tmlrun.polling import poll
from tmlrun.processes import keeper
from tmlrun.processes.child import Child, Program, describe_exit

_OBEYS_WITHIN_SECONDS = 10


@dataclass(frozen=True)
class BareServer:
    install: Install
    scratch: Path
    world: Path
    patience: float
    """This many seconds are ample for a start."""

    def try_busy_port(self) -> tuple[bool, str]:
        """Starts a server on a taken port, and returns whether it ended and what was seen."""
        with (
            socket.create_server((LOOPBACK, 0)) as taken,
            self._running_server(self._copy_world(), taken.getsockname()[1]) as (child, output, _),
        ):
            if (code := child.wait(time.monotonic() + self.patience)) is None:
                return False, f"it ran on for {self.patience:.0f} s; {_last_printed(output)}"
            return True, f"it ended with {describe_exit(code)}; {_last_printed(output)}"

    def try_other_working_folder(self) -> str:
        """Starts a server from another folder, and describes where it puts its log."""
        program, world = self.install.program(self.scratch), self._copy_world()
        folder = world.parent.parent
        for name in ("Libraries", "Content"):
            if (program.folder / name).exists():
                (folder / name).symlink_to(program.folder / name, target_is_directory=True)
        command = [program.command[0], str(program.folder / PROGRAM)]
        places = {"the working folder": folder, "the install": program.folder}
        moved = replace(program, command=command, folder=folder)
        with self._running_server(world, free_port(), moved) as (child, output, marker):

            def folders_with_log() -> list[str]:
                logs = {name: place / "tModLoader-Logs" for name, place in places.items()}
                return [name for name in logs if log_that_mentions(logs[name], "server", marker)]

            _wait_until(lambda: folders_with_log() or child.exit_code is not None, self.patience)
            if found := folders_with_log():
                return f"the log is in {found[0]}"
            return f"no log; {_last_printed(output)}"

    def try_killing_from_wsl(self, windows: Windows) -> str:
        """Kills the WSL end of a Windows server, and describes whether the game ended with it."""
        with self._running_server(self._copy_world(), free_port()) as (child, output, marker):
            if not _wait_until(lambda: _has_started(output), self.patience):
                return f"the server didn't start; {_last_printed(output)}"
            Child.kill(child)
            time.sleep(2)
            return "the game ran on" if windows.kill_marked(marker) else "the game ended with it"

    def try_piped_exit(self, encoding: str) -> bool | None:
        """Says whether a server obeys `exit` on its input. It is None if it never started."""
        program, world = self.install.program(self.scratch), self._copy_world()
        output = world.parent.parent / "output"
        with output.open("wb") as file:
            process = subprocess.Popen(
                [*program.command, *map(str, _server_arguments(world, free_port()))],
                cwd=program.folder,
                env=program.environment,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=subprocess.STDOUT,
                **keeper.DETACHED,
            )
        try:
            keeper.register(process.pid)
            _wait_until(lambda: _has_started(output) or process.poll() is not None, self.patience)
            if process.poll() is not None or not _has_started(output):
                return None
            assert process.stdin
            process.stdin.write(f"exit-nosave{os.linesep}".encode(encoding))
            process.stdin.flush()
            return _wait_until(lambda: process.poll() is not None, _OBEYS_WITHIN_SECONDS)
        finally:
            process.kill()
            process.communicate()
            keeper.unregister(process.pid)

    def _copy_world(self) -> Path:
        """Copies the world into a new save directory, and returns the copy."""
        return save_layout.WORLD.copy(self.world, self.scratch / new_marker())

    @contextmanager
    def _running_server(
        self, world: Path, port: int, program: Program | None = None
    ) -> Iterator[tuple[Child, Path, str]]:
        """Runs a server for the block, and yields it with its output file and its marker."""
        output, marker = world.parent.parent / "output", new_marker()
        program = program or self.install.program(self.scratch)
        child = self.install.host.start(program, _server_arguments(world, port), output, marker)
        try:
            yield child, output, marker
        finally:
            child.kill()


def _server_arguments(world: Path, port: int) -> Arguments:
    save_dir = world.parent.parent
    return [*server_flags(world, port), *isolation_flags(save_dir, save_dir)]


def _wait_until(is_done: Callable[[], object], seconds: float) -> bool:
    """Waits for at most that long, and says whether `is_done` came true."""
    return bool(poll(lambda: is_done() or None, time.monotonic() + seconds, eager=False))


def _has_started(output: Path) -> bool:
    with suppress(PermissionError):
        return b"Server started" in output.read_bytes()
    return False


def _last_printed(output: Path) -> str:
    lines = output.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()
    return f"it last printed: {lines[-1].strip()[:200]}" if lines else "it printed nothing"
