"""Steps that change a client's own player."""

from typing import Annotated, Any

from pydantic import Field

from tmlrun.games.tmodloader.language.steps.base import (
    ON_A_CLIENT,
    REAL,
    TmlContext,
    Verb,
    on_wire,
    require_all,
)
from tmlrun.games.tmodloader.values.content import Item, Prefix
from tmlrun.games.tmodloader.values.places import Position
from tmlrun.recipe.fields import whole_number
from tmlrun.recipe.step import Need


class Give(Verb):
    """Give the player items. It fails unless there is room for all of them.

    A base responder drops them on the player, so there they arrive some ticks later.
    """

    key = "give"
    short = ("item", "count")
    example = "give: {item: Torch, count: 5}"
    owner = "client"
    always_needs = ON_A_CLIENT
    gives = "`given` and `id`"

    item: Item = Field(description="Which.")
    count: Annotated[int, whole_number(1, 9999)] = Field(1, description="How many.")
    prefix: Prefix | None = Field(None, description="Their prefix; by default none.")
    slot: Annotated[int, whole_number(0, 49, "an inventory slot")] | None = Field(
        None, description="Where; 0 to 9 is the hotbar. What was there moves to a free slot."
    )

    def needs(self) -> set[Need]:
        return super().needs() | (REAL if self.prefix or self.slot is not None else set())

    def run(self, context: TmlContext) -> dict[str, Any]:
        late = not context.session.sides.pick(context.side, self.owner).responder.ours
        result = self.change(context, echoes=late, **on_wire(context, vars(self)))
        require_all(result["given"], self.count, "gave", "the inventory is full")
        return result


class Teleport(Verb):
    """Move the player, feet first, to a tile."""

    key = "teleport"
    short = ("to",)
    example = "teleport: [~10, ~-2]"
    owner = "client"
    always_needs = ON_A_CLIENT
    gives = "`tile`"

    to: Position = Field(description="Where to.")

    def run(self, context: TmlContext) -> dict[str, Any]:
        sides = context.session.sides
        to = "spawn" if self.to.is_spawn else sides.locate(self.to, context.deadline)
        return self.change(context, to=to)
