"""This module has the handler of each verb: those that read, change, steer and inject faults.

Nothing in the simulator drops or shoots, so NPCs are the only entities that are ever found.
"""

import json
import os
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Literal

from tmlrun.games.tmodloader.protocol.verbs import BOSSES, Field, Verb

from .calls import Call, Reply, refuse_value
from .content import NAMES, STONE, display_name, is_town_npc
from .errors import NEEDS_GAME, Failed, Fatal, Refused
from .game import COMMANDS, Game
from .world import NPC_SLOTS, PLAYER_LIFE, Area, Character, Json, Npc, Player

SLOTS = {"npc": NPC_SLOTS, "item": 400, "projectile": 1000}
DIAG_RECORDS = 25
BASE_FIND_ROWS = 64
BASE_CHAT_LINES = 25
FULL_LIFE = {"life": PLAYER_LIFE, "life_max": PLAYER_LIFE}

TIMES = {"dawn": (True, 0), "noon": (True, 27000), "dusk": (False, 0), "midnight": (False, 16200)}
SEVERITIES = {"clear": 0.0, "rain": 0.5, "storm": 1.0}
PICKUP_TICKS = 6
FALLING_TILES = ("Sand", "Ebonsand", "Crimsand", "Pearlsand", "Silt", "Slush", "ShellPile")
BOSSES_WITH_ONE_FLAG = ({"EaterofWorldsHead", "BrainofCthulhu"}, {"Retinazer", "Spazmatism"})

GAME_VERSION = "1.4.4.9"
TICK_WAIT_SECONDS = 0.25
EVENT_TYPES = (
    "npc_spawned", "npc_killed", "npc_hit", "item_dropped", "projectile_spawned", "player_hurt",
    "player_died", "player_joined", "player_left", "chat", "day", "night", "exception",
)  # fmt: skip
DYING_TICKS = 5
CAUGHT_HEADER = "Stillschweigend abgefangene Ausnahme: "  # the game translates it
FAULT_KINDS = ("hang", "crash", "die", "pause", "late", "error", "throw", "refuse")
FAULTS_WITH_A_NUMBER = ("hang", "late", "refuse")
FAULT = Verb(
    "fault",
    "either",
    "Go wrong as a game does. The number is milliseconds for hang and late, or a count for refuse.",
    {
        "kind": Field("choice", choices=FAULT_KINDS),
        "number": Field("whole", 0, 2**31, optional=True),
    },
    base_fields=("kind", "number"),
)


def _name_fields(kind: str, number: int) -> Json:
    """Returns a row's `name` and `display_name` for some content."""
    return {"name": NAMES[kind][number], "display_name": display_name(kind, number)}


def _format_rows(heading: str, rows: list[str]) -> str:
    """Returns a base-form reply: the heading, and each row indented under it."""
    return "\n  ".join([heading, *rows])


def _motion_fields(body: Npc | Player) -> Json:
    """Returns a row's `position` and `velocity` for a body, which never moves by itself."""
    return {"position": [body.x + 0.5, body.y], "velocity": [0, 0]}


def _format_point(point: tuple[int, int]) -> str:
    return f"{point[0]},{point[1]}"


def _active_entities(call: Call, kind: str, area: Area | None) -> list[tuple[int, Npc]]:
    """Returns the entities of a kind with their slots, in an area or in the whole world."""
    inside = call.clip_to_world(area) if area else None
    npcs = sorted(call.game.world.npcs.items()) if kind == "npc" else []
    return [(slot, npc) for slot, npc in npcs if not inside or inside.contains(*npc.centre_tile)]


