"""This module holds the shape language, in which every game declares its results and replies.

One shape gives a result's documentation, tells `tmlrun check` its fields, and validates the game's
reply. It is written like the data that it describes:

    0, "" or False        any number, any text, or true or false
    Point(0, 0)           a named tuple, which arrives as a list
    OneOf(…)              text from a known set, as is any other `NameSet`
    [shape]               a list whose items have that shape
    {"field": shape}      a mapping; a field may be absent or null unless its name ends in `!`
    {}                    a mapping with any fields
    ANY                   any value, which is left as it is
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema

from tmlrun.problems import suggest
from tmlrun.recipe.nodes import Invalid
from tmlrun.values import KnownName, Rows, kind_of

Shape: TypeAlias = Any
Record: TypeAlias = dict[str, Any]

ANY: Shape = None

_NUMBER = core_schema.union_schema(
    [core_schema.int_schema(strict=True), core_schema.float_schema(strict=True)],
    custom_error_type="float_type",
)
# Unlike `str_schema`, this accepts half of a surrogate pair, which .NET text may hold.
_TEXT = core_schema.custom_error_schema(core_schema.is_instance_schema(str), "string_type")
_EXPECTED_KINDS = {
    "bool_type": "true or false",
    "float_type": "a number",
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "a mapping",
}


class NameSet(ABC):
    """A `NameSet` is the shape of text from a known set, so that a mistyped name is an error."""

    @abstractmethod
    def check(self, name: str, /) -> object:
        """Raises `Invalid` if the name is not in the set."""


@dataclass(frozen=True, slots=True)
class OneOf(NameSet):
    """A `OneOf` is the shape of text that is one of a few fixed words."""

    called: str
    """What messages call one of the words, such as "a holiday"."""
    words: tuple[str, ...]
    or_modded: bool = False
    """Whether any `Mod/Name` is accepted too."""

    def check(self, word: str) -> None:
        if word not in self.words and not (self.or_modded and "/" in word):
            raise Invalid(f'"{word[:80]}" is not {self.called}', suggest(word, self.words))


class OpenMapping(Record):
    """An `OpenMapping` is a mapping's shape on which `tmlrun check` accepts unlisted fields too."""


def texts(names: str) -> Record:
    """Returns the shape of a mapping whose fields, named with spaces between, hold text."""
    return dict.fromkeys(names.split(), "")


def numbers(names: str) -> Record:
    """Returns the shape of a mapping whose fields, named with spaces between, hold numbers."""
    return dict.fromkeys(names.split(), 0)


def flags(names: str) -> Record:
    """Returns the shape of a mapping whose fields, named with spaces between, are true or false."""
    return dict.fromkeys(names.split(), False)


def fields_of(shape: Record) -> Record:
    """Returns the shapes of a mapping's fields by name, without any `!` at their ends."""
    return {name.rstrip("!"): field for name, field in shape.items()}


def allow_unlisted_fields(shape: Shape) -> Shape:
    """Returns a copy of the shape in which every mapping, at any depth, is an `OpenMapping`."""
    if isinstance(shape, dict):
        return OpenMapping({name: allow_unlisted_fields(field) for name, field in shape.items()})
    return [allow_unlisted_fields(shape[0])] if isinstance(shape, list) else shape


def describe_shape(shape: Shape) -> str:
    """Lists a shape's fields in words for the reference, or returns "" if it has none."""
    if isinstance(shape, list):
        row = describe_shape(shape[0])
        return f"rows of {row}" if row else ""
    if not isinstance(shape, dict) or not shape:
        return ""
    parts = []
    for name, field in fields_of(shape).items():
        inner = describe_shape(field)
        parts.append(f"`{name}` ({inner})" if inner else f"`{name}`")
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


