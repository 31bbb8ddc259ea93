"""`python -m tmlrun.sim.sts2`: serves the simulated game until it is killed."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from ..bridge import Frames, Handler, serve
from .rooms import ROOMS, Menu
from .routes import API, ROUTES, Routes, error
from .run import Run

_ACTION_KEYS = ("actionType", "action", "action_type")


class _Handler(Handler):
    routes: Routes

    def answer(self) -> None:
        body = self.rfile.read(self.length)
        if self.command == "OPTIONS":
            self.reply(204)
        else:
            status, value = self._route(self.path.partition("?")[0], body)
            self.reply(status, json.dumps(value, indent=2))

    def _route(self, path: str, body: bytes) -> tuple[int, Any]:
        if (self.command, path) == ("POST", f"{API}actions/execute"):
            return self._execute(body)
        if self.command != "GET":
            return error(405, "Reads take GET, and only actions/execute takes POST.")
        paths = [API + route for route in ROUTES]
        if path == "/":
            port = self.connection.getsockname()[1]
            ping = {"name": "taku-agent-observer", "status": "ok", "port": port}
            return 200, ping | {"endpoints": paths}
        if path == f"{API}capabilities":
            about = {"cost": "low", "description": "A read.", "useWhen": "Any time."}
            endpoints = [{"path": each, "stateTypes": ["*"]} | about for each in paths]
            first = {"stateFirst": f"{API}context", "observation": f"{API}observation/compact"}
            return 200, first | {"endpoints": endpoints}
        if path not in paths:
            return error(404, f"There is no route {path}")
        return self.routes.get(path.removeprefix(API))

    def _execute(self, body: bytes) -> tuple[int, Any]:
        try:
            fields = json.loads(body)
        except ValueError:
            return error(400, "The body is not JSON.")
        if not isinstance(fields, dict) or not isinstance(fields.get("parameters", {}), dict):
            return error(400, "The body and its parameters must be objects.")
        kinds = [fields.pop(key) for key in _ACTION_KEYS if key in fields]
        if not kinds:
            return error(400, "The body names no action.")
        given = fields | fields.get("parameters", {})
        parameters = {key.lower(): value for key, value in given.items()}
        return self.routes.execute(str(kinds[0]), parameters, self.headers["X-Sts-Correlation-Id"])


def main() -> None:
    parser = argparse.ArgumentParser(description="A simulated Slay the Spire 2 with its bridge.")
    parser.add_argument("--port", type=int, default=0, help="by default a free one")
    parser.add_argument("--saves", type=Path, help="the folder of its simulated-run.json")
    options = parser.parse_args()
    try:
        run = Run(options.saves, Frames())
        if run.room not in ROOMS:
            raise ValueError(f"its room is none of {', '.join(ROOMS)}")
        if not run.enemies or not all(each["id"] and each["hp"] > 0 for each in run.enemies):
            raise ValueError("it needs enemies, each with an id and hp")
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as cause:
        sys.exit(f"simulated-run.json can't be used: {cause}")
    run.show(Menu(run))
    _Handler.routes = Routes(run)
    serve("Slay the Spire 2", options.port, _Handler)


if __name__ == "__main__":
    main()
