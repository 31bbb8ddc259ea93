"""What --reuse gains 50 short scenarios with a 5 s start-up: python benchmarks/reuse.py

The game is the stand-in, which needs a .NET 8 SDK; its `dotnet` is a shell script that sleeps
first. Both whole commands are timed, which takes about six minutes.
"""

import json
import os
import shlex
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import TMLRUN, run, show_gain
from tests.standin.fixture import standin_install

TARGET = 10
SCENARIOS = 50
START_UP_SECONDS = 5
RECIPE = f"""\
matrix: {{case: {list(range(SCENARIOS))}}}
steps:
  - launch: server
  - assert: count(npc='Guide') == 1 and not diag.raining
  - weather:rain
  - spawn: Guide
  - assert: count(npc='Guide') == 2 and diag.raining
"""


def slow_down(dotnet: Path) -> None:
    """Replaces the install's link to a runtime, and leaves the runtime alone."""
    runtime = dotnet.resolve()
    dotnet.unlink()
    dotnet.mkdir()
    (dotnet / "shared").symlink_to(runtime / "shared")
    real = shlex.quote(str(runtime / "dotnet"))
    (dotnet / "dotnet").write_text(f'#!/bin/sh\nsleep {START_UP_SECONDS}\nexec {real} "$@"\n')
    (dotnet / "dotnet").chmod(0o755)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        game = standin_install(folder)
        slow_down(game.folder / "dotnet")
        (folder / "saves").mkdir()
        (folder / "short.yaml").write_text(RECIPE)
        own = {key: value for key, value in os.environ.items() if not key.startswith("TMODLOADER_")}
        environment = own | {
            "TMODLOADER_DIR": str(game.folder),
            "TMODLOADER_SAVE_DIR": str(folder / "saves"),
            "TMLRUN_CACHE_DIR": str(folder / "cache"),
            "TMLRUN_SEARCH": "0",
        }

        def seconds(*flags: str) -> float:
            command = [*TMLRUN, "short.yaml", "--out", "out", *flags]
            return run(command, cwd=folder, env=environment)[0]

        seconds("-k", "case=0]")  # builds the companion, and makes the world
        reused = seconds("--reuse", "--fail-on-flaky")
        passed = json.loads((folder / "out" / "summary.json").read_bytes())["counts"]["passed"]
        assert passed == SCENARIOS
        show_gain(f"{SCENARIOS} scenarios with --reuse", seconds(), reused, TARGET)


if __name__ == "__main__":
    main()
