"""What expressions can ask tModLoader."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.steps.base import IN_GAME, ON_A_CLIENT, Owner
from tmlrun.games.tmodloader.protocol.diag import Point
from tmlrun.games.tmodloader.values import shapes
from tmlrun.games.tmodloader.values.content import (
    ALL,
    Content,
    ContentKind,
    ItemOrAll,
    NpcOrAll,
    ProjectileOrAll,
    wire,
)
from tmlrun.games.tmodloader.values.places import Area
from tmlrun.recipe.fields import Fields, Text
from tmlrun.recipe.nodes import Invalid, Map
from tmlrun.recipe.step import Read
from tmlrun.values import CutList, KnownName, Lines

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.session.base import TmlSession

_ROW_FIELDS: dict[str, dict[str, Any]] = {
    "npc": {"life": 0, "life_max": 0},
    "item": {"stack": 0},
    "projectile": {"owner": 0},
}


class TmlRead(Read):
    always_needs = IN_GAME
    owner: ClassVar[Owner | None] = "server"
    """The side that it asks by default; None for all of them."""


class ShapedRead(TmlRead):
    """A read that is one of the protocol's verbs, under the same name."""

    result: ClassVar[shapes.Shape]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "result" in vars(cls):
            cls.gives = shapes.described(cls.result)

    def request(self, session: "TmlSession", deadline: float) -> dict[str, Any]:
        return {key: wire(content) for key, content in vars(self).items()}

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        asked = session.sides.pick(side, self.owner or "server")
        answer = session.sides.read(asked, self.key, self.request(session, deadline), deadline)
        return session.names.shaped(answer.get("rows", answer), self.result)


class Diag(TmlRead):
    """The mod's report, from the client.

    `world-width` is `diag.world_width`, `npcs: active=4` is `diag.npcs.active` and its records are
    `diag.npcs.rows`. A position has `.x` and `.y`, and `diag.side` is one word.
    """

    key = "diag"
    example = "diag.day and diag.npcs.active > 0"
    owner = "client"

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        asked = session.sides.pick(side, "client")
        report = session.diag(asked, deadline)
        # A mod's own diag may have other words for its side.
        if report.get("side") in shapes.ROLE.words and asked.responder.ours:
            return report | {"side": KnownName(report["side"], shapes.ROLE.check)}
        return report


class Entities(Fields):
    npc: NpcOrAll | None = Field(None, description="Which NPCs.")
    item: ItemOrAll | None = Field(None, description="Which items on the ground.")
    projectile: ProjectileOrAll | None = Field(None, description="Which projectiles.")
    area: Area | None = Field(None, description="Where; by default everywhere.")

    def chosen(self) -> list[tuple[ContentKind, Content]]:
        kinds: dict[ContentKind, Content | None] = {
            "npc": self.npc,
            "item": self.item,
            "projectile": self.projectile,
        }
        return [(kind, content) for kind, content in kinds.items() if content]

    def cross_check(self, source: Map) -> None:
        if len(self.chosen()) != 1:
            message = f"`{self.key}` needs exactly one of npc, item and projectile"
            raise Invalid(message, "name content, or 'all'", source.span)


class Count(TmlRead, Entities):
    """The exact number of NPCs, items on the ground or projectiles, from the server.

    Here and elsewhere an NPC includes its variants, so BlueSlime counts GreenSlime too.
    """

    key = "count"
    example = "count(npc='BlueSlime', area=['~-20', '~-20', 40, 40]) >= 20"

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        [(kind, content)] = self.chosen()
        sides = session.sides
        asked = sides.pick(side, "server")
        fields = {"kind": kind, "area": self.area and sides.locate(self.area, deadline)}
        if content == ALL:
            return sides.read(asked, "entities", fields, deadline)["active"]
        if asked.responder.ours or not self.area:
            return sides.read(asked, "find", fields | {"content": content.wire}, deadline)["active"]
        # A base responder can count in an area, but can't find in one.
        session.names.require_known(kind, content)
        rows = sides.read(asked, "entities", fields, deadline)["rows"]
        return sum(row["count"] for row in rows if row["id"] == content.wire)


