"""`python -m tmlrun.sim.dalamud`: serves the simulated game until it is killed."""

import argparse
import json
from typing import Any

from ..bridge import Handler, serve
from .tools import GROUPS, NAMES, Tools
from .world import Json

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_LARGEST_REQUEST = 2**20


class _Rejected(Exception):
    """Its arguments are a JSON-RPC error's code and message."""


class _Handler(Handler):
    tools = Tools()
    offered: list[str]

    def answer(self) -> None:
        if self.length > _LARGEST_REQUEST:
            self.close_connection = True
            return self.reply(413)
        body = self.rfile.read(self.length)
        if self.path != "/mcp" or not self.headers.get("Host", "").startswith("127.0.0.1"):
            return self.reply(404)
        if self.command != "POST":
            return self.reply(405)
        try:
            request = json.loads(body)
        except ValueError:
            return self._send(None, error={"code": -32700, "message": "this is not JSON"})
        if not isinstance(request, dict):
            return self._send(None, error={"code": -32600, "message": "this is not an object"})
        if not isinstance(request.get("jsonrpc", ""), str):
            return self.reply(500)
        if "id" not in request:
            return self.reply(202)
        try:
            return self._send(request["id"], result=self._result(request))
        except _Rejected as error:
            return self._send(
                request["id"], error={"code": error.args[0], "message": error.args[1]}
            )

    def _send(self, id: Any, **outcome: Json) -> None:
        self.reply(200, json.dumps({"jsonrpc": "2.0", "id": id, **outcome}, separators=(",", ":")))

    def _result(self, request: Json) -> Json:
        parameters = request.get("params")
        parameters = parameters if isinstance(parameters, dict) else {}
        if request.get("jsonrpc") != "2.0" or "method" not in request:
            raise _Rejected(-32600, "this is not JSON-RPC 2.0")
        match request["method"]:
            case "initialize":
                asked = parameters.get("protocolVersion")
                return {
                    "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[0],
                    "capabilities": {"tools": {"listChanged": False}},
                    "serverInfo": {"name": "MCPforDalamud", "version": "0.2.0"},
                    "instructions": "This is tmlrun's simulator, not the game.",
                }
            case "ping":
                return {}
            case "tools/list":
                schema = {"type": "object", "properties": {}}
                about = {"description": "A simulated tool.", "inputSchema": schema}
                return {"tools": [{"name": name} | about for name in self.offered]}
            case "tools/call":
                return self._call(parameters.get("name"), parameters.get("arguments", {}))
        raise _Rejected(-32601, f"there is no method {request['method']}")

    def _call(self, name: Any, arguments: Any) -> Json:
        if not isinstance(name, str) or not isinstance(arguments, dict):
            raise _Rejected(-32602, "a call takes a name, and an object of arguments")
        if name not in self.offered:
            raise _Rejected(-32601, f"there is no tool {name}")
        with self.tools.frames.next():
            try:
                text = json.dumps(getattr(self.tools, name)(arguments))
            except (KeyError, TypeError, AttributeError) as error:
                return {"content": [{"type": "text", "text": repr(error)}], "isError": True}
        content = [{"type": "text", "text": text}]
        return {"content": content, "structuredContent": json.loads(text), "isError": False}


def main() -> None:
    parser = argparse.ArgumentParser(description="A simulated FFXIV with its bridge.")
    parser.add_argument("--port", type=int, default=0, help="by default a free one")
    parser.add_argument("--off", nargs="*", choices=GROUPS, default=[], help="groups that are off")
    options = parser.parse_args()
    _Handler.offered = [it for it in NAMES if not any(it in GROUPS[off] for off in options.off)]
    serve("FFXIV", options.port, _Handler)


if __name__ == "__main__":
    main()
