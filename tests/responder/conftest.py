import pytest

from tests.responder.rig import Rig


@pytest.fixture
def rig(tmp_path):
    """An install and a save directory of the test's own, with no mods yet."""
    with Rig(tmp_path) as rig:
        yield rig
