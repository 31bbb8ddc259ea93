"""What tmlrun.toml says about every recipe, and `xfail` where no bug can show."""

import subprocess
import sys

import pytest

from tests.live.support import piped
from tmlrun.runner.loading import check_text

LOGS_AN_ERROR = "matrix: {n: [1, 2]}\nsteps: [{launch: server}, {trigger: 'fault:error'}]"


def python(project, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=project.folder, env=project.env, capture_output=True, text=True, check=False
    )


@pytest.mark.slow
def test_allow_log_errors_reaches_workers_pytest_and_live_games(project):
    lines = "launch: server\ntrigger: fault:error"
    assert piped(project, lines).code == 1
    project.write("tmlrun.toml", 'allow_log_errors = ["the fault"]')
    assert piped(project, lines).code == 0
    assert project.run(LOGS_AN_ERROR, "--sim", "-j", "2").code == 0
    under_pytest = python(project, "-m", "pytest", "recipe.yaml", "--tmlrun", "--tmlrun-sim")
    assert "2 passed" in under_pytest.stdout, under_pytest


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_mistyped_key_stops_the_command(project, command):
    project.write("tmlrun.toml", 'allow_log_error = ["x"]')
    result = project.tmlrun(command, project.write("a.yaml", "- note: x"))
    assert (result.code, "did you mean allow_log_errors?" in result.stderr) == (2, True)


def test_check_imports_no_game_that_is_not_named(project):
    project.write("tmlrun.toml", 'allow_log_errors = ["x"]\n[tmodloader]')
    project.write("a.yaml", "- note: x")
    script = """
import sys
from tmlrun.cli.check import check
check(["a.yaml"], standalone_mode=False)
print([name for name in sys.modules if "sts2" in name or "dalamud" in name])
"""
    assert python(project, "-c", script).stdout == "1 scenario is valid\n[]\n"


@pytest.mark.parametrize("step", ["note: x", "set: {n: 1}", "assume: diag.day"])
def test_xfail_is_refused_where_no_bug_can_show(here, step):
    [problem] = check_text(f"- {step}\n  xfail: a bug").problems
    assert "no bug can show here" in problem.advice
