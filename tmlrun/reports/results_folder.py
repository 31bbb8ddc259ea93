"""The folder that a run's results go to."""

import itertools
import shutil
from datetime import datetime
from pathlib import Path

from tmlrun.problems import UsageError

EVENTS = "events.jsonl"
RUNS = Path(".tmlrun", "runs")
_RUN_FILES = (EVENTS, "summary.json")


def prepare(out: Path | None) -> Path:
    try:
        return _new_run_folder() if out is None else _emptied(out)
    except OSError as error:
        message = f"results can't be written to {out or RUNS}: {error.strerror}"
        raise UsageError(message, "choose another folder with --out") from error


def _new_run_folder() -> Path:
    RUNS.mkdir(parents=True, exist_ok=True)
    (RUNS.parent / ".gitignore").write_text("*\n", encoding="utf-8")
    stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    for attempt in itertools.count(1):
        folder = RUNS / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def _emptied(out: Path) -> Path:
    """Removes only what an earlier run wrote there."""
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()) and not _starts_with(out / EVENTS, "RunStarted"):
        raise UsageError(
            f"{out} holds files that are not tmlrun's results",
            "give --out a new or empty folder, or that of an earlier run",
        )
    for entry in out.iterdir():
        if not entry.is_symlink() and _starts_with(entry / EVENTS, "ScenarioStarted"):
            shutil.rmtree(entry)
    for name in _RUN_FILES:
        (out / name).unlink(missing_ok=True)
    return out


def _starts_with(stream: Path, event: str) -> bool:
    expected = f'{{"event": "{event}"'.encode()
    if not stream.is_file():
        return False
    with stream.open("rb") as file:
        return file.read(len(expected)) == expected
