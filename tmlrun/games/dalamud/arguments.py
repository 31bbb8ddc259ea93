"""This module checks the arguments of tools, since the bridge itself enforces no schema."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, create_model
from pydantic.alias_generators import to_camel

from tmlrun.games.bridges.client import to_snake
from tmlrun.games.bridges.game import rename_keys
from tmlrun.problems import either
from tmlrun.recipe.fields import (
    TEXT,
    Fields,
    Parsed,
    flag,
    integer,
    list_of,
    scalar,
    text,
    whole_number,
    wrong,
)
from tmlrun.recipe.nodes import Invalid, Map, Node
from tmlrun.recipe.shapes import Record, fields_of

SIGNATURES: dict[str, type | None] = {
    "Func_bool": None,
    "Func_string": None,
    "Func_int_string": int,
    "Func_bool_string": bool,
    "Action_bool": bool,
}
"""For each IPC signature, this gives the type of the value that it takes."""
_MAX_CHAT_BYTES = 500

Words = tuple[str, ...]


class Arguments(Fields):
    """`Arguments` is the base class of the models of what a tool takes."""

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        """Reads arguments whose keys are in snake_case or in the bridge's own camelCase."""
        return super().read_mapping(rename_keys(mapping, to_snake))

    def to_json(self) -> Record:
        """Returns the given arguments as the bridge takes them, with camelCase keys."""
        # The bridge fails on null, so what is left out is not sent.
        return {
            to_camel(key): value.to_json() if isinstance(value, Arguments) else value
            for key, value in zip(self.field_keys(), vars(self).values(), strict=True)
            if value is not None
        }


def define_arguments(label: str, parsers: Mapping[str, Parsed]) -> type[Arguments]:
    """Builds a model with a field for each parser. Only a name that ends in `!` is required."""
    # The fields have aliases because an argument may be named like an attribute, such as `key`.
    fields: Record = {
        f"argument_{name}": (
            Annotated[Any, parser],
            Field(... if f"{name}!" in parsers else None, alias=name),
        )
        for name, parser in fields_of(dict(parsers)).items()
    }
    model: type[Arguments] = create_model(label, __base__=Arguments, **fields)
    model.key = label
    return model


def _switches(*words: str) -> Parsed:
    """Returns the parser of a list of these words, in any case, with or without underscores."""

    def parse_switch(node: Node) -> str:
        for word in words:
            if text(node).replace("_", "").lower() == word.lower():
                return word
        raise wrong(node, "one of these switches", f"use {either(words)}")

    return list_of(
        Parsed(parse_switch, "a switch", {"type": "string"}), f"any of {', '.join(words)}"
    )


class EventSettings(Arguments):
    key = "events"

    player_stats: Annotated[Words, _switches("hp", "mp", "gp", "job", "position")] | None = Field(
        None, description="What is watched of the player."
    )
    target_stats: Annotated[Words, _switches("hp", "type", "targetChange")] | None = Field(
        None, description="What is watched of the target."
    )
    object_types: Annotated[Words, _switches("enemy")] | None = Field(
        None, description="For `nearby_enemy`."
    )
    object_range: Annotated[int, whole_number(0, 200, "a range")] | None = Field(
        None, description="For `nearby_enemy`."
    )
    nearby_player_range: Annotated[int, whole_number(0, 200, "a range")] | None = Field(
        None, description="For `nearby_player`."
    )
    combat_events: Annotated[Words, _switches("damage", "startEnd")] | None = Field(
        None, description="Damage taken, and a fight's start and end."
    )
    system_events: Annotated[Words, _switches("duty", "fate")] | None = Field(
        None, description="Duties and FATEs."
    )
    throttle_ms: Annotated[int, whole_number(50, 60_000, "a throttle")] | None = Field(
        None, description="The least time between two changes of HP, MP or GP that are kept."
    )


def _parse_signature(node: Node) -> str:
    """Returns the name of the IPC signature that is written here in any case."""
    for signature in SIGNATURES:
        if text(node).lower() == signature.lower():
            return signature
    raise wrong(node, "a signature", f"use {either(SIGNATURES)}")


def _parse_ipc_value(node: Node) -> bool | int:
    expected = "true, false or a whole number"
    if isinstance(scalar(node, expected).value, bool):
        return flag(node)
    return integer(node, -(2**31), 2**31 - 1, expected)


def _parse_chat_line(node: Node) -> str:
    if re.search(r"[\x00-\x1f\x7f]", line := text(node)):
        raise wrong(node, "one line of chat", "leave out line breaks and control characters")
    return line


def _parse_plugin_name(node: Node) -> str:
    # The bridge types the name into a chat command, so it must be a single plain word.
    if not re.fullmatch(r"\w[\w.-]{0,99}", name := text(node)):
        raise wrong(node, "a plugin's internal name", "use letters, digits, _, . and -")
    return name


SIGNATURE = Parsed(_parse_signature, either(SIGNATURES), {"type": "string"})
IPC_VALUE = Parsed(
    _parse_ipc_value, "true, false or a whole number", {"type": ["boolean", "integer", "string"]}
)
PLUGIN_NAME = Parsed(_parse_plugin_name, "a plugin's internal name", TEXT.schema)
CHAT_LINE = Parsed(_parse_chat_line, "one line", TEXT.schema)
OBJECT_ID = whole_number(1, 2**64 - 1, "an object's id")


def require_either(
    names: Collection[str], given: Record, source: Map, *, or_neither: bool = False
) -> None:
    """Raises `Invalid` if both of two arguments are given, or neither unless `or_neither`."""
    count = sum(to_camel(name) in given for name in names)
    if count > 1 or not (count or or_neither):
        message = f"this tool takes either {either(f'`{name}`' for name in names)}"
        raise Invalid(message, "give one of them", source.span)


def check_chat_arguments(given: Record, source: Map) -> None:
    """Raises `Invalid` if the `target` doesn't fit the channel, or the message is too long."""
    if (given["channel"] == "tell") != ("target" in given):
        raise Invalid("the channel tell, and no other, takes a `target`", span=source.span)
    typed = " ".join(filter(None, [f"/{given['channel']}", given.get("target"), given["message"]]))
    if len(typed.encode(errors="replace")) > _MAX_CHAT_BYTES:
        message = f"with its channel, this is over the limit of {_MAX_CHAT_BYTES} bytes"
        raise Invalid(message, "shorten it", source.entries["message"].span)


def check_plugin_arguments(given: Record, source: Map) -> None:
    """Raises `Invalid` unless `manage_plugin` names a plugin for just the actions that need one."""
    if (given["action"] == "all") == ("pluginName" in given):
        raise Invalid("every action but `all` takes a `plugin_name`", span=source.span)
