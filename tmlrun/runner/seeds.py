"""This module chooses the seeds of a scenario's random numbers."""

import hashlib
from dataclasses import dataclass

from tmlrun.recipe.header import MAX_SEED
from tmlrun.recipe.scenario import Scenario


@dataclass(frozen=True)
class Seed:
    """A `Seed` is the number that a scenario's random numbers follow from."""

    number: int = 0
    is_given: bool = False
    """The user gave it, and so must be told if it has no effect."""

    def for_start(self, earlier_starts: int) -> int:
        """Returns the seed for one start of a game, so that trials with a restart differ."""
        return _hash(self.number, earlier_starts) if earlier_starts else self.number


def choose_seed(scenario: Scenario, from_flag: int | None, repeat: int = 1) -> Seed:
    """Returns the seed of `--seed`, else the recipe's, else one made from the name and repeat."""
    given = scenario.header.seed if from_flag is None else from_flag
    return Seed(_hash(scenario.name, repeat)) if given is None else Seed(given, is_given=True)


def _hash(source: str | int, number: int) -> int:
    """Returns a seed that is the same on every machine. Changing it changes every user's runs."""
    digest = hashlib.sha256(f"{number} {source}".encode(errors="backslashreplace")).digest()
    return int.from_bytes(digest[:4]) & MAX_SEED
