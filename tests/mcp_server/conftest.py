import pytest

from tests.launcher.desk import Desk
from tests.mcp_server.agent import served
from tests.project import Project


@pytest.fixture(scope="module")
def shared(tmp_path_factory, shared_cache):
    """One server for a module's tests, since starting it takes longer than most of them."""
    root = tmp_path_factory.mktemp("mcp")
    project = Project(root, shared_cache)
    project.saves = root / "Terraria" / "tModLoader"
    project.saves.mkdir(parents=True)
    project.env |= {"TMODLOADER_SAVE_DIR": str(project.saves), "TMODLOADER_MOD_NAME": "DemoMod"}
    with served(project) as agent:
        agent.project = project
        yield agent


@pytest.fixture
def agent(shared):
    yield shared
    shared("stop")
    assert shared.project.games() == []


@pytest.fixture
def desk(project, tmp_path):
    desk = Desk(project, tmp_path)
    desk.own_saves()
    return desk
