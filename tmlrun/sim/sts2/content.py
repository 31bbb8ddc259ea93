"""The simulator's cards, relics and saved run. All numbers are its own."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


class Refusal(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def named(id: str) -> Json:
    title = id.removesuffix("_IRONCLAD").replace("_", " ").title()
    return {"id": id, "title": title, "description": f"A simulated {title}."}


def indexed(rows: list[Json]) -> list[Json]:
    return [{"index": index} | row for index, row in enumerate(rows)]


@dataclass(frozen=True)
class Card:
    cost: int = 1
    damage: int = 0
    block: int = 0
    exhausts: bool = False
    status: str | None = None
    """The player has it until the turn ends."""

    def view(self, id: str) -> Json:
        kind = "Attack" if self.damage else "Skill"
        return named(id) | {"type": kind, "rarity": "Common", "cost": str(self.cost)}


CARDS = {
    "STRIKE_IRONCLAD": Card(damage=6),
    "DEFEND_IRONCLAD": Card(block=5),
    "BASH": Card(cost=2, damage=8),
    "ANGER": Card(cost=0, damage=6),
    "IRON_WAVE": Card(damage=5, block=5),
    "SHRUG_IT_OFF": Card(block=8),
    "TWIN_STRIKE": Card(damage=10),
}
REWARD_CARDS = ["ANGER", "IRON_WAVE", "SHRUG_IT_OFF", "TWIN_STRIKE"]

NEW_RUN: Json = {
    "room": "monster",
    "floor": 1,
    "hp": 80,
    "gold": 99,
    "deck": ["STRIKE_IRONCLAD", "DEFEND_IRONCLAD", "BASH", "STRIKE_IRONCLAD"]
    + ["DEFEND_IRONCLAD", "STRIKE_IRONCLAD"] * 3,
    "cards": {},
    "relics": {"BURNING_BLOOD": {}},
    "potions": ["FIRE_POTION"],
    "enemies": [{"id": "JAW_WORM", "hp": 40, "attack": 11}],
}
