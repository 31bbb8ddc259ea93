"""What may come next at the prompt: steps, fields, reads, vars and the names of content."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

from tmlrun.recipe.expressions.evaluate import reserved_names
from tmlrun.recipe.expressions.functions import FILTERS
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.reference import fixed_words, summary_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.spelling import keys_beside
from tmlrun.recipe.step import Step, Word

Offers = Mapping[str, str]
"""Each word, with a few words on it."""


def offers(before: str, scenario: Scenario, seen: Mapping[str, Any]) -> tuple[str, Offers]:
    """The word that is being typed at the end of `before`, and what it might become.

    `seen` has the latest values of the reads, whose fields only the game knows.
    """
    word = re.split(r"[^\w]", before)[-1]
    found = _possible(before.removesuffix(word), scenario, seen)
    return word, {
        key: about for key, about in found.items() if key.lower().startswith(word.lower())
    }


def _possible(before: str, scenario: Scenario, seen: Mapping[str, Any]) -> Offers:
    steps, line = scenario.language.steps, before.rpartition("\n")[2]
    head = re.match(r"\s*(?:- +)?(\w+):(.*)", line)
    if re.fullmatch(r"\s*- +", line):
        return _described(steps)
    if not line.strip():
        above = [key for key in re.findall(r"^\s*(?:- +)?(\w+)", before, re.M) if key in steps]
        if above:
            return dict.fromkeys(keys_beside(steps[above[-1]]), "")
        return {**_in_expression("", scenario, seen), **_described(steps)}
    if head is None or head[1] == "if":
        return _in_expression(line, scenario, seen)
    kind, value = steps.get(head[1]), head[2]
    if value.count("{{") > value.count("}}") or (kind and kind.takes_conditions):
        return _in_expression(value, scenario, seen)
    if head[1] == "side" or value.endswith("@"):
        return _plain(scenario.language.sides)
    return _in_step(kind, value, scenario) if kind else {}


def _in_step(kind: type[Step], value: str, scenario: Scenario) -> Offers:
    if "{" not in value:
        return _values(kind, [*kind.short, ""][min(value.count(","), len(kind.short))], scenario)
    if field := re.search(r"(\w+): *$", value):
        return _values(kind, field[1], scenario)
    return _fields(kind, without=[*re.findall(r"(\w+):", value), *kind.beside])


def _in_expression(text: str, scenario: Scenario, seen: Mapping[str, Any]) -> Offers:
    language = scenario.language
    call = re.search(r"(\w+)\(((?:[^()]|\([^()]*\))*)$", text)
    read = language.reads.get(call[1]) if call else None
    if text.count("'") % 2:
        field = re.search(r"(\w+) *= *'$", text)
        return _values(read, field[1], scenario) if read and field else {}
    if path := re.search(r"([\w.]+)\.$", text):
        names = path[1].split(".")
        if names[0] in language.sides and not (names := names[1:]):
            return _described(language.reads)
        value: Any = {**seen, **scenario.variables}
        for name in names:
            value = value.get(name) if isinstance(value, Mapping) else None
        return _plain(value if isinstance(value, Mapping) else getattr(value, "_fields", ()))
    if text.rstrip().endswith("|"):
        return _described(FILTERS)
    names_here = {**_plain(reserved_names(language)), **_described(language.reads)}
    names_here |= dict.fromkeys(scenario.variables, "a var")
    if call and read and text.rstrip().endswith(("(", ",")):
        return {**_fields(read, without=re.findall(r"(\w+) *=", call[2])), **names_here}
    return names_here


def _fields(kind: type[Word], without: list[str]) -> Offers:
    parsers = kind.parsers().items()
    return {
        key: each.described for key, each in parsers if key.isidentifier() and key not in without
    }


def _values(kind: type[Word], field: str, scenario: Scenario) -> Offers:
    parser = kind.parsers().get(field)
    return _plain([*fixed_words(parser), *_content(field, scenario)] if parser else ())


def _content(field: str, scenario: Scenario) -> Iterator[str]:
    if scenario.language.game == DEFAULT_GAME:
        from tmlrun.games.tmodloader.values.content import ContentKind, vanilla_names

        for kind in get_args(ContentKind):
            yield from sorted(vanilla_names(kind).values()) if kind == field else ()


def _plain(words: Iterable[str]) -> Offers:
    return dict.fromkeys(words, "")


def _described(documented: Mapping[str, object]) -> Offers:
    return {key: summary_of(each) for key, each in documented.items()}