class Find(TmlRead, Entities):
    """NPCs, items on the ground or projectiles, from the server. A base responder lists only 64.

    `position` is where the feet are, in tiles with decimals, and `velocity` is in pixels a tick.
    An NPC's `synced` is what mods would send for it now (`SendExtraAI`), in hex: compare it between
    sides. A base responder's rows have none of the fields from `position` on. `invulnerable` is
    true while no hit can hurt an NPC. On a server with no player, a read of an NPC that has left
    the world fails.
    """

    key = "find"
    example = "(find(npc='Guide') | one).life == 250"
    gives = "; ".join(
        f"for {kind}s, {shapes.described([row])}" for kind, row in shapes.FOUND.items()
    ).replace("npcs", "NPCs")

    @classmethod
    def result_shape(cls, arguments: Mapping[str, Any]) -> shapes.Shape:
        return next(([row] for kind, row in shapes.FOUND.items() if kind in arguments), None)

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        [(kind, content)] = self.chosen()
        sides = session.sides
        asked = sides.pick(side, "server")
        area = self.area and sides.locate(self.area, deadline)
        fields = {"kind": kind, "content": None if content == ALL else content.wire}
        if asked.responder.ours:
            answer = sides.read(asked, "find", fields | {"area": area, "details": True}, deadline)
            return session.names.shaped(answer["rows"], [shapes.FOUND[kind]])
        if area:
            # Asked only so that an area outside the world is an error.
            sides.read(asked, "entities", {"kind": kind, "area": area}, deadline)
        answer = sides.read(asked, "find", fields, deadline)
        answer["rows"] = [row for row in answer["rows"] if not area or _is_in(row, *area)]
        rows = session.names.rows(
            kind, answer["rows"], slot=0, tile=Point(0, 0), **_ROW_FIELDS[kind]
        )
        if answer.get("cut"):
            return CutList(rows, f"a base responder lists only 64 of the {answer['active']}")
        return rows


def _is_in(row: dict[str, Any], x: int, y: int, width: int, height: int) -> bool:
    return bool(x <= row["tile"][0] < x + width and y <= row["tile"][1] < y + height)


class Players(TmlRead):
    """The players, from the server. A base responder's rows end at `life_max`."""

    key = "players"
    example = "players | where(name='Tester') | length == 1"
    result: ClassVar[shapes.Shape] = [shapes.ONLINE]
    gives = shapes.described(result)

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        sides = session.sides
        asked = sides.pick(side, "server")
        if asked.responder.ours:
            rows = sides.read(asked, "players", {"details": True}, deadline)["rows"]
            return session.names.shaped(rows, self.result)
        rows = sides.read(asked, "players", {}, deadline)["rows"]
        return session.names.shaped(rows, [shapes.PLAYER_IN_BRIEF])


class Tiles(TmlRead):
    """The tiles in an area, counted by their type, from the server."""

    key = "tiles"
    short = ("area",)
    example = "tiles(['~-2', '~-6', 5, 1]).Stone == 5"
    gives = (
        "a count for any tile's name or number (`.Stone`, `['Mod/Name']`, `[1]`), `empty`, "
        "`total`, and `rows` of `id`, `name` and `count`"
    )

    area: Area = Field(description="Where.")

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        sides = session.sides
        fields = {"area": sides.locate(self.area, deadline)}
        return session.names.tile_counts(
            sides.read(sides.pick(side, "server"), "tiles", fields, deadline)
        )


class Chat(TmlRead):
    """The lines that the client has seen since the scenario began. `in` searches inside them."""

    key = "chat"
    example = "\"'hello' in chat\""
    owner = "client"
    always_needs = ON_A_CLIENT

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        return session.chat.lines(session.sides.pick(side, "client"), deadline)


class Log(TmlRead):
    """The records that any side has logged since the scenario began."""

    key = "log"
    short = ("text",)
    example = "log('Boss defeated') | length == 1"
    owner = None
    always_needs = frozenset()

    text: Text | None = Field(None, description="Only those that contain this.")

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        return Lines(session.log_records(side, self.text or "", deadline))
