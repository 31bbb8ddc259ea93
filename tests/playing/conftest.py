import pytest

from tests.launcher.desk import Desk


@pytest.fixture
def play(project, tmp_path):
    """Runs tmlrun on the stand-in, for a user who has the mod Glitchwood."""
    Desk(project, tmp_path).own("Glitchwood")
    yield lambda *arguments: project.tmlrun(*arguments, "--out", project.out)
    assert project.games() == []
