"""These steps change the world: its clock, weather, flags, NPCs and tiles. None needs a client."""

from typing import Annotated, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.base import (
    ITEM_STACK,
    SettingStep,
    TmlContext,
    VerbStep,
    fail_if_partial,
    parsed_field,
    verb_field,
)
from tmlrun.games.tmodloader.language.reads.state import BOSS
from tmlrun.games.tmodloader.session.shapes import InternalName
from tmlrun.games.tmodloader.values import places, speed
from tmlrun.games.tmodloader.values.chosen import Chosen, SpawnedNpcs
from tmlrun.games.tmodloader.values.content import Content
from tmlrun.problems import StepFailed
from tmlrun.recipe import fields
from tmlrun.recipe.nodes import Invalid, Map, Node, Seq, expand_computed
from tmlrun.recipe.shapes import Record, Shape, numbers
from tmlrun.recipe.step import Need

_CLOCK_WORDS = {"running": True, "stopped": False, "frozen": False}


class Time(VerbStep):
    """Set the clock, which then keeps running."""

    example = "time: noon"
    gives = "`day` and `time`, in ticks since dawn or dusk"
    result: ClassVar[Shape] = {"day": False, "time": 0}

    to: str = verb_field("The time of day.", called="a time")


class Weather(VerbStep):
    """Set the weather."""

    example = "weather: clear"
    result: ClassVar[Shape] = {"raining": False, "severity": 0}

    to: str = verb_field("The weather.", called="a kind of weather")


class Spawn(VerbStep):
    """Spawn NPCs. It fails unless all of them appear.

    On a server with no player they have nobody to chase. A boss is then named in the scenario's
    summary, and a step or read on an NPC that has left the world fails. Its result
    [chooses these NPCs](combat.md#choosing-npcs) in later steps.
    """

    short = ("npc", "count")
    example = "spawn: {npc: BlueSlime, count: 25}"
    result: ClassVar[Shape] = {"asked": 0, "spawned": 0, "id": 0, "tile": [0]}

    npc: Content = verb_field("Which.")
    count: int = verb_field("How many.")
    at: places.TileLocation | None = verb_field("Where their feet are; by default the spawn.")
    still: bool | None = verb_field("Whether they stay put, with no AI, and take hits as usual.")
    life: int | None = verb_field("Their life and maximum life.", called="life")

    def run(self, context: TmlContext) -> Record:
        reply = self.send(context)
        self.check_reply(reply)
        handles = tuple(reply.get("handles", ()))
        only = {"handle": handles[0]} if len(handles) == 1 else {}
        result: Record = context.session.validator.validate(reply | only, self.result)
        if len(handles) > 1:
            result = SpawnedNpcs(result)
            result.handles = handles
        return result

    def check_reply(self, reply: Record) -> None:
        advice = "a world has room for 200 NPCs; `despawn: all` frees it"
        fail_if_partial(reply["spawned"], self.count, "spawned", advice)


class Despawn(VerbStep):
    """Remove NPCs, with no loot, also those that have left the world. `all` spares town NPCs."""

    example = "despawn: all"
    result = numbers("removed spared")

    npc: Content = verb_field("Which.")

    def summarize(self, reply: Record) -> str:
        return f"removed {reply['removed']}"


class Strike(VerbStep):
    """Hit every NPC of a kind once. It is refused if there is none.

    `damage` in the result is the life that they lost, all together. An NPC that no weapon
    could hit (`dontTakeDamage`) is not struck, which fails the step if a row chose it.
    """

    short = ("npc", "damage")
    example = "strike: {npc: Zombie, damage: 10}"
    result = numbers("struck killed damage") | {"drops": [ITEM_STACK]}

    npc: Content = verb_field("Which; `all` spares town NPCs.")
    damage: int = verb_field("Before their defense.", called="an amount of damage")

    def check_reply(self, reply: Record) -> None:
        if isinstance(self.npc, Chosen):
            advice = "an invulnerable NPC can't be struck; `set_npc` can still lower its life"
            fail_if_partial(reply["struck"], len(set(self.npc.handles)), "struck", advice)


