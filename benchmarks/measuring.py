"""How far `measure` distorts what it times: python benchmarks/measuring.py [ROUNDS]

It needs the real server, by TMODLOADER_DIR. One server in lock-step runs each scene with a plain
`wait`, before `measure` has made its detours, and then with `measure`.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import TMLRUN, run, show

TICKS = 1500
# At night zombies stay around the bot. The costly scene comes first, and so warms up the other.
SCENES = {
    "150 zombies": ["despawn: all", "spawn: {npc: Zombie, count: 150}"],
    "an empty world": ["despawn: all"],
}
WAYS = {"wait": f"wait: {TICKS} ticks", "measure": f"measure: {{for: {TICKS} ticks, warm_up: 0}}"}


def write_recipe(file, rounds):
    steps = ["launch: {mode: bot, world: blank, speed: max}", "set_player: {god: true}"]
    steps += ["time: midnight", "set_world: {clock: false}"]
    for way, step in WAYS.items():
        for scene, set_up in SCENES.items():
            # The first half of the rounds warms up.
            steps += [*set_up, *[f"{{{step}, name: {way} in {scene}}}"] * rounds * 2]
    file.write_text("".join(f"- {step}\n" for step in steps), encoding="utf-8")


def main(rounds=10):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_recipe(folder / "recipe.yaml", int(rounds))
        run([*TMLRUN, "recipe.yaml", "--out", "out"], cwd=folder)
        [report] = folder.glob("out/*/report.json")
        steps = json.loads(report.read_bytes())["steps"]
    for scene in SCENES:
        waits, measures = (
            [step for step in steps if step["label"] == f"{way} in {scene}"][int(rounds) :]
            for way in WAYS
        )
        plain, timed = (
            statistics.median(step["duration_ms"] for step in each) / TICKS
            for each in (waits, measures)
        )
        reported = statistics.median(step["result"]["ms"]["mean"] for step in measures)
        detail = f"{timed:.3f} ms beside {plain:.3f} ms"
        show(f"a measured tick over a plain one, {scene}", timed / plain, 1.15, detail=detail)
        detail = f"{reported:.3f} ms, {measures[-1]['result']['bytes']['mean']:.0f} bytes"
        show("  the reported mean over a plain tick", reported / plain, 1.1, detail=detail)


if __name__ == "__main__":
    main(*sys.argv[1:])
