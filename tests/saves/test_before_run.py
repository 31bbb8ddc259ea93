"""The backups of in-place commands: none of them takes the place of the only copy of a save."""

import json
import subprocess
import sys

import pytest

from tests.saves.support import (
    EARLY,
    WORLD,
    forked,
    kill,
    ok,
    read,
    refused,
    scenario,
    snapshots,
    stored,
    write,
)
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.problems import SetupError
from tmlrun.saves import journal


@pytest.fixture
def next_command(monkeypatch):
    numbers = iter(range(100))
    return lambda: monkeypatch.setattr(journal, "_COMMAND_ID", f"command {next(numbers)}")


def killed_scenario(save_dir, **options):
    def snapshot_and_die(store):
        store.take("run-0123abcd-0", save_layout.all_units(save_dir))
        kill(None)

    forked(lambda: scenario(save_dir, b"killed", then=snapshot_and_die, **options))


def backups(save_dir):
    return {label: files for label, files in snapshots(save_dir).items() if "undo" not in label}


def worlds(save_dir):
    return {label: files.get(WORLD) for label, files in backups(save_dir).items()}


def test_one_command_has_one_backup(save_dir):
    for number in range(3):
        scenario(save_dir, b"run %d" % number, adds=f"Worlds/New{number}.wld")
    assert read(save_dir) == EARLY | {WORLD: b"run 2"}
    assert backups(save_dir) == {"before-run": EARLY}


def test_later_commands_keep_what_only_the_earlier_backup_holds(save_dir, next_command):
    for saved in (b"first", b"second", b"second", b"second"):
        next_command()
        scenario(save_dir, saved)
    expected = {"before-run-1": EARLY[WORLD], "before-run-2": b"first", "before-run": b"second"}
    assert worlds(save_dir) == expected
    assert not list(save_dir.glob(".tmlrun-snapshots/snapshots/before-run-1/*/Players/*.plr"))
    ok(save_dir, "restore", "before-run-1")
    assert read(save_dir) == EARLY


def test_a_damaged_backup_and_a_users_own_label_are_left_alone(save_dir, next_command):
    ok(save_dir, "snapshot", "before-run-1")
    scenario(save_dir, b"first")
    copy = stored(save_dir, "before-run", WORLD)
    (copy.parents[2] / "manifest.json").write_text("cut sh")
    next_command()
    scenario(save_dir, b"second")
    for label in ("before-run-1", "before-run-2"):
        [kept] = save_dir.glob(f".tmlrun-snapshots/snapshots/{label}/*/{WORLD}")
        assert kept.read_bytes() == EARLY[WORLD]


def test_what_was_played_between_two_scenarios_is_kept_and_recovered(save_dir):
    scenario(save_dir, b"first")
    played = {WORLD: b"played", "Mods/enabled.json": b"the player's"}
    write(save_dir, played)
    scenario(save_dir, b"second")
    assert read(save_dir) == EARLY | played | {WORLD: b"second"}
    killed_scenario(save_dir)
    assert "saves recover" in refused(save_dir, "delete", "before-run-1")
    ok(save_dir, "recover")
    assert read(save_dir) == EARLY | played
    assert worlds(save_dir)["before-run"] == EARLY[WORLD]


def test_a_kill_in_a_later_scenario_is_recovered_to_before_the_command(save_dir):
    ok(save_dir, "snapshot", "run-ffffffff-0")
    scenario(save_dir, b"first")
    killed_scenario(save_dir, adds="Worlds/New.wld")
    ok(save_dir, "recover")
    assert read(save_dir) == EARLY
    assert set(backups(save_dir)) == {"run-ffffffff-0", "before-run"}


def test_a_journal_that_names_no_backup_is_recovered(save_dir):
    killed_scenario(save_dir)
    record = {"format": 1, "started": "2020-01-01T12:00:00"}
    (save_dir / ".tmlrun-snapshots/journal.json").write_text(json.dumps(record))
    ok(save_dir, "recover")
    assert read(save_dir) == EARLY
    assert set(backups(save_dir)) == {"before-run"}


def test_past_the_limit_a_run_is_refused_and_nothing_is_deleted(
    save_dir, next_command, monkeypatch
):
    for saved in (b"first", b"second", b"third"):
        scenario(save_dir, saved)
        next_command()
    monkeypatch.setattr(journal, "MAX_BYTES", 20)
    kept = backups(save_dir)
    with pytest.raises(SetupError, match="over the limit"):
        scenario(save_dir, b"refused")
    assert (backups(save_dir), read(save_dir)[WORLD]) == (kept, b"third")
    ok(save_dir, "delete", "before-run-1", "before-run-2")
    scenario(save_dir, b"fourth")


def test_a_worker_is_part_of_its_command(save_dir):
    scenario(save_dir, b"first")
    code = (
        "import sys, pathlib; from tests.saves.support import scenario; "
        "scenario(pathlib.Path(sys.argv[1]), b'second')"
    )
    command = [sys.executable, "-c", code, save_dir]
    subprocess.run(command, env=journal.worker_environment(), check=True)
    assert worlds(save_dir) == {"before-run": EARLY[WORLD]}
