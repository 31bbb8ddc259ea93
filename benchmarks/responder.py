"""What the C# responder costs the game: python benchmarks/responder.py [REQUESTS]

It runs in the stand-in, which needs a .NET 8 SDK. The responder's code and file access are real;
the game around it is not.
"""

import os
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.responder.rig import Rig
from tests.standin.fixture import COMPANION

FRAME_MS = 1000 / 60
IDLE_FRAMES = 600
MIX = [
    "players",
    'spawn:{"npc":"Zombie"}',
    'find:{"kind":"npc"}',
    "despawn:all",
    "time:teatime",
    "tick:{}",
    "command:echo hello",
    'diag:{"barrier":true}',
]


def meter(side, line):
    return side.call("command", line=f"meter {line}")["lines"]


def idle_cost(sides):
    for side in sides.values():
        meter(side, f"start {IDLE_FRAMES}")
    time.sleep(IDLE_FRAMES * FRAME_MS / 1000 + 1)
    for name, side in sides.items():
        sums = side.wait(lambda side=side: meter(side, "read")[0], "the meter").split()
        ms, allocated = (float(total) / IDLE_FRAMES for total in sums)
        print(f"idle frame, {name}: {ms / FRAME_MS:.2%} of 16.7 ms, {allocated:.0f} bytes")


def frames_per_request(side, count=300):
    ticks = [side.call("tick")["now"]["tick"] for _ in range(count + 1)]
    return statistics.mean(later - earlier for earlier, later in pairwise(ticks))


def hurry(side, request):
    """Like `ask`, but without sleeping between looks."""
    side.reply_file.unlink(missing_ok=True)
    side.put(request)
    deadline = time.monotonic() + 30
    while not os.access(side.reply_file, os.F_OK):
        assert time.monotonic() < deadline, f"no reply to {request}"


def memory(server, requests):
    def heap_after(count):
        for number in range(count):
            hurry(server, MIX[number % len(MIX)])
        return int(meter(server, "heap")[0])

    # The event ring fills first, and is meant to.
    heaps = [heap_after(2_000 * len(MIX)), *(heap_after(requests // 4) for _ in range(4))]
    print(f"live heap at each quarter of {requests:,} requests, KB:", *(h // 1024 for h in heaps))
    print(f"end / start: {heaps[-1] / heaps[0]:.4f}")


def main(requests):
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        server = rig.enable(COMPANION, "Sample", "FrameMeter").server().ready()
        sides = {"server": server, "client": rig.new_client(server, "Ann")}
        for name, side in sides.items():
            print(f"back-to-back requests, {name}: {frames_per_request(side):.2f} frames each")
        idle_cost(sides)
        for side in reversed(sides.values()):
            side.quit(save=False)
        memory(rig.server("-standinfast").ready(), requests)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
