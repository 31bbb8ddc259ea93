"""Steps that act in FFXIV."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import Field

from tmlrun.games.bridges.session import polls
from tmlrun.games.dalamud.arguments import Arguments
from tmlrun.games.dalamud.event_types import EventSettings
from tmlrun.games.dalamud.tool_arguments import SIGNATURES, IpcValue, ObjectId, Plugin, Signature
from tmlrun.games.dalamud.tools import TOOLS, tool_among
from tmlrun.problems import Refused, StepFailed
from tmlrun.recipe.fields import Parsed, Text, integer, nested, scalar, text, wrong
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, opened, value_of
from tmlrun.recipe.step import Step
from tmlrun.runner.context import Context
from tmlrun.values import kind_of, show

if TYPE_CHECKING:
    from tmlrun.games.dalamud.session import DalamudSession

DalamudContext: TypeAlias = "Context[DalamudSession]"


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
        if self.events:
            context.session.change_config(self.events.on_the_wire(), context.deadline)
        context.session.start_feeds(context.deadline)


class ToolStep(Step):
    """A step that comes down to a call of one tool."""

    options = frozenset({"refused", "retry"})
    always_calls: ClassVar[str | None] = None

    def request(self) -> tuple[str, Mapping[str, Any]]:
        raise NotImplementedError

    def run(self, context: DalamudContext) -> Any:
        return context.session.call(*self.request(), context.deadline)


def _number_or_name(expected: str, largest: int) -> Parsed:
    def parse(node: Node) -> int | str:
        is_number = kind_of(scalar(node, expected).value) == "a number"
        return integer(node, 1, largest, expected) if is_number else text(node)

    return Parsed(parse, expected, {"type": ["integer", "string"]})


class Target(ToolStep):
    """Select a target. It needs the group AllowActions."""

    key = "target"
    short = ("name",)
    only_short = True
    example = "target: Striking Dummy"
    gives = "`target_name` and `game_object_id`"
    always_calls = "set_target"

    name: Annotated[int | str, _number_or_name("a name or an object's id", 2**64 - 1)] = Field(
        description="A whole name fits first, then a part of one, in any case."
    )

    def request(self) -> tuple[str, Mapping[str, Any]]:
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

    action: Annotated[int | str, _number_or_name("an action's id or name", 2**32 - 1)] = Field(
        description="Its id, or its exact name in the game's language."
    )
    target: ObjectId | None = Field(None, description="The `game_object_id` to use it on.")

    def request(self) -> tuple[str, Mapping[str, Any]]:
        key = "actionName" if isinstance(self.action, str) else "actionId"
        aim = {"targetObjectId": self.target} if self.target else {}
        return "execute_action", {key: self.action, **aim}


def _endpoint(node: Node) -> tuple[str, str]:
    plugin, _, method = text(node).partition(".")
    if not (plugin and method):
        raise wrong(node, "an IPC name", "write Plugin.Method")
    return plugin, method


Endpoint = Annotated[tuple[str, str], Parsed(_endpoint, "Plugin.Method", {"type": "string"})]


class Ipc(Step):
    """Register a plugin's IPC function with the bridge, and call it."""

    key = "ipc"
    short = ("call", "signature", "value")
    example = "ipc: {call: MyPlugin.SetEnabled, signature: Action_bool, value: true}"
    options = frozenset({"refused", "retry"})
    gives = "what the function returns, which may be false"

    call: Endpoint = Field(description="Which function.")
    signature: Signature = Field(description="What it takes and returns.")
    value: IpcValue | None = Field(None, description="Its argument, if it takes one.")

    def cross_check(self, source: Map) -> None:
        wanted = SIGNATURES[self.signature]
        if wanted is not (None if self.value is None else type(self.value)):
            takes: dict[object, str] = {None: "no `value`", int: "a whole number as its `value`"}
            what = takes.get(wanted, "true or false as its `value`")
            span = source.entries.get("value", source).span
            raise Invalid(f"{self.signature} takes {what}", span=span)

    def run(self, context: DalamudContext) -> Any:
        _register(context, self.call, self.signature)
        result = _call_ipc(context, self.call, self.value, context.deadline)
        context.summary = show(result, 80)
        return result


