"""The arguments of each tool that takes any."""

import re
from typing import Annotated

from pydantic import Field

from tmlrun.games.dalamud.arguments import Arguments
from tmlrun.games.dalamud.event_types import EVENT_TYPES, EventSettings
from tmlrun.problems import Problem, either, suggest
from tmlrun.recipe.fields import (
    TEXT,
    Parsed,
    Text,
    flag,
    integer,
    list_of,
    nested,
    one_of,
    scalar,
    text,
    whole_number,
    wrong,
)
from tmlrun.recipe.nodes import Invalid, Map, Node

SIGNATURES: dict[str, type | None] = {
    "Func_bool": None,
    "Func_string": None,
    "Func_int_string": int,
    "Func_bool_string": bool,
    "Action_bool": bool,
}
"""Each with the type of the value that it takes."""
_CHANNELS = ("say", "yell", "shout", "party", "alliance", "fc", "tell", "echo")
_CHAT_BYTES = 500


def _signature(node: Node) -> str:
    for signature in SIGNATURES:
        if text(node).lower() == signature.lower():
            return signature
    raise wrong(node, "a signature", f"use {either(SIGNATURES)}")


def _value(node: Node) -> bool | int:
    expected = "true, false or a whole number"
    if isinstance(scalar(node, expected).value, bool):
        return flag(node)
    return integer(node, -(2**31), 2**31 - 1, expected)


def _event_type(node: Node) -> str:
    if (name := text(node)) not in EVENT_TYPES:
        raise Invalid(f'there is no event type "{name}"', suggest(name, EVENT_TYPES), node.span)
    return name


def _line(node: Node) -> str:
    if re.search(r"[\x00-\x1f\x7f]", line := text(node)):
        raise wrong(node, "one line of chat", "leave out line breaks and control characters")
    return line


def _plugin(node: Node) -> str:
    # The bridge types it into a chat command.
    if not re.fullmatch(r"\w[\w.-]{0,99}", name := text(node)):
        raise wrong(node, "a plugin's internal name", "use letters, digits, _, . and -")
    return name


EVENT_TYPE = Parsed(_event_type, either(f"`{name}`" for name in EVENT_TYPES), TEXT.schema)
Signature = Annotated[str, Parsed(_signature, either(SIGNATURES), {"type": "string"})]
IpcValue = Annotated[
    bool | int,
    Parsed(_value, "true, false or a whole number", {"type": ["boolean", "integer", "string"]}),
]
Plugin = Annotated[str, Parsed(_plugin, "a plugin's internal name", TEXT.schema)]
ObjectId = Annotated[int, whole_number(1, 2**64 - 1, "an object's id")]
Id = Annotated[int, whole_number(0, 2**32 - 1, "an id")]
Line = Annotated[str, Parsed(_line, "one line", TEXT.schema)]
Moment = Annotated[int, whole_number(0, 2**63 - 1, "a timestamp")]


class SearchSheet(Arguments):
    sheet_name: Text
    filter_name: Text | None = None
    max_results: Annotated[int, whole_number(1, 1000)] | None = None


class SheetRow(Arguments):
    sheet_name: Text
    row_id: Id


class QueryEvents(Arguments):
    types: Annotated[tuple[str, ...], list_of(EVENT_TYPE, "event types")] | None = None
    count: Annotated[int, whole_number(1, 500)] | None = None
    since: Moment | None = None
    before: Moment | None = None


class ConfigureEvents(Arguments):
    config: Annotated[EventSettings, nested(EventSettings)]


class QueryPushData(Arguments):
    pushed_key: Text | None = Field(None, alias="key")
    count: Annotated[int, whole_number(0, 2000)] | None = None


class ListEndpoints(Arguments):
    plugin_name: Text | None = None


class _Endpoint(Arguments):
    plugin_name: Text
    method_name: Text


class RegisterEndpoint(_Endpoint):
    signature: Signature
    description: Text | None = None


class _IpcArguments(Arguments):
    key = "arguments"

    value: IpcValue


class CallIpc(_Endpoint):
    arguments: Annotated[_IpcArguments, nested(_IpcArguments)] | None = None


class ExecuteAction(Arguments):
    action_id: Id | None = None
    action_name: Text | None = None
    target_object_id: ObjectId | None = None

    def cross_check(self, source: Map) -> None:
        self.require_one(source, "action_id", "action_name")


class GeneralAction(Arguments):
    action_id: Id


class SetFocusTarget(Arguments):
    target_object_id: ObjectId | None = None
    target_name: Text | None = None

    def cross_check(self, source: Map) -> None:
        self.require_one(source, "target_object_id", "target_name", or_none=True)


class SetTarget(SetFocusTarget):
    def cross_check(self, source: Map) -> None:
        self.require_one(source, "target_object_id", "target_name")


class SendChat(Arguments):
    message: Line
    # The bridge says aloud what has no channel, or a misspelt one.
    channel: Annotated[str, one_of("a channel", *_CHANNELS)]
    target: Line | None = None

    def cross_check(self, source: Map) -> None:
        if (self.channel == "tell") != bool(self.target):
            raise Invalid("the channel tell, and no other, takes a `target`", span=source.span)
        typed = " ".join(filter(None, [f"/{self.channel}", self.target, self.message]))
        if len(typed.encode(errors="replace")) > _CHAT_BYTES:
            message = f"with its channel, this is over the limit of {_CHAT_BYTES} bytes"
            raise Invalid(message, "shorten it", source.entries["message"].span)


class ManagePlugin(Arguments):
    action: Annotated[str, one_of("an action", "load", "unload", "reload", "all")]
    plugin_name: Plugin | None = None

    @classmethod
    def unknown_key(cls, key: str, mapping: Map) -> Problem:
        if key != "file_path":
            return super().unknown_key(key, mapping)
        advice = "give `plugin_name`; its path comes from `plugins` in tmlrun.toml"
        return Problem("a recipe can't choose the file to load", advice, mapping.key_span(key))

    def cross_check(self, source: Map) -> None:
        if (self.action == "all") == bool(self.plugin_name):
            raise Invalid("every action but `all` takes a `plugin_name`", span=source.span)