class Kill(VerbStep):
    """Kill every NPC of a kind, with loot. It is refused if there is none, and fails if one lives.

    Every player counts as having taken part. It also kills an NPC that is invulnerable.
    """

    example = "kill: BlueSlime\nas: slain"
    result = numbers("struck killed") | {"drops": [ITEM_STACK]}

    npc: Content = verb_field("Which; `all` spares town NPCs.")

    def check_reply(self, reply: Record) -> None:
        advice = "an NPC can outlive a fatal hit, as for a second phase; `strike` accepts that"
        fail_if_partial(reply["killed"], reply["struck"], "killed", advice)


class SetTile(VerbStep):
    """Fill an area with one tile. It fails unless the whole area then holds it.

    Sand and other tiles that fall are refused over a gap. As a payload it is
    `settile:x,y,w,h,tile`.
    """

    key = "settile"
    short = ("area", "tile")
    example = "settile: {area: [~-2, ~-6, 5, 1], tile: Stone}"
    result = numbers("asked placed")

    area: places.TileLocation = verb_field("Where.")
    tile: Content = verb_field("Which tile.")

    @classmethod
    def to_mapping(cls, node: Node) -> Map:
        if (
            not isinstance(expand_computed(node), Map)
            and len(parts := fields.split_items(node)) > 2
        ):
            return Map(node.span, {"area": Seq(node.span, parts[:-1]), "tile": parts[-1]})
        return super().to_mapping(node)

    def check_reply(self, reply: Record) -> None:
        advice = "clear the area first, and give furniture something to stand on"
        fail_if_partial(reply["placed"], self.area.tile_count, "placed", advice)


class ClearTile(VerbStep):
    """Remove every tile in an area. It fails unless the whole area is then empty."""

    key = "cleartile"
    example = "cleartile: [~-2, ~-6, 5, 1]"
    result = numbers("asked cleared")

    area: places.TileLocation = verb_field("Where.")

    def check_reply(self, reply: Record) -> None:
        advice = "a chest with items, or a tile under a tree or chest, can't be removed"
        fail_if_partial(reply["cleared"], self.area.tile_count, "cleared", advice)


class Arena(VerbStep):
    """Clear the tiles, walls and liquids around the spawn, and lay a flat stone floor.

    The floor is the row `~0`, so things stand in the row `~-1`. `area` is the room above it.
    What the tiles drop is removed, and is no event.
    """

    short = ("width", "height")
    example = "arena"
    result: ClassVar[Shape] = {"area": [0]}

    width: int = verb_field("In tiles.", called="a width")
    height: int = verb_field("In tiles.", called="a height")

    def check_reply(self, reply: Record) -> None:
        if blocked := reply["blocked"]:
            raise StepFailed(
                f"the arena is blocked by {blocked} tile(s) that can't be removed",
                "a chest with items stays, and so does its ground; use a smaller arena",
            )


class Place(VerbStep):
    """Place a block or a whole object, with its tile entity. A blocked place is refused.

    The tile's `PlaceInWorld` runs too, on the server.
    """

    example = "place: {tile: WorkBenches, at: [~3, ~-1]}"
    result: ClassVar[Shape] = {"area": [0]}

    tile: Content = verb_field("Which.")
    at: places.TileLocation = verb_field(
        "The object's origin, where a player would point: for most, the bottom row."
    )
    style: int = verb_field("Which variant.", called="a style")
    support: bool = verb_field("Whether to first build the ground, wall or water that it needs.")


class Break(VerbStep):
    """Break a tile, or the object that it is part of, with its drops."""

    example = "break: [~3, ~0]\nas: broken"
    result: ClassVar[Shape] = {"name": InternalName("tile"), "drops": [ITEM_STACK]}

    at: places.TileLocation = verb_field("Where.")


class Liquid(VerbStep):
    """Fill an area with a liquid, which then flows. It is refused if a solid tile is in the way."""

    example = "liquid: {kind: shimmer, area: [~5, ~-2, 4, 2]}"

    kind: str = verb_field("Which; `none` drains the area.", called="a liquid")
    area: places.TileLocation = verb_field("Where.")


