"""New worlds and characters. The game makes each once, and copies come from the cache."""

import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.launcher import Launcher
from tmlrun.games.tmodloader.save_choices import DIFFICULTIES, SIZES, NewCharacter, NewWorld
from tmlrun.games.tmodloader.trouble import Trouble
from tmlrun.problems import SetupError, StepFailed
from tmlrun.processes.scratch import scratch_folder
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder

_MAKING_SECONDS = 1800


def cache_folder() -> Path:
    import platformdirs

    return Path(
        os.environ.get("TMLRUN_CACHE_DIR") or platformdirs.user_cache_path("tmlrun")
    ).absolute()


class Stock:
    def __init__(
        self,
        install: Install,
        wanted: Sequence[ModRequirement],
        mods: Mapping[str, str],
        recorder: Recorder,
    ) -> None:
        """Mods take part in making a world, so each set of them has its own."""
        self._install = install.for_making_saves()
        self._wanted = wanted
        self._mods = mods
        self._recorder = recorder

    def world(self, world: NewWorld) -> Path:
        def make(launcher: Launcher, deadline: float) -> Path:
            self._recorder.note(f'making the world "{world.new}", which is then cached')
            path = launcher.save_dir / "Worlds" / f"{_file_stem(world.new)}.wld"
            config = launcher.save_dir / "serverconfig.txt"
            config.write_text(f"difficulty={DIFFICULTIES.index(world.difficulty)}\n", "utf-8")
            flags = ["-autocreate", str(SIZES.index(world.size) + 1), "-config", str(config)]
            flags += ["-worldname", world.new, "-seed", world.seed]
            launcher.start_server(path, self._mods, deadline, flags)
            launcher.stop(launcher.processes[0], deadline, save=True)
            return path

        return self._cached(["world", vars(world)], "Worlds/*.wld", make, save_layout.copy_world)

    def character(self, character: NewCharacter, world: Path, *, journey: bool) -> Path:
        """No flag makes a character, so a server on any `world` is asked to."""

        def make(launcher: Launcher, deadline: float) -> Path:
            self._recorder.note(f'making the character "{character.new}", which is then cached')
            copy = save_layout.copy_world(world, launcher.save_dir)
            server = launcher.start_server(copy, self._mods, deadline).responder
            server.call("makeplayer", {"name": character.new, "journey": journey}, deadline)
            [path] = save_layout.characters(launcher.save_dir).values()
            return path

        key = ["character", character.new, journey]
        return self._cached(key, "Players/*.plr", make, save_layout.copy_character)

    def _cached(
        self,
        key: list[object],
        pattern: str,
        make: Callable[[Launcher, float], Path],
        copy: Callable[[Path, Path], Path],
    ) -> Path:
        described = json.dumps([self._install.identity, self._mods, key], sort_keys=True)
        entry = cache_folder() / "saves-1" / hashlib.sha256(described.encode()).hexdigest()[:24]
        if not any(entry.glob(pattern)):
            entry.parent.mkdir(parents=True, exist_ok=True)
            with self._own_game() as launcher, scratch_folder(entry.parent) as staging:
                copy(make(launcher, time.monotonic() + _MAKING_SECONDS), staging / "made")
                # If another run was quicker, its result serves as well.
                with suppress(OSError):
                    (staging / "made").rename(entry)
        for path in entry.glob(pattern):
            return path
        raise SetupError(f"the cache at {entry} is damaged", "delete that folder")

    @contextmanager
    def _own_game(self) -> Iterator[Launcher]:
        with scratch_folder() as scratch:
            save_dir = scratch / "saves"
            (save_dir / "Worlds").mkdir(parents=True)
            self._install.provide_mods(save_dir, self._wanted, self._recorder)
            launcher = Launcher(
                self._install, save_dir, scratch, self._recorder.aside(), Trouble(())
            )
            try:
                yield launcher
            except StepFailed as error:
                raise SetupError.of(error.problems) from None
            finally:
                launcher.kill_all()


def _file_stem(name: str) -> str:
    return re.sub(r'[\s<>:"|?*.]', "_", name)
