"""Verbs that report on the world. Nothing drops or shoots, so only NPCs are ever found."""

from collections import Counter

from .. import content
from ..content import name as name_of
from ..content import npc_type, resolve
from ..game import Game
from ..world import NPC_SLOTS, PLAYER_LIFE, Area, Json, Npc, Player
from .verb import (
    Call,
    Reply,
    Verb,
    any_area,
    boolean,
    id_or_name,
    one_of,
    positional,
    tile_area,
    with_rows,
)

SLOTS = {"npc": NPC_SLOTS, "item": 400, "projectile": 1000}
DIAG_RECORDS = 25
BASE_FIND_ROWS = 64


def npc_names(number: int) -> Json:
    return {
        "name": content.name("npc", number),
        "display_name": content.display_name("npc", number),
    }


def motion(body: Npc | Player) -> Json:
    return {"position": [body.x + 0.5, body.y], "velocity": [0, 0]}


def _pair(position: tuple[int, int]) -> str:
    return f"{position[0]},{position[1]}"


def _player_lines(game: Game) -> Json:
    if not game.character:
        nothing = dict.fromkeys(("player-tile", "inventory-slots", "inventory-stacks"), "NONE")
        return {"player": "N/A (a server has none)"} | nothing
    return {
        "player": game.player.name,
        "player-tile": _pair((game.player.x, game.player.y)),
        "inventory-slots": len(game.character.inventory),
        "inventory-stacks": sum(stack for _, stack in game.character.inventory),
    }


def diag(call: Call) -> Reply:
    game, world = call.game, call.game.world
    records = [
        f"idx={slot} id={npc.type} name={content.display_name('npc', npc.id)}"
        for slot, npc in sorted(world.npcs.items())[:DIAG_RECORDS]
    ]
    lines = {
        "side": f"{game.side} netmode={game.net_mode}",
        "world": world.name,
        "world-width": world.width,
        "world-height": world.height,
        "spawn": _pair(world.spawn),
        "day": world.sky.day,
        "raining": world.sky.raining,
        **_player_lines(game),
        "npcs": with_rows(f"active={len(world.npcs)} listed={len(records)}", records),
        "items": "active=0 listed=0",
        "mutations": "on",
    }
    report = "".join(f"{key}: {value}\n" for key, value in lines.items())
    if call.json_form:
        return Reply(data={"text": report})
    path = call.files.own("diag")
    return Reply(f"DIAG: {call.files.spell(path)}", file=(path, report.encode(errors="replace")))


def players(call: Call, details: bool = False) -> Reply:
    present = sorted(call.game.players.items())
    life = {"life": PLAYER_LIFE, "life_max": PLAYER_LIFE}
    rows = [
        {"slot": slot, "name": p.name, "tile": p.centre, **life}
        | (motion(p) | {"dead": False} if details else {})
        for slot, p in present
    ]
    lines = [
        f"slot={slot} name={p.name} tile={_pair(p.centre)} life={PLAYER_LIFE}/{PLAYER_LIFE}"
        for slot, p in present
    ]
    heading = f"OK: looked at 255 player slot(s), {len(rows)} active"
    return Reply(with_rows(heading, lines), {"rows": rows})


def tiles(call: Call, area: Area) -> Reply:
    if not call.json_form:
        tile_area("area", list(area))
    inside = call.inside_world(area)
    found = call.game.world.count_tiles(inside)
    counts = {tile: count for tile, count in found.items() if tile is not None}
    empty = found[None]
    rows = [
        {"id": tile, "name": content.name("tile", tile), "count": count}
        for tile, count in sorted(counts.items())
    ]
    heading = (
        f"OK: looked at {inside.size} tile(s) of the {area.size} asked for, "
        f"{empty} empty, {len(rows)} distinct type(s)"
    )
    lines = [f"id={row['id']} count={row['count']}" for row in rows]
    return Reply(with_rows(heading, lines), {"total": inside.size, "empty": empty, "rows": rows})


def _active(call: Call, kind: str, area: Area | None) -> list[tuple[int, Npc]]:
    inside = call.inside_world(area) if area else None
    npcs = sorted(call.game.world.npcs.items()) if kind == "npc" else []
    return [(slot, npc) for slot, npc in npcs if not inside or inside.holds(*npc.centre)]


def entities(call: Call, kind: str, area: Area | None = None) -> Reply:
    counts = Counter(npc.id if call.json_form else npc.type for _, npc in _active(call, kind, area))
    rows = [{"id": npc, **npc_names(npc), "count": count} for npc, count in sorted(counts.items())]
    where = f" in {area.width}x{area.height} tiles at {area.x},{area.y}" if area else ""
    heading = (
        f"OK: looked at {SLOTS[kind]} {kind} slot(s){where}, "
        f"{counts.total()} active, {len(rows)} distinct type(s)"
    )
    lines = [f"id={row['id']} count={row['count']} name={row['display_name']}" for row in rows]
    return Reply(with_rows(heading, lines), {"active": counts.total(), "rows": rows})


def _npc_row(slot: int, npc: Npc) -> Json:
    life = content.npc_life(npc.id)
    body = {"tile": npc.centre, "life": life, "life_max": life}
    return {"slot": slot, "id": npc.id, **npc_names(npc.id), **body}


def find(
    call: Call,
    kind: str,
    content: int | str | None = None,
    area: Area | None = None,
    details: bool = False,
) -> Reply:
    wanted = None if content is None else resolve(kind, content)
    rows = [
        _npc_row(s, npc) | (motion(npc) if details else {})
        for s, npc in _active(call, kind, area)
        if wanted is None or npc.matches(wanted)
    ]
    lines = [
        f"slot={row['slot']} id={npc_type(row['id'])} name={row['display_name']} "
        f"tile={_pair(row['tile'])} life={row['life']}/{row['life_max']}"
        for row in rows[:BASE_FIND_ROWS]
    ]
    what = kind if wanted is None else f"{kind} of type {wanted}"
    heading = f"OK: {len(rows)} {what} active, showing {len(lines)} of {SLOTS[kind]} slot(s)"
    return Reply(with_rows(heading, lines), {"active": len(rows), "rows": rows})


def identify(call: Call, kind: str, content: int | str) -> Reply:
    number = resolve(kind, content)
    return Reply(data={"id": number, "name": name_of(kind, number)})


VERBS = [
    Verb(
        "content",
        "Tell the id and name of content.",
        identify,
        {"kind": one_of(*SLOTS, "tile", "buff", "prefix"), "content": id_or_name},
        json_only=True,
    ),
    Verb("diag", "Report this side's state.", diag),
    Verb("players", "List the players in the world.", players, {"details?": boolean}),
    Verb("tiles", "Count the tiles in x,y,w,h.", tiles, {"area": any_area}, positional("area")),
    Verb(
        "entities",
        "Count each npc, item or projectile, optionally in ,x,y,w,h.",
        entities,
        {"kind": one_of(*SLOTS), "area?": any_area},
        positional("kind", "kind,area"),
    ),
    Verb(
        "find",
        "List each npc, item or projectile, optionally only ,id.",
        find,
        {"kind": one_of(*SLOTS), "content?": id_or_name, "area?": any_area, "details?": boolean},
        positional("kind", "kind,content"),
    ),
]
