"""For GitHub Actions: annotations on the recipe's lines, and the job's summary."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from tmlrun.problems import Problem
from tmlrun.reports.causes import same_cause_as
from tmlrun.reports.outcomes import BAD, WORST_FIRST, Outcome, Outcomes
from tmlrun.reports.problem_text import plain, printable
from tmlrun.reports.wording import duration, first_few, shortened

# GitHub drops a step's whole summary when it is over 1 MiB.
_SUMMARY_BYTES = 500_000
_ROWS = 200
_MARKS = {"failed": "❌", "error": "❌", "flaky": "⚠️", "xfailed": "➖", "skipped": "➖"}
_RUN_MARKS = {"failed": "❌", "caveat": "⚠️", "passed": "✅"}
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}


def annotate(run: Outcomes) -> None:
    for outcome in run.scenarios:
        status = outcome.finished.status
        for caveat in outcome.finished.caveats:
            _annotate("warning", outcome, Problem(f"Caveat: {caveat}"))
        if status in BAD and not outcome.same_cause_as:
            for problem in outcome.finished.problems or [Problem(status)]:
                _annotate("error", outcome, problem)
        elif status == "flaky":
            earlier = (problem for each in outcome.earlier for problem in each.finished.problems)
            problem = next(earlier, Problem("it passed only when retried"))
            if outcome.is_order_dependent:
                problem = replace(problem, advice=outcome.finished.reason)
            _annotate("warning", outcome, problem)
    if run.why_not_passed:
        _command("error", {"title": "tmlrun"}, f"{run.tally}; {run.why_not_passed}")
    elif not run.finished.exit_code and run.ran < run.total:
        _command("warning", {"title": "tmlrun"}, run.tally)


def _annotate(level: str, outcome: Outcome, problem: Problem) -> None:
    span = problem.span
    properties = {"file": _in_repository(printable(span.file if span else outcome.started.file))}
    if span:
        end = span.column + max(span.length, 1) - 1
        properties |= {"line": str(span.line), "col": str(span.column), "endColumn": str(end)}
    state: str = outcome.finished.status
    if outcome.substitute:
        state += f", {outcome.substitute.label}"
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
    mark = _RUN_MARKS[run.look]
    ending = f"; {run.why_not_passed}" if run.why_not_passed else ""
    yield f"### {mark} tmlrun: {run.tally} in {duration(run.finished.duration_ms)}{ending}"
    for substitute in run.substitutes:
        yield f"> **{substitute.label.capitalize()}**: {substitute.notice}."
    for caveat, names in run.caveats.items():
        yield f"> **Caveat**: {_as_code(caveat)} in {_as_code(first_few(names))}"
    in_order = sorted(run.scenarios, key=lambda each: WORST_FIRST.index(each.finished.status))
    rows = ["| Status | Scenario | Time | Report |", "| --- | --- | --: | --- |"]
    yield "\n".join([*rows, *map(_row, in_order[:_ROWS])])
    if len(in_order) > _ROWS:
        yield f"{len(in_order) - _ROWS:,} more are in `index.html`."
    for outcome in in_order:
        for attempt in (*outcome.earlier, outcome):
            if attempt.finished.status in BAD and not attempt.same_cause_as:
                yield _failure(attempt, numbered=bool(outcome.earlier))


def _row(outcome: Outcome) -> str:
    status = outcome.finished.status
    state = f"{_MARKS.get(status, '✅')} {status}"
    if outcome.passed_with_caveats:
        state = "⚠️ passed with caveats"
    if outcome.substitute:
        state += f" ({outcome.substitute.label})"
    if outcome.same_cause_as:
        state += f", {_as_code(same_cause_as(outcome.same_cause_as))}"
    cells = (
        state.replace("|", "\\|"),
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
