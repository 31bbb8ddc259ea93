"""This module defines the interface that a game implements for the runner."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tmlrun.problems import Problem, RecipeError, Refused, UsageError
from tmlrun.recipe.fields import Fields
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Language, Need, PlannedCall, Read
from tmlrun.runner.bundling import Bundling, Carried
from tmlrun.runner.recorder import Recorder

if TYPE_CHECKING:
    from tmlrun.saves.real_saves import RealSaves
    from tmlrun.saves.store import SnapshotStore


class AlwaysRefused(Refused):
    """The game would refuse this in any state, as it does a name that it doesn't know."""


class UnexpectedState(RecipeError):
    """The recipe can't go on from the game's state, though it might from another."""


@dataclass(frozen=True)
class GameOptions:
    """`GameOptions` holds the flags that choose between the real, running and simulated game."""

    sim: bool = False
    sim_base: bool = False
    attach: bool = False
    unprotected: bool = False
    in_place: bool = False
    port: int | None = None
    """The port for a real server to listen on, instead of a free one."""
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
    """A `KeptGame` is a game that keeps running between two scenarios, for `--reuse`."""

    @abstractmethod
    def end(self) -> None:
        """Stops the game and cleans up, when no further scenario will use it."""


class Session(ABC):
    """A `Session` is one scenario's use of a game. Deadlines are `time.monotonic()` values."""

    @abstractmethod
    def open(self) -> None:
        """Does the set-up before the first step, which the scenario's timeout doesn't count."""

    @abstractmethod
    def side_of(self, read: Read, side: str | None) -> str:
        """Returns which side would answer a read, so that one evaluation doesn't ask it twice."""

    @abstractmethod
    def clock(self, side: str | None, deadline: float, until: int | None = None) -> int:
        """Returns the game's ticks so far. It may wait a moment for tick `until`."""

    @abstractmethod
    def settle(self, deadline: float) -> None:
        """Waits until everything done so far has had its effect on every side."""

    @abstractmethod
    def trouble(self) -> list[Problem]:
        """Returns new crashes and logged errors. It must be cheap, and must never raise."""

    def confirm_tested(self) -> None:
        """Raises if a pass would prove nothing, as when the mod under test never loaded."""
        return

    def dead_end(self) -> Problem | None:
        """Returns why no wait can come true any more, such as game over, by the last reading."""
        return None

    @abstractmethod
    def gather_evidence(self, deadline: float) -> None:
        """Records the game's state after a failure, as far as the game still answers."""

    def release(self) -> KeptGame | None:
        """Hands over the running game before `close`, if another scenario can use it."""
        return None

    def pids(self) -> list[int]:
        """Returns the ids of the live processes that this session started, from any thread."""
        return []

    def is_running(self) -> bool:
        """Returns whether the game is still up, from any thread and without asking it."""
        return True

    @abstractmethod
    def close(self) -> list[Problem]:
        """Stops, restores and cleans up, also after a failed `open`. Returns the last errors."""


class Target(ABC):
    """A `Target` is what scenarios run on: an install, a simulator, or a game that is running."""

    simulated: bool
    """It is the simulator, which loads no mod."""
    stand_in: bool = False
    """It is the stand-in, which loads mods but is not the game. Reports call it simulated too."""
    only_one: str | None = None
    """If its scenarios can't run side by side: what there is only one of."""

    @abstractmethod
    def review(self, scenario: Scenario, uses: Sequence[PlannedCall]) -> Iterable[Problem]:
        """Returns a problem for each thing that the scenario asks and this target can't do."""

    @abstractmethod
    def session(self, scenario: Scenario, recorder: Recorder) -> Session:
        """Returns a new session for the scenario, which has not been opened yet."""

    def launch_to_share(self, scenario: Scenario) -> str | None:
        """Returns a key that is equal for scenarios that can share a game, or None if it can't."""
        return None

    def shared_session(
        self, scenario: Scenario, recorder: Recorder, kept: KeptGame | None, *, is_last: bool
    ) -> Session:
        """Returns a session for a scenario that shares its game. The session now owns `kept`."""
        return self.session(scenario, recorder)


@dataclass(frozen=True)
class Finding:
    """A `Finding` is one line of `tmlrun doctor`."""

    topic: str
    status: Literal["ok", "note", "problem"]
    text: str
    fix: str = ""


class Game(ABC):
    """A `Game` is the plug-in for one game: its language, its settings and its targets."""

    language: Language
    settings: type[Fields] | None = None
    """Its table in tmlrun.toml. The model's `key` is the game's name."""

    @abstractmethod
    def target(self, options: GameOptions, *, may_simulate: bool) -> Target:
        """Chooses what to run on, and starts nothing. Raises UsageError if it isn't set up."""

    def warnings(self, scenario: Scenario) -> Iterable[Problem]:
        """Returns the likely mistakes in a valid scenario, for `tmlrun check` to show."""
        return ()

    def diagnose(self, *, live: bool) -> Iterable[Finding]:
        """Checks the set-up for `tmlrun doctor`. Only with `live` may it start the game."""
        return ()

    def bundling(self) -> Bundling:
        return Bundling()

    def held_saves(self) -> AbstractContextManager["SnapshotStore"]:
        """Locks the game's real saves and gives their snapshots, for `tmlrun saves --game`."""
        raise UsageError(f"tmlrun keeps no saves of {self.language.game}", "leave out --game")

    def real_saves(self, folder: Path | None) -> "RealSaves":
        """Returns the user's own saves for `tmlrun saves`. `folder` is its `--save-dir`."""
        from tmlrun.saves.real_saves import RealSaves

        if folder:
            game = self.language.game
            raise UsageError("--save-dir is tModLoader's", f"{game}'s is set in tmlrun.toml")
        return RealSaves(self.held_saves)

    def completions(self, field: str) -> Iterable[str]:
        """Returns the values that the shell's Tab key offers for a field of this name."""
        return ()

    def forget_failures(self) -> None:
        """Lets set-up that failed earlier in this process be tried again by the next run."""
        return

    def ignore_file(self, path: Path, *, with_folder: Path | None, in_git: bool) -> Iterable[str]:
        """Keeps a new file of tmlrun's out of a mod's build, and returns a note on each change."""
        return ()

    def ignore_results(self, folder: Path) -> Iterable[str]:
        """Keeps a results folder out of a mod's build and git. Returns a note on each change."""
        return ()

    def needs_client(self, use: PlannedCall) -> bool:
        """Returns whether a step or read needs a game client, or may turn out to."""
        return Need.CLIENT in use.needs()

    def source_folders(self) -> Sequence[Path]:
        """Returns the folders of the code under test, for `--watch`."""
        return ()
