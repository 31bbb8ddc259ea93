"""`tmlrun sweep` on the stand-in, with a mod that has one subject for each way to end."""

import json
import re
import shutil
from pathlib import Path

import psutil
import pytest

from tests.launcher.desk import Desk
from tests.mcp_server.agent import served
from tests.project import REPOSITORY

pytestmark = pytest.mark.slow

SOURCE = (REPOSITORY / "tests/standin/mods/Swept/Swept.cs").read_text("utf-8").splitlines()
THROWERS = {
    "Swept.Wand.UseItem": "no spark",
    "Swept.Geode.RightClick": "hollow",
    "Swept.Hex.CanUseItem": "cursed",
    "Swept.Moth.AI": "last phase",
}


@pytest.fixture
def sweep(project, tmp_path):
    Desk(project, tmp_path).own("Swept")
    yield lambda *flags: project.tmlrun("sweep", "Swept", "--out", project.out, *flags)
    assert project.games() == []


def by_subject(result):
    return {each["name"].rpartition("/")[2]: each for each in result.summary["scenarios"]}


def steps_of(project, finding):
    return re.findall(r"(?m)^  - (\w+)", (project.out / finding["repro"]).read_text("utf-8"))


def switch_on(project, fault):
    Path(project.env["TMODLOADER_DIR"], fault).touch()


def accept(project, *names):
    lines = (f'"{name}" = "see issue 7"' for name in names)
    client = '[tmodloader]\nneeds_client = ["Swept.Dial.UseItem"]'
    project.write("tmlrun.toml", "\n".join([client, "[tmodloader.accepted]", *lines]))


def test_each_subject_gets_its_own_verdict_and_each_finding_a_recipe(project, sweep):
    accept(project, "Swept.Geode.RightClick", "Swept.Mended.AI")
    result = sweep("--overlap")
    assert result.code == 1, result
    findings = {each["name"]: each for each in result.summary["findings"]}
    assert findings.keys() == THROWERS.keys(), result
    for method, words in THROWERS.items():
        [line] = [number for number, text in enumerate(SOURCE, 1) if words in text]
        assert findings[method]["location"] == f"Swept.cs:{line}"
        assert findings[method]["accepted"] == ("Geode" in method)
    wands = findings["Swept.Wand.UseItem"]
    assert wands["subjects"] == ["item Swept/AshWand", "item Swept/BirchWand"]

    subjects = by_subject(result)
    # A finding is confirmed in a fresh game once, and no other verdict costs a start.
    assert [subjects[name]["attempt"] for name in ("AshWand", "BirchWand", "Dial")] == [2, 1, 1]
    assert all(subjects[name]["reused_after"] for name in ("BirchWand", "Candle", "Forbidden"))
    assert subjects["Relic with switches on"]["status"] == "passed"
    assert subjects["Candle"]["status"] == subjects["__1___ _..__"]["status"] == "passed"
    assert subjects["Geode"]["status"] == "xfailed"
    assert subjects["Dial"]["needs_client"]
    for name in ("Forbidden", "Segment", "Tail"):
        assert subjects[name]["reason"].startswith("not exercised: "), subjects[name]

    ran, total = result.summary["ran"], result.summary["total"]
    assert ran == sum(each["status"] != "skipped" for each in result.summary["scenarios"])
    assert f"\n{ran} of {total} ran, with 3 findings: " in result.stdout
    assert '"Swept.Mended.AI" is gone' in result.stdout
    assert '"Swept.Geode.RightClick" is gone' not in result.stdout
    assert len(result.stdout.splitlines()) < 100
    assert "By kind" in (project.out / "index.html").read_text("utf-8")

    # Accepting a finding doesn't keep its recipe from showing it.
    repro = project.write("kept.yaml", (project.out / wands["repro"]).read_text("utf-8"))
    accept(project, "Swept.Wand.UseItem")
    again = project.tmlrun(repro, "--out", project.out)
    assert (again.code, again.steps[-1]) == (1, ("use", "failed")), again
    assert "no spark" in again.stdout
    assert [kind for kind, _ in again.steps] == ["launch", "give", "use"]
    assert "optional" not in repro.read_text("utf-8")


