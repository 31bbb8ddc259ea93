"""This module defines the keys at the top of a recipe."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from tmlrun.recipe import fields
from tmlrun.recipe.fields import Duration, Fields, FieldType, Text, TimeLength
from tmlrun.recipe.nodes import Node

DEFAULT_GAME = "tmodloader"
MAX_SEED = 2**31 - 1
_REQUIREMENT = r"(\w[\w.-]{0,99}?) *(?:(>=|==) *(\d{1,9}(?:\.\d{1,9}){0,3}))?"


@dataclass(frozen=True)
class ModRequirement:
    name: str
    sign: str | None = None
    version: str | None = None

    def accepts(self, version: str) -> bool:
        if self.version is None:
            return True
        found, wanted = version_key(version), version_key(self.version)
        return found >= wanted if self.sign == ">=" else found == wanted

    def __str__(self) -> str:
        return f"{self.name}{self.sign or ''}{self.version or ''}"


def version_key(version: str) -> list[int]:
    """Returns a key that sorts versions by their numbers, so that 1.2 equals 1.2.0."""
    return [*map(int, version.split(".")), 0, 0, 0][:4]


def _parse_mod_requirement(node: Node) -> ModRequirement:
    advice = 'write its internal name, alone or as "Name>=1.2" or "Name==1.2"'
    found = re.fullmatch(_REQUIREMENT, fields.require_scalar(node, "a mod", advice).text.strip())
    if not found:
        raise fields.wrong_value_error(node, "a mod", advice)
    return ModRequirement(*found.groups())


def _parse_tags(node: Node) -> tuple[str, ...]:
    """Returns the distinct tags of a list, in which commas also separate tags within one text."""
    tags = (tag.strip() for text in _TEXTS.parse(node) for tag in re.split("[,，]", text))
    return tuple(dict.fromkeys(filter(None, tags)))


_TEXTS = fields.list_of(fields.TEXT, "a list of texts")
_MOD = FieldType(_parse_mod_requirement, "a mod", {"type": "string"})
_ALLOWED_ERROR = fields.non_boolean_text("allow_log_errors", "words of the error's message")
_SKIP = fields.non_boolean_text("skip", "the reason why it is skipped")
Tags = Annotated[tuple[str, ...], replace(_TEXTS, parse=_parse_tags)]
Mods = Annotated[tuple[ModRequirement, ...], fields.list_of(_MOD, "a list of mods")]
AllowedErrors = Annotated[tuple[str, ...], fields.list_of(_ALLOWED_ERROR, "a list of texts")]

# The loader reads these keys itself. They are here for the reference and the schema.
_STEPS = FieldType(lambda node: None, "a list of steps", {"type": "array"})
_VARS = FieldType(lambda node: None, "names with values", {"type": "object"})
_MATRIX = FieldType(
    lambda node: None,
    "names with lists",
    {"type": "object", "additionalProperties": {"type": ["array", "string"], "minItems": 1}},
)


class Header(Fields):
    """A `Header` holds the top-level keys of a recipe."""

    key = "recipe"

    name: Text | None = Field(None, description="The scenario's name; by default the file's stem.")
    description: Text | None = Field(None, description="What it tests, for reports.")
    tags: Tags = Field((), description="Words to select scenarios by.")
    game: Text = Field(DEFAULT_GAME, description="The game that it drives.")
    vars: Annotated[None, _VARS] = Field(
        None,
        description="Named values. `--var name=value` overrides one. A var with no value must "
        "be given by `--var`, or by the `with` of an `include`.",
    )
    matrix: Annotated[None, _MATRIX] = Field(
        None, description="One scenario for each combination of the lists; each value is a var."
    )
    mods: Mods | None = Field(
        None,
        description='`Name`, `"Name>=1.2"` or `"Name==1.2"`. The game runs with exactly these, '
        "the mod under test and their dependencies.",
    )
    timeout: Duration = Field(
        TimeLength(600, None, "10m"),
        description="The budget of the whole scenario, less set-up such as making a world.",
    )
    seed: Annotated[int, fields.whole_number(0, MAX_SEED, "a seed")] | None = Field(
        None,
        description="The seed of the game's random numbers, unless `--seed` gives one. By default "
        "it follows from the scenario's name and the number of its repeat.",
    )
    allow_log_errors: AllowedErrors = Field(
        (), description="A logged error that contains one of these texts doesn't fail the scenario."
    )
    skip: Annotated[str, _SKIP] | None = Field(None, description="The reason why it isn't run.")
    fallback: Annotated[str, fields.one_of("a fallback", "sim")] | None = Field(
        None, description="`sim`: use the simulator where there is no game at all."
    )
    steps: Annotated[None, _STEPS] = Field(description="What to do, in order.")
    finally_: Annotated[None, _STEPS] = Field(
        None, alias="finally", description="Steps that run after a pass, a failure and Ctrl-C."
    )
