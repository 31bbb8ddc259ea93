"""What only the real server can show of a sweep: the evidence that code needs a client."""

import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_only_what_a_real_game_would_throw_is_a_finding(project, real_game, tmp_path):
    if real_game is None:
        pytest.skip("it needs the real game")
    project.patience = 900
    project.env |= {
        "TMODLOADER_DIR": str(real_game.folder),
        "TMODLOADER_MOD_SOURCE": str(
            shutil.copytree(Path(__file__).with_name("Edges"), tmp_path / "Edges")
        ),
        "TMLRUN_CACHE_DIR": real_game.cache,
    }
    result = project.tmlrun("sweep", "--tag", "item", "--no-overlap", "--out", project.out)
    subjects = {each["name"].rpartition("/")[2]: each for each in result.summary["scenarios"]}
    assert "uses the map" in subjects["Atlas"]["reason"], result
    assert "uses the interface in Panel" in subjects["Menu"]["reason"], result
    assert subjects["Purse"]["status"] == "passed", result
    assert "Edges.Greeter.OnEnterWorld threw NullReferenceException" in result.stdout, result
    found = [each["name"] for each in result.summary["findings"]]
    assert found == ["Edges.Gauge.UpdateInventory", "Edges.Rapier.OnHitPvp"], result


GUARDS = {
    "Returns": "if (player.whoAmI != Main.myPlayer) return;",
    "Both": "if (Main.myPlayer == player.whoAmI && player.active)",
    "Either": "if (player.whoAmI == Main.myPlayer || player.active)",
}
ITEM = """
public class %s : ModItem {
    static Terraria.UI.UserInterface panel = null;
    public override string Texture => "Terraria/Images/Item_1";
    public override void UpdateInventory(Player player) { %s panel.SetState(null); }
}"""


def test_a_test_for_the_local_player_is_known_in_a_debug_build(project, real_game):
    if real_game is None:
        pytest.skip("it needs the real game")
    project.patience = 900
    project.env |= {"TMODLOADER_DIR": str(real_game.folder), "TMLRUN_CACHE_DIR": real_game.cache}
    project.write("build.txt", "buildIgnore = out/*")
    project.write("tmlrun.toml", '[tmodloader]\nmod_name = "Guards"\nconfiguration = "Debug"')
    items = "".join(ITEM % each for each in GUARDS.items())
    project.write("Items.cs", f"using Terraria; using Terraria.ModLoader; namespace Guards;{items}")
    result = project.tmlrun("sweep", "--tag", "item", "--no-overlap", "--out", project.out)
    subjects = {each["name"].rpartition("/")[2]: each for each in result.summary["scenarios"]}
    for name in ("Returns", "Both"):
        assert "uses the interface in panel" in subjects[name]["reason"], result
    found = [each["name"] for each in result.summary["findings"]]
    assert found == ["Guards.Either.UpdateInventory"], result


PLANTED = """
    Reaper.OnHitNPC Saddle.HoldItem Mail.UpdateArmorSet Wearer.OnHitByNPC Wearer.LoadData
    Mourner.Kill Turret.OnKill Phoenix.OnKill Gloater.AI Mayfly.OnKill Lever.RightClick Mana.Update
    Shops.GetChat Shops.ModifyNPCLoot Runes.NetReceive Greeter.OnEnterWorld
"""


def test_bugs_in_later_branches_are_found(project, real_game, tmp_path):
    if real_game is None:
        pytest.skip("it needs the real game")
    project.patience = 900
    source = shutil.copytree(Path(__file__).with_name("Branches"), tmp_path / "Branches")
    project.env |= {"TMODLOADER_DIR": str(real_game.folder), "TMLRUN_CACHE_DIR": real_game.cache}
    project.env["TMODLOADER_MOD_SOURCE"] = str(source)
    planted = {f"Branches.{name}" for name in PLANTED.split()}
    planted |= {"Terraria.NPC.AI_003_Fighters", "mod Branches texts"}
    # Accepted findings cost no fresh game.
    accepted = "".join(f'"{name}" = "planted"\n' for name in planted)
    project.write("tmlrun.toml", f"[tmodloader.accepted]\n{accepted}")
    result = project.tmlrun("sweep", "--skip-tag", "worldgen", "--no-overlap", "--out", project.out)
    assert {each["name"] for each in result.summary["findings"]} == planted, result
    subjects = {each["name"].rpartition("/")[2]: each for each in result.summary["scenarios"]}
    assert (result.code, subjects["Glass"]["status"]) == (0, "passed"), result
    assert "it left before its phases" in subjects["Nomad"]["reason"], result
