"""The bridge's 42 tools: what each takes and gives, and the permission group that it needs."""

from dataclasses import dataclass
from typing import Any

from tmlrun.games.bridges.shapes import AS_IT_IS, flags, numbers, texts
from tmlrun.games.dalamud import tool_arguments as takes
from tmlrun.games.dalamud.arguments import Arguments
from tmlrun.games.dalamud.event_types import CONFIG
from tmlrun.problems import suggest
from tmlrun.recipe.fields import Parsed, text
from tmlrun.recipe.nodes import Invalid, Node

Shape = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    result: Shape
    arguments: type[Arguments] = Arguments
    reads: bool = True
    group: str | None = None
    cut_at: tuple[str, int] | None = None
    """Its list, and the length at which the bridge stops filling it."""


def _listing(key: str, row: Any, most: int | None = None) -> Tool:
    return Tool({"count": 0, f"{key}!": [row]}, cut_at=(key, most) if most else None)


def _changing(
    arguments: type[Arguments] = Arguments, group: str | None = "AllowActions", **result: Any
) -> Tool:
    return Tool({"success!": False} | result, arguments, reads=False, group=group)


_POSITION = {"position": numbers("x y z")}
_OBJECT = texts("name") | numbers("game_object_id")
_NEARBY = _OBJECT | numbers("distance")
_ITEM = numbers("item_id slot") | flags("is_hq")
_ENTRY = numbers("id! timestamp!")

TOOLS = {
    "get_player_status": Tool(
        texts("name! class_job")
        | numbers("level hp! max_hp mp max_mp gp max_gp rotation")
        | _POSITION
    ),
    "get_player_stats": Tool(numbers("hp! max_hp mp max_mp gp max_gp cp max_cp")),
    "get_condition": Tool({"active_flags!": [""]}),
    "get_target_info": Tool(
        flags("has_target!") | _NEARBY | numbers("current_hp max_hp") | texts("type") | _POSITION
    ),
    "get_focus_target": Tool(flags("has_focus_target!") | _OBJECT),
    "get_soft_target": Tool(flags("has_soft_target!") | _OBJECT),
    "get_enemy_list": _listing("enemies", texts("name") | numbers("hp max_hp level distance"), 20),
    "get_nearby_players": _listing("players", _NEARBY, 20),
    "get_nearby_npcs": _listing("npcs", _NEARBY, 30),
    "get_party_list": _listing(
        "members",
        texts("name")
        | {"class_job": AS_IT_IS}
        | numbers("level current_hp max_hp current_mp max_mp")
        | _POSITION,
    ),
    "get_buddy_list": _listing(
        "buddies", texts("name") | numbers("current_hp max_hp data_id level")
    ),
    "get_territory_info": Tool(
        numbers("territory_id! map_id") | texts("territory_name region_name")
    ),
    "get_aetheryte_list": _listing("aetherytes", texts("name") | numbers("territory_id"), 50),
    "get_fate_list": _listing("fates", texts("name") | numbers("fate_id progress") | _POSITION),
    "get_duty_state": Tool(flags("is_duty_started!") | texts("status")),
    "get_inventory": _listing("items", _ITEM | numbers("quantity"), 50),
    "get_equipment": _listing("equipment", _ITEM | numbers("condition")),
    "get_currency": _listing("currencies", numbers("item_id quantity")),
    "list_excel_sheets": _listing("sheets", "", 100),
    "search_excel_sheet": Tool(
        {"total_results": 0, "results!": [AS_IT_IS]}, takes.SearchSheet, cut_at=("results", 10)
    ),
    "get_excel_row": Tool({"found!": False, "data": AS_IT_IS}, takes.SheetRow),
    "query_events": Tool(
        {"events!": [_ENTRY | {"type!": "", "data": AS_IT_IS}], "total!": 0, "config!": CONFIG},
        takes.QueryEvents,
        cut_at=("events", 50),
    ),
    "get_event_config": Tool({"config!": CONFIG}),
    "query_push_data": Tool(
        {"entries!": [_ENTRY | texts("key! data!")], "total!": 0},
        takes.QueryPushData,
        cut_at=("entries", 50),
    ),
    "list_ipc_endpoints": Tool(
        {"count": 0, "endpoints!": [texts("plugin_name method_name signature description")]},
        takes.ListEndpoints,
    ),
    "configure_event_collection": _changing(takes.ConfigureEvents, None, **{"applied!": CONFIG}),
    "register_ipc_endpoint": _changing(takes.RegisterEndpoint, None),
    "call_plugin_ipc": _changing(takes.CallIpc, None, result=AS_IT_IS),
    "execute_action": _changing(takes.ExecuteAction),
    "use_general_action": _changing(takes.GeneralAction),
    "set_target": _changing(takes.SetTarget),
    "set_focus_target": _changing(takes.SetFocusTarget),
    **dict.fromkeys(("interact_with_target", "cancel_cast", "jump"), _changing()),
    **dict.fromkeys(("toggle_sprint", "accept_raise", "dismount"), _changing()),
    **dict.fromkeys(("toggle_automove", "face_target"), _changing(group="AllowMovement")),
    "send_chat": _changing(takes.SendChat, "AllowChat"),
    "manage_plugin": _changing(takes.ManagePlugin, "AllowPluginManagement"),
}


def _tool(node: Node) -> str:
    if (name := text(node)) not in TOOLS:
        advice = suggest(name, TOOLS, list_up_to=len(TOOLS))
        raise Invalid(f'there is no tool "{name}"', advice, node.span)
    return name


def tool_among(names: list[str]) -> Parsed:
    schema = {"anyOf": [{"enum": names}, {"type": "string", "pattern": r"\{\{"}]}
    return Parsed(_tool, ", ".join(f"`{name}`" for name in names), schema)


def switch_on(group: str) -> str:
    return f"type /mcp in the game's chat, and tick {group} in that window"
