"""What `tmlrun check` costs: python benchmarks/checking.py"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

CHECK = [sys.executable, "-m", "tmlrun", "check"]
LIBRARIES = """
import click, jinja2, pydantic, ruamel.yaml
class Step(pydantic.BaseModel):
    name: str
"""
# Each differs in its expressions, so that no cache does the work.
RECIPE = """
name: Wave {number}
vars: {{size: 5}}
steps:
  - snapshot
  - launch
  - time:noon
  - spawn: {{npc: BlueSlime, count: "{{{{ size }}}}"}}
  - wait_until: count(npc='BlueSlime') >= size or diag.world_width > {number}
  - shot: full
  - assert: diag.day and diag.world_width != {number}
  - restore
"""


def seconds(command):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def best_of(rounds, *commands):
    """They take turns, so that a busy machine slows them alike."""
    times = [[seconds(command) for command in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def peak_megabytes(command):
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    return peak / 1e6


def checking(root, count):
    folder = root / str(count)
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.yaml").write_text(RECIPE.format(number=number), encoding="utf-8")
    return [*CHECK, folder]


def report(what, value, target):
    print(f"{what}: {value:.2f} (at most {target}: {'met' if value <= target else 'MISSED'})")
    return value <= target


def main():
    with tempfile.TemporaryDirectory() as scratch:
        one, hundred, thousand = (checking(Path(scratch), count) for count in (1, 100, 1000))
        libraries, single = best_of(7, [sys.executable, "-c", LIBRARIES], one)
        few, many = best_of(2, hundred, thousand)
        met = [
            report("one recipe, against importing the libraries", single / libraries, 2.5),
            report("1,000 recipes, against 100", many / few, 11),
            report("MB for 1,000 recipes", peak_megabytes(thousand), 150),
        ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
