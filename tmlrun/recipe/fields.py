"""Pydantic models that read YAML nodes, so that every error has a place and a fix."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import CoreSchema, core_schema

from tmlrun.problems import Problem, either, suggest
from tmlrun.recipe import limits
from tmlrun.recipe.nodes import (
    Computed,
    Invalid,
    Map,
    Node,
    NotYetKnown,
    Scalar,
    Seq,
    is_empty,
    opened,
    typed,
    value_of,
)
from tmlrun.values import CutList, as_text, show

T = TypeVar("T")
Source = TypeVar("Source")
Schema = dict[str, Any]

TEMPLATE_SCHEMA: Schema = {"type": "string", "pattern": r"\{\{"}
_SWITCH_WORDS = frozenset(
    {"true", "t", "yes", "y", "on", "1"}
    | {"false", "f", "no", "n", "off", "0", "nope", "not", "never", "none", "null", "nil", "n/a"}
)


@dataclass(frozen=True, eq=False)
class Parsed:
    """Annotates a field with how to read it, and how editors and the reference describe it."""

    parse: Callable[[Node], Any]
    described: str
    schema: Schema | Callable[[], Schema]
    model: "type[Fields] | None" = None
    """The model of its mapping spelling, whose fields the reference lists."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self.parse)

    def json_schema(self) -> Schema:
        return self.schema() if callable(self.schema) else self.schema


class Fields(BaseModel):
    """A mapping in a recipe."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    key: ClassVar[str]
    """What messages call it."""
    short: ClassVar[tuple[str, ...]] = ()
    """The fields that a value fills when it is no mapping: `spawn: 1,25`."""
    only_short: ClassVar[bool] = False
    """Its value is always its one short field, even when that is a mapping."""

    @classmethod
    def field_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def shape(cls, node: Node) -> Map:
        """The mapping that any spelling of the value stands for."""
        if cls.only_short:
            return Map(node.span, {cls.short[0]: node})
        node = opened(node)
        if isinstance(node, Map):
            return node
        if is_empty(node):
            return Map(node.span)
        if len(cls.short) == 1:
            return Map(node.span, {cls.short[0]: node})
        parts = listed(node)
        if len(parts) > len(cls.short):
            takes = ",".join(cls.short) or ", ".join(f"{key}: …" for key in cls.field_keys())
            takes = takes if cls.short or not takes else f"{{{takes}}}"
            example = getattr(cls, "example", "").partition("\n")[0]
            advice = f"write `{example}`" if example else ""
            raise Invalid(f"`{cls.key}` takes {takes or 'no value'}", advice, node.span)
        return Map(node.span, dict(zip(cls.short, parts, strict=False)))

    @classmethod
    def read(cls, node: Node) -> Self:
        """Raises Invalid with every problem, else NotYetKnown if a template is left in it."""
        return cls.read_mapping(cls.shape(node))

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        keys = cls.field_keys()
        unknown = [cls.unknown_key(key, mapping) for key in mapping.entries if key not in keys]
        try:
            model = cls.model_validate(mapping.entries)
        except ValidationError as error:
            problems = unknown + list(cls._problems(error, mapping, bool(unknown)))
            raise (Invalid.of(problems) if problems else NotYetKnown()) from None
        if unknown:
            raise Invalid.of(unknown)
        model.cross_check(mapping)
        return model

    @classmethod
    def unknown_key(cls, key: str, mapping: Map) -> Problem:
        advice = suggest(key, cls.field_keys()) or "it takes no value"
        return Problem(f'`{cls.key}` has no key "{key}"', advice, mapping.key_span(key))

    @classmethod
    def _problems(cls, error: ValidationError, mapping: Map, mistyped: bool) -> Iterator[Problem]:
        for detail in error.errors(include_url=False):
            cause = detail.get("ctx", {}).get("error")
            if isinstance(cause, Invalid):
                yield from cause.problems
            elif detail["type"] == "missing" and not mistyped:
                key = str(detail["loc"][0])
                advice = f"give {cls.parsers()[key].described}"
                if key in getattr(cls, "beside", ()) or key == "steps":
                    advice = f"add a line `{key}:` with {cls.parsers()[key].described}"
                yield Problem(f"`{cls.key}` needs `{key}`", advice, mapping.span)
            elif cause is not None and not isinstance(cause, NotYetKnown):
                raise cause

    @classmethod
    def parsers(cls) -> dict[str, Parsed]:
        return {
            field.alias or name: next(
                extra
                for extra in (*field.metadata, *_optional_metadata(field.annotation))
                if isinstance(extra, Parsed)
            )
            for name, field in cls.model_fields.items()
        }

    @classmethod
    def json_schema(cls) -> Schema:
        """The schema of the mapping spelling."""
        parsers = cls.parsers()
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        return {
            "type": "object",
            "properties": {
                key: {**parsers[key].json_schema(), "description": field.description or ""}
                for key, field in fields.items()
            },
            "required": [key for key, field in fields.items() if field.is_required()],
            "additionalProperties": False,
        }

    def cross_check(self, source: Map) -> None:
        """Raise Invalid for fields that are each right but don't go together."""


