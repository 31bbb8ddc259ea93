"""What overlapping launches gain on the real server: python benchmarks/overlap.py INSTALL [SUITE…]

Each suite is timed as a whole command, with --no-overlap and with --overlap. The last one also
shows what a starting game takes from a scenario that runs flat out beside it.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from measure import TMLRUN, run, show, show_gain

LAUNCH = "steps:\n  - launch: {mode: server, world: blank}\n"
CHECK = "  - spawn: Zombie\n  - assert: count(npc='Zombie') == 1\n"
FLAT_OUT = "  - speed: max\n  - {wait: 60000 ticks, name: flat out}\n"
# Each has its number of scenarios, their steps, its flags, and the least gain.
SUITES = {
    "short": (9, LAUNCH + CHECK, [], 1.2),
    "long": (4, LAUNCH + CHECK + "  - wait: 8s\n", [], 1.25),
    "reused": (50, LAUNCH + CHECK, ["--reuse"], 0.9),
    "busy": (3, LAUNCH + FLAT_OUT + CHECK, [], 1.15),
}


def seconds_flat_out(out: Path) -> float:
    """Returns how long the first scenario's wait took, which began as the next game did."""
    first = json.loads((out / "summary.json").read_bytes())["scenarios"][0]
    steps = json.loads((out / first["folder"] / "report.json").read_bytes())["steps"]
    return next(step["duration_ms"] for step in steps if step["label"] == "flat out") / 1000


def main(install: str, *chosen: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {"TMODLOADER_DIR": install, "TMLRUN_SEARCH": "0"}

        def seconds(out: str, *flags: str) -> float:
            command = [*TMLRUN, "suite.yaml", "--out", out, *flags]
            return run(command, cwd=folder, env=environment)[0]

        (folder / "suite.yaml").write_text(LAUNCH, encoding="utf-8")
        seconds("first")  # builds the companion
        for suite in chosen or SUITES:
            count, steps, flags, least = SUITES[suite]
            recipe = f"matrix: {{case: {list(range(count))}}}\n{steps}"
            (folder / "suite.yaml").write_text(recipe, encoding="utf-8")
            plain = seconds("plain", "--no-overlap", *flags)
            overlapped = seconds("overlapped", "--overlap", *flags)
            show_gain(f"{count} {suite} scenarios", plain, overlapped, least)
            if suite == "busy":
                alone, beside = (seconds_flat_out(folder / out) for out in ("plain", "overlapped"))
                detail = f"{beside:.1f} s beside {alone:.1f} s"
                show("a wait at full speed while a game starts", beside / alone, 1.5, detail=detail)


if __name__ == "__main__":
    main(*sys.argv[1:])
