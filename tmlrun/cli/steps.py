"""`tmlrun steps`: the reference of the language."""

import inspect
import textwrap

import click

from tmlrun.games.registry import find_language
from tmlrun.problems import UsageError, suggest
from tmlrun.recipe import reference
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.step import Language, Step, Word
from tmlrun.reports.console import say


@click.command()
@click.argument("name", required=False)
@click.option("--game", default=DEFAULT_GAME, show_default=True, help="Whose steps.")
@click.option("--markdown", is_flag=True, help="Print the whole reference as Markdown.")
def steps(name: str | None, game: str, markdown: bool) -> None:
    """List the steps and reads, or describe the one called NAME."""
    try:
        language = find_language(game)
    except Invalid as error:
        raise UsageError.of(error.problems) from None
    if markdown:
        say(reference.as_markdown(language).rstrip())
    elif name is None:
        _list(language)
    else:
        found = [words[name] for words in (language.steps, language.reads) if name in words]
        if not found:
            advice = (
                suggest(name, [*language.steps, *language.reads]) or "`tmlrun steps` lists them"
            )
            raise UsageError(f'there is no step or read "{name}"', advice)
        say("\n\n".join(map(_described, found)))


def _list(language: Language) -> None:
    for title, words in (("Steps", language.steps), ("Reads, for expressions", language.reads)):
        say(click.style(title, bold=True))
        for key, word in words.items():
            say(_wrapped(f"{key:<12} {reference.summary_of(word)}", 2, 15))
        say()
    say("`tmlrun steps NAME` describes one.")


def _described(word: type[Word]) -> str:
    title = click.style(f"{word.key} ({'step' if issubclass(word, Step) else 'read'})", bold=True)
    fields = "\n".join(
        f"  {click.style(key, bold=True)}: {takes}\n{_wrapped(meaning, 6, 6)}"
        for key, takes, meaning in reference.fields_of(word)
    )
    parts = [
        textwrap.indent(inspect.getdoc(word) or "", "  "),
        textwrap.indent(reference.example_of(word), "    "),
        fields,
        _wrapped(" ".join(reference.notes_on(word)), 2, 2),
    ]
    return "\n\n".join([title, *filter(None, parts)])


def _wrapped(text: str, first: int, later: int) -> str:
    return textwrap.fill(text, 100, initial_indent=" " * first, subsequent_indent=" " * later)
