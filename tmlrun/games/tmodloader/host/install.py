"""This module defines what the launcher needs of a game, and the simulator's version of that."""

import copy
import json
import os
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Self

from tmlrun import __version__
from tmlrun.games.tmodloader.formats.files import sha256_of
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.configs import Configs, require_known_configs
from tmlrun.games.tmodloader.host.systems import Host
from tmlrun.polling import retry_file_access
from tmlrun.problems import Problem, RecipeError
from tmlrun.processes.child import Program
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder
from tmlrun.saves.disk import explaining_os_errors

COMPANION = "TmlRun"


class Install(ABC):
    """An `Install` is a game that tmlrun can launch: the real one, or the simulator."""

    simulated: bool
    stand_in: bool = False
    """It tells whether this is the imitation of the game that tmlrun's own tests use."""
    host: Host = Host()
    mod: str
    """This is the mod whose responder manages the game."""
    mod_under_test: str | None = None
    has_our_responder: bool = True
    version: str
    warnings: Sequence[str] = ()
    base_configs: Configs = MappingProxyType({})
    """The game gets these unless a `launch` gives its own."""
    identity: str
    """Saves made by one install are reused only for the same identity."""

    @abstractmethod
    def program(self, scratch: Path) -> Program:
        """Returns the command that starts the game, which logs to the program's folder."""

    @abstractmethod
    def review_mods(self, wanted: Sequence[ModRequirement], configs: Configs) -> Iterable[Problem]:
        """Returns what keeps the game from running with these mods, without building any."""

    @abstractmethod
    def mods_for(self, wanted: Sequence[ModRequirement], recorder: Recorder) -> list[Mod]:
        """Returns every mod that must load, and builds those that need it."""

    def require_configs(self, configs: Configs, mods: Sequence[Mod]) -> None:
        """Raises for a config that the game would ignore."""
        require_known_configs(configs, mods)

    def require_our_responder(self, what: str) -> None:
        """Raises RecipeError, saying that `what` needs it, unless tmlrun's responder answers."""
        if not self.has_our_responder:
            advice = f"{self.mod} has only tmodloader-mcp's; switch the companion on in tmlrun.toml"
            advice = "leave out --sim-base" if self.simulated else advice
            raise RecipeError(f"{what} needs tmlrun's responder", advice)

    def mods_to_copy(self) -> Iterable[str]:
        """Returns the names of the mods whose files a run could change in the user's Mods."""
        return ()

    def with_companion(self, mods: Sequence[Mod], recorder: Recorder) -> tuple[Self, Sequence[Mod]]:
        """Returns a copy in which tmlrun's own mod answers, and the mods that it then runs."""
        install = copy.copy(self)
        install.has_our_responder = True
        return install, mods


class Simulator(Install):
    """A `Simulator` is the simulated game. With `base`, it imitates tmodloader-mcp's responder."""

    simulated = True
    mod = "Simulated"
    version = "2024.8.3.0"
    identity = f"simulator {__version__}"

    def __init__(self, *, base: bool) -> None:
        self.has_our_responder = not base

    def program(self, scratch: Path) -> Program:
        command = [sys.executable, "-m", "tmlrun.sim.tmodloader"]
        if not self.has_our_responder:
            command.append("-simbase")
        return Program(command, scratch, os.environ)

    def review_mods(self, wanted: Sequence[ModRequirement], configs: Configs) -> Iterable[Problem]:
        return needs_real_game("`mods`").problems if wanted else ()

    def mods_for(self, wanted: Sequence[ModRequirement], recorder: Recorder) -> list[Mod]:
        if wanted:
            raise needs_real_game("`mods`")
        return [Mod(self.mod, "1.0")]

    def require_configs(self, configs: Configs, mods: Sequence[Mod]) -> None:
        if configs:
            raise needs_real_game("`configs`")


def copy_mods(mods: Sequence[Mod], save_dir: Path) -> None:
    """Copies the mods into a save directory, and enables exactly those."""
    # They are not linked, since the game holds its mods' files open.
    folder = save_dir / "Mods"
    with explaining_os_errors(f"put the mods into {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        for mod in mods:
            target = (folder / f"{mod.name}.tmod").resolve()
            if mod.file and not (target.is_file() and sha256_of(target) == mod.sha256):
                retry_file_access(partial(target.unlink, missing_ok=True))
                shutil.copyfile(mod.file, target)
        names = json.dumps([mod.name for mod in mods], indent=2)
        (folder / "enabled.json").write_text(names, encoding="utf-8")


def needs_real_game(what: str) -> RecipeError:
    return RecipeError(
        f"{what} needs the real game",
        "the simulator has no mods, combat, loot or input; set TMODLOADER_DIR and leave out --sim",
    )
