"""This module simulates every screen but the fight. The map offers one room of each kind."""

from typing import ClassVar

from ..bridge import Json
from .run import MAX_HP, Action, Refusal, Run, Screen, action_json, add_indexes, describe_id

_REWARD_CARDS = ["ANGER", "IRON_WAVE", "SHRUG_IT_OFF", "TWIN_STRIKE"]
_ROOMS_BY_MAP_NODE = {
    "Monster": "monster",
    "Unknown": "event",
    "Shop": "shop",
    "RestSite": "rest_site",
    "Treasure": "treasure",
}
_ROOMS_BY_EVENT_OPTION = {
    "Cards": "card_select",
    "Bundles": "bundle_select",
    "Relics": "relic_select",
    "Sphere": "crystal_sphere",
    "Merchant": "fake_merchant",
    "Barred": "",
    "Leave": "map",
}


class _ChoiceScreen(Screen):
    """A `_ChoiceScreen` offers a list of choices, of which the player picks one by its index."""

    choices_key: str
    pick_action: str
    index_alias: str
    other_actions: tuple[str, ...] = ()
    """Those that have no `do_<action>` method just leave the screen."""

    def choices(self) -> list[Json]:
        """Returns what the player can pick on this screen now."""
        raise NotImplementedError

    def apply_choice(self, choice: Json) -> None:
        """Changes the run as picking this choice does."""
        raise NotImplementedError

    def leave(self) -> None:
        self.run.show_screen("map")

    def to_json(self) -> Json:
        return self.constant_json | {self.choices_key: add_indexes(self.choices())}

    def legal_actions_json(self) -> list[Json]:
        picks = [
            action_json(self.pick_action, _label_of(row), n) | {"isAvailable": _can_pick(row)}
            for n, row in enumerate(self.choices())
        ]
        return picks + [action_json(name) for name in self.other_actions]

    @classmethod
    def action_names(cls) -> set[str]:
        return super().action_names().union([cls.pick_action], cls.other_actions)

    def create_action(self, name: str, parameters: Json) -> Action:
        """Returns the generator that picks a choice, runs `do_<name>` or leaves the screen."""
        if name == self.pick_action:
            choices = self.choices()
            choice = choices[self.parse_index(parameters, self.index_alias, len(choices))]
            if not _can_pick(choice):
                raise Refusal("illegal_action", f"{_label_of(choice)} cannot be taken.")
            yield
            if choice in self.choices():
                self.apply_choice(choice)
        elif hasattr(self, f"do_{name}"):
            yield from super().create_action(name, parameters)
        else:
            yield
            self.leave()


def _label_of(choice: Json) -> str:
    return str(choice.get("title") or choice.get("label") or choice.get("type") or "Bundle")


def _can_pick(choice: Json) -> bool:
    """Returns whether the choice is neither too expensive nor locked."""
    return bool(choice.get("canAfford", True) and not choice.get("isLocked"))


class Menu(Screen):
    state_type = section = "menu"
    is_room = False
    constant_json: ClassVar = {"isVisible": True, "hasContinueRun": True, "canContinue": True}

    def legal_actions_json(self) -> list[Json]:
        return [action_json("continue_game")]

    def do_continue_game(self, parameters: Json) -> Action:
        yield
        self.run.enter_room(self.run.room)


class Map(_ChoiceScreen):
    state_type = section = "map"
    choices_key, pick_action, index_alias = "nextOptions", "choose_map_node", "node_index"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        run.room = "map"
        run.save()

    def choices(self) -> list[Json]:
        row = {"row": self.run.floor, "leadsTo": []}
        return [{"col": col, "type": node} | row for col, node in enumerate(_ROOMS_BY_MAP_NODE)]

    def to_json(self) -> Json:
        return super().to_json() | {
            "currentPosition": {"col": 0, "row": self.run.floor - 1, "type": "Monster"},
            "boss": {"col": 3, "row": 15, "type": "Boss"},
            "visitedCount": self.run.floor,
        }

    def apply_choice(self, choice: Json) -> None:
        self.run.floor += 1
        self.run.enter_room(_ROOMS_BY_MAP_NODE[choice["type"]])
        self.run.save()


