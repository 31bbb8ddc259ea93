"""Verbs that change the world or the player."""

from collections.abc import Callable, Mapping
from typing import Literal

from .. import content
from ..errors import Refused
from ..world import NPC_SLOTS, Area, Json, Npc
from .reads import npc_names
from .verb import (
    Call,
    Check,
    Reply,
    Verb,
    content_id,
    numbers,
    one_of,
    position,
    positional,
    tile_area,
    whole,
)

TIMES = {"dawn": (True, 0), "noon": (True, 27000), "dusk": (False, 0), "midnight": (False, 16200)}
SEVERITIES = {"clear": 0.0, "rain": 0.5, "storm": 1.0}
PICKUP_TICKS = 6
FALLING_TILES = ("Sand", "Ebonsand", "Crimsand", "Pearlsand", "Silt", "Slush", "ShellPile")

check_base_count = whole(1, 50)


def time(call: Call, to: str) -> Reply:
    day, clock = TIMES[to]
    call.game.change_sky(day=day, time=clock)
    text = f"OK: {'day' if day else 'night'} at {clock} of {call.game.world.sky.length}"
    return Reply(text, {"day": day, "time": clock})


def weather(call: Call, to: str) -> Reply:
    call.game.change_sky(severity=SEVERITIES[to])
    sky = call.game.world.sky
    text = f"OK: raining={sky.raining} severity={sky.severity:.2f}"
    return Reply(text, {"raining": sky.raining, "severity": sky.severity})


def spawn(call: Call, npc: int, count: int = 1, at: list[int] | None = None) -> Reply:
    if not call.json_form:
        check_base_count("count", count)
    game = call.game
    x, y = at or game.world.spawn
    call.inside_world(Area(x, y, 1, 1))
    body = Npc(npc, x, y)
    slots = [slot for slot in range(NPC_SLOTS) if slot not in game.world.npcs][:count]
    for slot in slots:
        game.change(slot=slot, npc=body)
        game.record("npc_spawned", **npc_names(npc), slot=slot, tile=body.centre)
    text = f"OK: spawned {len(slots)} of {count} id={npc} at tile {body.x},{body.y}"
    return Reply(text, {"asked": count, "spawned": len(slots), "id": npc, "tile": [x, y]})


def despawn(call: Call, npc: int | Literal["all"]) -> Reply:
    matching = {
        s: body for s, body in call.game.world.npcs.items() if npc == "all" or body.matches(npc)
    }
    doomed = [s for s, body in matching.items() if npc != "all" or not content.is_town_npc(body.id)]
    for slot in doomed:
        call.game.change(slot=slot, npc=None)
    spared = len(matching) - len(doomed)
    text = f"OK: removed {len(doomed)} NPC(s), spared {spared} town NPC(s)"
    return Reply(text, {"removed": len(doomed), "spared": spared})


def settile(call: Call, area: Area, tile: int) -> Reply:
    inside = call.inside_world(area)
    name, bottom = content.name("tile", tile), inside.y + inside.height - 1
    if name in FALLING_TILES:
        for x in range(inside.x, inside.x + inside.width):
            if call.game.world.tile(x, bottom + 1) is None:
                advice = "put a solid tile there first"
                raise Refused(f"{name} falls, and there is nothing under {x},{bottom}; {advice}")
    call.game.change(area=inside, tile=tile)
    text = f"OK: placed {inside.size} tile(s) of type {tile} {_coverage(inside, area)}"
    return Reply(text, {"asked": area.size, "placed": inside.size})


def cleartile(call: Call, area: Area) -> Reply:
    inside = call.inside_world(area)
    removed = sum(call.game.world.tile(x, y) is not None for x, y in inside.positions())
    call.game.change(area=inside, tile=None)
    text = f"OK: cleared {removed} tile(s) {_coverage(inside, area)}"
    return Reply(text, {"asked": area.size, "cleared": inside.size})


def _coverage(inside: Area, asked: Area) -> str:
    return f"over {inside.size} looked at, of the {asked.size} asked for"


def give(call: Call, item: int, count: int = 1) -> Reply:
    character = call.game.character
    assert character
    if call.json_form:
        return Reply(data={"asked": count, "given": character.take(item, count), "id": item})
    check_base_count("count", count)
    call.game.after(PICKUP_TICKS, lambda: character.take(item, count))
    return Reply(f"OK: gave {count} of item id={item} to {character.name}")


def teleport(call: Call, to: list[int] | None) -> Reply:
    world = call.game.world
    x, y = to or world.spawn
    if not Area(0, 0, world.width, world.height).holds(x, y):
        raise Refused(f"{x},{y} is outside the world of {world.width} by {world.height} tiles")
    call.game.move(x, y)
    return Reply(f"OK: moved {call.game.player.name} to tile {x},{y}", {"tile": [x, y]})


def _npc_or_all(name: str, value: object) -> int | str:
    return "all" if value == "all" else content_id(name, value)


def _destination(name: str, value: object) -> list[int] | None:
    return None if value == "spawn" else numbers(f'{name}, unless it is "spawn",', value, "x,y")


def _parse_destination(argument: str) -> Json:
    given = positional("spawn", "x,y")(argument.lower())
    return {"to": given.get("spawn", list(given.values()))}


def _mutation(
    side: Literal["server", "client"],
    run: Callable[..., Reply],
    summary: str,
    fields: Mapping[str, Check],
    parse: Callable[[str], Json],
) -> Verb:
    return Verb(run.__name__, summary, run, fields, parse, side, mutates=True)


VERBS = [
    _mutation(
        "server",
        time,
        "Set the clock to dawn, noon, dusk or midnight.",
        {"to": one_of(*TIMES)},
        positional("to"),
    ),
    _mutation(
        "server",
        weather,
        "Set the weather to clear, rain or storm.",
        {"to": one_of(*SEVERITIES)},
        positional("to"),
    ),
    _mutation(
        "server",
        spawn,
        "Put NPCs at the world's spawn: id[,count].",
        {"npc": content_id, "count?": whole(1, NPC_SLOTS), "at?": position},
        positional("npc", "npc,count"),
    ),
    _mutation(
        "server",
        despawn,
        "Remove the NPCs of one id, or all but the town's.",
        {"npc": _npc_or_all},
        positional("npc"),
    ),
    _mutation(
        "server",
        settile,
        "Fill an area with a tile: x,y,w,h,type.",
        {"area": tile_area, "tile": content_id},
        positional("area,tile"),
    ),
    _mutation(
        "server", cleartile, "Empty an area: x,y,w,h.", {"area": tile_area}, positional("area")
    ),
    _mutation(
        "client",
        give,
        "Give the player items: id[,count].",
        {"item": content_id, "count?": whole(1, 9999)},
        positional("item", "item,count"),
    )._replace(unmodelled=("prefix", "slot")),
    _mutation(
        "client",
        teleport,
        "Move the player to spawn or to x,y.",
        {"to": _destination},
        _parse_destination,
    ),
]
