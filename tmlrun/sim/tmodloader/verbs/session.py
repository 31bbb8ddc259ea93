"""The verbs that tmlrun's responder adds."""

import os
import sys

from .. import saves
from ..errors import Refused
from ..world import Character
from .verb import Call, Reply, Verb, boolean, text, whole, wrong

GAME_VERSION = "1.4.4.9"
TICK_WAIT_SECONDS = 0.25
NAME_LIMIT = 20
EVENT_TYPES = [
    *("npc_spawned", "npc_killed", "npc_hit", "item_dropped", "projectile_spawned"),
    *("player_hurt", "player_died", "player_joined", "player_left"),
    *("chat", "day", "night", "exception"),
]


def loaded(call: Call) -> Reply:
    game, world, character = call.game, call.game.world, call.game.character
    return Reply(
        data={
            "side": game.side,
            "address": game.address,
            "pid": os.getpid(),
            "simulated": True,
            "game_version": GAME_VERSION,
            "save_dir": str(game.flags.save_dir),
            "mods": [{"name": game.flags.mod, "version": "1.0"}],
            "world": {
                "name": world.name,
                "path": game.world_path and str(game.world_path),
                "width": world.width,
                "height": world.height,
                "spawn": world.spawn,
            },
            "player": character and {"name": character.name, "path": str(game.character_path)},
            "degraded": [],
        }
    )


def tick(call: Call, until: int = 0) -> Reply:
    return Reply(wait=(lambda: call.game.tick >= until, TICK_WAIT_SECONDS))


def events(call: Call, since: int = 0) -> Reply:
    rows, missed = call.game.events.after(since)
    return Reply(data={"rows": rows, "missed": missed, "types": EVENT_TYPES})


def exceptions(call: Call) -> Reply:
    rows = [thrown._asdict() | {"count": count} for thrown, count in call.game.exceptions.items()]
    return Reply(data={"rows": rows})


def quit_game(call: Call, save: bool) -> Reply:
    if save:
        call.game.save()
    return Reply(afterwards=sys.exit)


def makeplayer(call: Call, name: str, journey: bool = False) -> Reply:
    if len(name) > NAME_LIMIT or name != name.strip() or min(name) < " ":
        raise wrong(
            "name", name, f"one line of up to {NAME_LIMIT} characters, without outer spaces"
        )
    characters = saves.characters(call.game.flags.save_dir)
    path = characters.path_for(name)
    if path.exists():
        raise Refused(f"{path} exists; choose another name")
    characters.write(path, Character(name, journey))
    return Reply(data={"path": str(path)})


VERBS = [
    Verb("loaded", "Say which mods, world and character are loaded.", loaded, json_only=True),
    Verb("tick", "Wait for a tick.", tick, {"until?": whole(0)}, json_only=True),
    Verb("barrier", "Wait for the other sides' changes.", lambda _: Reply(), json_only=True),
    Verb("events", "List what has happened.", events, {"since?": whole(0)}, json_only=True),
    Verb("exceptions", "List what mods have thrown.", exceptions, json_only=True),
]
MANAGED_VERBS = [
    Verb("quit", "End the game, saving or not.", quit_game, {"save": boolean}, json_only=True),
    Verb(
        "makeplayer",
        "Make a new character.",
        makeplayer,
        {"name": text, "journey?": boolean},
        side="server",
        json_only=True,
    ),
]
