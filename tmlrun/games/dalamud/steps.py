"""This module defines the steps that act in FFXIV."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import Field

from tmlrun.games.bridges.client import poll_deadlines
from tmlrun.games.dalamud import tools
from tmlrun.games.dalamud.tools import TOOL_NAME, EventSettings, parse_tool_arguments
from tmlrun.problems import Refused, StepFailed
from tmlrun.recipe.fields import (
    FieldType,
    Text,
    nested,
    parse_integer,
    parse_text,
    require_scalar,
    wrong_value_error,
)
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, value_of
from tmlrun.recipe.shapes import Record
from tmlrun.recipe.step import Step
from tmlrun.runner.context import Context
from tmlrun.values import format_value, kind_of

if TYPE_CHECKING:
    from tmlrun.games.dalamud.session import DalamudSession

DalamudContext: TypeAlias = "Context[DalamudSession]"
ToolArguments = Annotated[Record, FieldType(value_of, "the tool's arguments", {"type": "object"})]


class Launch(Step):
    """Join the running game. Events and pushed data count from here.

    Nothing is started. That the bridge answers, and that the recipe's permission groups are on, is
    checked before the first step.
    """

    key = "launch"
    example = "launch: {events: {throttle_ms: 50}}"
    options = frozenset()

    events: Annotated[EventSettings, nested(EventSettings)] | None = Field(
        None, description="Changes to the bridge's event settings, until the scenario ends."
    )

    def run(self, context: DalamudContext) -> None:
        """Applies any changes to the event settings, and makes the feeds count from now."""
        if self.events:
            context.session.update_event_config(self.events.to_json(), context.deadline)
        context.session.reset_feeds(context.deadline)


class ToolStep(Step):
    """A `ToolStep` is a step that comes down to one call of one tool."""

    options = frozenset({"refused", "retry"})
    always_calls: ClassVar[str | None] = None
    """The tool, if it is the same whatever the step's values are."""

    def tool_and_arguments(self) -> tuple[str, Record]:
        """Returns the name of the tool that this step calls, and the arguments that it sends."""
        raise NotImplementedError

    def run(self, context: DalamudContext) -> Any:
        """Calls the step's tool, and returns its result."""
        return context.session.call_tool(*self.tool_and_arguments(), context.deadline)


def _id_or_name(expected: str, largest: int) -> FieldType:
    """Returns the parser of a field that holds either a numeric id or a name."""

    def parse_id_or_name(node: Node) -> int | str:
        is_number = kind_of(require_scalar(node, expected).value) == "a number"
        return parse_integer(node, 1, largest, expected) if is_number else parse_text(node)

    return FieldType(parse_id_or_name, expected, {"type": ["integer", "string"]})


class Target(ToolStep):
    """Select a target. It needs the group AllowActions."""

    key = "target"
    short = ("name",)
    only_short = True
    example = "target: Striking Dummy"
    gives = "`target_name` and `game_object_id`"
    always_calls = "set_target"

    name: Annotated[int | str, _id_or_name("a name or an object's id", 2**64 - 1)] = Field(
        description="A whole name fits first, then a part of one, in any case."
    )

    def tool_and_arguments(self) -> tuple[str, Record]:
        key = "targetName" if isinstance(self.name, str) else "targetObjectId"
        return "set_target", {key: self.name}

    def run(self, context: DalamudContext) -> Any:
        result = super().run(context)
        context.summary = result.get("target_name") or ""
        return result


class Action(ToolStep):
    """Use an action. It needs the group AllowActions.

    The game declines one that isn't ready, which `retry` waits out. The step doesn't wait for the
    action's effect: follow it with `wait_until`.
    """

    key = "action"
    short = ("action",)
    example = "action: Fast Blade"
    gives = "`action_id`"
    always_calls = "execute_action"

    action: Annotated[int | str, _id_or_name("an action's id or name", 2**32 - 1)] = Field(
        description="Its id, or its exact name in the game's language."
    )
    target: Annotated[int, tools.OBJECT_ID] | None = Field(
        None, description="The `game_object_id` to use it on."
    )

    def tool_and_arguments(self) -> tuple[str, Record]:
        key = "actionName" if isinstance(self.action, str) else "actionId"
        aim = {"targetObjectId": self.target} if self.target else {}
        return "execute_action", {key: self.action, **aim}


def _parse_endpoint(node: Node) -> tuple[str, str]:
    """Splits the IPC name `Plugin.Method` into the plugin and the method."""
    plugin, _, method = parse_text(node).partition(".")
    if not (plugin and method):
        raise wrong_value_error(node, "an IPC name", "write Plugin.Method")
    return plugin, method


Endpoint = Annotated[
    tuple[str, str], FieldType(_parse_endpoint, "Plugin.Method", {"type": "string"})
]


class Ipc(Step):
    """Register a plugin's IPC function with the bridge, and call it."""

    key = "ipc"
    short = ("call", "signature", "value")
    example = "ipc: {call: MyPlugin.SetEnabled, signature: Action_bool, value: true}"
    options = frozenset({"refused", "retry"})
    gives = "what the function returns, which may be false"

    call: Endpoint = Field(description="Which function.")
    signature: Annotated[str, tools.SIGNATURE] = Field(description="What it takes and returns.")
    value: Annotated[bool | int, tools.IPC_VALUE] | None = Field(
        None, description="Its argument, if it takes one."
    )

    def cross_check(self, source: Map) -> None:
        """Raises `Invalid` unless `value` is what the signature takes."""
        wanted = tools.SIGNATURES[self.signature]
        if wanted is not (None if self.value is None else type(self.value)):
            takes: dict[object, str] = {None: "no `value`", int: "a whole number as its `value`"}
            what = takes.get(wanted, "true or false as its `value`")
            span = source.entries.get("value", source).span
            raise Invalid(f"{self.signature} takes {what}", span=span)

    def run(self, context: DalamudContext) -> Any:
        _register_ipc(context, self.call, self.signature)
        result = _call_ipc(context, self.call, self.value, context.deadline)
        context.summary = format_value(result, 80)
        return result


