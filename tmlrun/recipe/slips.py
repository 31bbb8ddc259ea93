"""Names the slips that people make in YAML, each with its fix."""

import re
import unicodedata
from dataclasses import replace

from tmlrun.problems import Problem, Span
from tmlrun.recipe.nodes import Scalar, narrow

QUOTE_IT = 'put the whole value in double quotes: "…"'

_LOOK_ALIKE = re.compile(
    "[\xa0\xad\u2000-\u2015\u2018-\u201f\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]"
)

# Tried in order on a line that YAML could not parse. The group is what to point at.
_ON_A_BROKEN_LINE = [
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
    (r"[:,\[-] +(\{\{)", "an unquoted {{ }} is read as a YAML mapping", QUOTE_IT),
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
    """The likeliest cause, looking at where the parser stopped and where it had started."""
    here = places[0]
    above = _line_above(here, lines)
    for place in [*places, above]:
        if problem := on_line(place):
            return problem
    if "mapping values" in complaint and _indent(here) > _indent(above):
        if here.text.lstrip().startswith("- "):
            return over_indented(here)
        if re.fullmatch(r" *- [^ ]+ *", above.text):
            return Problem(
                "a step with options needs a colon and a space after its name",
                "write `- launch:` or `- time: noon`, with the options below it",
                narrow(replace(above, column=1, length=len(above.text)), above.text.strip()[2:]),
            )
    if "end of stream" in complaint or "<stream end>" in complaint:
        return Problem("a quote or bracket is never closed", "close it", places[-1])
    if "escape" in complaint:
        return Problem("\\ starts an escape in double quotes", "use single quotes, or \\\\", here)
    if "',' or" in complaint:
        return Problem("this bracket is not closed, or lacks a comma", "", places[-1])
    return Problem(
        "this is not valid YAML",
        "line it up with the items or keys it belongs to, and quote text with special characters",
        here,
    )


def on_line(place: Span) -> Problem | None:
    for pattern, message, advice in _ON_A_BROKEN_LINE:
        if found := re.search(pattern, place.text[:1000]):
            span = replace(place, column=found.start(1) + 1, length=len(found[1]))
            return Problem(message, advice, span)
    return None


def with_look_alike(problem: Problem) -> Problem:
    """Names a character at the problem's place that is invisible, or passes for another."""
    span = problem.span
    found = span and _LOOK_ALIKE.search(span.text, span.column - 1, span.column - 1 + span.length)
    if not found:
        return problem
    named = f"it holds U+{ord(found[0]):04X}, {unicodedata.name(found[0]).lower()}"
    return replace(problem, details=(*problem.details, named))


def without_echoes(problems: list[Problem], slips: list[Problem]) -> list[Problem]:
    """Whatever else is wrong on a slip's line is wrong with what YAML made of it."""
    lines = {(slip.span.file, slip.span.line) for slip in slips if slip.span}
    named = {(slip.message, slip.span) for slip in slips}
    return [
        problem
        for problem in problems
        if not problem.span
        or (problem.span.file, problem.span.line) not in lines
        or (problem.message, problem.span) in named
    ]


def _line_above(place: Span, lines: list[str]) -> Span:
    for number in range(place.line - 1, 0, -1):
        text = lines[number - 1]
        if text.strip() and not text.lstrip().startswith("#"):
            return Span(place.file, number, 1, 1, text)
    return place


def _indent(place: Span) -> int:
    return len(place.text) - len(place.text.lstrip())


def over_indented(line: Span) -> Problem:
    return Problem(
        "this item is indented too far, so YAML joins it to the line above",
        "line its dash up with the other items",
        replace(line, column=_indent(line) + 1, length=len(line.text.strip())),
    )


def tag(span: Span) -> Problem:
    return Problem(
        "YAML reads ! as a tag and drops it",
        'to negate, write `not`; text that starts with ! needs quotes: "!…"',
        span,
    )


def numbered_comment(line: Span) -> Problem:
    """`refused: slot #3` would expect only "slot"."""
    message = "YAML reads from # on as a comment, which cuts this text short"
    return Problem(message, f"{QUOTE_IT}, or put a space after the #", narrow(line, "#"))


def key_is_not_text(span: Span) -> Problem:
    if span.text[span.column - 1 :].startswith("{{"):
        return Problem("an unquoted {{ }} is read as a YAML mapping", QUOTE_IT, span)
    return Problem("a key must be a word", QUOTE_IT, span)


def key_without_value(key: Scalar) -> Problem | None:
    """For an entry of `{…}` that has no value. `{key: }` is meant so, and is no slip."""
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


def duplicate_key(key: Scalar, first: Span) -> Problem:
    return Problem(
        f'duplicate key "{key.text}": it is also on line {first.line}',
        "keep one; if this is another step, start it with a dash",
        key.span,
    )