def handle_diag(call: Call) -> Reply:
    """Reports this side's state as `key: value` lines, which the base form puts in a file."""
    game, world, character = call.game, call.game.world, call.game.character
    records = [
        f"idx={slot} id={npc.type} name={display_name('npc', npc.id)}"
        for slot, npc in sorted(world.npcs.items())[:DIAG_RECORDS]
    ]
    lines = {
        "side": f"{game.side} netmode={game.net_mode}",
        "world": world.name,
        "world-width": world.width,
        "world-height": world.height,
        "spawn": _format_point(world.spawn),
        "day": world.sky.day,
        "raining": world.sky.raining,
        "player": game.player.name if character else "N/A (a server has none)",
        "player-tile": f"{game.player.x},{game.player.y}" if character else "NONE",
        "inventory-slots": len(character.inventory) if character else "NONE",
        "inventory-stacks": sum(slot[1] for slot in character.inventory) if character else "NONE",
        "npcs": _format_rows(f"active={len(world.npcs)} listed={len(records)}", records),
        "items": "active=0 listed=0",
        "mutations": "on",
    }
    report = "".join(f"{key}: {value}\n" for key, value in lines.items())
    if call.json_form:
        return Reply(data={"text": report})
    path = call.files.path_for("diag")
    text = f"DIAG: {call.files.format_path(path)}"
    return Reply(text, file=(path, report.encode(errors="replace")))


def handle_players(call: Call, details: bool) -> Reply:
    rows, lines = [], []
    for slot, player in sorted(call.game.players.items()):
        more = _motion_fields(player) | {"dead": False} if details else {}
        rows.append(
            {"slot": slot, "name": player.name, "tile": player.centre_tile, **FULL_LIFE, **more}
        )
        tile = _format_point(player.centre_tile)
        lines.append(f"slot={slot} name={player.name} tile={tile} life={PLAYER_LIFE}/{PLAYER_LIFE}")
    heading = f"OK: looked at 255 player slot(s), {len(rows)} active"
    return Reply(_format_rows(heading, lines), {"rows": rows})


def handle_tiles(call: Call, area: Area) -> Reply:
    """Counts the tiles of each type in an area."""
    inside = call.clip_to_world(area)
    found = call.game.world.count_tiles(inside)
    counts = sorted((tile, count) for tile, count in found.items() if tile is not None)
    rows = [{"id": tile, "name": NAMES["tile"][tile], "count": n} for tile, n in counts]
    heading = (
        f"OK: looked at {inside.size} tile(s) of the {area.size} asked for, "
        f"{found[None]} empty, {len(rows)} distinct type(s)"
    )
    text = _format_rows(heading, [f"id={tile} count={count}" for tile, count in counts])
    return Reply(text, {"total": inside.size, "empty": found[None], "rows": rows})


def handle_entities(call: Call, kind: str, area: Area | None) -> Reply:
    """Counts the entities of a kind by their id or, in the base form, by their type."""
    active = _active_entities(call, kind, area)
    counts = Counter(npc.id if call.json_form else npc.type for _, npc in active)
    rows = [{"id": npc, **_name_fields(kind, npc), "count": n} for npc, n in sorted(counts.items())]
    where = f" in {area.width}x{area.height} tiles at {area.x},{area.y}" if area else ""
    heading = (
        f"OK: looked at {SLOTS[kind]} {kind} slot(s){where}, "
        f"{len(active)} active, {len(rows)} distinct type(s)"
    )
    lines = [f"id={row['id']} count={row['count']} name={row['display_name']}" for row in rows]
    return Reply(_format_rows(heading, lines), {"active": len(active), "rows": rows})


def handle_find(
    call: Call, kind: str, content: int | None, area: Area | None, details: bool
) -> Reply:
    """Lists the entities of a kind one by one, optionally only those with an id or in an area."""
    rows, lines = [], []
    for slot, npc in _active_entities(call, kind, area):
        if content is None or npc.matches(content):
            life, names = npc.life, _name_fields(kind, npc.id)
            body = {"tile": npc.centre_tile, "life": life, "life_max": life}
            more = _motion_fields(npc) if details else {}
            rows.append({"slot": slot, "id": npc.id, **names, **body, **more})
            state = f"tile={_format_point(npc.centre_tile)} life={life}/{life}"
            lines.append(f"slot={slot} id={npc.type} name={names['display_name']} {state}")
    lines = lines[:BASE_FIND_ROWS]
    what = kind if content is None else f"{kind} of type {content}"
    heading = f"OK: {len(rows)} {what} active, showing {len(lines)} of {SLOTS[kind]} slot(s)"
    return Reply(_format_rows(heading, lines), {"active": len(rows), "rows": rows})


