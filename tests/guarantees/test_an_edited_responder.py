"""A mod's own copy of our responder, changed so that a reply has a field of the wrong type."""

import json
from itertools import count

import pytest

from tests.project import UNFORESEEN
from tests.wire.scripted import MOD, Side


@pytest.fixture
def side(project, tmp_path):
    saves = tmp_path / "saves"
    saves.mkdir()
    project.env |= {"TMODLOADER_SAVE_DIR": str(saves), "TMODLOADER_MOD_NAME": MOD}
    project.env["TMODLOADER_DIR"] = str(project.write("tModLoader-Logs/client.log", "").parents[1])
    project.expects_unforeseen = True
    side, ticks = Side(saves, ours=True), count()

    def answer(exceptions=0, **fields):
        def reply(_):
            now = {"tick": next(ticks), "event": 0, "exceptions": exceptions}
            return f"OK: {json.dumps({**fields, 'now': now})}"

        return reply

    side.answers = {
        **dict.fromkeys(("players", "time", "tick", "exceptions"), answer(rows=[])),
        "events": answer(rows=[], types={}, missed=0),
        "loaded": answer(side="singleplayer", mods=[], game_version="1", degraded=[]),
        "spawn": answer(spawned=1, exceptions="none"),
    }
    (saves / "demomod-commands.txt").write_text(
        "# replies: tagged\n# tmlrun: 1\n" + "".join(f"{v}\targ\tA verb.\n" for v in side.answers)
    )
    yield side.start()
    side.stop()


@pytest.mark.parametrize("option", ["retry: 1", "xfail: a known bug", "refused: str"])
def test_it_is_an_error_at_its_step_and_the_run_goes_on(project, side, option):
    project.write("a.yaml", f"steps:\n  - {{spawn: Bunny, {option}}}\nfinally:\n  - time:noon\n")
    project.write("b.yaml", "steps:\n  - time:noon\n")
    result = project.tmlrun("a.yaml", "b.yaml", "--attach", "--out", project.out)
    first, second = result.reports
    assert (result.code, first["status"], second["status"]) == (3, "error", "passed")
    assert [step["status"] for step in first["steps"]] == ["error", "passed"]
    for told in (f"{UNFORESEEN}: TypeError", "a.yaml:2", "trace.jsonl", "_after_reply"):
        assert told in result.stdout


def test_a_shell_outlives_it(project, side):
    project.write("typed", "spawn: Bunny\ntime: noon\n")
    result = project.shell("tmlrun shell --attach < typed")
    assert result.code == 3
    assert UNFORESEEN in result.text
    assert any(request.startswith("time:") for request in side.requests)