class Rewards(_ChoiceScreen):
    state_type = section = "rewards"
    choices_key, pick_action, index_alias = "items", "claim_reward", "reward_index"
    other_actions = ("proceed",)
    constant_json: ClassVar = {"canProceed": True}

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._gold = 15 + run.total_relic_bonus("gold")
        gold = {"label": f"{self._gold} gold", "description": f"{self._gold} gold"}
        self.unclaimed = {"gold": gold, "card": {"label": "A card"}}

    def choices(self) -> list[Json]:
        return [{"type": kind} | texts for kind, texts in self.unclaimed.items()]

    def apply_choice(self, choice: Json) -> None:
        if choice["type"] == "gold":
            self.run.gold += self._gold
            del self.unclaimed["gold"]
        else:
            self.run.screen = CardReward(self.run, self)


class CardReward(_ChoiceScreen):
    state_type, section = "card_reward", "cardReward"
    choices_key, pick_action, index_alias = "cards", "select_card_reward", "card_index"
    other_actions = ("skip_card_reward",)
    is_room = False
    constant_json: ClassVar = {"canSkip": True}

    def __init__(self, run: Run, rewards: Rewards) -> None:
        super().__init__(run)
        self._rewards = rewards

    def choices(self) -> list[Json]:
        count = 3 + self.run.total_relic_bonus("card_choices")
        return [self.run.card_json(id) for id in _REWARD_CARDS[:count]]

    def apply_choice(self, choice: Json) -> None:
        self.run.deck.append(choice["id"])
        self._rewards.unclaimed.pop("card", None)
        self.leave()

    def leave(self) -> None:
        self.run.screen = self._rewards


class Event(_ChoiceScreen):
    state_type = section = "event"
    choices_key, pick_action, index_alias = "options", "choose_event_option", "option_index"
    constant_json: ClassVar = {
        "eventId": "CROSSROADS",
        "title": "Crossroads",
        "body": "Paths part here.",
        "inDialogue": False,
    }

    def choices(self) -> list[Json]:
        return [
            {"title": title, "description": f"Take the {title.lower()} path."}
            | {"isLocked": not room, "isProceed": room == "map"}
            for title, room in _ROOMS_BY_EVENT_OPTION.items()
        ]

    def apply_choice(self, choice: Json) -> None:
        self.run.enter_room(_ROOMS_BY_EVENT_OPTION[choice["title"]])

    def do_advance_dialogue(self, parameters: Json) -> Action:
        raise Refusal("transition", "This event has no dialogue.")


class Shop(_ChoiceScreen):
    state_type = section = "shop"
    choices_key, pick_action, index_alias = "items", "shop_purchase", "item_index"
    other_actions = ("proceed",)
    constant_json: ClassVar[Json] = {"canProceed": True}

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._prices = {"ANGER": 45, "IRON_WAVE": 50, "TWIN_STRIKE": 150}

    def choices(self) -> list[Json]:
        # The real bridge gives no ids for wares either.
        return [
            {"category": "card", "price": price, "canAfford": price <= self.run.gold}
            | {key: describe_id(id)[key] for key in ("title", "description")}
            for id, price in self._prices.items()
        ]

    def apply_choice(self, choice: Json) -> None:
        id = list(self._prices)[self.choices().index(choice)]
        self.run.gold -= self._prices.pop(id)
        self.run.deck.append(id)


class FakeMerchant(Shop):
    state_type, section = "fake_merchant", "fakeMerchant"

    def to_json(self) -> Json:
        return super().to_json() | {"eventId": "MERCHANT", "title": "Stall", "startedFight": False}


class RestSite(_ChoiceScreen):
    state_type, section = "rest_site", "restSite"
    choices_key, pick_action, index_alias = "options", "choose_rest_option", "option_index"
    other_actions = ("proceed",)
    constant_json: ClassVar = {"canProceed": True}
    _has_rested = False

    def choices(self) -> list[Json]:
        return [] if self._has_rested else [describe_id("HEAL", isEnabled=True)]

    def apply_choice(self, choice: Json) -> None:
        self._has_rested = True
        self.run.hp = min(MAX_HP, self.run.hp + 24)


class Treasure(_ChoiceScreen):
    state_type = section = "treasure"
    choices_key, pick_action, index_alias = "relics", "claim_treasure_relic", "relic_index"
    other_actions = ("proceed",)
    _is_open = False
    _relics: tuple[str, ...] = ()

    def choices(self) -> list[Json]:
        return [describe_id(id, rarity="Common") for id in self._relics]

    def to_json(self) -> Json:
        return super().to_json() | {"canOpenChest": not self._is_open, "canProceed": self._is_open}

    def legal_actions_json(self) -> list[Json]:
        return super().legal_actions_json() if self._is_open else [action_json("open_treasure")]

    def do_open_treasure(self, parameters: Json) -> Action:
        if self._is_open:
            raise Refusal("illegal_action", "An open chest cannot be opened.")
        yield
        self._is_open, self._relics = True, ("ANCHOR",)

    def apply_choice(self, choice: Json) -> None:
        self._relics = ()
        self.run.relics[choice["id"]] = {}


