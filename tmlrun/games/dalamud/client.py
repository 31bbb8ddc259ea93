"""This module calls MCPforDalamud, which needs no handshake: a call is one POST of JSON-RPC."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tmlrun.games.bridges.client import (
    BridgeClient,
    InvalidReply,
    Request,
    parse_json,
    poll_deadlines,
)
from tmlrun.games.dalamud.tools import TOOLS, advice_to_enable
from tmlrun.problems import Refused, StepFailed
from tmlrun.recipe.shapes import ANY, Record, texts
from tmlrun.values import CutList, format_value

_NO_CHARACTER = "游戏角色未登录"
_NO_SUCH_TOOL = -32601
_TRANSLATIONS = {
    "未找到目标": "no such target",
    "未注册的端点": "the endpoint is not registered",
    "未骑乘": "not mounted",
}
_RPC_REPLY = {"result": ANY, "error": {"code!": 0, "message!": ""}}
_TOOL_REPLY = {"content": [{"text": ""}], "structured_content": ANY, "is_error": False}


class NoCharacter(Refused):
    """`NoCharacter` is the bridge's refusal while no character is logged in or loaded."""


class DalamudClient(BridgeClient):
    name = "MCPforDalamud"
    advice_when_down = "start the game with MCPforDalamud, and set this port in its /mcp window"
    _request_id = 0

    def get_name_and_version(self, deadline: float) -> str:
        hello: Record = {"protocolVersion": "2025-11-25", "capabilities": {}}
        hello["clientInfo"] = {"name": "tmlrun", "version": "1"}
        validate = partial(self.validator.validate, shape={"server_info!": texts("name! version!")})
        server = self._call_method("initialize", hello, deadline, validate)["server_info"]
        return f"{server['name']} {server['version']}"

    def get_enabled_groups(self, deadline: float) -> set[str]:
        """Returns the permission groups that are on: those whose tools the bridge lists."""
        validate = partial(self.validator.validate, shape={"tools!": [texts("name!")]})
        listed = self._call_method("tools/list", {}, deadline, validate)["tools"]
        tools = [TOOLS[tool["name"]] for tool in listed if tool["name"] in TOOLS]
        return {tool.group for tool in tools if tool.group}

    def call_tool(self, tool: str, arguments: Mapping[str, Any], deadline: float) -> Any:
        """Calls a tool once, but retries a read-only one while no character is loaded."""
        parameters = {"name": tool, "arguments": arguments}
        parse = partial(self._parse_tool_result, tool, arguments)
        for until in poll_deadlines(deadline):
            try:
                return self._call_method("tools/call", parameters, until, parse)
            except NoCharacter:
                if not TOOLS[tool].read_only:
                    raise
        raise StepFailed(f"{tool} found no character logged in", "log in, or raise `timeout`")

    def _call_method(
        self, method: str, parameters: Record, deadline: float, parse: Callable[[Any], Any]
    ) -> Any:
        """Sends one JSON-RPC request, and returns what `parse` makes of its result."""
        self._request_id += 1
        label = parameters.get("name", method)
        tool = TOOLS.get(label)

        def parse_rpc_reply(status: int, body: Any) -> Any:
            reply = self.validator.validate(body, _RPC_REPLY)
            # An error about a request that couldn't be parsed has no id.
            ids = (self._request_id, None) if "error" in reply else (self._request_id,)
            if status != 200 or reply.get("id") not in ids:
                raise InvalidReply("it is not the reply to this request")
            if error := reply.get("error"):
                # The bridge calls a tool unknown if its group is off.
                group = tool and error["code"] == _NO_SUCH_TOOL and tool.group
                raise StepFailed(
                    f"the bridge rejected {label}: {error['message']} (error {error['code']})",
                    advice_to_enable(group) if group else "",
                )
            return parse(reply.get("result"))

        message = {"jsonrpc": "2.0", "id": self._request_id, "method": method, "params": parameters}
        request = Request(label, "/mcp", message, changes_game=bool(tool and not tool.read_only))
        return self.send(request, deadline, parse_rpc_reply)

    def _parse_tool_result(self, tool: str, arguments: Mapping[str, Any], result: Any) -> Any:
        """Returns a tool's validated payload, and raises if it has thrown or refused."""
        result = self.validator.validate(result, _TOOL_REPLY, "the result")
        text = "".join(part.get("text") or "" for part in result.get("content", ()))
        if result.get("is_error"):
            if _NO_CHARACTER in text:
                raise NoCharacter(f"no character is logged in, or it is loading ({_NO_CHARACTER})")
            raise StepFailed(f"{tool} threw: {text}")
        payload = result.get("structured_content") or parse_json(text)
        if not isinstance(payload, dict):
            raise InvalidReply("the result is not a mapping")
        if reason := _find_refusal(tool, arguments, payload):
            raise Refused(reason)
        value = self.validator.validate(payload, TOOLS[tool].result, "the result")
        if limit := TOOLS[tool].limit:
            key, most = limit[0], arguments.get("count", arguments.get("maxResults", limit[1]))
            if 0 < most <= len(value[key]):
                value[key] = CutList(value[key], f"{tool} gave only the first {most}")
        return value


def _find_refusal(tool: str, arguments: Mapping[str, Any], payload: Record) -> str | None:
    """Returns the reason if a payload means a refusal, though to MCP it is a success."""
    error = payload.get("error")
    if error is None and tool == "dismount" and "success" not in payload:
        error = payload.get("note")
    if error is not None:
        meanings = [meaning for words, meaning in _TRANSLATIONS.items() if words in str(error)]
        return f"{meanings[0]} ({error})" if meanings else str(error) or "an error without a text"
    if payload.get("success") is False:
        return f"{tool} was declined, with no reason given: {format_value(payload)}"
    if tool == "set_focus_target" and arguments and payload.get("cleared"):
        return "no such target, so the focus was cleared"
    return None
