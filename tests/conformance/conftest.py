import pytest

from tests.conformance.installs import INSTALLS
from tests.conformance.raw import Games


@pytest.fixture(scope="session", params=INSTALLS, ids=lambda install: install.name)
def install(request, tmp_path_factory):
    request.param.set_up(tmp_path_factory.mktemp(request.param.name))
    return request.param


@pytest.fixture
def games(install, tmp_path):
    """A save directory of the test's own, with nothing running."""
    with Games(install, tmp_path) as games:
        yield games


@pytest.fixture(scope="module")
def shared(install, tmp_path_factory):
    """The save directory of `server` and `client`. A test sets up the state that it needs."""
    with Games(install, tmp_path_factory.mktemp("shared")) as games:
        yield games


@pytest.fixture(scope="module")
def server(shared):
    return shared.server().ready()


@pytest.fixture(scope="module")
def client(shared, server):
    return shared.new_client(server, "n43n")
