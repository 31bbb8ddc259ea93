import pytest

from tests.conformance.installs import Simulator
from tests.conformance.raw import Games


@pytest.fixture
def games(tmp_path):
    with Games(Simulator(), tmp_path) as games:
        yield games


@pytest.fixture
def server(games):
    return games.server().ready()


@pytest.fixture
def client(games, server):
    return games.new_client(server, "n43n")


@pytest.fixture
def log(tmp_path):
    def read(name="server"):
        path = tmp_path / "tModLoader-Logs" / f"{name}.log"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    return read
