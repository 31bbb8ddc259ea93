"""Reads of the world's and the player's state."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.reads.entities import ShapedRead, TmlRead
from tmlrun.games.tmodloader.language.steps.base import ON_A_CLIENT, OURS, REAL
from tmlrun.games.tmodloader.values import shapes
from tmlrun.games.tmodloader.values.content import Buff, Content, ContentKind, Item
from tmlrun.games.tmodloader.values.places import Position
from tmlrun.games.tmodloader.values.shapes import POINT, Name, Shape
from tmlrun.problems import RecipeError
from tmlrun.recipe.fields import Text

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.session.base import TmlSession


class World(ShapedRead):
    """The clock, the weather and progress, from the server.

    `time` is in ticks since dawn or dusk, `clock` is whether it runs, and `tick` counts that side's
    updates. `downed` lists the defeated vanilla bosses.
    """

    key = "world"
    example = "not world.hardmode and 'KingSlime' in world.downed"
    always_needs = OURS
    result: ClassVar[Shape] = {
        "name": "",
        "spawn": POINT,
        "tick": 0,
        "day": False,
        "time": 0,
        "clock": False,
        "raining": False,
        "hardmode": False,
        "blood_moon": False,
        "downed": [shapes.BOSS],
        "natural_spawns": False,
        "random_events": False,
        "active_town_npcs": False,
        "holiday": shapes.HOLIDAY,
    }


class Player(ShapedRead):
    """A client's own player, or by its name another one as that side sees it.

    `damage`, `class_damage` and `speed` are factors, 1 without a bonus. `position` is where the
    feet are, in tiles with decimals, and `velocity` is in pixels a tick. The simulator has only
    `name`, `dead`, life, motion and the own player's `inventory`.
    """

    key = "player"
    short = ("name",)
    example = "player.life == player.life_max and player.defense >= 2"
    owner = "client"
    always_needs = OURS | ON_A_CLIENT
    result: ClassVar[Shape] = {
        "name": "",
        "dead": False,
        **shapes.LIFE,
        **shapes.MOTION,
        "mana": 0,
        "mana_max": 0,
        "defense": 0,
        "damage": 0,
        "speed": 0,
        "minions": 0,
        "minions_max": 0,
        "class_damage": dict.fromkeys(("melee", "ranged", "magic", "summon"), 0),
        "inventory": shapes.SLOTS,
        "equipment": [{"slot": shapes.EQUIPMENT_SLOT} | shapes.STACK],
        "buffs": [shapes.named("buff") | {"ticks": 0}],
    }

    name: Text | None = Field(None, description="Which player; by default that side's own.")

    def request(self, session: "TmlSession", deadline: float) -> dict[str, Any]:
        return {"name": self.name}


class _OfThePlayer(TmlRead):
    owner = "client"

    def matching(
        self,
        session: "TmlSession",
        side: str | None,
        deadline: float,
        kind: ContentKind,
        content: Content,
    ) -> list[dict[str, Any]]:
        session.names.require_known(kind, content)
        player = Player().fetch(session, side, deadline)
        field = "inventory" if kind == "item" else "buffs"
        rows = player[field] if field in player else ()  # noqa: SIM401 - `in` may raise
        return [row for row in rows if content.wire in (row["id"], row["name"])]


class Carried(_OfThePlayer):
    """How many units of an item are in the player's inventory."""

    key = "carried"
    short = ("item",)
    example = "carried('Torch') == 5"
    always_needs = OURS | ON_A_CLIENT

    item: Item = Field(description="Which.")

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        return sum(
            row["stack"] for row in self.matching(session, side, deadline, "item", self.item)
        )


class HasBuff(_OfThePlayer):
    """Whether the player has a buff."""

    key = "has_buff"
    short = ("buff",)
    example = "has_buff('Ironskin')"
    is_condition = True
    always_needs = REAL | ON_A_CLIENT

    buff: Buff = Field(description="Which.")

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        return bool(self.matching(session, side, deadline, "buff", self.buff))


class Tile(ShapedRead):
    """One tile, from the server.

    An empty one has the `id` -1 and an empty `name`. `entity` is the tile entity of the object that
    the tile is part of, or none; its `data` is what it would save now. An entity that has outlived
    its object still shows at each of that object's tiles.
    """

    key = "tile"
    short = ("at",)
    example = "tile(['~0', '~0']).name == 'Stone'"
    always_needs = OURS
    result: ClassVar[Shape] = {
        "empty": False,
        "id": 0,
        "name": Name("tile", optional=True),
        "liquid": shapes.LIQUID,
        "liquid_amount": 0,
        "entity": {"name": "", "tile": POINT, "data": {}},
    }

    at: Position = Field(description="Where.")

    def request(self, session: "TmlSession", deadline: float) -> dict[str, Any]:
        return {"at": session.sides.locate(self.at, deadline)}


class Saved(TmlRead):
    """What a ModSystem would save now, from the server, or a ModPlayer, from the client.

    The game stores true and false as 1 and 0, and so they are here.
    """

    key = "saved"
    short = ("name",)
    example = "saved('MyMod/Progress').kills == 3"
    owner = None
    always_needs = REAL
    gives = "the fields of its `TagCompound`"

    name: Text = Field(description="`Mod/Name`, where the name is that of its class.")

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        sides, fields = session.sides, {"name": self.name}
        first = sides.pick(side, "server")
        answer = sides.read(first, self.key, fields, deadline)
        if (owner := sides.pick(side, answer["owner"])) is not first:
            answer = sides.read(owner, self.key, fields, deadline)
        if answer["data"] is None:
            raise RecipeError(
                f"{self.name} is a ModPlayer, and a server has no player", "ask a client"
            )
        return session.names.shaped(answer["data"], {})


class Chests(ShapedRead):
    """The world's chests, from the server."""

    key = "chests"
    short = ("item",)
    example = "chests(item='HermesBoots') | length > 0"
    always_needs = REAL
    result: ClassVar[Shape] = [{"tile": POINT, "items": shapes.SLOTS}]

    item: Item | None = Field(None, description="Only those that hold this.")
