"""The JSON form's requests, carried out in the base form, so that steps know only one shape."""

from collections.abc import Callable, Sequence
from typing import Any

from tmlrun.games.tmodloader.connection.base_replies import parse_base_reply
from tmlrun.games.tmodloader.protocol.commands import needs_our_responder
from tmlrun.games.tmodloader.protocol.reply import Reply, Timeout
from tmlrun.problems import Refused, StepFailed

MOST_AT_ONCE = 50

# Each verb's fields, in the order of its argument.
_FIELDS = {
    "players": (),
    "commandlist": (),
    "chat": (),
    "tiles": ("area",),
    "entities": ("kind", "area"),
    "find": ("kind", "content"),
    "time": ("to",),
    "weather": ("to",),
    "teleport": ("to",),
    "spawn": ("npc", "count"),
    "give": ("item", "count"),
    "despawn": ("npc",),
    "settile": ("area", "tile"),
    "cleartile": ("area",),
    "command": ("line",),
    "say": ("text",),
}
_CONTENT = ("content", "npc", "item", "tile")
# A base responder has neither, and its caller knows that from `ours`.
_WITHOUT_EFFECT = ("barrier", "since")


class BaseForm:
    def __init__(self, ask: Callable[[str, str | None, float], Reply]) -> None:
        self._ask = ask
        self._inside = (0, 0)
        """The world is known to be at least this wide and high."""

    def call(self, verb: str, fields: dict[str, Any], deadline: float) -> dict[str, Any]:
        fields = {
            key: value
            for key, value in fields.items()
            if value is not None and key not in _WITHOUT_EFFECT
        }
        _check_expressible(verb, fields)
        if verb == "spawn":
            return self._in_batches(verb, fields, "npc", "spawned", deadline)
        if verb == "give":
            return self._in_batches(verb, fields, "item", "given", deadline)
        if verb in ("settile", "cleartile"):
            return self._change_tiles(verb, fields, deadline)
        result = self._once(verb, fields, deadline)
        if verb == "entities" and "area" in fields:
            self._check_inside(fields["area"], deadline)
        return result

    def _once(self, verb: str, fields: dict[str, Any], deadline: float) -> dict[str, Any]:
        argument = ",".join(_spell(fields[key]) for key in _FIELDS[verb] if key in fields)
        result = parse_base_reply(verb, self._ask(verb, argument or None, deadline))
        if "looked_at" in result:
            _, _, width, height = area = fields["area"]
            if (looked_at := result.pop("looked_at")) != width * height:
                raise _outside(area, f"{verb} reached {looked_at} of {width * height} tiles")
        return result

    def _in_batches(
        self, verb: str, fields: dict[str, Any], content: str, done_as: str, deadline: float
    ) -> dict[str, Any]:
        asked, done = fields.get("count", 1), 0
        while True:
            batch = min(asked - done, MOST_AT_ONCE)
            try:
                result = self._once(verb, fields | {"count": batch}, deadline)
            except (Refused, Timeout) as error:
                if not done:
                    raise
                # Both would claim that nothing has happened.
                progress = f'"{verb}" to do more than {done} of {asked}'
                if isinstance(error, Timeout):
                    raise Timeout(progress, "give the step a longer timeout", taken=True) from error
                raise StepFailed(f"the game refused {progress}: {error.reason}") from error
            done += result[done_as]
            if result[done_as] != batch or done >= asked:
                return result | {"asked": asked, done_as: done, "id": fields[content]}

    def _change_tiles(self, verb: str, fields: dict[str, Any], deadline: float) -> dict[str, Any]:
        area = fields["area"]
        asked = area[2] * area[3]
        done = self._once(verb, fields, deadline)["changed"]
        if done != asked:
            # The reply leaves out the tiles that were already as asked.
            now = self._once("tiles", {"area": area}, deadline)
            held = sum(row["count"] for row in now["rows"] if row["id"] == fields.get("tile"))
            done = held if verb == "settile" else now["empty"]
        return {"asked": asked, "placed" if verb == "settile" else "cleared": done}

    def _check_inside(self, area: Sequence[int], deadline: float) -> None:
        """`entities` counts 0 outside the world, but `tiles` shows whether a corner exists."""
        x, y, width, height = area
        right, bottom = x + width, y + height
        if x < 0 or y < 0:
            raise _outside(area)
        if right <= self._inside[0] and bottom <= self._inside[1]:
            return
        try:
            corner = self._ask("tiles", f"{right - 1},{bottom - 1},1,1", deadline)
        except Refused as refusal:
            raise _outside(area, refusal.reason) from refusal
        if parse_base_reply("tiles", corner)["total"] != 1:
            raise _outside(area)
        self._inside = (max(right, self._inside[0]), max(bottom, self._inside[1]))


def _check_expressible(verb: str, fields: dict[str, Any]) -> None:
    if verb not in _FIELDS:
        raise needs_our_responder(f'"{verb}"')
    for key, value in fields.items():
        if key not in _FIELDS[verb]:
            raise needs_our_responder(f'"{verb}" with "{key}"')
        if key not in _CONTENT or (verb, value) == ("despawn", "all"):
            continue
        if isinstance(value, str):
            raise needs_our_responder(f'content by name ("{value}")', "use its number")
        if value < 0:
            raise needs_our_responder(f"a variant's negative id ({value})")


def _spell(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _outside(area: Sequence[int], *details: str) -> StepFailed:
    return StepFailed(
        f"the area {list(area)} is not wholly inside the world",
        "an area is [x, y, width, height] in tiles, from the world's top left corner",
        details=details,
    )
