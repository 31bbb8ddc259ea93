"""Scenarios that take turns in one game: their order, and the game between two of them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tmlrun.recipe.instructions import all_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.game import KeptGame, Session, Target
from tmlrun.runner.recorder import Recorder

if TYPE_CHECKING:
    from tmlrun.runner.suite import Job


@dataclass(frozen=True)
class Link:
    """A job's place in a chain of jobs that share a game."""

    chain: int
    is_last: bool
    """The last stops the game as any scenario does, so that errors in stopping are seen."""


def chains(jobs: Sequence["Job"], workers: int) -> list[list["Job"]]:
    """Groups those with the same launch, in chains short enough to keep every worker busy."""
    launches: dict[int, str | None] = {}
    groups: dict[object, list[Job]] = defaultdict(list)
    for index, job in enumerate(jobs):
        scenario = job.case.scenario
        if id(scenario) not in launches:
            launches[id(scenario)] = _launch_of(scenario, job.target)
        launch = launches[id(scenario)]
        groups[index if launch is None else (scenario.language.game, launch)].append(job)
    longest = math.ceil(len(jobs) / workers)
    found: list[list[Job]] = []
    for group in groups.values():
        size = math.ceil(len(group) / math.ceil(len(group) / longest))
        for start in range(0, len(group), size):
            found.append(_linked(group[start : start + size], len(found)))
    return found


def _launch_of(scenario: Scenario, target: Target | None) -> str | None:
    # What an earlier scenario left could pass for the known bug, after that has been fixed.
    steps = all_of(scenario.steps + scenario.finally_steps)
    if target is None or any("xfail" in step.option_nodes.entries for step in steps):
        return None
    return target.launch_to_share(scenario)


def _linked(jobs: list["Job"], chain: int) -> list["Job"]:
    if len(jobs) == 1:
        return jobs
    return [replace(job, link=Link(chain, job is jobs[-1])) for job in jobs]


@dataclass(frozen=True)
class _Left:
    game: KeptGame
    chain: int
    by: str


class Shelf:
    """Holds the game between two scenarios of this process."""

    def __init__(self) -> None:
        self.left: _Left | None = None

    def close(self) -> None:
        left, self.left = self.left, None
        if left:
            left.game.end()


class Turn:
    """One attempt's dealings with the shelf."""

    def __init__(self, shelf: Shelf, link: Link) -> None:
        if shelf.left and shelf.left.chain != link.chain:
            shelf.close()
        self._shelf = shelf
        self._link = link
        self.after = shelf.left.by if shelf.left else None
        """The scenario whose game this one gets."""

    def session(self, target: Target, scenario: Scenario, recorder: Recorder) -> Session:
        left = self._shelf.left
        if left:
            recorder.note(f'this game is reused: "{left.by}" ran in it before')
        kept = left.game if left else None
        session = target.shared_session(scenario, recorder, kept, is_last=self._link.is_last)
        self._shelf.left = None
        return session

    def pass_on(self, session: Session, scenario: Scenario) -> None:
        """Only after a pass: whatever else ends a scenario may have left its game in any state."""
        if not self._link.is_last and (game := session.release()):
            self._shelf.left = _Left(game, self._link.chain, scenario.name)
