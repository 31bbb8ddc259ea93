import os
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from tests.live.support import Screen
from tests.project import eventually


@pytest.fixture
def screen(project):
    with ExitStack() as screens:
        yield lambda *arguments: screens.enter_context(closing(Screen(project, *arguments)))


@pytest.fixture
def here(project, monkeypatch):
    """This process, in the project's folder and with its variables."""
    monkeypatch.chdir(project.folder)
    for name in os.environ.keys() - project.env.keys():
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    return project.folder


@pytest.fixture
def running_game(project, tmp_path):
    """A simulated singleplayer game that tmlrun didn't start."""
    saves = tmp_path / "saves"
    project.run("- launch").copy_saves_to(saves)
    project.env |= {"TMODLOADER_SAVE_DIR": str(saves), "TMODLOADER_MOD_NAME": "Demo"}
    where = ["-tmlsavedirectory", saves, "-simmod", "Demo", "-skipselect", "any:any"]
    game = subprocess.Popen([sys.executable, "-m", "tmlrun.sim.tmodloader", *where], cwd=tmp_path)
    try:
        eventually(lambda: list(saves.glob("demo-hooks-*.txt")))
        yield game
    finally:
        game.kill()
        game.wait()
