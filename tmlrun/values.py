"""The values that recipes compute with: JSON's, and a few that know more about themselves."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self


class CutList(list[Any]):
    """A list that may lack entries, so that it can't be counted or searched as if whole."""

    def __init__(self, items: Iterable[Any], why: str) -> None:
        super().__init__(items)
        self.why = why


class Lines(list[str]):
    """Lines of text. `'x' in lines` searches inside each of them."""


class CutLines(CutList, Lines):
    """Lines of which some may be missing."""


class Rows(list[Any]):
    """Items of one shape. The sample catches a mistyped field even when there are no rows."""

    def __init__(self, rows: Iterable[Any], sample: Any) -> None:
        super().__init__(rows)
        self.sample = sample


class ModData(dict[str, Any]):
    """What a mod has saved. The mod chooses the fields, and may leave one out by mistake."""


class Counts(dict[str, Any]):
    """Numbers by name. A name that is absent counts 0, unless `resolve` raises for it."""

    def __init__(self, counts: Mapping[str, Any], resolve: Callable[[str], str]) -> None:
        super().__init__(counts)
        self.resolve = resolve

    def __missing__(self, name: str) -> Any:
        return self.get(self.resolve(name), 0)


class KnownName(str):
    """Text from a closed set. `check` raises for text that it could never be equal to."""

    check: Callable[[str], None]

    def __new__(cls, text: str, check: Callable[[str], None]) -> Self:
        name = super().__new__(cls, text)
        name.check = check
        return name


class Spelled:
    """A number that remembers how it was typed (`1.10`, `0123`), for when it is used as text."""

    spelling: str


class SpelledInt(Spelled, int):
    pass


class SpelledFloat(Spelled, float):
    pass


def spellings(values: Mapping[str, object]) -> dict[str, str]:
    """How those numbers were typed that JSON would spell otherwise."""
    numbers = {name: value for name, value in values.items() if isinstance(value, Spelled)}
    return {name: each.spelling for name, each in numbers.items() if each.spelling != repr(each)}


def kind_of(value: object) -> str:
    """The kind as messages name it. Only values of one kind can be compared."""
    match value:
        case None:
            return "nothing"
        case bool():
            return "true or false"
        case int() | float():
            return "a number"
        case str():
            return "text"
        case list() | tuple():
            return "a list"
        case _:
            return "a mapping"


def as_text(value: object) -> str:
    if isinstance(value, Spelled):
        return value.spelling
    if isinstance(value, str):
        return str(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return ",".join(map(as_text, value))
    return json.dumps(value, ensure_ascii=False)


def show(value: object, width: int = 200) -> str:
    """A value for a message: text in quotes, and nothing longer than `width`."""
    text = "none" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= width else text[: width - 1] + "…"
