"""Gives rows of content their internal names, so that a mistyped name is an error, not a miss."""

import time
from functools import partial
from typing import Any

from tmlrun.games.tmodloader.content import Content, content_named, vanilla_names
from tmlrun.games.tmodloader.shapes import Among, Name, Shape, example_of
from tmlrun.games.tmodloader.sides import Sides
from tmlrun.games.tmodloader.wire.commands import needs_our_responder
from tmlrun.games.tmodloader.wire.diag import Point
from tmlrun.problems import Refused
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.step import DEFAULT_TIMEOUT, Need
from tmlrun.values import Counts, KnownName, Rows


class _Simulated(dict[str, Any]):
    """The simulator leaves out the fields that it doesn't model."""

    def __init__(self, fields: dict[str, Any], shape: dict[str, Shape]) -> None:
        super().__init__(fields)
        self._lacking = shape.keys() - fields.keys()

    def __contains__(self, name: object) -> bool:
        if name in self._lacking:
            raise Invalid(f"`{name}` needs the real game", "the simulator doesn't model it")
        return super().__contains__(name)


class Names:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._confirmed: set[tuple[str, Content]] = set()

    def known(self, kind: Any, name: str) -> KnownName:
        return KnownName(name, partial(self._check, kind))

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
            case Name(kind, optional):
                return KnownName(value, partial(self._check, kind, optional=optional))
            case Among():
                return KnownName(value, shape.check)
            case Point():
                return Point(*value)
            case [each]:
                sample = self.shaped(example_of(each), each)
                return Rows((self.shaped(item, each) for item in value), sample)
            case dict() if shape:
                fields = {key: self.shaped(value[key], shape[key]) for key in shape if key in value}
                return fields if len(fields) == len(shape) else _Simulated(fields, shape)
        return value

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

    def _check(self, kind: Any, name: str, *, optional: bool = False) -> None:
        if optional and not name:
            return
        content = content_named(kind, name)
        proper = vanilla_names(kind).get(content.wire) if isinstance(content.wire, int) else name
        if proper not in (name, None):
            raise Invalid(f'rows spell "{name}" as {proper}', f"compare with '{proper}'")
        self.require_known(kind, content)