def _optional_metadata(annotation: Any) -> Iterator[Any]:
    for member in getattr(annotation, "__args__", ()):
        yield from getattr(member, "__metadata__", ())


def each(parse: Callable[[Source], T], nodes: Iterable[Source]) -> list[T]:
    """Parses them all, so that one bad item doesn't hide the next."""
    results, problems, pending = [], [], False
    for node in nodes:
        try:
            results.append(parse(node))
        except Invalid as error:
            problems += error.problems
            if len(problems) > limits.PROBLEMS:
                break
        except NotYetKnown:
            pending = True
    if problems or pending:
        raise Invalid.of(problems) if problems else NotYetKnown
    return results


def wrong(node: Node, expected: str, advice: str = "") -> Invalid:
    node = opened(node)
    if is_empty(node):
        return Invalid(f"{expected} is missing here", advice, node.span)
    if isinstance(node, Scalar) and not node.text.strip():
        return Invalid(f"this is empty, and must be {expected}", advice, node.span)
    if isinstance(node, Scalar):
        return Invalid(f"{show(node.text, 80)} is not {expected}", advice, node.span)
    found = "a list" if isinstance(node, Seq) else "a mapping"
    return Invalid(f"this is {found}, not {expected}", advice, node.span)


def scalar(node: Node, expected: str, advice: str = "") -> Scalar:
    node = opened(node)
    if not isinstance(node, Scalar) or not node.text.strip():
        raise wrong(node, expected, advice)
    return node


def mapping(node: Node, expected: str, advice: str = "") -> Map:
    node = opened(node)
    if not isinstance(node, Map):
        raise wrong(node, expected, advice)
    return node


def listed(node: Node) -> list[Node]:
    """The items of `[a, b]` or of `a,b`."""
    node = opened(node)
    if isinstance(node, Scalar):
        return list(node.split())
    if isinstance(node, Seq) and not node.items:
        raise Invalid("this list is empty", "fill it in, or leave it out", node.span)
    return node.items if isinstance(node, Seq) else [node]


def text(node: Node) -> str:
    advice = {Map: 'text that holds ": " needs quotes', Seq: "text in [ ] needs quotes"}.get(
        type(node), ""
    )
    found = scalar(node, "text", advice or "write some, or leave this out")
    if found.value is None:
        raise wrong(found, "text", f'put it in quotes to mean the word: "{found.text}"')
    return found.text


def _shown(node: Node) -> str:
    """Text for a person to read, which may be any computed value."""
    if not isinstance(node, Computed):
        return text(node)
    if isinstance(node.value, CutList):
        return f"{as_text(node.value)} (incomplete: {node.value.why})"
    return show(node.value) if node.value in (None, "") else as_text(node.value)


