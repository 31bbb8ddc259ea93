"""What reports say of a bot, and when an exception on one is no failure. None may be a pass."""

import json
import sys
import xml.etree.ElementTree as ET

import pytest

from tests.launcher.desk import desk as desk
from tests.mcp_server.agent import served

NOTICE = "tmlrun's bot, not a real client"
CODE = """
using Terraria.ModLoader;
[Autoload(Side = ModSide.Client)]
public class Panel : ModSystem { public int Shown; }
public abstract class Typed : ModCommand {
    public static Panel Unset;
    public override string Command => GetType().Name.ToLower();
    public override CommandType Type => CommandType.Chat;
}
public class Marked : Typed {
    public override void Action(CommandCaller caller, string input, string[] args) {
        ModContent.GetInstance<Panel>().Shown++;
    }
}
public class Unclear : Typed {
    public override void Action(CommandCaller caller, string input, string[] args) => Unset.Shown++;
}
public class Wrong : Typed {
    public override void Action(CommandCaller caller, string input, string[] args) =>
        throw new System.InvalidOperationException("wrong anywhere");
}
public class Served : Typed {
    public override CommandType Type => CommandType.World;
    public override void Action(CommandCaller caller, string input, string[] args) => Unset.Shown++;
}
public class Shared : Typed {
    public override void Action(CommandCaller caller, string input, string[] args) {
        _ = ModContent.GetInstance<Panel>();
        Show();
    }
    [System.Runtime.CompilerServices.MethodImpl(8)]
    public static void Show() => Unset.Shown++;
}
public class SharedToo : Typed {
    public override CommandType Type => CommandType.World;
    public override void Action(CommandCaller caller, string input, string[] args) => Shared.Show();
}
"""
PASSES = "steps: [launch: singleplayer, assert: player.life > 0]"
MARKED = "steps: [launch: singleplayer, command: marked, assert: player.life > 0]"


@pytest.fixture
def project_with_mod(desk):
    desk.develop(desk.source("Desks", CODE))
    return desk.project


def run(project, recipes, *flags):
    for name, text in recipes.items():
        project.write(f"recipes/{name}.yaml", f"name: {name}\n{text}\n")
    return project.tmlrun("recipes", "--out", project.out, *flags)


def by_name(result):
    return {each["name"]: each for each in result.summary["scenarios"]}


@pytest.mark.parametrize("flag", ["--sim", "--attach", "--in-place", "--no-client"])
def test_flags_that_conflict(project, flag):
    result = project.run("- launch", "--bot", flag)
    assert (result.code, flag in result.stderr, "--bot" in result.stderr) == (2, True, True), result


@pytest.mark.slow
def test_no_other_game_and_no_simulator_takes_the_bots_place(project):
    result = project.run("game: sts2\nsteps: [note: hello]", "--bot")
    assert (result.code, "sts2 has no bot" in result.stderr) == (2, True), result
    assert project.tmlrun("bundle", "recipe.yaml", "--bot").code == 2
    assert project.run("fallback: sim\nsteps: [launch]", "--bot").code == 2
    assert project.run("- launch").code == 0
    assert "didn't run on the bot" in project.tmlrun("bundle", "--bot").stderr


def test_a_setting_that_names_no_method(project):
    project.write("tmlrun.toml", '[tmodloader]\nneeds_client = ["MyMod.*"]')
    result = project.run("- launch")
    assert (result.code, "a method's full name" in result.stderr) == (2, True), result


@pytest.mark.slow
def test_every_report_names_the_bot(project_with_mod):
    project = project_with_mod
    project.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.temp / "job.md")}
    recipes = {
        "passes": PASSES,
        "marked": MARKED,
        "shot": "steps: [launch: singleplayer, shot: full]",
    }
    result = run(project, recipes, "--bot", "-j", 2)
    assert result.code == 0, result
    assert "1 of 3 ran: 1 needs a client, 1 skipped, 1 passed" in result.stdout
    for text in ("BOT: this is " + NOTICE, "STAND-IN:", "passed on the bot", "(stand-in) (bot)"):
        assert text in result.stdout
    assert "needs a client at Code.cs:13: Marked.Action runs only for" in result.stdout
    assert "title=marked (needs a client%2C stand-in%2C bot)" in result.stdout
    job = (project.temp / "job.md").read_text("utf-8")
    assert "passed (stand-in) (bot)" in job
    assert "needs a client (stand-in) (bot)" in job
    assert "skipped:" in project.tmlrun("recipes", "--bot", "--list").stdout

    merged = project.tmlrun("report", project.out, "--out", "merged", "--require", 2)
    assert (merged.code, "(bot)" in merged.stdout) == (1, True), merged
    for out in (project.out, project.folder / "merged"):
        summary = json.loads((out / "summary.json").read_bytes())
        assert (summary["bot"], summary["stand_in"], summary["ran"]) == (True, True, 1)
        report = json.loads((out / "marked" / "report.json").read_bytes())
        assert (report["bot"], report["needs_client"], report["status"]) == (True, True, "skipped")
        for page in ("index.html", "passes/report.html"):
            assert NOTICE in (out / page).read_text("utf-8")
        junit = ET.parse(out / "junit.xml")
        assert NOTICE in junit.find(".//testcase[@name='passes']/system-out").text
        assert "needs a client" in junit.find(".//testcase[@name='marked']/skipped").get("message")

    packed = project.tmlrun("bundle", project.out / "passes")
    assert "passed (bot)" in packed.stdout
    assert NOTICE in packed.stdout
    assert "passed on the bot" in project.tmlrun("bug.zip").stdout


