"""Start a side, and run it at 60 frames a second."""

import signal
import sys
import time
import traceback

from . import lifeline
from .client import Client
from .errors import NEEDS_GAME, Fatal
from .flags import Flags
from .game import Game, SinglePlayer
from .log import Log
from .responder import BaseResponder, Responder
from .server import Server

FRAME_SECONDS = 1 / 60


def main(arguments: list[str]) -> int:
    flags = Flags(arguments)
    log = Log("server" if "server" in flags else "client")
    log.write("Starting a simulated tModLoader")
    log.write(f"Launch Parameters: {' '.join(arguments)}")
    try:
        _run(flags, log)
    except (Fatal, OSError) as error:
        reason = str(error)
    except Exception:
        reason = f"Main engine crash\n{traceback.format_exc().rstrip()}"
    else:
        return 0
    log.write(reason, "FATAL")
    print(reason, file=sys.stderr)
    return 1


def _run(flags: Flags, log: Log) -> None:
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        if "server" in flags:
            signal.signal(number, lambda received, _: stop_signals.append(received))
        else:
            signal.signal(number, signal.SIG_DFL)
    if runner := flags.number("tmlrunpid", 0, range(1, 2**31)):
        lifeline.end_with(runner, log)
    game = _start(flags, log)
    tasks = (BaseResponder(game) if "simbase" in flags else Responder(game)).tasks()
    due = time.monotonic()
    while not stop_signals:
        game.frame()
        for task in tasks:
            next(task)
        now = time.monotonic()
        due = max(due + FRAME_SECONDS, now)
        time.sleep(due - now)
    game.save()


def _start(flags: Flags, log: Log) -> Game:
    if "build" in flags:
        raise Fatal(f"{NEEDS_GAME}the simulator can't build a mod")
    log.write(f"Saves Are Located At: {flags.save_dir}")
    log.write(f"Adding Content: {flags.mod} v1.0")
    log.write("Mod Load Completed in 0ms")
    if "server" in flags:
        return Server(flags, log)
    if "skipselect" in flags and "join" not in flags:
        return SinglePlayer(flags, log)
    return Client(flags, log)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
