"""The game's state at one moment, and what it means for a player."""

from typing import Any

from tmlrun.games.sts2.actions import ACTIONS, CHOOSING
from tmlrun.recipe.expressions.result_shapes import Among
from tmlrun.values import KnownName, Rows

_FIGHTS = ("monster", "elite", "boss")
_OUTSIDE_ROOMS = ("menu", "unknown", "overlay")
_STATE_TYPES = (*_FIGHTS, *CHOOSING, *_OUTSIDE_ROOMS)
STATE_TYPE = Among("a state type", _STATE_TYPES)
SIDE = Among("a side of a fight", ("player", "enemy"))
ACTION_TYPE = Among("an action", tuple(ACTIONS))
_REWARD = Among(
    "a kind of reward", ("gold", "potion", "relic", "card", "special_card", "card_removal")
)
_WARE = Among("a category of wares", ("card", "relic", "potion", "card_removal"))


class Screen:
    def __init__(self, state: dict[str, Any]) -> None:
        # It differs at every reading, and would make every state look new.
        state.pop("timestamp", None)
        self.state = state
        self.context: dict[str, Any] = state["context"]
        self.combat: dict[str, Any] | None = state.get("combat")
        self.kind: str = self.context["state_type"]
        self.context["state_type"] = KnownName(self.kind, STATE_TYPE.check)
        if player := state.get("player"):
            player |= _player_summary(player)
        if self.combat:
            self.combat |= _combat_summary(self.combat)
            ACTION_TYPE.apply_to(self.combat["available_actions"], "action_type")
        _REWARD.apply_to(state.get("rewards", {}).get("items", []), "type")
        for shop in _FAKE_SHOP:
            _WARE.apply_to(state.get(shop, {}).get("items", []), "category")

    @property
    def ending(self) -> str | None:
        """Why the run is over, if it is."""
        overlay = self.state.get("overlay", {})
        if overlay.get("is_terminal"):
            return str(overlay.get("terminal_reason") or "game_over")
        # Inside an event's room the bridge goes on calling the screen an event.
        return "game_over" if self.context.get("overlay_type") == "NGameOverScreen" else None

    @property
    def is_fight(self) -> bool:
        return self.kind in _FIGHTS and not self.ending

    @property
    def is_players_turn(self) -> bool:
        return self._is_turn_of("player") and bool(self.combat and self.combat["available_actions"])

    @property
    def is_enemys_turn(self) -> bool:
        return self._is_turn_of("enemy")

    def _is_turn_of(self, side: str) -> bool:
        combat = self.combat
        return bool(self.is_fight and combat and combat["enemies"] and combat["side"] == side)

    @property
    def has_empty_hand(self) -> bool:
        """The bridge calls this unstable for good, and it looks like a hand about to be drawn."""
        return self.is_players_turn and not (self.combat and self.combat["hand"])

    @property
    def is_stable(self) -> bool:
        return bool(self.context["is_stable"] or self.has_empty_hand or self.ending)

    @property
    def is_room(self) -> bool:
        return self.is_stable and self.kind not in _OUTSIDE_ROOMS and not self.ending

    @property
    def awaits_player(self) -> bool:
        is_selecting = bool(self.combat and self.combat.get("selection"))
        return is_selecting or (self.is_stable and (self.is_players_turn or not self.is_fight))

    @property
    def choosing(self) -> str | None:
        """The action that picks one of this screen's choices."""
        if self.is_fight and self.combat and self.combat.get("selection"):
            return "select_card"
        return CHOOSING.get(self.kind)

    def rows_for(self, action: str) -> list[dict[str, Any]] | None:
        if not (place := ACTIONS[action].rows):
            return None
        name, key = place
        section = self.state.get("fake_merchant" if (name, self.kind) == _FAKE_SHOP else name)
        if section is None and action == "select_card" and self.combat:
            section = self.combat.get("selection")
        rows: list[dict[str, Any]] | None = section and section.get(key)
        return rows

    def __str__(self) -> str:
        if self.ending:
            return f"the end of the run ({self.ending})"
        fight = self.combat if self.is_fight else None
        turn = f", round {fight['round']}, the {fight['side']}'s turn" if fight else ""
        return f"{self.kind}{turn}{'' if self.is_stable else ', not stable'}"


_FAKE_SHOP = ("shop", "fake_merchant")


def _player_summary(player: dict[str, Any]) -> dict[str, Any]:
    cards = player["deck"]["cards"]
    return {
        "relic_ids": Rows((relic["id"] for relic in player["relics"]), ""),
        "potion_ids": Rows((potion["id"] for potion in player["potions"]), ""),
        "unique_cards": len(cards),
        "upgraded_cards": sum(card["upgraded_copies"] for card in cards),
    }


def _combat_summary(combat: dict[str, Any]) -> dict[str, Any]:
    actions = [action["action_type"] for action in combat["available_actions"]]
    return {
        "side": KnownName(combat["side"], SIDE.check),
        "hand_count": len(combat["hand"]),
        "enemy_count": len(combat["enemies"]),
        "incoming_damage": sum(enemy.get("incoming_damage") or 0 for enemy in combat["enemies"]),
        "playable_cards": sum(card["can_play"] for card in combat["hand"]),
        "potion_actions": actions.count("use_potion"),
        "action_count": len(actions),
    }
