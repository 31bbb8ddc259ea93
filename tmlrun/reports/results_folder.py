"""The folder that a run's results go to, and what in it is tmlrun's to remove."""

import itertools
import os
import shutil
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from tmlrun.problems import UsageError
from tmlrun.recipe.project import mod_folder_above

EVENTS = "events.jsonl"
ATTEMPTS = "attempts"
_LOCK = ".lock"
# The stream goes last: while it is there, the folder is known as results.
_RUN_FILES = ("index.html", "junit.xml", "summary.json", EVENTS)


def runs_folder() -> Path:
    return _own_folder() / "runs"


def last_run_note() -> Path:
    return _own_folder() / "last-run"


def _own_folder() -> Path:
    """tModLoader packs every folder of a mod, except those at its top that start with a dot."""
    mod = mod_folder_above(Path.cwd())
    if mod is None or mod == Path.cwd():
        return Path(".tmlrun")
    return Path(os.path.relpath(mod), ".tmlrun", "from", Path.cwd().relative_to(mod))


def prepare(out: Path | None, held: ExitStack, *, is_last_run: bool = True) -> Path:
    """An empty folder, which no other run takes until `held` closes.

    The last run is noted in the current folder.
    """
    try:
        folder = _new_run_folder() if out is None else _emptied(out, held)
    except OSError as error:
        message = f"results can't be written to {out or runs_folder()}: {error.strerror}"
        raise UsageError(message, "choose another folder with --out") from error
    if not is_last_run:
        return folder
    # With --out, the current folder may well be read-only.
    with suppress(OSError):
        _make_own_folder()
        write_whole(last_run_note(), os.fsencode(folder if out is None else folder.absolute()))
    return folder


def write_whole(path: Path, content: bytes) -> None:
    """A reader never meets half a file, and a link in its place is replaced, not followed."""
    aside = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with aside.open("xb") as file:
            file.write(content)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def is_run(folder: Path) -> bool:
    return _starts_with(folder / EVENTS, "RunStarted")


def is_scenario(folder: Path) -> bool:
    """Also between two attempts, when all its files have been moved."""
    streams = (folder / EVENTS, folder / ATTEMPTS / "1" / EVENTS)
    return not is_link(folder) and any(_starts_with(each, "ScenarioStarted") for each in streams)


def is_link(path: Path) -> bool:
    """Windows' junctions count too."""
    return Path(os.path.realpath(path)) != Path(os.path.realpath(path.parent), path.name)


def remove_results(run: Path) -> None:
    """Removes only what a run wrote there."""
    for entry in run.iterdir():
        if is_scenario(entry):
            shutil.rmtree(entry)
    for name in _RUN_FILES:
        for path in (*run.glob(f"{name}.*.part"), run / name):
            path.unlink(missing_ok=True)


def _make_own_folder() -> None:
    _own_folder().mkdir(parents=True, exist_ok=True)
    write_whole(_own_folder() / ".gitignore", b"*\n")


def _new_run_folder() -> Path:
    _make_own_folder()
    runs = runs_folder()
    runs.mkdir(exist_ok=True)
    stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    for attempt in itertools.count(1):
        folder = runs / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def _emptied(out: Path, held: ExitStack) -> Path:
    from filelock import FileLock, Timeout

    out.mkdir(parents=True, exist_ok=True)
    if any(entry.name != _LOCK for entry in out.iterdir()) and not is_run(out):
        raise UsageError(
            f"{out} holds files that are not tmlrun's results",
            "give --out a new or empty folder, or that of an earlier run",
        )
    lock = FileLock(out.absolute() / _LOCK, timeout=0, thread_local=False)
    try:
        held.enter_context(lock)
    except Timeout:
        message = f"another run is writing its results to {out}"
        raise UsageError(message, "give each run an --out of its own") from None
    remove_results(out)
    return out


def _starts_with(stream: Path, event: str) -> bool:
    expected = f'{{"event": "{event}"'.encode()
    if not stream.is_file():
        return False
    with stream.open("rb") as file:
        return file.read(len(expected)) == expected
