"""The runner on the simulator: the cost of a request, of waiting, of a whole run, of many steps."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from measure import TMLRUN, against_baseline, run, show

SMOKE = Path(__file__).resolve().parent.parent / "recipes" / "smoke.yaml"
FRAME_MS = 1000 / 60
BASE_CLIENT_MS = 1000 / 6


def command(text, flag="--sim"):
    Path("recipe.yaml").write_text(text, encoding="utf-8")
    return [*TMLRUN, "recipe.yaml", flag, "--out", "out"]


def loop(mode, times, step):
    return f"- launch: {mode}\n- repeat: {times}\n  steps:\n    - {step}\n"


def ms_for_each_pass(mode, times, step, flag):
    run(command(loop(mode, times, step), flag))
    steps = json.loads(Path("out/recipe/report.json").read_bytes())["steps"]
    return steps[1]["duration_ms"] / times


def requests():
    ours = ms_for_each_pass("server", 300, "assert: count(npc='Guide') == 1", "--sim")
    show("a request, back to back", ours / FRAME_MS, 1.2, " frames", f"{ours:.1f} ms")
    base = ms_for_each_pass("multiplayer", 30, "assert: diag.day", "--sim-base")
    show("a request in the base form", base / BASE_CLIENT_MS, 1.1, detail=f"{base:.0f} ms")


def waiting():
    recipe = "- launch: server\n- trigger: fault:hang,9000\n- wait: 100ms\n- diag\n"
    with subprocess.Popen(command(recipe), stdout=subprocess.PIPE, text=True) as runner:
        for line in runner.stdout:
            if "wait: 100ms" in line:
                break
        process = psutil.Process(runner.pid)
        process.cpu_percent()
        time.sleep(8)
        share = process.cpu_percent()
        runner.communicate()
    show("waiting on a silent game", share, 3, "% of a core")


def smoke():
    own, baseline = against_baseline([*TMLRUN, str(SMOKE), "--sim", "--out", "out"])
    detail = f"{own:.2f} s beside {baseline:.2f} s"
    show("the smoke run, against the import script", own / baseline, 10, detail=detail)


def many_steps():
    for what, step in (("vars", "assert: index >= 0"), ("the game", "diag")):
        (few, _), (many, peak) = (run(command(loop("server", n, step))) for n in (1000, 10_000))
        detail = f"{few:.1f} s and {many:.1f} s"
        show(f"from 1,000 to 10,000 steps that read {what}", many / few, 11, detail=detail)
        show("  the runner's peak memory", peak, 150, " MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["TMLRUN_CACHE_DIR"] = f"{folder}/cache"
        for benchmark in (requests, waiting, smoke, many_steps):
            benchmark()
