"""This module decides whether what went wrong with a sweep's subject is a new finding."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tmlrun.events import NOT_EXERCISED, ScenarioFinished
from tmlrun.problems import ExitCode, Problem
from tmlrun.recipe.scenario import Scenario

# A vanilla AI finds its parent by an index that the parent gave it, and nobody has here.
_VANILLA_AI = re.compile(r"Terraria\.(NPC|Projectile)\.(Vanilla)?AI")
_BAD_INDEX = "System.IndexOutOfRangeException"


def judge_subject(
    scenario: Scenario,
    finished: ScenarioFinished,
    passed_over: Sequence[Problem],
    accepted: Mapping[str, str],
) -> ScenarioFinished:
    """Returns the verdict as `xfailed` for accepted findings, and as skipped for a lone part.

    `passed_over` are the accepted faults after which the scenario went on.
    """
    if finished.status == "error":
        return finished
    faults = [each for each in finished.problems if each.fault]
    if faults and scenario.sweep_kind in ("npc", "projectile") and all(map(_lacks_parent, faults)):
        reason = f"{NOT_EXERCISED}: {faults[0].method} threw, as it does for a part with no parent"
        return replace(finished, status="skipped", exit_code=ExitCode.PASSED, reason=reason)
    # A step that failed beside a fault is taken for its effect, but a check never is.
    found = [*passed_over, *faults]
    if finished.exit_code and not faults and (finished.checks or not passed_over):
        found += finished.problems
    names = list(dict.fromkeys(each.method or scenario.name for each in found))
    if not names:
        return finished
    if not accepted.keys() >= set(names):
        return replace(finished, accepted=tuple(name for name in names if name in accepted))
    return replace(
        finished,
        status="xfailed",
        exit_code=ExitCode.PASSED,
        reason="; ".join(f"accepted: {accepted[name]}" for name in names),
        problems=tuple(found),
        accepted=tuple(names),
    )


def _lacks_parent(fault: Problem) -> bool:
    return bool(_VANILLA_AI.match(fault.method)) and fault.signature.startswith(_BAD_INDEX)
