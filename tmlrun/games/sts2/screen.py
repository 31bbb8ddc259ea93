"""This module interprets the game's state at one moment, and compares two such states."""

from tmlrun.games.sts2.protocol import ACTIONS, CHOOSE_ACTIONS, FIGHT_TYPES, NON_ROOM_TYPES
from tmlrun.recipe.shapes import Record
from tmlrun.values import Rows

_PLAYER_NUMBERS = ("current_hp", "max_hp", "block", "energy", "stars", "gold", "deck_count")


class Screen:
    """A `Screen` is the game's whole state at one moment, with what it means for the player."""

    def __init__(self, state: Record) -> None:
        # It differs at every reading, and would make every state look new.
        state.pop("timestamp", None)
        self.state = state
        self.state_type: str = state["context"]["state_type"]
        self.combat: Record = state.get("combat", {})
        # The full state lacks what the routes player/summary and combat/summary add.
        if player := state.get("player"):
            cards = player["deck"]["cards"]
            player["relic_ids"] = Rows((relic["id"] for relic in player["relics"]), "")
            player["potion_ids"] = Rows((potion["id"] for potion in player["potions"]), "")
            player["unique_cards"] = len(cards)
            player["upgraded_cards"] = sum(card["upgraded_copies"] for card in cards)
        if combat := self.combat:
            hand, enemies = combat["hand"], combat["enemies"]
            actions = [action["action_type"] for action in combat["available_actions"]]
            combat["hand_count"] = len(hand)
            combat["enemy_count"] = len(enemies)
            combat["incoming_damage"] = sum(enemy.get("incoming_damage") or 0 for enemy in enemies)
            combat["playable_cards"] = sum(card["can_play"] for card in hand)
            combat["potion_actions"] = actions.count("use_potion")
            combat["action_count"] = len(actions)

    @property
    def end_reason(self) -> str | None:
        """Returns why the run is over, or None while it goes on."""
        overlay = self.state.get("overlay", {})
        if overlay.get("is_terminal"):
            return str(overlay.get("terminal_reason") or "game_over")
        # Inside an event's room the bridge goes on calling the screen an event.
        is_game_over = self.state["context"].get("overlay_type") == "NGameOverScreen"
        return "game_over" if is_game_over else None

    @property
    def is_fight(self) -> bool:
        return self.state_type in FIGHT_TYPES and not self.end_reason

    def is_turn_of(self, side: str) -> bool:
        """Returns whether a fight with living enemies is on, and this side has the turn."""
        return bool(self.is_fight and self.combat.get("enemies") and self.combat["side"] == side)

    @property
    def is_players_turn(self) -> bool:
        return self.is_turn_of("player") and bool(self.combat["available_actions"])

    @property
    def has_empty_hand(self) -> bool:
        """Returns whether it is the player's turn, and the hand has no cards."""
        return self.is_players_turn and not self.combat["hand"]

    @property
    def is_stable(self) -> bool:
        """Returns whether the screen has settled, so that an action may be sent."""
        # The bridge calls a turn with an empty hand unstable for as long as it lasts.
        return bool(self.state["context"]["is_stable"] or self.has_empty_hand or self.end_reason)

    @property
    def is_stable_room(self) -> bool:
        """Returns whether this is a settled screen inside a run that is not over."""
        return self.is_stable and self.state_type not in NON_ROOM_TYPES and not self.end_reason

    @property
    def player_can_act(self) -> bool:
        if self.combat.get("selection"):
            return True
        return self.is_stable and (self.is_players_turn or not self.is_fight)

    @property
    def can_continue_run(self) -> bool:
        return bool(self.state.get("menu", {}).get("can_continue"))

    @property
    def choose_action(self) -> str | None:
        """Returns the action that picks one of this screen's choices, if it has any."""
        if self.is_fight and self.combat.get("selection"):
            return "select_card"
        return CHOOSE_ACTIONS.get(self.state_type)

    def choices_for(self, action: str) -> list[Record] | None:
        """Returns the rows that the action picks from, or None if this screen lacks them."""
        if not (place := ACTIONS[action].choices_at):
            return None
        name, key = place
        if name == "shop" and self.state_type == "fake_merchant":
            name = "fake_merchant"
        section = self.state.get(name)
        if section is None and action == "select_card":
            section = self.combat.get("selection")
        rows: list[Record] | None = section and section.get(key)
        return rows

    def __str__(self) -> str:
        if self.end_reason:
            return f"the end of the run ({self.end_reason})"
        fight = self.combat if self.is_fight else None
        turn = f", round {fight['round']}, the {fight['side']}'s turn" if fight else ""
        return f"{self.state_type}{turn}{'' if self.is_stable else ', not stable'}"


def compute_delta(before: Screen, after: Screen, bridge_delta: Record) -> Record:
    """Returns what an action changed between two screens, merged with the bridge's own delta."""
    # The bridge's delta ends 75 ms after the action, often before anything has happened.
    old, new = _delta_sections(before), _delta_sections(after)
    sections = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    was, now = _key_figures(before), _key_figures(after)
    changes = [
        f"{key} {was[key]} → {now[key]}" for key in now if was.get(key, now[key]) != now[key]
    ]
    return {
        "state_type": after.state_type,
        "changed": before.state != after.state,
        "changed_sections": sorted(sections.union(bridge_delta["changed_sections"])),
        "changes": changes,
        "facts": bridge_delta["facts"],
    }


def _delta_sections(screen: Screen) -> Record:
    """Splits the state into the sections that the bridge's delta names."""
    sections = dict(screen.state)
    sections.pop("compact_observation", None)
    if player := sections.get("player"):
        for key in ("deck", "relics", "potions", "status"):
            sections[f"player_{key}"] = player.get(key)
    if combat := screen.combat:
        for key in ("piles", "hand", "enemies", "selection"):
            sections[f"combat_{key}"] = combat.get(key)
        sections["combat_actions"] = combat["available_actions"]
        sections["combat"] = (combat["round"], combat["side"])
    return sections


def _key_figures(screen: Screen) -> Record:
    """Returns the values whose changes a step's summary lists, such as gold and enemies' HP."""
    player = screen.state.get("player", {})
    figures: Record = {"screen": screen.state_type}
    figures |= {key: player[key] for key in _PLAYER_NUMBERS if key in player}
    if combat := screen.combat:
        figures |= {"round": combat["round"], "enemies": combat["enemy_count"]}
        # Ids are counted among the living, so after a death an id may mean another enemy.
        among = f" (of {combat['enemy_count']})" if combat["enemy_count"] > 1 else ""
        for enemy in combat["enemies"]:
            figures[f"{enemy['entity_id']}{among} hp"] = enemy["current_hp"]
    return figures
