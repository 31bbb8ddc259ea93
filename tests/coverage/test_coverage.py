"""Which methods --coverage says ran, and that it changes no verdict."""

import os
from xml.etree import ElementTree

import pytest

from tests.standin.install import CECIL

pytestmark = pytest.mark.slow
BLANK = "- launch: {mode: server, world: blank}\n"
LOADING = {"Count.Command (get)", "Count.Type (get)"}
COUNTING = {"Count.Action", "Count.Action (lambda)", "Helpers.Numbers"}
NEVER = {"Helpers.Crash", "Helpers.EitherWay", "Helpers.Uncalled"}
CLIENTS = {"Helpers.BehindDedServ", "Helpers.AfterReturn", "Helpers.FromClientsHook"}
CLIENTS |= {"Phases.PostUpdateInput", "Panel.Load"}


@pytest.fixture
def covered(desk):
    if CECIL not in os.environ:
        assert os.environ.get("TMLRUN_REQUIRE_DOTNET") != "1", f"{CECIL} is not set"
        pytest.skip(f"{CECIL} doesn't name a Mono.Cecil.dll for the stand-in")
    desk.develop("Covered")
    return desk


def methods(results, package, hits):
    root = ElementTree.parse(results / "coverage.xml").getroot()
    return {
        f"{owner.get('name').removeprefix('Covered.')}.{method.get('name')}"
        for owner in root.findall(f"packages/package[@name='{package}']/classes/class")
        for method in owner.iter("method")
        if method.find("lines/line").get("hits") == str(hits)
    }


def test_a_server_runs_some_methods_and_the_clients_are_set_apart(covered):
    for _ in ("the world is made", "the world is cached"):
        result = covered.run("- launch: server\n- command: count\n", "--coverage")
        assert result.code == 0, result
        ran = methods(result.out, "Covered", 1)
        assert ran == LOADING | COUNTING | {"Phases.PostUpdateEverything", "Phases.PreWorldGen"}
    assert methods(result.out, "Covered", 0) == NEVER | {"Phases.Unload", "Helpers.Shared"}
    assert methods(result.out, "Covered (client only)", 0) == CLIENTS
    said = "Coverage of Covered: 7 of 12 methods that a server can run (58%), and 0 of 5 that need"
    assert said in result.text
    assert said in (result.out / "index.html").read_text(encoding="utf-8")
    counts = {"methods": 12, "ran": 7, "client_only_methods": 5, "client_only_ran": 0}
    assert result.summary["coverage"] == [{"mod": "Covered", **counts}]
    [owner] = ElementTree.parse(result.out / "coverage.xml").findall(".//*[@name='Covered.Count']")
    assert owner.get("filename") == "Covered.cs"
    assert [line.get("number") for line in owner.find("lines")] == ["42", "43", "47", "53"]

    plain = covered.run(BLANK)
    assert "Coverage" not in plain.text
    assert not (plain.out / "coverage.xml").exists()


def test_an_early_start_loses_no_call_and_a_killed_run_adds_none(covered):
    covered.project.write("suite/a.yaml", BLANK)
    covered.project.write("suite/b.yaml", "- launch: server\n")
    assert covered.run("- launch: server\n", "--coverage").code == 0
    result = covered.project.tmlrun("suite", "--coverage", "--overlap", "--out", "both")
    assert result.code == 0, result
    assert "Phases.PreWorldGen" in methods(covered.project.folder / "both", "Covered", 1)

    left = "".join(f"{index} True\n" for index in range(17))
    (covered.saves / "tmlrun-coverage-1.txt").write_text(left, encoding="utf-8")
    result = covered.run(BLANK, "--coverage", "--in-place")
    assert methods(result.out, "Covered", 1) == {"Phases.PostUpdateEverything"}, result


def test_a_client_runs_its_own_methods(covered):
    result = covered.run("- launch: {world: blank}\n- wait: 2 ticks\n", "--coverage")
    assert result.code == 0, result
    assert methods(result.out, "Covered (client only)", 1) == CLIENTS


def test_a_fault_keeps_its_line_and_a_crash_loses_no_call(covered):
    thrown = covered.run(BLANK + "- command: count throw\n", "--coverage")
    assert thrown.code == 1, thrown
    assert "Covered.cs:48, in Covered.Count.Action" in thrown.text
    crashed = covered.run(BLANK + "- command: count crash\n", "--coverage")
    assert crashed.code == 1, crashed
    assert "Helpers.Crash" in methods(crashed.out, "Covered", 1)


def test_reused_games_workers_and_shards_add_up(covered):
    project = covered.project
    for name, line in (("a", "wait: 1 tick"), ("b", "command: count"), ("c", "wait: 2 ticks")):
        project.write(f"suite/{name}.yaml", f"{BLANK}- {line}\n")
    runs = {"reuse": ["--reuse"], "workers": ["-j", "2"]}
    runs |= {f"shard{n}": ["--shard", f"{n}/2"] for n in (1, 2)}
    for out, flags in runs.items():
        result = project.tmlrun("suite", "--coverage", "--out", out, *flags)
        assert result.code == 0, result
    assert project.tmlrun("report", "shard1", "shard2", "--out", "merged").code == 0
    for out in ("reuse", "workers", "merged"):
        ran = methods(project.folder / out, "Covered", 1)
        assert ran == LOADING | COUNTING | {"Phases.PostUpdateEverything"}, out


@pytest.mark.parametrize("flags", [["--sim"], []])
def test_it_is_refused_where_no_mod_would_be_measured(desk, flags):
    result = desk.run(BLANK, "--coverage", *flags)
    assert result.code == 2, result
    assert "--coverage needs" in result.text
    assert not desk.has_started_a_game()
