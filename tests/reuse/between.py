"""Runs `suite` with --reuse, and does something just after its first scenario has finished.

The argument is a fault for the simulator, `kill`, `interrupt`, or `save`, which touches the world
while that scenario still runs.
"""

import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tmlrun.api.running import Request, load_cases, run_cases
from tmlrun.events import ScenarioFinished, StepFinished
from tmlrun.games.tmodloader.connection.discovery import discover
from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.host.install import Simulator
from tmlrun.runner.game import GameOptions

waiting = sys.argv[1:]


def listen(event):
    moment = StepFinished if waiting == ["save"] else ScenarioFinished
    if not (waiting and isinstance(event, moment)):
        return
    what, deadline = waiting.pop(), time.monotonic() + 30
    [world] = Path(tempfile.gettempdir()).glob("*/saves/Worlds/*.wld")
    if what == "save":
        os.utime(world, (0, 0))
    elif what == "kill":
        [game] = (each for each in psutil.Process().children() if "-server" in each.cmdline())
        game.kill()
    elif what == "interrupt":
        signal.raise_signal(signal.SIGINT)
    else:
        mailbox = Mailbox(world.parent.parent, Simulator(base=False).mod, lambda details: None)
        [server] = discover(mailbox, deadline)
        server.trigger("fault", what, deadline)


# With no spare game, the only one is the reused one.
options = GameOptions(sim=True)
request = Request([Path("suite")], options=options, out=Path("out"), reuse=True, overlap=False)
run_cases(request, load_cases(request), lambda results: {"the test": listen})
left = [path.name for path in Path(tempfile.gettempdir()).iterdir()]
sys.exit(f"left behind: {left}" if left else 0)
