"""This module is `tmlrun saves`, which manages snapshots of a game's real save directory."""

from contextlib import suppress
from pathlib import Path

import click

from tmlrun.api.plugins import supplied_by_games
from tmlrun.cli.options import flag, game_option, save_dir_option
from tmlrun.cli.output import format_file_total, print_json, print_line, print_lines
from tmlrun.interrupts import uninterrupted
from tmlrun.problems import SetupError
from tmlrun.runner.loading import find_game_for_flag
from tmlrun.saves import journal
from tmlrun.saves.snapshots import Snapshot, check_spelling
from tmlrun.saves.store import RestoreResult, SnapshotStore, UnreadableSnapshot

_game_option = game_option(help="Whose saves.")


@click.group(commands=supplied_by_games("commands.saves", "snapshot"))
def saves() -> None:
    """Take and restore snapshots of your worlds and characters."""


@saves.command()
@click.argument("label")
@save_dir_option
@_game_option
def restore(label: str, save_dir: Path | None, game: str) -> None:
    """Put the worlds and characters in LABEL back as they were.

    Others are left alone, and what is overwritten is kept in an undo snapshot.
    """
    check_spelling(label)
    with find_game_for_flag(game).real_saves(save_dir).locked() as store, uninterrupted():
        journal.require_no_journal(store)
        _print_restored(store, store.restore(label))


@saves.command("list")
@flag("--json", "as_json", help="Print JSON.")
@save_dir_option
@_game_option
def list_snapshots(as_json: bool, save_dir: Path | None, game: str) -> None:
    """Show the snapshots, oldest first."""
    store = find_game_for_flag(game).real_saves(save_dir).open_store()
    entries, unfinished = store.list(), _describe_unfinished_work(store)
    if as_json:
        snapshots = list(map(_snapshot_as_json, entries))
        print_json(save_dir=store.save_dir, unfinished=unfinished, snapshots=snapshots)
        return
    if not entries:
        print_line(f"There are no snapshots of {store.save_dir}.")
    width = max((len(entry.label) for entry in entries), default=0)
    for entry in entries:
        print_line(f"{entry.label:{width}}  {_format_snapshot(entry)}")
    if unfinished:
        print_line(f"Warning: {unfinished}.")


@saves.command()
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@save_dir_option
@_game_option
def delete(labels: tuple[str, ...], save_dir: Path | None, game: str) -> None:
    """Delete each snapshot LABEL for good."""
    for label in labels:
        check_spelling(label)
    store = find_game_for_flag(game).real_saves(save_dir).open_store()
    with journal.lock_directory(store.save_dir, store.store_dir):
        for label in dict.fromkeys(labels):
            journal.require_not_needed(store, label)
            store.delete(label)
            print_line(f'Deleted the snapshot "{label}".')


@saves.command()
@save_dir_option
@_game_option
def recover(save_dir: Path | None, game: str) -> None:
    """Put the saves in order after a restore or an in-place run was cut short."""
    real_saves = find_game_for_flag(game).real_saves(save_dir)
    with real_saves.locked() as store, uninterrupted():
        conclusion = "There is nothing to recover."
        for restored in real_saves.recover(store):
            _print_restored(store, restored)
            conclusion = "The saves are in order."
        print_line(conclusion)


def _describe_unfinished_work(store: SnapshotStore) -> str | None:
    """Says which restore or in-place run was cut short and needs recovering, if any was."""
    try:
        journal.require_recovered(store)
    except SetupError as error:
        # If the lock is taken, the journal is that of a tmlrun that is still running.
        with suppress(SetupError), journal.lock_directory(store.save_dir, store.store_dir):
            return f"{error}; {error.problems[0].advice}"
    return None


def _print_restored(store: SnapshotStore, restored: RestoreResult) -> None:
    """Prints which files a restore put back or removed, and how to undo it."""
    if restored.rolled_back:
        print_line(f'Took back the unfinished restore of "{restored.rolled_back}".')
    if restored.written or restored.removed or restored.undo:
        print_line(f'Restored the snapshot "{restored.label}".')
    else:
        print_line(f'The saves already match the snapshot "{restored.label}".')
    print_lines(restored.written, "  put back  ")
    print_lines(restored.removed, "  removed   ")
    for label in restored.also_kept:
        print_line(f'Files that had changed in the meantime are kept in the snapshot "{label}".')
    if restored.undo:
        print_line(f"To undo this: {store.format_command('restore', restored.undo)}")


def _format_snapshot(entry: Snapshot | UnreadableSnapshot) -> str:
    """Returns a snapshot's date, size and contents on one line, or why it can't be read."""
    if isinstance(entry, UnreadableSnapshot):
        return entry.problem
    names = ", ".join(unit.name for unit in entry.units)
    total = format_file_total(len(entry.files), entry.size)
    note = f" ({entry.note})" if entry.note else ""
    return f"{entry.taken:%Y-%m-%d %H:%M}  {total}  {names}{note}"


def _snapshot_as_json(entry: Snapshot | UnreadableSnapshot) -> dict[str, object]:
    if isinstance(entry, UnreadableSnapshot):
        return entry._asdict()
    return {
        "label": entry.label,
        "taken": entry.taken.isoformat(),
        "note": entry.note,
        "units": [unit.name for unit in entry.units],
        "files": list(entry.files),
        "size": entry.size,
    }
