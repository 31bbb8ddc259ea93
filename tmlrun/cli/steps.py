"""`tmlrun steps`: the reference of the language."""

import inspect
import textwrap
from collections.abc import Callable, Iterable

import click

from tmlrun.api.cheat_sheet import cheat_sheet
from tmlrun.problems import UsageError, either, suggest
from tmlrun.recipe import reference
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS, TESTS
from tmlrun.recipe.header import DEFAULT_GAME, Header
from tmlrun.recipe.step import Language, Step, Word
from tmlrun.reports.console import say
from tmlrun.runner.registry import game_named


@click.command()
@click.argument("name", required=False)
@click.option("--game", default=DEFAULT_GAME, show_default=True, help="Whose steps.")
@click.option("--markdown", is_flag=True, help="Print the whole reference as Markdown.")
@click.option("--cheat-sheet", "brief", is_flag=True, help="Print all on one page, for an agent.")
def steps(name: str | None, game: str, markdown: bool, brief: bool) -> None:
    """List the steps and reads, or describe NAME: one of them, keys, options or filters."""
    language = game_named(game).language
    if markdown:
        say(reference.as_markdown(language).rstrip())
    elif brief:
        say(cheat_sheet(language).rstrip())
    else:
        look_up(language, name)


def look_up(language: Language, name: str | None) -> None:
    if name is None:
        _list(language)
    elif name in _TOPICS:
        say(_TOPICS[name]())
    else:
        found = [words[name] for words in (language.steps, language.reads) if name in words]
        if not found:
            advice = (
                suggest(name, [*language.steps, *language.reads, *_TOPICS], list_up_to=0)
                or "`tmlrun steps` lists them"
            )
            raise UsageError(f'there is no step or read "{name}"', advice)
        say("\n\n".join(map(_described, found)))


def _list(language: Language) -> None:
    for title, words in (("Steps", language.steps), ("Reads, for expressions", language.reads)):
        say(click.style(title, bold=True))
        for key, word in words.items():
            say(_wrapped(f"{key:<12} {reference.summary_of(word)}", 2, 15))
        say()
    say(f"`tmlrun steps NAME` describes one of these, or the {either(_TOPICS)}.")


def _described(word: type[Word]) -> str:
    title = click.style(f"{word.key} ({'step' if issubclass(word, Step) else 'read'})", bold=True)
    parts = [
        textwrap.indent(inspect.getdoc(word) or "", "  "),
        textwrap.indent(reference.example_of(word), "    "),
        _fields(reference.fields_of(word)),
        _wrapped(" ".join(reference.notes_on(word)), 2, 2),
    ]
    return "\n\n".join([title, *filter(None, parts)])


def _fields(rows: Iterable[tuple[str, str, str]]) -> str:
    lines = []
    for key, takes, meaning in rows:
        indent = 2 + 4 * key.count(".")
        head = _wrapped(f"{key}: {takes}", indent, indent + 4)
        lines += [head.replace(key, click.style(key, bold=True), 1)]
        lines += [_wrapped(meaning, indent + 4, indent + 4)]
    return "\n".join(lines)


def _filters() -> str:
    lines = []
    for title, table in (("Filters, after |", FILTERS), ("Functions", FUNCTIONS)):
        lines.append(click.style(title, bold=True))
        lines += [_wrapped(f"{a:<30} {b}", 2, 33) for a, b in reference.functions_in(table)]
    return "\n".join([*lines, click.style("Tests, after is", bold=True), f"  {', '.join(TESTS)}"])


_TOPICS: dict[str, Callable[[], str]] = {
    "keys": lambda: _fields(reference.fields_of(Header)),
    "options": lambda: _fields(reference.options()),
    "filters": _filters,
}


def _wrapped(text: str, first: int, later: int) -> str:
    return textwrap.fill(text, 100, initial_indent=" " * first, subsequent_indent=" " * later)
