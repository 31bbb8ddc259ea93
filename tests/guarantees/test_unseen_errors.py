"""Errors in the game that could pass unseen."""

import pytest

from tests.running.support import outcome, problems_in, recipe


def test_an_error_that_is_read_in_two_parts_is_reported_once(tmp_path):
    parts = [b"[14:02:14.000] [7/ERROR] [Demo]: it broke\n", b"and here is more\n"]
    assert problems_in(tmp_path, parts) == ["Demo logged ERROR on the server: it broke"]


@pytest.fixture
def base_game(project, start_game, tmp_path):
    start_game("Ann", "-simbase", "-simsettle", "0")
    project.env["TMODLOADER_DIR"] = str(tmp_path)
    mods = tmp_path / "My Games 存档" / "Mods"
    mods.mkdir()
    (mods / "enabled.json").write_text('["Demo", "Other"]')


@pytest.mark.slow
def test_under_a_base_responder_any_enabled_mods_exception_fails(project, base_game, tmp_path):
    runner = project.start_recipe(recipe("{name: playing, wait: 20s}"), "--attach")
    project.await_step("playing")
    with (tmp_path / "tModLoader-Logs" / "client.log").open("a") as file:
        file.write("[14:02:13.000] [Main Thread/WARN] [tML]: Silently Caught Exception:\n")
        file.write("System.NullReferenceException: none\n   at Other.Boss.AI()\n")
    assert outcome(project.finish(runner)) == (1, "failed")


@pytest.mark.slow
def test_an_exception_that_a_base_responder_cannot_see_again_is_not_hushed(project, base_game):
    """The responder's files are found whatever the case of the mod's name, so its stack must be."""
    project.env["TMODLOADER_MOD_NAME"] = "demo"
    first = project.run(recipe("trigger: fault:throw"), "--attach")
    assert outcome(first) == (1, "failed")
    assert "a repeat goes unseen" not in first.stdout
    again = project.run(recipe("trigger: fault:throw"), "--attach")
    assert outcome(again) == (3, "error")
    assert "a repeat goes unseen" in again.stdout
    assert 'InvalidOperationException: the fault "throw"' in again.stdout
    allowed = recipe("trigger: fault:throw", top="allow_log_errors: [the fault]")
    assert outcome(project.run(allowed, "--attach")) == (0, "passed")


@pytest.mark.slow
def test_a_game_whose_log_cannot_be_found_gives_no_pass(project, base_game, tmp_path):
    (tmp_path / "tModLoader-Logs").rename(tmp_path / "elsewhere")
    result = project.run(recipe("assert: diag.day"), "--attach")
    assert outcome(result) == (3, "error")
    assert result.steps == [("assert", "passed")]
    assert "its errors go unseen" in result.stdout
