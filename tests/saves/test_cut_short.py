"""Kills, a full disk and signals, at every change to a file."""

import shutil
import signal
import time
from threading import Timer

import pytest

from tests.saves.every_point import disk_full, every_point
from tests.saves.support import (
    EARLY,
    LATE,
    WORLD,
    at_first,
    command,
    kill,
    ok,
    read,
    refused,
    saves,
    snapshots,
    stored,
    write,
)
from tests.system import KILLED, ON_WINDOWS
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.problems import SetupError
from tmlrun.saves import journal

LASTING_HARMS = pytest.mark.parametrize(
    ("harm", "lasting"), [(kill, False), (disk_full, True)], ids=["killed", "disk full"]
)


def without_settings(files):
    return {name: data for name, data in files.items() if not name.startswith("Mod")}


def store_of(save_dir):
    return save_layout.open_store(save_dir, durable=False)


def cut_between_the_pair(save_dir):
    result = saves(save_dir, "restore", "early", fault=at_first("os.rename", "Meadow.twld", kill))
    assert result.code == KILLED
    now = read(save_dir)
    assert now["Worlds/Meadow.wld"] == EARLY["Worlds/Meadow.wld"]
    assert now["Worlds/Meadow.twld"] == LATE["Worlds/Meadow.twld"]


@pytest.mark.parametrize(
    ("harm", "lasting"),
    [(kill, False), (disk_full, False), (disk_full, True)],
    ids=["killed", "one failed write", "disk full"],
)
@pytest.mark.slow
def test_a_restore_can_be_run_again_recovered_or_undone(played, harm, lasting):
    mixed = 0
    for copy, result in every_point(played, command("restore", "early"), harm, lasting):
        now = read(copy)
        if result.code == 0:
            assert now == EARLY
        elif "no save was changed" in result.words:
            assert now == LATE
        elif now not in (EARLY, LATE):
            mixed += 1
            with pytest.raises(SetupError, match="cut short"):
                store_of(copy).require_finished()
            assert harm is kill or "tmlrun saves recover" in result.words
        if harm is kill:
            twin = shutil.copytree(copy, copy.with_name("twin"))
            store_of(twin).recover()
            assert read(twin) in (EARLY, LATE)
            shutil.rmtree(twin)

        store_of(copy).restore("early")
        assert read(copy) == EARLY
        assert snapshots(copy) == {
            "early": without_settings(EARLY),
            "undo-1": without_settings(LATE),
        }
        store_of(copy).restore("undo-1")
        assert read(copy) == LATE
    assert bool(mixed) == (harm is kill or lasting)


@LASTING_HARMS
@pytest.mark.parametrize("words", [("new",), ("early", "--force")], ids=["new", "over the old"])
@pytest.mark.slow
def test_a_snapshot_is_whole_or_absent(played, words, harm, lasting):
    before = snapshots(played)
    after = {**before, words[0]: without_settings(LATE)}
    for copy, result in every_point(played, command("snapshot", *words), harm, lasting):
        assert read(copy) == LATE
        assert snapshots(copy) in ([after] if result.code == 0 else [before, after])
        units = save_layout.all_units(copy)
        store_of(copy).take(words[0], units, replace=True)
        assert snapshots(copy)[words[0]] == LATE
        assert len(list(copy.rglob("files-*"))) == len(after)


def test_a_deleted_snapshot_is_whole_or_absent(played):
    before = snapshots(played)
    for copy, _ in every_point(played, command("delete", "early"), kill):
        assert snapshots(copy) in (before, {})


@LASTING_HARMS
@pytest.mark.slow
def test_recovery_can_be_cut_short_too_and_keeps_what_was_played_since(played, harm, lasting):
    cut_between_the_pair(played)
    write(played, {"Worlds/Meadow.wld": b"played on the mixed pair"})
    for copy, _ in every_point(played, command("recover"), harm, lasting):
        store_of(copy).recover()
        assert read(copy) == EARLY
        kept = snapshots(copy)
        assert kept["undo-1"] == without_settings(LATE)
        assert kept["undo-2"]["Worlds/Meadow.wld"] == b"played on the mixed pair"