def handle_content(call: Call, kind: str, content: int) -> Reply:
    """Reports the id and internal name of some content."""
    return Reply(data={"id": content, "name": NAMES[kind][content]})


def handle_world(call: Call) -> Reply:
    """Reports the world's clock, weather and progress."""
    game, world, sky = call.game, call.game.world, call.game.world.sky
    clock = {"tick": game.tick, "day": sky.day, "time": sky.time, "clock": game.clock_runs}
    progress = {"hardmode": world.hardmode, "blood_moon": sky.blood_moon, "downed": world.downed}
    rest = {"raining": sky.raining, "natural_spawns": False}
    return Reply(data={"name": world.name, "spawn": world.spawn, **clock, **progress, **rest})


def handle_player(call: Call, name: str | None) -> Reply:
    """Reports a player by name, or else this side's own or a server's only one."""
    game, online = call.game, {each.name: each for each in call.game.players.values()}
    if name is None and not game.character and len(online) != 1:
        raise Refused(f"a server has no player of its own, and {len(online)} are online; name one")
    name = name or (game.player.name if game.character else next(iter(online)))
    if name not in online:
        raise Refused(f'there is no player "{name}"; online are {", ".join(online) or "none"}')
    player = online[name]
    row = {"name": name, "tile": player.centre_tile, **FULL_LIFE, "dead": False} | _motion_fields(
        player
    )
    if game.character and game.character.name == name:
        row["inventory"] = [
            {"slot": slot, "id": item, "stack": stack, "prefix": "", **_name_fields("item", item)}
            for slot, (item, stack) in enumerate(game.character.inventory)
        ]
    return Reply(data=row)


def handle_tile(call: Call, at: tuple[int, int]) -> Reply:
    call.clip_to_world(Area(*at, 1, 1))
    found = call.game.world.tile(*at)
    number, name = (-1, "") if found is None else (found, NAMES["tile"][found])
    dry = {"liquid": "none", "liquid_amount": 0, "entity": None}
    return Reply(data={"empty": found is None, "id": number, "name": name, **dry})


def handle_chat(call: Call, since: int) -> Reply:
    """Lists the chat lines after the first `since`. The base form has only the newest."""
    lines, missed = call.game.chat.after(since)
    newest = lines[-BASE_CHAT_LINES:]
    text = "\n".join([f"OK: {len(newest)} line(s)", *newest])
    return Reply(text, {"lines": lines, "next": call.game.chat.total, "missed": missed})


def handle_shot(call: Call, region: str) -> Reply:
    """Saves a picture of the window, or of a corner of it, in this side's own file."""
    return _take_picture(call, "SHOT", call.files.path_for("shot", "png"), region)


def handle_capture(call: Call) -> Reply:
    """Saves a picture of the window in `Captures/`, named by the time."""
    name = time.strftime("Capture %Y-%m-%d %H_%M_%S.png")
    return _take_picture(call, "PNG", call.files.folder / "Captures" / name, "full")


def _take_picture(call: Call, status: str, path: Path, region: str) -> Reply:
    """Draws a region of the window, and returns the reply that saves it and names its file."""
    from .drawing import render_png  # Pillow is slow to import

    config_path = call.files.folder / "config.json"
    try:
        config = json.loads(config_path.read_bytes()) if config_path.exists() else {}
        size = int(config.get("DisplayWidth", 1280)), int(config.get("DisplayHeight", 720))
    except (ValueError, TypeError, AttributeError) as error:
        raise Failed(f"{config_path} gives no window size: {error}") from None
    png = render_png(call.game, size, region)
    spelled = call.files.format_path(path)
    return Reply(f"{status}: {spelled}", {"path": spelled}, file=(path, png))


