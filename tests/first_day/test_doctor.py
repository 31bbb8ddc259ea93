import json

import pytest

from tests.first_day.support import files_in, put
from tests.system import can_link
from tmlrun.games.tmodloader.protocol.verbs import ABILITIES


def examined(project, *flags):
    result = project.tmlrun("doctor", "--json", *flags)
    report = json.loads(result.stdout)
    assert result.code == (not report["ok"]) == bool(problems(report["findings"]))
    return report["findings"]


def problems(findings):
    found = [each for each in findings if each["status"] == "problem"]
    return {each["topic"]: f"{each['text']} / {each['fix']}" for each in found}


@pytest.mark.slow
def test_with_no_game_it_fails_with_a_fix_and_simulates_nothing(project):
    findings = examined(project, "--live")
    assert list(problems(findings)) == ["install"]
    assert findings[-1]["text"].startswith("nothing was tried")
    shown = project.tmlrun("doctor").stdout
    assert "fix: set TMODLOADER_DIR" in shown
    assert shown.endswith("\n1 problem\n")
    assert "tmodloader" in project.tmlrun("doctor", "--game", "tmodlodr").stderr


def test_a_mistyped_setting_is_placed_and_suggested(project):
    project.write("tmlrun.toml", '[tmodloader]\nmod_sorce = "."\n')
    [problem] = problems(examined(project)).values()
    assert problem.startswith("tmlrun.toml:2:1: ")
    assert "did you mean mod_source" in problem


def test_it_says_where_settings_came_from_and_changes_nothing(desk):
    project = desk.project
    project.write("tmlrun.toml", f"[tmodloader]\nmod_source = '{desk.source('Bells')}'\n")
    beat = "world-ready: True\narmed: True\naddress: port7777\n"
    put(desk.saves / "bells-hooks-port7777-server.txt", beat)
    before = files_in(desk.saves)
    result = project.tmlrun("doctor")
    assert result.code == 0, result
    for line in (
        f"save_dir = {desk.saves} (TMODLOADER_SAVE_DIR)",
        "(`mod_source` in tmlrun.toml)",
        "stand-in for 2024.8.3.0, not the game",
        "the server of Bells was ready for --attach",
    ):
        assert line in result.stdout
    assert files_in(desk.saves) == before
    assert not desk.has_started_a_game()


@pytest.mark.slow
def test_problems_are_reported_together(desk):
    source = desk.develop(desk.source("Bells").rename(desk.root / "bells-main"))
    put(desk.saves / ".tmlrun-snapshots" / "journal.json", "{}")
    desk.env["TMLRUN_CACHE_DIR"] = str(source / "build.txt" / "cache")
    found = problems(examined(desk.project))
    assert list(found) == ["cache", "saves", "mod"]
    assert "tmlrun saves recover" in found["saves"]
    assert 'mod_name = "Bells"' in found["mod"]
    put(source / "build.txt", "modReferences = Rope")
    desk.env["TMODLOADER_WORLD_WIN"] = "Nowhere"
    texts = " ".join(each["text"] for each in examined(desk.project))
    assert "there is no mod Rope" in texts
    assert "Nowhere" in texts


def test_mistakes_in_build_txt_are_named(desk):
    lines = ["dllReferences = Markdig, Here, Here.dll", "side = Clint", "version = 1.0-beta"]
    source = desk.develop(desk.source("Bells", build="\n".join([*lines, "buildignore = *.psd"])))
    put(source / "lib" / "Here.dll", "")
    findings = [each for each in examined(desk.project) if each["topic"] == "mod"]
    assert [each["status"] for each in findings] == ["problem"] * 4 + ["note"]
    texts = ("no lib/Markdig.dll", "did you mean Here", "Clint", "1.0-beta", "mean buildIgnore")
    for finding, text in zip(findings, texts, strict=True):
        assert text in finding["text"] + finding["fix"]


def test_a_missing_runtime_is_named(project, install):
    assert "needs .NET 77" in problems(examined(project))["install"]


@pytest.mark.slow
def test_live_tries_the_open_points_and_never_speaks_for_the_game(desk):
    desk.own("Sample", desk.workshop / "1" / "2024.8")
    findings = examined(desk.project, "--live")
    start = [each["topic"] for each in findings].index("live") + 1
    seen = {each["topic"]: each["text"] for each in findings[start:]}
    assert {each["status"] for each in findings[start:]} == {"note"}, seen
    # This one needs links. Windows may refuse them, and Wine only says that it has made them.
    private_folder = seen.pop("private folder")
    if can_link():
        assert private_folder == "on the stand-in only: the log is in the working folder"
    untried = {topic for topic, text in seen.items() if text.startswith("not tried: ")}
    assert untried == {"WSL kill", "cloud saves", "input", "repeatability", "newer source"}
    expected = {
        "compiling": "builds and loads",
        "empty server": "times a second",
        "loopback": "listens on 127.0.0.1",
        "staged NPCs": "Zombie stays, EyeofCthulhu stays",
        "Workshop": "Sample stayed out",
        "busy port": "exit code 0",
        "damaged header": "ends at once",
        "damaged world": "ends at once",
        "console": "UTF-8",
        "first-run pages": "reached its world",
        "focus": "times a second",
        "screenshot": "1280x720 from a window of 1280x720",
    }
    expected |= {f"bot {name}": ability.trial for name, ability in ABILITIES.items()}
    assert seen.keys() - untried == expected.keys()
    for topic, text in expected.items():
        assert seen[topic].startswith("on the stand-in only: ")
        assert text in seen[topic]
    assert files_in(desk.saves) == {}


def test_live_fails_when_the_game_does_not_start(desk):
    put(desk.game.folder / "tModLoader.dll", "1.4.4.9+2024.08.3.0|2024.08|stable|Stable|")
    findings = examined(desk.project, "--live")
    assert list(problems(findings)) == ["compiling"]
    assert {"topic": "loopback", "text": "not tried: it needs what failed above"}.items() <= next(
        each for each in findings if each["topic"] == "loopback"
    ).items()
