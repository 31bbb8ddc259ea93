"""What tmlrun.toml changes in a run on the stand-in."""

import hashlib

import pytest

from tests.launcher import files
from tests.launcher.desk import SERVER, facts, versions


def table(desk, text):
    desk.project.write("tmlrun.toml", f"[tmodloader]\n{text}")


@pytest.mark.slow
def test_dependencies_come_from_where_the_file_says(desk, web):
    gears = desk.game.tmod(desk.source("Gears", build="version = 1.2")).read_bytes()
    (desk.saves / "Mods" / "Gears.tmod").write_bytes(files.tmod("Gears", "9.0"))
    desk.source("Levers", "public class Lever : Gears.Thing {}", "modReferences = Gears")
    desk.source("Clock", "public class Hand : Levers.Lever {}", "modReferences = Levers")
    (desk.root / "sources" / "Clock").rename(desk.root / "clock's checkout - 2")
    url, digest = web.offer("Gears.tmod", gears), hashlib.sha256(gears).hexdigest()
    table(
        desk,
        f"""
        mod_source = "../clock's checkout - 2"
        mod_name = "Clock"
        [tmodloader.dependencies]
        Gears = {{url = "{url}", sha256 = "{digest}"}}
        Levers = '..\\sources\\Levers'
        Unused = {{url = "{web.offer("Unused.tmod", b"")}", sha256 = "{"0" * 64}"}}
        """,
    )
    assert desk.project.tmlrun("build").code == 0
    result = desk.run(SERVER)
    assert result.code == 0, result
    assert versions(facts(result)) == {"Clock": "1.0", "Levers": "1.0", "Gears": "1.2"}
    assert web.starts == [0]


@pytest.mark.slow
def test_a_dependency_that_is_not_what_was_meant(desk, web, cache):
    data = files.tmod("Other")
    url = web.offer("Gears.tmod", data)
    for place, code, text in [
        (f'{{url = "{url}", sha256 = "{"0" * 64}"}}', 3, "wrong SHA-256"),
        (f'{{url = "{url}", sha256 = "{hashlib.sha256(data).hexdigest()}"}}', 2, "holds Other"),
        ('"gone.tmod"', 2, "the dependency Gears can't be read"),
    ]:
        table(desk, f"dependencies.Gears = {place}")
        result = desk.run("mods: [Gears]\nsteps:\n" + SERVER)
        assert (result.code, text in result.text) == (code, True), result
    assert list(cache.glob("*/*")) == []
    assert not desk.has_started_a_game()


@pytest.mark.slow
def test_the_default_world_and_player(desk):
    desk.own_saves()
    table(desk, 'world = "Test World"\nplayer = "Tester"')
    result = desk.run("- launch: singleplayer")
    assert result.code == 0, result
    assert facts(result)["world_file"] == str(desk.saves / "Worlds" / "Test_World.wld")
    assert facts(result)["player_files"] == [str(desk.saves / "Players" / "Tester.plr")]
    table(desk, 'player = "Bob"')
    result = desk.run("- launch")
    assert (result.code, "`player` in tmlrun.toml is Bob" in result.text) == (2, True), result
    assert "Tester.plr" in result.text


@pytest.mark.parametrize("built", [False, True])
@pytest.mark.slow
def test_without_the_companion_a_mod_with_our_responder_gets_everything(desk, built):
    if built:
        desk.own("Vendored")
    else:
        desk.develop("Vendored")
    table(desk, 'companion = false\nmod_name = "Vendored"')
    result = desk.run(SERVER + "- trigger: wave:you\n- assert: events('waved') | length == 1")
    assert result.code == 0, result
    assert [mod["name"] for mod in facts(result)["mods"]] == ["Vendored"]


@pytest.mark.slow
def test_without_the_companion_a_base_responder_gets_what_it_can_do(desk):
    # Without this line of its command list, our responder is taken for tmodloader-mcp's.
    dispatcher = desk.develop("Vendored") / "Responder" / "Core" / "Dispatcher.cs"
    dispatcher.write_bytes(dispatcher.read_bytes().replace(rb"# tmlrun: 1\n", b""))
    table(desk, "companion = false")
    result = desk.run(SERVER + "- stop: {save: true}")
    assert (result.code, result.text.count("switch the companion on")) == (2, 2), result
    assert not desk.has_started_a_game()
    result = desk.run("- launch\n- time: midnight\n- wait_until: not diag.day")
    assert result.code == 0, result
    assert facts(result)["responder"] == "base"
    assert [mod["name"] for mod in facts(result)["mods"]] == ["Vendored"]


@pytest.mark.slow
def test_without_the_companion_someone_must_answer(desk):
    table(desk, "companion = false")
    assert "no mod under test to answer" in desk.run("- launch").text
    desk.own("Sample")
    table(desk, 'companion = false\nmod_name = "Sample"')
    result = desk.run("- launch")
    assert (result.code, "no responder of Sample" in result.text) == (3, True), result
