"""A seeded campaign of faults, through the real command line and real processes. Linux only.

Each scenario knows its true verdict without asking tmlrun. The seed fixes the recipes and the
faults, but not the very instant at which one lands. A mod's faults and in-place runs use the stand-
in, and are left out without a .NET SDK. A full disk is a small tmpfs in a mount namespace of the
campaign's own, or where there can be none, a limit on the size of files.

With --install it plays each kind of a mod's fault once on that tModLoader's dedicated server, and
starts no client.

To try another copy of tmlrun, put it on PYTHONPATH.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from random import Random

from campaign import mods, restores, runs, suites
from campaign.trial import DAMAGED, FALSE_ALARM, FALSE_PASS, OTHER, STRAY, Trial, adopt_orphans

SHARES = {
    mods.mods_fault: 100,
    runs.calm: 3,
    runs.game_killed: 13,
    runs.game_hung: 5,
    runs.game_misbehaves: 7,
    runs.runner_killed: 11,
    runs.runner_interrupted: 12,
    runs.base_responder: 20,
    runs.two_runners: 3,
    runs.disk_full_in_a_run: 6,
    runs.in_place: 3,
    suites.overlapping_suite: 6,
    restores.restore_killed: 9,
    restores.disk_full_in_a_restore: 6,
    restores.two_restores: 2,
}
UNSHARE = ["unshare", "--map-root-user", "--mount"]
STAND_IN = Path(__file__).parent.parent / "tests" / "standin" / "install.py"


def may_mount():
    with tempfile.TemporaryDirectory() as folder:
        command = [*UNSHARE, "mount", "-t", "tmpfs", "tmpfs", folder]
        return shutil.which("unshare") and not subprocess.run(command, check=False).returncode


def make_saves(stock, name, step, *flags, **env):
    """Has tmlrun make a world and perhaps a character, and keeps them as a user's saves."""
    maker = Trial(stock / f"maker of {name}", stock, Random(0))
    maker.env |= {key: str(value) for key, value in env.items()}
    known = set(stock.glob("cache/*/*"))
    if maker.finish(maker.start_recipe([step], *flags)):
        sys.exit("\n".join(maker.story))
    for made in set(stock.glob("cache/saves-*/*/*/")):
        if made.parent not in known:
            shutil.copytree(made, stock / name / made.name, dirs_exist_ok=True)
    if env:
        (stock / name / "Mods").mkdir()
        (stock / name / "Mods" / "enabled.json").write_text('["Mine"]')
        (stock / name / "config.json").write_text('{"Language": "de-DE"}')


def make_stock(stock, kinds):
    """Makes the saves that scenarios start from."""
    make_saves(stock, "sim", "launch", "--sim")
    maker = Trial(stock / "maker", stock, Random(0))
    restores.write_saves(stock / "snapshotted", maker.random, restores.FILES)
    if maker.tmlrun("saves", "snapshot", restores.LABEL, "--save-dir", stock / "snapshotted"):
        sys.exit("\n".join(maker.story))
    on_the_stand_in = [kind for kind in (runs.in_place, mods.mods_fault) if kind in kinds]
    install = [sys.executable, STAND_IN, stock / "install"]
    if on_the_stand_in and subprocess.run(install, capture_output=True, check=False).returncode:
        print("a mod's faults and in-place runs are left out: the stand-in can't be installed")
        for kind in on_the_stand_in:
            kinds.remove(kind)
    elif on_the_stand_in:
        game = {"TMODLOADER_DIR": stock / "install"}
        make_saves(stock, "stand-in", "launch", **game)
        make_saves(stock, "with Faulty", "launch", TMODLOADER_MOD_SOURCE=mods.SOURCE, **game)


def run_one(root, options, kinds, number):
    random = Random(f"{options.seed}/{number}")
    trial = Trial(root / str(number), root / "stock", random, may_mount=options.mounts)
    if options.install:
        phase, way = mods.kinds_on_a_server()[number]
        name, kind = way, partial(mods.play, phase=phase, way=way, mode="server", patience="45s")
    else:
        [kind] = random.choices(kinds, [SHARES[each] for each in kinds])
        name = kind.__name__
    if options.install or kind is mods.mods_fault:
        trial.env["TMODLOADER_DIR"] = str(options.install or trial.stock / "install")
    try:
        kind(trial)
    finally:
        trial.end_strays()
        shutil.rmtree(trial.folder)
    if trial.findings or options.verbose:
        story = "\n".join(trial.story).replace("\n", "\n    ")
        print(f"scenario {number}, {name}: {trial.findings}\n    {story}", flush=True)
    return name, trial.must_fail, {what for what, _ in trial.findings}


def main():
    names = {kind.__name__: kind for kind in SHARES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the number of the first scenario")
    parser.add_argument("--kind", action="append", choices=names, help="only these")
    parser.add_argument("--jobs", type=int, default=4, help="at once; most of them wait")
    parser.add_argument("--install", type=Path, help="a real tModLoader, in place of the stand-in")
    parser.add_argument("--verbose", action="store_true", help="show every scenario's output")
    parser.add_argument("--mounts", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.mounts and may_mount():
        os.execvp("unshare", [*UNSHARE, sys.executable, *sys.argv, "--mounts"])
    # Under nohup or `&` these are ignored, and tmlrun would rightly inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    kinds, started = [names[name] for name in options.kind or names], time.monotonic()
    with tempfile.TemporaryDirectory(prefix="faults-") as root:
        stock = Path(root, "stock")
        numbers = range(options.first, options.first + options.count)
        if options.install:
            game = {"TMODLOADER_DIR": options.install, "TMODLOADER_MOD_SOURCE": mods.SOURCE}
            make_saves(stock, "with Faulty", {"launch": "server"}, **game)
            numbers = [number for number in numbers if number < len(mods.kinds_on_a_server())]
        else:
            make_stock(stock, kinds)
        with ProcessPoolExecutor(options.jobs, get_context("fork"), adopt_orphans) as pool:
            results = list(pool.map(partial(run_one, Path(root), options, kinds), numbers))
    for name, count in Counter(name for name, _, _ in results).most_common():
        failing = sum(must_fail for kind, must_fail, _ in results if kind == name)
        print(f"{name}: {count}, of which {failing} must not succeed")
    disk = "a tmpfs" if options.mounts else "a limit on file size"
    seconds, cpu = time.monotonic() - started, sum(os.times()[:4])
    print(f"{len(results)} scenarios, seed {options.seed}, {seconds:.0f} s, {cpu:.0f} s of CPU")
    print(f"a full disk was {disk}")
    found = Counter(what for _, _, findings in results for what in findings)
    for what in (FALSE_PASS, FALSE_ALARM, DAMAGED, STRAY):
        print(f"{what}: {found[what]} (target 0: {'MISSED' if found[what] else 'met'})")
    print(f"other findings, such as a wrong exit code or a traceback: {found[OTHER]}")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
