"""This module handles the verbs that change the world or the player."""

from typing import Literal

from tmlrun.games.tmodloader.protocol.verbs import BOSSES

from .calls import Call, Reply
from .content import STONE, internal_name, is_town_npc
from .errors import NEEDS_GAME, Failed, Refused
from .reads import name_fields
from .world import NPC_SLOTS, Area, Json, Npc

TIMES = {"dawn": (True, 0), "noon": (True, 27000), "dusk": (False, 0), "midnight": (False, 16200)}
SEVERITIES = {"clear": 0.0, "rain": 0.5, "storm": 1.0}
PICKUP_TICKS = 6
FALLING_TILES = ("Sand", "Ebonsand", "Crimsand", "Pearlsand", "Silt", "Slush", "ShellPile")
BOSSES_WITH_ONE_FLAG = ({"EaterofWorldsHead", "BrainofCthulhu"}, {"Retinazer", "Spazmatism"})


def handle_time(call: Call, to: str) -> Reply:
    """Sets the clock to dawn, noon, dusk or midnight."""
    day, clock = TIMES[to]
    call.game.change_sky(day=day, time=clock)
    text = f"OK: {'day' if day else 'night'} at {clock} of {call.game.world.sky.length}"
    return Reply(text, {"day": day, "time": clock})


def handle_weather(call: Call, to: str) -> Reply:
    """Sets the weather to clear, rain or storm."""
    call.game.change_sky(severity=SEVERITIES[to])
    sky = call.game.world.sky
    text = f"OK: raining={sky.raining} severity={sky.severity:.2f}"
    return Reply(text, {"raining": sky.raining, "severity": sky.severity})


def handle_spawn(call: Call, npc: int, count: int, at: list[int] | None) -> Reply:
    """Spawns as many NPCs as there are free slots for, at a point or at the world's spawn."""
    game = call.game
    x, y = at or game.world.spawn
    call.clip_to_world(Area(x, y, 1, 1))
    body = Npc(npc, x, y)
    slots = [slot for slot in range(NPC_SLOTS) if slot not in game.world.npcs][:count]
    for slot in slots:
        game.change_world(slot=slot, npc=body)
        game.record_event("npc_spawned", **name_fields("npc", npc), slot=slot, tile=body.centre)
    text = f"OK: spawned {len(slots)} of {count} id={npc} at tile {x},{y}"
    return Reply(text, {"asked": count, "spawned": len(slots), "id": npc, "tile": [x, y]})


def handle_despawn(call: Call, npc: int | Literal["all"]) -> Reply:
    """Removes the NPCs with an id, or all but the town's."""
    removed = spared = 0
    for slot, body in list(call.game.world.npcs.items()):
        if npc == "all" and is_town_npc(body.id):
            spared += 1
        elif npc == "all" or body.matches(npc):
            call.game.change_world(slot=slot, npc=None)
            removed += 1
    text = f"OK: removed {removed} NPC(s), spared {spared} town NPC(s)"
    return Reply(text, {"removed": removed, "spared": spared})


def handle_settile(call: Call, area: Area, tile: int) -> Reply:
    """Fills an area with one type of tile. It refuses to put one that falls over a gap."""
    inside = call.clip_to_world(area)
    name, bottom = internal_name("tile", tile), inside.y + inside.height - 1
    for x in range(inside.x, inside.x + inside.width):
        if name in FALLING_TILES and call.game.world.tile(x, bottom + 1) is None:
            advice = "put a solid tile there first"
            raise Refused(f"{name} falls, and there is nothing under {x},{bottom}; {advice}")
    call.game.change_world(area=inside, tile=tile)
    text = f"OK: placed {inside.size} tile(s) of type {tile} {_format_coverage(inside, area)}"
    return Reply(text, {"asked": area.size, "placed": inside.size})


def handle_cleartile(call: Call, area: Area) -> Reply:
    """Removes the tiles in an area."""
    inside = call.clip_to_world(area)
    removed = inside.size - call.game.world.count_tiles(inside)[None]
    call.game.change_world(area=inside, tile=None)
    text = f"OK: cleared {removed} tile(s) {_format_coverage(inside, area)}"
    return Reply(text, {"asked": area.size, "cleared": inside.size})


def _format_coverage(inside: Area, asked: Area) -> str:
    """Says how many of the tiles that were asked for are inside the world."""
    return f"over {inside.size} looked at, of the {asked.size} asked for"


def handle_arena(call: Call, width: int, height: int) -> Reply:
    """Clears a room around the spawn, and lays a stone floor under it."""
    x, y = call.game.world.spawn
    room = call.clip_to_world(Area(x - width // 2, y - height, width, height))
    call.game.change_world(area=room, tile=None)
    call.game.change_world(area=Area(room.x, y, width, 1), tile=STONE)
    return Reply(data={"area": room, "blocked": 0})


def handle_give(call: Call, item: int, count: int) -> Reply:
    """Puts items into the inventory: at once, or in the base form some ticks later."""
    character = call.game.character
    assert character
    if call.json_form:
        return Reply(data={"asked": count, "given": character.add_items(item, count), "id": item})
    call.game.schedule(PICKUP_TICKS, lambda: character.add_items(item, count))
    return Reply(f"OK: gave {count} of item id={item} to {character.name}")


def handle_clear_inventory(call: Call) -> Reply:
    assert call.game.character
    call.game.character.inventory.clear()
    return Reply()


def handle_teleport(call: Call, to: list[int] | Literal["spawn"]) -> Reply:
    """Moves the player to a point, or to the world's spawn."""
    world = call.game.world
    x, y = world.spawn if to == "spawn" else to
    if not Area(0, 0, world.width, world.height).contains(x, y):
        raise Refused(f"{x},{y} is outside the world of {world.width} by {world.height} tiles")
    call.game.move_player(x, y)
    return Reply(f"OK: moved {call.game.player.name} to tile {x},{y}", {"tile": [x, y]})


def handle_set_world(
    call: Call, clock: bool | None, **servers_own: bool | list[str] | None
) -> Reply:
    """Sets the world's progress and blood moon, and whether this side's clock runs."""
    game, world = call.game, call.game.world
    given: Json = {name: value for name, value in servers_own.items() if value is not None}
    if given and not game.owns_world:
        raise Refused("a multiplayer client can set only its clock; ask the server")
    if given.get("natural_spawns"):
        raise Failed(f"{NEEDS_GAME}nothing spawns by itself in the simulator")
    if given.get("blood_moon") and world.sky.day:
        raise Refused("a blood moon needs night; set the time to dusk or midnight first")
    if clock is not None:
        game.clock_runs = clock
    if game.owns_world:
        named = set(given.get("downed", world.downed))
        named = named.union(*(pair for pair in BOSSES_WITH_ONE_FLAG if pair & named))
        downed = [boss for boss in BOSSES if boss in named]
        game.change_sky(blood_moon=given.get("blood_moon", world.sky.blood_moon))
        game.change_world(hardmode=given.get("hardmode", world.hardmode), downed=downed)
    return Reply()


def handle_seed(call: Call, seed: int) -> Reply:
    """Accepts a seed and does nothing, since nothing in the simulator is random."""
    return Reply()


def handle_speed(call: Call, times: int) -> Reply:
    """Sets how many world updates a server with no client runs in each frame."""
    if times > 1 and call.game.players:
        raise Refused("only a server with no client can be fast-forwarded; launch it as server")
    call.game.speed = times
    return Reply()


def handle_reset(call: Call) -> Reply:
    """Puts this side's world and player back as they were at launch."""
    call.game.reset_to_launch()
    return Reply()
