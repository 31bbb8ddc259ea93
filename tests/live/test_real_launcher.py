"""A live game on the stand-in, which is started as the real game is."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.launcher.desk import GATE, Desk
from tests.live.support import piped
from tmlrun.api.live import LiveGame


@pytest.fixture
def desk(project, tmp_path):
    return Desk(project, tmp_path)


@pytest.mark.slow
def test_in_place_a_typed_snapshot_is_restored_and_a_new_world_goes(project, desk):
    desk.own_saves()
    before = desk.user_files()
    lines = """
        snapshot
        launch: {mode: server, world: {new: Other}}
        stop: {save: true}
        launch: {mode: server, world: Test World}
        settile: {area: [~0, ~-9, 2, 2], tile: Stone}
        stop: {save: true}
    """
    result = piped(project, lines, "--in-place")
    assert result.code == 0, result
    assert desk.user_files() == before


@pytest.mark.slow
def test_a_launch_that_hangs_can_be_cancelled_and_tried_again(desk, request):
    desk.develop(desk.source("Gate", GATE))
    desk.hold_at_gate()
    request.getfixturevalue("here")
    with ThreadPoolExecutor(1) as thread, LiveGame() as game:
        launching = thread.submit(game.run, "launch: server")
        desk.await_gate()
        game.cancel()
        assert launching.result(20).status == "cancelled"
        desk.open_gate()
        assert game.run("launch: server")
