"""What the runner asks of a game."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tmlrun.problems import Problem, RecipeError, Refused, UsageError
from tmlrun.recipe.fields import Fields
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Language, Need, Read, Use
from tmlrun.runner.bundling import Bundling, Carried
from tmlrun.runner.recorder import Recorder

if TYPE_CHECKING:
    from tmlrun.saves.store import SnapshotStore


class AlwaysRefused(Refused):
    """The game would refuse this in any state, as it does a name that it doesn't know."""


class UnexpectedState(RecipeError):
    """The recipe can't go on from the game's state, though it might from another."""


@dataclass(frozen=True)
class GameOptions:
    """The flags that say which game answers, and how."""

    sim: bool = False
    sim_base: bool = False
    attach: bool = False
    unprotected: bool = False
    in_place: bool = False
    port: int | None = None
    """For a real server to listen on, instead of a free one."""
    carried: Carried | None = None
    """Set while a bundle runs, which is never attached or in place."""

    def __post_init__(self) -> None:
        if self.sim and self.attach:
            raise UsageError("--sim starts a game, and --attach joins one", "keep one of them")
        if self.in_place and (self.sim or self.attach):
            raise UsageError(
                "--in-place starts the real game in its own save directory",
                "leave out --sim and --attach, or --in-place",
            )
        if self.unprotected and not self.attach:
            raise UsageError("--unprotected means something only with --attach", "leave it out")


class KeptGame(ABC):
    """A game that runs on between two scenarios."""

    @abstractmethod
    def end(self) -> None:
        """For when the next scenario never comes."""


class Session(ABC):
    """One scenario's hold on a game. Deadlines are `time.monotonic()` values."""

    @abstractmethod
    def open(self) -> None:
        """The set-up before the first step, which the scenario's timeout doesn't count."""

    @abstractmethod
    def side_of(self, read: Read, side: str | None) -> str:
        """Which side would answer, so that one evaluation doesn't ask it twice."""

    @abstractmethod
    def clock(self, side: str | None, deadline: float, until: int | None = None) -> int:
        """The game's ticks so far. It may wait a moment for tick `until`."""

    @abstractmethod
    def settle(self, deadline: float) -> None:
        """Let everything done so far have its effect on every side."""

    @abstractmethod
    def trouble(self) -> list[Problem]:
        """Crashes and logged errors since it was last asked. Cheap, and never raises."""

    def confirm_tested(self) -> None:
        """Raises if a pass would prove nothing, as when the mod under test never loaded."""
        return

    def dead_end(self) -> Problem | None:
        """Why, going by the last reading, no wait can come true any more, such as game over."""
        return None

    @abstractmethod
    def gather_evidence(self, deadline: float) -> None:
        """After a failure: put the game's state on record, as far as it still answers."""

    def release(self) -> KeptGame | None:
        """Lets go of the game before `close`, if another scenario can use it."""
        return None

    @abstractmethod
    def close(self) -> list[Problem]:
        """Stop, restore and clean up, also after a failed `open`; returns the last trouble."""


class Target(ABC):
    """The game that answers: an install, the simulator, or one that is already running."""

    simulated: bool
    """It is the simulator, which loads no mod."""
    stand_in: bool = False
    """It is the stand-in, which loads mods but is not the game. Reports call it simulated too."""
    only_one: str | None = None
    """If its scenarios can't run side by side: what there is only one of."""

    @abstractmethod
    def review(self, scenario: Scenario, uses: Sequence[Use]) -> Iterable[Problem]:
        """What the scenario asks that this one can't do."""

    @abstractmethod
    def session(self, scenario: Scenario, recorder: Recorder) -> Session: ...

    def launch_to_share(self, scenario: Scenario) -> str | None:
        """A text that is the same for scenarios that can take turns in one game."""
        return None

    def shared_session(
        self, scenario: Scenario, recorder: Recorder, kept: KeptGame | None, *, is_last: bool
    ) -> Session:
        """For a scenario with a launch to share. The session owns `kept` from now on."""
        return self.session(scenario, recorder)


@dataclass(frozen=True)
class Finding:
    """One line of `tmlrun doctor`."""

    topic: str
    status: Literal["ok", "note", "problem"]
    text: str
    fix: str = ""


class Game(ABC):
    language: Language
    settings: type[Fields] | None = None
    """Its table in tmlrun.toml. The model's `key` is the game's name."""

    @abstractmethod
    def target(self, options: GameOptions, *, may_simulate: bool) -> Target:
        """Starts nothing. Raises UsageError if the game is missing or half configured."""

    def warnings(self, scenario: Scenario) -> Iterable[Problem]:
        """What is likely a mistake, though only a run can tell. `tmlrun check` shows these."""
        return ()

    def diagnose(self, *, live: bool) -> Iterable[Finding]:
        """How it is set up. Only with `live` may it start the game."""
        return ()

    def bundling(self) -> Bundling:
        return Bundling()

    def held_saves(self) -> AbstractContextManager["SnapshotStore"]:
        """Its real saves, locked, for `tmlrun saves --game`."""
        raise UsageError(f"tmlrun keeps no saves of {self.language.game}", "leave out --game")

    def needs_client(self, use: Use) -> bool:
        """True also if only the run can tell."""
        return Need.CLIENT in use.needs()

    def source_folders(self) -> Sequence[Path]:
        """Where the code under test is, for `--watch`."""
        return ()
