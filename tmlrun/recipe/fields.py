"""This module reads YAML nodes into pydantic models, so that every error has a place and a fix."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, core_schema

from tmlrun.problems import Problem, join_with_or, suggest
from tmlrun.recipe import limits, nodes
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, NotYetKnown, Scalar, Seq
from tmlrun.values import CutList, as_text, format_value, kind_of

T = TypeVar("T")
Source = TypeVar("Source")
Schema = dict[str, Any]

TEMPLATE_SCHEMA: Schema = {"type": "string", "pattern": r"\{\{"}
TICKS_PER_SECOND = 60
_LONGEST_SECONDS = 7 * 24 * 3600
_UNIT_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}
_DURATION_FORMS = "250ms, 2s, 5m, 120 ticks or a number of seconds"
_DURATION = re.compile(r"(\d{1,12}(?:\.\d*)?|\.\d+) *(ms|s|m|h|ticks?|)", re.ASCII)
_YES_OR_NO = re.compile("true|t|yes|y|on|1|false|f|no|n|off|0|nope|not|never|none|null|nil|n/a")


@dataclass(frozen=True, eq=False)
class FieldType:
    """A `FieldType` annotates a field with its parser, its description and its JSON Schema."""

    parse: Callable[[Node], Any]
    description: str
    schema: Schema | Callable[[], Schema]
    model: "type[Fields] | None" = None
    """The model of the value when it is written as a mapping; the reference lists its fields."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self.parse)

    def json_schema(self) -> Schema:
        return self.schema() if callable(self.schema) else self.schema


class Fields(BaseModel):
    """This is the base of every model that is read from a mapping in a recipe or in settings."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    key: ClassVar[str]
    """Its name, in recipes and in messages."""
    short: ClassVar[tuple[str, ...]] = ()
    """The fields that a value fills, in order, when it is not a mapping: `spawn: 1,25`."""
    only_short: ClassVar[bool] = False
    """Whether the value always fills its one short field, even when it is a mapping."""

    @classmethod
    def fields_by_key(cls) -> dict[str, FieldInfo]:
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @classmethod
    def field_keys(cls) -> list[str]:
        return list(cls.fields_by_key())

    @classmethod
    def field_types(cls) -> dict[str, FieldType]:
        types = {}
        for key, field in cls.fields_by_key().items():
            extras = list(field.metadata)
            # In `Annotated[…] | None`, pydantic leaves the metadata on the member.
            for member in get_args(field.annotation):
                extras += getattr(member, "__metadata__", ())
            types[key] = next(extra for extra in extras if isinstance(extra, FieldType))
        return types

    @classmethod
    def to_mapping(cls, node: Node) -> Map:
        """Converts any short form of the value, such as `Zombie,2`, to its mapping of fields."""
        if cls.only_short:
            return Map(node.span, {cls.short[0]: node})
        node = nodes.expand_computed(node)
        if isinstance(node, Map):
            return node
        if nodes.is_null(node):
            return Map(node.span)
        parts = [node] if len(cls.short) == 1 else split_items(node)
        if len(parts) > len(cls.short):
            keys = ", ".join(f"{key}: …" for key in cls.field_keys())
            takes = ",".join(cls.short) or (f"{{{keys}}}" if keys else "no value")
            example = getattr(cls, "example", "").partition("\n")[0]
            advice = f"write `{example}`" if example else ""
            raise Invalid(f"`{cls.key}` takes {takes}", advice, node.span)
        return Map(node.span, dict(zip(cls.short, parts, strict=False)))

    @classmethod
    def read(cls, node: Node) -> Self:
        """Parses the model from a node in any of its forms, and raises as `read_mapping` does."""
        return cls.read_mapping(cls.to_mapping(node))

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        """Parses the model. Raises Invalid with every problem, else NotYetKnown for a template."""
        unknown = mapping.without(*cls.field_keys()).entries
        problems = [cls.unknown_key_problem(key, mapping) for key in unknown]
        try:
            model = cls.model_validate(mapping.entries)
        except ValidationError as error:
            for detail in error.errors(include_url=False):
                cause = detail.get("ctx", {}).get("error")
                if isinstance(cause, Invalid):
                    problems += cause.problems
                # An unknown key is most likely the missing one, mistyped.
                elif detail["type"] == "missing" and not unknown:
                    problems.append(cls._missing_key_problem(str(detail["loc"][0]), mapping))
                elif cause is not None and not isinstance(cause, NotYetKnown):
                    raise cause from None
            raise (Invalid.of(problems) if problems else NotYetKnown()) from None
        if unknown:
            raise Invalid.of(problems)
        model.cross_check(mapping)
        return model

    @classmethod
    def unknown_key_problem(cls, key: str, mapping: Map) -> Problem:
        advice = suggest(key, cls.field_keys()) or "it takes no value"
        return Problem(f'`{cls.key}` has no key "{key}"', advice, mapping.key_span(key))

    @classmethod
    def _missing_key_problem(cls, key: str, mapping: Map) -> Problem:
        wanted = cls.field_types()[key].description
        has_own_line = key == "steps" or key in getattr(cls, "beside", ())
        advice = f"add a line `{key}:` with {wanted}" if has_own_line else f"give {wanted}"
        return Problem(f"`{cls.key}` needs `{key}`", advice, mapping.span)

    @classmethod
    def json_schema(cls) -> Schema:
        fields, types = cls.fields_by_key(), cls.field_types()
        return {
            "type": "object",
            "properties": {
                key: types[key].json_schema() | {"description": field.description or ""}
                for key, field in fields.items()
            },
            "required": [key for key, field in fields.items() if field.is_required()],
            "additionalProperties": False,
        }

    def cross_check(self, source: Map) -> None:
        """Raises Invalid, in a subclass, for fields that are each valid but don't go together."""


