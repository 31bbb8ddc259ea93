"""A recipe's `restore` uses the store directly, without the guard that `tmlrun saves` adds."""

import signal
from pathlib import Path

import pytest

from tmlrun.games.tmodloader.host.save_layout import all_units, open_store


def test_ctrl_c_between_the_files_of_a_world_waits_for_both(tmp_path, monkeypatch):
    pair = [tmp_path / "Worlds" / name for name in ("W.wld", "W.twld")]
    pair[0].parent.mkdir()
    for path in pair:
        path.write_text("early")
    store = open_store(tmp_path, durable=False)
    store.take("early", all_units(tmp_path))
    for path in pair:
        path.write_text("late")
    replace = Path.replace

    def replace_and_interrupt(source, target):
        replace(source, target)
        if target in pair:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Path, "replace", replace_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        store.restore("early")
    assert [path.read_text() for path in pair] == ["early", "early"]
