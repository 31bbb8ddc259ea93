"""What a second game gains a suite that mostly waits: python benchmarks/suites.py

It times the whole command on the simulator, starting the workers and the games included.
"""

import os
import tempfile
from pathlib import Path

from measure import TMLRUN, run, show_gain

TARGET = 1.8
RECIPE = """\
matrix: {case: [1, 2, 3, 4]}
steps:
  - launch: server
  - wait: 6s
  - assert: count(npc='Guide') == 1
"""


def seconds(folder: Path, *flags: str) -> float:
    command = [*TMLRUN, "waits.yaml", "--sim", *flags]
    environment = os.environ | {"TMLRUN_CACHE_DIR": str(folder / "cache")}
    return run(command, cwd=folder, env=environment)[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "waits.yaml").write_text("- launch: server\n", encoding="utf-8")
        # The first run makes the world that the others copy.
        seconds(folder)
        (folder / "waits.yaml").write_text(RECIPE, encoding="utf-8")
        one, two = seconds(folder, "-j", "1"), seconds(folder, "-j", "2")
    show_gain("-j 2", one, two, TARGET)


if __name__ == "__main__":
    main()
