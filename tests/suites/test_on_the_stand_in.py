"""What the summaries say about a mod that is built and loaded."""

import pytest

from tests.launcher.desk import Desk
from tests.suites.support import write

pytestmark = pytest.mark.slow


@pytest.fixture
def desk(project, tmp_path):
    return Desk(project, tmp_path)


def test_one_compile_error_is_shown_once_and_the_stand_in_is_named(project, desk):
    desk.develop(desk.source("Broken", "public class Thing { int n = nosuch; }"))
    write(project, "many", "steps:\n  - launch: server\n", matrix="{m: [1, 2, 3]}")
    result = project.tmlrun("recipes", "--out", project.out)
    assert (result.code, result.stdout.count("CS0103")) == (3, 1), result
    assert "0 of 3 ran: 3 not started (1 set-up error)" in result.stdout
    assert (result.summary["simulated"], result.summary["stand_in"]) == (True, True)


def test_a_baseline_from_the_stand_in_is_not_the_games(project, desk):
    result = desk.run("- launch: singleplayer\n- shot: {region: full, baseline: scene.png}\n")
    assert result.code == 1, result
    assert project.tmlrun("approve").code == 0
    assert [path.name for path in project.folder.glob("*.png")] == ["scene.sim.png"]


def test_a_mod_that_fails_to_load_is_one_cause_and_can_be_a_known_bug(project, desk):
    code = """public class Throws : Terraria.ModLoader.Mod {
        public override void Load() => throw new System.InvalidOperationException("load boom");
    }"""
    desk.develop(desk.source("Throws", code))
    write(project, "known", "steps:\n  - {launch: server, xfail: it can't load}\n")
    write(project, "plain", "steps:\n  - launch: server\n", matrix="{m: [1, 2]}")
    result = project.tmlrun("recipes", "--out", project.out)
    assert result.code == 1, result
    assert [(each["status"], each["same_cause_as"]) for each in result.summary["scenarios"]] == [
        ("xfailed", None),
        ("failed", None),
        ("failed", "plain [m=1]"),
    ]
