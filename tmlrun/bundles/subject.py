"""What is to be packed: a recipe, or one scenario of a run, found again as it was then."""

import hashlib
import json
import os.path
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tmlrun import events
from tmlrun.problems import UsageError
from tmlrun.quoting import command_line
from tmlrun.recipe.loader import load
from tmlrun.recipe.nodes import typed
from tmlrun.recipe.scenario import Scenario
from tmlrun.reports.replay import attempt_folders, replay, scenario_folders
from tmlrun.reports.results_folder import is_scenario
from tmlrun.reports.stream import encode
from tmlrun.runner.registry import find_language
from tmlrun.values import spellings

_WORTH_A_BUNDLE = ("failed", "error", "xfailed", "flaky")
_LISTED = 20


@dataclass(frozen=True)
class Subject:
    scenarios: Sequence[Scenario]
    """Of one recipe."""
    overrides: Mapping[str, Any]
    folder: Path | None = None
    stream: Sequence[events.Event] = field(default_factory=tuple)
    """The folder and events of its run, if it has one."""
    case: int | None = None


def read_sources(scenario: Scenario) -> dict[Path, str]:
    """Returns the text of its recipe and of each fragment."""
    contents = {path: path.read_bytes() for path in scenario.files}
    return {path: data.decode(json.detect_encoding(data)) for path, data in contents.items()}


def loaded(file: Path, overrides: Mapping[str, Any]) -> list[Scenario]:
    result = load([file], find_language, overrides)
    if result.problems:
        raise UsageError.of(result.problems)
    return result.scenarios


def from_recipe(file: Path, overrides: Mapping[str, Any]) -> Subject:
    return Subject(loaded(file, overrides), overrides)


def from_run(run: Path, word: str | None) -> Subject:
    folder = run if is_scenario(run) else _pick(scenario_folders(run), word, run)
    attempts = attempt_folders(folder)
    # Of a flaky scenario, the attempt worth showing is the last that failed.
    folder = attempts[-2 if len(attempts) > 1 and _ends(folder)[1].status == "flaky" else -1]
    stream = list(replay(folder))
    started = stream[0]
    assert isinstance(started, events.ScenarioStarted)
    _require_unchanged(started)
    scenario, case, overrides = _find_again(started)
    return Subject([scenario], overrides, folder, stream, case)


def _ends(folder: Path) -> tuple[events.ScenarioStarted, events.ScenarioFinished]:
    started, *_, finished = replay(folder)
    assert isinstance(started, events.ScenarioStarted)
    assert isinstance(finished, events.ScenarioFinished)
    return started, finished


def _pick(folders: list[Path], word: str | None, run: Path) -> Path:
    ends = {folder: _ends(folder) for folder in folders}
    names = {
        folder: (started.name.casefold(), folder.name) for folder, (started, _) in ends.items()
    }
    if word is not None:
        word = word.casefold()
        exact = [folder for folder in folders if word in names[folder]]
        folders = exact or [folder for folder in folders if word in names[folder][0]]
    failed = [folder for folder in folders if ends[folder][1].status in _WORTH_A_BUNDLE]
    if len(choices := failed or folders) == 1:
        return choices[0]
    listed = [f"{ends[each][1].status}: {ends[each][0].name} ({each})" for each in choices or ends]
    raise UsageError(
        f"a bundle holds one scenario, and {len(choices) or 'none'} of {run} would do",
        "pick one with -k NAME, or name its folder",
        details=listed[:_LISTED],
    )


def _require_unchanged(started: events.ScenarioStarted) -> None:
    for name in (started.file, *started.sources):
        if not os.path.isfile(name):  # noqa: PTH113 (it takes any text, however odd)
            raise UsageError(
                f"the run's {name} is not here",
                "make the bundle in the folder that the run was started from",
            )
    for name, digest in started.sources.items():
        if hashlib.sha256(Path(name).read_bytes()).hexdigest() != digest:
            raise UsageError(
                f"{name} has changed since the run, so the result isn't this recipe's",
                "run it again, or pack the recipe alone: "
                + command_line("tmlrun", "bundle", Path(started.file)),
            )


def _find_again(started: events.ScenarioStarted) -> tuple[Scenario, int, dict[str, Any]]:
    """The scenario, its place in the matrix, and the vars that have to be overridden to get it."""
    file = Path(started.file)
    cases = load([file], find_language, {}).scenarios
    values, ran = list(map(_as_recorded, cases)), {**started.vars, **started.spellings}
    if ran in values:
        index = values.index(ran)
        return cases[index], index, {}
    # Vars follow from earlier ones, so the first that differs may account for the rest.
    overrides: dict[str, Any] = {}
    for name, value in ran.items():
        if not values or any(each.get(name) != value for each in values):
            overrides[name] = typed(value) if name in started.spellings else value
            cases = load([file], find_language, overrides).scenarios
            values = list(map(_as_recorded, cases))
    return loaded(file, overrides)[0], 0, overrides


def _as_recorded(case: Scenario) -> dict[str, Any]:
    return {**json.loads(encode(case.variables)), **spellings(case.variables)}
