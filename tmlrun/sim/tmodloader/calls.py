"""This module has what a verb's handler gets and returns, and checks a request's fields."""

import json
import re
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tmlrun.games.tmodloader.protocol.verbs import Field, Verb

from .content import resolve_id
from .errors import NEEDS_GAME, Failed, Refused
from .files import Files
from .game import Condition, Game
from .world import Area, Json


class Call(NamedTuple):
    """A `Call` is what a handler needs to carry out one request."""

    game: Game
    files: Files
    json_form: bool

    def clip_to_world(self, area: Area) -> Area:
        """Returns the part of an area inside the world. The JSON form refuses to cut one."""
        world = self.game.world
        inside = area.clipped_to(world)
        if self.json_form and inside != area:
            size = f"{world.width} by {world.height} tiles"
            raise Refused(f"the area {list(area)} is not wholly inside the world of {size}")
        return inside


class Reply(NamedTuple):
    """A `Reply` is a handler's answer in both forms, and what must happen around sending it."""

    text: str = ""  # in the base form
    data: Mapping[str, object] = {}  # in the JSON form
    file: tuple[Path, bytes] | None = None  # written first
    wait: tuple[Condition, float] | None = None  # for this, or at most so many seconds
    afterwards: Callable[[], object] = lambda: None


def split_base_argument(verb: Verb, argument: str | None) -> Json:
    """Turns a base-form argument, such as `3,25`, into the fields that the JSON form would have."""
    if verb.base_fields is None:
        raise Refused(f'"{verb.name}" takes only a JSON object, such as {verb.name}:{{}}')
    if argument is None:
        if verb.base_fields:
            raise Refused(f'"{verb.name}" needs an argument. {verb.description}')
        return {}
    if not verb.base_fields:
        raise Refused(f'"{verb.name}" has no use for the argument "{argument}"; leave it out')
    if verb.fields[verb.base_fields[0]].type == "text":
        return {verb.base_fields[0]: argument}
    words = [word.strip() for word in argument.split(",")]
    values = (int(word) if re.fullmatch(r"-?[0-9]{1,10}", word) else word for word in words)
    for form in verb.base_forms:
        if sum(form.values()) == len(words):
            return {
                name: next(values) if count == 1 else list(islice(values, count))
                for name, count in form.items()
            }
    raise Refused(f'"{argument}" is not {verb.usage}')


def check_fields(verb: Verb, given: Json, *, json_form: bool) -> Json:
    """Returns each field that the simulator models, checked against the table, or its default."""
    fields = {**verb.fields, "barrier": Field("flag", default=False)}
    for name in given:
        if name not in fields:
            known = ", ".join(fields)
            raise Refused(f'"{verb.name}" has no field {json.dumps(name)}; it has {known}')
        if fields[name].needs_real_game:
            raise Failed(f'{NEEDS_GAME}the simulator does not model "{name}" of "{verb.name}"')
    checked: Json = {}
    for name, field in fields.items():
        if name in given:
            content_kind = field.of or checked.get("kind", "")
            checked[name] = _check_value(name, field, given[name], content_kind, json_form)
        elif field.required:
            raise Refused(f'"{verb.name}" needs the field "{name}"')
        elif not field.needs_real_game:
            checked[name] = field.default
    return checked


def _check_value(name: str, field: Field, value: Any, content_kind: str, json_form: bool) -> object:
    """Returns a field's value as handlers take it, with content as its id, or refuses it."""

    def require(condition: object, wanted: str) -> None:
        if not condition:
            raise refuse_value(name, value, wanted)

    word = value.lower() if isinstance(value, str) and not json_form else value
    if field.or_word and word == field.or_word:
        return word
    most = (None if json_form else field.most_in_base_form) or field.most or 2**63 - 1
    match field.type:
        case "flag":
            require(isinstance(value, bool), "true or false")
        case "whole":
            in_range = type(value) is int and field.least <= value <= most
            require(in_range, f"a whole number from {field.least} to {most}")
        case "text":
            require(isinstance(value, str) and value.strip(), "some text")
            require(len(value) <= most, f"up to {most} characters")
        case "choice":
            require(word in field.choices, f"one of {', '.join(field.choices)}")
            return word
        case "texts":
            wanted = f"a list from {', '.join(field.choices) or 'any texts'}"
            require(isinstance(value, list) and all(type(each) is str for each in value), wanted)
            require(not field.choices or set(value) <= set(field.choices), wanted)
        case "content":
            require(json_form or type(value) is int, "a numeric id in the base form")
            require(type(value) in (int, str), "an id or a name")
            return resolve_id(content_kind, value)
        case "point" | "pixel":
            alternative = f'"{field.or_word}" or ' if field.or_word else ""
            require(_is_int_list(value, 2), f"{alternative}the whole numbers x,y")
        case "area":
            require(_is_int_list(value, 4), "the whole numbers x,y,w,h")
            area = Area(*value)
            require(area.width > 0 and area.height > 0, "at least one tile wide and high")
            require(area.size <= most, f"at most {most} tiles")
            return area
    return value


def _is_int_list(value: object, length: int) -> bool:
    return isinstance(value, list) and [type(each) for each in value] == [int] * length


def refuse_value(name: str, value: object, wanted: str) -> Refused:
    """Returns the refusal that says what a field's value must be."""
    return Refused(f"{name} must be {wanted}, not {json.dumps(value, ensure_ascii=False)}")
