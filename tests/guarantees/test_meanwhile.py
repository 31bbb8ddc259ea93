"""What somebody else does to the game between a scenario's steps."""

import time
from types import SimpleNamespace

import pytest

from tests.running.support import outcome, recipe
from tmlrun.games.tmodloader.connection.discovery import discover
from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.session.history import ChatHistory
from tmlrun.values import CutList

# It reads only the log, so nothing is asked of the game while it waits.
GATE = "{name: gate, wait_until: log('go on') | length > 0, timeout: 2m}"


@pytest.fixture
def send(project, start_game, tmp_path):
    start_game("Ann")
    project.env["TMODLOADER_DIR"] = str(tmp_path)
    mailbox = Mailbox(tmp_path / "My Games 存档", "Demo", lambda exchange: None)
    [game] = discover(mailbox, time.monotonic() + 30)
    return lambda verb, argument: game.trigger(verb, argument, time.monotonic() + 30)


@pytest.fixture
def run_after(project, tmp_path):
    def run(meanwhile, *steps):
        runner = project.start_recipe(recipe(GATE, *steps), "--attach")
        project.await_step("gate")
        meanwhile()
        with (tmp_path / "tModLoader-Logs" / "client.log").open("a") as log:
            log.write("[12:00:00.000] [Main Thread/INFO] [Demo]: go on\n")
        return project.finish(runner)

    return run


@pytest.mark.slow
def test_xfail_does_not_take_an_earlier_exception_for_its_bug(send, run_after):
    send("fault", "throw")  # The game won't log it again, so only a request brings it out.
    result = run_after(lambda: send("fault", "throw"), "{assert: diag.day, xfail: a bug}")
    assert outcome(result) == (1, "failed")
    assert "Demo threw" in result.stdout


@pytest.mark.slow
def test_a_lapped_ring_of_events_is_not_searched_as_if_whole(send, run_after):
    def lap_the_ring():
        send("spawn", "46")
        for _ in range(11):
            send("spawn", '{"npc": 1, "count": 190}')
            send("despawn", "1")

    result = run_after(lap_the_ring, "assert: events('npc_spawned', name='Bunny') | length == 0")
    assert outcome(result) == (1, "error")
    assert "were overwritten before being read" in result.stdout


def test_lines_of_chat_that_went_by_make_it_a_cut_list():
    answer = {"lines": ["the last"], "next": 2001, "missed": 2000}
    history = ChatHistory(SimpleNamespace(read=lambda *request: answer))
    side = Side(SimpleNamespace(address="Ann"), "client")
    assert isinstance(history.lines(side, deadline=0), CutList)


@pytest.mark.slow
def test_nothing_holds_in_a_world_that_stands_still(project, send):
    send("fault", "pause")
    result = project.run(recipe("{holds: diag.day, for: 200ms}"), "--attach")
    assert result.steps == [("holds", "failed")]
    assert "has not ticked" in result.stdout


@pytest.mark.slow
def test_a_change_is_not_read_back_before_the_world_has_updated(project, send):
    send("fault", "pause")
    result = project.run(recipe("time: noon", "{assert: diag.day, timeout: 500ms}"), "--attach")
    assert result.steps == [("time", "passed"), ("assert", "failed")]


@pytest.mark.slow
def test_a_second_run_never_replaces_the_results_of_one_that_is_going(project):
    first = project.start_recipe(recipe("launch: server", "{name: busy, wait: 5m}"))
    project.await_step("busy")
    second = project.run(recipe("launch: server"))
    assert (second.code, "another run is writing" in second.stderr) == (2, True)
    first.kill()
    project.finish(first)
    assert project.run(recipe("launch: server")).code == 0
