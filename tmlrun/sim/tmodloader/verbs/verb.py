"""What a verb is, and how its argument is read in either form."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .. import content
from ..errors import NEEDS_GAME, Failed, Refused
from ..files import Files
from ..game import Condition, Game
from ..world import Area, Json

# Takes a field's name and value, and returns the value to use or refuses it.
Check = Callable[[str, Any], Any]

AREA_LIMIT = 16384


@dataclass
class Faults:
    """Those that wait for a later request."""

    late_seconds: float = 0
    refusals: int = 0


class Call(NamedTuple):
    game: Game
    files: Files
    faults: Faults
    json_form: bool

    def inside_world(self, area: Area) -> Area:
        """The JSON form refuses an area that leaves the world; the base form cuts it."""
        world = self.game.world
        inside = area.within(world)
        if self.json_form and inside != area:
            size = f"{world.width} by {world.height} tiles"
            raise Refused(f"the area {list(area)} is not wholly inside the world of {size}")
        return inside


class Reply(NamedTuple):
    text: str = ""  # in the base form
    data: Mapping[str, object] = {}  # in the JSON form
    file: tuple[Path, bytes] | None = None  # written first
    wait: tuple[Condition, float] | None = None  # for this, or at most so many seconds
    afterwards: Callable[[], object] = lambda: None


class Verb(NamedTuple):
    name: str
    summary: str
    run: Callable[..., Reply]
    fields: Mapping[str, Check] = {}  # an optional one ends in "?"
    parse: Callable[[str], Json] | None = None  # the base form's argument, into fields
    side: Literal["any", "server", "client"] = "any"
    mutates: bool = False
    json_only: bool = False
    unmodelled: tuple[str, ...] | bool = ()  # these fields, or all of it

    def read_base(self, argument: str | None) -> Json:
        if self.json_only:
            raise Refused(f'"{self.name}" takes only a JSON object, such as {self.name}:{{}}')
        if argument is None and self.parse:
            raise Refused(f'"{self.name}" needs an argument. {self.summary}')
        if argument is None:
            return {}
        if not self.parse:
            raise Refused(f'"{self.name}" has no use for the argument "{argument}"; leave it out')
        return self.parse(argument)

    def check(self, given: Json) -> Json:
        checks = {name.removesuffix("?"): check for name, check in self.fields.items()}
        if self.unmodelled is True:
            raise Failed(f'{NEEDS_GAME}the simulator does not model "{self.name}"')
        for name in given:
            if name in (self.unmodelled or ()):
                raise Failed(f'{NEEDS_GAME}the simulator does not model "{name}" of "{self.name}"')
            if name not in checks:
                known = ", ".join([*checks, "barrier"])
                raise Refused(f'"{self.name}" has no field {json.dumps(name)}; it has {known}')
        for name in self.fields:
            if not name.endswith("?") and name not in given:
                raise Refused(f'"{self.name}" needs the field "{name}"')
        return {name: checks[name](name, value) for name, value in given.items()}


def with_rows(heading: str, rows: list[str]) -> str:
    return "\n  ".join([heading, *rows])


def positional(*shapes: str) -> Callable[[str], Json]:
    """Read a base argument such as `npc,count`, where `area` stands for four numbers."""

    def parse(argument: str) -> Json:
        words = [word.strip() for word in argument.split(",")]
        values = [int(word) if re.fullmatch(r"-?[0-9]{1,10}", word) else word for word in words]
        for shape in shapes:
            widths = {name: 4 if name == "area" else 1 for name in shape.split(",")}
            if sum(widths.values()) == len(values):
                rest = iter(values)
                fields = {
                    name: [next(rest) for _ in range(width)] if width > 1 else next(rest)
                    for name, width in widths.items()
                }
                return _ids_only(fields)
        wanted = " or ".join(shapes).replace("area", "x,y,w,h")
        raise Refused(f'"{argument}" is not {wanted}')

    return parse


def _ids_only(fields: Json) -> Json:
    for name in fields.keys() & {"npc", "item", "tile", "content"}:
        if fields[name] != "all" and not isinstance(fields[name], int):
            raise wrong(name, fields[name], "a numeric id in the base form")
    return fields


def wrong(name: str, value: object, wanted: str) -> Refused:
    return Refused(f"{name} must be {wanted}, not {json.dumps(value, ensure_ascii=False)}")


def boolean(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong(name, value, "true or false")
    return value


def text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise wrong(name, value, "some text")
    return value


def whole(lowest: int, highest: int = 2**63 - 1) -> Check:
    def check(name: str, value: object) -> int:
        if type(value) is not int or not lowest <= value <= highest:
            raise wrong(name, value, f"a whole number from {lowest} to {highest}")
        return value

    return check


def one_of(*choices: str) -> Check:
    def check(name: str, value: object) -> str:
        if not isinstance(value, str) or value.lower() not in choices:
            raise wrong(name, value, f"one of {', '.join(choices)}")
        return value.lower()

    return check


def id_or_name(name: str, value: object) -> int | str:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise wrong(name, value, "an id or a name")
    return value


def content_id(name: str, value: object) -> int:
    """For a field that is named after its kind of content."""
    return content.resolve(name, id_or_name(name, value))


def numbers(name: str, value: object, shape: str) -> list[int]:
    if not isinstance(value, list) or [type(n) for n in value] != [int] * len(shape.split(",")):
        raise wrong(name, value, f"the whole numbers {shape}")
    return value


def any_area(name: str, value: object) -> Area:
    area = Area(*numbers(name, value, "x,y,w,h"))
    if area.width < 1 or area.height < 1:
        raise wrong(name, value, "at least one tile wide and high")
    return area


def tile_area(name: str, value: object) -> Area:
    area = any_area(name, value)
    if area.size > AREA_LIMIT:
        raise wrong(name, value, f"at most {AREA_LIMIT} tiles")
    return area


def position(name: str, value: object) -> list[int]:
    return numbers(name, value, "x,y")
