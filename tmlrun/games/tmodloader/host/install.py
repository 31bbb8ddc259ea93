"""What the launcher needs of an install. The simulator is one too."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tmlrun import __version__
from tmlrun.problems import Problem, RecipeError
from tmlrun.processes.child import Program
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder

COMPANION = "TmlRun"


class Install(ABC):
    simulated: bool
    mod: str
    """The mod whose responder manages the game."""
    has_our_responder: bool = True
    identity: str
    """Saves made by one install are reused only for the same identity."""

    @abstractmethod
    def program(self, scratch: Path) -> Program:
        """Its logs are in `tModLoader-Logs` of the program's folder."""

    @abstractmethod
    def review_mods(self, wanted: Sequence[ModRequirement]) -> Iterable[Problem]:
        """What keeps it from running with these mods. Builds and starts nothing."""

    @abstractmethod
    def provide_mods(
        self, save_dir: Path, wanted: Sequence[ModRequirement], recorder: Recorder
    ) -> dict[str, str]:
        """Puts the mods in place. Returns the name and version of each one that must load."""

    @abstractmethod
    def provide_configs(self, save_dir: Path, configs: Mapping[str, Mapping[str, Any]]) -> None: ...

    def for_making_saves(self) -> "Install":
        return self


class Simulator(Install):
    simulated = True
    mod = "Simulated"
    identity = f"simulator {__version__}"

    def __init__(self, *, base: bool) -> None:
        self.has_our_responder = not base

    def program(self, scratch: Path) -> Program:
        command = [sys.executable, "-m", "tmlrun.sim.tmodloader"]
        return Program(command + ["-simbase"] * (not self.has_our_responder), scratch, os.environ)

    def review_mods(self, wanted: Sequence[ModRequirement]) -> Iterable[Problem]:
        return needs_real_game("`mods`").problems if wanted else ()

    def provide_mods(
        self, save_dir: Path, wanted: Sequence[ModRequirement], recorder: Recorder
    ) -> dict[str, str]:
        if wanted:
            raise needs_real_game("`mods`")
        return {self.mod: "1.0"}

    def provide_configs(self, save_dir: Path, configs: Mapping[str, Mapping[str, Any]]) -> None:
        if configs:
            raise needs_real_game("`configs`")

    def for_making_saves(self) -> Install:
        return Simulator(base=False)


def needs_real_game(what: str) -> RecipeError:
    return RecipeError(
        f"{what} needs the real game",
        "the simulator has no mods, combat, loot or input; set TMODLOADER_DIR and leave out --sim",
    )
