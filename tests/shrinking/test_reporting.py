"""From a player's log, or from a run, to a bundle with only what the failure needs."""

import json
import subprocess
import zipfile

import pytest

from tests.project import TMLRUN, require_no_fault
from tests.system import ON_WINDOWS
from tmlrun.games.tmodloader.project.played_log import find_played_log

WISP = """
using Terraria.ModLoader;
using Terraria.ModLoader.Config;
public class Rules : ModConfig {
    public bool Cursed;
    public string ServerPassword;
    public override ConfigScope Mode => ConfigScope.ServerSide;
}
public class Wisp : ModNPC {
    public override void AI() {
        if (ModContent.GetInstance<Rules>().Cursed)
            throw new System.InvalidOperationException("lost its way");
    }
}
"""
NOISY = """
public class Noisy : Terraria.ModLoader.Mod {
    public override void Load() => Logger.Error("a texture is missing: 7");
}
"""
HEAD = "[20:01:02.003] [Main Thread/"
LOG = f"""\
{HEAD}INFO] [tML]: Starting tModLoader client 1.4.4.9+2024.08.3.0
{HEAD}INFO] [tML]: Saves Are Located At: C:\\Users\\Marguerite\\Documents\\My Games
{HEAD}INFO] [tML]: Sandboxing: Noisy (The Noisy One) v1.0
{HEAD}ERROR] [Noisy]: a texture is missing: 3
{HEAD}ERROR] [Noisy]: Marguerite (76561198012345678) at 203.0.113.9 typed hunter2hunter2
{HEAD}INFO] [Terraria]: Connecting to Our Private Server
{HEAD}WARN] [tML]: Silently Caught Exception: \r
System.InvalidOperationException: lost its way
   at Bog.Wisp.AI() in Bog\\Code.cs:line 12
   at Terraria.ModLoader.NPCLoader.NPCAI(NPC npc)
"""
PRIVATE = ("Marguerite", "76561198012345678", "203.0.113.9", "hunter2", "Our Private Server")


def play(desk, log=LOG):
    desk.own(desk.source("Bog", WISP))
    desk.own(desk.source("Noisy", NOISY))
    # The player has since disabled both.
    (desk.saves / "Mods/enabled.json").write_text("[]")
    (desk.saves / "ModConfigs").mkdir()
    rules = {"Cursed": True, "ServerPassword": "hunter2hunter2"}
    (desk.saves / "ModConfigs/Bog_Rules.json").write_text(json.dumps(rules))
    (logs := desk.game.folder / "tModLoader-Logs").mkdir(exist_ok=True)
    # On Windows every line gets its CR as it is written.
    (logs / "client.log").write_text(log.replace("\r", "") if ON_WINDOWS else log, encoding="utf-8")


def answer(project, *answers):
    typed = "".join(f"{each}\n" for each in answers)
    options = {"cwd": project.folder, "env": project.env, "encoding": "utf-8", "timeout": 400}
    done = subprocess.run([*TMLRUN, "report-bug"], input=typed, capture_output=True, **options)
    require_no_fault(done.stdout, done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def contents(bundle):
    with zipfile.ZipFile(bundle) as archive:
        files = {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}
    return files, files["recipe/" + json.loads(files["bundle.json"])["recipe"]]


@pytest.mark.slow
def test_a_players_log_leads_to_a_bundle_with_one_mod_and_nothing_personal(desk, project):
    play(desk)
    project.write("bug.txt", "mine")
    before = desk.user_files()
    said = answer(project, "", "")
    assert "1  Bog: System.InvalidOperationException: lost its way (in Bog.Wisp.AI)" in said
    assert "It needs no more than Bog." in said
    files, recipe = contents(project.folder / "bug-2.zip")
    assert "mods: [Bog>=1.0]" in recipe
    assert "configs: {Bog/Rules: {Cursed: true}}" in recipe
    assert ("npc: Bog/Wisp" in recipe, "dusk" in recipe, "allow" in recipe) == (True, False, False)
    issue = (project.folder / "bug-2.txt").read_text("utf-8")
    assert "The recipe shows it too" in issue
    assert "at Bog.Wisp.AI()" in files["result/player.log"]
    everything = "\n".join([issue, *files.values()])
    assert [each for each in (*PRIVATE, project.env["HOME"]) if each in everything] == []
    assert (desk.user_files(), (project.folder / "bug.txt").read_text()) == (before, "mine")

    (desk.saves / "Mods/Noisy.tmod").unlink()
    assert "Bundle: the same failure" in project.tmlrun("bug-2.zip").stdout


@pytest.mark.slow
def test_another_failure_is_not_passed_off_as_the_players(desk, project):
    play(desk, LOG.replace("lost its way", "was never drawn"))
    # The error, no enemy or item, and no window. There are no saves to ask about.
    said = answer(project, "", "", "")
    assert "Something else went wrong: Bog threw" in said
    assert "did **not** show it again" in (project.folder / "bug.txt").read_text("utf-8")
    files, recipe = contents(project.folder / "bug.zip")
    assert ("Noisy>=1.0" in recipe, "a texture is missing" in recipe) == (True, True)
    assert [each for each in PRIVATE if each in "".join(files.values())] == []


def test_the_log_is_a_persons_even_after_tmlrun_has_started_games(tmp_path):
    (old := tmp_path / "tModLoader-Logs/Old").mkdir(parents=True)
    ours = f"{HEAD}INFO] [tML]: Launch Parameters: -tmlrunheld\n{HEAD}ERROR] [Bog]: ours\n"
    (old.parent / "server.log").write_text(ours)
    fatal = f"{HEAD}FATAL] [tML]: Main engine crash\n"
    for number, log in enumerate([f"{HEAD}ERROR] [Bog]: old\n", fatal + LOG, "", ours]):
        with zipfile.ZipFile(old / f"2026-01-02-{number}.zip", "w") as archive:
            archive.writestr("client.log", log)
    found = find_played_log(tmp_path, ["Bog", "Noisy"])
    errors = [each.error.text.strip() for each in found.faults]
    assert errors[:2] == ["Main engine crash", "System.InvalidOperationException: lost its way"]
    assert len(errors) == 4


@pytest.mark.slow
def test_bundle_shrinks_a_run_and_leaves_its_recipe_alone(project):
    recipe = "- launch: server\n- note: hi\n# Wrong.\n- assert: not diag.day\n- time: noon\n"
    assert project.run(recipe).code == 1
    made = project.tmlrun("bundle", "--shrink")
    assert "Shrunk 4 steps to 2" in made.stderr, made
    packed = contents(project.folder / "bug.zip")[1]
    assert packed.endswith("  - launch: server\n  # Wrong.\n  - assert: not diag.day\n")
    assert (project.folder / "recipe.yaml").read_text() == recipe
    assert "Bundle: the same failure as in" in project.tmlrun("bug.zip", "--sim").stdout


@pytest.mark.slow
def test_bundle_keeps_the_mods_of_a_check_that_also_fails_without_them(desk, project):
    desk.own(desk.source("Bog", WISP))
    steps = "steps: [launch: {mode: server, world: blank}, assert: count(npc='Zombie') > 0]"
    made = project.tmlrun("bundle", project.write("bug.yaml", f"mods: [Bog]\n{steps}"), "--bisect")
    assert "all of them stay" in made.stderr, made
    assert "mods: [Bog]" in contents(project.folder / "bug.zip")[1]
