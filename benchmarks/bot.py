"""What a bot's boss fight costs the real server: python benchmarks/bot.py INSTALL [WORLD]

Two servers load the default world, or the .wld file WORLD. One stays empty; in the other a bot
fights the Eye of Cthulhu. They are fast-forwarded in turns, and compared by processor time, which
other work on the machine disturbs less than the clock.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import show
from tests.conformance.installs import ResponderInRealServer
from tests.conformance.raw import Games
from tests.real_game import VARIABLE, RealGame

BOSS = "EyeofCthulhu"
TICKS = 2000
# .NET compiles a method again once it has run often, so a new process is several times slower.
WARM_UP_ROUNDS, ROUNDS = 15, 15


def start_server(games, *flags):
    server = games.server(*flags).ready()
    server.call("arena")
    # The boss leaves at dawn.
    server.call("time", to="midnight")
    server.call("set_world", clock=False)
    return server


def add_bot(server):
    server.call("makeplayer", name="Tester")
    server.call("join_bot", character="Tester")
    server.call("set_player", god=True)
    server.call("give", item="Minishark")
    server.call("give", item="EndlessMusketPouch")


def measure_tick(server):
    """Returns the microseconds of processor time that a tick takes, on all of its threads."""
    process = psutil.Process(server.process.pid)

    def read_clocks():
        tick = server.call("tick")["now"]["tick"]
        times = process.cpu_times()
        return tick, times.user + times.system

    server.call("speed", times=256)
    first_tick, first_seconds = tick, seconds = read_clocks()
    while tick < first_tick + TICKS:
        time.sleep(0.1)
        tick, seconds = read_clocks()
    server.call("speed", times=1)
    return (seconds - first_seconds) / (tick - first_tick) * 1e6


def measure_fighting_tick(server, hold):
    """Returns the same for a fight with a new boss, which must last for the whole time."""
    server.call("spawn", npc=BOSS)
    server.call("fight", hold=hold, npc=BOSS, item="Minishark")
    microseconds = measure_tick(server)
    rows = server.call("find", kind="npc")["rows"]
    [boss] = (row for row in rows if row["name"] == BOSS)
    assert boss["life"] < boss["life_max"], "the bot never hit the boss"
    server.call("release", hold=hold)
    server.call("despawn", npc="all")
    return microseconds


def main(install_folder, world=None):
    os.environ[VARIABLE] = install_folder
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        game = RealGame(folder)
        if world:
            game.world = Path(world)
        install = ResponderInRealServer()
        install.mods = (install.mod,)
        install.set_up(folder, game)
        with Games(install, folder / "empty") as one, Games(install, folder / "bot") as other:
            empty, with_bot = start_server(one), start_server(other, "-tmlrunbot")
            add_bot(with_bot)
            pairs = [
                (measure_tick(empty), measure_fighting_tick(with_bot, hold=number + 1))
                for number in range(WARM_UP_ROUNDS + ROUNDS)
            ][WARM_UP_ROUNDS:]
    ratios = [fighting / idle for idle, fighting in pairs]
    idle, fighting = map(statistics.median, zip(*pairs, strict=True))
    spread = f"{min(ratios):.2f}× to {max(ratios):.2f}× in {ROUNDS} rounds"
    detail = f"{fighting:.0f} µs beside {idle:.0f} µs; {spread}"
    what = "a tick with a bot and a boss, over an empty one"
    show(what, statistics.median(ratios), 1.6, detail=detail)


if __name__ == "__main__":
    main(*sys.argv[1:])
