"""This module handles the verbs that report on the game.

Nothing in the simulator drops or shoots, so NPCs are the only entities that are ever found.
"""

import json
import time
from collections import Counter
from pathlib import Path

from .calls import Call, Reply
from .content import display_name, internal_name, npc_life
from .errors import Failed, Refused
from .world import NPC_SLOTS, PLAYER_LIFE, Area, Json, Npc, Player

SLOTS = {"npc": NPC_SLOTS, "item": 400, "projectile": 1000}
DIAG_RECORDS = 25
BASE_FIND_ROWS = 64
BASE_CHAT_LINES = 25
FULL_LIFE = {"life": PLAYER_LIFE, "life_max": PLAYER_LIFE}


def name_fields(kind: str, number: int) -> Json:
    """Returns a row's `name` and `display_name` for some content."""
    return {"name": internal_name(kind, number), "display_name": display_name(kind, number)}


def format_rows(heading: str, rows: list[str]) -> str:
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
    return [(slot, npc) for slot, npc in npcs if not inside or inside.contains(*npc.centre)]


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
        "npcs": format_rows(f"active={len(world.npcs)} listed={len(records)}", records),
        "items": "active=0 listed=0",
        "mutations": "on",
    }
    report = "".join(f"{key}: {value}\n" for key, value in lines.items())
    if call.json_form:
        return Reply(data={"text": report})
    path = call.files.own_path("diag")
    text = f"DIAG: {call.files.format_path(path)}"
    return Reply(text, file=(path, report.encode(errors="replace")))


def handle_players(call: Call, details: bool) -> Reply:
    """Lists the players in the world."""
    rows, lines = [], []
    for slot, player in sorted(call.game.players.items()):
        more = _motion_fields(player) | {"dead": False} if details else {}
        rows.append({"slot": slot, "name": player.name, "tile": player.centre, **FULL_LIFE, **more})
        tile = _format_point(player.centre)
        lines.append(f"slot={slot} name={player.name} tile={tile} life={PLAYER_LIFE}/{PLAYER_LIFE}")
    heading = f"OK: looked at 255 player slot(s), {len(rows)} active"
    return Reply(format_rows(heading, lines), {"rows": rows})


def handle_tiles(call: Call, area: Area) -> Reply:
    """Counts the tiles of each type in an area."""
    inside = call.clip_to_world(area)
    found = call.game.world.count_tiles(inside)
    counts = sorted((tile, count) for tile, count in found.items() if tile is not None)
    rows = [{"id": tile, "name": internal_name("tile", tile), "count": n} for tile, n in counts]
    heading = (
        f"OK: looked at {inside.size} tile(s) of the {area.size} asked for, "
        f"{found[None]} empty, {len(rows)} distinct type(s)"
    )
    text = format_rows(heading, [f"id={tile} count={count}" for tile, count in counts])
    return Reply(text, {"total": inside.size, "empty": found[None], "rows": rows})


def handle_entities(call: Call, kind: str, area: Area | None) -> Reply:
    """Counts the entities of a kind by their id or, in the base form, by their type."""
    active = _active_entities(call, kind, area)
    counts = Counter(npc.id if call.json_form else npc.type for _, npc in active)
    rows = [{"id": npc, **name_fields(kind, npc), "count": n} for npc, n in sorted(counts.items())]
    where = f" in {area.width}x{area.height} tiles at {area.x},{area.y}" if area else ""
    heading = (
        f"OK: looked at {SLOTS[kind]} {kind} slot(s){where}, "
        f"{len(active)} active, {len(rows)} distinct type(s)"
    )
    lines = [f"id={row['id']} count={row['count']} name={row['display_name']}" for row in rows]
    return Reply(format_rows(heading, lines), {"active": len(active), "rows": rows})


def handle_find(
    call: Call, kind: str, content: int | None, area: Area | None, details: bool
) -> Reply:
    """Lists the entities of a kind one by one, optionally only those with an id or in an area."""
    rows, lines = [], []
    for slot, npc in _active_entities(call, kind, area):
        if content is None or npc.matches(content):
            life, names = npc_life(npc.id), name_fields(kind, npc.id)
            body = {"tile": npc.centre, "life": life, "life_max": life}
            more = _motion_fields(npc) if details else {}
            rows.append({"slot": slot, "id": npc.id, **names, **body, **more})
            state = f"tile={_format_point(npc.centre)} life={life}/{life}"
            lines.append(f"slot={slot} id={npc.type} name={names['display_name']} {state}")
    lines = lines[:BASE_FIND_ROWS]
    what = kind if content is None else f"{kind} of type {content}"
    heading = f"OK: {len(rows)} {what} active, showing {len(lines)} of {SLOTS[kind]} slot(s)"
    return Reply(format_rows(heading, lines), {"active": len(rows), "rows": rows})


def handle_content(call: Call, kind: str, content: int) -> Reply:
    """Reports the id and internal name of some content."""
    return Reply(data={"id": content, "name": internal_name(kind, content)})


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
    row = {"name": name, "tile": player.centre, **FULL_LIFE, "dead": False} | _motion_fields(player)
    if game.character and game.character.name == name:
        row["inventory"] = [
            {"slot": slot, "id": item, "stack": stack, "prefix": "", **name_fields("item", item)}
            for slot, (item, stack) in enumerate(game.character.inventory)
        ]
    return Reply(data=row)


def handle_tile(call: Call, at: tuple[int, int]) -> Reply:
    """Reports the tile at one point."""
    call.clip_to_world(Area(*at, 1, 1))
    found = call.game.world.tile(*at)
    number, name = (-1, "") if found is None else (found, internal_name("tile", found))
    dry = {"liquid": "none", "liquid_amount": 0, "entity": None}
    return Reply(data={"empty": found is None, "id": number, "name": name, **dry})


def handle_chat(call: Call, since: int) -> Reply:
    """Lists the chat lines after the first `since`. The base form has only the newest."""
    lines, missed = call.game.chat.entries_after(since)
    newest = lines[-BASE_CHAT_LINES:]
    text = "\n".join([f"OK: {len(newest)} line(s)", *newest])
    return Reply(text, {"lines": lines, "next": call.game.chat.count, "missed": missed})


def handle_shot(call: Call, region: str) -> Reply:
    """Saves a picture of the window, or of a corner of it, in this side's own file."""
    return _take_picture(call, "SHOT", call.files.own_path("shot", "png"), region)


def handle_capture(call: Call) -> Reply:
    """Saves a picture of the window in `Captures/`, named by the time."""
    name = time.strftime("Capture %Y-%m-%d %H_%M_%S.png")
    return _take_picture(call, "PNG", call.files.folder / "Captures" / name, "full")


def _take_picture(call: Call, status: str, path: Path, region: str) -> Reply:
    """Draws a region of the window, and returns the reply that saves it and names its file."""
    from .drawing import render_png  # Pillow is slow to import

    png = render_png(call.game, _read_window_size(call.files.folder / "config.json"), region)
    spelled = call.files.format_path(path)
    return Reply(f"{status}: {spelled}", {"path": spelled}, file=(path, png))


def _read_window_size(config_path: Path) -> tuple[int, int]:
    try:
        config = json.loads(config_path.read_bytes()) if config_path.exists() else {}
        return int(config.get("DisplayWidth", 1280)), int(config.get("DisplayHeight", 720))
    except (ValueError, TypeError, AttributeError) as error:
        raise Failed(f"{config_path} gives no window size: {error}") from None
