"""The Python API and the pytest plugin, each in a process of its own."""

import os
from xml.etree import ElementTree

import pytest

from tests.suites.support import FAILS, PASSES, ZOMBIES, python, run_pytest, write


@pytest.mark.slow
def test_a_script_loads_runs_and_cancels(project):
    write(project, "a", tags="[quick]")
    write(project, "b", FAILS)
    project.write("slow.yaml", "- {wait: 5m, name: waiting}")
    script = """
        import pathlib, sys, threading, time
        import tmlrun
        assert "pydantic" not in sys.modules

        assert [(s.name, s.tags) for s in tmlrun.load("recipes")] == [("a", ("quick",)), ("b", ())]
        result = tmlrun.run("recipes", sim=True, jobs=2)
        assert not result and result.exit_code == 1
        assert [s.status for s in result.scenarios] == ["passed", "failed"]
        assert (result.scenarios[1].folder / "report.json").exists()
        assert "recipes/b.yaml:3" in str(result)
        assert tmlrun.run("recipes", sim=True, keywords="b", vars={"n": 2}).ok
        try:
            tmlrun.run("recipes", sim=True, tags="quik")
        except tmlrun.UsageError as error:
            print(error.problems[0].advice)

        cancel = threading.Event()
        def cancel_once_waiting():
            stream = pathlib.Path("out/slow/events.jsonl")
            while not (stream.exists() and "waiting" in stream.read_text()):
                time.sleep(0.01)
            cancel.set()
        threading.Thread(target=cancel_once_waiting, daemon=True).start()
        assert tmlrun.run("slow.yaml", sim=True, out="out", cancel=cancel).exit_code == 130
    """
    assert python(project, project.write("script.py", script)) == (0, "did you mean quick?\n")


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
@pytest.mark.slow
def test_pytest_maps_every_status(project, flags):
    write(project, "passes", matrix="{m: [1, 2]}")
    write(project, "fails", FAILS)
    write(project, "skips", skip="not today")
    write(project, "assumes", "steps:\n  - assume: n == 2\n")
    write(project, "known", FAILS + "    xfail: a known bug\n")
    write(project, "faulty", "steps:\n  - launch: server\n  - assert: 1 / count(npc=3) == 1\n")
    write(project, "unfit", "steps:\n  - launch: server\n  - spawn: Mod/Boss\n")
    write(project, "_fragment", FAILS)
    flags = [*flags, "--tmlrun-sim", "--tmlrun-out=out", "--junitxml=junit.xml"]
    code, text = run_pytest(project, "--tmlrun", "recipes/", *flags)
    assert code == 1, text
    assert "1 failed, 2 passed, 2 skipped, 1 xfailed, 2 errors" in text
    assert "  3 |   - assert: n == 2" in text
    assert f"recipes{os.sep}skips.yaml:1: not today" in text
    assert "SIMULATED" in text
    assert len(list(project.out.rglob("report.json"))) == 7
    cases = ElementTree.parse(project.folder / "junit.xml").iter("testcase")
    assert "passes [m=2]" in [case.get("name") for case in cases]


@pytest.mark.slow
def test_pytest_refuses_what_does_not_load(project):
    write(project, "good")
    code, text = run_pytest(project, "--tmlrun", "--tmlrun-sim", "--tmlrun-var=nn=2")
    assert (code, '--tmlrun-var names "nn"' in text) == (2, True), text
    write(project, "bad", "steps:\n  - lanch\n")
    code, text = run_pytest(project, "--tmlrun", "--tmlrun-sim")
    assert code == 2, text
    assert "ERROR collecting recipes/bad.yaml" in text
    assert "did you mean launch?" in text


@pytest.mark.slow
def test_pytest_can_fail_a_flaky_scenario(project, live_game):
    write(project, "flaky", ZOMBIES.format(2))
    flags = ["--tmlrun-attach", "--tmlrun-retries=1", "--tmlrun-fail-on-flaky"]
    code, text = run_pytest(project, "--tmlrun", *flags)
    assert (code, "it passed only at attempt 2" in text) == (1, True), text


def test_the_plugin_does_nothing_unasked(project):
    write(project, "fails", FAILS)
    test = """
        import sys
        def test_imports():
            ours = {name for name in sys.modules if name.startswith("tmlrun")}
            assert ours == {"tmlrun", "tmlrun.pytest_plugin"}
    """
    project.write("test_own.py", test)
    code, text = run_pytest(project)
    assert (code, "1 passed" in text) == (0, True), text
    assert not (project.folder / ".tmlrun").exists()


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], pytest.param(["-n", "2"], marks=pytest.mark.slow)])
def test_pytest_counts_what_ran_as_the_command_line_does(project, flags):
    flags = [*flags, "--tmlrun", "--tmlrun-sim", "--tmlrun-no-client"]
    write(project, "client", "steps:\n  - launch: singleplayer\n")
    code, text = run_pytest(project, *flags)
    assert (code, "tmlrun: 0 of 1 ran; nothing ran" in text) == (2, True), text
    write(project, "weak", PASSES + "  - set: {m: 1}\n  - {assert: n == 2, if: m == 2}\n")
    code, text = run_pytest(project, *flags, "--tmlrun-require=2")
    assert (code, "tmlrun: 1 of 2 ran; at least 2 must run" in text) == (1, True), text
    assert "Caveat: the check at recipes/weak.yaml:5 never ran" in text
    assert "1 passed with caveats" in text
