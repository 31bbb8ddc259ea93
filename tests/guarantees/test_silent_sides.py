"""A side that doesn't answer is never passed over."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.project import eventually
from tests.running.support import SERVER, SIMULATOR, outcome, recipe
from tests.system import python_of
from tmlrun.games.tmodloader.launching.network import free_port

HANG = "trigger: fault:hang"


@pytest.mark.parametrize(
    "text",
    [
        recipe(SERVER, "{assert: diag.raining, xfail: a bug}", final=[HANG]),
        recipe(SERVER, HANG, "assume: n == 2", top="vars: {n: 1}"),
    ],
    ids=["xfailed", "skipped"],
)
@pytest.mark.slow
def test_a_hang_fails_a_scenario_that_ended_early_too(project, text):
    assert outcome(project.run(text)) == (1, "failed")


@pytest.fixture
def server_with_a_client(project, tmp_path):
    made = project.run(recipe("launch")).report["launches"][0]
    saves, port = tmp_path / "saves", free_port()
    for file in map(Path, (made["world_file"], *made["player_files"])):
        shutil.copytree(file.parent, saves / file.parent.name)
    project.env |= {"TMODLOADER_SAVE_DIR": str(saves), "TMODLOADER_MOD_NAME": "Demo"}
    game = [*SIMULATOR, "-tmlsavedirectory", saves, "-simmod", "Demo"]
    sides = (
        ["-server", "-world", next(saves.glob("Worlds/*.wld")), "-port", str(port)],
        ["-join", f"127.0.0.1:{port}", "-player", "Tester"],
    )
    processes = [subprocess.Popen([*game, *flags], cwd=tmp_path) for flags in sides]
    try:
        eventually(lambda: list(saves.glob("demo-hooks-tester-*.txt")))
        yield python_of(processes[0])
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_client_does_not_stand_in_for_its_hung_server(project, server_with_a_client):
    steps = recipe("launch", "assert: count(npc='Zombie') == 0")
    assert outcome(project.run(steps, "--attach")) == (0, "passed")
    server_with_a_client.suspend()
    result = project.run(steps, "--attach")
    assert outcome(result) == (3, "error")
    assert "the server doesn't answer" in result.stdout
