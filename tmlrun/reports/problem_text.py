"""Draws a problem as text. Load errors and failed checks look alike."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from tmlrun.problems import Problem, Span

_WIDEST_LINE = 140
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Spells out control characters, but for tabs and line ends. What is left is valid in XML."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


def printable(text: str) -> str:
    """One line that can't steer a terminal, whatever a recipe, the game or a log put in it."""
    return visible(text.replace("\t", " ").replace("\n", "\\n"))


def draw(problem: Problem, *, is_warning: bool = False) -> str:
    """With colours, which `click.echo` drops where they aren't wanted."""
    return "\n".join(_lines(problem, "yellow", "warning: ") if is_warning else _lines(problem))


def plain(problem: Problem) -> str:
    return click.unstyle(draw(problem))


def _lines(problem: Problem, colour: str = "red", prefix: str = "") -> Iterator[str]:
    span, advice = problem.span, printable(problem.advice)
    place = click.style(printable(f"{span}:") if span else "error:", bold=True)
    yield f"{place} {click.style(prefix + printable(problem.message), fg=colour, bold=True)}"
    margin = " " * (len(str(span.line)) + 2 if span else 1)
    if span:
        *source, carets = excerpt(span)
        yield click.style(f"  {span.line} | ", dim=True) + "".join(source)
        carets = click.style(carets, fg=colour)
        yield f"{click.style(f'{margin} | ', dim=True)}{carets} {advice}".rstrip()
    for detail in problem.details:
        yield f"{margin} {printable(detail)[:1000]}"
    if advice and not span:
        yield f"  {advice}"
    for outer in problem.included_from:
        yield click.style(printable(f"{margin} included from {outer}"), dim=True)


def excerpt(span: Span) -> tuple[str, str, str, str]:
    """The line, cut to what fits, before, in and after the span; and the carets under it."""
    from rich.cells import cell_len

    start = span.column - 1
    first = max(0, start - _WIDEST_LINE // 2) if len(span.text) > _WIDEST_LINE else 0
    last = first + _WIDEST_LINE
    before = "…" * bool(first) + printable(span.text[first:start])
    marked = printable(span.text[start : min(last, start + span.length)])
    after = printable(span.text[start + span.length : last]) + "…" * (len(span.text) > last)
    return before, marked, after, " " * cell_len(before) + "^" * max(1, cell_len(marked))


def as_data(problem: Problem) -> dict[str, Any]:
    """For JSON that people's programs read."""
    span = asdict(problem.span) if problem.span else {}
    data = {
        "message": problem.message,
        "advice": problem.advice,
        **{key: span.get(key) for key in ("file", "line", "column", "length")},
        "source": span.get("text"),
        "details": list(problem.details),
        "included_from": [str(outer) for outer in problem.included_from],
    }
    if problem.fault:
        data["fault"] = problem.fault
    return data
