"""How long the real server searches a large world: python benchmarks/searching.py INSTALL

The world is a blank one of 8400 by 2400 tiles, so it needs no generating. Most of it is stone, and
a search for that is the worst case: nearly every tile matches.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import TMLRUN, show
from tmlrun.games.tmodloader.formats import blank_world

CHECKS = [
    "count(tile='SnowBlock') == 1600",
    "count(tile='Stone', wall='none', liquid='none') == 8400 * 2040",
    "find(tile='Stone', near=[8399, 2399], limit=1000) | length == 1000",
    "landmark('snow').area == [8000, 100, 40, 40]",
]


def main(install):
    blank_world.WIDTH, blank_world.HEIGHT = 8400, 2400
    steps = [
        {"launch": {"mode": "server", "world": "Large.wld", "speed": "max"}},
        {"settile": {"tile": "SnowBlock", "area": [8000, 100, 40, 40]}},
        *({"assert": check} for check in CHECKS),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "Large.wld").write_bytes(blank_world.blank_world("Large", 0, crimson=False))
        (folder / "search.yaml").write_text(json.dumps(steps), encoding="utf-8")
        env = os.environ | {"TMODLOADER_DIR": str(Path(install).resolve())}
        subprocess.run([*TMLRUN, "search.yaml", "--out", "out"], cwd=folder, env=env, check=True)
        [report] = folder.glob("out/*/report.json")
        timed = json.loads(report.read_bytes())["steps"][-len(CHECKS) :]
    for check, step in zip(CHECKS, timed, strict=True):
        show(check, step["duration_ms"] / 1000, 1, " s")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
