"""What a second game gains a suite that mostly waits: python benchmarks/suites.py

It times the whole command on the simulator, starting the workers and the games included.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 1.8
RECIPE = """\
matrix: {case: [1, 2, 3, 4]}
steps:
  - launch: server
  - wait: 6s
  - assert: count(npc='Guide') == 1
"""


def seconds(folder: Path, *flags: str) -> float:
    command = [sys.executable, "-m", "tmlrun", "waits.yaml", "--sim", *flags]
    environment = os.environ | {"TMLRUN_CACHE_DIR": str(folder / "cache")}
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "waits.yaml").write_text("- launch: server\n", encoding="utf-8")
        # The first run makes the world that the others copy.
        seconds(folder)
        (folder / "waits.yaml").write_text(RECIPE, encoding="utf-8")
        one, two = seconds(folder, "-j", "1"), seconds(folder, "-j", "2")
    verdict = "met" if one / two >= TARGET else "MISSED"
    print(f"-j 1: {one:.1f} s; -j 2: {two:.1f} s")
    print(f"-j 2 is {one / two:.2f} times faster (target: at least {TARGET}): {verdict}")


if __name__ == "__main__":
    main()
