"""Gives rows of content their internal names, so that a mistyped name is an error, not a miss."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Sides
from tmlrun.games.tmodloader.protocol.commands import needs_our_responder
from tmlrun.games.tmodloader.protocol.diag import Point
from tmlrun.games.tmodloader.values.content import Content, content_named, vanilla_names
from tmlrun.games.tmodloader.values.launch_options import player_names
from tmlrun.games.tmodloader.values.shapes import InThisGame, Name, Shape, example_of
from tmlrun.problems import Refused, suggest
from tmlrun.recipe.expressions.result_shapes import Among
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.step import DEFAULT_TIMEOUT, Need, Use
from tmlrun.values import Counts, KnownName, ModData, Rows

LEFT_OUT = "a group of it was left out of the build, as the notes at `launch` say, or it is older"


def _as_mod_data(value: Any) -> Any:
    if isinstance(value, dict):
        return ModData({key: _as_mod_data(part) for key, part in value.items()})
    return [_as_mod_data(item) for item in value] if isinstance(value, list) else value


class _Incomplete(dict[str, Any]):
    """The simulator leaves out the fields that it doesn't model, and so may a responder."""

    def __init__(self, fields: dict[str, Any], shape: dict[str, Shape], *, simulated: bool) -> None:
        super().__init__(fields)
        self._lacking = shape.keys() - fields.keys()
        self._simulated = simulated

    def __contains__(self, name: object) -> bool:
        if name in self._lacking and self._simulated:
            raise Invalid(f"`{name}` needs the real game", "the simulator doesn't model it")
        if name in self._lacking:
            raise Invalid(f"this game's responder doesn't report `{name}`", LEFT_OUT)
        return super().__contains__(name)


class Names:
    def __init__(self, sides: Sides, uses: Sequence[Use] = ()) -> None:
        self._sides = sides
        self._confirmed: set[tuple[str, Content]] = set()
        # A recipe may well ask about a player who joins only later.
        self._players = player_names(uses)
        self._seen: dict[InThisGame, set[str]] = {kind: set() for kind in InThisGame}

    def known(self, kind: Any, name: str) -> KnownName:
        return KnownName(name, partial(self._check, Name(kind)))

    def seen(self, kind: InThisGame, name: str) -> KnownName:
        self._seen[kind].add(name)
        return KnownName(name, partial(self._check_seen, kind))

    def rows(self, kind: Any, rows: list[dict[str, Any]], **sample: Any) -> Rows:
        """`sample` has an example of each field besides those of all content."""
        described = {"id": 0, "name": self.known(kind, ""), **sample}
        if kind != "tile":
            described["display_name"] = ""
        return Rows((self._named(kind, row) for row in rows), described)

    def shaped(self, value: Any, shape: Shape) -> Any:
        """A reply's value, with the strictness that its shape describes."""
        match shape:
            case _ if value is None:
                return None
            case Name():
                return KnownName(value, partial(self._check, shape))
            case InThisGame():
                return self.seen(shape, value)
            case Among():
                return KnownName(value, shape.check)
            case Point():
                return Point(*value)
            case [each]:
                sample = self.shaped(example_of(each), each)
                return Rows((self.shaped(item, each) for item in value), sample)
            case dict() if shape:
                fields = {key: self.shaped(value[key], shape[key]) for key in shape if key in value}
                if len(fields) == len(shape):
                    return fields
                simulated = any(side.loaded.get("simulated") for side in self._sides.all)
                return _Incomplete(fields, shape, simulated=simulated)
        return _as_mod_data(value) if shape == {} else value

    def tile_counts(self, answer: dict[str, Any]) -> Counts:
        rows = self.rows("tile", answer["rows"], count=0)
        by_id = {row["id"]: row["name"] for row in rows}

        def resolve(name: str) -> str:
            content = content_named("tile", name)
            self.require_known("tile", content)
            return str(by_id.get(content.wire, name))

        counts = {str(row["name"]): row["count"] for row in rows}
        totals = {"empty": answer["empty"], "total": answer["total"], "rows": rows}
        return Counts(counts | totals, resolve)

    def require_known(self, kind: str, content: Content) -> None:
        """Only the game can tell whether a mod has this content."""
        if not content.needs or (kind, content) in self._confirmed:
            return
        side = self._sides.pick(None, "server")
        if side.responder.ours:
            fields = {"kind": kind, "content": content.wire}
            try:
                self._sides.read(side, "content", fields, time.monotonic() + DEFAULT_TIMEOUT)
            except Refused as refusal:
                raise Invalid(refusal.reason) from None
        elif Need.RESPONDER in content.needs:
            raise needs_our_responder(f"the content {content.wire}")
        self._confirmed.add((kind, content))

    def _named(self, kind: Any, row: dict[str, Any]) -> dict[str, Any]:
        # A base responder tells only the number, which for a mod's content has no name here.
        name = row.get("name") or vanilla_names(kind).get(row["id"], str(row["id"]))
        position = {"tile": Point(*row["tile"])} if "tile" in row else {}
        return row | {"name": self.known(kind, name)} | position

    def _check(self, shape: Name, name: str) -> None:
        if content := shape.check(name):
            self.require_known(shape.kind, content)

    def _check_seen(self, kind: InThisGame, name: str) -> None:
        known, sides = set(self._seen[kind]), self._sides.all
        if kind is InThisGame.MOD:
            known |= {mod["name"] for side in sides for mod in side.loaded.get("mods", ())}
            known |= {"Terraria", "ModLoader"}
        else:
            known |= {side.name for side in sides} | self._seen[InThisGame.SIDE] | self._players
        if kind is InThisGame.PLAYER:
            known.discard("server")
        if name in known or not name:
            return
        listed = sorted(filter(None, known))
        # Anyone may yet join a game that tmlrun didn't start, so only a near miss is a mistake.
        if kind is InThisGame.PLAYER and not suggest(name, listed, list_up_to=0):
            return
        raise Invalid(f'there is no {kind.value} "{name[:80]}"', suggest(name, listed))
