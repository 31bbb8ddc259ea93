"""This module has what tModLoader's tools share: its sides, generated steps, and report fields."""

import math
import re
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side, Sides
from tmlrun.games.tmodloader.protocol.diag import parse_value
from tmlrun.games.tmodloader.session.base import TmlSession
from tmlrun.mcp.calls import without_empty_values
from tmlrun.mcp.current import Toolset
from tmlrun.polling import split_lines
from tmlrun.problems import UsageError
from tmlrun.recipe.document import format_yaml, to_node
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.step import DEFAULT_TIMEOUT


class TmlToolset(Toolset):
    """A `TmlToolset` is a group of tools that can reach the sides of a running tModLoader."""

    @property
    def session(self) -> TmlSession | None:
        """Returns the open game's session, or None if that game is not tModLoader."""
        session = self.current.session
        return session if isinstance(session, TmlSession) else None

    def connected_sides(self) -> list[Side]:
        """Returns the server and clients that have answered, and none unless tModLoader is open."""
        return session.sides.all if (session := self.session) else []

    def require_sides(self) -> Sides:
        """Returns the sides of the open game, or raises unless that is a running tModLoader."""
        self.current.require_open()
        if (setup := self.current.setup) and setup.game != DEFAULT_GAME:
            message = f"this tool is for tModLoader, and the open game is {setup.game}"
            raise UsageError(message, "use `run_steps` and `evaluate`")
        if not ((session := self.session) and session.sides.all):
            raise UsageError("the game is not running", "call `launch` or `restart` first")
        return session.sides

    def pick_side(self, target: str | None, *, server: bool = False) -> Side:
        """Returns the side of the player `target`, else the server if asked, else a client."""
        side = self.require_sides().pick(target or ("server" if server else None), "client")
        if server and side.role == "client":
            message = f'`server` is true, but "{target}" is a client'
            raise UsageError(message, "leave one of them out")
        return side

    def format_side_option(self, side: Side) -> str | None:
        """Returns a step's `side` option, written so that a recording works with any character."""
        sides = self.require_sides()
        if len(sides.all) == 1:
            return None
        is_first_client = side.role != "server" and side is sides.pick(None, "client")
        return "client" if is_first_client else escape_template(side.name)


def escape_template(text: str) -> str:
    """Escapes `{{` and `{%`, so that a step takes the text as it is."""
    return re.sub(r"\{(?=[{%])", "{{ '{' }}", text)


def step_as_yaml(step: dict[str, Any], timeout: float, default: float = DEFAULT_TIMEOUT) -> str:
    """Returns a step as a YAML list item, with its timeout unless that is the default."""
    if timeout != default:
        is_whole = timeout == int(timeout)
        length = f"{timeout:.0f}s" if is_whole else f"{math.ceil(timeout * 1e3)}ms"
        step = step | {"timeout": length}
    return format_yaml(to_node([without_empty_values(step)]))


def parse_report(text: str) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Parses a diag report or heartbeat into its values and its records, by the mod's own keys."""
    fields: dict[str, Any] = {}
    records: dict[str, list[str]] = {}
    key = ""
    for line in filter(str.strip, split_lines(text)):
        if line.startswith((" ", "\t")):
            records.setdefault(key, []).append(line.strip())
        elif ":" in line:
            key, _, written = map(str.strip, line.partition(":"))
            value = parse_value(written)
            is_name = key in ("player", "world") and not written.startswith("N/A")
            # As in tmodloader-mcp's results, only flags, whole numbers and N/A are converted.
            fields[key] = written if is_name or isinstance(value, dict | tuple) else value
    return fields, records
