"""A bridge whose tools a test scripts, with rings that behave as the real server's do."""

import json

from tmlrun.games.dalamud.tools import TOOLS

CONFIG = {
    "playerStats": ["hp"],
    "targetStats": ["hp", "targetChange"],
    "objectRange": 7,
    "objectTypes": ["enemy"],
    "nearbyPlayerRange": 0,
    "combatEvents": ["startEnd"],
    "systemEvents": [],
    "throttleMs": 900,
}


def recipe(*steps):
    return "game: dalamud\nsteps:\n" + "".join(f"  - {step}\n" for step in steps)


def result(payload):
    content = [{"type": "text", "text": json.dumps(payload)}]
    return {"result": {"content": content, "structuredContent": payload, "isError": False}}


class Scripted:
    def __init__(self, mock, project):
        self.project = project
        self.config = CONFIG
        self.events, self.pushes = [], []
        self.tools = {}
        """By name: a function from the arguments to the reply's `result` or `error`."""
        self.server = mock(self._answer)
        self.configure()

    def configure(self, *lines):
        table = "\n".join(["[dalamud]", f"port = {self.server.port}", *lines])
        self.project.write("tmlrun.toml", table)

    def run(self, *steps):
        return self.project.run(recipe(*steps), "--attach")

    def calls(self, tool):
        asked = (each.body["params"] for each in self.server.asked)
        return [each["arguments"] for each in asked if each.get("name") == tool]

    def on_jump(self, effect):
        def jump(arguments):
            effect()
            return result({"success": True})

        self.tools["jump"] = jump

    def add(self, count, per_frame=3, start=1000):
        """That many `map_change` events, whose `to` is their id, and as many pushed entries."""
        for ring in (self.events, self.pushes):
            first = ring[-1]["id"] + 1 if ring else 1
            for id in range(first, first + count):
                event = {"type": "map_change", "data": {"from": 0, "to": id}}
                told = event if ring is self.events else {"key": "k", "data": str(id)}
                ring.append({"id": id, "timestamp": start + id // per_frame} | told)
            del ring[:-2000]

    def _answer(self, asked):
        request = asked.body
        if request["method"] == "initialize":
            reply = {"result": {"serverInfo": {"name": "MCPforDalamud", "version": "0.2.0"}}}
        elif request["method"] == "tools/list":
            reply = {"result": {"tools": [{"name": name} for name in TOOLS]}}
        else:
            name, arguments = request["params"]["name"], request["params"]["arguments"]
            reply = (self.tools.get(name) or getattr(self, f"_{name}"))(arguments)
        return (
            (200, {"jsonrpc": "2.0", "id": request["id"]} | reply) if type(reply) is dict else reply
        )

    def _query_events(self, arguments):
        old = [each for each in self.events if each["timestamp"] <= arguments.get("before", 1e99)]
        events = old[::-1][: min(500, arguments["count"])]
        return result({"events": events, "total": len(self.events), "config": self.config})

    def _query_push_data(self, arguments):
        entries = self.pushes[::-1][: arguments["count"] or None]
        return result({"entries": entries, "total": len(self.pushes)})

    def _get_event_config(self, arguments):
        return result({"config": self.config})

    def _configure_event_collection(self, arguments):
        self.config = arguments["config"]
        return result({"success": True, "applied": self.config})

    def _get_player_status(self, arguments):
        return result({"name": "Hero", "hp": 5})

    def _get_target_info(self, arguments):
        return result({"hasTarget": False})
