"""This module starts one side of the game, and runs it at 60 frames a second."""

import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress

from .errors import NEEDS_GAME, Fatal
from .flags import Flags
from .game import Game, SinglePlayer
from .log import Log
from .network import Client, Server
from .responder import BaseProtocolResponder, Responder

FRAME_SECONDS = 1 / 60
LOCK_STEP_POLL_SECONDS = 0.0002
ATTENTIVE_SECONDS = 0.1


def main(arguments: list[str]) -> int:
    """Runs the game with these flags, logs any fatal error, and returns the exit code."""
    flags = Flags(arguments)
    log = Log("server" if "server" in flags else "client")
    log.write("Starting a simulated tModLoader")
    log.write(f"Launch Parameters: {' '.join(arguments)}")
    try:
        _run_game(flags, log)
        return 0
    except (Fatal, OSError) as error:
        reason = str(error)
    except Exception:
        reason = f"Main engine crash\n{traceback.format_exc().rstrip()}"
    log.write(reason, "FATAL")
    print(reason, file=sys.stderr)
    return 1


def _run_game(flags: Flags, log: Log) -> None:
    """Runs the game and its responder frame by frame, until a signal makes it save and stop."""
    stopping = threading.Event()
    # As in the game, a server saves on these signals, and a client just ends.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, (lambda *_: stopping.set()) if "server" in flags else signal.SIG_DFL)
    if runner := flags.whole_number("tmlrunpid", 0, range(1, 2**31)):
        # It watches from a thread, so that a hung game ends too.
        threading.Thread(target=_exit_with_process, args=(runner, log), daemon=True).start()
    game = _start_game(flags, log)
    responder = BaseProtocolResponder(game) if "simbase" in flags else Responder(game)
    tasks = responder.per_frame_tasks()
    due = time.monotonic()
    while not stopping.is_set():
        game.run_frame()
        for task in tasks:
            next(task)
        now = time.monotonic()
        due = max(due + FRAME_SECONDS, now)
        # In lock-step nothing waits for a frame, unless no request has come for a while.
        if game.is_lock_step and now - game.asked_at < ATTENTIVE_SECONDS:
            due = now + LOCK_STEP_POLL_SECONDS
        time.sleep(due - now)
    game.save()


def _exit_with_process(pid: int, log: Log) -> None:
    """Waits until another process has ended, and then ends this one without saving."""
    import psutil  # here, so that the game starts without waiting for it

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        # A killed process keeps its pid, as a zombie, until its parent reaps it.
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    log.write(f"Process {pid} is gone; ending without saving")
    os._exit(0)


def _start_game(flags: Flags, log: Log) -> Game:
    """Creates the server, singleplayer game or client that the flags ask for."""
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