@pytest.mark.slow
def test_only_an_unmarked_fault_or_an_earlier_check_fails(project_with_mod):
    false = "assert: player.life == 0"
    recipes = {
        "allowed": f"allow_log_errors: [NullReference]\n{MARKED}",
        "expected": "steps: [launch: bot, {command: marked, xfail: known}]",
        "later-check": f"{MARKED}\nfinally: [{false}]",
        "later-fault": f"{MARKED}\nfinally: [command: served]",
        "earlier-check": f"steps: [launch: bot, {false}]\nfinally: [command: marked]",
        "last": "steps: [launch: bot, assert: player.life > 0]\nfinally: [command: marked]",
    }
    found = by_name(result := run(project_with_mod, recipes, "--bot", "-j", 2))
    assert {name for name in found if found[name]["status"] == "failed"} == {
        "later-fault",
        "earlier-check",
    }, result
    for name in ("allowed", "expected", "later-check", "last"):
        assert found[name]["needs_client"], result
    assert not found["later-fault"]["reason"]


@pytest.mark.slow
def test_the_setting_accepts_only_what_a_client_alone_may_run(project_with_mod):
    project = project_with_mod
    commands = ("unclear", "wrong", "served")
    recipes = {name: f"steps: [launch: bot, command: {name}]" for name in commands}
    # --no-client leaves a bot's recipes in.
    found = by_name(result := run(project, recipes, "--no-client", "-j", 2))
    assert [found[name]["status"] for name in commands] == ["failed"] * 3, result
    assert result.stdout.count("needs_client = [") == 1
    assert 'needs_client = ["Desks.Unclear.Action"]' in result.stdout

    methods = '["Desks.Unclear.Action", "Desks.Served.Action", "Desks.Shared.Show"]'
    project.write("tmlrun.toml", f"[tmodloader]\nneeds_client = {methods}")
    recipes = {
        "wrong": "steps: [launch: singleplayer, command: unclear]",
        "twice": "steps: [launch: bot, command: shared]\nfinally: [command: sharedtoo]",
    }
    found = by_name(result := run(project, recipes, "-j", 2))
    assert {name for name in found if found[name]["status"] != "failed"} == {"unclear"}, result
    assert "tmlrun.toml says so of Desks.Unclear.Action" in found["unclear"]["reason"]


@pytest.mark.slow
def test_the_other_ways_in(project_with_mod):
    project = project_with_mod
    done = project.tmlrun("do", "--bot", "player.life > 0", "command: marked", "note: never")
    assert (done.code, NOTICE in done.stdout, "never" in done.stdout) == (2, True, False), done
    project.write("typed", "player.life > 0\n")
    piped = project.shell("python -m tmlrun shell --bot < typed")
    assert (piped.code, NOTICE in piped.stdout) == (0, True), piped

    project.write("recipes/marked.yaml", MARKED)
    command = [sys.executable, "-m", "pytest", "recipes", "--tmlrun", "--tmlrun-bot", "-rs"]
    tested = project.finish(project.spawn(command, project.env))
    assert (tested.code, "needs a client" in tested.stdout) == (2, True), tested
    assert "BOT: recipes ran on the bot" in tested.stdout
    script = "import tmlrun; r = tmlrun.run('recipes', bot=True); print(r.exit_code, r)"
    called = project.finish(project.spawn([sys.executable, "-c", script], project.env))
    assert called.stdout.startswith("2 0 of 1 ran"), called
    assert "needs a client (stand-in) (bot)" in called.stdout

    with served(project) as agent:
        ran = agent("run_recipe", text=PASSES, bot=True)
        assert (ran["ok"], ran["scenarios"][0]["bot"]) == (True, True)
        steps = agent("run_steps", steps="[launch: singleplayer, command: marked]", bot=True)
        assert (steps["ok"], steps["bot"], steps["needs_client"]) == (False, True, True)
        status = agent("status")
        assert (status["mode"], status["player"], status["bot"]) == ("bot", "Tester", True)


@pytest.mark.slow
def test_an_agent_launches_a_bot_in_the_users_saves(desk):
    desk.own_saves()
    with served(desk.project) as agent:
        started = agent("launch", mode="bot", player="Tester", world="Test_World")
        assert (started["mode"], started["player"]) == ("bot", "Tester")
        assert agent("evaluate", expression="player.life > 0")["bot"]
