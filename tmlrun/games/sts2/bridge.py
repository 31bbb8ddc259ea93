"""The routes of taku_agent."""

import uuid
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tmlrun.games.bridges.client import Client, Nonsense, Request
from tmlrun.games.bridges.shapes import conform
from tmlrun.games.sts2 import shapes
from tmlrun.games.sts2.screen import Screen
from tmlrun.problems import StepFailed

_NAME = "taku-agent-observer"
_WHEN_DOWN = (
    "check that the game runs with the mod taku_agent; its phase1.log says if it can't bind"
)


class Bridge(Client):
    def __init__(self, port: int, record: Callable[[Mapping[str, Any]], None]) -> None:
        super().__init__("the game's bridge", port, _WHEN_DOWN, record)

    def ping(self, deadline: float) -> None:
        """It never touches the game, so it only tells who listens."""

        def read(status: int, body: Any) -> None:
            answer = _answer(shapes.PING, status, body)
            if (answer["name"], answer["status"]) != (_NAME, "ok"):
                raise Nonsense(f"it is not the ping of {_NAME}")

        self.ask(Request("the ping", "/"), deadline, read)

    def screen(self, deadline: float) -> Screen:
        """One request, so that all its sections are of the same moment."""
        return Screen(self.get("state/full", shapes.STATE, deadline))

    def get(self, route: str, shape: Any, deadline: float) -> Any:
        return self.ask(Request(route, f"/api/v1/{route}"), deadline, partial(_answer, shape))

    def execute(self, action: str, parameters: Mapping[str, Any], deadline: float) -> Any:
        """The reply, also if its `status` is `error`, which is a refusal."""
        correlation_id = f"tmlrun-{uuid.uuid4().hex[:16]}"

        def read(status: int, body: Any) -> Any:
            reply = _answer(shapes.EXECUTED, 200 if status == 409 else status, body)
            if reply["status"] != ("ok" if status == 200 else "error"):
                raise Nonsense("its status contradicts its HTTP status")
            if reply["correlation_id"] != correlation_id:
                raise Nonsense("it carries another request's correlation id")
            return reply

        request = Request(
            *(action, "/api/v1/actions/execute", {"actionType": action, "parameters": parameters}),
            acts=True,
            correlation_header="X-Sts-Correlation-Id",
            correlation_id=correlation_id,
        )
        return self.ask(request, deadline, read)


def _answer(shape: Any, status: int, body: Any) -> Any:
    if status == 200:
        return conform(body, shape)
    error = conform(body, {"error!": ""})["error"]
    raise StepFailed(f"the bridge answered with HTTP {status}: {error[:500]}")
