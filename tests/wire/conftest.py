import pytest

from tests.wire.scripted import MOD, Side, soon
from tmlrun.games.tmodloader.connection.channel import Channel
from tmlrun.games.tmodloader.connection.discovery import open_connection
from tmlrun.games.tmodloader.connection.mailbox import Mailbox


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "My Games 存档"
    path.mkdir()
    return path


@pytest.fixture
def trace():
    return []


@pytest.fixture
def mailbox(folder, trace):
    return Mailbox(folder, MOD, trace.append)


@pytest.fixture
def make_side(folder):
    sides = []

    def make(*args, **options):
        sides.append(Side(folder, *args, **options))
        return sides[-1]

    yield make
    for side in sides:
        side.stop()


@pytest.fixture
def connect(mailbox, trace):
    def connect(side, address=None):
        kind = "server" if side.suffix else "client"
        channel = Channel(mailbox, kind, address or side.name)
        channel.await_answer(soon())
        side.requests.clear()
        trace.clear()
        return open_connection(channel)

    return connect


@pytest.fixture
def side(make_side):
    return make_side().start()


@pytest.fixture
def game(side, connect):
    return connect(side)
