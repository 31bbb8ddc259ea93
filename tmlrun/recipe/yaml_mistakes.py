"""This module explains the mistakes that people make in YAML, each with its fix."""

import re
import unicodedata
from dataclasses import replace

from tmlrun.problems import Problem, Span
from tmlrun.recipe.nodes import Scalar, narrow_span

UNQUOTED_TEMPLATE = "an unquoted {{ }} is read as a YAML mapping"
QUOTE_IT = 'put the whole value in double quotes: "…"'

_LOOK_ALIKE = re.compile(
    "[\xa0\xad\u2000-\u2015\u2018-\u201f\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]"
)

# These are tried in order on a line that YAML could not parse. The group is what to point at.
_LINE_MISTAKES = [
    (r"^[ -]*(\t)", "a tab can't indent YAML", "use spaces"),
    (r"^(```)", "this is a Markdown fence, not YAML", "delete it, and the one that closes it"),
    (
        r"^[ -]*(?:\w+:)?([\xa0\u3000])",
        "this is not an ordinary space",
        "type a plain space in its place",
    ),
    (r"^ *([*•‐-―−])\s", "this is not the dash of a list item", "type an ordinary - in its place"),
    (r"\{[^}\"']*(，)", "this comma is the full-width ，", "type an ordinary , and a space"),
    (r"^[ -]*\w+(：)", "this colon is the full-width ：", "type an ordinary : and a space"),
    (r"[:,\[-] +(\{\{)", UNQUOTED_TEMPLATE, QUOTE_IT),
    (
        r"""^[ -]*(?:\w+: +)?("[^"]*"|'[^']*') *[^\s#:,\]}]""",
        "a value that starts with a quote ends at the closing quote",
        "put the whole value in the other kind of quotes: \"'hello' in chat\"",
    ),
    (r"^[ -]*\w+: +[^\s{\[\"'#][^#]*?(: )", 'YAML reads ": " as the start of a mapping', QUOTE_IT),
    (r"^[ -]*\w+: +([@`%>|])\S", "a value can't start with this character", QUOTE_IT),
    (
        r"^[ -]*\w+: +(\[[^\]]*\]) *[^\s#:,\]}]",
        "a value that starts with [ ends at the closing ]",
        QUOTE_IT,
    ),
    (r"^ *(-)[^\s-]", "the dash of a list item needs a space after it", "write `- step`"),
    (r"^ *\w+(:)[^\s]", "the colon after a key needs a space after it", "write `key: value`"),
    (r"(\t)", "YAML doesn't take a tab here", "use a space"),
]


def explain_syntax_error(complaint: str, places: list[Span], lines: list[str]) -> Problem:
    """Returns the likeliest cause of a YAML syntax error, given where the parser reported it."""
    here = places[0]
    above = _nonblank_line_above(here, lines)
    for place in [*places, above]:
        if problem := find_mistake_on_line(place):
            return problem
    if "mapping values" in complaint and _indentation_of(here) > _indentation_of(above):
        if here.text.lstrip().startswith("- "):
            return explain_over_indented_item(here)
        if re.fullmatch(r" *- [^ ]+ *", above.text):
            return Problem(
                "a step with options needs a colon and a space after its name",
                "write `- launch:` or `- time: noon`, with the options below it",
                narrow_span(above, above.text.strip()[2:]),
            )
    if "end of stream" in complaint or "<stream end>" in complaint:
        return Problem("a quote or bracket is never closed", "close it", places[-1])
    if "escape" in complaint:
        return Problem("\\ starts an escape in double quotes", "use single quotes, or \\\\", here)
    if "',' or" in complaint:
        return Problem("this bracket is not closed, or lacks a comma", "", places[-1])
    advice = (
        "line it up with the items or keys it belongs to, and quote text with special characters"
    )
    return Problem("this is not valid YAML", advice, here)


def find_mistake_on_line(place: Span) -> Problem | None:
    """Returns the first well-known YAML mistake that the line of `place` has, if any."""
    for pattern, message, advice in _LINE_MISTAKES:
        if found := re.search(pattern, place.text[:1000]):
            span = replace(place, column=found.start(1) + 1, length=len(found[1]))
            return Problem(message, advice, span)
    return None


def _nonblank_line_above(place: Span, lines: list[str]) -> Span:
    """Returns the nearest line above `place` that is neither blank nor a comment, else `place`."""
    for number in range(place.line - 1, 0, -1):
        text = lines[number - 1]
        if text.strip() and not text.lstrip().startswith("#"):
            return Span(place.file, number, 1, len(text), text)
    return place


def _indentation_of(line: Span) -> int:
    return len(line.text) - len(line.text.lstrip())


def explain_over_indented_item(line: Span) -> Problem:
    """Returns the problem of a list item that YAML joins to the line above it."""
    return Problem(
        "this item is indented too far, so YAML joins it to the line above",
        "line its dash up with the other items",
        replace(line, column=_indentation_of(line) + 1, length=len(line.text.strip())),
    )


def explain_key_without_value(key: Scalar) -> Problem | None:
    """Returns the mistake that left a key in `{…}` with no value, or None for a plain `{key: }`."""
    if key.span.text[key.span.column - 1 + key.span.length :].lstrip().startswith(":"):
        return None
    if colon := re.search("[:：]", key.text):
        fixed = f"{key.text[: colon.start()]}: {key.text[colon.end() :].strip()}"
        cause = "needs a space after it" if colon[0] == ":" else "is the full-width ："
        return Problem(f"this colon {cause}", f"write `{fixed}`", key.span)
    return Problem(
        f'a comma inside {{ }} starts a new key, so "{key.text}" is a key with no value',
        'write a list in brackets, [10, 20], or put the value in quotes, "10,20"',
        key.span,
    )


def add_look_alike_detail(problem: Problem) -> Problem:
    """Adds a detail that names an invisible or look-alike character at the problem's place."""
    span = problem.span
    found = span and _LOOK_ALIKE.search(span.text, span.column - 1, span.column - 1 + span.length)
    if not found:
        return problem
    named = f"it holds U+{ord(found[0]):04X}, {unicodedata.name(found[0]).lower()}"
    return replace(problem, details=(*problem.details, named))


def drop_follow_up_problems(problems: list[Problem], mistakes: list[Problem]) -> list[Problem]:
    """Drops the other problems on each line that has a YAML mistake, as they follow from it."""
    lines = {(mistake.span.file, mistake.span.line) for mistake in mistakes if mistake.span}
    causes = {(mistake.message, mistake.span) for mistake in mistakes}
    return [
        problem
        for problem in problems
        if not problem.span
        or (problem.span.file, problem.span.line) not in lines
        or (problem.message, problem.span) in causes
    ]
