"""The lock, the journal, and noticing a live game."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from tests.project import eventually
from tests.running.support import is_alive
from tests.saves.support import EARLY, LATE, forked, kill, ok, read, refused, stored, write
from tests.system import KILLED, ON_WINDOWS
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.interrupts import uninterrupted
from tmlrun.problems import SetupError, UsageError
from tmlrun.saves import journal

RUN = {"Mods/enabled.json": b"[]", "ModConfigs/Mine.json": b"{}", "Worlds/Meadow.wld": b"the run's"}


@contextmanager
def process(*words, code="pass", **options):
    program = f"import os, sys; {code}; print(os.getpid(), flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", program, *map(str, words)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        **options,
    ) as child:
        # On Windows the child may be a venv's launcher, which ends with its Python.
        yield psutil.Process(int(child.stdout.readline()))


def in_place(save_dir):
    store, settings = save_layout.open_store(save_dir), save_layout.settings_units()
    return journal.journalled_run(store, save_layout.all_units(save_dir), put_back=settings)


def killed_run(save_dir):
    def work():
        with in_place(save_dir):
            write(save_dir, RUN)
            kill(None)

    assert forked(work).code == KILLED


def test_one_process_holds_a_directory_until_it_dies(played):
    code = (
        "from pathlib import Path; from tmlrun.saves.journal import lock_directory; "
        "lock = lock_directory(*map(Path, sys.argv[1:])); lock.__enter__()"
    )
    with process(played, save_layout.store_dir(played), code=code) as holder:
        for words in ("snapshot a", "restore early", "delete early", "recover"):
            assert f"in use by process {holder.pid}" in refused(played, *words.split())
        assert "early" in ok(played, "list").words
        holder.kill()
    ok(played, "restore", "early")


def test_a_run_that_fails_puts_the_settings_back_and_leaves_the_worlds(save_dir):
    def run():
        with in_place(save_dir):
            write(save_dir, RUN)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run()
    assert read(save_dir) == {**EARLY, "Worlds/Meadow.wld": b"the run's"}
    assert not (save_dir / "ModConfigs").exists()
    ok(save_dir, "restore", "before-run")
    assert read(save_dir) == EARLY


def test_a_killed_run_blocks_the_next_until_it_is_recovered(played):
    killed_run(played)
    with pytest.raises(SetupError, match="cut short") as error, in_place(played):
        pass
    assert "tmlrun saves recover" in error.value.problems[0].advice
    for words in ("snapshot a", "restore early", "delete before-run"):
        assert "tmlrun saves recover" in refused(played, *words.split())
    assert "restore undo-1" in ok(played, "recover").words
    assert read(played) == LATE
    ok(played, "restore", "undo-1")
    assert read(played) == LATE | RUN


def test_a_damaged_backup_is_not_put_back(save_dir):
    killed_run(save_dir)
    stored(save_dir, "before-run", "Worlds/Meadow.wld").write_bytes(b"")
    assert "journal.json" in refused(save_dir, "recover")


def test_a_live_game_stops_every_change(played):
    write(played, {"mine-hooks-port7777-server.txt": b"armed: True\r\n"})
    for words in ("snapshot a", "restore early", "recover"):
        assert "mine-hooks-port7777-server.txt" in refused(played, *words.split())
    os.utime(played / "mine-hooks-port7777-server.txt", (time.time() - 46,) * 2)
    ok(played, "restore", "early")


def test_a_heartbeat_ends_with_its_process_unless_that_is_on_another_system(save_dir):
    def live(pid, savepath=save_dir):
        write(save_dir, {"mine-hooks.txt": f"savepath: {savepath}\r\npid: {pid}\r\n".encode()})
        return save_layout.live_game(save_dir) is not None

    with process() as game:
        assert live(game.pid)
        game.kill()
        eventually(lambda: not is_alive(game))
        assert not live(game.pid)
    assert not live(game.pid)
    assert live(game.pid, r"Q:\Users\me\Documents\My Games\Terraria\tModLoader")
    assert live("not a number")


@pytest.mark.parametrize(
    ("words", "live"),
    [
        (["/games/tModLoader.dll", "-server", "-tmlsavedirectory", "SAVES"], True),
        (["-m", "tmlrun.sim.tmodloader", "-tmlsavedirectory", "SAVES"], True),
        (["tModLoader.dll", "-tmlsavedirectory", "."], True),
        (["tModLoader.dll", "-tmlsavedirectory", "SAVES/Worlds"], False),
        (["Other.dll", "-tmlsavedirectory", "SAVES"], False),
    ],
)
def test_a_game_with_no_responder_is_known_by_its_command_line(save_dir, words, live):
    with process(*(word.replace("SAVES", str(save_dir)) for word in words), cwd=save_dir) as game:
        pids = [game.pid, game.ppid()] if ON_WINDOWS else [game.pid]
        expected = [f"tModLoader, process {pid}" for pid in pids] if live else [None]
        assert save_layout.live_game(save_dir) in expected


def test_a_process_that_windows_cannot_describe_hides_no_game(save_dir, monkeypatch):
    def refuse(_):
        raise OSError(22, "The parameter is incorrect")

    def cmdline(each, real=psutil.Process.cmdline):
        return refuse(each) if each.pid == os.getpid() else real(each)

    monkeypatch.setattr(psutil.Process, "cmdline", cmdline)
    monkeypatch.setattr(psutil.Process, "cwd", refuse)
    assert not save_layout.live_game(save_dir)
    with process("tModLoader.dll", "-tmlsavedirectory", str(save_dir)):
        assert save_layout.live_game(save_dir)


def test_a_game_with_no_flag_uses_the_default_directory(save_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    if sys.platform != "linux":
        monkeypatch.setattr(save_layout, "default_saves_parent", lambda: tmp_path / "Terraria")
    (default := tmp_path / "Terraria/tModLoader").mkdir(parents=True)
    with process("tModLoader.dll"):
        assert save_layout.live_game(default)
        assert not save_layout.live_game(save_dir)


def test_a_pair_is_copied_without_backups_and_never_over_another(save_dir, tmp_path):
    write(save_dir, {"Worlds/Meadow.wld.bak": b"older"})
    source, away = save_layout.find_world(save_dir, "Meadow"), tmp_path / "away"
    copy = save_layout.WORLD.copy(source, away)
    assert save_layout.WORLD.copy(source, away) == copy
    save_layout.CHARACTER.copy(save_layout.find_character(save_dir, "Ann"), away)
    assert read(away) == {name: EARLY[name] for name in EARLY if name.endswith(("wld", "plr"))}
    copy.write_bytes(b"played")
    assert source.read_bytes() == EARLY["Worlds/Meadow.wld"]
    with pytest.raises(UsageError, match="already holds a different"):
        save_layout.WORLD.copy(source, away)


def test_signals_reach_their_handler_after_the_outermost_block():
    seen = []
    previous = signal.signal(signal.SIGTERM, lambda *_: seen.append("signal"))
    try:
        with uninterrupted():
            with uninterrupted():
                signal.raise_signal(signal.SIGTERM)
            seen.append("work")
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert seen == ["work", "signal"]


def test_a_restore_works_off_the_main_thread(played):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(save_layout.open_store(played).restore, "early").result()
    assert read(played) == EARLY
