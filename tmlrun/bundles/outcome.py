"""What a run came to, and whether another run came to the same."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tmlrun import events
from tmlrun.bundles.manifest import Failure, Mod, Outcome
from tmlrun.exit_codes import ExitCode
from tmlrun.games.registry import find_game
from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.scenario import Scenario
from tmlrun.scrubbing.personal import PersonalDetails
from tmlrun.scrubbing.results import learn_event
from tmlrun.scrubbing.scrubber import Scrubber

_KEPT = 20
_FOLDERS = re.compile(r"""(?<![^\s"'])[^\s"']*[/\\]""")


def launches_in(stream: Sequence[events.Event]) -> list[Mapping[str, Any]]:
    return [event.facts for event in stream if isinstance(event, events.GameAnswered)]


def mods_in(facts: Mapping[str, Any]) -> list[Mod]:
    try:
        return [Mod.model_validate(mod) for mod in facts.get("mods") or ()]
    except (ValidationError, TypeError):
        raise UsageError("the run is damaged: its list of mods can't be read") from None


def scrubber_for(stream: Sequence[events.Event]) -> Scrubber:
    launches = launches_in(stream)
    versions = [mod.version for facts in launches for mod in mods_in(facts)]
    versions += [str(facts.get("version")) for facts in launches]
    scrubber = Scrubber(PersonalDetails(versions))
    for event in stream:
        learn_event(event, scrubber)
    return scrubber


def outcome_of(stream: Sequence[events.Event], scenario: Scenario, scrubber: Scrubber) -> Outcome:
    """Of one attempt at a scenario."""
    finished = stream[-1]
    assert isinstance(finished, events.ScenarioFinished)
    facts = next(iter(launches_in(stream)), {})
    project, own = scenario.project, find_game(scenario.language.game).bundling().own_mods
    told = (events.ScenarioStarted, events.GameAnswered)
    return Outcome(
        status=finished.status,
        simulated=any(event.simulated for event in stream if isinstance(event, told)),
        failures=[_failure(each, project, scrubber) for each in finished.problems[:_KEPT]],
        launched=bool(facts),
        game_version=str(facts["version"]) if facts.get("version") else None,
        mods=[mod for mod in mods_in(facts) if mod.name not in own],
    )


def _failure(problem: Problem, project: Path, scrubber: Scrubber) -> Failure:
    def plain(text: str) -> str:
        return scrubber.text(text.replace(f"{project.as_posix()}/", ""))

    span = problem.span
    file = Path(span.file).resolve() if span else None
    inside = file.relative_to(project).as_posix() if file and project in file.parents else None
    return Failure(
        message=plain(problem.message),
        details=[plain(line) for line in problem.details],
        file=inside,
        line=span.line if span else None,
        source=scrubber.text(span.text.strip()) if span else None,
    )


def mod_differences(before: Sequence[Mod], now: Sequence[Mod]) -> Iterator[str]:
    loaded = {mod.name: mod for mod in now}
    for mod in before:
        here = loaded.pop(mod.name, None)
        if here is None:
            yield f"{mod} is missing here"
        elif here.version != mod.version:
            yield f"{mod.name} differs: {here.version} here, {mod.version} in the bundle"
        elif here.sha256 and mod.sha256 and here.sha256 != mod.sha256:
            yield f"{mod} differs: it is another build of that version"
    for mod in loaded.values():
        yield f"{mod} is loaded here, and was not in the bundle's run"


def comparison(before: Outcome, now: Outcome, exit_code: int) -> Iterator[str]:
    yield from _circumstances(before, now)
    was = next(iter(before.failures), None)
    alike = [each for each in now.failures if was and _gist(each) == _gist(was)]
    if was and alike:
        if any((each.file, each.line) == (was.file, was.line) for each in alike):
            yield "the same failure as in the bundle"
        else:
            yield f"the same failure, but at another step; in the bundle: {was}"
        if all(each.details != was.details for each in alike):
            yield from (f"  in the bundle: {line}" for line in was.details[:3])
    elif now.status == "skipped" or exit_code not in (ExitCode.PASSED, ExitCode.FAILED):
        # A run that never reached a verdict must not be taken for a fix.
        yield "this run didn't get far enough to compare with the bundle's"
    elif now.failures and _gist(now.failures[0]) in map(_gist, before.failures):
        yield f"another of the bundle's failures, but not its first: {was}"
    elif now.failures:
        yield f"a different failure; in the bundle: {was or before.status}"
        yield from (f"  {line}" for line in (was.details[:3] if was else ()))
    elif was:
        yield f"the bundle's failure did not show: {was}"
    else:
        yield f"no failure here, nor in the bundle ({before.status})"


def _circumstances(before: Outcome, now: Outcome) -> Iterator[str]:
    if now.simulated != before.simulated:
        simulated = "this run" if now.simulated else "the bundle's run"
        yield f"only {simulated} was simulated, so the two say little about each other"
    elif now.launched and not before.launched:
        yield "the bundle's game never answered, so its mods are not known and may differ"
    elif now.launched:
        yield from mod_differences(before.mods, now.mods)
    if before.game_version and now.game_version not in (None, before.game_version):
        yield f"the game differs: {now.game_version} here, {before.game_version} in the bundle"


def _gist(failure: Failure) -> list[str]:
    """Counts, times and folders change from run to run; what was asked and what threw do not."""
    message, *evidence = (
        _FOLDERS.sub("", text) for text in (failure.message, *failure.details[:1])
    )
    # Numbers that the step itself spells are part of what it asked.
    asked = set(re.findall(r"\d+", failure.source or ""))
    if not asked.issuperset(re.findall(r"\d+", message)):
        message = re.sub(r"\d[\d.,]*", "#", message)
    return [message, *(re.sub(r"-?\d[\d.,]*", "#", line) for line in evidence)]