def _register_ipc(context: DalamudContext, endpoint: tuple[str, str], signature: str) -> None:
    """Registers a plugin's IPC function with the bridge, which calls no unregistered one."""
    named = {"pluginName": endpoint[0], "methodName": endpoint[1], "signature": signature}
    context.session.client.call_tool("register_ipc_endpoint", named, context.deadline)


def _call_ipc(
    context: DalamudContext, endpoint: tuple[str, str], value: int | None, deadline: float
) -> Any:
    named: Record = {"pluginName": endpoint[0], "methodName": endpoint[1]}
    if value is not None:
        named["arguments"] = {"value": value}
    return context.session.call_tool("call_plugin_ipc", named, deadline).get("result")


class Reload(ToolStep):
    """Reload a plugin from its path in tmlrun.toml, and wait for evidence that it has loaded.

    The bridge only types commands into the chat, so its reply proves nothing. It needs the group
    AllowPluginManagement, and `allow_plugin_management` in tmlrun.toml.
    """

    key = "reload"
    short = ("plugin",)
    example = "reload: MyPlugin"
    gives = "the pushed entry, or what `ipc` returns now"
    always_calls = "manage_plugin"

    plugin: Annotated[str, tools.PLUGIN_NAME] = Field(description="Which plugin.")
    pushed: Text | None = Field(
        None, description="The key that it pushes as it loads; by default `PLUGIN.loaded`."
    )
    ipc: Endpoint | None = Field(
        None, description="Or a Func_string whose answer differs with each load."
    )

    def cross_check(self, source: Map) -> None:
        """Raises `Invalid` if both `pushed` and `ipc` are given."""
        if self.pushed and self.ipc:
            raise Invalid("one piece of evidence is enough", "keep `pushed` or `ipc`", source.span)

    def tool_and_arguments(self) -> tuple[str, Record]:
        return "manage_plugin", {"action": "reload", "pluginName": self.plugin}

    def run(self, context: DalamudContext) -> Any:
        if self.ipc:
            return self._reload_and_confirm_by_ipc(context, self.ipc)
        feed, key = context.session.pushed, self.pushed or f"{self.plugin}.loaded"
        feed.fetch_new_entries(context.deadline)
        known = len(feed.rows)
        super().run(context)
        for deadline in poll_deadlines(context.deadline):
            feed.fetch_new_entries(deadline)
            for row in feed.rows[known:]:
                if row["key"].casefold() == key.casefold():
                    context.summary = f"it pushed {row['key']}"
                    return row
        raise self._unconfirmed_reload_error(context, f"it pushed no {key}")

    def _reload_and_confirm_by_ipc(self, context: DalamudContext, endpoint: tuple[str, str]) -> Any:
        """Reloads the plugin, and polls its IPC function until that gives a new answer."""
        _register_ipc(context, endpoint, "Func_string")

        def call_if_loaded(deadline: float) -> Any:
            """Returns the IPC function's answer, or None while the plugin isn't loaded."""
            try:
                return _call_ipc(context, endpoint, None, deadline)
            except Refused:
                return None

        before = call_if_loaded(context.deadline)
        super().run(context)
        for deadline in poll_deadlines(context.deadline):
            if (now := call_if_loaded(deadline)) not in (None, before):
                context.summary = f"{format_value(before, 40)} → {format_value(now, 40)}"
                return now
        raise self._unconfirmed_reload_error(context, f"{'.'.join(endpoint)} gave no new answer")

    def _unconfirmed_reload_error(self, context: DalamudContext, reason: str) -> StepFailed:
        return StepFailed(
            f"nothing shows that {self.plugin} was reloaded: {reason} before {context.budget.name} "
            "ran out",
            "have it push that key or answer anew as it loads; if it does, this Dalamud ignores "
            "the bridge's commands, so reload by hand",
        )


class Call(ToolStep):
    """Call any of the bridge's tools. [FFXIV](dalamud.md#tools) lists their arguments.

    Chat other than `echo`, and plugin management, also need a switch in tmlrun.toml.
    """

    key = "call"
    short = ("tool",)
    example = "call: {tool: send_chat, args: {channel: echo, message: hello}}"
    gives = "the tool's result, in snake_case"

    tool: Annotated[str, TOOL_NAME] = Field(description="Which tool.")
    args: ToolArguments = Field({}, description="In snake_case or the bridge's camelCase.")

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        """Reads the step, with `args` checked against the tool and spelled as they are sent."""
        if "tool" in mapping.entries and not mapping.without("tool", "args").entries:
            given = mapping.entries.get("args", Map(mapping.span))
            sent = parse_tool_arguments(TOOL_NAME.parse(mapping.entries["tool"]), given)
            entries = mapping.entries | {"args": Computed(given.span, sent)}
            mapping = Map(mapping.span, entries, mapping.key_spans)
        return super().read_mapping(mapping)

    def tool_and_arguments(self) -> tuple[str, Record]:
        return self.tool, self.args
