import shutil

import pytest

from tests.launcher.desk import Desk
from tests.real_game import skip_for_client


@pytest.fixture
def mods():
    """The stand-in's mods that the user has. A test module may override it."""
    return ["Glitchwood"]


@pytest.fixture
def play(project, tmp_path, mods):
    """Runs tmlrun on the stand-in."""
    desk = Desk(project, tmp_path)
    for mod in mods:
        desk.own(mod)
    yield lambda *arguments: project.tmlrun(*arguments, "--out", project.out)
    assert project.games() == []


@pytest.fixture
def play_on_any_game(request, project, tmp_path, real_game, mods):
    """Runs tmlrun on the real server, where only --bot can be run, or else on the stand-in."""
    if real_game is None:
        return request.getfixturevalue("play")
    (folder := tmp_path / "saves" / "Mods").mkdir(parents=True)
    for mod in mods:
        shutil.copy(real_game.tmod(mod), folder)
    project.patience = 900
    project.env |= {
        "TMODLOADER_DIR": str(real_game.folder),
        "TMODLOADER_SAVE_DIR": str(folder.parent),
        # Otherwise each config would have a world generated for it.
        "TMODLOADER_WORLD_WIN": str(real_game.world),
        "TMLRUN_CACHE_DIR": real_game.cache,
    }

    def play_without_client(*arguments):
        if "--bot" not in arguments:
            skip_for_client()
        return project.tmlrun(*arguments, "--out", project.out)

    return play_without_client
