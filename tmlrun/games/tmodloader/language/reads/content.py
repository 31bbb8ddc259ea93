"""Reads of the content as it is loaded. None of them needs a client."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.reads.entities import ShapedRead, TmlRead
from tmlrun.games.tmodloader.language.steps.base import REAL
from tmlrun.games.tmodloader.values import shapes
from tmlrun.games.tmodloader.values.content import Buff, Item, Npc, Projectile, Tile
from tmlrun.games.tmodloader.values.shapes import Name, Shape, named
from tmlrun.problems import either
from tmlrun.recipe.nodes import Invalid, Map

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.session.base import TmlSession

_FIGHTS = {"damage": 0, "defense": 0}
_FACTS: dict[str, Shape] = {
    "item": named("item")
    | _FIGHTS
    | {"use_time": 0, "value": 0, "rarity": 0, "max_stack": 0}
    | {"accessory": False, "consumable": False},
    "npc": named("npc") | _FIGHTS | {"life_max": 0, "boss": False, "town": False},
    "projectile": named("projectile") | {"friendly": False, "hostile": False},
    "buff": named("buff") | {"debuff": False},
    "tile": {"id": 0, "name": Name("tile"), "solid": False},
}


class Crafting(ShapedRead):
    """The recipes that make an item, less those that a mod has disabled.

    An ingredient that stands for a recipe group is listed as that one item.
    """

    key = "crafting"
    short = ("item",)
    example = "(crafting('Torch') | first).ingredients | where(name='Gel') | length == 1"
    always_needs = REAL
    result: ClassVar[Shape] = [
        shapes.STACK
        | {
            "ingredients": [shapes.STACK],
            "stations": [Name("tile")],
            "conditions": [""],
        }
        | {"mod": shapes.InThisGame.MOD}
    ]

    item: Item | None = Field(None, description="What they make; by default anything.")


class Loot(ShapedRead):
    """Drop rules, as the bestiary is told them.

    `chance` is from 0 to 1, and `min` and `max` bound the stack. A row comes from an `npc` or a
    `bag`, and the other is empty. What a mod drops in its own code, such as `OnKill`, has no rule.
    """

    key = "loot"
    example = "(loot(npc='BlueSlime', drops='Gel') | first).chance == 1"
    always_needs = REAL
    result: ClassVar[Shape] = [
        named("item")
        | {"chance": 0, "min": 0, "max": 0, "conditions": [""]}
        | {"npc": Name("npc", optional=True), "bag": Name("item", optional=True)}
    ]

    npc: Npc | None = Field(None, description="What this NPC drops.")
    item: Item | None = Field(None, description="What comes out of this bag or crate.")
    drops: Item | None = Field(None, description="Only the rules that give this item.")

    def cross_check(self, source: Map) -> None:
        if not any(vars(self).values()) or (self.npc and self.item):
            advice = "`drops` also works alone, to find where an item comes from"
            raise Invalid("`loot` needs one of npc and item", advice, source.span)


class Shop(ShapedRead):
    """What shops can offer, whether or not their `conditions` hold now. A `price` is in copper."""

    key = "shop"
    short = ("npc",)
    example = "shop('Merchant') | where(name='Torch') | length == 1"
    always_needs = REAL
    result: ClassVar[Shape] = [
        named("item") | {"price": 0, "npc": Name("npc"), "shop": "", "conditions": [""]}
    ]

    npc: Npc | None = Field(None, description="Whose; by default everyone's.")
    item: Item | None = Field(None, description="Only the offers of this item.")


class Info(TmlRead):
    """The defaults of one item, NPC, projectile, buff or tile."""

    key = "info"
    example = "info(buff='Poisoned').debuff"
    always_needs = REAL
    gives = "; ".join(f"for `{kind}`, {shapes.described(facts)}" for kind, facts in _FACTS.items())

    item: Item | None = Field(None, description="Which item.")
    npc: Npc | None = Field(None, description="Which NPC.")
    projectile: Projectile | None = Field(None, description="Which projectile.")
    buff: Buff | None = Field(None, description="Which buff.")
    tile: Tile | None = Field(None, description="Which tile.")

    @classmethod
    def result_shape(cls, arguments: Mapping[str, Any]) -> Shape:
        return next((facts for kind, facts in _FACTS.items() if kind in arguments), None)

    def cross_check(self, source: Map) -> None:
        if sum(map(bool, vars(self).values())) != 1:
            raise Invalid(f"`info` needs exactly one of {either(_FACTS)}", span=source.span)

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        [(kind, content)] = (pair for pair in vars(self).items() if pair[1])
        asked, fields = session.sides.pick(side, "server"), {"kind": kind, "content": content.wire}
        return session.names.shaped(
            session.sides.read(asked, self.key, fields, deadline), _FACTS[kind]
        )