def worded(key: str, wanted: str) -> Parsed:
    """Text whose mere presence switches something on, so that `no` would mean yes."""

    def parse(node: Node) -> str:
        found = text(node)
        word = found.strip(" .!").casefold()
        # A test is skipped because it is "disabled", but an `xfail` that is disabled is off.
        if word in _SWITCH_WORDS or (key, word) == ("xfail", "disabled"):
            raise Invalid(
                f"`{key}` takes text, and {show(found)} reads as true or false",
                f"give {wanted}, or leave `{key}` out",
                node.span,
            )
        return found

    return Parsed(parse, "text", {"type": ["string", "number"]})


def flag(node: Node) -> bool:
    value = scalar(node, "true or false").value
    if not isinstance(value, bool):
        raise wrong(node, "true or false", "write true or false, without quotes")
    return value


def integer(node: Node, low: int, high: int, expected: str = "a whole number") -> int:
    advice = f"use a whole number from {low:,} to {high:,}"
    value = typed(scalar(node, expected, advice).text)
    if isinstance(value, bool) or not isinstance(value, int | float) or value != int(value):
        raise wrong(node, expected, advice)
    if not low <= value <= high:
        raise Invalid(f"{value} is outside the limit for {expected}", advice, node.span)
    return int(value)


def whole_number(low: int, high: int, expected: str = "a count") -> Parsed:
    return Parsed(
        lambda node: integer(node, low, high, expected),
        f"a whole number from {low:,} to {high:,}",
        {"anyOf": [{"type": "integer", "minimum": low, "maximum": high}, TEMPLATE_SCHEMA]},
    )


def number(low: float, high: float) -> Parsed:
    described = f"a number from {low:g} to {high:g}"

    def parse(node: Node) -> float:
        value = typed(scalar(node, described).text)
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise wrong(node, described)
        if not low <= value <= high:
            raise wrong(node, described)
        return float(value)

    bounded = {"type": "number", "minimum": low, "maximum": high}
    return Parsed(parse, described, {"anyOf": [bounded, TEMPLATE_SCHEMA]})


def one_of(expected: str, *words: str) -> Parsed:
    """A fixed word, in any case."""
    described = either(words)

    def parse(node: Node) -> str:
        word = scalar(node, expected, f"use {described}").text.strip().lower()
        if word not in words:
            raise wrong(node, expected, f"use {described}")
        return word

    any_case = "|".join(re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", w) for w in words)
    others = {"type": "string", "pattern": rf"^({any_case})$|\{{\{{"}
    return Parsed(parse, described, {"anyOf": [{"enum": list(words)}, others]})


def list_of(item: Parsed, described: str) -> Parsed:
    """A list, or one item on its own."""

    def parse(node: Node) -> tuple[Any, ...]:
        node = opened(node)
        return tuple(each(item.parse, node.items if isinstance(node, Seq) else [node]))

    def schema() -> Schema:
        return {"anyOf": [{"type": "array", "items": item.json_schema()}, item.json_schema()]}

    return Parsed(parse, described, schema)


def nested(model: type[Fields]) -> Parsed:
    return Parsed(model.read, f"{{{', '.join(model.field_keys())}}}", model.json_schema, model)


TEXT = Parsed(text, "text", {"type": ["string", "number", "boolean"]})
Text = Annotated[str, TEXT]
Shown = Annotated[str, Parsed(_shown, "text", TEXT.schema)]
Texts = Annotated[tuple[str, ...], list_of(TEXT, "a list of texts")]
Flag = Annotated[
    bool, Parsed(flag, "true or false", {"anyOf": [{"type": "boolean"}, TEMPLATE_SCHEMA]})
]
Values = Annotated[
    dict[str, Any],
    Parsed(
        lambda node: value_of(mapping(node, "a mapping", "write {name: value}")),
        "names with their values",
        {"type": "object"},
    ),
]
