"""What expressions can ask FFXIV."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from tmlrun.games.dalamud import feeds
from tmlrun.games.dalamud.event_types import EVENT_TYPES
from tmlrun.games.dalamud.steps import ARGUMENTS, with_checked_arguments
from tmlrun.games.dalamud.tool_arguments import EVENT_TYPE
from tmlrun.games.dalamud.tools import TOOLS, tool_among
from tmlrun.problems import RecipeError, suggest
from tmlrun.recipe.expressions.functions import where
from tmlrun.recipe.expressions.result_shapes import Among
from tmlrun.recipe.fields import Parsed, Text, Values, wrong
from tmlrun.recipe.nodes import Invalid, Map, Node, value_of
from tmlrun.recipe.step import Read
from tmlrun.values import CutList

if TYPE_CHECKING:
    from tmlrun.games.dalamud.session import DalamudSession

_FLAGS = {
    "in_combat": "战斗中",
    "mounted": "骑乘中",
    "in_cutscene": "过场动画",
    "swimming": "游泳中",
    "in_duty": "副本进行中",
}
_READING_TOOLS = [name for name, tool in TOOLS.items() if tool.reads]


class Player(Read):
    """The character. A read waits out a loading screen."""

    key = "player"
    example = "player.hp == player.max_hp"
    gives = (
        "`name`, `level`, `class_job`, `hp`, `max_hp`, `mp`, `max_mp`, `gp`, `max_gp`, `position` "
        "and `rotation`"
    )

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        player = session.call("get_player_status", {}, deadline)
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
        target = session.call("get_target_info", {}, deadline)
        session.recorder.observed("state", "target", target)
        return target


class Condition(Read):
    """What the character is in the middle of."""

    key = "condition"
    example = "condition.mounted and not condition.in_combat"
    gives = "true or false for " + ", ".join(f"`{name}`" for name in _FLAGS)
    result = dict.fromkeys(_FLAGS, False)

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        active = session.call("get_condition", {}, deadline)["active_flags"]
        # A bridge that names them otherwise would make every flag false.
        for flag in set(active) - set(_FLAGS.values()):
            raise RecipeError(
                f'the bridge reports a condition "{flag}" that tmlrun doesn\'t know',
                "read it with tool('get_condition').active_flags",
            )
        return {name: flag in active for name, flag in _FLAGS.items()}


class Tool(Read):
    """Any tool that only reads. Further arguments are the tool's."""

    key = "tool"
    short = ("name",)
    example = "tool('get_excel_row', sheet_name='Action', row_id=9).found"
    gives = "the tool's result, in snake_case; a sheet's rows keep their own keys"

    name: Annotated[str, tool_among(_READING_TOOLS)] = Field(description="Which tool.")
    args: Annotated[dict[str, Any], ARGUMENTS] = Field(
        {}, alias="argument=…", description="The tool's arguments."
    )

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        own = mapping.only("name")
        if own.entries and not TOOLS[name := tool_among([]).parse(own.entries["name"])].reads:
            advice = "a condition is asked many times; use the step `call`"
            raise Invalid(f"{name} is not a tool that only reads", advice, own.entries["name"].span)
        checked = with_checked_arguments(own, "name", mapping.without("name")).entries
        renamed = {"argument=…" if key == "args" else key: node for key, node in checked.items()}
        return super().read_mapping(Map(mapping.span, renamed))

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        return session.call(self.name, self.args, deadline)


def _mark(node: Node) -> feeds.Mark:
    entry = value_of(node)
    if not isinstance(entry, Mapping) or not all(
        isinstance(entry.get(key), int) for key in ("id", "timestamp")
    ):
        raise wrong(node, "a row of this read", "pick one with `| last`")
    return feeds.mark_of(dict(entry))


class _FromFeed(Read):
    since: Annotated[feeds.Mark, Parsed(_mark, "an earlier row", {})] | None = Field(
        None, description="Only those after this one."
    )
    fields: Values = Field({}, alias="field=…", description="Only those with these values.")

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        own = mapping.only(*cls.short, "since")
        fields = {"field=…": mapping.without(*own.entries)}
        return super().read_mapping(Map(mapping.span, own.entries | fields))

    def cross_check(self, source: Map) -> None:
        if self.fields and self.short[0] not in source.entries:
            raise Invalid(f"fields can be picked by only with a {self.short[0]}", "name one first")

    def picked(self, rows: list[feeds.Entry]) -> Any:
        if self.fields and isinstance(rows, CutList):
            return CutList(where(list(rows), **self.fields), rows.why)
        return where(rows, **self.fields) if self.fields else rows


class Events(_FromFeed):
    """What the bridge has noticed since `launch`, oldest first.

    Further arguments pick events by their fields, which [FFXIV](dalamud.md#events) lists.
    """

    key = "events"
    short = ("type",)
    example = "events('mount_change', mounted=false) | length == 1"
    gives = "rows of `type`, `id`, `timestamp` and the type's own fields, which are also in `data`"

    type: Annotated[str, EVENT_TYPE] | None = Field(None, description="By default all.")

    def __hash__(self) -> int:
        return hash((self.type, self.since))

    def cross_check(self, source: Map) -> None:
        super().cross_check(source)
        known = feeds.Events.sample(self.type)
        for name in self.fields.keys() - known.keys():
            raise Invalid(f'{self.type} has no field "{name}"', suggest(name, known))

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        feed = session.events
        feed.collect(deadline)
        if kind := EVENT_TYPES.get(self.type or ""):
            if switch := kind.missing_switch(feed.config):
                raise RecipeError(
                    f"the bridge isn't collecting {self.type}, which needs {switch}",
                    "switch it on with `launch: {events: {…}}`",
                )
            if kind.is_dropped:
                throttle = feed.config["throttle_ms"]
                session.note_once(
                    f"the bridge drops a {self.type} within {throttle} ms of the last"
                )
        rows = feed.select("type", self.type, self.since, feed.sample(self.type))
        Among("a type of event", tuple(EVENT_TYPES)).apply_to(rows, "type")
        return self.picked(rows)


class Pushed(_FromFeed):
    """What plugins have pushed to the bridge since `launch`, oldest first, and decoded.

    Further arguments pick entries by the fields of their data, spelled as the plugin spells them.
    """

    key = "pushed"
    short = ("key",)
    example = "(pushed('myPlugin.hit', actionId=9) | one).damage > 0"
    gives = "rows of `key`, `id`, `timestamp` and `data`; a mapping's fields are also in the row"

    pushed_key: Text | None = Field(None, alias="key", description="By default all.")

    def __hash__(self) -> int:
        return hash((self.pushed_key, self.since))

    def fetch(self, session: "DalamudSession", side: str | None, deadline: float) -> Any:
        session.pushed.collect(deadline)
        return self.picked(session.pushed.select("key", self.pushed_key, self.since, None))
