import pytest

from tests.saves.support import EARLY, LATE, become, write
from tmlrun.games.tmodloader.host import save_layout


@pytest.fixture(autouse=True)
def _no_configured_world(monkeypatch):
    monkeypatch.delenv("TMODLOADER_WORLD_WIN", raising=False)


@pytest.fixture
def save_dir(tmp_path):
    folder = tmp_path / "My Games 存档"
    write(folder, EARLY)
    return folder


@pytest.fixture
def played(save_dir):
    """A save directory that was EARLY at the snapshot `early`, and is LATE now."""
    units = [unit for unit in save_layout.all_units(save_dir) if "mod" not in unit.name]
    save_layout.open_store(save_dir, durable=False).take("early", units)
    become(save_dir, LATE)
    return save_dir
