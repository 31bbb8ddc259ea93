"""Chat, and the simulated mod's commands."""

from collections.abc import Callable
from typing import NamedTuple

from ..errors import NEEDS_GAME, Failed, Refused
from ..game import Game
from . import verb
from .verb import Call, Reply, Verb, whole, with_rows

BASE_CHAT_LINES = 25


class Command(NamedTuple):
    callers: list[str]
    usage: str
    run: Callable[[Game, list[str]], str]


COMMANDS = {
    "echo": Command(["Chat", "Console"], "/echo <words>", lambda _, words: " ".join(words)),
    "where": Command(["Chat"], "/where", lambda game, _: f"{game.player.x},{game.player.y}"),
}


def _caller(game: Game) -> str:
    return "Chat" if game.character else "Console"


def _run(game: Game, line: str) -> tuple[str, str]:
    """Returns the command's name, and what it printed."""
    if not game.character:
        # The game's console puts each line into lower case.
        line = line.lower()
    first, *words = line.split()
    name = first.removeprefix("/").lower()
    if name not in COMMANDS:
        known = " and ".join(COMMANDS)
        raise Failed(f'{NEEDS_GAME}the simulator has the commands {known}, but not "{name}"')
    if _caller(game) not in COMMANDS[name].callers:
        raise Refused(f'"{name}" is typed in chat; send it to a client')
    return name, COMMANDS[name].run(game, words)


def command(call: Call, line: str) -> Reply:
    name, printed = _run(call.game, line)
    return Reply(f'OK: "{name}" printed 1 line(s)\n{printed}', {"lines": [printed]})


def commandlist(call: Call) -> Reply:
    rows = [{"name": name, "callers": c.callers, "usage": c.usage} for name, c in COMMANDS.items()]
    lines = [f"{name} [{', '.join(c.callers)}] {c.usage}" for name, c in COMMANDS.items()]
    heading = f"OK: {len(rows)} command(s), for a {_caller(call.game)} caller"
    return Reply(with_rows(heading, lines), {"rows": rows})


def chat(call: Call, since: int = 0) -> Reply:
    lines, missed = call.game.chat.after(since)
    newest = lines[-BASE_CHAT_LINES:]
    text = "\n".join([f"OK: {len(newest)} line(s)", *newest])
    return Reply(text, {"lines": lines, "next": call.game.chat.count, "missed": missed})


def say(call: Call, text: str) -> Reply:
    game = call.game
    if not text.startswith("/"):
        game.say(text)
        if not game.character:
            game.log.write(f"<Server> {' '.join(text.splitlines())}", logger="TmlRun")
    elif game.character:
        _, printed = _run(game, text)
        game.show(printed)
    else:
        raise Refused("a server has no chat box; use `command`, or have a client say it")
    return Reply("OK: said")


VERBS = [
    Verb(
        "command",
        "Run a mod's command line.",
        command,
        {"line": verb.text},
        lambda argument: {"line": argument},
    ),
    Verb("commandlist", "List the mods' commands.", commandlist),
    Verb("chat", "List the newest lines of chat.", chat, {"since?": whole(0)}, side="client"),
    Verb("say", "Say some text.", say, {"text": verb.text}, lambda argument: {"text": argument}),
]