def test_findings_are_confirmed_beside_the_game_with_no_core_for_spares(project, sweep):
    process = psutil.Process()
    if not hasattr(process, "cpu_affinity"):
        pytest.skip("this system can't confine a process to one core")
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[:1])
    try:
        result = sweep("--overlap", "-k", " loads", "-k", "Wand", "-k", "Hex", "-k", "Segment")
    finally:
        process.cpu_affinity(cores)
    games = {}
    for name, subject in by_subject(result).items():
        trace = (project.out / subject["folder"] / "trace.jsonl").read_bytes()
        games[name] = json.loads(trace.splitlines()[-1])["side"]
    assert len(result.summary["findings"]) == 2, result
    assert games["Segment"] == games["mod Swept loads"]
    assert len({games[name] for name in ("AshWand", "Hex", "Segment")}) == 3


def test_a_mod_whose_file_only_one_game_can_have_shows_its_own_finding(project, sweep):
    switch_on(project, "exclusive")
    result = sweep("--overlap", "-k", " loads", "-k", "Hex", "-k", "Segment")
    assert [each["name"] for each in result.summary["findings"]] == ["Swept.Hex.CanUseItem"], result


def test_a_refused_sweep_leaves_no_earlier_pass_in_its_results(project, sweep):
    assert sweep("-k", "Candle").code == 0
    refused = project.tmlrun("sweep", "Swpet", "--out", project.out)
    assert (refused.code, refused.summary["counts"]["error"]) == (2, 1), refused
    assert "Swpet" in (project.out / "junit.xml").read_text("utf-8")


def test_accepted_findings_pass_and_a_filter_makes_none_gone(project, sweep):
    accept(project, "Swept.Wand.UseItem", "Swept.Moth.AI")
    result = sweep("-k", "Wand", "-k", "Candle", "-j", "2")
    assert (result.code, result.summary["counts"]["xfailed"]) == (0, 2), result
    assert "is gone" not in result.stdout
    assert sweep("-k", "Forbidden").code == 2
    project.write("tmlrun.toml", '[tmodloader.accepted]\n"Swept.Moth.AI" = ""')
    assert "this is empty" in sweep().stderr


@pytest.mark.parametrize(("fault", "words"), [("crash", "exit code 7"), ("hang", "hangs")])
def test_a_crash_or_hang_costs_one_subject(project, sweep, fault, words):
    switch_on(project, fault)
    result = sweep("-k", "Candle", "-k", "Forbidden", "-k", "Segment")
    [finding] = result.summary["findings"]
    assert (result.code, finding["name"]) == (1, "item Swept/Candle"), result
    assert words in finding["message"]
    assert [each["status"] for each in by_subject(result).values()][1:] == ["skipped"] * 2
    assert steps_of(project, finding) == ["launch", "give", "use"]


def test_it_reaches_packets_and_a_second_late_use_of_what_a_switch_loads(project, sweep):
    switch_on(project, "rare")
    result = sweep("-k", "moves", "-k", "Relic")
    packet, relic = result.summary["findings"]
    assert "reads 1 of the 4 bytes that Traveller.SyncPlayer wrote" in packet["message"], result
    assert relic["subjects"] == ["item Swept/Relic with switches on"]
    # Each was the only subject of its game.
    assert steps_of(project, packet) == ["launch", "round_trip"]
    assert steps_of(project, relic).count("use") >= 2
    assert "spawn" not in steps_of(project, relic)