def _parse_boss(node: Node) -> str:
    name = fields.parse_text(node)
    try:
        BOSS.check(name)
    except Invalid as error:
        advice = "set `hardmode`" if name == "WallofFlesh" else error.problems[0].advice
        raise Invalid(str(error), advice, node.span) from None
    return name


def _parse_clock_runs(node: Node) -> bool:
    """Reads whether time advances, from true, false, `running`, `stopped` or `frozen`."""
    word = fields.require_scalar(node, "true or false").text.strip().lower()
    return _CLOCK_WORDS[word] if word in _CLOCK_WORDS else fields.parse_flag(node)


_BOSS = fields.FieldType(_parse_boss, "a boss", {"type": "string"})
_BOSSES = fields.list_of(_BOSS, "a list of vanilla bosses, by their NPCs' names")
_CLOCK = fields.FieldType(
    _parse_clock_runs,
    "true or `running`; false, `stopped` or `frozen`",
    {"type": ["boolean", "string"]},
)


class SetWorld(SettingStep):
    """Set the world's flags. Nothing else happens: hardmode makes no new ore or biomes.

    A game that tmlrun launched starts with no natural spawns, random events or holiday, and the
    town NPCs that came with its world stand still, harmless and unhurt.
    """

    example = "set_world: {hardmode: true, downed: [KingSlime], clock: false}"

    hardmode: bool | None = verb_field("Whether the world is in hardmode.")
    blood_moon: bool | None = verb_field("It needs night.")
    downed: Annotated[tuple[str, ...], _BOSSES] | None = Field(
        None, description="The defeated bosses; all others then are not."
    )
    natural_spawns: bool | None = verb_field("They need a player in the world.")
    random_events: bool | None = verb_field(
        "Whether stars fall, wild plants drop things, town NPCs arrive, the wind changes, "
        "and rain, "
        "blood moons, invasions, bosses and the like come by themselves."
    )
    active_town_npcs: bool | None = verb_field(
        "Whether the world's own town NPCs walk, fight and get hurt."
    )
    holiday: str | None = verb_field(
        "The season, whatever the date. Set it after clients have joined.", called="a holiday"
    )
    clock: bool | None = parsed_field(_CLOCK, "Whether the time of day advances.")

    def needs(self) -> set[Need]:
        return super().needs() | ({Need.REAL_GAME} if self.natural_spawns else set())

    def run(self, context: TmlContext) -> None:
        super().run(context)
        sides = context.session.sides
        clients = [side for side in sides.all if side.role == "client"]
        per_side = {"clock": self.clock, "holiday": self.holiday}
        if clients and any(value is not None for value in per_side.values()):
            # Each side has a clock and a date of its own. The server goes last, and so tells
            # them its time.
            for side in [*clients, sides.pick(None, "server")]:
                sides.change(side, self.key, per_side, context.deadline)


class Seed(VerbStep):
    """Seed the random numbers of every side anew, or of the one that `side` names.

    The same steps then roll the same drops, whatever the scenario's own seed is. It lasts until
    the next `reset` or start.
    """

    example = "seed: 7"

    seed: int = verb_field("The seed.", called="a seed")

    def run(self, context: TmlContext) -> None:
        sides = context.session.sides
        chosen = sides.pick(context.side, self.owner)
        for side in [chosen] if context.side else sides.all:
            sides.change(side, self.key, {"seed": self.seed}, context.deadline)


class Speed(VerbStep):
    """Set the pace of a server that has no client, with or without a bot; 1 is real time.

    `max` is lock-step: the world stands still between steps and runs flat out within them,
    durations are game time, and checks miss no tick. A number runs that many ticks in each frame,
    and checks read at least every so many ticks. See [Speed](speed.md).
    """

    example = "speed: max"

    times: Annotated[speed.Speed, speed.SPEED] = Field(description="How fast.")

    def run(self, context: TmlContext) -> None:
        context.session.pace.set(self.times, context.deadline, context.side)
