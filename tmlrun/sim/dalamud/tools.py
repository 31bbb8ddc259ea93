"""The 42 tools. Like the real ones, they ignore unknown arguments and throw on wrong ones."""

import time
from pathlib import PureWindowsPath
from typing import Any

from .plugins import Plugins
from .world import DEFAULT_CONFIG, MAX_HP, RING, Json, Thing, World

GROUPS = {
    "AllowActions": (
        *("execute_action", "use_general_action", "set_target", "set_focus_target", "jump"),
        *("interact_with_target", "cancel_cast", "toggle_sprint", "accept_raise", "dismount"),
    ),
    "AllowMovement": ("toggle_automove", "face_target"),
    "AllowChat": ("send_chat",),
    "AllowPluginManagement": ("manage_plugin",),
}
_ACTIONS = {9: "Fast Blade", 15: "Riot Blade"}
_SIGNATURES: Json = {"Func_bool": None, "Func_string": None, "Func_int_string": int}
_SIGNATURES |= {"Func_bool_string": bool, "Action_bool": bool}
_RECAST_SECONDS = 0.3
# Clients know these states and refusals by the bridge's own words.
_NO_TARGET = {"error": "未找到目标"}
_DONE = {"success": True}


def _listed(key: str, rows: list[Any]) -> Json:
    return {"count": len(rows), key: rows}


def _number(arguments: Json, key: str, default: int | None = None) -> int:
    value = arguments[key] if default is None else arguments.get(key, default)
    if type(value) is not int:
        raise TypeError(f"{key} must be a whole number")
    return value


def _named(thing: Thing | None, flag: str) -> Json:
    return {flag: bool(thing)} | ({"name": thing.name, "gameObjectId": thing.id} if thing else {})