def parse_each(parse: Callable[[Source], T], items: Iterable[Source]) -> list[T]:
    """Applies `parse` to every item, and raises one Invalid with the problems of all of them."""
    results, problems, has_unknown = [], [], False
    for item in items:
        try:
            results.append(parse(item))
        except Invalid as error:
            problems += error.problems
            if len(problems) > limits.PROBLEMS:
                break
        except NotYetKnown:
            has_unknown = True
    if problems or has_unknown:
        raise Invalid.of(problems) if problems else NotYetKnown
    return results


def wrong_value_error(node: Node, expected: str, advice: str = "") -> Invalid:
    node = nodes.expand_computed(node)
    if not isinstance(node, Scalar):
        message = f"this is {'a list' if isinstance(node, Seq) else 'a mapping'}, not {expected}"
    elif node.value is None:
        message = f"{expected} is missing here"
    elif not node.text.strip():
        message = f"this is empty, and must be {expected}"
    else:
        message = f"{format_value(node.text, 80)} is not {expected}"
    return Invalid(message, advice, node.span)


def require_scalar(node: Node, expected: str, advice: str = "") -> Scalar:
    """Returns the node as a scalar that is not blank, or raises Invalid."""
    node = nodes.expand_computed(node)
    if not isinstance(node, Scalar) or not node.text.strip():
        raise wrong_value_error(node, expected, advice)
    return node


def require_mapping(node: Node, expected: str, advice: str = "") -> Map:
    node = nodes.expand_computed(node)
    if not isinstance(node, Map):
        raise wrong_value_error(node, expected, advice)
    return node


def split_items(node: Node) -> list[Node]:
    """Returns the items of `[a, b]` or of `a,b`. Raises Invalid for an empty list."""
    node = nodes.expand_computed(node)
    if isinstance(node, Scalar):
        return list(node.split())
    if isinstance(node, Seq) and not node.items:
        raise Invalid("this list is empty", "fill it in, or leave it out", node.span)
    return node.items if isinstance(node, Seq) else [node]


def parse_text(node: Node) -> str:
    """Returns a scalar's text as it was typed. Raises Invalid for a null, a list or a mapping."""
    needs_quotes = {Map: 'text that holds ": " needs quotes', Seq: "text in [ ] needs quotes"}
    advice = needs_quotes.get(type(node), "write some, or leave this out")
    found = require_scalar(node, "text", advice)
    if found.value is None:
        raise wrong_value_error(found, "text", f'put it in quotes to mean the word: "{found.text}"')
    return found.text


def _parse_display_text(node: Node) -> str:
    """Returns the node's text, or any computed value formatted for a person to read."""
    if not isinstance(node, Computed):
        return parse_text(node)
    if isinstance(node.value, CutList):
        return f"{as_text(node.value)} (incomplete: {node.value.why})"
    return format_value(node.value) if node.value in (None, "") else as_text(node.value)


def parse_flag(node: Node) -> bool:
    value = require_scalar(node, "true or false").value
    if not isinstance(value, bool):
        raise wrong_value_error(node, "true or false", "write true or false, without quotes")
    return value


def parse_integer(node: Node, low: int, high: int, expected: str = "a whole number") -> int:
    advice = f"use a whole number from {low:,} to {high:,}"
    value = nodes.parse_unquoted(require_scalar(node, expected, advice).text)
    if kind_of(value) != "a number" or value != int(value):
        raise wrong_value_error(node, expected, advice)
    if not low <= value <= high:
        raise Invalid(f"{value} is outside the limit for {expected}", advice, node.span)
    return int(value)


def whole_number(low: int, high: int, expected: str = "a count") -> FieldType:
    return FieldType(
        lambda node: parse_integer(node, low, high, expected),
        f"a whole number from {low:,} to {high:,}",
        {"anyOf": [{"type": "integer", "minimum": low, "maximum": high}, TEMPLATE_SCHEMA]},
    )


