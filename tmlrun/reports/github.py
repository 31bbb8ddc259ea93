"""For GitHub Actions: annotations on the recipe's lines, and the job's summary."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from tmlrun.problems import Problem
from tmlrun.reports.outcomes import BAD, SIMULATED, WORST_FIRST, Outcome, Outcomes
from tmlrun.reports.problem_text import plain, printable
from tmlrun.reports.wording import duration, shortened

# GitHub drops a step's whole summary when it is over 1 MiB.
_SUMMARY_BYTES = 500_000
_ROWS = 200
_MARKS = {"failed": "❌", "error": "❌", "flaky": "⚠️", "xfailed": "➖", "skipped": "➖"}
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}


def annotate(run: Outcomes) -> None:
    for outcome in run.scenarios:
        status = outcome.finished.status
        if status in BAD:
            for problem in outcome.finished.problems or [Problem(status)]:
                _annotate("error", outcome, problem)
        elif status == "flaky":
            earlier = (problem for each in outcome.earlier for problem in each.finished.problems)
            problem = next(earlier, Problem("it passed only when retried"))
            if outcome.is_order_dependent:
                problem = replace(problem, advice=outcome.finished.reason)
            _annotate("warning", outcome, problem)
    if run.caveat:
        _command("error", {"title": "tmlrun"}, f"{run.tally}; {run.caveat}")


def _annotate(level: str, outcome: Outcome, problem: Problem) -> None:
    span = problem.span
    properties = {"file": _in_repository(printable(span.file if span else outcome.started.file))}
    if span:
        end = span.column + max(span.length, 1) - 1
        properties |= {"line": str(span.line), "col": str(span.column), "endColumn": str(end)}
    state = outcome.finished.status + ", simulated" * outcome.simulated
    properties["title"] = f"{shortened(outcome.started.name, 200)} ({state})"
    lines = filter(None, (problem.message, *problem.details, problem.advice))
    _command(level, properties, shortened("\n".join(map(printable, lines)), 4000))


def _in_repository(file: str) -> str:
    path, root = Path(file).resolve(), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else file


def _command(name: str, properties: dict[str, str], message: str) -> None:
    listed = ",".join(
        f"{key}={printable(value).translate(str.maketrans(_IN_PROPERTY))}"
        for key, value in properties.items()
    )
    # Not through `say`, which keeps any line from being a command.
    with suppress(BrokenPipeError):
        click.echo(f"::{name} {listed}::{message.translate(str.maketrans(_IN_MESSAGE))}")


def append_summary(path: Path, run: Outcomes) -> None:
    with path.open("ab") as file:
        room = _SUMMARY_BYTES
        for block in _summary(run):
            encoded = f"\n{block}\n".encode()
            room -= len(encoded)
            if room < 0:
                file.write(b"\nThe rest is in `index.html`.\n")
                break
            file.write(encoded)


def _summary(run: Outcomes) -> Iterator[str]:
    mark = "❌" if run.finished.exit_code else "✅"
    caveat = f"; {run.caveat}" if run.caveat else ""
    yield f"### {mark} tmlrun: {run.tally} in {duration(run.finished.duration_ms)}{caveat}"
    if run.simulated:
        yield f"> **Simulated**: {SIMULATED}."
    in_order = sorted(run.scenarios, key=lambda each: WORST_FIRST.index(each.finished.status))
    rows = ["| Status | Scenario | Time | Report |", "| --- | --- | --: | --- |"]
    yield "\n".join([*rows, *map(_row, in_order[:_ROWS])])
    if len(in_order) > _ROWS:
        yield f"{len(in_order) - _ROWS:,} more are in `index.html`."
    for outcome in in_order:
        for attempt in (*outcome.earlier, outcome):
            if attempt.finished.status in BAD:
                yield _failure(attempt, numbered=bool(outcome.earlier))


def _row(outcome: Outcome) -> str:
    status = outcome.finished.status
    cells = (
        f"{_MARKS.get(status, '✅')} {status}" + " (simulated)" * outcome.simulated,
        _as_code(outcome.started.name).replace("|", "\\|"),
        duration(outcome.finished.duration_ms),
        _as_code(f"{outcome.folder}/report.html").replace("|", "\\|"),
    )
    return f"| {' | '.join(cells)} |"


def _failure(attempt: Outcome, *, numbered: bool) -> str:
    text = shortened("\n\n".join(map(plain, attempt.finished.problems)), 6000)
    fence = _backticks(text, at_least=3)
    which = f", attempt {attempt.started.attempt}" * numbered
    return f"#### {_as_code(attempt.started.name)}{which}\n\n{fence}text\n{text}\n{fence}"


def _as_code(text: str) -> str:
    """Only in code does GitHub make nothing of markup, addresses, @names and :emoji:."""
    text = shortened(printable(text), 200)
    ticks = _backticks(text, at_least=1)
    return f"{ticks} {text} {ticks}"


def _backticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
