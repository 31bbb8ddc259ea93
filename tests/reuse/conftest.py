import pytest

from tests.launcher.desk import Desk


@pytest.fixture(autouse=True)
def no_game_is_left(project):
    yield
    assert project.games() == []


@pytest.fixture
def desk(project, tmp_path):
    return Desk(project, tmp_path)
