"""`state`, `set_state`, `call` and `content`, on the stand-in or a real server."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from tests.standin.fixture import copy_source
from tmlrun.cli.keyboard import EntryCompleter
from tmlrun.games.tmodloader.lookup.mod_classes import classes_in_source
from tmlrun.runner.loading import check_text

# Each of these would be a false pass, or a guess, if it gave a value.
MISTAKES = {
    "state('Ledger/Boks').Kills == 0": "the nearest are Ledger/Books",
    "state('Ledgre/Books').Kills == 0": "this side has loaded Ledger",
    "state('Ledger/Books').Kils != 1": "did you mean Kills?",
    "state('Ledger/Twin').Side == 0": "Ledger/North.Twin, Ledger/South.Twin",
    "state('Ledger/Imp').Rage == 1": "each entity has its own",
    "state('Ledger/Purse').Coins == 10": "each player has its own",
    "state('Ledger/Purse') == server.state('Ledger/Purse')": "wasn't read",
    "state('Ledger/Link').Value is not none": "no instance of this class",
    "state('Ledger/Books').Prototype.Rage == 1": "read by its own name or row",
    "state('Ledger/Panel').IsOpen": "loaded only on a client",
    "state('Ledger/Books').Phase != 'Idel'": "did you mean Idle?",
    "'Fyre' not in state('Ledger/Books').Marks": "did you mean Fire?",
    "state('Ledger/Books').GamesNpc.name != 'Zombei'": "did you mean Zombie",
    "info(item='Torch', fields='DamageType').DamageType != 'rnaged'": "did you mean ranged",
    "state('Ledger/Books').NotANumber != 0": "can't be compared",
    "1 not in state('Ledger/Books').Huge": "1000000 items",
    "state('Ledger/Books').Huge[:5] | sum == 0": "take single items",
    "state('Ledger/Books').Lazy | length != 0": "no mod's own type",
    "before.Computed is not none": "right after the read",
    "before.Medium != []": "right after the read",
    "before != state('Ledger/Books')": "wasn't read",
    "before.GamesObject ~ '' != ''": "wasn't read",
    "state(gone).Rage == 1": "is gone",
    "state(find(npc='Zombie') | one).Rage == 1": "is no mod's own",
    "state(find(npc='Zombie')).Rage == 1": "give one row",
    "content('npc', 'Ledgre') | length == 0": "unknown mod",
    "content('system', 'Terraria') | length == 0": "only for a mod",
    "set_state: {Ledger/Books: {EachTick: true}}": "put EachTick of Ledger/Books back",
    "set_state: {Ledger/Books: {Clamped: 11}}": "doesn't hold what was written",
    "set_state: {Ledger/Books: {Title: '{{ before.Lazy }}'}}": "wasn't read",
}


@pytest.mark.slow
def test_on_a_bot(project, play_on_any_game, tmp_path):
    recipe = project.write("bot.yaml", Path(__file__).with_name("bot.yaml").read_text("utf-8"))
    result = play_on_any_game(recipe, "--bot")
    assert result.code == 0, result

    def classes_in_names():
        found = project.tmlrun("names", "Ledger", "--kind", "class", "--json", "--limit", 99)
        return " ".join(sorted(each["name"] for each in json.loads(found.stdout)["matches"]))

    # `names` has the same classes with no game, from a built mod and from its source.
    listed = f'"{classes_in_names()}"'
    assert listed in json.dumps(result.report["steps"][-1]), result
    project.env["TMODLOADER_MOD_SOURCE"] = str(copy_source("Ledger", tmp_path))
    assert f'"{classes_in_names()}"' == listed


@pytest.mark.slow
def test_no_mistake_passes(project, play_on_any_game):
    steps = [each if each.startswith("set_state") else f'assert: "{each}"' for each in MISTAKES]
    start = """
        mods: [Ledger]
        steps:
          - launch: {mode: server, world: blank}
          - spawn: Ledger/Imp
          - set: {gone: "{{ find(npc='Ledger/Imp') | one }}", before: "{{ state('Ledger/Books') }}"}
          - despawn: Ledger/Imp
          - spawn: Zombie
        finally:
    """
    recipe = start.rstrip() + "".join(f"\n          - {step}" for step in steps)
    result = play_on_any_game(project.write("recipe.yaml", recipe), "--bot")
    ran = result.report["steps"][5:]
    assert len(ran) == len(MISTAKES), result
    for step, (mistake, words) in zip(ran, MISTAKES.items(), strict=True):
        assert step["status"] in ("error", "failed"), mistake
        assert words in json.dumps(step["problems"], ensure_ascii=False), mistake


@pytest.mark.slow
def test_with_no_mod_under_test_there_is_no_empty_list(project, play_on_any_game):
    recipe = "- launch: {mode: server, world: blank}\n- assert: content('npc') | length == 0"
    result = play_on_any_game(project.write("recipe.yaml", recipe), "--bot")
    assert result.report["status"] == "error", result
    assert "no mod is under test" in result.stdout, result


@pytest.mark.slow
def test_each_class_is_asked_of_the_side_whose_copy_counts(project, play):
    recipe = """
        mods: [Ledger]
        steps:
          - launch: {mode: multiplayer, world: blank, player: {new: Ann}}
          - join: {new: Bob}
          - set_state: {Ledger/Books: {Kills: 1}, Ledger/Options: {Volume: 2}}
          - set_state: {Ledger/Purse: {Coins: 3}, Ledger/Panel: {IsOpen: false}}
          - set_state: {Ledger/Purse: {Coins: 4}}
            of: Bob
          - assert:
              - state('Ledger/Books').Kills == 1 and client.state('Ledger/Books').Kills == 0
              - side('Bob').state('Ledger/Options').Volume == 2
              - state('Ledger/Purse').Coins == 3 and state('Ledger/Purse', 'Bob').Coins == 4
              - server.state('Ledger/Purse', 'Bob').Coins == 10
              - not state('Ledger/Panel').IsOpen and side('Bob').state('Ledger/Panel').IsOpen
          - spawn: Ledger/Imp
          - set: {seen: "{{ client.find(npc='Ledger/Imp') | one }}"}
          - set_state: {Ledger/Imp: {Rage: 2}}
            of: "{{ seen }}"
          - assert: state(seen).Rage == 2 and state(find(npc='Ledger/Imp') | one).Rage == 1
          - set_state: {Ledger/Imp: {Rage: 3}}
            of: "{{ seen }}"
            side: server
            refused: another side
    """
    result = play(project.write("recipe.yaml", recipe))
    assert result.code == 0, result


def test_the_shell_completes_a_mods_content_and_classes(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_source("Ledger", tmp_path))
    monkeypatch.setenv("TMLRUN_SEARCH", "0")
    for name in [name for name in os.environ if name.startswith("TMODLOADER_")]:
        monkeypatch.delenv(name)
    completer = EntryCompleter(check_text("- launch").scenarios[0], {})
    expected = {
        "spawn: Ledger/": ["Ledger/Imp"],
        "state('Ledger/North.": ["Ledger/North.Twin"],
        "set_state: {Ledger/Bo": ["Ledger/Books"],
        "set_state: {Ledger/Books: {Ledger/": [],
        "count(npc='Ledger/i": ["Ledger/Imp"],
        "content('proj": ["projectile"],
    }
    assert {typed: list(completer.complete(typed)[1]) for typed in expected} == expected


@pytest.mark.parametrize("seed", range(20))
def test_braces_in_comments_and_texts_do_not_move_a_class(tmp_path, seed):
    noise = ['var a = "}";', "// class Ghost {\n", "/* } */", "var c = '{';", r'var e = "\"{";']
    noise += ['var v = @"\\""}";', r"var q = '\'';", "void M<T>() where T : class { }", "{ }"]
    chosen = random.Random(seed)
    code = "namespace M.A { # class Twin : ModSystem { # struct In { # } } # } namespace M.B; #"
    code += " abstract class Base<T> : ModPlayer { # } record class Twin(int X) : Base<int>;"
    code = re.sub("#", lambda _: " ".join(chosen.choices(noise, k=3)), code)
    (tmp_path / "Code.cs").write_text(code)
    (tmp_path / "build.txt").touch()
    assert set(classes_in_source("M", tmp_path)) == {
        *(("class", name) for name in ("M/A.Twin", "M/In", "M/B.Twin")),
        ("system", "M/A.Twin"),
        ("player", "M/B.Twin"),
    }
