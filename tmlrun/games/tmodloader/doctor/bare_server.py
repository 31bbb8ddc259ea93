"""Servers that are started only to see how they behave, with no mod and no responder."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.logs import log_that_mentions
from tmlrun.games.tmodloader.host.release import PROGRAM
from tmlrun.games.tmodloader.host.seam import new_marker
from tmlrun.games.tmodloader.host.windows import Windows
from tmlrun.games.tmodloader.launching.ports import LOOPBACK, free_port
from tmlrun.processes import keeper
from tmlrun.processes.child import Child, Program, describe_exit

_OBEYS_WITHIN_SECONDS = 10


@dataclass(frozen=True)
class BareServer:
    install: Install
    scratch: Path
    world: Path
    patience: float
    """Seconds that are ample for a start."""

    def on_a_busy_port(self) -> tuple[bool, str]:
        """Returns whether it ends, and what was seen."""
        with (
            socket.create_server((LOOPBACK, 0)) as taken,
            self._started(self._fresh_world(), taken.getsockname()[1]) as (child, output, _),
        ):
            if (code := child.wait(time.monotonic() + self.patience)) is None:
                return False, f"it ran on for {self.patience:.0f} s; {_last_words(output)}"
            return True, f"it ended with {describe_exit(code)}; {_last_words(output)}"

    def from_another_folder(self) -> str:
        program, world = self.install.program(self.scratch), self._fresh_world()
        folder = world.parent.parent
        for name in ("Libraries", "Content"):
            if (program.folder / name).exists():
                (folder / name).symlink_to(program.folder / name, target_is_directory=True)
        command = [program.command[0], str(program.folder / PROGRAM)]
        places = {"the working folder": folder, "the install": program.folder}
        moved = replace(program, command=command, folder=folder)
        with self._started(world, free_port(), moved) as (child, output, marker):

            def logged() -> list[str]:
                logs = {name: place / "tModLoader-Logs" for name, place in places.items()}
                return [name for name in logs if log_that_mentions(logs[name], "server", marker)]

            _wait(lambda: logged() or child.exit_code is not None, self.patience)
            return f"the log is in {logged()[0]}" if logged() else f"no log; {_last_words(output)}"

    def when_its_wsl_side_ends(self, windows: Windows) -> str:
        with self._started(self._fresh_world(), free_port()) as (child, output, marker):
            if not _wait(lambda: _has_started(output), self.patience):
                return f"the server didn't start; {_last_words(output)}"
            Child.kill(child)
            time.sleep(2)
            return "the game ran on" if windows.end(marker) else "the game ended with it"

    def told_to_exit(self, encoding: str) -> bool | None:
        """Whether it obeys a command on its standard input. None if it never started."""
        program, world = self.install.program(self.scratch), self._fresh_world()
        output = world.parent.parent / "output"
        with output.open("wb") as file:
            process = subprocess.Popen(
                [*program.command, *map(str, _arguments(world, free_port()))],
                cwd=program.folder,
                env=program.environment,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=subprocess.STDOUT,
                **keeper.DETACHED,
            )
        try:
            keeper.tell("keep", process.pid)
            _wait(lambda: _has_started(output) or process.poll() is not None, self.patience)
            if process.poll() is not None or not _has_started(output):
                return None
            assert process.stdin
            process.stdin.write(f"exit-nosave{os.linesep}".encode(encoding))
            process.stdin.flush()
            return _wait(lambda: process.poll() is not None, _OBEYS_WITHIN_SECONDS)
        finally:
            process.kill()
            process.communicate()
            keeper.tell("forget", process.pid)

    def _fresh_world(self) -> Path:
        save_dir = self.scratch / new_marker()
        (save_dir / "no-workshop").mkdir(parents=True)
        return save_layout.copy_world(self.world, save_dir)

    @contextmanager
    def _started(
        self, world: Path, port: int, program: Program | None = None
    ) -> Iterator[tuple[Child, Path, str]]:
        output, marker = world.parent.parent / "output", new_marker()
        program = program or self.install.program(self.scratch)
        child = self.install.host.start(program, _arguments(world, port), output, marker)
        try:
            yield child, output, marker
        finally:
            child.kill()


def _arguments(world: Path, port: int) -> list[str | Path]:
    save_dir = world.parent.parent
    return [
        *("-server", "-world", world, "-ip", LOOPBACK, "-port", str(port), "-noupnp"),
        *("-language", "en-US", "-tmlsavedirectory", save_dir),
        *("-steamworkshopfolder", save_dir / "no-workshop"),
    ]


def _wait(is_done: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _has_started(output: Path) -> bool:
    with suppress(PermissionError):
        return b"Server started" in output.read_bytes()
    return False


def _last_words(output: Path) -> str:
    lines = output.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()
    return f"it last printed: {lines[-1].strip()[:200]}" if lines else "it printed nothing"
