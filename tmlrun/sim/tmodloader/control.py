"""This module handles the verbs that steer the process, run commands, chat and inject faults."""

import os
import sys
import threading
from collections.abc import Callable
from typing import NamedTuple

from tmlrun.games.tmodloader.protocol.verbs import Field, Verb

from . import saves
from .calls import Call, Reply, refuse_value
from .errors import NEEDS_GAME, Failed, Fatal, Refused
from .game import Game, Thrown
from .reads import format_rows
from .world import Character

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


class Command(NamedTuple):
    """A `Command` is one of the simulated mod's commands. `run` returns what it prints."""

    callers: list[str]
    usage: str
    run: Callable[[Game, list[str]], str]


COMMANDS = {
    "echo": Command(["Chat", "Console"], "/echo <words>", lambda _, words: " ".join(words)),
    "where": Command(["Chat"], "/where", lambda game, _: f"{game.player.x},{game.player.y}"),
}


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


def handle_tick(call: Call, until: int) -> Reply:
    """Answers once the game has reached a tick, or after 250 ms."""
    return Reply(wait=(lambda: call.game.tick >= until, TICK_WAIT_SECONDS))


def handle_barrier(call: Call) -> Reply:
    """Answers with nothing, since the dispatcher has already waited for the barrier."""
    return Reply()


def handle_events(call: Call, since: int) -> Reply:
    """Lists the events after the one with that id."""
    rows, missed = call.game.events.entries_after(since)
    return Reply(data={"rows": rows, "missed": missed, "types": EVENT_TYPES})


def handle_exceptions(call: Call) -> Reply:
    """Lists the exceptions that were thrown, each with its count."""
    rows = [thrown._asdict() | {"count": count} for thrown, count in call.game.exceptions.items()]
    return Reply(data={"rows": rows})


def handle_quit(call: Call, save: bool) -> Reply:
    """Saves if asked to, and ends the process once the reply is written."""
    if save:
        call.game.save()
    return Reply(afterwards=sys.exit)


def handle_makeplayer(call: Call, name: str, journey: bool) -> Reply:
    """Writes the file of a new character, and refuses to replace one."""
    if name != name.strip() or min(name) < " ":
        raise refuse_value("name", name, "one line, without outer spaces")
    characters = saves.characters(call.game.flags.save_dir)
    path = characters.path_for(name)
    if path.exists():
        raise Refused(f"{path} exists; choose another name")
    characters.write(path, Character(name, journey))
    return Reply(data={"path": str(path)})


def handle_command(call: Call, line: str) -> Reply:
    """Runs one of the simulated mod's commands, and answers with what it printed."""
    name, printed = _run_command(call.game, line)
    return Reply(f'OK: "{name}" printed 1 line(s)\n{printed}', {"lines": [printed]})


def handle_commandlist(call: Call) -> Reply:
    """Lists the simulated mod's commands."""
    rows = [{"name": name, "callers": c.callers, "usage": c.usage} for name, c in COMMANDS.items()]
    lines = [f"{name} [{', '.join(c.callers)}] {c.usage}" for name, c in COMMANDS.items()]
    heading = f"OK: {len(rows)} command(s), for a {_caller_type(call.game)} caller"
    return Reply(format_rows(heading, lines), {"rows": rows})


def handle_say(call: Call, text: str) -> Reply:
    """Sends a line to chat or, if it starts with /, runs it as a command."""
    game = call.game
    if not text.startswith("/"):
        game.say(text)
        if not game.character:
            game.log.write(f"<Server> {' '.join(text.splitlines())}", logger="TmlRun")
    elif game.character:
        _, printed = _run_command(game, text)
        game.show_in_chat(printed)
    else:
        raise Refused("a server has no chat box; use `command`, or have a client say it")
    return Reply("OK: said")


def _caller_type(game: Game) -> str:
    """Returns where this side's commands are typed: in chat, or on a server's console."""
    return "Chat" if game.character else "Console"


def _run_command(game: Game, line: str) -> tuple[str, str]:
    """Runs a command line, and returns the command's name and what it printed."""
    if not game.character:
        # The game's console puts each line into lower case.
        line = line.lower()
    first, *words = line.split()
    name = first.removeprefix("/").lower()
    if name not in COMMANDS:
        known = " and ".join(COMMANDS)
        raise Failed(f'{NEEDS_GAME}the simulator has the commands {known}, but not "{name}"')
    if _caller_type(game) not in COMMANDS[name].callers:
        raise Refused(f'"{name}" is typed in chat; send it to a client')
    return name, COMMANDS[name].run(game, words)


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
            call.faults.late_seconds = number / 1000
        case "error":
            call.game.log.write('This record is the fault "error"', "ERROR", call.game.flags.mod)
        case "throw":
            _simulate_caught_exception(call.game)
        case "refuse":
            call.faults.refusals = 1 if number is None else number
    return Reply(f"OK: fault {kind}")


def _simulate_caught_exception(game: Game) -> None:
    """Counts an exception of the mod's and, as the game does, logs it only the first time."""
    mod = game.flags.mod
    stack = (
        f"   at {mod}.Content.Gremlin.AI() in {mod}/Content/Gremlin.cs:line 17\n"
        "   at Terraria.ModLoader.NPCLoader.NPCAI(NPC npc)"
    )
    thrown = Thrown("System.InvalidOperationException", 'the fault "throw"', stack, mod)
    if thrown not in game.exceptions:
        game.log.write(f"{CAUGHT_HEADER}\n{thrown.type}: {thrown.message}\n{stack}", "WARN")
    game.exceptions[thrown] += 1
    game.record_event("exception", exception=thrown.type, message=thrown.message, mod=mod)
