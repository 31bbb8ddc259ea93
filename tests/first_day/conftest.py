import pytest

from tests.hosts.machine import lay_out


@pytest.fixture
def install(project, tmp_path):
    """Files that pass for an install, which can't be started."""
    folder = lay_out(tmp_path / "Spiele 游戏" / "steamapps" / "common" / "tModLoader")
    project.env["TMODLOADER_DIR"] = str(folder)
    return folder


@pytest.fixture
def saves(project, tmp_path):
    folder = tmp_path / "Zoë's saves - 1"
    folder.mkdir()
    project.env["TMODLOADER_SAVE_DIR"] = str(folder)
    return folder
