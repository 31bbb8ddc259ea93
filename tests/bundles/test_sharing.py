"""What is meant to be shared holds no secret, and what tmlrun writes stays out of mods and git."""

import json
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.launcher.desk import Desk
from tests.project import eventually
from tmlrun.games.tmodloader.host.mod_source import source_files
from tmlrun.quoting import command_line

RELAY = """
using Terraria.ModLoader;
using Terraria.ModLoader.Config;
public class Settings : ModConfig {
    public override ConfigScope Mode => ConfigScope.ServerSide;
    public string ServerPassword;
    public string Announce;
    public string MenuKey;
}
public class Login : ModCommand {
    public override string Command => "login";
    public override CommandType Type => CommandType.Console;
    public override void Action(CommandCaller by, string line, string[] args) {
        var settings = ModContent.GetInstance<Settings>();
        Mod.Logger.Info($"posting to {new System.Uri(settings.Announce)}");
        if (args[0] == settings.ServerPassword)
            throw new System.InvalidOperationException($"{args[0]} was accepted twice");
    }
}
"""
CONFIG = {
    "ServerPassword": "hunter2",
    "Announce": "https://discord.com/api/webhooks/123456789012345678/AbCdEfGhIjKlMnOp",
    "MenuKey": "F10",
}


def leaks(files):
    secrets = (b"hunter", b"AbCdEfGhIjKlMnOp")
    return [name for name, content in files.items() if any(each in content for each in secrets)]


@pytest.fixture
def desk(project, tmp_path):
    desk = Desk(project, tmp_path)
    desk.own(desk.source("Relay", RELAY))
    (desk.saves / "Mods/enabled.json").write_text('["Relay"]')
    (desk.saves / "ModConfigs").mkdir()
    (desk.saves / "ModConfigs/Relay_Settings.json").write_text(json.dumps(CONFIG))
    return desk


@pytest.mark.slow
@pytest.mark.parametrize("is_in_recipe", [True, False])
def test_a_configs_secrets_are_in_no_result_and_no_bundle(project, desk, is_in_recipe):
    made = project.tmlrun("new", "bug", "--from-game")
    recipe = (project.folder / "bug.yaml").read_bytes()
    assert "looks private: ServerPassword of Relay/Settings" in made.stderr, made
    assert (leaks({"recipe": recipe}), b"MenuKey: F10" in recipe) == ([], True)

    summary = project.folder / "summary.md"
    project.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    launch = {"mode": "server"}
    if is_in_recipe:
        launch["configs"] = {"Relay/Settings": CONFIG}
    steps = [{"launch": launch}, {"command": "login hunter2"}, {"wait": "2 ticks"}]
    recipe = json.dumps({"mods": ["Relay"], "steps": steps}, indent=2)
    result = desk.run(recipe, *([] if is_in_recipe else ["--in-place"]))
    assert (result.code, "_secret_ was accepted twice" in result.text) == (1, True), result
    published = {path: path.read_bytes() for path in result.out.rglob("*") if path.is_file()}
    assert leaks(published | {"job": summary.read_bytes(), "output": result.text.encode()}) == []

    if is_in_recipe:
        shutil.rmtree(desk.saves / "ModConfigs")
    made = project.tmlrun("bundle")
    with zipfile.ZipFile(project.folder / "bug.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert leaks(files | {"Markdown": made.text.encode()}) == []
    assert "Bundle: the same failure as in the bundle" in project.tmlrun("bug.zip").stdout


def test_the_logs_of_a_killed_run_are_scrubbed(project):
    steps = [{"launch": "server"}, {"note": "{{ password }}"}, {"wait": "60s"}]
    running = project.start_recipe(json.dumps({"vars": {"password": "hunter2"}, "steps": steps}))
    project.await_step("wait: 60s")
    log = project.out / "recipe/logs/mod.log"
    log.write_text("joined with hunter2")
    running.kill()
    eventually(lambda: log.read_text() == "joined with _secret_")


def test_the_results_of_a_shell_hold_no_secret(project):
    project.write("typed", "launch: server\nassert: password == 'x' ~ diag.npcs.active\n")
    result = project.shell("tmlrun shell --sim --var password=hunter2 --out out < typed")
    assert (result.code, "_secret_" in result.text) == (1, True), result
    published = {path: path.read_bytes() for path in result.out.rglob("*") if path.is_file()}
    assert leaks(published | {"output": result.text.encode()}) == []


def test_a_matrix_of_secrets_names_its_cases_apart_and_without_them(project):
    steps = [{"set": {"password": "{{ word }}"}}]
    project.write(
        "r.yaml", json.dumps({"matrix": {"word": ["hunter2", "hunter3"]}, "steps": steps})
    )
    result = project.tmlrun("r.yaml", "--sim", "--out", project.out)
    names = [each["name"] for each in result.summary["scenarios"]]
    assert names == ["r [word=_secret_, case 1]", "r [word=_secret_, case 2]"]
    assert list(project.out.glob("*hunter*")) == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_bundle_replaces_no_file_and_reaches_no_mod_and_no_commit(project):
    def git(*words):
        done = subprocess.run(["git", *words], cwd=project.folder, capture_output=True, check=True)
        return done.stdout

    project.write("build.txt", "buildIgnore = *.psd")
    git("init")
    assert project.tmlrun("new", "r").code == 0
    name = "Content/cost$5, [a].zip"
    made = project.tmlrun("bundle", "r.yaml", "-o", name)
    assert "use `tmlrun 'cost$5, [a].zip'`" in made.stdout, made
    assert list(source_files(project.folder)) == ["build.txt"]
    assert git("ls-files", "--others", "--exclude-standard").split() == [b"build.txt", b"r.yaml"]

    (project.folder / name).write_text("mine")
    refused = project.tmlrun("bundle", "r.yaml", "-o", name)
    assert (refused.code, (project.folder / name).read_text()) == (2, "mine"), refused
    forced = project.tmlrun("bundle", "r.yaml", "-o", name, "--force")
    assert (zipfile.is_zipfile(project.folder / name), "added" in forced.stderr) == (True, False)


def test_a_command_is_quoted_for_the_shell(monkeypatch):
    words = ["a b", "cost$5", "it's", "a&b", "`x`"]
    monkeypatch.setattr(sys, "platform", "linux")
    assert shlex.split(command_line(*words, Path("-x"))) == [*words, "./-x"]
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line(r"C:\a", *words) == 'C:\\a "a b" \'cost$5\' "it\'s" "a&b" \'`x`\''
