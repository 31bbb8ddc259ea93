"""This module decides whether what went wrong with a sweep's subject is a new finding."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tmlrun.events import NOT_EXERCISED, ScenarioFinished
from tmlrun.games.tmodloader.faults.messages import ALLOW_IT
from tmlrun.problems import ExitCode, Problem
from tmlrun.recipe.scenario import Scenario

# A vanilla AI finds its parent by an index that the parent gave it, and nobody has here.
_VANILLA_AI = re.compile(r"Terraria\.(NPC|Projectile)\.(Vanilla)?AI")
_VANILLA_UPDATE = re.compile(r"Terraria\.(NPC|Projectile)\.")
_BAD_INDEX = ("System.IndexOutOfRangeException", "System.ArgumentOutOfRangeException")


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
    excuses = [_excuse(scenario, each) for each in faults]
    if excuses and all(excuses):
        reason = f"{NOT_EXERCISED}: {excuses[0]}"
        return replace(finished, status="skipped", exit_code=ExitCode.PASSED, reason=reason)
    # A step that failed beside a fault is taken for its effect, but a check never is.
    found = [*passed_over, *faults]
    if finished.exit_code and not faults and (finished.checks or not passed_over):
        found += finished.problems
    names = list(dict.fromkeys(each.method or scenario.name for each in found))
    if not names:
        return finished
    if not accepted.keys() >= set(names):
        problems = tuple(_advise_accepting(each, scenario) for each in finished.problems)
        known = tuple(name for name in names if name in accepted)
        return replace(finished, problems=problems, accepted=known)
    return replace(
        finished,
        status="xfailed",
        exit_code=ExitCode.PASSED,
        reason="; ".join(f"accepted: {accepted[name]}" for name in names),
        problems=tuple(found),
        accepted=tuple(names),
    )


def _advise_accepting(problem: Problem, scenario: Scenario) -> Problem:
    if problem.advice != ALLOW_IT:
        return problem
    entry = f'"{problem.method or scenario.name}" = "REASON"'
    return replace(
        problem, advice=f"to accept it, add {entry} under [tmodloader.accepted] in tmlrun.toml"
    )


def _excuse(scenario: Scenario, fault: Problem) -> str | None:
    """Returns why a fault comes only from how the sweep has tried its subject, if it does."""
    if not fault.signature.startswith(_BAD_INDEX):
        return None
    kind, line = scenario.sweep_kind, fault.span.line if fault.span else math.inf
    begun = [step.kind.key for step in scenario.steps if step.span.line <= line]
    # A projectile from its own item has what it needs, and so has an NPC that reaches its phases.
    is_alone = (
        "shoot" in begun if kind == "projectile" else kind == "npc" and "set_npc" not in begun
    )
    # The sweep's first `set` notes whether what it has made alone has lasted a few ticks.
    code = _VANILLA_AI if "set" in begun[:-1] else _VANILLA_UPDATE
    if is_alone and code.match(fault.method):
        return f"{fault.method} threw, as it does for a part with no parent"
    # The game answers whatever a command throws with its usage.
    return "it needs arguments" if kind == "command" and fault.method.endswith(".Action") else None
