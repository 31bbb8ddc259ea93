"""The installs that the conformance suite runs against.

Every test runs against the simulator and the stand-in, or else against TMLRUN_TEST_GAME alone.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from tests.real_game import IS_NAMED
from tests.standin.fixture import COMPANION, standin_install


class Install:
    """Something that takes tModLoader's flags and loads tmlrun's responder.

    The suite makes worlds with `-autocreate` and characters with `makeplayer`.
    """

    name: str
    mod: str  # the responder's mod, as given to -tmlrun
    simulated: bool
    has_client = True
    starting_seconds = 30

    def set_up(self, scratch: Path, real_game=None) -> None:
        """Build what is needed, or skip. Called once in a test process, before the rest."""

    def command(self) -> list[str]:
        """What comes before the game's flags."""
        raise NotImplementedError

    def cwd(self, save_dir: Path) -> Path:
        return save_dir.parent

    def env(self) -> dict[str, str]:
        return dict(os.environ)

    def prepare(self, save_dir: Path) -> None:
        """Fill a new save directory, which already holds empty `Worlds/` and `Players/`."""


class Simulator(Install):
    name = "simulator"
    mod = "Conformance"
    simulated = True

    def command(self):
        return [sys.executable, "-m", "tmlrun.sim.tmodloader"]


class ResponderInStandIn(Install):
    """The C# responder as the companion mod, beside a mod that has the command `echo`."""

    name = "standin"
    mod = COMPANION
    simulated = False
    mods = (COMPANION, "Sample")

    def set_up(self, scratch, real_game=None):
        self.game = standin_install(scratch)

    def command(self):
        return self.game.command

    def cwd(self, save_dir):
        return self.game.folder

    def prepare(self, save_dir):
        self.game.prepare(save_dir, *self.mods)


class ResponderInRealServer(Install):
    """The same two mods in the game's dedicated server, on a copy of one generated world."""

    name = "real"
    mod = COMPANION
    simulated = False
    has_client = False
    starting_seconds = 180
    mods = (COMPANION, "Sample")

    def set_up(self, scratch, real_game):
        self.game, self.no_workshop = real_game, scratch

    def command(self):
        return [*self.game.program.command, "-steamworkshopfolder", str(self.no_workshop)]

    def cwd(self, save_dir):
        return self.game.folder

    def env(self):
        return dict(self.game.program.environment)

    def prepare(self, save_dir):
        (save_dir / "Mods").mkdir()
        for mod in self.mods:
            shutil.copy(self.game.tmod(mod), save_dir / "Mods")
        (save_dir / "Mods" / "enabled.json").write_text(json.dumps(self.mods), encoding="utf-8")
        shutil.copy(self.game.world, save_dir / "Worlds" / "Test_World.wld")


INSTALLS = [ResponderInRealServer()] if IS_NAMED else [Simulator(), ResponderInStandIn()]
