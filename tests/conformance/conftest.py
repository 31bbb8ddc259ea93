import pytest

from tests.conformance.installs import INSTALLS
from tests.conformance.raw import Games


@pytest.fixture(scope="session", params=INSTALLS, ids=lambda install: install.name)
def install(request, tmp_path_factory, real_game):
    request.param.set_up(tmp_path_factory.mktemp(request.param.name), real_game)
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


@pytest.fixture(scope="module")
def sides(request, shared, server):
    """The server, and then the client if the install has one."""
    return [server, request.getfixturevalue("client")] if shared.install.has_client else [server]


@pytest.fixture(scope="module")
def reader(sides):
    """The side on which a change of the server's is read back."""
    return sides[-1]
