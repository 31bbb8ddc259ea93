"""Calls to MCPforDalamud. It needs no handshake: each is one POST of JSON-RPC."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

from tmlrun.games.bridges.client import Client, Nonsense, Request, decode
from tmlrun.games.bridges.session import polls
from tmlrun.games.bridges.shapes import AS_IT_IS, conform
from tmlrun.games.dalamud.tools import TOOLS, switch_on
from tmlrun.problems import Refused, StepFailed
from tmlrun.values import CutList, show

_WHEN_DOWN = "start the game with MCPforDalamud, and set this port in its /mcp window"
_NO_CHARACTER = "游戏角色未登录"
_NO_SUCH_TOOL = -32601
_IN_ENGLISH = {
    "未找到目标": "no such target",
    "未注册的端点": "the endpoint is not registered",
    "未骑乘": "not mounted",
}
_RESULT = {"content": [{"text": ""}], "structured_content": AS_IT_IS, "is_error": False}


class NoCharacter(Refused):
    def __init__(self) -> None:
        super().__init__(f"no character is logged in, or it is loading ({_NO_CHARACTER})")


class Bridge(Client):
    def __init__(self, port: int, record: Callable[[Mapping[str, Any]], None]) -> None:
        super().__init__("MCPforDalamud", port, _WHEN_DOWN, record)
        self._ids = itertools.count(1)

    def server(self, deadline: float) -> Any:
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
        hello["clientInfo"] = {"name": "tmlrun", "version": "1"}
        shape = {"server_info!": {"name!": "", "version!": ""}}
        return self._rpc("initialize", hello, deadline, lambda it: conform(it, shape))[
            "server_info"
        ]

    def groups_on(self, deadline: float) -> set[str]:
        """The tools of a group that is off are missing from the list."""
        shape = {"tools!": [{"name!": "", "input_schema": AS_IT_IS}]}
        listed = self._rpc("tools/list", {}, deadline, lambda it: conform(it, shape))["tools"]
        tools = filter(None, (TOOLS.get(tool["name"]) for tool in listed))
        return {tool.group for tool in tools if tool.group}

    def call(self, tool: str, arguments: Mapping[str, Any], deadline: float) -> Any:
        """A read waits out a loading screen. Nothing else is ever sent again."""
        parameters = {"name": tool, "arguments": arguments}
        for until in polls(deadline):
            try:
                return self._rpc(
                    "tools/call", parameters, until, lambda it: _payload(tool, arguments, it)
                )
            except NoCharacter:
                if not TOOLS[tool].reads:
                    raise
        raise StepFailed(f"{tool} found no character logged in", "log in, or raise `timeout`")

    def _rpc(
        self, method: str, parameters: dict[str, Any], deadline: float, read: Callable[[Any], Any]
    ) -> Any:
        number, tool = next(self._ids), TOOLS.get(parameters.get("name", ""))
        what = parameters.get("name", method)

        def unwrap(status: int, body: Any) -> Any:
            reply = conform(body, {"result": AS_IT_IS, "error": {"code!": 0, "message!": ""}})
            # An error about a request that couldn't be parsed has no id.
            ids = (number, None) if "error" in reply else (number,)
            if status != 200 or reply.get("id") not in ids:
                raise Nonsense("it is not the reply to this request")
            if error := reply.get("error"):
                group = tool and error["code"] == _NO_SUCH_TOOL and tool.group
                raise StepFailed(
                    f"the bridge rejected {what}: {error['message']} (error {error['code']})",
                    switch_on(group) if group else "",
                )
            return read(reply.get("result"))

        message = {"jsonrpc": "2.0", "id": number, "method": method, "params": parameters}
        acts = bool(tool and not tool.reads)
        return self.ask(Request(what, "/mcp", message, acts), deadline, unwrap)


def _payload(tool: str, arguments: Mapping[str, Any], result: Any) -> Any:
    result = conform(result, _RESULT, "the result")
    said = "".join(part.get("text") or "" for part in result.get("content", ()))
    if result.get("is_error"):
        raise NoCharacter if _NO_CHARACTER in said else StepFailed(f"{tool} threw: {said}")
    payload = result.get("structured_content") or decode(said)
    if not isinstance(payload, dict):
        raise Nonsense("the result is not a mapping")
    if reason := _refusal(tool, arguments, payload):
        raise Refused(reason)
    value = conform(payload, TOOLS[tool].result, "the result")
    if cut_at := TOOLS[tool].cut_at:
        key, most = cut_at[0], arguments.get("count", arguments.get("maxResults", cut_at[1]))
        if 0 < most <= len(value[key]):
            value[key] = CutList(value[key], f"{tool} gave only the first {most}")
    return value


def _refusal(tool: str, arguments: Mapping[str, Any], payload: dict[str, Any]) -> str | None:
    """The ways of failing that look like a success to an MCP client."""
    said = payload.get("error")
    if said is None and tool == "dismount" and "success" not in payload:
        said = payload.get("note")
    if said is not None:
        meanings = [meaning for words, meaning in _IN_ENGLISH.items() if words in str(said)]
        return f"{meanings[0]} ({said})" if meanings else str(said) or "an error without a text"
    if payload.get("success") is False:
        return f"{tool} was declined, with no reason given: {show(payload)}"
    if tool == "set_focus_target" and arguments and payload.get("cleared"):
        return "no such target, so the focus was cleared"
    return None
