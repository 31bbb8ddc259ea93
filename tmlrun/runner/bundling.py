"""This module defines what a game adds to a bundle, and gets back when one is run.

Bundles themselves know one thing about a game's facts: `mods`, if it is there, lists mappings with
a `name`, a `version` and a `sha256`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tmlrun.problems import UsageError
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import PlannedCall


@dataclass(frozen=True)
class Contribution:
    """A `Contribution` is what a game adds to a bundle that is being packed."""

    setup: Mapping[str, Any] = field(default_factory=dict)
    """JSON that the game needs to run the same way elsewhere. It is scrubbed."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """The files to pack unchanged, by their paths under the bundle's `game` folder."""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Carried:
    """This is the game's part of an opened bundle. It comes from a stranger."""

    setup: Mapping[str, Any]
    folder: Path
    """The folder that holds the contribution's files."""
    mods: Mapping[str, str | None]
    """The version of each mod that the bundled run had."""
    simulated: bool


class Bundling:
    """A `Bundling` says what a game adds to a bundle. This base class adds nothing."""

    suffixes: frozenset[str] = frozenset()
    """The kinds of file that it packs besides recipes and pictures: never mods or programs."""
    own_mods: frozenset[str] = frozenset()
    """The mods that come with tmlrun or the game, and so are no part of a repro."""

    def own_settings(self) -> Iterable[Any]:
        """Returns the user's settings of the game as JSON, whose secrets a bundle must not hold."""
        return ()

    def named_files(
        self, scenario: Scenario, uses: Sequence[PlannedCall], *, simulated: bool | None
    ) -> Iterable[Path]:
        """Returns the project's files that the steps read, such as baselines and prepared saves.

        `simulated` is None if the scenario hasn't run.
        """
        return ()

    def contribution(
        self, launches: Sequence[Mapping[str, Any]], named: Collection[Path], *, saves: bool
    ) -> Contribution:
        """Returns what the game adds to a bundle, given the facts of each of its launches.

        The `named` files are packed already. `saves` asks for the saves as the run found them,
        and raises UsageError if they can't be had.
        """
        if saves:
            raise UsageError("this game's saves can't be packed", "leave out --saves")
        return Contribution()
