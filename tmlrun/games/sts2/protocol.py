"""This module describes taku_agent's protocol: its 28 actions, and the shapes of its replies."""

from typing import NamedTuple

from tmlrun.recipe.shapes import OneOf, flags, numbers, texts


class Action(NamedTuple):
    """An `Action` describes the parameters of one of the bridge's actions."""

    choices_at: tuple[str, str] | None = None
    """The section of the state, and the list in it, that the action picks from."""
    index_alias: str | None = None
    required: tuple[str, ...] = ("index",)
    optional: tuple[str, ...] = ()
    may_change_nothing: bool = False
    """Whether it can succeed and leave the state as it was."""


_CARD_GUARDS = ("expected_card_id", "expected_title", "expected_cost")
_WITHOUT_PARAMETERS = (
    "continue_game end_turn proceed skip_card_reward open_treasure confirm_selection "
    "cancel_selection skip_selection skip_relic_selection confirm_bundle_selection "
    "cancel_bundle_selection crystal_sphere_proceed"
)
ACTIONS = {
    "play_card": Action(("combat", "hand"), "card_index", optional=("target", *_CARD_GUARDS)),
    "use_potion": Action(("player", "potions"), "slot", optional=("target",)),
    "discard_potion": Action(("player", "potions"), "slot"),
    "choose_map_node": Action(("map", "next_options"), "node_index"),
    "choose_event_option": Action(("event", "options"), "option_index"),
    "choose_rest_option": Action(("rest_site", "options"), "option_index"),
    "shop_purchase": Action(("shop", "items"), "item_index"),
    "claim_reward": Action(("rewards", "items"), "reward_index"),
    "select_card_reward": Action(("card_reward", "cards"), "card_index"),
    "select_card": Action(("card_selection", "cards"), "card_index", may_change_nothing=True),
    "select_bundle": Action(("bundle_selection", "bundles"), "bundle_index"),
    "select_relic": Action(("relic_selection", "relics"), "relic_index"),
    "claim_treasure_relic": Action(("treasure", "relics"), "relic_index"),
    "crystal_sphere_set_tool": Action(required=("tool",), may_change_nothing=True),
    "crystal_sphere_click_cell": Action(("crystal_sphere", "clickable_cells"), required=("x", "y")),
    "advance_dialogue": Action(required=(), may_change_nothing=True),
    **dict.fromkeys(_WITHOUT_PARAMETERS.split(), Action(required=())),
}
CHOOSE_ACTIONS = {
    "map": "choose_map_node",
    "rewards": "claim_reward",
    "card_reward": "select_card_reward",
    "event": "choose_event_option",
    "shop": "shop_purchase",
    "fake_merchant": "shop_purchase",
    "rest_site": "choose_rest_option",
    "treasure": "claim_treasure_relic",
    "card_select": "select_card",
    "bundle_select": "select_bundle",
    "relic_select": "select_relic",
    "crystal_sphere": "crystal_sphere_click_cell",
}
"""For each state type that offers choices, this gives the action that picks one."""
FIGHT_TYPES = ("monster", "elite", "boss")
NON_ROOM_TYPES = ("menu", "unknown", "overlay")

STATE_TYPE = OneOf("a state type", (*FIGHT_TYPES, *CHOOSE_ACTIONS, *NON_ROOM_TYPES))
SIDE = OneOf("a side of a fight", ("player", "enemy"))
_ACTION_TYPE = OneOf("an action", tuple(ACTIONS))
_REWARD_TYPE = OneOf(
    "a kind of reward", ("gold", "potion", "relic", "card", "special_card", "card_removal")
)
_WARE_CATEGORY = OneOf("a category of wares", ("card", "relic", "potion", "card_removal"))

