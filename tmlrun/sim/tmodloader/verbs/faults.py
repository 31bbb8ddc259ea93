"""The simulator's own verb, which makes it go wrong as a game does."""

import sys
import time
from collections.abc import Callable

from ..errors import Fatal, Refused
from ..game import Thrown
from .verb import Call, Reply, Verb, one_of, positional, whole

DYING_TICKS = 5
CAUGHT_HEADER = "Stillschweigend abgefangene Ausnahme: "  # the game translates it


def _crash(call: Call, _: int | None) -> None:
    raise Fatal('Main engine crash\nSystem.InvalidOperationException: the fault "crash"')


def _die(call: Call, _: int | None) -> None:
    call.game.after(DYING_TICKS, lambda: sys.exit(1))


def _hang(milliseconds: int | None) -> None:
    while milliseconds is None:
        time.sleep(60)
    time.sleep(milliseconds / 1000)


def _pause(call: Call, _: int | None) -> None:
    call.game.paused = True


def _late(call: Call, milliseconds: int | None) -> None:
    if milliseconds is None:
        raise Refused('"late" needs milliseconds, as in late,500')
    call.faults.late_seconds = milliseconds / 1000


def _error(call: Call, _: int | None) -> None:
    call.game.log.write('This record is the fault "error"', "ERROR", call.game.flags.mod)


def _throw(call: Call, _: int | None) -> None:
    game, mod = call.game, call.game.flags.mod
    stack = (
        f"   at {mod}.Content.Gremlin.AI() in {mod}/Content/Gremlin.cs:line 17\n"
        "   at Terraria.ModLoader.NPCLoader.NPCAI(NPC npc)"
    )
    thrown = Thrown("System.InvalidOperationException", 'the fault "throw"', stack, mod)
    if thrown not in game.exceptions:
        game.log.write(f"{CAUGHT_HEADER}\n{thrown.type}: {thrown.message}\n{stack}", "WARN")
    game.exceptions[thrown] += 1
    game.record("exception", exception=thrown.type, message=thrown.message, mod=mod)


def _refuse(call: Call, count: int | None) -> None:
    call.faults.refusals = 1 if count is None else count


FAULTS: dict[str, Callable[[Call, int | None], None]] = {
    "crash": _crash,
    "die": _die,
    "pause": _pause,
    "late": _late,
    "error": _error,
    "throw": _throw,
    "refuse": _refuse,
}
TAKE_A_NUMBER = ("hang", "late", "refuse")


def fault(call: Call, kind: str, number: int | None = None) -> Reply:
    if number is not None and kind not in TAKE_A_NUMBER:
        raise Refused(f'"{kind}" takes no number; only {", ".join(TAKE_A_NUMBER)} do')
    if kind == "hang":
        return Reply("OK: fault hang", afterwards=lambda: _hang(number))
    FAULTS[kind](call, number)
    return Reply(f"OK: fault {kind}")


VERBS = [
    Verb(
        "fault",
        "Go wrong: crash, die, hang[,ms], pause, late,ms, error, throw or refuse[,count].",
        fault,
        {"kind": one_of("hang", *FAULTS), "number?": whole(0, 2**31)},
        positional("kind", "kind,number"),
    )
]
