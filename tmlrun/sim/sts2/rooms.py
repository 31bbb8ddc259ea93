"""Every screen but the fight. The map offers one room of each kind."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from .content import REWARD_CARDS, Json, Refusal, indexed, named
from .fight import Fight
from .run import MAX_HP, Effect, Run, Screen, action, pick, whole

_LOADING_SECONDS = 0.1


class _Room(Screen):
    """A screen that offers rows to pick from."""

    rows_key = ""
    picking: tuple[str, str] = ("", "")
    """The action that picks a row, and its other name for `index`."""
    others: tuple[str, ...] = ()
    fixed: ClassVar[Json] = {}

    def rows(self) -> list[Json]:
        raise NotImplementedError

    def picked(self, row: Json) -> None:
        raise NotImplementedError

    def view(self) -> Json:
        return self.fixed | {self.rows_key: indexed(self.rows())}

    def actions(self) -> list[Json]:
        picks = [
            action(self.picking[0], _label(row), row["index"], available=_is_open(row))
            for row in indexed(self.rows())
        ]
        return picks + [action(name) for name in self.others]

    def __getattr__(self, name: str) -> Callable[[Json], Effect]:
        if name == f"do_{self.picking[0]}":
            return self._pick
        if name.removeprefix("do_") in self.others:
            return lambda parameters: self.leave
        raise AttributeError(name)

    def _pick(self, parameters: Json) -> Effect:
        row = pick(self.rows(), parameters, self.picking[1])
        if not _is_open(row):
            raise Refusal("illegal_action", f"{_label(row)} cannot be taken.")
        return lambda: self.picked(row) if row in self.rows() else None

    def leave(self) -> None:
        self.run.show(Map(self.run))


def _label(row: Json) -> str:
    return str(row.get("title") or row.get("label") or row.get("type") or "Bundle")


def _is_open(row: Json) -> bool:
    return bool(row.get("canAfford", True) and not row.get("isLocked"))


class Menu(Screen):
    kind = section = "menu"

    def view(self) -> Json:
        return {"isVisible": True, "hasContinueRun": True, "canContinue": True}

    def actions(self) -> list[Json]:
        return [action("continue_game")]

    def do_continue_game(self, parameters: Json) -> Effect:
        return partial(enter, self.run, self.run.room)


def enter(run: Run, room: str) -> None:
    run.room = room
    run.show(Screen(run))
    run.frames.later(_LOADING_SECONDS, lambda: run.show(ROOMS[room](run)))


class Map(_Room):
    kind = section = "map"
    rows_key, picking = "nextOptions", ("choose_map_node", "node_index")
    _NODES: ClassVar = {
        "Monster": "monster",
        "Unknown": "event",
        "Shop": "shop",
        "RestSite": "rest_site",
        "Treasure": "treasure",
    }

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        run.room = "map"
        run.save()

    def rows(self) -> list[Json]:
        row = {"row": self.run.floor, "leadsTo": []}
        return [{"col": col, "type": kind} | row for col, kind in enumerate(self._NODES)]

    def view(self) -> Json:
        here = {"col": 0, "row": self.run.floor - 1, "type": "Monster"}
        boss = {"col": 3, "row": 15, "type": "Boss"}
        told = {"currentPosition": here, "boss": boss, "visitedCount": self.run.floor}
        return super().view() | told

    def picked(self, row: Json) -> None:
        self.run.floor += 1
        enter(self.run, self._NODES[row["type"]])
        self.run.save()


class Rewards(_Room):
    kind = section = "rewards"
    rows_key, picking, others = "items", ("claim_reward", "reward_index"), ("proceed",)
    fixed: ClassVar = {"canProceed": True}

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._gold = 15 + run.bonus("gold")
        gold = f"{self._gold} gold"
        self.left: list[Json] = [{"type": "gold", "label": gold, "description": gold}]
        self.left.append({"type": "card", "label": "A card"})

    def rows(self) -> list[Json]:
        return self.left

    def picked(self, row: Json) -> None:
        if row["type"] == "gold":
            self.run.gold += self._gold
            self.left.remove(row)
        else:
            self.run.show(CardReward(self.run, self))


class CardReward(_Room):
    kind, section = "card_reward", "cardReward"
    rows_key, picking, others = "cards", ("select_card_reward", "card_index"), ("skip_card_reward",)
    fixed: ClassVar = {"canSkip": True}

    def __init__(self, run: Run, rewards: Rewards) -> None:
        super().__init__(run)
        self._rewards = rewards

    def rows(self) -> list[Json]:
        return [self.run.card(id) for id in REWARD_CARDS[: 3 + self.run.bonus("card_choices")]]

    def picked(self, row: Json) -> None:
        self.run.deck.append(row["id"])
        self._rewards.left = [each for each in self._rewards.left if each["type"] != "card"]
        self.leave()

    def leave(self) -> None:
        self.run.show(self._rewards)


class Event(_Room):
    kind = section = "event"
    rows_key, picking = "options", ("choose_event_option", "option_index")
    fixed: ClassVar = {"eventId": "CROSSROADS", "title": "Crossroads", "body": "Paths part here."}

    def view(self) -> Json:
        return super().view() | {"inDialogue": False}

    def rows(self) -> list[Json]:
        return [
            {"title": title, "description": f"Take the {title.lower()} path."}
            | {"isLocked": room is None, "isProceed": room == "map"}
            for title, room in _PATHS.items()
        ]

    def picked(self, row: Json) -> None:
        enter(self.run, str(_PATHS[row["title"]]))

    def do_advance_dialogue(self, parameters: Json) -> Effect:
        raise Refusal("transition", "This event has no dialogue.")


_PATHS = {
    "Cards": "card_select",
    "Bundles": "bundle_select",
    "Relics": "relic_select",
    "Sphere": "crystal_sphere",
    "Merchant": "fake_merchant",
    "Barred": None,
    "Leave": "map",
}


class Shop(_Room):
    kind = section = "shop"
    rows_key, picking, others = "items", ("shop_purchase", "item_index"), ("proceed",)
    fixed: ClassVar = {"canProceed": True}

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._stock = {"ANGER": 45, "IRON_WAVE": 50, "TWIN_STRIKE": 150}

    def rows(self) -> list[Json]:
        return [
            {"category": "card", "price": price, "canAfford": price <= self.run.gold}
            | {key: named(id)[key] for key in ("title", "description")}
            for id, price in self._stock.items()
        ]

    def picked(self, row: Json) -> None:
        id = list(self._stock)[self.rows().index(row)]
        self.run.gold -= self._stock.pop(id)
        self.run.deck.append(id)


class FakeMerchant(Shop):
    kind, section = "fake_merchant", "fakeMerchant"
    fixed: ClassVar = Shop.fixed | {"eventId": "MERCHANT", "title": "Stall", "startedFight": False}


class RestSite(_Room):
    kind, section = "rest_site", "restSite"
    rows_key, picking, others = "options", ("choose_rest_option", "option_index"), ("proceed",)
    _has_rested = False

    def view(self) -> Json:
        return super().view() | {"canProceed": True}

    def rows(self) -> list[Json]:
        return [] if self._has_rested else [named("HEAL") | {"isEnabled": True}]

    def picked(self, row: Json) -> None:
        self._has_rested, self.run.hp = True, min(MAX_HP, self.run.hp + 24)


class Treasure(_Room):
    kind = section = "treasure"
    rows_key, picking, others = "relics", ("claim_treasure_relic", "relic_index"), ("proceed",)
    _chest: list[str] | None = None

    def rows(self) -> list[Json]:
        return [named(id) | {"rarity": "Common"} for id in self._chest or ()]

    def view(self) -> Json:
        is_shut = self._chest is None
        return super().view() | {"canOpenChest": is_shut, "canProceed": not is_shut}

    def actions(self) -> list[Json]:
        return [action("open_treasure")] if self._chest is None else super().actions()

    def do_open_treasure(self, parameters: Json) -> Effect:
        if self._chest is not None:
            raise Refusal("illegal_action", "An open chest cannot be opened.")
        return lambda: setattr(self, "_chest", ["ANCHOR"])

    def picked(self, row: Json) -> None:
        self._chest, self.run.relics[row["id"]] = [], {}


class RelicSelect(_Room):
    kind, section = "relic_select", "relicSelection"
    rows_key, picking = "relics", ("select_relic", "relic_index")
    others = ("skip_relic_selection",)
    fixed: ClassVar = {"canSkip": True}

    def rows(self) -> list[Json]:
        return [named(id) | {"rarity": "Rare"} for id in ("LANTERN", "VAJRA")]

    def picked(self, row: Json) -> None:
        self.run.relics[row["id"]] = {}
        self.leave()


class _Confirmed(_Room):
    """What is picked counts only once it is confirmed."""

    chosen: Json | None = None

    def picked(self, row: Json) -> None:
        self.chosen = row

    def view(self) -> Json:
        told = {"screenType": "Simulated", "canConfirm": bool(self.chosen), "canCancel": True}
        return super().view() | told

    def confirm(self, change: Callable[[Json], object]) -> Effect:
        if not (chosen := self.chosen):
            raise Refusal("illegal_action", "With nothing picked, it cannot be confirmed.")

        def effect() -> None:
            change(chosen)
            self.leave()

        return effect


class CardSelect(_Confirmed):
    kind, section = "card_select", "cardSelection"
    rows_key, picking = "cards", ("select_card", "card_index")
    others = ("confirm_selection", "cancel_selection", "skip_selection")
    fixed: ClassVar = {"prompt": "Pick a card to remove.", "canSkip": True}

    def rows(self) -> list[Json]:
        return [self.run.card(id) for id in self.run.deck]

    def do_confirm_selection(self, parameters: Json) -> Effect:
        return self.confirm(lambda card: self.run.deck.remove(card["id"]))


class BundleSelect(_Confirmed):
    kind, section = "bundle_select", "bundleSelection"
    rows_key, picking = "bundles", ("select_bundle", "bundle_index")
    others = ("confirm_bundle_selection", "cancel_bundle_selection")

    def rows(self) -> list[Json]:
        bundles = (REWARD_CARDS[:2], REWARD_CARDS[2:])
        return [{"cardCount": 2, "cards": indexed([*map(self.run.card, ids)])} for ids in bundles]

    def view(self) -> Json:
        preview = self.chosen["cards"] if self.chosen else []
        return super().view() | {"previewShowing": bool(preview), "previewCards": preview}

    def do_confirm_bundle_selection(self, parameters: Json) -> Effect:
        return self.confirm(lambda row: self.run.deck.extend(card["id"] for card in row["cards"]))

    def do_cancel_bundle_selection(self, parameters: Json) -> Effect:
        return lambda: setattr(self, "chosen", None)


class CrystalSphere(Screen):
    kind, section = "crystal_sphere", "crystalSphere"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._tool, self._hidden = "big", [{"x": x, "y": y} for x in (0, 1) for y in (0, 1)]

    def view(self) -> Json:
        flags = dict.fromkeys(("canUseBigTool", "canUseSmallTool", "canProceed"), True)
        cells = {"cells": [], "clickableCells": list(self._hidden), "revealedItems": []}
        return {"gridWidth": 2, "gridHeight": 2, "tool": self._tool} | flags | cells

    def actions(self) -> list[Json]:
        return [action(f"crystal_sphere_{name}") for name in ("set_tool", "click_cell", "proceed")]

    def do_crystal_sphere_set_tool(self, parameters: Json) -> Effect:
        if (tool := parameters.get("tool")) not in ("big", "small"):
            raise Refusal("execution_error", "The tool is big or small.")
        return lambda: setattr(self, "_tool", tool)

    def do_crystal_sphere_click_cell(self, parameters: Json) -> Effect:
        cell = {axis: whole(parameters.get(axis)) for axis in "xy"}
        if cell not in self._hidden:
            raise Refusal("illegal_action", "That cell cannot be clicked.")
        return lambda: setattr(self, "_hidden", [each for each in self._hidden if each != cell])

    def do_crystal_sphere_proceed(self, parameters: Json) -> Effect:
        return lambda: self.run.show(Map(self.run))


_ROOMS: list[type[_Room]] = [Map, Rewards, Event, Shop, FakeMerchant, RestSite, Treasure]
_ROOMS += [RelicSelect, CardSelect, BundleSelect]
ROOMS: dict[str, Callable[[Run], Screen]] = {
    "monster": partial(Fight, after=Rewards),
    "crystal_sphere": CrystalSphere,
    **{room.kind: room for room in _ROOMS},
}
_PICKING: list[type[_Room]] = [*_ROOMS, CardReward]
ACTIONS = {
    *(name for room in _PICKING for name in (room.picking[0], *room.others)),
    *(
        name.removeprefix("do_")
        for screen in (Menu, Fight, CrystalSphere, *_ROOMS)
        for name in dir(screen)
        if name.startswith("do_")
    ),
}
