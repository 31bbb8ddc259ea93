"""A save directory to work on, and the real command line in a forked process that can be hurt."""

import io
import os
import subprocess
import sys
import tempfile
import traceback
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import filelock  # noqa: F401  (loaded once here, and not again in every fork)
import psutil  # noqa: F401

import tmlrun.cli.saves
import tmlrun.games.tmodloader.commands.saves
import tmlrun.games.tmodloader.game
import tmlrun.games.tmodloader.launching.real_saves  # noqa: F401
from tests.system import KILL, ON_WINDOWS
from tmlrun.cli.main import main
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.saves import journal

STORE = ".tmlrun-snapshots"
WORLD = "Worlds/Meadow.wld"

EARLY = {
    "Worlds/Meadow.wld": b"meadow, early",
    "Worlds/Meadow.twld": b"meadow's mod data, early",
    "Players/Ann.plr": b"ann, early",
    "Players/Ann.tplr": b"ann's mod data, early",
    "Players/Ann/1.map": b"map, early",
    "Mods/enabled.json": b'["Mine"]',
}
LATE = {
    "Worlds/Meadow.wld": b"meadow, late",
    "Worlds/Meadow.twld": b"meadow's mod data, late",
    "Worlds/Meadow.wld.bak": b"meadow's backup, late",
    "Players/Ann.plr": b"ann, late",
    "Players/Ann/2.map": b"another map, late",
    "Mods/enabled.json": b'["Mine"]',
}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def read(folder):
    """Every file but the store's, so that litter shows too."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: path.read_bytes()
        for name, path in paths.items()
        if path.is_file() and not name.startswith(STORE)
    }


def become(folder, files):
    for name in read(folder).keys() - files.keys():
        (folder / name).unlink()
    write(folder, files)


def snapshots(save_dir):
    """The files of each snapshot. All must be whole."""
    listed = save_layout.open_store(save_dir).list()
    for snapshot in listed:
        snapshot.verify()
    return {snapshot.label: read(snapshot.files_dir) for snapshot in listed}


def scenario(save_dir, saved, *, adds=None, then=lambda store: None):
    store, put_back = save_layout.open_store(save_dir), save_layout.settings_units()
    if adds:
        put_back.append(save_layout.WORLD.unit(save_dir / adds))
    with journal.journalled_run(store, save_layout.all_units(save_dir), put_back=put_back):
        write(save_dir, {WORLD: saved, "Mods/enabled.json": b"the run's"})
        if adds:
            write(save_dir, {adds: b"added"})
        then(store)


def stored(save_dir, label, path):
    (copy,) = (save_dir / STORE / "snapshots" / label).glob(f"files-*/{path}")
    return copy


@dataclass
class Result:
    code: int
    text: str

    @property
    def words(self):
        """The output, however it was wrapped."""
        return " ".join(self.text.split())


def forked(work):
    """Run `work` in a child, which is far quicker than a new interpreter."""
    with tempfile.TemporaryFile() as output:
        code = (_spawn if ON_WINDOWS else _fork)(work, output)
        output.seek(0)
        result = Result(code, output.read().decode().replace(os.linesep, "\n"))
    assert "Traceback" not in result.text, result.text
    return result


def _fork(work, output):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pid = os.fork()
    if pid == 0:
        work_and_exit(work, output)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _spawn(work, output):
    """Windows has no fork, so a new interpreter is sent the work."""
    import cloudpickle

    program = "s.work_and_exit(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    return subprocess.run(
        [sys.executable, "-c", f"import pickle, sys, tests.saves.support as s; {program}"],
        input=cloudpickle.dumps(work),
        stdout=output,
        stderr=output,
        env=journal.worker_environment() | {"PYTHONPATH": str(Path(__file__).parents[2])},
        check=False,
    ).returncode


def work_and_exit(work, output):
    code = 99
    try:
        sys.stdout = sys.stderr = io.TextIOWrapper(output, "utf-8", line_buffering=True)
        code = exit_code_of(work)
    finally:
        os._exit(code)


def exit_code_of(work):
    try:
        work()
    except SystemExit as stop:
        return stop.code or 0
    except BaseException:
        traceback.print_exc()
        return 99
    return 0


def command(*words):
    def work(save_dir, fault):
        sys.argv = ["tmlrun", "saves", *words, "--save-dir", str(save_dir)]
        if fault:
            fault()
        main()

    return work


def saves(save_dir, *words, fault=None):
    return forked(partial(command(*words), save_dir, fault))


def ok(save_dir, *words):
    result = saves(save_dir, *words)
    assert result.code == 0, result.text
    return result


def refused(save_dir, *words, code=3):
    """The command fails, and leaves the saves alone."""
    before = read(save_dir)
    result = saves(save_dir, *words)
    assert result.code == code, result.text
    assert read(save_dir) == before
    return result.words


def kill(_):
    os.kill(os.getpid(), KILL)


def at_first(event, name, harm):
    """A fault: `harm` just before that file is first renamed into place, or the like."""

    def audit(seen, args):
        if seen == event and any(str(arg).endswith(name) for arg in args):
            harm(event)

    return lambda: sys.addaudithook(audit)
