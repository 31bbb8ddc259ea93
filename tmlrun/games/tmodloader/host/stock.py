"""New worlds and characters. The game makes each once, and copies come from the cache."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.cache import cached
from tmlrun.games.tmodloader.host.configs import ConfigFiles, Configs
from tmlrun.games.tmodloader.host.install import COMPANION, Install, copy_mods
from tmlrun.games.tmodloader.host.launcher import Launcher
from tmlrun.games.tmodloader.host.tmod import Mod
from tmlrun.games.tmodloader.save_choices import (
    DEFAULT_WORLD,
    DIFFICULTIES,
    SIZES,
    NewCharacter,
    NewWorld,
)
from tmlrun.games.tmodloader.trouble import Trouble
from tmlrun.problems import SetupError, StepFailed
from tmlrun.runner.recorder import Recorder

_MAKING_SECONDS = 1800


class Stock:
    def __init__(
        self, install: Install, mods: Sequence[Mod], recorder: Recorder, allowed: Sequence[str]
    ) -> None:
        """Mods take part in making a world, so each set of them has its own."""
        self._install = install
        self._mods = mods
        self._recorder = recorder
        self._allowed = allowed

    def world(self, world: NewWorld, configs: Configs) -> Path:
        """A world that a recipe describes may be what it tests, so it follows the mods' code.

        The default one is only a stage, and not worth minutes after every edit.
        """
        described = world is not DEFAULT_WORLD
        configs = configs if described else {}

        def make(launcher: Launcher, mods: Sequence[Mod], deadline: float) -> Path:
            self._recorder.note(f'making the world "{world.new}", which is then cached')
            path = launcher.save_dir / "Worlds" / f"{_file_stem(world.new)}.wld"
            config = launcher.save_dir / "serverconfig.txt"
            config.write_text(f"difficulty={DIFFICULTIES.index(world.difficulty)}\n", "utf-8")
            flags: list[str | Path] = ["-autocreate", str(SIZES.index(world.size) + 1)]
            flags += ["-config", config, "-worldname", world.new, "-seed", world.seed]
            flags += [] if world.evil == "random" else ["-tmlrunevil", world.evil]
            files = ConfigFiles(launcher.save_dir)
            files.write(configs)
            made = launcher.start_server(path, mods, deadline, flags).loaded["world"]
            # The simulator's worlds have no evil.
            if world.evil not in ("random", made.get("evil", world.evil)):
                message = f'the world "{world.new}" got {made["evil"]}, not {world.evil}'
                raise SetupError(message, "a mod may have chosen; leave `evil` out")
            files.require_accepted()
            launcher.stop(launcher.processes[0], deadline, save=True)
            # Once cached, the world would hide from later runs what went wrong in making it.
            if described and (problems := launcher.trouble.take()):
                raise SetupError.of(problems)
            return path

        code = [mod.sha256 for mod in self._mods if described and mod.name != COMPANION]
        key = ["world", vars(world), code, configs]
        return self._cached(key, "Worlds/*.wld", make, save_layout.copy_world)

    def character(self, character: NewCharacter, world: Path, *, journey: bool) -> Path:
        """No flag makes a character, so a server on any `world` is asked to."""

        def make(launcher: Launcher, mods: Sequence[Mod], deadline: float) -> Path:
            self._recorder.note(f'making the character "{character.new}", which is then cached')
            copy = save_layout.copy_world(world, launcher.save_dir)
            server = launcher.start_server(copy, mods, deadline).responder
            server.call("makeplayer", {"name": character.new, "journey": journey}, deadline)
            [path] = save_layout.characters(launcher.save_dir).values()
            return path

        key = ["character", character.new, journey]
        return self._cached(key, "Players/*.plr", make, save_layout.copy_character)

    def _cached(
        self,
        key: object,
        pattern: str,
        make: Callable[[Launcher, Sequence[Mod], float], Path],
        copy: Callable[[Path, Path], Path],
    ) -> Path:
        def fill(entry: Path) -> None:
            install, mods = self._install.for_making_saves(self._mods, self._recorder)
            with self._own_game(install, mods) as launcher:
                copy(make(launcher, mods, time.monotonic() + _MAKING_SECONDS), entry)

        versions = {mod.name: mod.version for mod in self._mods}
        entry = cached("saves-1", [self._install.identity, versions, key], fill)
        for path in entry.glob(pattern):
            return path
        raise SetupError(f"the cache at {entry} is damaged", "delete that folder")

    @contextmanager
    def _own_game(self, install: Install, mods: Sequence[Mod]) -> Iterator[Launcher]:
        with install.host.scratch() as scratch:
            save_dir = scratch / "saves"
            (save_dir / "Worlds").mkdir(parents=True)
            copy_mods(mods, save_dir)
            trouble = Trouble(self._allowed)
            trouble.mods.update(mod.name for mod in mods)
            launcher = Launcher(install, save_dir, scratch, self._recorder.aside(), trouble)
            try:
                yield launcher
            except StepFailed as error:
                raise SetupError.of(error.problems) from None
            finally:
                launcher.kill_all()


def _file_stem(name: str) -> str:
    return re.sub(r'[\s<>:"|?*.]', "_", name)