@pytest.mark.slow
def test_an_in_place_run_killed_anywhere_is_recovered(save_dir):
    changes = {"Mods/enabled.json": b"[]", "Worlds/Meadow.wld": b"run", "ModConfigs/a.json": b"{}"}

    def run(copy, fault):
        store, settings = save_layout.open_store(copy), save_layout.settings_units()
        fault()
        with journal.journalled_run(store, save_layout.all_units(copy), put_back=settings):
            write(copy, changes)

    for copy, _ in every_point(save_dir, run, kill):
        world = read(copy)["Worlds/Meadow.wld"]
        if list(journal.recover(store_of(copy))):
            assert read(copy) == EARLY
            assert world in [files.get("Worlds/Meadow.wld") for files in snapshots(copy).values()]
        else:
            assert read(copy) == {**EARLY, "Worlds/Meadow.wld": world}
        journal.require_recovered(store_of(copy))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_wait_for_the_restore(played, number):
    def twice(_):
        signal.raise_signal(number)
        signal.raise_signal(number)

    result = saves(played, "restore", "early", fault=at_first("os.rename", "Meadow.twld", twice))
    assert result.code in (130, 3 if ON_WINDOWS else -number)
    assert read(played) == EARLY
    assert "restore undo-1" in result.words


def test_until_recovery_nothing_else_is_allowed(played):
    ok(played, "snapshot", "other")
    cut_between_the_pair(played)
    for words in ("snapshot x", "restore other", "delete early", "delete undo-1"):
        assert "tmlrun saves recover" in refused(played, *words.split())
    assert "tmlrun saves recover" in ok(played, "list").words
    assert "restore undo-1" in ok(played, "recover").words
    assert read(played) == EARLY
    assert "nothing to recover" in ok(played, "recover").words


def test_restoring_the_undo_copy_takes_an_unfinished_restore_back(played):
    cut_between_the_pair(played)
    assert "Took back" in ok(played, "restore", "undo-1").words
    assert read(played) == LATE


def test_recovery_rolls_back_when_the_snapshot_has_been_damaged(played):
    cut_between_the_pair(played)
    stored(played, "early", "Worlds/Meadow.twld").write_bytes(b"")
    assert "Took back" in ok(played, "recover").words
    assert read(played) == LATE


@pytest.mark.slow
def test_a_restore_waits_for_a_program_that_has_the_world_open(played):
    """As a virus scanner or OneDrive has. Only Windows minds that, so elsewhere it is played."""
    released = time.monotonic() + 1

    def refuse_for_now(_):
        if time.monotonic() < released:
            raise PermissionError(13, "Access is denied")

    if ON_WINDOWS:
        with (played / WORLD).open("rb") as world, (played / f"{WORLD}.bak").open("rb") as backup:
            Timer(0.5, backup.close).start()
            Timer(1, world.close).start()
            store_of(played).restore("early")
    else:
        saves(played, "restore", "early", fault=at_first("os.rename", WORLD, refuse_for_now))
    assert read(played) == EARLY


def test_read_only_saves_are_restored_and_stay_so(played):
    for name in (WORLD, f"{WORLD}.bak"):
        (played / name).chmod(0o444)
    ok(played, "restore", "early")
    assert (read(played), (played / WORLD).stat().st_mode & 0o222) == (EARLY, 0)


@pytest.mark.slow
def test_a_file_that_cannot_be_replaced_rolls_the_restore_back_at_once(played):
    def locked(_):
        raise PermissionError(13, "Access is denied")

    result = saves(played, "restore", "early", fault=at_first("os.rename", "Meadow.twld", locked))
    assert result.code == 3
    assert "close any program" in result.words
    assert read(played) == LATE