def test_a_broken_ability_is_one_finding_and_costs_no_start(project, sweep, tmp_path):
    # The failed proof would be cached, and other tests would then believe it.
    left_out = shutil.ignore_patterns("tmlrun-*", "*.lock")
    shutil.copytree(project.env["TMLRUN_CACHE_DIR"], tmp_path / "cache", ignore=left_out)
    project.env["TMLRUN_CACHE_DIR"] = str(tmp_path / "cache")
    Path(project.env["TMODLOADER_DIR"], "STANDIN_UNPATCHED_ABILITY").write_text("use_item")
    result = sweep("-k", "Wand", "-k", "Candle")
    [finding] = result.summary["findings"]
    assert (result.code, len(finding["subjects"])) == (3, 3), result
    assert [bool(each["reused_after"]) for each in result.summary["scenarios"]] == [
        False,
        True,
        True,
    ]


def test_shards_add_up_and_a_finding_can_be_bundled(project, sweep):
    for index in (1, 2):
        flags = ("--tag", "npc", "--shard", f"{index}/2", "--out", f"part{index}")
        project.tmlrun("sweep", "Swept", *flags)
    merged = project.tmlrun("report", "part1", "part2", "--out", project.out)
    assert (merged.code, merged.summary["total"]) == (1, 3), merged
    [finding] = merged.summary["findings"]
    assert "set_npc" in (project.out / finding["repro"]).read_text("utf-8")
    assert project.tmlrun("bundle", project.out / "npc-swept-moth", "-o", "bug.zip").code == 0
    assert "last phase" in project.tmlrun("bug.zip").stdout
    assert "did you mean npc" in sweep("--tag", "item", "--tag", "npcs").stderr


def test_a_fault_in_each_tick_is_reported_once(project, sweep):
    # The listing of a healthy start is cached, and the switch is no part of the build.
    shutil.rmtree(Path(project.env["TMLRUN_CACHE_DIR"], "contents-1"), ignore_errors=True)
    switch_on(project, "tick")
    result = sweep("--tag", "item")
    assert (result.code, result.summary["total"]) == (1, 1), result
    assert [each["name"] for each in result.summary["findings"]] == [
        "Swept.Switches.PostUpdateWorld"
    ]
    assert "Nothing else was tried" in result.stdout


def test_written_recipes_are_ordinary_ones(project, sweep):
    stale = project.write(
        "kept/item/old.yaml", "# Written by `tmlrun sweep`, which replaces this file."
    )
    own = project.write("kept/item/mine.yaml", "- note: mine")
    assert sweep("--write", "kept").code == 0
    assert (stale.exists(), own.exists()) == (False, True)
    result = project.tmlrun("kept", "-k", "AshWand", "--out", project.out)
    assert result.summary["findings"][0]["name"] == "Swept.Wand.UseItem", result
    recipes = "kept/item/candle.yaml kept/item/forbidden.yaml"
    under_pytest = project.shell(f"python -m pytest --tmlrun {recipes}")
    assert "1 passed, 1 skipped" in under_pytest.stdout, under_pytest
    project.write("kept/item/candle.yaml", "- note: mine")
    assert "not a sweep's recipe" in sweep("--write", "kept").stderr
    wrong = "mods: [Swept]\nsteps:\n- launch: {mode: server, world: blank}\n"
    project.write("wrong.yaml", wrong + "- {spawn: Swept/Nobody, optional: true}")
    assert project.tmlrun("wrong.yaml").code == 1
    assert "not tmlrun's results" in project.tmlrun("sweep", "Swpet", "--out", "kept").stderr
    assert "no mod to sweep" in project.tmlrun("sweep").stderr
    assert "Swept" in project.tmlrun("sweep", "Swpet").stderr


def test_an_agent_gets_the_findings_with_their_recipes(project, sweep):
    with served(project) as agent:
        result = agent("sweep", mod="Swept", kinds=["npc"])
    assert (result["ok"], result["ran"], result["total"]) == (False, 1, 3), json.dumps(result)
    [finding] = result["findings"]
    assert finding["name"] == "Swept.Moth.AI"
    assert "set_npc: {npc: Swept/Moth, life: 5%}" in finding["recipe"]