class Tools:
    """Each public method is a tool."""

    def __init__(self) -> None:
        self._world = World()
        self._plugins = Plugins(self._world)
        self.frames = self._world.frames

    def get_player_status(self, arguments: Json) -> Json:
        who = {"name": "Simulated Hero", "level": 50, "classJob": "paladin", "rotation": 0}
        stats = self.get_player_stats(arguments)
        del stats["cp"], stats["maxCp"]
        return who | stats | {"position": {"x": 0, "y": 0, "z": 0}}

    def get_player_stats(self, arguments: Json) -> Json:
        full = {"hp": MAX_HP, "mp": 10000, "gp": 0, "cp": 0}
        return full | {f"max{stat.title()}": value for stat, value in full.items()}

    def get_condition(self, arguments: Json) -> Json:
        return {
            "activeFlags": ["战斗中"] * self._world.in_combat + ["骑乘中"] * self._world.mounted
        }

    def get_target_info(self, arguments: Json) -> Json:
        told = _named(target := self._world.target, "hasTarget")
        if target:
            told |= {"currentHp": target.hp, "maxHp": MAX_HP, "type": "BattleNpc"}
            told |= {"distance": target.x, "position": target.position}
        return told

    def get_focus_target(self, arguments: Json) -> Json:
        return _named(self._world.focus, "hasFocusTarget")

    def get_soft_target(self, arguments: Json) -> Json:
        return _named(None, "hasSoftTarget")

    def get_enemy_list(self, arguments: Json) -> Json:
        rows = [
            {"name": each.name, "hp": each.hp, "maxHp": MAX_HP, "level": 50, "distance": each.x}
            for each in self._world.things
            if each.hp < MAX_HP
        ]
        return _listed("enemies", rows)

    def get_nearby_players(self, arguments: Json) -> Json:
        return _listed("players", [])

    def get_nearby_npcs(self, arguments: Json) -> Json:
        return _listed("npcs", [])

    def get_party_list(self, arguments: Json) -> Json:
        return _listed("members", [])

    def get_buddy_list(self, arguments: Json) -> Json:
        return _listed("buddies", [])

    def get_fate_list(self, arguments: Json) -> Json:
        return _listed("fates", [])

    def get_territory_info(self, arguments: Json) -> Json:
        return {"territoryId": 1, "mapId": 1, "territoryName": "Yard", "regionName": "Simulator"}

    def get_aetheryte_list(self, arguments: Json) -> Json:
        return _listed("aetherytes", [{"name": "Yard", "territoryId": 1}])

    def get_duty_state(self, arguments: Json) -> Json:
        return {"isDutyStarted": False, "status": "空闲"}

    def get_inventory(self, arguments: Json) -> Json:
        return _listed("items", [{"itemId": 4551, "quantity": 3, "isHq": False, "slot": 0}])

    def get_equipment(self, arguments: Json) -> Json:
        return _listed("equipment", [{"itemId": 1601, "isHq": False, "condition": 100, "slot": 0}])

    def get_currency(self, arguments: Json) -> Json:
        return _listed("currencies", [{"itemId": 1, "quantity": 500}])

    def list_excel_sheets(self, arguments: Json) -> Json:
        return _listed("sheets", ["Action"])

    def search_excel_sheet(self, arguments: Json) -> Json:
        if arguments["sheetName"] != "Action":
            return {"error": "every sheet but Action needs the real game"}
        wanted = arguments.get("filterName", "").lower()
        rows = [{"RowId": id, "Name": it} for id, it in _ACTIONS.items() if wanted in it.lower()]
        rows = rows[: _number(arguments, "maxResults", 10)]
        return {"sheetName": "Action", "totalResults": len(rows), "results": rows}

    def get_excel_row(self, arguments: Json) -> Json:
        id = _number(arguments, "rowId")
        if arguments["sheetName"] != "Action" or id not in _ACTIONS:
            return {"error": "this row needs the real game"}
        row = {"RowId": id, "Name": _ACTIONS[id]}
        return {"sheetName": "Action", "rowId": id, "found": True, "data": row}

    def query_events(self, arguments: Json) -> Json:
        since, before = _number(arguments, "since", 0), _number(arguments, "before", 2**63)
        types, ring = arguments.get("types"), self._world.events
        events = ring.newest(
            max(1, min(500, _number(arguments, "count", 50))),
            lambda it: since <= it["timestamp"] <= before and (not types or it["type"] in types),
        )
        return {"events": events, "total": len(ring.entries), "config": self._world.config}

    def get_event_config(self, arguments: Json) -> Json:
        sizes = {"bufferSize": len(self._world.events.entries), "maxBufferSize": RING}
        return {"config": self._world.config} | sizes

    def configure_event_collection(self, arguments: Json) -> Json:
        config = {key: arguments["config"].get(key, it) for key, it in DEFAULT_CONFIG.items()}
        ranges = (config["objectRange"], config["nearbyPlayerRange"])
        if not 50 <= config["throttleMs"] <= 60000 or not all(0 <= it <= 200 for it in ranges):
            return {"success": False, "error": "a range or the throttle is out of bounds"}
        self._world.config = config
        return _DONE | {"applied": config}

    def query_push_data(self, arguments: Json) -> Json:
        count, key, ring = _number(arguments, "count", 50), arguments.get("key"), self._world.pushed
        entries = ring.newest(count if count > 0 else RING, lambda it: key in (None, it["key"]))
        return {"entries": entries, "total": len(ring.entries)}

    def register_ipc_endpoint(self, arguments: Json) -> Json:
        if arguments["signature"] not in _SIGNATURES:
            return {"success": False, "error": "there is no such signature"}
        named = (arguments[key] for key in ("pluginName", "methodName", "signature"))
        plugin, method, signature = named
        self._plugins.register(plugin, method, signature, arguments.get("description", ""))
        return _DONE | {"error": None}

    def list_ipc_endpoints(self, arguments: Json) -> Json:
        rows = self._plugins.registered.values()
        wanted = arguments.get("pluginName")
        return _listed("endpoints", [row for row in rows if wanted in (None, row["pluginName"])])

    def call_plugin_ipc(self, arguments: Json) -> Json:
        name = (arguments["pluginName"], arguments["methodName"])
        value, plugins = arguments.get("arguments", {}).get("value"), self._plugins
        failed = {"success": False, "pluginName": name[0], "methodName": name[1], "result": None}
        if name not in plugins.registered:
            return failed | {"error": f"未注册的端点: {'.'.join(name)}"}
        signature = plugins.registered[name]["signature"]
        if _SIGNATURES[signature] is not (None if value is None else type(value)):
            return failed | {"error": f"this value doesn't fit {signature}"}
        provided, function = plugins.functions.get(name, (None, None))
        if function is None or provided != signature or name[0] not in plugins.loaded:
            return failed | {
                "error": "no simulated plugin provides this; yours needs the real game"
            }
        result = function(value)
        result = "invoked" if signature == "Action_bool" else result
        return failed | _DONE | {"result": result, "error": None}

    def execute_action(self, arguments: Json) -> Json:
        world = self._world
        if "actionName" in arguments:
            id = {name: id for id, name in _ACTIONS.items()}.get(arguments["actionName"])
            if id is None:
                return {"error": "an action of this name needs the real game"}
        elif not (id := _number(arguments, "actionId", 0)):
            return {"error": "name an action by its id or its name"}
        target = self._find(arguments) if "targetObjectId" in arguments else world.target
        is_ready = time.monotonic() >= world.ready_at and not world.mounted
        if not (target and is_ready and id in _ACTIONS):
            return {"actionId": id, "success": False}
        world.ready_at = time.monotonic() + _RECAST_SECONDS
        world.frames.later(0.05, lambda: world.hit(target, id, 100))
        return {"actionId": id} | _DONE

    def use_general_action(self, arguments: Json) -> Json:
        return {"actionId": _number(arguments, "actionId"), "actionType": "GeneralAction"} | _DONE

    def set_target(self, arguments: Json) -> Json:
        if not (thing := self._find(arguments)):
            return _NO_TARGET
        self._world.select(thing)
        return _DONE | {"targetName": thing.name, "gameObjectId": thing.id}

    def set_focus_target(self, arguments: Json) -> Json:
        self._world.set_focus(thing := self._find(arguments))
        told = {"targetName": thing.name, "gameObjectId": thing.id} if thing else {"cleared": True}
        return _DONE | told

    def face_target(self, arguments: Json) -> Json:
        target = self._world.target
        return _DONE | {"targetName": target.name} if target else _NO_TARGET

    interact_with_target = face_target

    def jump(self, arguments: Json) -> Json:
        return _DONE

    cancel_cast = toggle_sprint = accept_raise = toggle_automove = jump

    def dismount(self, arguments: Json) -> Json:
        if not self._world.mounted:
            return {"note": "未骑乘"}
        self._world.set_mounted(False)
        return _DONE

    def send_chat(self, arguments: Json) -> Json:
        message, channel = arguments["message"], arguments.get("channel", "say")
        return {"success": len(message.encode()) <= 500, "channel": channel, "message": message}

    def manage_plugin(self, arguments: Json) -> Json:
        action, plugins = arguments["action"], self._plugins
        if action == "all":
            return _DONE | {"action": "reload_all"}
        told = {key: arguments[key] for key in ("pluginName", "filePath") if key in arguments}
        if action not in ("load", "unload", "reload") or told.get("pluginName") == "MCPforDalamud":
            return {"error": "that can't be done"}
        if action != "unload" and not told.get("filePath", "").endswith(".dll"):
            return {"success": False, "error": "filePath must name a .dll"}
        if action != "load":
            plugins.loaded.discard(arguments["pluginName"])
        if action != "unload":
            name = PureWindowsPath(told["filePath"]).stem
            self.frames.later(0.5 * (action == "reload"), lambda: plugins.load(name))
        return (
            _DONE | {"action": action} | told | ({"scheduled": True} if action == "reload" else {})
        )

    def _find(self, arguments: Json) -> Thing | None:
        things, name = self._world.things, arguments.get("targetName", "").lower()
        found = [each for each in things if each.id == arguments.get("targetObjectId")]
        found += [each for each in things if each.name.lower() == name]
        found += [each for each in things if name and name in each.name.lower()]
        return found[0] if found else None


NAMES = [name for name in vars(Tools) if not name.startswith("_")]
