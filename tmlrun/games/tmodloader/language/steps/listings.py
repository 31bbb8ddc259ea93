"""These steps read something from the game and put it in the report."""

from collections.abc import Mapping
from typing import Any, ClassVar

from tmlrun.games.tmodloader.language.base import TmlContext, VerbBased, verb_field
from tmlrun.games.tmodloader.language.reads import history, state
from tmlrun.games.tmodloader.session.shapes import content_fields
from tmlrun.games.tmodloader.values.content import ALL, ContentKind
from tmlrun.games.tmodloader.values.places import TileLocation
from tmlrun.recipe.fields import split_items
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, expand_computed, is_null
from tmlrun.recipe.shapes import ANY, Shape
from tmlrun.recipe.step import Read, Step


class _ReadAsStep(VerbBased, Step):
    """A `_ReadAsStep` is a step that makes the read of the same name, and gives its value."""

    same_as: ClassVar[type[Read]]
    result_variants = (ANY,)  # The cheat sheet lists the fields only at the read.

    def __init_subclass__(cls, **options: Any) -> None:
        """Documents the step's result as that of its read."""
        super().__init_subclass__(**options)
        cls.gives = f"the same as the read `{cls.key}`"

    @classmethod
    def result_shape(cls, arguments: Mapping[str, Any]) -> Shape:
        return cls.same_as.result_shape(arguments)

    def run(self, context: TmlContext) -> Any:
        read = self.same_as.model_construct(**vars(self))
        value = read.fetch(context.session, context.side, context.deadline)
        if isinstance(value, list):
            context.summary = f"{len(value)} found"
        return value


class Diag(_ReadAsStep):
    """Put the mod's report in this one."""

    key = "diag"
    example = "diag@server"
    same_as = state.Diag


class Players(_ReadAsStep):
    """List the players."""

    key = "players"
    example = "players"
    same_as = state.Players


class Chat(_ReadAsStep):
    """List what a client has seen in chat."""

    key = "chat"
    example = "chat"
    same_as = history.Chat


class Tiles(_ReadAsStep):
    """Count the tiles in an area by their type."""

    key = "tiles"
    short = ("area",)
    example = "tiles: [~-8, ~-4, 16, 8]"
    same_as = state.Tiles

    area: TileLocation = verb_field("Where.")


class Find(_ReadAsStep, state.EntityQuery):
    """List NPCs, items on the ground or projectiles, one row each.

    As a payload it is `find:npc` or `find:npc,BlueSlime`.
    """

    key = "find"
    short = ("npc", "area")
    example = "find: {npc: BlueSlime}"
    same_as = state.Find

    @classmethod
    def to_mapping(cls, node: Node) -> Map:
        """Returns the step's value as a mapping, also when it is written `kind[,content]`."""
        if isinstance(expand_computed(node), Map) or is_null(node):
            return super().to_mapping(node)
        kind, *which = split_items(node)
        if len(which) > 1:
            raise Invalid("`find` takes a kind and one content", "write npc,BlueSlime", node.span)
        content = which[0] if which else Scalar(node.span, str(ALL.wire), ALL.wire)
        return Map(node.span, {Entities.field_types()["kind"].parse(kind): content})


class Entities(VerbBased, Step):
    """Count NPCs, items on the ground or projectiles by their type.

    As a payload it is `entities:npc` or `entities:npc,x,y,w,h`.
    """

    key = "entities"
    short = ("kind", "area")
    example = "entities: npc"
    result: ClassVar[Shape] = [{"id": 0, "name": "", "display_name": "", "count": 0}]

    kind: ContentKind = verb_field("Which kind.", called="a kind of entity")
    area: TileLocation | None = verb_field("Where; by default everywhere.")

    @classmethod
    def to_mapping(cls, node: Node) -> Map:
        """Returns the step's value as a mapping, also when it is written `kind,x,y,w,h`."""
        if not isinstance(expand_computed(node), Map) and len(parts := split_items(node)) > 2:
            return Map(node.span, {"kind": parts[0], "area": Seq(node.span, parts[1:])})
        return super().to_mapping(node)

    def run(self, context: TmlContext) -> Any:
        reply = self.query(context.session, context.side, context.deadline)
        context.summary = f"{reply['active']} found"
        row = content_fields(self.kind) | {"count": 0}
        return context.session.validator.validate_content_rows(self.kind, reply["rows"], row)


class CommandList(VerbBased, Step):
    """List the commands that mods have registered."""

    key = "commandlist"
    example = "commandlist"
    result: ClassVar[Shape] = [{"name": "", "callers": [""], "usage": ""}]

    def run(self, context: TmlContext) -> Any:
        rows = self.query(context.session, context.side, context.deadline)["rows"]
        context.summary = ", ".join(row["name"] for row in rows)
        return context.session.validator.validate(rows, self.result)
