"""Steps that read something and put it in the report."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from tmlrun.games.tmodloader.language.reads import entities as reads
from tmlrun.games.tmodloader.language.steps.base import IN_GAME, ON_A_CLIENT, TmlContext
from tmlrun.games.tmodloader.values.content import ALL
from tmlrun.games.tmodloader.values.places import Area
from tmlrun.recipe.fields import listed, one_of
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, is_empty, opened
from tmlrun.recipe.step import Read, Step
from tmlrun.values import Rows

_KINDS = ("npc", "item", "projectile")
_KIND = one_of("a kind of entity", *_KINDS)


class _Look(Step):
    always_needs = IN_GAME

    def fetch(self, read: Read, context: TmlContext) -> Any:
        value = read.fetch(context.session, context.side, context.deadline)
        if isinstance(value, list):
            context.summary = f"{len(value)} found"
        return value


class Diag(_Look):
    """Put the mod's report in this one."""

    key = "diag"
    example = "diag@server"
    gives = "the same as the read `diag`"

    def run(self, context: TmlContext) -> Any:
        return self.fetch(reads.Diag(), context)


class Players(_Look):
    """List the players."""

    key = "players"
    example = "players"
    gives = "the same as the read `players`"
    result = reads.Players.result

    def run(self, context: TmlContext) -> Any:
        return self.fetch(reads.Players(), context)


class Chat(_Look):
    """List what a client has seen in chat."""

    key = "chat"
    example = "chat"
    always_needs = ON_A_CLIENT
    gives = "the same as the read `chat`"

    def run(self, context: TmlContext) -> Any:
        return self.fetch(reads.Chat(), context)


class Tiles(_Look):
    """Count the tiles in an area by their type."""

    key = "tiles"
    short = ("area",)
    example = "tiles: [~-8, ~-4, 16, 8]"
    gives = "the same as the read `tiles`"

    area: Area = Field(description="Where.")

    def run(self, context: TmlContext) -> Any:
        return self.fetch(reads.Tiles.model_construct(area=self.area), context)


class Find(_Look, reads.Entities):
    """List NPCs, items on the ground or projectiles, one row each.

    As a payload it is `find:npc` or `find:npc,BlueSlime`.
    """

    key = "find"
    short = ("npc", "area")
    example = "find: {npc: BlueSlime}"
    gives = "the same as the read `find`"

    @classmethod
    def result_shape(cls, arguments: Mapping[str, Any]) -> Any:
        return reads.Find.result_shape(arguments)

    @classmethod
    def shape(cls, node: Node) -> Map:
        if isinstance(opened(node), Map) or is_empty(node):
            return super().shape(node)
        kind, *which = listed(node)
        if len(which) > 1:
            raise Invalid("`find` takes a kind and one content", "write npc,BlueSlime", node.span)
        content = which[0] if which else Scalar(node.span, str(ALL.wire), ALL.wire)
        return Map(node.span, {_KIND.parse(kind): content})

    def run(self, context: TmlContext) -> Any:
        return self.fetch(reads.Find.model_construct(**vars(self)), context)


class Entities(_Look):
    """Count NPCs, items on the ground or projectiles by their type.

    As a payload it is `entities:npc` or `entities:npc,x,y,w,h`.
    """

    key = "entities"
    short = ("kind", "area")
    example = "entities: npc"
    gives = "rows of `id`, `name`, `display_name` and `count`"

    kind: Annotated[str, _KIND] = Field(description="Which kind.")
    area: Area | None = Field(None, description="Where; by default everywhere.")

    @classmethod
    def shape(cls, node: Node) -> Map:
        if not isinstance(opened(node), Map) and len(parts := listed(node)) > 2:
            return Map(node.span, {"kind": parts[0], "area": Seq(node.span, parts[1:])})
        return super().shape(node)

    def run(self, context: TmlContext) -> Any:
        sides, deadline = context.session.sides, context.deadline
        side = sides.pick(context.side, "server")
        area = self.area and sides.locate(self.area, deadline)
        answer = sides.read(side, "entities", {"kind": self.kind, "area": area}, deadline)
        context.summary = f"{answer['active']} found"
        return context.session.names.rows(self.kind, answer["rows"], count=0)


class CommandList(_Look):
    """List the commands that mods have registered."""

    key = "commandlist"
    example = "commandlist"
    gives = "rows of `name`, `callers` and `usage`"

    def run(self, context: TmlContext) -> Any:
        sides = context.session.sides
        answer = sides.read(sides.pick(context.side, "client"), self.key, {}, context.deadline)
        context.summary = ", ".join(row["name"] for row in answer["rows"])
        return Rows(answer["rows"], {"name": "", "callers": [], "usage": ""})
