"""The installs that the conformance suite runs against. Every test runs against each."""

import sys
from pathlib import Path

from tests.standin.fixture import COMPANION, standin_install


class Install:
    """Something that takes tModLoader's flags and loads tmlrun's responder.

    The suite makes worlds with `-autocreate` and characters with `makeplayer`.
    """

    name: str
    mod: str  # the responder's mod, as given to -tmlrun
    simulated: bool

    def set_up(self, scratch: Path) -> None:
        """Build what is needed, or skip. Called once in a test process, before the rest."""

    def command(self) -> list[str]:
        """What comes before the game's flags."""
        raise NotImplementedError

    def cwd(self, save_dir: Path) -> Path:
        return save_dir.parent

    def env(self) -> dict[str, str]:
        """Variables to add to the test's own."""
        return {}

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

    def set_up(self, scratch):
        self.game = standin_install(scratch)

    def command(self):
        return self.game.command

    def cwd(self, save_dir):
        return self.game.folder

    def prepare(self, save_dir):
        self.game.prepare(save_dir, *self.mods)


INSTALLS = [Simulator(), ResponderInStandIn()]
