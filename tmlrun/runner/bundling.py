"""What a game adds to a bundle, and what it is given back when one is run.

Bundles themselves know one thing about a game's facts: `mods`, if it is there, lists mappings with
a `name`, a `version` and a `sha256`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tmlrun.problems import UsageError
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Use


@dataclass(frozen=True)
class Contribution:
    setup: Mapping[str, Any] = field(default_factory=dict)
    """JSON that the game needs to run the same way elsewhere. It is scrubbed."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """By their paths under the bundle's `game` folder. They are packed as they are."""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Carried:
    """What a bundle brings for its game. It comes from a stranger."""

    setup: Mapping[str, Any]
    folder: Path
    """Holds the contribution's files."""
    mods: Mapping[str, str | None]
    """The version of each that its run had."""
    simulated: bool


class Bundling:
    """Serves as it is for a game that adds nothing."""

    suffixes: frozenset[str] = frozenset()
    """Of the files that it packs, besides recipes and pictures. Never those of mods or programs."""
    own_mods: frozenset[str] = frozenset()
    """Those that come with tmlrun or the game, and so are no part of a repro."""

    def own_settings(self) -> Iterable[Any]:
        """Returns the user's settings of the game as JSON, whose secrets a bundle must not hold."""
        return ()

    def named_files(
        self, scenario: Scenario, uses: Sequence[Use], *, simulated: bool | None
    ) -> Iterable[Path]:
        """The files of the project that the steps read, such as baselines and prepared saves.

        `simulated` is None if the scenario hasn't run.
        """
        return ()

    def contribution(
        self, launches: Sequence[Mapping[str, Any]], named: Collection[Path], *, saves: bool
    ) -> Contribution:
        """From the facts of each start of the game. The `named` files are packed already.

        `saves` asks for the saves as the run found them. Raises UsageError if that can't be had.
        """
        if saves:
            raise UsageError("this game's saves can't be packed", "leave out --saves")
        return Contribution()
