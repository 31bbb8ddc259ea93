import json
import shutil

import pytest

from tests.first_day.support import compiled, files_in, put, tmod_with
from tests.launcher.files import tmod, world

RIVER = {
    "Localization/en-US_Mods.River_2.hjson": """\ufeff
        Items: {
            # a comment
            Lozenge: {
                DisplayName: "[c/FF0000:Cough] Drops"
                Tooltip:
                    '''
                    Sweet
                    '''
            }
            Weapons.Melee.Oar.DisplayName: "{$Mods.River_2.Common.Paddle}"
        }
        Common.Paddle: Ferryman's Paddle
    """,
    "Localization/zh-Hans/Mods.River_2.Items.hjson": "Lozenge.DisplayName: 润喉糖",
    "en-US.hjson": "Mods.River_2.NPCs.Boss.DisplayName: The Ferryman",
}


@pytest.fixture
def river(install, saves):
    item = install.parent.parent / "workshop" / "content" / "1281930" / "7" / "2024.8"
    put(item / "River_2.tmod", tmod_with("River_2", RIVER))
    shutil.copy(compiled(CODE, GAME_TEXTS), install / "tModLoader.dll")


CODE = "class Main {}"
GAME_TEXTS = {
    "Terraria.Localization.Content.en_US.NPCs.json": '{"NPCName": {"EyeofCthulhu": "Eye of '
    'Cthulhu", "SkeletronHead": "Skeletron",},}',
    "Terraria.Localization.Content.en_US.Items.json": '{"ItemName": {"EoCShield": "Shield of '
    'Cthulhu"}, "ItemTooltip": {"Gel": "Tasty"}}',
}


def found(project, *arguments):
    matches = json.loads(project.tmlrun("names", *arguments, "--json").stdout)["matches"]
    return [(each["kind"], each["name"], each["display_name"]) for each in matches]


@pytest.mark.slow
def test_vanilla_names_need_no_game(project):
    assert project.tmlrun("names", "blue slime").stdout.split()[:3] == ["npc", "BlueSlime", "1"]
    assert found(project, "3507") == [("item", "CopperShortsword", "")]
    mistyped = project.tmlrun("names", "blu slyme")
    assert (mistyped.code, mistyped.stdout.split()[1]) == (1, "BlueSlime")
    assert project.tmlrun("names", "?").code == 2


@pytest.mark.slow
def test_names_come_from_the_game_and_the_mods(project, river, saves):
    assert found(project, "cough drops") == [("item", "River_2/Lozenge", "Cough Drops")]
    assert found(project, "ferryman", "--kind", "item") == [
        ("item", "River_2/Oar", "Ferryman's Paddle")
    ]
    assert found(project, "shield of cthulhu") == [("item", "EoCShield", "Shield of Cthulhu")]
    assert found(project, "tasty") == found(project, "润喉糖") == []
    put(saves / "config.json", '{"Language": "zh-Hans"}')
    assert found(project, "润喉糖") == [("item", "River_2/Lozenge", "润喉糖")]


def test_a_damaged_mod_costs_only_its_own_names(project, river, saves):
    put(saves / "Mods" / "Bad.tmod", tmod_with("Bad", {"en-US.hjson": "Mods: { ["}))
    result = project.tmlrun("names", "cough drops")
    assert "River_2/Lozenge" in result.stdout
    assert "the names of Bad can't be read: en-US.hjson" in result.stderr


def test_a_display_name_in_a_recipe_suggests_the_internal_one(project, river, saves):
    put(saves / "Mods" / "enabled.json", '["River_2"]')
    project.write("Mine/Localization/en-US.hjson", "Mods.Mine.NPCs.Wisp.DisplayName: Pale Light")
    project.env["TMODLOADER_MOD_SOURCE"] = str(project.folder / "Mine")
    steps = {
        "spawn: blue slime": "BlueSlime",
        "give: Shield of Cthulhu": "EoCShield",
        "give: Cough Drops": "River_2/Lozenge",
        "spawn: River_2/The Ferryman": "River_2/Boss",
        "spawn: Pale Light": "Mine/Wisp",
    }
    project.write("r.yaml", "".join(f"- {step}\n" for step in steps))
    problems = json.loads(project.tmlrun("check", "r.yaml", "--json").stdout)["problems"]
    expected = [f"write its internal name: {name}" for name in steps.values()]
    assert [each["advice"] for each in problems] == expected


def test_the_inventory_lists_saves_and_mods_and_changes_nothing(project, river, saves):
    put(saves / "Worlds" / "Two_Words.wld", world("Two Words!", 3))
    put(saves / "Worlds" / "Two_Words.wld.bak", "")
    put(saves / "Players" / "玩家.plr", "")
    put(saves / "Mods" / "Mine.tmod", tmod("Mine", "1.2", needs=["River_2@1.0"]))
    put(saves / "Mods" / "Cut.tmod", "TMOD")
    put(saves / "Mods" / "enabled.json", '["River_2", "Gone"]')
    before = files_in(saves)
    result = project.tmlrun("inventory")
    assert [" ".join(line.split()) for line in result.stdout.splitlines()[1:] if line] == [
        *("Worlds", "Two_Words Two Words! journey", "Characters", "玩家", "Mods"),
        "Gone enabled not installed",
        "River_2 1.0 enabled Workshop",
        "Mine 1.2 disabled local needs River_2>=1.0",
    ]
    assert "Cut.tmod can't be read" in result.stderr
    listed = json.loads(project.tmlrun("inventory", "--json").stdout)
    assert listed["worlds"][0]["path"] == str(saves / "Worlds" / "Two_Words.wld")
    assert files_in(saves) == before
