"""tmlrun beside tmodloader-mcp's client, on one responder: python benchmarks/peer.py

TMLRUN_PEER_PYTHON names a Python 3.12 that has tmodloader-mcp 0.6.3. The game is the stand-in,
which needs a .NET 8 SDK. tmlrun's times are those of recipe steps, with their reports.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import show_gain
from tests.responder.rig import Rig
from tests.standin.fixture import COMPANION

PLAYER = "Ann"
ROUNDS = 7
REQUESTS = 4
"""In each round, back to back."""
SCENARIO = [
    *("time:noon", "spawn:1,3", "find:npc,1"),
    *("give:8,5", "teleport:spawn", "diag", "shot:topleft"),
    "despawn:all",
]
ON_THE_SERVER = ("time", "spawn", "find", "despawn", "players")
WORK = {
    "a request": (["players"] * REQUESTS, REQUESTS, 35),
    "the eight-request scenario": (SCENARIO, 1, 25),
}

PEER = """
import json, sys, time
from tmodloader_mcp import config
from tmodloader_mcp.session import Session

settings, port, player, on_the_server, rounds = json.load(sys.stdin)
session = Session(cfg=config.load(settings), mode="server_client", port=port, player=player)
times = []
for requests in rounds:
    started = time.perf_counter()
    for verb, _, argument in (request.partition(":") for request in requests):
        if verb == "diag":
            session.diag(server=False)
        elif verb == "shot":
            session.shot(argument)
        else:
            reply = session.ask(verb, argument=argument or None, server=verb in on_the_server)
            assert reply.ok, reply.text
    times.append((time.perf_counter() - started) * 1000)
print(json.dumps(times))
"""


def peer_times(python, settings, port, rounds):
    task = json.dumps([settings, port, PLAYER, ON_THE_SERVER, rounds])
    return json.loads(subprocess.check_output([python, "-c", PEER], input=task, text=True))


def our_times(folder, settings, rounds):
    recipe, out = folder / "recipe.yaml", folder / "out"
    recipe.write_text(json.dumps([{"repeat": 1, "steps": steps} for steps in rounds]))
    command = [sys.executable, "-m", "tmlrun", recipe, "--attach", "--out", out]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    [report] = out.glob("*/report.json")
    steps = json.loads(report.read_bytes())["steps"]
    for kind in dict.fromkeys(step["kind"] for step in steps if step["depth"]):
        times = (step["duration_ms"] for step in steps if step["kind"] == kind)
        print(f"  tmlrun's `{kind}`: {statistics.median(times):.1f} ms")
    return [step["duration_ms"] for step in steps if step["kind"] == "repeat"]


def main():
    python = os.environ.get("TMLRUN_PEER_PYTHON") or sys.exit(__doc__)
    # The first round warms up, and outlasts the wait before a world's first picture.
    rounds = [SCENARIO, *(steps for steps, _, _ in WORK.values() for _ in range(ROUNDS))]
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        server = rig.enable(COMPANION).server().ready()
        rig.new_client(server, PLAYER)
        settings = {
            "TMODLOADER_DIR": str(rig.game.folder),
            "TMODLOADER_SAVE_DIR": str(rig.save_dir),
            "TMODLOADER_MOD_SOURCE": str(rig.save_dir / "ModSources" / COMPANION),
        }
        theirs = peer_times(python, settings, server.port, rounds)
        ours = our_times(Path(folder), settings, rounds)
    for index, (name, (_, count, target)) in enumerate(WORK.items()):
        start = 1 + index * ROUNDS
        peer, own = (statistics.median(ms[start : start + ROUNDS]) / count for ms in (theirs, ours))
        show_gain(name, peer, own, target, "ms")


if __name__ == "__main__":
    main()
