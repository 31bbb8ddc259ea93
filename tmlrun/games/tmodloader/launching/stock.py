"""New worlds and characters. The game makes each once, and copies come from the cache."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.configs import ConfigFiles, Configs
from tmlrun.games.tmodloader.host.install import COMPANION, Install, copy_mods
from tmlrun.games.tmodloader.host.logs import Record, records_in
from tmlrun.games.tmodloader.host.made_once import made_once
from tmlrun.games.tmodloader.launching.launcher import Launcher
from tmlrun.games.tmodloader.launching.start_failures import failure_after_a_fault
from tmlrun.games.tmodloader.launching.watched import (
    MAKING_THE_CHARACTER,
    MAKING_THE_WORLD,
    MODS_LOADED,
    SERVER_STARTED,
    Watched,
)
from tmlrun.games.tmodloader.values.save_choices import (
    DEFAULT_WORLD,
    DIFFICULTIES,
    SIZES,
    NewCharacter,
    NewWorld,
)
from tmlrun.problems import BugShown, SetupError, StepFailed
from tmlrun.runner.recorder import Recorder

DEFAULT_STALL_SECONDS = 300.0
_MAKING_SECONDS = 3600
# It is shorter than in a launch, since nobody could use this game after the fault.
_STALL_AFTER_A_FAULT_SECONDS = 3
_SAVES_KEPT = 64
_LOG = "making.log"

_Make = Callable[[Launcher, Sequence[Mod], float], Path]


class Stock:
    """Mods take part in making a world or a character, so each build of them has its own."""

    def __init__(
        self,
        install: Install,
        mods: Sequence[Mod],
        recorder: Recorder,
        allowed: Sequence[str],
        *,
        tested: Sequence[str] = (),
        stall_seconds: float = DEFAULT_STALL_SECONDS,
        purpose: str = "",
    ) -> None:
        """The game may take any time, but not `stall_seconds` without telling of progress."""
        self._install = install
        self._mods = mods
        self._recorder = recorder
        self._allowed = allowed
        self._tested = tested
        self._stall_seconds = stall_seconds
        self._purpose = purpose

    def world(self, world: NewWorld, configs: Configs) -> Path:
        """The default world is made with default configs, so that all recipes can share it."""
        configs = {} if world is DEFAULT_WORLD else configs

        def make(launcher: Launcher, mods: Sequence[Mod], deadline: float) -> Path:
            self._recorder.note(
                f'making the world "{world.new}"{self._purpose}, which is then cached'
            )
            path = launcher.save_dir / "Worlds" / f"{_file_stem(world.new)}.wld"
            # The game names a new world's file itself, unless its path is in this file.
            config = launcher.save_dir / "serverconfig.txt"
            lines = [
                f"world={self._install.host.spell(path)}",
                f"difficulty={DIFFICULTIES.index(world.difficulty)}",
            ]
            config.write_text("\n".join(lines) + "\n", "utf-8")
            flags: list[str | Path] = ["-autocreate", str(SIZES.index(world.size) + 1)]
            flags += ["-config", config, "-worldname", world.new, "-seed", world.seed]
            flags += [] if world.evil == "random" else ["-tmlrunevil", world.evil]
            files = ConfigFiles(launcher.save_dir)
            files.write(configs)
            self._recorder.scrubber.learn(configs)
            # The server saves a new world before it loads it, so it needn't be asked to.
            made = launcher.start_server(path, mods, deadline, flags).loaded["world"]
            # The simulator's worlds have no evil.
            if world.evil not in ("random", made.get("evil", world.evil)):
                message = f'the world "{world.new}" got {made["evil"]}, not {world.evil}'
                raise SetupError(message, "a mod may have chosen; leave `evil` out")
            files.require_accepted()
            return path

        key = ["world", vars(world), configs]
        return self._cached(key, "Worlds/*.wld", make, save_layout.copy_world, MAKING_THE_WORLD)

    def character(self, character: NewCharacter, world: Path, *, journey: bool) -> Path:
        """No flag makes a character, so a server on any `world` is asked to."""

        def make(launcher: Launcher, mods: Sequence[Mod], deadline: float) -> Path:
            self._recorder.note(
                f'making the character "{character.new}"{self._purpose}, which is then cached'
            )
            copy = save_layout.copy_world(world, launcher.save_dir)
            server = launcher.start_server(copy, mods, deadline).responder
            server.call("makeplayer", {"name": character.new, "journey": journey}, deadline)
            [path] = save_layout.characters(launcher.save_dir).values()
            return path

        key = ["character", character.new, journey]
        copy = save_layout.copy_character
        return self._cached(key, "Players/*.plr", make, copy, MAKING_THE_CHARACTER)

    def _cached(
        self, key: object, pattern: str, make: _Make, copy: Callable[[Path, Path], Path], when: str
    ) -> Path:
        def fill(entry: Path) -> None:
            install, mods = self._install.for_making_saves(self._mods, self._recorder)
            with self._own_game(install, mods, when, entry / _LOG) as launcher:
                made = make(launcher, mods, time.monotonic() + _MAKING_SECONDS)
                launcher.kill_all()
                copy(made, entry)

        code = {
            mod.name: mod.version if mod.name == COMPANION else mod.sha256 for mod in self._mods
        }
        entry = made_once(
            "saves-2",
            [self._install.identity, code, key],
            fill,
            kept=_SAVES_KEPT,
            conditions=(self._allowed, self._tested, self._stall_seconds),
        )
        for path in entry.glob(pattern):
            return path
        raise SetupError(f"the cache at {entry} is damaged", "delete that folder")

    @contextmanager
    def _own_game(
        self, install: Install, mods: Sequence[Mod], when: str, log: Path
    ) -> Iterator[Launcher]:
        with install.host.scratch() as scratch:
            save_dir = scratch / "saves"
            (save_dir / "Worlds").mkdir(parents=True)
            copy_mods(mods, save_dir)
            judge = Judge(self._allowed, self._tested)
            judge.mods.update(mod.name for mod in mods)
            launcher = Launcher(install, save_dir, scratch, self._recorder.aside(), judge)
            progress = _Progress(judge, when, self._stall_seconds)
            launcher.on_start, launcher.on_wait = progress.follow, progress.require
            try:
                yield launcher
            except BugShown:
                raise
            except StepFailed as error:
                kind = BugShown if judge.blames_tested() else SetupError
                raise kind.of([*judge.take(), *error.problems]) from None
            finally:
                launcher.kill_all()
            log.write_bytes(b"".join(each.read_bytes() for each in progress.logs))


class _Progress:
    """Follows the servers that make one save, and gives up on one that has stalled."""

    def __init__(self, judge: Judge, when: str, stall_seconds: float) -> None:
        self.logs: list[Path] = []
        self._judge = judge
        self._when = when
        self._stall_seconds = stall_seconds
        self._percentage = ""

    def follow(self, watched: Watched) -> None:
        assert watched.log
        watched.when = self._when
        watched.log.copy.touch()
        self.logs.append(watched.log.copy)

    def require(self, watched: Watched) -> None:
        # The log names each pass of generation, but only the output shows progress within one.
        last_line = watched.last_output().rstrip().rpartition("\n")[2]
        if last_line.endswith("%") and last_line != self._percentage:
            self._percentage, watched.progressed_at = last_line, time.monotonic()
        stall = min(self._stall_seconds, _STALL_AFTER_A_FAULT_SECONDS)
        if failure := failure_after_a_fault(watched, self._judge, stall):
            raise failure
        if time.monotonic() - watched.progressed_at > self._stall_seconds:
            raise SetupError(
                f"the server made no progress for {self._stall_seconds:g}s {self._when}",
                "look for a mod's code that never returns; if it only needs longer, raise the "
                "`timeout` of the recipe and of its `launch`",
                details=watched.last_lines(),
            )


def records_of_making(save: Path) -> Iterator[Record]:
    """Yields what was logged while a world or a character of the stock was made.

    The cache keeps this, since a cached save would otherwise hide what went wrong in it. The
    loading of mods is left out, as the scenario's own start repeats it.
    """
    begins_after = MODS_LOADED if save.suffix == ".wld" else SERVER_STARTED
    is_making = False
    for record in records_in(save.parent.parent / _LOG):
        if record.message.startswith((MODS_LOADED, SERVER_STARTED, "Starting tModLoader")):
            is_making = record.message.startswith(begins_after)
        elif is_making:
            yield record


def _file_stem(name: str) -> str:
    # The game would expand a variable in the path.
    return re.sub(r'[\s<>:"|?*.%$~]', "_", name)
