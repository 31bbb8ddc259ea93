"""These steps change living NPCs, fire projectiles and work wires."""

from typing import Annotated, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.base import (
    GameSession,
    TmlContext,
    VerbStep,
    parsed_field,
    verb_field,
)
from tmlrun.games.tmodloader.protocol.verbs import VERBS
from tmlrun.games.tmodloader.values.content import Content
from tmlrun.games.tmodloader.values.places import TileLocation
from tmlrun.problems import NotCarriedOut, RecipeError
from tmlrun.recipe import fields
from tmlrun.recipe.nodes import Invalid, Map, Node
from tmlrun.recipe.shapes import Record, Shape, numbers
from tmlrun.recipe.step import Need

_MOST_LIFE = VERBS["set_npc"].fields["life"].most or 0


def _parse_life(node: Node) -> tuple[str, int]:
    """Reads `250` or `50%`, as the name of the verb's field and its value."""
    found = fields.require_scalar(node, "life", "write a number, or a share such as 50%")
    if (text := found.text.rstrip()).endswith("%"):
        return "percent", fields.parse_integer(found.part(0, len(text) - 1), 1, 100, "a percentage")
    return "life", fields.parse_integer(found, 1, _MOST_LIFE, "life")


_LIFE = fields.FieldType(
    _parse_life, "a number, or a share such as 50%", {"type": ["integer", "string"]}
)


class SetNpc(VerbStep):
    """Set NPCs' life or AI values, or hold them still. It is refused if there is none.

    This is no hit, so it also works while an NPC is invulnerable, and no hook runs. Lower a boss's
    life in stages to bring on its phases.
    """

    example = "set_npc: {npc: KingSlime, life: 50%}"

    npc: Content = verb_field("Which; `all` spares town NPCs.")
    life: tuple[str, int] | None = parsed_field(_LIFE, "Their life now, up to their maximum.")
    still: bool | None = verb_field("Whether they stay put, as for `spawn`.")
    ai: tuple[float, ...] | None = verb_field("The first values of `NPC.ai`.")

    def cross_check(self, source: Map) -> None:
        if (self.life, self.still, self.ai) == (None, None, None):
            raise Invalid("`set_npc` has nothing to set", "give life, still or ai", source.span)

    def request_fields(self, session: GameSession, deadline: float) -> Record:
        given = super().request_fields(session, deadline) | {"life": None}
        return given | dict([self.life] if self.life else [])


class Shoot(VerbStep):
    """Make a projectile. It fails if the projectile is gone at once.

    `find(projectile=RESULT)` follows it. One that depends on a buff or a held item, as a minion
    does, ends itself without that.
    """

    short = ("projectile",)
    example = "shoot: {projectile: Bullet, aim: [~9, ~-2]}"
    result: ClassVar[Shape] = numbers("slot")

    projectile: Content = verb_field("Which.")
    whose: Annotated[str, fields.one_of("an owner", "player", "server")] | None = Field(
        None,
        alias="owner",
        description="By default a hostile one is the server's, and any other the player's.",
    )
    at: TileLocation | None = verb_field("Where it starts: by default the player, or the spawn.")
    aim: TileLocation | None = verb_field("What it flies towards.")
    speed: int = verb_field("With `aim`, in pixels a tick.", called="a speed")
    velocity: tuple[float, ...] | None = verb_field("In place of `aim`, in pixels a tick.")
    damage: int = verb_field("Before defense.", called="an amount of damage")
    ai: tuple[float, ...] | None = verb_field("The first values of `Projectile.ai`.")

    def cross_check(self, source: Map) -> None:
        if self.aim and self.velocity:
            message = "`aim` and `velocity` both say where it flies"
            raise Invalid(message, "keep one of them", source.key_span("velocity"))
        if "speed" in source.entries and not self.aim:
            message = "`speed` means nothing without `aim`"
            raise Invalid(message, "say what it flies towards", source.key_span("speed"))

    def needs(self) -> set[Need]:
        return super().needs() | ({Need.CLIENT} if self.whose == "player" else set())

    def send(self, context: TmlContext, **more_fields: object) -> Record:
        sides, deadline = context.session.sides, context.deadline
        asked = {"kind": "projectile", "content": self.projectile.wire}
        owner = self.whose
        if owner is None:
            defaults = sides.read(sides.pick(None, "server"), "info", asked, deadline)
            owner = "server" if defaults["hostile"] else "player"
        side = sides.pick(context.side, "client" if owner == "player" else "server")
        if owner == "player" and not side.has_player:
            advice = "launch a `bot` or a client, or give `owner: server`"
            raise RecipeError("this projectile is a player's, and a server has none", advice)
        request = self.request_fields(context.session, deadline) | {"whose": None, "owner": owner}
        return sides.change(side, self.verb.name, request, deadline)

    def check_reply(self, reply: Record) -> None:
        if not reply["spawned"]:
            raise NotCarriedOut("the projectile was gone at once", "a mod's OnSpawn may remove it")


class Wire(VerbStep):
    """Lay a wire, or actuators, over an area. What lies there already stays."""

    short = ("area",)
    example = "wire: [~0, ~-1, 5, 1]"

    area: TileLocation = verb_field("Where.")
    kind: str = verb_field("Which; `none` takes all of them away.", called="a kind of wire")


class Trip(VerbStep):
    """Send a signal through the wires at a tile, as a switch there would.

    It is refused if there is no wire. As in the game, that tile itself gets no signal.
    """

    example = "trip: [~0, ~-1]"

    at: TileLocation = verb_field("Where.")