# The bridge leaves out fields that are null.
_NAMED = texts("id! title description")
_COORD = numbers("col row") | texts("type")
_STATUS = _NAMED | numbers("amount") | texts("category")
_ANY_CARD = _NAMED | texts("type rarity cost star_cost")
_CARD = _ANY_CARD | numbers("index!")
_PILE = [_ANY_CARD | flags("is_upgraded")]
_RELIC = _NAMED | numbers("index!") | texts("rarity")
_WARE = numbers("index! price") | texts("title description") | flags("can_afford")
_SHOP = {"items!": [_WARE | {"category": _WARE_CATEGORY}]}
_COMBAT_ACTION = {
    "action_type!": _ACTION_TYPE,
    **texts("source_id source_title source_description target_type"),
    **numbers("card_index potion_slot energy_cost star_cost"),
    **flags("requires_target is_x_cost"),
    "target_options": [""],
    "tags": [""],
    "semantic": {},
}
_ENEMY = {
    **texts("entity_id! title"),
    **numbers("current_hp! max_hp block incoming_damage"),
    **flags("is_alive"),
    "status": [_STATUS],
    "intents": [texts("type label description") | flags("is_attack") | numbers("expected_value")],
}
_PLAYER = {
    **texts("character_id character"),
    **numbers("current_hp max_hp block gold energy max_energy stars deck_count"),
    "status": [_STATUS],
    "relics!": [_NAMED | numbers("counter") | texts("rarity")],
    "potions!": [
        _NAMED | numbers("slot!") | texts("target_type usage") | flags("can_use can_discard")
    ],
    "deck!": {"total_cards": 0, "cards!": [_ANY_CARD | numbers("copies upgraded_copies!")]},
}
_COMBAT = {
    "room_type": "",
    "side!": SIDE,
    "round!": 0,
    "piles": numbers("draw discard exhaust"),
    "pile_details": {"draw_pile": _PILE, "discard_pile": _PILE, "exhaust_pile": _PILE},
    "hand!": [
        _CARD | texts("target_type") | flags("can_play! is_upgraded") | {"legal_targets!": [""]}
    ],
    "enemies!": [_ENEMY],
    "selection": {"cards": [_CARD]},
    "available_actions!": [_COMBAT_ACTION],
}

PING = texts("name! status!")
_CONTEXT = (
    {"state_type!": STATE_TYPE}
    | texts("room_type overlay_type")
    | flags("is_stable! is_transitioning")
)
STATE = {
    "context!": _CONTEXT,
    "menu": flags("is_visible has_continue_run can_continue"),
    "run": numbers("act floor ascension") | {"current_map_coord": _COORD},
    "player": _PLAYER,
    "combat": _COMBAT,
    "map": {"next_options!": [_COORD | {"index!": 0, "leads_to": [_COORD]}]},
    "rewards": {"items!": [{"index!": 0, "type": _REWARD_TYPE} | texts("label description")]},
    "card_reward": {"cards!": [_CARD]},
    "event": {
        "options!": [numbers("index!") | texts("title description") | flags("is_locked is_proceed")]
    },
    "shop": _SHOP,
    "fake_merchant": _SHOP,
    "rest_site": {"options!": [_NAMED | numbers("index!") | flags("is_enabled")]},
    "treasure": {"relics!": [_RELIC]},
    "relic_selection": {"relics!": [_RELIC]},
    "card_selection": {"cards!": [_CARD]},
    "bundle_selection": {
        "bundles!": [numbers("index! card_count") | {"cards": [_ANY_CARD]}],
        "preview_cards": [_ANY_CARD],
    },
    "crystal_sphere": {"clickable_cells!": [numbers("x! y!")]},
    "overlay": texts("screen_type message terminal_reason") | flags("is_terminal"),
}
_LEGAL_ACTION = {
    "action_type!": _ACTION_TYPE,
    **texts("label description"),
    "index": 0,
    "is_available": False,
    "parameters": [texts("name value")],
    "target_options": [""],
    "tags": [""],
}
LEGAL_ACTIONS = {"state_type!": "", "actions!": [_LEGAL_ACTION]}
KNOWLEDGE = {
    "cards!": [_ANY_CARD | texts("semantic_summary")],
    "relics!": [_NAMED | texts("rarity")],
    "potions!": [_NAMED | texts("target_type usage")],
    "statuses!": [_NAMED | texts("category")],
}
EXECUTE_REPLY = {
    **texts("status! correlation_id! action_type message! debug_snapshot_path"),
    "context": _CONTEXT,
    "delta!": {"changed_sections!": [""], "facts!": [""]},
    "recovery!": texts("reason_code! next_step!") | flags("retryable!"),
    "actions": LEGAL_ACTIONS,
}