def handle_time(call: Call, to: str) -> Reply:
    """Sets the clock to dawn, noon, dusk or midnight."""
    day, clock = TIMES[to]
    call.game.change_sky(day=day, time=clock)
    text = f"OK: {'day' if day else 'night'} at {clock} of {call.game.world.sky.length}"
    return Reply(text, {"day": day, "time": clock})


def handle_weather(call: Call, to: str) -> Reply:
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
        game.record_event(
            "npc_spawned", **_name_fields("npc", npc), slot=slot, tile=body.centre_tile
        )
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
    name, bottom = NAMES["tile"][tile], inside.y + inside.height - 1
    for x in range(inside.x, inside.x + inside.width):
        if name in FALLING_TILES and call.game.world.tile(x, bottom + 1) is None:
            advice = "put a solid tile there first"
            raise Refused(f"{name} falls, and there is nothing under {x},{bottom}; {advice}")
    call.game.change_world(area=inside, tile=tile)
    text = f"OK: placed {inside.size} tile(s) of type {tile} {_format_coverage(inside, area)}"
    return Reply(text, {"asked": area.size, "placed": inside.size})


def handle_cleartile(call: Call, area: Area) -> Reply:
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


def handle_seed_scenario(call: Call, seed: int) -> Reply:
    """Accepts a seed and does nothing, since nothing in the simulator is random."""
    return Reply(data={"start_used_seed": False})


def handle_speed(call: Call, times: int | str) -> Reply:
    """Sets how many updates a server with no client runs in each frame, or puts it in lock-step."""
    game = call.game
    if times != 1 and game.players:
        raise Refused("only a server with no client can be fast-forwarded; launch it as server")
    game.speed, game.is_lock_step = (times, False) if isinstance(times, int) else (1, True)
    return Reply()


def handle_reset(call: Call) -> Reply:
    """Puts this side's world and player back as they were at launch."""
    call.game.reset_to_launch()
    return Reply()


def handle_checkpoint(call: Call, lenient: bool | None) -> Reply:
    """Answers that the game can be rewound. With no mod, all that changes is what `reset` knows."""
    return Reply(data={"obstacle": None, "objects": 0})


def handle_rewind(call: Call, leave_world: bool | None) -> Reply:
    call.game.reset_to_launch()
    return Reply(data={"obstacle": None, "left_world": leave_world is not False})


def handle_loaded(call: Call) -> Reply:
    """Reports which process this is, and the mods, world and character that it has loaded."""
    game, world, character = call.game, call.game.world, call.game.character
    size = {"width": world.width, "height": world.height, "spawn": world.spawn}
    loaded = {
        "side": game.side,
        "address": game.address,
        "pid": os.getpid(),
        "simulated": True,
        "game_version": GAME_VERSION,
        "save_dir": str(game.flags.save_dir),
        "mods": [{"name": game.flags.mod, "version": "1.0"}],
        "world": {"name": world.name, "path": game.world_path and str(game.world_path), **size},
        "player": character and {"name": character.name, "path": str(game.character_path)},
        "degraded": [],
    }
    return Reply(data=loaded)


def handle_tick(call: Call, until: int, watch: list[str] | None, watch_log: bool) -> Reply:
    """Answers once the game has reached a tick, or after 250 ms.

    It doesn't repeat the watched reads: it stops after each tick, as if they had changed.
    """
    game, is_watching = call.game, watch is not None or watch_log
    if is_watching and not game.is_lock_step:
        raise Refused("only a server in lock-step can watch; send speed max first")
    changed = bool(watch or watch_log) and until > game.tick
    until = game.tick + 1 if changed else until
    return Reply(data={"changed": changed}, wait=(lambda: game.tick >= until, TICK_WAIT_SECONDS))


def handle_barrier(call: Call) -> Reply:
    """Answers with nothing, since the dispatcher has already waited for the barrier."""
    return Reply()


def handle_events(call: Call, since: int) -> Reply:
    """Lists the events after the one with that id."""
    rows, missed = call.game.events.after(since)
    return Reply(data={"rows": rows, "missed": missed, "types": EVENT_TYPES})


