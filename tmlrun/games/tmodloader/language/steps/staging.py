"""Steps that set a scene and act on it. None of them needs a client."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.steps.base import (
    OURS,
    REAL,
    ShapedVerb,
    TmlContext,
    require_all,
    require_some,
)
from tmlrun.games.tmodloader.values import shapes
from tmlrun.games.tmodloader.values.content import NpcOrAll, Tile
from tmlrun.games.tmodloader.values.places import Position, SmallArea
from tmlrun.games.tmodloader.values.shapes import STACK, Name, Shape
from tmlrun.problems import StepFailed
from tmlrun.recipe.fields import Flag, Parsed, flag, list_of, one_of, scalar, text, whole_number
from tmlrun.recipe.nodes import Invalid, Map, Node
from tmlrun.recipe.step import Need

Damage = Annotated[int, whole_number(1, 1_000_000_000, "an amount of damage")]
_CLOCK_WORDS = {"running": True, "stopped": False, "frozen": False}


class _OnTheServer(ShapedVerb):
    owner = "server"
    always_needs = REAL


class Arena(_OnTheServer):
    """Clear the tiles, walls and liquids around the spawn, and lay a flat stone floor.

    The floor is the row `~0`, so things stand in the row `~-1`. `area` is the room above it.
    What the tiles drop is removed, and is no event.
    """

    key = "arena"
    short = ("width", "height")
    example = "arena"
    always_needs = OURS
    result: ClassVar[Shape] = {"area": [0]}

    width: Annotated[int, whole_number(1, 400, "a width")] = Field(80, description="In tiles.")
    height: Annotated[int, whole_number(3, 100, "a height")] = Field(30, description="In tiles.")

    def run(self, context: TmlContext) -> Any:
        answer = self.change(context, **vars(self))
        if blocked := answer.pop("blocked"):
            advice = "a chest with items stays, and so does its ground; use a smaller arena"
            raise StepFailed(
                f"the arena is blocked by {blocked} tile(s) that can't be removed", advice
            )
        return answer


class Place(_OnTheServer):
    """Place a block or a whole object, with its tile entity. A blocked place is refused.

    The tile's `PlaceInWorld` runs too, on the server.
    """

    key = "place"
    example = "place: {tile: WorkBenches, at: [~3, ~-1]}"
    result: ClassVar[Shape] = {"area": [0]}

    tile: Tile = Field(description="Which.")
    at: Position = Field(
        description="The object's origin, where a player would point: for most, the bottom row."
    )
    style: Annotated[int, whole_number(0, 1000, "a style")] = Field(0, description="Which variant.")


class Break(_OnTheServer):
    """Break a tile, or the object that it is part of, with its drops."""

    key = "break"
    short = ("at",)
    example = "break: [~3, ~0]\nas: broken"
    result: ClassVar[Shape] = {"name": Name("tile"), "drops": [STACK]}

    at: Position = Field(description="Where.")


class Liquid(_OnTheServer):
    """Fill an area with a liquid, which then flows. It is refused if a solid tile is in the way."""

    key = "liquid"
    example = "liquid: {kind: shimmer, area: [~5, ~-2, 4, 2]}"

    kind: Annotated[str, one_of(shapes.LIQUID.called, *shapes.LIQUID.words)] = Field(
        description="Which; `none` drains the area."
    )
    area: SmallArea = Field(description="Where.")


class Strike(_OnTheServer):
    """Hit every NPC of a kind once. It is refused if there is none.

    `damage` in the result is the life that they lost, all together. An NPC that no weapon
    could hit (`dontTakeDamage`) is not struck.
    """

    key = "strike"
    short = ("npc", "damage")
    example = "strike: {npc: Zombie, damage: 10}"
    result: ClassVar[Shape] = {"struck": 0, "killed": 0, "damage": 0, "drops": [STACK]}

    npc: NpcOrAll = Field(description="Which; `all` spares town NPCs.")
    damage: Damage = Field(description="Before their defense.")


class Kill(_OnTheServer):
    """Kill every NPC of a kind, with loot. It is refused if there is none, and fails if one lives.

    Every player counts as having taken part. It also kills an NPC that is invulnerable.
    """

    key = "kill"
    short = ("npc",)
    example = "kill: BlueSlime\nas: slain"
    result: ClassVar[Shape] = {"struck": 0, "killed": 0, "drops": [STACK]}

    npc: NpcOrAll = Field(description="Which; `all` spares town NPCs.")

    def run(self, context: TmlContext) -> Any:
        result = super().run(context)
        advice = "an NPC can outlive a fatal hit, as for a second phase; `strike` accepts that"
        require_all(result["killed"], result["struck"], "killed", advice)
        return result


def _boss(node: Node) -> str:
    name = text(node)
    try:
        shapes.BOSS.check(name)
    except Invalid as error:
        advice = "set `hardmode`" if name == "WallofFlesh" else error.problems[0].advice
        raise Invalid(str(error), advice, node.span) from None
    return name


def _clock(node: Node) -> bool:
    word = scalar(node, "true or false").text.strip().lower()
    return _CLOCK_WORDS[word] if word in _CLOCK_WORDS else flag(node)


_BOSSES = list_of(
    Parsed(_boss, "a boss", {"type": "string"}), "a list of vanilla bosses, by their NPCs' names"
)
_CLOCK = Parsed(
    _clock, "true or `running`; false, `stopped` or `frozen`", {"type": ["boolean", "string"]}
)


class SetWorld(_OnTheServer):
    """Set the world's flags. Nothing else happens: hardmode makes no new ore or biomes.

    A game that tmlrun launched starts with no natural spawns, random events or holiday, and the
    town NPCs that came with its world stand still, harmless and unhurt.
    """

    key = "set_world"
    example = "set_world: {hardmode: true, downed: [KingSlime], clock: false}"
    always_needs = OURS

    hardmode: Flag | None = Field(None, description="Whether the world is in hardmode.")
    blood_moon: Flag | None = Field(None, description="It needs night.")
    downed: Annotated[tuple[str, ...], _BOSSES] | None = Field(
        None, description="The defeated bosses; all others then are not."
    )
    natural_spawns: Flag | None = Field(None, description="They need a player in the world.")
    random_events: Flag | None = Field(
        None,
        description="Whether stars fall, wild plants drop things, town NPCs arrive, and rain, "
        "blood moons, invasions, bosses and the like come by themselves.",
    )
    active_town_npcs: Flag | None = Field(
        None, description="Whether the world's own town NPCs walk, fight and get hurt."
    )
    holiday: Annotated[str, one_of(shapes.HOLIDAY.called, *shapes.HOLIDAY.words)] | None = Field(
        None, description="The season, whatever the date. Set it after clients have joined."
    )
    clock: Annotated[bool, _CLOCK] | None = Field(
        None, description="Whether the time of day advances."
    )

    def cross_check(self, source: Map) -> None:
        require_some(self, source)

    def needs(self) -> set[Need]:
        stage = (self.random_events, self.active_town_npcs, self.holiday)
        if self.natural_spawns or any(value is not None for value in stage):
            return super().needs() | REAL
        return super().needs()

    def run(self, context: TmlContext) -> None:
        super().run(context)
        sides = context.session.sides
        clients = [side for side in sides.all if side.role == "client"]
        own = {"clock": self.clock, "holiday": self.holiday}
        if clients and any(value is not None for value in own.values()):
            # Each side has a clock and a date of its own. The server goes last, and so tells
            # them its time.
            for side in [*clients, sides.pick(None, "server")]:
                sides.change(side, self.key, own, context.deadline, echoes=False)


class Seed(_OnTheServer):
    """Seed the random numbers of every side, or of the one that `side` names.

    The same steps then roll the same drops. What the game rolls between steps, such as AI, can
    still differ from run to run.
    """

    key = "seed"
    short = ("seed",)
    example = "seed: 7"
    always_needs = OURS

    seed: Annotated[int, whole_number(0, 2**31 - 1, "a seed")] = Field(description="The seed.")

    def run(self, context: TmlContext) -> None:
        sides = context.session.sides
        chosen = sides.pick(context.side, "server")
        for side in [chosen] if context.side else sides.all:
            sides.change(side, self.key, {"seed": self.seed}, context.deadline, echoes=False)


class Speed(_OnTheServer):
    """Fast-forward a server that has no client; `speed: 1` ends that.

    Waits in ticks then pass sooner, and may run over by that many ticks. While a client is
    connected the server keeps its usual pace.
    """

    key = "speed"
    short = ("times",)
    example = "speed: 32"
    always_needs = OURS

    times: Annotated[int, whole_number(1, 256, "a speed")] = Field(
        description="Updates in each frame."
    )
