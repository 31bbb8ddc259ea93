"""The playing verbs that are plain state. The others say that they need the real game."""

from collections.abc import Callable, Mapping
from typing import Literal

from .. import content
from ..errors import NEEDS_GAME, Failed, Refused
from ..world import PLAYER_LIFE, Area
from .reads import motion
from .verb import Call, Check, Reply, Verb, boolean, position, text, whole, wrong

# Those in one group share a flag in the game.
BOSSES = [
    names.split("+")
    for names in (
        *("KingSlime", "EyeofCthulhu", "EaterofWorldsHead+BrainofCthulhu", "QueenBee"),
        *("SkeletronHead", "Deerclops", "QueenSlimeBoss", "TheDestroyer", "Retinazer+Spazmatism"),
        *("SkeletronPrime", "Plantera", "Golem", "DukeFishron", "HallowBoss", "CultistBoss"),
        "MoonLordCore",
    )
]
UNMODELLED = (
    *("saved", "chests", "crafting", "loot", "shop", "info", "place", "break", "liquid", "strike"),
    *("kill", "equip", "buff", "set_player", "hurt", "die", "press", "use", "interact", "click"),
    *("held", "release", "open", "drop", "reenter"),
)


def world(call: Call) -> Reply:
    game, state, sky = call.game, call.game.world, call.game.world.sky
    clock = {"tick": game.tick, "day": sky.day, "time": sky.time, "clock": game.clock_runs}
    progress = {"hardmode": state.hardmode, "blood_moon": sky.blood_moon, "downed": state.downed}
    rest = {"raining": sky.raining, "natural_spawns": False}
    return Reply(data={"name": state.name, "spawn": state.spawn, **clock, **progress, **rest})


def player(call: Call, name: str | None = None) -> Reply:
    game, online = call.game, {each.name: each for each in call.game.players.values()}
    if name is None and not game.character and len(online) != 1:
        raise Refused(f"a server has no player of its own, and {len(online)} are online; name one")
    name = name or (game.player.name if game.character else next(iter(online)))
    if name not in online:
        raise Refused(f'there is no player "{name}"; online are {", ".join(online) or "none"}')
    life = {"life": PLAYER_LIFE, "life_max": PLAYER_LIFE, "dead": False}
    data = {"name": name, "tile": online[name].centre, **life, **motion(online[name])}
    if game.character and game.character.name == name:
        data["inventory"] = [
            {"slot": slot, "id": item, "stack": stack, "prefix": ""}
            | {"name": content.name("item", item)}
            | {"display_name": content.display_name("item", item)}
            for slot, (item, stack) in enumerate(game.character.inventory)
        ]
    return Reply(data=data)


def tile(call: Call, at: list[int]) -> Reply:
    x, y = at
    call.inside_world(Area(x, y, 1, 1))
    found = call.game.world.tile(x, y)
    named = (-1, "") if found is None else (found, content.name("tile", found))
    dry = {"liquid": "none", "liquid_amount": 0, "entity": None}
    return Reply(data={"empty": found is None, "id": named[0], "name": named[1], **dry})


def arena(call: Call, width: int, height: int) -> Reply:
    x, y = call.game.world.spawn
    room = call.inside_world(Area(x - width // 2, y - height, width, height))
    call.game.change(area=room, tile=None)
    call.game.change(area=Area(room.x, y, width, 1), tile=content.STONE)
    return Reply(data={"area": room, "blocked": 0})


def set_world(call: Call, clock: bool | None = None, **rest: object) -> Reply:
    game, state = call.game, call.game.world
    if rest and not game.owns_world:
        raise Refused("a multiplayer client can set only its clock; ask the server")
    if rest.get("natural_spawns"):
        raise Failed(f"{NEEDS_GAME}nothing spawns by itself in the simulator")
    if rest.get("blood_moon") and state.sky.day:
        raise Refused("a blood moon needs night; set the time to dusk or midnight first")
    game.clock_runs = game.clock_runs if clock is None else clock
    if game.owns_world:
        game.change_sky(blood_moon=rest.get("blood_moon", state.sky.blood_moon))
        game.change(**{key: rest.get(key, vars(state)[key]) for key in ("hardmode", "downed")})
    return Reply()


def seed(call: Call, seed: int) -> Reply:
    """Nothing here is random, so every seed repeats."""
    return Reply()


def speed(call: Call, times: int) -> Reply:
    _require_managed(call, "speed")
    if times > 1 and call.game.players:
        raise Refused("only a server with no client can be fast-forwarded; launch it as server")
    call.game.speed = times
    return Reply()


def clear_inventory(call: Call) -> Reply:
    assert call.game.character
    call.game.character.inventory.clear()
    return Reply()


def reset(call: Call) -> Reply:
    _require_managed(call, "reset")
    call.game.reset()
    return Reply()


def _require_managed(call: Call, verb: str) -> None:
    if not call.game.flags.managed:
        raise Refused(f"{verb} is served only by a responder that manages the game; use -tmlrun")


def _bosses(name: str, value: object) -> list[str]:
    known = [boss for group in BOSSES for boss in group]
    if not isinstance(value, list) or any(boss not in known for boss in value):
        raise wrong(name, value, f"a list from {', '.join(known)}")
    return [boss for group in BOSSES if set(group) & set(value) for boss in group]


def _verb(
    run: Callable[..., Reply],
    summary: str,
    fields: Mapping[str, Check],
    side: Literal["any", "server", "client"] = "any",
) -> Verb:
    mutates = run not in (world, player, tile)
    return Verb(run.__name__, summary, run, fields, side=side, mutates=mutates, json_only=True)


_SWITCHES = dict.fromkeys(("hardmode?", "blood_moon?", "natural_spawns?", "clock?"), boolean)
VERBS = [
    _verb(world, "Report the clock, the weather and progress.", {}),
    _verb(player, "Report a player.", {"name?": text}),
    _verb(tile, "Report one tile.", {"at": position}),
    _verb(arena, "Clear a floor.", {"width": whole(1, 400), "height": whole(3, 100)}, "server"),
    _verb(set_world, "Set progress and the clock.", _SWITCHES | {"downed?": _bosses}),
    _verb(seed, "Seed the random numbers.", {"seed": whole(0, 2**31 - 1)}),
    _verb(speed, "Fast-forward an empty server.", {"times": whole(1, 256)}, "server"),
    _verb(clear_inventory, "Empty the inventory.", {}, "client"),
    _verb(reset, "Put the scene and the player back as at launch.", {}),
    *(
        Verb(name, "Needs the real game.", Reply, json_only=True, unmodelled=True)
        for name in UNMODELLED
    ),
]
