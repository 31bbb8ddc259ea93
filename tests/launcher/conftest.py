import pytest

from tests.launcher.desk import Desk


@pytest.fixture
def desk(project, tmp_path):
    desk = Desk(project, tmp_path)
    yield desk
    assert project.games() == []
