import pytest

from tests.playing.conftest import play, play_on_any_game  # noqa: F401 (fixtures)


@pytest.fixture
def mods(project):
    """The user has Ledger, and works in a project of their own."""
    project.write("tmlrun.toml", "")
    return ["Ledger"]
