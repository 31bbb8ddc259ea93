"""This module makes tModLoader's replies strict, so that a mistyped name is an error."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_core import CoreSchema, core_schema

from tmlrun.games.tmodloader.connection.sides import Sides
from tmlrun.games.tmodloader.protocol.commands import needs_our_responder
from tmlrun.games.tmodloader.session import shapes
from tmlrun.games.tmodloader.values.content import Content, ContentKind, vanilla_names
from tmlrun.games.tmodloader.values.launch_options import player_names
from tmlrun.problems import Refused, StepFailed, suggest
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.shapes import ANY, NameSet, OneOf, Record, Shape, ShapeValidator
from tmlrun.recipe.step import DEFAULT_TIMEOUT, Need, PlannedCall
from tmlrun.values import EntityRow, ModData, Rows


class _IncompleteRecord(Record):
    """An `_IncompleteRecord` raises when asked about a field that this game doesn't report."""

    def __init__(self, fields: Record, lacking: set[str], *, simulated: bool) -> None:
        super().__init__(fields)
        self._lacking = lacking
        self._simulated = simulated

    def __contains__(self, name: object) -> bool:
        if name in self._lacking and self._simulated:
            raise Invalid(f"`{name}` needs the real game", "the simulator doesn't model it")
        if name in self._lacking:
            raise Invalid(f"this game's responder doesn't report `{name}`", shapes.NOT_IN_BUILD)
        return super().__contains__(name)


class _IncompleteEntityRow(_IncompleteRecord, EntityRow):
    """An `_IncompleteEntityRow` is an entity's row that lacks some fields."""


class TmlValidator(ShapeValidator):
    """A `TmlValidator` validates one session's replies, and checks names against its game."""

    def __init__(self, sides: Sides, uses: Sequence[PlannedCall] = ()) -> None:
        super().__init__(lambda reason: StepFailed(f"the game's reply makes no sense: {reason}"))
        self._sides = sides
        self._confirmed: set[tuple[str, Content]] = set()
        # A recipe may well ask about a player who joins only later.
        self._players = player_names(uses)

    def validate_content_rows(self, kind: ContentKind, rows: list[Record], shape: Record) -> Rows:
        """Returns rows of content made strict, with an internal name in each that lacked one."""
        strict = []
        for row in rows:
            # tmodloader-mcp's responder tells only the id, so a mod's content goes by its number.
            name = row.get("name") or vanilla_names(kind).get(row["id"], str(row["id"]))
            strict.append(row | self.validate(row | {"name": name}, shape))
        return Rows(strict, self.make_sample(shape))

    def require_loaded(self, kind: str, content: Content) -> None:
        """Asks the game whether it has content that isn't plain vanilla, and raises if not."""
        if not content.needs or (kind, content) in self._confirmed:
            return
        side = self._sides.pick(None, "server")
        if side.supports("content"):
            fields = {"kind": kind, "content": content.wire}
            try:
                self._sides.read(side, "content", fields, time.monotonic() + DEFAULT_TIMEOUT)
            except Refused as refusal:
                raise Invalid(refusal.reason) from None
        elif Need.RESPONDER in content.needs:
            raise needs_our_responder(f"the content {content.wire}")
        self._confirmed.add((kind, content))

    def build_schema(self, shape: Shape) -> CoreSchema:
        """Compiles a shape so that any part may be null, and a number may be anything."""
        # The responder writes NaN and infinity as text, and a buggy mod can cause either.
        if type(shape) is int:
            return core_schema.any_schema()
        if shape is ANY:
            return core_schema.no_info_plain_validator_function(self.convert_marked_names)
        return core_schema.nullable_schema(super().build_schema(shape))

    def convert_marked_names(self, value: Any) -> Any:
        """Returns a value of no fixed shape, with each name that the game marked made strict."""
        match value:
            case {"$name": name, "of": enum, "among": members}:
                return self.convert_name(name, OneOf(f"a {enum}", tuple(members)))
            case {"$name": name, "of": "damage_class"}:
                return self.convert_name(name, shapes.DAMAGE_CLASS)
            case {"$name": name, "of": kind}:
                return self.convert_name(name, shapes.InternalName(kind, optional=True))
            case dict():
                return {key: self.convert_marked_names(part) for key, part in value.items()}
            case list():
                return [self.convert_marked_names(item) for item in value]
        return value

    def convert_mapping(self, given: Record, fields: Record, validate: Callable[..., Any]) -> Any:
        """Keeps the listed fields and notes absent ones; with none listed, returns `ModData`."""
        if not fields:
            return _as_mod_data(given)
        record, handle = validate(given), given.get("handle")
        if lacking := fields.keys() - record.keys():
            simulated = any(side.simulated for side in self._sides.all)
            kind = _IncompleteEntityRow if handle else _IncompleteRecord
            record = kind(record, lacking, simulated=simulated)
        elif handle:
            record = EntityRow(record)
        if handle:
            record.handle = handle
        return record

    def check_name(self, names: NameSet, name: str) -> None:
        if isinstance(names, shapes.LiveName):
            self._check_live_name(names, name)
        elif names is shapes.DAMAGE_CLASS and "/" in name:
            self._require_damage_class(name)
        elif not isinstance(names, shapes.InternalName):
            super().check_name(names, name)
        elif content := names.check(name):
            self.require_loaded(names.kind, content)

    def _require_damage_class(self, name: str) -> None:
        """Raises `Invalid` unless the game has a mod's damage class."""
        if name in (known := self.reported_names[shapes.DAMAGE_CLASS]):
            return
        side, deadline = self._sides.pick(None, "server"), time.monotonic() + DEFAULT_TIMEOUT
        try:
            known.add(self._sides.read(side, "damage_class", {"name": name}, deadline)["name"])
        except Refused as refusal:
            raise Invalid(refusal.reason) from None

    def _check_live_name(self, names: shapes.LiveName, name: str) -> None:
        """Raises `Invalid` for a mod, biome, side or player that this session doesn't have."""
        known, sides = set(self.reported_names[names]), self._sides.all
        if names is shapes.MOD_NAME:
            known |= {mod["name"] for side in sides for mod in side.loaded.get("mods", ())}
            known |= {"Terraria", "ModLoader"}
        elif names is not shapes.BIOME_NAME:
            known |= {side.bot for side in sides if side.bot}
            known |= {side.name for side in sides} | self.reported_names[shapes.SIDE_NAME]
            known |= self._players
        if names is shapes.PLAYER_NAME:
            known.discard("server")
        if name in known or not name:
            return
        listed = sorted(filter(None, known))
        # Anyone may yet join a game that tmlrun didn't start, so only a near miss is a mistake.
        if names is shapes.PLAYER_NAME and not suggest(name, listed, list_up_to=0):
            return
        raise Invalid(f'there is no {names.called} "{name[:80]}"', suggest(name, listed))


def _as_mod_data(value: Any) -> Any:
    """Returns a copy of a JSON value in which every mapping is marked as `ModData`."""
    if isinstance(value, dict):
        return ModData({key: _as_mod_data(part) for key, part in value.items()})
    return [_as_mod_data(item) for item in value] if isinstance(value, list) else value
