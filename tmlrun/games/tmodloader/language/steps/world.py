"""Steps that change what the server owns: the clock, the weather, NPCs and tiles."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.steps.base import OURS, TmlContext, Verb, on_wire, require_all
from tmlrun.games.tmodloader.values.content import Npc, NpcOrAll, Tile
from tmlrun.games.tmodloader.values.places import Position, SmallArea
from tmlrun.games.tmodloader.values.shapes import Shape
from tmlrun.recipe.fields import listed, one_of, whole_number
from tmlrun.recipe.nodes import Map, Node, Seq, opened
from tmlrun.recipe.step import Need


class Time(Verb):
    """Set the clock, which then keeps running."""

    key = "time"
    short = ("to",)
    example = "time: noon"
    owner = "server"
    gives = "`day` and `time`, in ticks since dawn or dusk"
    result: ClassVar[Shape] = {"day": False, "time": 0}

    to: Annotated[str, one_of("a time", "dawn", "noon", "dusk", "midnight")] = Field(
        description="The time of day."
    )

    def run(self, context: TmlContext) -> dict[str, Any]:
        return self.change(context, to=self.to)


class Weather(Verb):
    """Set the weather."""

    key = "weather"
    short = ("to",)
    example = "weather: clear"
    owner = "server"
    gives = "`raining` and `severity`"
    result: ClassVar[Shape] = {"raining": False, "severity": 0}

    to: Annotated[str, one_of("a kind of weather", "clear", "rain", "storm")] = Field(
        description="The weather."
    )

    def run(self, context: TmlContext) -> dict[str, Any]:
        return self.change(context, to=self.to)


class Spawn(Verb):
    """Spawn NPCs. It fails unless all of them appear.

    On a server with no player they have nobody to chase. A boss is then named in the scenario's
    summary, and a step or read on an NPC that has left the world fails.
    """

    key = "spawn"
    short = ("npc", "count")
    example = "spawn: {npc: BlueSlime, count: 25}"
    owner = "server"
    gives = "`spawned`, `id` and `tile`"
    result: ClassVar[Shape] = {"asked": 0, "spawned": 0, "id": 0, "tile": [0]}

    npc: Npc = Field(description="Which.")
    count: Annotated[int, whole_number(1, 200)] = Field(1, description="How many.")
    at: Position | None = Field(None, description="Where their feet are; by default the spawn.")

    def needs(self) -> set[Need]:
        return super().needs() | (OURS if self.at else set())

    def run(self, context: TmlContext) -> dict[str, Any]:
        result = self.change(context, **on_wire(context, vars(self)))
        advice = "a world has room for 200 NPCs; `despawn: all` frees it"
        require_all(result["spawned"], self.count, "spawned", advice)
        return result


class Despawn(Verb):
    """Remove NPCs, with no loot, also those that have left the world. `all` spares town NPCs."""

    key = "despawn"
    short = ("npc",)
    example = "despawn: all"
    owner = "server"
    gives = "`removed` and `spared`"
    result: ClassVar[Shape] = {"removed": 0, "spared": 0}

    npc: NpcOrAll = Field(description="Which.")

    def run(self, context: TmlContext) -> dict[str, Any]:
        result = self.change(context, npc=self.npc.wire)
        context.summary = f"removed {result['removed']}"
        return result


class SetTile(Verb):
    """Fill an area with one tile. It fails unless the whole area then holds it.

    Sand and other tiles that fall are refused over a gap. As a payload it is
    `settile:x,y,w,h,tile`.
    """

    key = "settile"
    short = ("area", "tile")
    example = "settile: {area: [~-2, ~-6, 5, 1], tile: Stone}"
    owner = "server"
    gives = "`placed`"
    result: ClassVar[Shape] = {"asked": 0, "placed": 0}

    area: SmallArea = Field(description="Where.")
    tile: Tile = Field(description="Which tile.")

    @classmethod
    def shape(cls, node: Node) -> Map:
        if not isinstance(opened(node), Map) and len(parts := listed(node)) > 2:
            return Map(node.span, {"area": Seq(node.span, parts[:-1]), "tile": parts[-1]})
        return super().shape(node)

    def run(self, context: TmlContext) -> dict[str, Any]:
        area = context.session.sides.locate(self.area, context.deadline)
        result = self.change(context, area=area, tile=self.tile.wire)
        advice = "clear the area first, and give furniture something to stand on"
        require_all(result["placed"], area[2] * area[3], "placed", advice)
        return result


class ClearTile(Verb):
    """Remove every tile in an area. It fails unless the whole area is then empty."""

    key = "cleartile"
    short = ("area",)
    example = "cleartile: [~-2, ~-6, 5, 1]"
    owner = "server"
    gives = "`cleared`"
    result: ClassVar[Shape] = {"asked": 0, "cleared": 0}

    area: SmallArea = Field(description="Where.")

    def run(self, context: TmlContext) -> dict[str, Any]:
        area = context.session.sides.locate(self.area, context.deadline)
        result = self.change(context, area=area)
        advice = "a chest with items, or a tile under a tree or chest, can't be removed"
        require_all(result["cleared"], area[2] * area[3], "cleared", advice)
        return result
