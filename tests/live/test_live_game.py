"""The live game and recipes given as text, as a program uses them."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.project import eventually
from tests.system import without_launchers
from tmlrun.api.live import LiveGame
from tmlrun.api.running import Request, load_cases, run_cases
from tmlrun.events import StepStarted
from tmlrun.problems import UsageError
from tmlrun.runner.game import GameOptions
from tmlrun.runner.loading import check_text

SIM = GameOptions(sim=True)


@pytest.fixture
def game(here):
    with LiveGame(options=SIM) as game:
        yield game


def test_what_this_game_cant_do_is_refused_before_any_of_it_is_sent(game):
    assert game.run("time:noon").status == "invalid"
    assert game.run("launch: server")
    refusals = {
        "launch": "can't run while the game does",
        "shot: full": "needs a client",
        "spawn: Mod/Boss": "needs the real game",
        "restore": "no snapshot",
        "time: teatime": "is not a time",
        "note: '{{ nobody }}'": "no var or read",
    }
    for step, reason in refusals.items():
        outcome = game.run(f"- spawn: Bunny\n- {step}")
        assert (outcome.status, outcome.events) == ("invalid", [])
        assert reason in outcome.problems[0].message
    assert game.evaluate("count(npc='Bunny')").value == 0
    assert game.close().ok


def test_a_failure_ends_its_list_but_not_the_game_and_stays_in_the_report(game):
    outcome = game.run("- launch: server\n- assert: diag.raining\n- spawn: Bunny")
    assert [ran.status for ran in outcome.steps] == ["passed", "failed"]
    assert outcome.problems[0].details == ("diag.raining = false",)
    assert game.run("spawn: Bunny,2\nas: made").steps[0].result["spawned"] == 2
    assert game.evaluate("count(npc='Bunny') == made.spawned").value is True
    assert game.close().exit_code == 1
    assert json.loads((game.folder / "report.json").read_bytes())["status"] == "failed"


def test_a_snapshot_holds_the_world_of_a_launch_that_was_typed_later(game):
    for step in ("snapshot", "launch: server", "weather:rain", "restart: {save: true}"):
        assert game.run(step)
    assert game.evaluate("diag.raining").value is True
    assert game.run("- restore\n- launch: server\n- assert: not diag.raining")


def test_chat_is_kept_though_no_step_was_known_to_read_it(game):
    assert game.run("- launch: singleplayer\n- say: hello\n- restart")
    assert game.evaluate("'hello' in chat").value is True


@pytest.mark.parametrize("step", ["wait: 5m", "wait: 18000 ticks", "wait_until: diag.raining"])
def test_another_thread_sees_the_status_and_can_cancel(game, step):
    assert game.run("launch: server")
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(game.run, step)
        eventually(lambda: game.status().progress == step)
        with pytest.raises(UsageError, match="busy with"):
            game.evaluate("diag.day")
        assert game.cancel()
        assert waiting.result(20).status == "cancelled"
    assert not game.cancel()
    assert (
        game.call_with_session("look", lambda session: session.sides.all[0].role).value == "server"
    )
    assert game.evaluate("diag.day").value is True


def test_closing_cancels_what_runs_and_stops_the_game(game):
    assert game.run("launch: server")
    children = without_launchers(psutil.Process().children(recursive=True))
    [server] = (each for each in children if "tmlrun.sim.tmodloader" in each.cmdline())
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(game.run, "wait: 5m")
        eventually(lambda: game.status().doing)
        assert not game.close().ok
        assert waiting.result(20).status == "cancelled"
    assert not server.is_running()
    with pytest.raises(UsageError, match="closed"):
        game.run("launch")


def test_a_cancellation_that_comes_while_the_text_is_read_sends_nothing(game, monkeypatch):
    assert game.run("launch: server")
    with monkeypatch.context() as patched:
        patched.setattr(game.driver, "review", lambda uses: game.cancel())
        assert game.run("spawn: Bunny").status == "cancelled"
    assert game.evaluate("count(npc='Bunny')").value == 0


def test_a_recipe_as_text_includes_only_files_of_the_project(project, here):
    project.write("_inside.yaml", "- note: hello")
    project.write("../_outside.yaml", "- note: hello")
    assert not check_text("- include: _inside.yaml").problems
    [problem] = check_text("- note: x\n- include: ../_outside.yaml").problems
    assert ("outside the project" in problem.message, problem.span.line) == (True, 2)
    assert "over the limit" in check_text("#" * 200_000).problems[0].message


def test_a_cancelled_recipe_still_runs_its_finally(here):
    cancel, labels = threading.Event(), []

    def follow(event):
        if isinstance(event, StepStarted):
            labels.append(event.label)
            if event.kind == "wait":
                threading.Timer(0.1, cancel.set).start()

    recipe = "steps: [{launch: server}, {wait: 5m}, {note: never}]\nfinally: [{note: last}]"
    request = Request([], options=SIM, text=recipe)
    result = run_cases(request, load_cases(request), lambda results: {"test": follow}, cancel)
    assert (result.exit_code, labels) == (130, ["launch: server", "wait: 5m", "note: last"])


def test_an_expression_or_a_call_ends_the_held_start(game):
    assert game.run("launch: server").ok
    assert game.session.is_lock_step()
    assert game.evaluate("world.tick").ok
    assert not game.session.is_lock_step()
    assert game.run("restart").ok
    assert game.call_with_session("asking", lambda each: each.is_lock_step()).value is False
    assert game.run("speed: max").ok
    assert game.evaluate("world.tick").value == game.evaluate("world.tick").value