def number(low: float, high: float) -> FieldType:
    described = f"a number from {low:g} to {high:g}"

    def parse_number(node: Node) -> float:
        value = nodes.parse_unquoted(require_scalar(node, described).text)
        if kind_of(value) != "a number" or not low <= value <= high:
            raise wrong_value_error(node, described)
        return float(value)

    schema = {"type": "number", "minimum": low, "maximum": high}
    return FieldType(parse_number, described, {"anyOf": [schema, TEMPLATE_SCHEMA]})


def non_boolean_text(key: str, wanted: str) -> FieldType:
    """Returns the type of a text field that refuses words such as `no`, which would turn it on."""

    def parse_non_boolean(node: Node) -> str:
        text = parse_text(node)
        word = text.strip(" .!").casefold()
        # A test is skipped because it is "disabled", but an `xfail` that is disabled is off.
        if _YES_OR_NO.fullmatch(word) or (key, word) == ("xfail", "disabled"):
            message = f"`{key}` takes text, and {format_value(text)} reads as true or false"
            raise Invalid(message, f"give {wanted}, or leave `{key}` out", node.span)
        return text

    return FieldType(parse_non_boolean, "text", {"type": ["string", "number"]})


def one_of(expected: str, *words: str) -> FieldType:
    """Returns the type of a field that takes one of these words, in upper or lower case."""
    described = join_with_or(words)

    def parse_choice(node: Node) -> str:
        word = require_scalar(node, expected, f"use {described}").text.strip().lower()
        if word not in words:
            raise wrong_value_error(node, expected, f"use {described}")
        return word

    # A pattern in JSON Schema has no flag to ignore case.
    any_case = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", "|".join(words))
    others = {"type": "string", "pattern": rf"^({any_case})$|\{{\{{"}
    return FieldType(parse_choice, described, {"anyOf": [{"enum": list(words)}, others]})


def list_of(item: FieldType, described: str) -> FieldType:
    """Returns the type of a field that takes a list of such items, or one item alone."""

    def parse_list(node: Node) -> tuple[Any, ...]:
        node = nodes.expand_computed(node)
        return tuple(parse_each(item.parse, node.items if isinstance(node, Seq) else [node]))

    def list_schema() -> Schema:
        return {"anyOf": [{"type": "array", "items": item.json_schema()}, item.json_schema()]}

    return FieldType(parse_list, described, list_schema)


def nested(model: type[Fields]) -> FieldType:
    return FieldType(model.read, f"{{{', '.join(model.field_keys())}}}", model.json_schema, model)


@dataclass(frozen=True)
class TimeLength:
    """A `TimeLength` is a duration that a recipe gives in a unit of time or in the game's ticks."""

    seconds: float
    ticks: int | None
    """It is set if the duration was written in ticks, which are then counted in the game."""
    text: str

    def __str__(self) -> str:
        return self.text

    @property
    def in_ticks(self) -> int:
        """Returns it in the game's ticks, of which any length above zero has at least one."""
        return self.ticks or (max(1, round(self.seconds * TICKS_PER_SECOND)) if self.seconds else 0)


def _duration_field(*, may_be_zero: bool) -> FieldType:

    def parse_duration(node: Node) -> TimeLength:
        text = require_scalar(node, "a duration", f"use {_DURATION_FORMS}").text.strip()
        if not (found := _DURATION.fullmatch(text.lower())):
            raise wrong_value_error(node, "a duration", f"use {_DURATION_FORMS}")
        amount, unit = float(found[1]), found[2]
        if unit in _UNIT_SECONDS:
            length = TimeLength(amount * _UNIT_SECONDS[unit], None, text if unit else f"{text}s")
        elif amount.is_integer():
            length = TimeLength(amount / TICKS_PER_SECOND, int(amount), text)
        else:
            raise wrong_value_error(node, "a whole number of ticks")
        if length.seconds > _LONGEST_SECONDS or not (length.seconds or may_be_zero):
            raise wrong_value_error(node, "a usable duration", "use more than 0 and at most 168h")
        return length

    schema = {"type": ["string", "number"], "minimum": 0, "pattern": r"^[\d.]+ *[a-zA-Z]*$|\{\{"}
    return FieldType(parse_duration, f"a duration: {_DURATION_FORMS}", schema)


def _parse_mapping_to_dict(node: Node) -> Any:
    return nodes.value_of(require_mapping(node, "a mapping", "write {name: value}"))


TEXT = FieldType(parse_text, "text", {"type": ["string", "number", "boolean"]})
_FLAG = FieldType(parse_flag, "true or false", {"anyOf": [{"type": "boolean"}, TEMPLATE_SCHEMA]})
_VALUES = FieldType(_parse_mapping_to_dict, "names with their values", {"type": "object"})
Text = Annotated[str, TEXT]
DisplayText = Annotated[str, FieldType(_parse_display_text, "text", TEXT.schema)]
Flag = Annotated[bool, _FLAG]
Values = Annotated[dict[str, Any], _VALUES]
Duration = Annotated[TimeLength, _duration_field(may_be_zero=False)]
DurationOrZero = Annotated[TimeLength, _duration_field(may_be_zero=True)]
