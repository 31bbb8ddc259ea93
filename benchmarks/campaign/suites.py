"""Faults while a suite's launches overlap."""

import json
import signal
import time

from campaign.recipes import play
from campaign.trial import FALSE_ALARM, FALSE_PASS, OTHER

FLAGS = [[], [], ["--reuse"], ["-j", "2"], ["--retries", "1"], ["--fail-fast"]]
SIGNALS = [[], [signal.SIGINT], [signal.SIGINT] * 2, [signal.SIGTERM], [signal.SIGKILL]]


def overlapping_suite(trial):
    """Each scenario has its own true verdict, and the runner is signalled at any moment."""
    random, truths = trial.random, {}
    (trial.folder / "suite").mkdir()
    for name in "abcd":
        steps, truths[name] = play(random, 2)
        recipe = {"steps": ["snapshot", {"launch": "server"}, *steps]}
        (trial.folder / "suite" / f"{name}.yaml").write_text(json.dumps(recipe))
    runner = trial.start("suite", "--sim", "--overlap", "--out", trial.out, *random.choice(FLAGS))
    step = random.randint(2, 16)
    trial.wait_for(runner, lambda: trial.steps_that("Started") >= step)
    for number in (signals := random.choice(SIGNALS)):
        time.sleep(random.uniform(0, 0.3))
        trial.story.append(number.name)
        runner.send_signal(number)
    code = trial.finish(runner)
    trial.must_fail = not all(truths.values())
    if not signals and code != trial.must_fail:
        trial.found(OTHER if code else FALSE_PASS, f"exit code {code}")
    for name, passes in truths.items():
        report = trial.out / name / "report.json"
        status = json.loads(report.read_bytes())["status"] if report.exists() else None
        if status in ("passed", "flaky") and not passes:
            trial.found(FALSE_PASS, f"{name} is {status}")
        elif status in ("failed", "flaky") and passes:
            trial.found(FALSE_ALARM, f"{name} is {status}")
    trial.end_strays()
    if left := list((trial.folder / "temp").glob("tmlrun-*")):
        trial.found(OTHER, f"a folder is left: {left[0]}")
