"""This module formats problems, counts, durations and untrusted text alike for every report."""

import re

import click

from tmlrun.problems import Problem, Span

NOTHING_RAN = "nothing ran, which is not a pass"

_WIDEST_SOURCE_LINE = 140
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def format_ran_count(ran: int, total: int) -> str:
    return f"{ran:,} of {total:,} ran"


def format_too_few_ran(required: int) -> str:
    """Returns the message for a run in which fewer scenarios ran than `--require` asks for."""
    return f"at least {required:,} must run, so this is not a pass"


def format_same_cause(earlier_scenario: str) -> str:
    """Returns the remark that a scenario failed for the same cause as an earlier one."""
    return f'the same cause as "{earlier_scenario}"'


def format_replay(command: str) -> str:
    return f"Replay: {printable(command)}"


def format_duration(milliseconds: float) -> str:
    if milliseconds < 999.5:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s"


def pluralize(count: int, noun: str) -> str:
    """Returns a count with its noun, as in "1 check" or "2 checks"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def truncate(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def join_first_few(names: list[str]) -> str:
    """Joins the first three names with commas, and says how many more there are."""
    first, others = ", ".join(names[:3]), names[3:]
    return f"{first} and {len(others):,} more" if others else first


def markdown_fence(code: str, at_least: int = 1) -> str:
    """Returns enough backticks to enclose `code` in Markdown, whatever backticks it holds."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def markdown_code_block(code: str, language: str) -> str:
    fence = markdown_fence(code, at_least=3)
    return f"{fence}{language}\n{code}\n{fence}"


def escape_controls(text: str) -> str:
    """Escapes all control characters but tabs and line ends. The result is valid in XML."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


def printable(text: str) -> str:
    """Returns untrusted text as one line, with every control character escaped."""
    return escape_controls(text.replace("\t", " ").replace("\n", "\\n"))


def format_problem(problem: Problem, *, is_warning: bool = False) -> str:
    """Formats a problem in colour, with its place, source line, advice and details."""
    colour, prefix = ("yellow", "warning: ") if is_warning else ("red", "")
    if problem.needs_client:
        colour = "yellow"
    span, advice = problem.span, printable(problem.advice)
    place = click.style(printable(f"{span}:") if span else "error:", bold=True)
    lines = [f"{place} {click.style(prefix + printable(problem.message), fg=colour, bold=True)}"]
    margin = " " * (len(str(span.line)) + 2 if span else 1)
    if span:
        *source, carets = split_source_line(span)
        lines.append(click.style(f"  {span.line} | ", dim=True) + "".join(source))
        carets = click.style(carets, fg=colour)
        lines.append(f"{click.style(f'{margin} | ', dim=True)}{carets} {advice}".rstrip())
    lines += [f"{margin} {printable(detail)[:1000]}" for detail in problem.details]
    if advice and not span:
        lines.append(f"  {advice}")
    for outer in problem.included_from:
        lines.append(click.style(printable(f"{margin} included from {outer}"), dim=True))
    return "\n".join(lines)


def format_plain_problem(problem: Problem) -> str:
    return click.unstyle(format_problem(problem))


def split_source_line(span: Span) -> tuple[str, str, str, str]:
    """Returns the text before, in and after a span, cut to fit, and carets that underline it."""
    from rich.cells import cell_len

    start, is_long = span.column - 1, len(span.text) > _WIDEST_SOURCE_LINE
    first = max(0, start - _WIDEST_SOURCE_LINE // 2) if is_long else 0
    last = first + _WIDEST_SOURCE_LINE
    before = ("…" if first else "") + printable(span.text[first:start])
    marked = printable(span.text[start : min(last, start + span.length)])
    after = printable(span.text[start + span.length : last]) + ("…" if span.text[last:] else "")
    return before, marked, after, " " * cell_len(before) + "^" * max(1, cell_len(marked))
