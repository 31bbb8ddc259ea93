"""This module defines the reads through which expressions ask about FFXIV."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from tmlrun.games.bridges.game import name_parser
from tmlrun.games.dalamud.feeds import EntryKey, event_row_shape
from tmlrun.games.dalamud.steps import ToolArguments
from tmlrun.games.dalamud.tools import (
    EVENT_TYPE,
    EVENT_TYPES,
    TOOL_NAME,
    TOOLS,
    parse_tool_arguments,
)
from tmlrun.problems import RecipeError, suggest
from tmlrun.recipe.expressions.functions import where
from tmlrun.recipe.fields import FieldType, Text, Values, wrong_value_error
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, value_of
from tmlrun.recipe.shapes import Record
from tmlrun.recipe.step import Read
from tmlrun.values import CutList

if TYPE_CHECKING:
    from tmlrun.games.dalamud.session import DalamudSession

# The bridge names conditions in Chinese, whatever the game's language.
_CONDITIONS = {
    "in_combat": "战斗中",
    "mounted": "骑乘中",
    "in_cutscene": "过场动画",
    "swimming": "游泳中",
    "in_duty": "副本进行中",
}
_READ_ONLY_TOOL = name_parser("tool", [name for name, tool in TOOLS.items() if tool.read_only])


class Player(Read):
    """The character. A read waits out a loading screen."""

    key = "player"
    example = "player.hp == player.max_hp"
    gives = (
        "`name`, `level`, `class_job`, `hp`, `max_hp`, `mp`, `max_mp`, `gp`, `max_gp`, `position` "
        "and `rotation`"
    )

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        player = session.call_tool("get_player_status", {}, deadline)
        session.recorder.observed("state", "player", player)
        return player


class Target(Read):
    """The target."""

    key = "target"
    example = "target.has_target and target.name == 'Striking Dummy'"
    gives = (
        "`has_target`; with one also `name`, `current_hp`, `max_hp`, `distance`, `position`, "
        "`type` and `game_object_id`"
    )

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        target = session.call_tool("get_target_info", {}, deadline)
        session.recorder.observed("state", "target", target)
        return target


class Condition(Read):
    """What the character is in the middle of."""

    key = "condition"
    example = "condition.mounted and not condition.in_combat"
    gives = "true or false for " + ", ".join(f"`{name}`" for name in _CONDITIONS)
    result = dict.fromkeys(_CONDITIONS, False)

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        """Returns true or false for each condition, and raises on one that it doesn't know."""
        active = session.call_tool("get_condition", {}, deadline)["active_flags"]
        # A bridge that names them otherwise would make every flag false.
        for flag in set(active) - set(_CONDITIONS.values()):
            raise RecipeError(
                f'the bridge reports a condition "{flag}" that tmlrun doesn\'t know',
                "read it with tool('get_condition').active_flags",
            )
        return {name: flag in active for name, flag in _CONDITIONS.items()}


class Tool(Read):
    """Any tool that only reads. Further arguments are the tool's."""

    key = "tool"
    short = ("name",)
    example = "tool('get_excel_row', sheet_name='Action', row_id=9).found"
    gives = "the tool's result, in snake_case; a sheet's rows keep their own keys"

    name: Annotated[str, _READ_ONLY_TOOL] = Field(description="Which tool.")
    args: ToolArguments = Field({}, alias="argument=…", description="The tool's arguments.")

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        """Reads the name of a read-only tool, and takes every other argument as the tool's."""
        entries = mapping.only("name").entries
        if entries:
            name = TOOL_NAME.parse(entries["name"])
            if not TOOLS[name].read_only:
                advice = "a condition is asked many times; use the step `call`"
                raise Invalid(f"{name} is not a tool that only reads", advice, entries["name"].span)
            sent = parse_tool_arguments(name, mapping.without("name"))
            entries["argument=…"] = Computed(mapping.span, sent)
        return super().read_mapping(Map(mapping.span, entries))

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        return session.call_tool(self.name, self.args, deadline)


