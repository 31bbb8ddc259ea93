"""What a run came to, as a bundle records it."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tmlrun import events
from tmlrun.bundles.manifest import Failure, Mod, Outcome
from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.registry import find_game
from tmlrun.scrubbing.personal import PersonalDetails
from tmlrun.scrubbing.results import learn_event
from tmlrun.scrubbing.scrubber import Scrubber
from tmlrun.scrubbing.secrets import SECRET

_KEPT = 20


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
        stand_in=any(event.stand_in for event in stream if isinstance(event, told)),
        caveats=[scrubber.text(caveat) for caveat in finished.caveats],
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
        fault=problem.fault,
        signature=_digest(problem.signature, scrubber),
    )


def _digest(signature: str, scrubber: Scrubber) -> str | None:
    """Names stay in what is hashed, since a user may be called like a class of the mod."""
    if not signature:
        return None
    # A secret of digits is a `#` in the signature, and `_secret_` in that of the replay.
    text = scrubber.text(signature, keep_names=True).replace(SECRET, "#")
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
