"""Steps that change a client's own player."""

from typing import Annotated, Any

from pydantic import Field

from tmlrun.games.tmodloader.content import Item
from tmlrun.games.tmodloader.places import Position
from tmlrun.games.tmodloader.steps.base import ON_A_CLIENT, TmlContext, Verb, require_all
from tmlrun.recipe.fields import whole_number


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

    def run(self, context: TmlContext) -> dict[str, Any]:
        late = not context.session.sides.pick(context.side, self.owner).responder.ours
        result = self.change(context, echoes=late, item=self.item.wire, count=self.count)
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