def _parse_entry_key(node: Node) -> EntryKey:
    """Returns the id and the timestamp of the earlier row that `since` is given."""
    entry = value_of(node)
    if not isinstance(entry, Mapping) or not all(
        isinstance(entry.get(key), int) for key in ("id", "timestamp")
    ):
        raise wrong_value_error(node, "a row of this read", "pick one with `| last`")
    return entry["id"], entry["timestamp"]


class _FeedRead(Read):
    """A `_FeedRead` gives the rows of a feed: the events or the pushed data."""

    since: Annotated[EntryKey, FieldType(_parse_entry_key, "an earlier row", {})] | None = Field(
        None, description="Only those after this one."
    )
    fields: Values = Field({}, alias="field=…", description="Only those with these values.")

    def __hash__(self) -> int:
        # A read is a key of the evaluation's cache, and the mapping `fields` can't be hashed.
        return hash((self.key, self.since))

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        """Reads its own arguments, and takes every other one as a field to filter by."""
        own = mapping.only(*cls.short, "since")
        fields = {"field=…": mapping.without(*own.entries)}
        return super().read_mapping(Map(mapping.span, own.entries | fields))

    def cross_check(self, source: Map) -> None:
        """Raises `Invalid` if fields are filtered by without a type or a key."""
        if self.fields and self.short[0] not in source.entries:
            raise Invalid(f"fields can be picked by only with a {self.short[0]}", "name one first")

    def filter_by_fields(self, rows: list[Record]) -> Any:
        """Returns the rows that have the wanted field values, still marked if some were lost."""
        if not self.fields:
            return rows
        if isinstance(rows, CutList):
            return CutList(where(list(rows), **self.fields), rows.why)
        return where(rows, **self.fields)


class Events(_FeedRead):
    """What the bridge has noticed since `launch`, oldest first.

    Further arguments pick events by their fields, which [FFXIV](dalamud.md#events) lists.
    """

    key = "events"
    short = ("type",)
    example = "events('mount_change', mounted=false) | length == 1"
    gives = "rows of `type`, `id`, `timestamp` and the type's own fields, which are also in `data`"

    type: Annotated[str, EVENT_TYPE] | None = Field(None, description="By default all.")

    def cross_check(self, source: Map) -> None:
        """Raises `Invalid` for a field that events of this type don't have."""
        super().cross_check(source)
        known = event_row_shape(self.type)
        for name in self.fields.keys() - known.keys():
            raise Invalid(f'{self.type} has no field "{name}"', suggest(name, known))

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        """Returns the matching events, and raises if the bridge isn't collecting their type."""
        feed = session.events
        feed.fetch_new_entries(deadline)
        if kind := EVENT_TYPES.get(self.type or ""):
            if switch := kind.describe_missing_switch(feed.config):
                raise RecipeError(
                    f"the bridge isn't collecting {self.type}, which needs {switch}",
                    "switch it on with `launch: {events: {…}}`",
                )
            if kind.is_throttled:
                ms = feed.config["throttle_ms"]
                session.note_once(f"the bridge drops a {self.type} within {ms} ms of the last")
        sample = session.client.validator.make_sample(event_row_shape(self.type))
        return self.filter_by_fields(feed.select("type", self.type, self.since, sample))


class Pushed(_FeedRead):
    """What plugins have pushed to the bridge since `launch`, oldest first, and decoded.

    Further arguments pick entries by the fields of their data, spelled as the plugin spells them.
    """

    key = "pushed"
    short = ("key",)
    example = "(pushed('myPlugin.hit', actionId=9) | one).damage > 0"
    gives = "rows of `key`, `id`, `timestamp` and `data`; a mapping's fields are also in the row"

    pushed_key: Text | None = Field(None, alias="key", description="By default all.")

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        session.pushed.fetch_new_entries(deadline)
        rows = session.pushed.select("key", self.pushed_key, self.since, None)
        return self.filter_by_fields(rows)
