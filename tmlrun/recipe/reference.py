"""The reference of the language, written from its models."""

import inspect
import textwrap
from collections.abc import Iterator

from tmlrun.recipe.durations import Length
from tmlrun.recipe.expressions.evaluate import usage_of
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS, TESTS, Function
from tmlrun.recipe.fields import Fields, Parsed
from tmlrun.recipe.header import Header
from tmlrun.recipe.step import OPTION_KEYS, Language, Need, Options, Step, Word
from tmlrun.values import as_text

IF_DESCRIPTION = "A condition; if it is false, the step is skipped."
AS_DESCRIPTION = "The name of a var that keeps the step's result."


def summary_of(documented: object) -> str:
    return " ".join((inspect.getdoc(documented) or "").split("\n\n")[0].split())


def fields_of(model: type[Fields]) -> Iterator[tuple[str, str, str]]:
    """Each field's key, what it takes, and what it means."""
    parsers = model.parsers()
    for name, field in model.model_fields.items():
        key = field.alias or name
        takes = parsers[key].described
        if field.is_required():
            takes += "; required"
        elif field.default not in (None, (), {}):
            default = field.default
            takes += f"; default {default if isinstance(default, Length) else as_text(default)}"
        if key in getattr(model, "beside", ()):
            takes += f"; stands beside `{model.key}`"
        yield key, takes, field.description or ""
        if inner := parsers[key].model:
            for inner_key, inner_takes, meaning in fields_of(inner):
                yield f"{key}.{inner_key}", inner_takes, meaning


def fixed_words(parser: Parsed) -> list[str]:
    """The words that a field takes, or a list's items."""
    schema = parser.json_schema()
    options = [schema, *schema.get("anyOf", ())]
    options += [each for option in options for each in option.get("anyOf", ())]
    return list(dict.fromkeys(str(word) for option in options for word in option.get("enum", ())))


def notes_on(word: type[Word]) -> Iterator[str]:
    if issubclass(word, Step) and word.short and "shape" not in vars(word):
        yield f"Short form: `{word.key}: {','.join(word.short).upper()}`."
    elif word.short and not issubclass(word, Step):
        yield f"Short form: `{word.key}({', '.join(word.short).upper()})`."
    if word.gives:
        yield f"Gives {word.gives}."
    needs = [need.value for need in Need if need in word.always_needs - {Need.GAME}]
    if needs:
        yield f"Needs {' and '.join(needs)}."
    if issubclass(word, Step) and (own := [key for key in OPTION_KEYS if key in word.options]):
        yield f"Besides the options of every step, it takes {', '.join(f'`{o}`' for o in own)}."


def options() -> list[tuple[str, str, str]]:
    extra = [("if", "a condition", IF_DESCRIPTION), ("as", "a name", AS_DESCRIPTION)]
    return [*fields_of(Options), *extra]


def functions_in(table: dict[str, Function]) -> Iterator[tuple[str, str]]:
    for name, function in table.items():
        yield usage_of(name, function, piped=table is FILTERS), summary_of(function)


def example_of(word: type[Word]) -> str:
    if issubclass(word, Step):
        return "- " + textwrap.indent(word.example, "  ").lstrip()
    return f"- assert: {word.example}"


def format_example(kind: type[Word], language: Language) -> str:
    return example_of(kind)


def as_markdown(language: Language) -> str:
    return "\n".join(_page(language)).rstrip() + "\n"


def _page(language: Language) -> Iterator[str]:
    yield f"# Reference: {language.game}\n"
    yield "Written by `tmlrun steps --markdown`. [Recipes](recipes.md) explains the language.\n"
    yield "## Recipe keys\n"
    yield from _table(list(fields_of(Header)))
    yield "## Step options\n"
    yield from _table(options())
    for title, words in (("Steps", language.steps), ("Reads", language.reads)):
        yield f"## {title}\n"
        for word in words.values():
            yield f"### `{word.key}`\n\n{inspect.getdoc(word)}\n"
            yield f"```yaml\n{example_of(word)}\n```\n"
            yield from _table(list(fields_of(word)))
            if notes := " ".join(notes_on(word)):
                yield f"{notes}\n"
    for title, functions in (("Filters", FILTERS), ("Functions", FUNCTIONS)):
        yield f"## {title}\n\n| name | gives |\n| --- | --- |"
        yield from (f"| `{usage}` | {gives} |" for usage, gives in functions_in(functions))
        yield ""
    yield f"## Tests\n\nAfter `is` or `is not`: {', '.join(f'`{name}`' for name in TESTS)}."


def _table(rows: list[tuple[str, str, str]]) -> Iterator[str]:
    if rows:
        yield "| key | takes | meaning |\n| --- | --- | --- |"
        for key, takes, meaning in rows:
            yield f"| `{key}` | {takes} | {meaning} |"
        yield ""
