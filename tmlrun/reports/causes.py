"""Recognises one cause, such as a compile error, that ends several scenarios."""

import re

from tmlrun.events import ScenarioFinished, ScenarioStarted
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem

# Each launch has its own times, ports, process ids and temporary folder.
_FOLDERS = re.compile(r"(?<!\S)\S*[/\\]")
_NUMBERS = re.compile(r"\d+")


class SharedCauses:
    """Remembers the first scenario of a run that each fault or set-up failure ended."""

    def __init__(self) -> None:
        self._first: dict[frozenset[str], ScenarioStarted] = {}

    def earlier_with_same(
        self, started: ScenarioStarted, finished: ScenarioFinished, *, game_answered: bool
    ) -> str | None:
        """Returns the name of the scenario that already shows all of this one's problems."""
        if not (finished.exit_code and finished.problems):
            return None
        # Two crashes in a running game may read alike, so only a signature shows them to be one.
        are_known_faults = all(
            problem.fault and (problem.signature or not game_answered)
            for problem in finished.problems
        )
        if finished.exit_code != ExitCode.SETUP_FAILED and not are_known_faults:
            return None
        first = self._first.setdefault(frozenset(map(_identity, finished.problems)), started)
        return None if first.folder == started.folder else first.name


def _identity(problem: Problem) -> str:
    if problem.signature:
        return problem.signature
    details = _NUMBERS.sub("", _FOLDERS.sub("", "\n".join(problem.details)))
    return f"{problem.message}\n{details}"


def same_cause_as(name: str) -> str:
    return f'the same cause as "{name}"'
