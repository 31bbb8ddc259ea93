import json
import time

import pytest

from tests.launcher.desk import GATE, SERVER, WAIT, changed
from tests.project import eventually
from tests.system import python_of

CHANGE_AND_SAVE = """
- launch: {world: Test World, player: Tester}
- settile: {area: [~0, ~-9, 2, 2], tile: Stone}
- give: {item: Torch, count: 3}
- stop: {save: true}
"""


@pytest.fixture
def before(desk):
    desk.own_saves()
    return desk.user_files()


@pytest.mark.slow
def test_what_the_scenario_saves_stays_and_all_that_was_added_goes(desk, before):
    desk.develop("Sample")
    (desk.saves / "Mods" / "Sample.tmod").write_bytes(b"the user's own build")
    before = desk.user_files()
    added = """
- launch: {world: {new: Other}, player: {new: Guest}, configs: {Sample/Settings: {Greeting: hi}}}
- stop: {save: true}
"""
    result = desk.run(CHANGE_AND_SAVE + added, "--in-place")
    assert result.code == 0, result
    assert {name.partition(".")[0] for name in changed(desk, before)} == {
        "Worlds/Test_World",
        "Players/Tester",
    }


@pytest.mark.slow
def test_a_snapshot_is_restored_after_a_failure_and_spares_the_users_own(desk, before):
    assert desk.project.tmlrun("saves", "snapshot", "start").code == 0
    result = desk.run("- snapshot" + CHANGE_AND_SAVE + "- assert: log('x') == []", "--in-place")
    assert result.code == 1, result
    assert ("stop", "passed") in result.steps
    assert changed(desk, before) == set()
    listed = json.loads(desk.project.tmlrun("saves", "list", "--json").stdout)["snapshots"]
    assert [each["label"] for each in listed if "undo" not in each["label"]] == [
        "start",
        "before-run",
    ]


@pytest.mark.slow
def test_the_original_saves_outlast_several_scenarios_and_commands(desk, before):
    recipe = f"matrix: {{n: [1, 2, 3]}}\nsteps:{CHANGE_AND_SAVE}"
    for commands, label in ((1, "before-run"), (2, "before-run-1")):
        for _ in range(commands):
            assert (result := desk.run(recipe, "--in-place")).code == 0, result
        assert "Worlds/Test_World.wld" in changed(desk, before)
        assert desk.project.tmlrun("saves", "restore", label).code == 0
        assert changed(desk, before) == set()


def test_a_new_world_never_takes_the_place_of_the_users(desk, before):
    result = desk.run(SERVER, "--in-place")
    assert result.code == 2, result
    assert "already has files of a world Test_World" in result.text
    assert changed(desk, before) == set()


@pytest.mark.slow
def test_a_world_that_the_server_swaps_for_its_backup(desk, before):
    world = desk.saves / "Worlds" / "Test_World.wld"
    world.with_suffix(".wld.bak").write_bytes(world.read_bytes())
    world.write_bytes(world.read_bytes()[:-9])
    before = desk.user_files()
    for _ in range(2):
        result = desk.run("- launch: {mode: server, world: Test World}", "--in-place")
        assert result.code == 3, result
        assert "loaded its older backup" in result.text
        assert desk.project.tmlrun("saves", "restore", "before-run").code == 0
        assert changed(desk, before) == {"Worlds/Test_World.wld.bad"}


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["singleplayer", "multiplayer"])
def test_a_character_that_is_swapped_for_its_backup(desk, before, mode):
    player = desk.saves / "Players" / "Tester.plr"
    player.with_suffix(".plr.bak").write_bytes(player.read_bytes())
    player.write_bytes(player.read_bytes()[:-9])
    recipe = f"- launch: {{mode: {mode}, world: Test World, player: Tester}}"
    result = desk.run(recipe, "--in-place")
    assert (result.code, "couldn't read Tester.plr" in result.text) == (3, True), result


@pytest.mark.parametrize("mode", ["multiplayer", "singleplayer"])
@pytest.mark.slow
def test_an_unreadable_character_is_not_played_as_a_blank_one(desk, before, mode):
    player = desk.saves / "Players" / "Tester.plr"
    player.write_bytes(damaged := player.read_bytes()[:-9])
    launch = f"- launch: {{mode: {mode}, world: Test World, player: Tester}}"
    result = desk.run(f"{launch}\n- stop: {{save: true}}", "--in-place")
    assert (result.code, "couldn't read Tester.plr" in result.text) == (3, True), result
    assert player.read_bytes() == damaged


def test_a_live_game_keeps_it_out(desk):
    (desk.saves / "theirs-hooks-server.txt").write_text("armed: True\n")
    result = desk.run(SERVER, "--in-place")
    assert result.code == 3, result
    assert "a game is running" in result.text
    assert list(desk.user_files()) == ["theirs-hooks-server.txt"]


def kill_and_recover(desk, runner, before):
    runner.kill()
    runner.communicate()
    eventually(lambda: not desk.project.games())
    if (desk.saves / ".tmlrun-snapshots" / "journal.json").exists():
        # What a kill in the middle of placing a request leaves.
        (desk.saves / ".tmlrun-e3c479412315.tmp").touch()
    recovered = desk.project.tmlrun("saves", "recover")
    assert recovered.code == 0, recovered
    assert not changed(desk, before)
    assert not list(desk.saves.glob(".tmlrun-snapshots/snapshots/run-*"))


@pytest.mark.slow
def test_killed_while_the_game_loads(desk):
    desk.own(desk.source("Gate", GATE))
    recipe = "mods: [Gate]\nsteps:\n" + SERVER
    assert desk.run(recipe).code == 0
    before = desk.user_files()
    (desk.game.folder / "held").unlink()
    desk.hold_at_gate()
    runner = desk.start(recipe, "--in-place")
    desk.await_gate()
    second = desk.project.tmlrun("recipe.yaml", "--in-place")
    assert second.code == 3, second
    assert f"in use by process {python_of(runner).pid}" in second.text
    python_of(runner).kill()
    runner.wait()
    third = desk.project.tmlrun("recipe.yaml", "--in-place")
    assert third.code == 3, third
    assert "tmlrun saves recover" in third.text
    kill_and_recover(desk, runner, before)


@pytest.mark.slow
def test_killed_while_playing_after_a_save(desk, before):
    runner = desk.start("- snapshot" + CHANGE_AND_SAVE + "- restart\n" + WAIT, "--in-place")
    desk.project.await_step("waiting")
    assert "Worlds/Test_World.wld" in changed(desk, before)
    assert len(desk.project.games()) == 2
    kill_and_recover(desk, runner, before)


@pytest.mark.slow
def test_killed_at_each_stage_of_filling_and_putting_back(desk, before):
    store = desk.saves / ".tmlrun-snapshots"
    recipe = "- snapshot\n- launch: {mode: server, world: {new: Other}}\n- stop: {save: true}"
    assert desk.run(recipe, "--in-place").code == 0
    stages = [
        lambda: (store / "holder.txt").exists(),
        lambda: (store / "journal.json").exists(),
        lambda: (desk.saves / "Mods" / "TmlRun.tmod").exists(),
        lambda: (desk.saves / "Worlds" / "Other.wld.bak").exists(),
        lambda: (store / "restoring.json").exists(),
    ]
    for reached in stages:
        runner = desk.start(recipe, "--in-place")
        # A stage can be over in a moment; a runner that got past it must have cleaned up itself.
        while not reached() and runner.poll() is None:
            time.sleep(0.0005)
        kill_and_recover(desk, runner, before)
