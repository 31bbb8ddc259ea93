"""These steps check a mod's saves, packets and content, and bring on its rare hooks."""

from typing import Any, ClassVar

from tmlrun.games.tmodloader.language.base import PREFIX, TmlContext, VerbStep, verb_field
from tmlrun.games.tmodloader.values.content import Content
from tmlrun.games.tmodloader.values.places import TileLocation
from tmlrun.recipe.nodes import Invalid, Map
from tmlrun.recipe.shapes import Record, Shape, numbers
from tmlrun.recipe.step import Need

_EVENTS_OF_PLAYERS = ("bite", "pvp_hit", "enemy_hit")


class _FaultFinding(VerbStep):
    """The faults that a `_FaultFinding` step reports are judged as the game's exceptions are."""

    def send(self, context: TmlContext, **more_fields: Any) -> Record:
        # The parsers of stacks would slow down `tmlrun check`.
        from tmlrun.games.tmodloader.faults.errors import error_in_row

        reply = super().send(context, **more_fields)
        side = context.session.sides.pick(context.side, self.owner)
        for row in reply["faults"]:
            context.session.monitor.judge.judge_exception(side.name, error_in_row(row))
        return reply


class RoundTrip(_FaultFinding):
    """Save and send what is alive, and read it back. See [Checking a mod](mod-checks.md)."""

    example = "round_trip: MyMod/Progress"
    result: ClassVar[Shape] = numbers("pairs")

    name: str | None = verb_field("Only this class. Name a system, a config or a ModPlayer.")

    def summarize(self, reply: Record) -> str:
        return f"pairs of hooks: {reply['pairs']}"


class CheckContent(_FaultFinding):
    """Look for missing textures, and for ids and loot that are out of range."""

    example = "check_content: MyMod"
    result: ClassVar[Shape] = numbers("checked")

    name: str = verb_field("A mod, or `Mod/Name` for its content of that name.")

    def summarize(self, reply: Record) -> str:
        return f"checked {reply['checked']}"


class Force(VerbStep):
    """Make a chance event happen now. See [Checking a mod](mod-checks.md#rare-hooks)."""

    short = ("event",)
    example = "force: natural_spawn"

    event: str = verb_field("Which.", called="a chance event")
    at: TileLocation | None = verb_field("The tile of a `tile_update`.")
    times: int = verb_field("How often.")

    def cross_check(self, source: Map) -> None:
        if (self.event == "tile_update") != (self.at is not None):
            advice = "give it for `tile_update`, and for no other event"
            raise Invalid("`at` names the tile to update", advice, source.span)

    def needs(self) -> set[Need]:
        return super().needs() | ({Need.CLIENT} if self.event in _EVENTS_OF_PLAYERS else set())

    def send(self, context: TmlContext, **more_fields: Any) -> Record:
        sides, deadline = context.session.sides, context.deadline
        side = sides.pick(context.side, "client" if self.event in _EVENTS_OF_PLAYERS else "server")
        fields = self.request_fields(context.session, deadline)
        return sides.change(side, self.verb.name, fields, deadline)


class ItemAction(VerbStep):
    """Reforge, split or research a carried item, or wear it: as `vanity`, or by a `swap`.

    It is refused if the game wouldn't allow it. Reforging is free, what is split off is put back,
    a swap is a right click, and for research the player passes for a journey character.
    """

    example = "item_action: {item: Shackle, action: reforge}"
    result: ClassVar[Shape] = {"prefix": PREFIX}

    item: Content = verb_field("Which.")
    action: str = verb_field("What to do.", called="an action")


class Travel(VerbStep):
    """Travel to a pylon, as by a click on the map. It is refused if the game denies it."""

    example = "travel: [~9, ~-1]"
    always_needs = frozenset({Need.CLIENT})

    at: TileLocation = verb_field("Any tile of the pylon.")
