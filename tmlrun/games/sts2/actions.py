"""The bridge's 28 actions, and which of them picks from which screen."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Action:
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    rows: tuple[str, str] | None = None
    """The section of the state and its list that `index` points into."""
    index_alias: str | None = None
    may_not_show: bool = False
    """It can succeed and leave the state as it was."""


def _pick(
    section: str, rows: str, alias: str, *optional: str, may_not_show: bool = False
) -> Action:
    return Action(("index",), optional, (section, rows), alias, may_not_show)


ACTIONS = {
    "play_card": _pick(
        *("combat", "hand", "card_index"),
        *("target", "expected_card_id", "expected_title", "expected_cost"),
    ),
    "use_potion": _pick("player", "potions", "slot", "target"),
    "discard_potion": _pick("player", "potions", "slot"),
    "choose_map_node": _pick("map", "next_options", "node_index"),
    "choose_event_option": _pick("event", "options", "option_index"),
    "choose_rest_option": _pick("rest_site", "options", "option_index"),
    "shop_purchase": _pick("shop", "items", "item_index"),
    "claim_reward": _pick("rewards", "items", "reward_index"),
    "select_card_reward": _pick("card_reward", "cards", "card_index"),
    "select_card": _pick("card_selection", "cards", "card_index", may_not_show=True),
    "select_bundle": _pick("bundle_selection", "bundles", "bundle_index"),
    "select_relic": _pick("relic_selection", "relics", "relic_index"),
    "claim_treasure_relic": _pick("treasure", "relics", "relic_index"),
    "crystal_sphere_set_tool": Action(("tool",), may_not_show=True),
    "crystal_sphere_click_cell": Action(("x", "y"), rows=("crystal_sphere", "clickable_cells")),
    "advance_dialogue": Action(may_not_show=True),
    **dict.fromkeys(
        (
            *("continue_game", "end_turn", "proceed", "skip_card_reward", "open_treasure"),
            *("confirm_selection", "cancel_selection", "skip_selection", "skip_relic_selection"),
            *("confirm_bundle_selection", "cancel_bundle_selection", "crystal_sphere_proceed"),
        ),
        Action(),
    ),
}
CHOOSING = {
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
