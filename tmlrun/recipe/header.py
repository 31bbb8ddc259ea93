"""The keys at the top of a recipe."""

import operator
import re
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from tmlrun.recipe.durations import Duration, Length
from tmlrun.recipe.fields import (
    TEXT,
    Fields,
    Parsed,
    Text,
    each,
    list_of,
    one_of,
    scalar,
    text,
    worded,
    wrong,
)
from tmlrun.recipe.nodes import Node, Seq, opened

DEFAULT_GAME = "tmodloader"
_REQUIREMENT = r"(\w[\w.-]{0,99}?) *(?:(>=|==) *(\d{1,9}(?:\.\d{1,9}){0,3}))?"


@dataclass(frozen=True)
class ModRequirement:
    name: str
    sign: str | None = None
    version: str | None = None

    def accepts(self, version: str) -> bool:
        if self.version is None:
            return True
        compare = operator.ge if self.sign == ">=" else operator.eq
        return bool(compare(version_key(version), version_key(self.version)))

    def __str__(self) -> str:
        return f"{self.name}{self.sign or ''}{self.version or ''}"


def version_key(version: str) -> list[int]:
    """Orders versions by their numbers; 1.2 and 1.2.0 are the same."""
    return [*map(int, version.split(".")), 0, 0, 0][:4]


def _requirement(node: Node) -> ModRequirement:
    advice = 'write its internal name, alone or as "Name>=1.2" or "Name==1.2"'
    found = re.fullmatch(_REQUIREMENT, scalar(node, "a mod", advice).text.strip())
    if not found:
        raise wrong(node, "a mod", advice)
    return ModRequirement(*found.groups())


Mods = Annotated[
    tuple[ModRequirement, ...],
    list_of(Parsed(_requirement, "a mod", {"type": "string"}), "a list of mods"),
]

AllowedErrors = Annotated[
    tuple[str, ...],
    list_of(worded("allow_log_errors", "words of the error's message"), "a list of texts"),
]


def _tags(node: Node) -> tuple[str, ...]:
    """A comma separates tags also without brackets, as it separates a step's values."""
    node = opened(node)
    texts = each(text, node.items if isinstance(node, Seq) else [node])
    tags = (tag.strip() for written in texts for tag in re.split("[,，]", written))
    return tuple(dict.fromkeys(filter(None, tags)))


Tags = Annotated[tuple[str, ...], replace(list_of(TEXT, "a list of texts"), parse=_tags)]


def _left_to_the_loader(described: str, schema: dict[str, object]) -> Parsed:
    return Parsed(lambda node: None, described, schema)


_STEPS = _left_to_the_loader("a list of steps", {"type": "array"})
_MATRIX = {"type": "object", "additionalProperties": {"type": ["array", "string"], "minItems": 1}}


class Header(Fields):
    key = "recipe"

    name: Text | None = Field(None, description="The scenario's name; by default the file's stem.")
    description: Text | None = Field(None, description="What it tests, for reports.")
    tags: Tags = Field((), description="Words to select scenarios by.")
    game: Text = Field(DEFAULT_GAME, description="The game that it drives.")
    vars: Annotated[None, _left_to_the_loader("names with values", {"type": "object"})] = Field(
        None,
        description="Named values. `--var name=value` overrides one. A var with no value must "
        "be given by `--var`, or by the `with` of an `include`.",
    )
    matrix: Annotated[None, _left_to_the_loader("names with lists", {**_MATRIX})] = Field(
        None, description="One scenario for each combination of the lists; each value is a var."
    )
    mods: Mods | None = Field(
        None,
        description='`Name`, `"Name>=1.2"` or `"Name==1.2"`. The game runs with exactly these, '
        "the mod under test and their dependencies.",
    )
    timeout: Duration = Field(
        Length(600, None, "10m"),
        description="The budget of the whole scenario, less set-up such as making a world.",
    )
    allow_log_errors: AllowedErrors = Field(
        (), description="A logged error that contains one of these texts doesn't fail the scenario."
    )
    skip: Annotated[str, worded("skip", "the reason why it is skipped")] | None = Field(
        None, description="The reason why it isn't run."
    )
    fallback: Annotated[str, one_of("a fallback", "sim")] | None = Field(
        None, description="`sim`: use the simulator where there is no game at all."
    )
    steps: Annotated[None, _STEPS] = Field(description="What to do, in order.")
    finally_: Annotated[None, _STEPS] = Field(
        None, alias="finally", description="Steps that run after a pass, a failure and Ctrl-C."
    )
