"""How the reports scale: python benchmarks/reports.py

The long scenario really runs, on the simulator. The part in a browser needs chromium on PATH.
"""

import contextlib
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import TMLRUN, run, show
from tests.reports.made_up import Scenario, write_run

LONG_RECIPE = """
name: long
timeout: 900s
steps:
  - launch
  - repeat: 5000
    steps:
      - time: noon
      - assert: count(npc='Zombie') == 0
"""
WATCH_FOR_FREEZES = """
window.longest = 0;
new PerformanceObserver((tasks) => {
  for (const task of tasks.getEntries()) window.longest = Math.max(window.longest, task.duration);
}).observe({ type: "longtask", buffered: true });
"""


def cost_of_a_run(count):
    scenarios = [
        Scenario(f"s{n}", ("passed" if n % 10 else "failed",), steps=10) for n in range(count)
    ]
    started = time.process_time()
    out = write_run(Path(f"run-{count}"), *scenarios)
    return time.process_time() - started, (out / "index.html").stat().st_size


def growth():
    cost_of_a_run(2)
    (small_time, small_size), (large_time, large_size) = cost_of_a_run(100), cost_of_a_run(1000)
    print(f"all reports of one 10-step scenario: {large_time:.1f} ms")
    show("time for 1,000 scenarios / 100", large_time / small_time, 12)
    show("index.html of 1,000 scenarios / 100", large_size / small_size, 12)


def long_run():
    Path("long.yaml").write_text(LONG_RECIPE, encoding="utf-8")
    _, peak = run([*TMLRUN, "--sim", "long.yaml", "--out", "long"])
    show("the runner's memory at 10,000 steps", peak, 150, " MB")
    return Path("long/long/report.html").absolute()


def in_a_browser(report):
    if not (chromium := shutil.which("chromium")):
        print("opening the report: not measured, as chromium is not on PATH")
        return
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.add_init_script(WATCH_FOR_FREEZES)
        started = time.perf_counter()
        page.goto(report.as_uri())
        seconds = time.perf_counter() - started
        page.locator(".batch > summary").last.click()
        page.click("#step-10002 > summary")
        print(
            f"the 10,000-step report: {report.stat().st_size / 1e6:.1f} MB, {seconds:.1f} s to load"
        )
        show("the browser's longest pause", page.evaluate("window.longest"), 500, " ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        growth()
        in_a_browser(long_run())
