"""The shapes of what the bridge answers. It leaves out fields that are null."""

from tmlrun.games.bridges.shapes import flags, numbers, texts

_NAMED = texts("id! title description")
_COORD = numbers("col row") | texts("type")
_STATUS = _NAMED | numbers("amount") | texts("category")
_ANY_CARD = _NAMED | texts("type rarity cost star_cost")
_CARD = _ANY_CARD | numbers("index!")
_PILE = [_ANY_CARD | flags("is_upgraded")]
_RELIC = _NAMED | numbers("index!") | texts("rarity")
_WARES = [numbers("index! price") | texts("category title description") | flags("can_afford")]
_COMBAT_ACTION = {
    **texts("action_type! source_id source_title source_description target_type"),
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
    **texts("room_type side!"),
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
CONTEXT = texts("state_type! room_type overlay_type") | flags("is_stable! is_transitioning")
STATE = {
    "context!": CONTEXT,
    "menu": flags("is_visible has_continue_run can_continue"),
    "run": numbers("act floor ascension") | {"current_map_coord": _COORD},
    "player": _PLAYER,
    "combat": _COMBAT,
    "map": {"next_options!": [_COORD | {"index!": 0, "leads_to": [_COORD]}]},
    "rewards": {"items!": [numbers("index!") | texts("type label description")]},
    "card_reward": {"cards!": [_CARD]},
    "event": {
        "options!": [numbers("index!") | texts("title description") | flags("is_locked is_proceed")]
    },
    "shop": {"items!": _WARES},
    "fake_merchant": {"items!": _WARES},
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
_ACTION = {
    **texts("action_type! label description"),
    "index": 0,
    "is_available": False,
    "parameters": [texts("name value")],
    "target_options": [""],
    "tags": [""],
}
ACTIONS = {"state_type!": "", "actions!": [_ACTION]}
KNOWLEDGE = {
    "cards!": [_ANY_CARD | texts("semantic_summary")],
    "relics!": [_NAMED | texts("rarity")],
    "potions!": [_NAMED | texts("target_type usage")],
    "statuses!": [_NAMED | texts("category")],
}
EXECUTED = {
    **texts("status! correlation_id! action_type message! debug_snapshot_path"),
    "context": CONTEXT,
    "delta!": {"changed_sections!": [""], "facts!": [""]},
    "recovery!": texts("reason_code! next_step!") | flags("retryable!"),
    "actions": ACTIONS,
}
