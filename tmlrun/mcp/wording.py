"""From a tool's arguments to steps, and from problems to results."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tmlrun.mcp.calls import Result
from tmlrun.problems import Problem
from tmlrun.recipe.step import DEFAULT_TIMEOUT
from tmlrun.recipe.writing import as_yaml, node_of
from tmlrun.reports.problem_text import plain
from tmlrun.values import show

_PROBLEMS_SHOWN = 10
_LONGEST_VALUE = 12_000
# Advice is written for the command line, whose flags are arguments here.
_FLAG = re.compile(r"--(sim|attach)(?![\w-])")


def literal(text: str) -> str:
    """As a step's value that stays text, whatever braces it holds."""
    return re.sub(r"\{(?=[{%])", "{{ '{' }}", text)


def step_text(step: dict[str, Any], timeout: float, usual: float = DEFAULT_TIMEOUT) -> str:
    if timeout != usual:
        whole = timeout == int(timeout)
        step = step | {"timeout": f"{timeout:.0f}s" if whole else f"{math.ceil(timeout * 1e3)}ms"}
    return as_yaml(node_of([given(step)]))


def given(fields: Result) -> Result:
    """Without the fields that say nothing."""
    return {key: value for key, value in fields.items() if value not in (None, "", [], (), {})}


def bounded(value: Any) -> Any:
    text = show(value, _LONGEST_VALUE)
    return value if len(text) < _LONGEST_VALUE else f"{text} (cut short: ask for a part of it)"


def as_text(problems: Iterable[Problem]) -> str:
    return "\n".join(map(plain, _first(problems)))


def as_failures(problems: Iterable[Problem]) -> list[Result]:
    return [given(_as_failure(problem)) for problem in _first(problems)]


def _as_failure(problem: Problem) -> Result:
    span = problem.span
    return {
        "message": problem.message,
        "file": span.file if span and not span.file.startswith("<") else None,
        "line": span and span.line,
        "source": span and span.text.strip()[:200],
        "values": [line[:300] for line in problem.details[:20]],
        "next": problem.advice,
    }


def _first(problems: Iterable[Problem]) -> list[Problem]:
    distinct = [
        replace(problem, advice=_FLAG.sub(r"`\1`", problem.advice))
        for problem in dict.fromkeys(problems)
    ]
    more = len(distinct) - _PROBLEMS_SHOWN
    return [*distinct[:_PROBLEMS_SHOWN], *[Problem(f"and {more} more")] * (more > 0)]