class RelicSelection(_ChoiceScreen):
    state_type, section = "relic_select", "relicSelection"
    choices_key, pick_action, index_alias = "relics", "select_relic", "relic_index"
    other_actions = ("skip_relic_selection",)
    constant_json: ClassVar = {"canSkip": True}

    def choices(self) -> list[Json]:
        return [describe_id(id, rarity="Rare") for id in ("LANTERN", "VAJRA")]

    def apply_choice(self, choice: Json) -> None:
        self.run.relics[choice["id"]] = {}
        self.leave()


class _ConfirmationScreen(_ChoiceScreen):
    """On a `_ConfirmationScreen`, a choice counts only once the player confirms it."""

    selected: Json | None = None

    def apply_choice(self, choice: Json) -> None:
        self.selected = choice

    def to_json(self) -> Json:
        fields = {"screenType": "Simulated", "canConfirm": bool(self.selected), "canCancel": True}
        return super().to_json() | fields

    def require_selection(self) -> Json:
        """Returns the selected choice, and refuses the action if there is none."""
        if not self.selected:
            raise Refusal("illegal_action", "With nothing picked, it cannot be confirmed.")
        return self.selected


class CardSelection(_ConfirmationScreen):
    state_type, section = "card_select", "cardSelection"
    choices_key, pick_action, index_alias = "cards", "select_card", "card_index"
    other_actions = ("confirm_selection", "cancel_selection", "skip_selection")
    constant_json: ClassVar = {"prompt": "Pick a card to remove.", "canSkip": True}

    def choices(self) -> list[Json]:
        return [self.run.card_json(id) for id in self.run.deck]

    def do_confirm_selection(self, parameters: Json) -> Action:
        """Removes the selected card from the deck, and leaves the screen."""
        card = self.require_selection()
        yield
        self.run.deck.remove(card["id"])
        self.leave()


class BundleSelection(_ConfirmationScreen):
    state_type, section = "bundle_select", "bundleSelection"
    choices_key, pick_action, index_alias = "bundles", "select_bundle", "bundle_index"
    other_actions = ("confirm_bundle_selection", "cancel_bundle_selection")

    def choices(self) -> list[Json]:
        cards = [self.run.card_json(id) for id in _REWARD_CARDS]
        return [{"cardCount": 2, "cards": add_indexes(pair)} for pair in (cards[:2], cards[2:])]

    def to_json(self) -> Json:
        preview = self.selected["cards"] if self.selected else []
        return super().to_json() | {"previewShowing": bool(preview), "previewCards": preview}

    def do_confirm_bundle_selection(self, parameters: Json) -> Action:
        """Adds the selected bundle's cards to the deck, and leaves the screen."""
        bundle = self.require_selection()
        yield
        self.run.deck.extend(card["id"] for card in bundle["cards"])
        self.leave()

    def do_cancel_bundle_selection(self, parameters: Json) -> Action:
        yield
        self.selected = None


class CrystalSphere(Screen):
    state_type, section = "crystal_sphere", "crystalSphere"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._tool = "big"
        self._hidden = [{"x": x, "y": y} for x in (0, 1) for y in (0, 1)]

    def to_json(self) -> Json:
        flags = dict.fromkeys(("canUseBigTool", "canUseSmallTool", "canProceed"), True)
        cells = {"cells": [], "clickableCells": self._hidden, "revealedItems": []}
        return {"gridWidth": 2, "gridHeight": 2, "tool": self._tool} | flags | cells

    def legal_actions_json(self) -> list[Json]:
        return [action_json(f"crystal_sphere_{it}") for it in ("set_tool", "click_cell", "proceed")]

    def do_crystal_sphere_set_tool(self, parameters: Json) -> Action:
        if parameters.get("tool") not in ("big", "small"):
            raise Refusal("execution_error", "The tool is big or small.")
        yield
        self._tool = parameters["tool"]

    def do_crystal_sphere_click_cell(self, parameters: Json) -> Action:
        written = {axis: str(parameters.get(axis)) for axis in "xy"}
        cell = {axis: int(text) for axis, text in written.items() if text.isdecimal()}
        if cell not in self._hidden:
            raise Refusal("illegal_action", "That cell cannot be clicked.")
        yield
        self._hidden = [each for each in self._hidden if each != cell]

    def do_crystal_sphere_proceed(self, parameters: Json) -> Action:
        yield
        self.run.show_screen("map")