def _register(context: DalamudContext, endpoint: tuple[str, str], signature: str) -> None:
    named = {"pluginName": endpoint[0], "methodName": endpoint[1], "signature": signature}
    context.session.bridge.call("register_ipc_endpoint", named, context.deadline)


def _call_ipc(
    context: DalamudContext, endpoint: tuple[str, str], value: int | None, deadline: float
) -> Any:
    named: dict[str, Any] = {"pluginName": endpoint[0], "methodName": endpoint[1]}
    if value is not None:
        named["arguments"] = {"value": value}
    return context.session.call("call_plugin_ipc", named, deadline).get("result")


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

    plugin: Plugin = Field(description="Which plugin.")
    pushed: Text | None = Field(
        None, description="The key that it pushes as it loads; by default `PLUGIN.loaded`."
    )
    ipc: Endpoint | None = Field(
        None, description="Or a Func_string whose answer differs with each load."
    )

    def cross_check(self, source: Map) -> None:
        if self.pushed and self.ipc:
            raise Invalid("one piece of evidence is enough", "keep `pushed` or `ipc`", source.span)

    def request(self) -> tuple[str, Mapping[str, Any]]:
        return "manage_plugin", {"action": "reload", "pluginName": self.plugin}

    def run(self, context: DalamudContext) -> Any:
        if self.ipc:
            return self._until_it_differs(context, self.ipc)
        feed, key = context.session.pushed, self.pushed or f"{self.plugin}.loaded"
        feed.collect(context.deadline)
        known = len(feed.rows)
        super().run(context)
        for deadline in polls(context.deadline):
            feed.collect(deadline)
            for row in feed.rows[known:]:
                if row["key"].casefold() == key.casefold():
                    context.summary = f"it pushed {row['key']}"
                    return row
        raise self._unconfirmed(context, f"it pushed no {key}")

    def _until_it_differs(self, context: DalamudContext, endpoint: tuple[str, str]) -> Any:
        _register(context, endpoint, "Func_string")

        def ask(deadline: float) -> Any:
            try:
                return _call_ipc(context, endpoint, None, deadline)
            except Refused:
                return None  # It isn't loaded just now.

        before = ask(context.deadline)
        super().run(context)
        for deadline in polls(context.deadline):
            if (now := ask(deadline)) not in (None, before):
                context.summary = f"{show(before, 40)} → {show(now, 40)}"
                return now
        raise self._unconfirmed(context, f"{'.'.join(endpoint)} gave no new answer")

    def _unconfirmed(self, context: DalamudContext, lack: str) -> StepFailed:
        return StepFailed(
            f"nothing shows that {self.plugin} was reloaded: {lack} before {context.budget.name} "
            "ran out",
            "have it push that key or answer anew as it loads; if it does, this Dalamud ignores "
            "the bridge's commands, so reload by hand",
        )


ARGUMENTS = Parsed(value_of, "the tool's arguments", {"type": "object"})


def with_checked_arguments(mapping: Map, tool_key: str, given: Node) -> Map:
    """`args` becomes what is sent."""
    if tool_key not in mapping.entries:
        return mapping
    name = tool_among([]).parse(mapping.entries[tool_key])
    if not isinstance(given := opened(given), Map):
        raise wrong(given, "a mapping of arguments", "write {name: value}")
    arguments: Arguments = TOOLS[name].arguments.read_mapping(given)
    sent = {"args": Computed(given.span, arguments.on_the_wire())}
    return Map(mapping.span, mapping.entries | sent, mapping.key_spans)


class Call(ToolStep):
    """Call any of the bridge's tools. [FFXIV](dalamud.md#tools) lists their arguments.

    Chat other than `echo`, and plugin management, also need a switch in tmlrun.toml.
    """

    key = "call"
    short = ("tool",)
    example = "call: {tool: send_chat, args: {channel: echo, message: hello}}"
    gives = "the tool's result, in snake_case"

    tool: Annotated[str, tool_among(list(TOOLS))] = Field(description="Which tool.")
    args: Annotated[dict[str, Any], ARGUMENTS] = Field(
        {}, description="In snake_case or the bridge's camelCase."
    )

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        if mapping.without("tool", "args").entries:
            return super().read_mapping(mapping)
        given = mapping.entries.get("args", Map(mapping.span))
        return super().read_mapping(with_checked_arguments(mapping, "tool", given))

    def request(self) -> tuple[str, Mapping[str, Any]]:
        return self.tool, self.args
