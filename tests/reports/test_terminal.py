"""The live view on a terminal, and the plain one in a pipe."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.project import TMLRUN
from tests.reports.made_up import every_outcome, write_run
from tmlrun.reports.terminal import Terminal

RECIPE = r"""
    name: "Wipe \e[2J it"
    steps:
      - launch
      - wait: 1.5s
      - assert: count(npc='Zombie') == 7
"""
COLOUR = re.compile(r"\x1b\[[\d;]*m")


def on_a_terminal(project, **env):
    if sys.platform == "win32":
        pytest.skip("Windows has no pty")
    project.write("recipe.yaml", RECIPE)
    ours, theirs = os.openpty()
    output = b""
    with subprocess.Popen(
        [*TMLRUN, "--sim", "recipe.yaml"],
        cwd=project.folder,
        env=project.env | {"TERM": "xterm", "COLUMNS": "80"} | env,
        stdin=subprocess.DEVNULL,
        stdout=theirs,
        stderr=theirs,
    ) as process:
        os.close(theirs)
        # Linux ends a pty with an error, where others give an empty read.
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    assert process.returncode == 1, output
    return output.decode()


@pytest.mark.slow
def test_a_terminal_shows_the_running_step_and_then_clears_it(project):
    output = on_a_terminal(project)
    assert re.search(r"\d s +wait: 1.5s", output)
    assert "\x1b[31mFAIL" in output
    assert "\x1b[2J" not in output
    assert output.rindex("\x1b[?25h") > output.rindex("\x1b[?25l")
    left = [line.split("\x1b[2K")[-1] for line in COLOUR.sub("", output).split("\r\n")]
    assert any(line.startswith("  ok    wait: 1.5s") for line in left)


@pytest.mark.slow
def test_no_color_keeps_the_status_line_but_no_colour(project):
    output = on_a_terminal(project, NO_COLOR="1")
    assert "\x1b[2K" in output
    assert not COLOUR.search(output)


@pytest.mark.slow
def test_a_dumb_terminal_and_a_pipe_get_plain_lines(project):
    assert "\x1b" not in on_a_terminal(project, TERM="dumb")
    result = project.run(RECIPE.replace("1.5s", "1ms"))
    assert "\x1b" not in result.text
    assert result.stdout.startswith(r"Wipe \x1b[2J it  recipe.yaml")


def test_earlier_attempts_are_shown_and_not_counted(here, capsys):
    out = here / "out"
    write_run(out, *every_outcome(), also=[Terminal(out, verbose=False)])
    output = capsys.readouterr().out
    assert output.count("trying again") == 3
    assert "it passed only at attempt 3" in output
    assert f"attempt 2: {out / 'flaky/attempts/2/report.html'}" in output
    assert (
        "6 of 7 ran: 2 failed, 1 error, 1 flaky, 1 xfailed, 1 skipped, 1 passed in 1.2 s\n"
        in output
    )