class ShapeValidator:
    """A `ShapeValidator` checks a game's replies against shapes, and makes their values strict.

    Text from a `NameSet` becomes a `KnownName`, and a list becomes `Rows`, so that a mistyped name
    or field in a recipe is an error even when nothing matches. A subclass adapts this to one
    protocol by overriding the `convert_…` methods.
    """

    def __init__(self, make_error: Callable[[str], Exception]) -> None:
        self._make_error = make_error
        self._validators: dict[str, SchemaValidator] = {}
        self.reported_names: dict[NameSet, set[str]] = defaultdict(set)

    def validate(self, value: Any, shape: Shape, label: str = "the reply") -> Any:
        """Returns the value made strict, or raises an error that says where it breaks the shape."""
        # A shape is compiled at its first use. It can't be hashed, so its text is the key.
        if (key := repr(shape)) not in self._validators:
            self._validators[key] = SchemaValidator(self.build_schema(shape))
        try:
            return self._validators[key].validate_python(value)
        except ValidationError as error:
            raise self._make_error(self._describe_error(error, label)) from None

    def make_sample(self, shape: Shape) -> Any:
        """Returns a strict value of the shape that has all of its fields, with empty values."""
        if isinstance(shape, NameSet):
            return self.convert_name("", shape)
        if isinstance(shape, list):
            return Rows([], self.make_sample(shape[0]))
        if isinstance(shape, dict):
            return {name: self.make_sample(field) for name, field in fields_of(shape).items()}
        return shape

    def convert_name(self, text: str, names: NameSet) -> KnownName:
        """Returns reported text as a name that may be compared only with others of its set."""
        if text:
            self.reported_names[names].add(text)
        return KnownName(text, partial(self.check_name, names))

    def check_name(self, names: NameSet, name: str) -> None:
        """Raises `Invalid` unless the name is in the set, or the game has itself reported it."""
        if name not in self.reported_names[names]:
            names.check(name)

    def convert_list(self, items: list[Any], sample: Any) -> list[Any]:
        return Rows(items, sample)

    def convert_mapping(self, given: Record, fields: Record, validate: Callable[..., Any]) -> Any:
        """Returns a reply's mapping with only the listed `fields`, as `validate` gives them."""
        return validate(given) if fields else given

    def spell_field(self, name: str) -> str:
        """Returns a field's name as the game spells it, for error messages."""
        return name

    def build_schema(self, shape: Shape) -> CoreSchema:
        """Compiles a shape into the pydantic schema that validates and converts its values."""
        after = core_schema.no_info_after_validator_function
        match shape:
            case bool():
                return core_schema.bool_schema(strict=True)
            case int() | float():
                return _NUMBER
            case str():
                return _TEXT
            case NameSet():
                return after(partial(self.convert_name, names=shape), _TEXT)
            case tuple():
                parts = core_schema.tuple_schema([self.build_schema(part) for part in shape])
                return after(lambda values: type(shape)(*values), parts)
            case [item]:
                items = core_schema.list_schema(self.build_schema(item), strict=True)
                return after(partial(self.convert_list, sample=self.make_sample(item)), items)
            case dict():
                return self._build_mapping_schema(shape)
        return core_schema.any_schema()

    def _build_mapping_schema(self, shape: Record) -> CoreSchema:
        """Returns the pydantic schema that validates a mapping of this shape."""
        fields, schemas = fields_of(shape), {}
        for name, field in fields.items():
            schema, required = self.build_schema(field), f"{name}!" in shape
            if not required:
                schema = core_schema.nullable_schema(schema)
            schemas[name] = core_schema.typed_dict_field(schema, required=required)

        def convert(given: Any, validate: Callable[..., Any]) -> Any:
            if isinstance(given, dict):
                return self.convert_mapping(given, fields, validate)
            return validate(given)

        mapping = core_schema.typed_dict_schema(schemas)
        return core_schema.no_info_wrap_validator_function(convert, mapping)

    def _describe_error(self, error: ValidationError, label: str) -> str:
        """Words pydantic's first complaint as, for example, "gold is text, not a number"."""
        first = error.errors()[0]
        places = [label]
        for key in first["loc"]:
            place = self.spell_field(key) if isinstance(key, str) else f"an item of {places[-1]}"
            places.append(place)
        if first["type"] == "missing":
            return f"{places[-2]} lacks {places[-1]}"
        if expected := _EXPECTED_KINDS.get(first["type"]):
            return f"{places[-1]} is {kind_of(first['input'])}, not {expected}"
        return f"{places[-1]} is malformed: {first['msg']}"
