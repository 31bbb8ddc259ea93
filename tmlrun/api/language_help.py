"""This module formats the reference of the language, for `tmlrun steps`, `:help` and agents."""

import inspect
import textwrap
from collections.abc import Callable, Iterable

import click

from tmlrun.problems import UsageError, join_with_or, suggest
from tmlrun.recipe import reference
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS, TESTS
from tmlrun.recipe.header import Header
from tmlrun.recipe.step import Language, Step, StepOrRead


def format_index(language: Language) -> str:
    """Returns the list of a language's steps and reads, with one sentence on each."""
    lines = []
    for title, words in (("Steps", language.steps), ("Reads, for expressions", language.reads)):
        lines.append(click.style(title, bold=True))
        for key, word in words.items():
            lines.append(_wrap(f"{key:<12} {reference.summary_of(word)}", 2, 15))
        lines.append("")
    lines.append(f"`tmlrun steps NAME` describes one of these, or the {join_with_or(_TOPICS)}.")
    return "\n".join(lines)


def format_help(language: Language, name: str, advice: str = "`tmlrun steps` lists them") -> str:
    """Returns the help on a step, read or topic. An unknown name is an error with `advice`."""
    if name in _TOPICS:
        return _TOPICS[name]()
    found = [words[name] for words in (language.steps, language.reads) if name in words]
    if not found:
        nearest = suggest(name, [*language.steps, *language.reads, *_TOPICS], list_up_to=0)
        raise UsageError(f'there is no step or read "{name}"', nearest or advice)
    return "\n\n".join(_format_step_or_read(word, language) for word in found)


def _format_step_or_read(word: type[StepOrRead], language: Language) -> str:
    title = click.style(f"{word.key} ({'step' if issubclass(word, Step) else 'read'})", bold=True)
    parts = [
        textwrap.indent(inspect.getdoc(word) or "", "  "),
        textwrap.indent(reference.format_example(word, language), "    "),
        _format_fields(reference.describe_fields(word)),
        _wrap(" ".join(reference.describe_usage(word)), 2, 2),
    ]
    return "\n\n".join([title, *filter(None, parts)])


def _format_fields(rows: Iterable[tuple[str, str, str]]) -> str:
    """Formats rows of a field's key, type and meaning, with nested fields indented."""
    lines = []
    for key, takes, meaning in rows:
        indent = 2 + 4 * key.count(".")
        head = _wrap(f"{key}: {takes}", indent, indent + 4)
        lines.append(head.replace(key, click.style(key, bold=True), 1))
        lines.append(_wrap(meaning, indent + 4, indent + 4))
    return "\n".join(lines)


def _format_filters() -> str:
    """Returns the list of the filters, functions and tests that expressions may use."""
    lines = []
    for title, table in (("Filters, after |", FILTERS), ("Functions", FUNCTIONS)):
        lines.append(click.style(title, bold=True))
        for usage, summary in reference.describe_functions(table):
            lines.append(_wrap(f"{usage:<30} {summary}", 2, 33))
    return "\n".join([*lines, click.style("Tests, after is", bold=True), f"  {', '.join(TESTS)}"])


_TOPICS: dict[str, Callable[[], str]] = {
    "keys": lambda: _format_fields(reference.describe_fields(Header)),
    "options": lambda: _format_fields(reference.describe_options()),
    "filters": _format_filters,
}


def _wrap(text: str, first_indent: int, later_indent: int) -> str:
    first, later = " " * first_indent, " " * later_indent
    return textwrap.fill(text, 100, initial_indent=first, subsequent_indent=later)
