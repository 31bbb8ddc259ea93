"""What a sweep costs, and how that grows: python benchmarks/sweep.py INSTALL [MOD_SOURCE]

With MOD_SOURCE, it times a whole sweep of that mod, once built, without generating a world.
Without, it sweeps one of `--shards` parts of vanilla's content, and then a part four times as
large. `--shards 4` ends with all of it, which takes long. INSTALL is a real server.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import TMLRUN, show

TARGET_SECONDS = 45
TARGET_GROWTH = 1.25


def sweep(folder, environment, *flags):
    """Returns a sweep's seconds, the peak MB of tmlrun and of its largest game, and its summary."""
    command = [*TMLRUN, "sweep", *flags, "--skip-tag", "worldgen", "--out", "out"]
    started, own, game = time.perf_counter(), 0, 0
    process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            own = max(own, process.memory_info().rss)
            game = max([game, *(each.memory_info().rss for each in process.children(True))])
        time.sleep(0.25)
    if process.returncode not in (0, 1):
        sys.exit(f"{command} exited with {process.returncode}")
    summary = json.loads((folder / "out" / "summary.json").read_bytes())
    return time.perf_counter() - started, own / 2**20, game / 2**20, summary


def time_mod(folder, environment):
    sweep(folder, environment, "-k", " loads")  # builds the mods, and proves the bot
    for what, flags in (
        ("with its content cached", []),
        ("with -j 2", ["-j", "2"]),
        ("with the start that lists its content", []),
    ):
        if "lists" in what:
            shutil.rmtree(Path(environment["TMLRUN_CACHE_DIR"], "contents-1"))
        seconds, _, _, summary = sweep(folder, environment, *flags)
        detail = f"{summary['ran']} of {summary['total']} ran, {len(summary['findings'])} found"
        show(f"a sweep {what}", seconds, TARGET_SECONDS, " s", detail)


def measure_growth(folder, environment, shards):
    one = ["-k", "Terraria loads"]
    runs = (one, one, ["--shard", f"1/{shards}"], ["--shard", f"1/{shards // 4}"])
    # The first builds the companion, proves the bot and lists the content.
    _, base, small, large = (sweep(folder, environment, "Terraria", *flags) for flags in runs)
    few, many = (each[3]["total"] for each in (small, large))
    for index, what in enumerate(("seconds", "MB of tmlrun")):
        growth = (large[index] - base[index]) / (small[index] - base[index]) * few / many
        detail = f"{base[index]:.0f}, {small[index]:.0f} and {large[index]:.0f}"
        detail += f" for 1, {few} and {many} subjects"
        show(f"{what} for each further subject, among many", growth, TARGET_GROWTH, "×", detail)
    print(f"MB of the game: {base[2]:.0f}, {small[2]:.0f} and {large[2]:.0f}")
    print("findings:", [each["name"] for each in large[3]["findings"]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("install", type=Path)
    parser.add_argument("mod_source", type=Path, nargs="?")
    parser.add_argument("--shards", type=int, default=32)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "saves").mkdir()
        own = {key: value for key, value in os.environ.items() if not key.startswith("TMODLOADER_")}
        environment = own | {
            "TMLRUN_CACHE_DIR": str(folder / "cache"),
            "TMODLOADER_DIR": str(arguments.install.resolve()),
            "TMODLOADER_SAVE_DIR": str(folder / "saves"),
            "TMLRUN_SEARCH": "0",
        }
        if arguments.mod_source:
            environment["TMODLOADER_MOD_SOURCE"] = str(arguments.mod_source.resolve())
            time_mod(folder, environment)
        else:
            measure_growth(folder, environment, arguments.shards)


if __name__ == "__main__":
    main()
