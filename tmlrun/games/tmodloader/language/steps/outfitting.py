"""Steps that prepare a client's own player, and hurt it."""

import re
from typing import Annotated, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.steps.base import (
    ON_A_CLIENT,
    OURS,
    REAL,
    ShapedVerb,
    TmlContext,
    require_some,
    ticks_of,
)
from tmlrun.games.tmodloader.language.steps.staging import Damage
from tmlrun.games.tmodloader.values import content
from tmlrun.games.tmodloader.values.shapes import Shape
from tmlrun.problems import suggest
from tmlrun.recipe.durations import TICKS_PER_SECOND, Duration
from tmlrun.recipe.fields import Flag, Parsed, scalar, whole_number, wrong
from tmlrun.recipe.nodes import Map, Node

_SLOTS = ("head", "body", "legs", *(f"accessory{number}" for number in range(1, 8)))


def vanilla_or_modded(called: str, names: tuple[str, ...], described: str) -> Parsed:
    """One of the names, in any case, or a `Mod/Name` that only the game can confirm."""
    spelled = {name.lower(): name for name in names}

    def parse(node: Node) -> str:
        word = scalar(node, called, f"use {described}").text.strip()
        if word.lower() not in spelled and not re.fullmatch(r"[\w.-]+/.+", word):
            raise wrong(node, called, suggest(word, names, list_up_to=0) or f"use {described}")
        return spelled.get(word.lower(), word)

    return Parsed(parse, described, {"type": "string"})


class OnThePlayer(ShapedVerb):
    owner = "client"
    always_needs = REAL | ON_A_CLIENT


_SLOT = vanilla_or_modded(
    "an equipment slot", _SLOTS, "head, body, legs, accessory1 to accessory7, or Mod/Name"
)


class Equip(OnThePlayer):
    """Put a new item in an equipment slot, in place of what was there. It must fit the slot."""

    key = "equip"
    short = ("item", "slot")
    example = "equip: {item: Shackle, slot: accessory1, prefix: Warding}"
    result: ClassVar[Shape] = {"slot": ""}

    item: content.Item = Field(description="Which.")
    slot: Annotated[str, _SLOT] | None = Field(
        None, description="By default the armour's own, or the first free accessory slot."
    )
    prefix: content.Prefix | None = Field(None, description="Its prefix; by default none.")


class ClearInventory(OnThePlayer):
    """Empty the inventory, with coins and ammunition. Equipment stays on."""

    key = "clear_inventory"
    example = "clear_inventory"
    always_needs = OURS | ON_A_CLIENT


class Buff(OnThePlayer):
    """Give the player a buff. It is refused if the player is immune."""

    key = "buff"
    short = ("buff", "for")
    example = "buff: {buff: Ironskin, for: 10s}"

    buff: content.Buff = Field(description="Which.")
    duration: Duration | None = Field(
        None, alias="for", description="How long; by default a minute."
    )

    def run(self, context: TmlContext) -> None:
        ticks = ticks_of(self.duration) if self.duration else 60 * TICKS_PER_SECOND
        self.ask(context, buff=self.buff, ticks=ticks)


class SetPlayer(OnThePlayer):
    """Set the player's life and mana, up to their maximum, or make it invulnerable."""

    key = "set_player"
    example = "set_player: {life: 50, god: true}"

    life: Annotated[int, whole_number(1, 1_000_000, "life")] | None = Field(
        None, description="Its life now."
    )
    mana: Annotated[int, whole_number(0, 1_000_000, "mana")] | None = Field(
        None, description="Its mana now."
    )
    god: Flag | None = Field(None, description="Whether nothing can hurt or kill it.")

    def cross_check(self, source: Map) -> None:
        require_some(self, source)


class Hurt(OnThePlayer):
    """Hurt the player as an enemy would, even just after another hit.

    `damage` in the result is what got through: 0 after a dodge.
    """

    key = "hurt"
    short = ("damage",)
    example = "hurt: 20\nas: hit"
    result: ClassVar[Shape] = {"damage": 0, "life": 0, "dead": False}

    damage: Damage = Field(description="Before defense.")


class Die(OnThePlayer):
    """Kill the player, who respawns in the game's own time. It is refused if a mod prevents it."""

    key = "die"
    example = "die"