def handle_exceptions(call: Call) -> Reply:
    """Lists the exception of the fault "throw" with its count, if it has been thrown."""
    row = _thrown_exception(call.game) | {"count": call.game.exception_count}
    return Reply(data={"rows": [row] if call.game.exception_count else []})


def handle_quit(call: Call, save: bool) -> Reply:
    """Saves if asked to, and ends the process once the reply is written."""
    if save:
        call.game.save()
    return Reply(afterwards=sys.exit)


def handle_makeplayer(call: Call, name: str, journey: bool) -> Reply:
    """Writes the file of a new character, and refuses to replace one."""
    if name != name.strip() or min(name) < " ":
        raise refuse_value("name", name, "one line, without outer spaces")
    path = call.game.characters.path_for(name)
    if path.exists():
        raise Refused(f"{path} exists; choose another name")
    call.game.characters.write(path, Character(name, journey))
    return Reply(data={"path": str(path)})


def handle_command(call: Call, line: str) -> Reply:
    name, printed = call.game.run_command(line)
    return Reply(f'OK: "{name}" printed 1 line(s)\n{printed}', {"lines": [printed]})


def handle_commandlist(call: Call) -> Reply:
    rows = [{"name": name, "callers": c.callers, "usage": c.usage} for name, c in COMMANDS.items()]
    lines = [f"{name} [{', '.join(c.callers)}] {c.usage}" for name, c in COMMANDS.items()]
    heading = f"OK: {len(rows)} command(s), for a {call.game.command_caller} caller"
    return Reply(_format_rows(heading, lines), {"rows": rows})


def handle_say(call: Call, text: str) -> Reply:
    """Sends a line to chat or, if it starts with /, runs it as a command."""
    game = call.game
    if not text.startswith("/"):
        game.say(text)
        if not game.character:
            game.log.write(f"<Server> {' '.join(text.splitlines())}", logger="TmlRun")
    elif game.character:
        _, printed = game.run_command(text)
        game.show_in_chat(printed)
    else:
        raise Refused("a server has no chat box; use `command`, or have a client say it")
    return Reply("OK: said")


def handle_fault(call: Call, kind: str, number: int | None) -> Reply:
    """Makes this side go wrong in one of the ways that docs/simulator.md lists."""
    if number is not None and kind not in FAULTS_WITH_A_NUMBER:
        raise Refused(f'"{kind}" takes no number; only {", ".join(FAULTS_WITH_A_NUMBER)} do')
    match kind:
        case "hang":
            seconds = None if number is None else number / 1000
            return Reply("OK: fault hang", afterwards=lambda: threading.Event().wait(seconds))
        case "crash":
            raise Fatal('Main engine crash\nSystem.InvalidOperationException: the fault "crash"')
        case "die":
            call.game.schedule(DYING_TICKS, lambda: sys.exit(1))
        case "pause":
            call.game.paused = True
        case "late":
            if number is None:
                raise Refused('"late" needs milliseconds, as in late,500')
            call.game.late_seconds = number / 1000
        case "error":
            call.game.log.write('This record is the fault "error"', "ERROR", call.game.flags.mod)
        case "throw":
            exception, message, stack, mod = _thrown_exception(call.game).values()
            if not call.game.exception_count:  # the game logs an exception only the first time
                call.game.log.write(f"{CAUGHT_HEADER}\n{exception}: {message}\n{stack}", "WARN")
            call.game.exception_count += 1
            call.game.record_event("exception", exception=exception, message=message, mod=mod)
        case "refuse":
            call.game.refusals = 1 if number is None else number
    return Reply(f"OK: fault {kind}")


def _thrown_exception(game: Game) -> Json:
    """Describes the mod's exception that the fault "throw" simulates."""
    mod, kind = game.flags.mod, "System.InvalidOperationException"
    stack = (
        f"   at {mod}.Content.Gremlin.AI() in {mod}/Content/Gremlin.cs:line 17\n"
        "   at Terraria.ModLoader.NPCLoader.NPCAI(NPC npc)"
    )
    return {"type": kind, "message": 'the fault "throw"', "stack": stack, "mod": mod}
