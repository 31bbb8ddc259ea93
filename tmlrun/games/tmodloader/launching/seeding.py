"""This module hands a scenario's seed to the game's processes."""

from collections.abc import Iterable
from dataclasses import dataclass

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.runner.recorder import Recorder

_SHARED_LAUNCH_SEED = 0


@dataclass
class Seeder:
    """A `Seeder` gives each process of one scenario a seed of its own, made from the scenario's."""

    recorder: Recorder
    _sides_seeded: int = 0

    def flags(self) -> list[str]:
        """Returns the flags for the next start, which seed it until `seed` is called."""
        seed = self.recorder.seed.for_start(self._sides_seeded)
        # A scenario must run in a reused game as in a fresh one, so the updates of its first
        # `launch` can't depend on its seed.
        launch_seed = seed if self._sides_seeded else _SHARED_LAUNCH_SEED
        return ["-tmlrunseed", str(seed), "-tmlrunlaunchseed", str(launch_seed)]

    def seed(self, sides: Iterable[Side], deadline: float) -> None:
        """Seeds sides that have just started, or have been put back as they were then."""
        for side in sides:
            self.recorder.is_seeded = side.supports("seed_scenario")
            if not self.recorder.is_seeded:
                return
            fields = {"seed": self.recorder.seed.for_start(self._sides_seeded)}
            reply = side.connection.call("seed_scenario", fields, deadline)
            self.recorder.start_used_seed |= reply["start_used_seed"]
            self._sides_seeded += 1
