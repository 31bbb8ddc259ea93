"""How a recipe names a world or a character: a saved one, a file, or a new one."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from tmlrun.problems import Span
from tmlrun.recipe.fields import TEXT, Fields, Parsed, Schema, one_of, text
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, opened

SIZES = ("small", "medium", "large")
DIFFICULTIES = ("classic", "expert", "master", "journey")


@dataclass(frozen=True)
class Saved:
    name: str
    is_file: bool
    span: Span

    def as_new_character(self) -> "NewCharacter":
        return NewCharacter.read(Map(self.span, {"new": Scalar(self.span, self.name, self.name)}))


def _line_of_text(what: str, longest: int) -> Parsed:
    """These go on the game's command line and into its files, where they must stay text."""

    def parse(node: Node) -> str:
        value = text(node)
        if len(value) > longest:
            raise Invalid(f"{what} has at most {longest} characters", "shorten it", node.span)
        if value != value.strip() or re.search(r"^[-+.]|[\x00-\x1f/\\]", value):
            raise Invalid(
                f"the game would misread this as {what}",
                "leave out slashes, a leading -, + or dot, and spaces at its ends",
                node.span,
            )
        return value

    return Parsed(parse, f"text of up to {longest} characters", TEXT.schema)


class NewWorld(Fields):
    key = "world"

    new: Annotated[str, _line_of_text("a world's name", 27)] = Field(description="Its name.")
    size: Annotated[str, one_of("a size", *SIZES)] = Field("small", description="Its size.")
    seed: Annotated[str, _line_of_text("a seed", 40)] = Field("tmlrun", description="Its seed.")
    evil: Annotated[str, one_of("an evil", "random", "corruption", "crimson")] = Field(
        "random", description="Its evil biome; `random` follows from the seed."
    )
    difficulty: Annotated[str, one_of("a difficulty", *DIFFICULTIES)] = Field(
        "classic", description="Its difficulty."
    )


class NewCharacter(Fields):
    key = "player"

    new: Annotated[str, _line_of_text("a character's name", 20)] = Field(description="Its name.")


def _choice(new: type[Fields], suffix: str) -> Parsed:
    def parse(node: Node) -> Saved | Fields:
        if isinstance(opened(node), Map):
            return new.read(node)
        name = text(node).strip()
        return Saved(name, name.lower().endswith(suffix), node.span)

    def schema() -> Schema:
        return {"anyOf": [TEXT.json_schema(), new.json_schema()]}

    keys = ", ".join(new.field_keys())
    described = f"a saved one's name, a {suffix} file beside the recipe, or {{{keys}}}"
    return Parsed(parse, described, schema, new)


WorldChoice = Annotated[Saved | NewWorld, _choice(NewWorld, ".wld")]
CharacterChoice = Annotated[Saved | NewCharacter, _choice(NewCharacter, ".plr")]

DEFAULT_WORLD = NewWorld.model_construct(new="Test World")
DEFAULT_CHARACTER = NewCharacter.model_construct(new="Tester")
