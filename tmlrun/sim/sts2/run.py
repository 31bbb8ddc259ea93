"""The run in progress, and what every screen of it can do."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..bridge import Frames
from .content import CARDS, NEW_RUN, Card, Json, Refusal, named

T = TypeVar("T")
Effect = Callable[[], object]

MAX_HP = 80


class Run:
    def __init__(self, folder: Path | None, frames: Frames) -> None:
        self.frames = frames
        self._file = folder and folder / "simulated-run.json"
        saved = json.loads(self._file.read_bytes()) if self._file and self._file.exists() else {}
        if unknown := saved.keys() - NEW_RUN.keys():
            raise ValueError(f"it has no key {min(unknown)}; use {', '.join(NEW_RUN)}")
        saved = NEW_RUN | saved
        self.room: str = saved["room"]
        self.floor, self.hp, self.gold = int(saved["floor"]), int(saved["hp"]), int(saved["gold"])
        self.deck: list[str] = list(saved["deck"])
        self.potions: list[str | None] = list(saved["potions"])
        self.relics: dict[str, Json] = dict(saved["relics"])
        self.enemies: list[Json] = saved["enemies"]
        self._own_cards = saved["cards"]
        self.cards = CARDS | {id: Card(**fields) for id, fields in saved["cards"].items()}
        if unknown := set(self.deck) - self.cards.keys():
            raise ValueError(f"the card {min(unknown)} needs the real game, or an entry in cards")
        self.screen = Screen(self)

    def save(self) -> None:
        if self._file:
            saved = {key: getattr(self, key) for key in NEW_RUN} | {"cards": self._own_cards}
            self._file.write_text(json.dumps(saved, indent=2), "utf-8")

    def show(self, screen: "Screen") -> None:
        self.screen = screen

    def bonus(self, name: str) -> int:
        return sum(int(relic.get(name, 0)) for relic in self.relics.values())

    def card(self, id: str) -> Json:
        return self.cards[id].view(id)

    def player(self) -> Json:
        cards = [
            self.card(id) | {"copies": copies, "upgradedCopies": 0}
            for id, copies in sorted(Counter(self.deck).items())
        ]
        potion = {"targetType": "AnyEnemy", "usage": "CombatOnly", "canDiscard": True}
        potion["canUse"] = self.screen.kind == "monster"
        return {
            "characterId": "IRONCLAD",
            "character": "Ironclad",
            "currentHp": self.hp,
            "maxHp": MAX_HP,
            "block": 0,
            "gold": self.gold,
            "deckCount": len(self.deck),
            "status": [],
            "relics": [named(id) | {"rarity": "Common"} for id in self.relics],
            "potions": [
                named(id) | {"slot": n} | potion for n, id in enumerate(self.potions) if id
            ],
            "deck": {"totalCards": len(self.deck), "cards": cards},
        } | self.screen.player()


class Screen:
    """Between two screens. An action is a method `do_<action>` that returns its effect."""

    kind = "unknown"
    section: str | None = None

    def __init__(self, run: Run) -> None:
        self.run = run

    def is_stable(self) -> bool:
        return self.kind != "unknown"

    def view(self) -> Json:
        return {}

    def player(self) -> Json:
        return {}

    def actions(self) -> list[Json]:
        return []

    def do_discard_potion(self, parameters: Json) -> Effect:
        slot = self.potion_slot(parameters)
        return lambda: self.run.potions.__setitem__(slot, None)

    def potion_slot(self, parameters: Json) -> int:
        slot, potion = pick(list(enumerate(self.run.potions)), parameters, "slot")
        if potion is None:
            raise Refusal("illegal_action", f"Slot {slot} is empty.")
        return slot


def whole(value: Any) -> int | None:
    """Digits in a string count, and a negative number doesn't."""
    return int(str(value)) if str(value).isdecimal() else None


def pick(rows: list[T], parameters: Json, alias: str) -> T:
    index = whole(parameters.get("index", parameters.get(alias)))
    if index is None:
        raise Refusal("execution_error", f"This action needs '{alias}'.")
    if index >= len(rows):
        raise Refusal("invalid_input", f"With {len(rows)} to pick from, {index} is out of range.")
    return rows[index]


def action(kind: str, label: str = "", index: int | None = None, *, available: bool = True) -> Json:
    return {
        "actionType": kind,
        **({} if index is None else {"index": index}),
        "label": label or kind.replace("_", " ").capitalize(),
        "description": "A simulated action.",
        "isAvailable": available,
        "parameters": [] if index is None else [{"name": "index", "value": str(index)}],
        "targetOptions": [],
        "tags": [],
    }
