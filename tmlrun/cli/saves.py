"""`tmlrun saves`: snapshots of the real save directory."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

import click

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.settings import real_save_dir
from tmlrun.games.tmodloader.host.spelling import local_path, variable
from tmlrun.games.tmodloader.launching import in_place
from tmlrun.problems import SetupError, UsageError
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.runner.registry import game_named
from tmlrun.saves import journal
from tmlrun.saves.disk import explained
from tmlrun.saves.labels import check_label, check_spelling
from tmlrun.saves.manifest import Snapshot
from tmlrun.saves.signals import uninterrupted
from tmlrun.saves.store import Restored, SnapshotStore, Unreadable

_save_dir_option = click.option(
    "--save-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="tModLoader's save directory. Default: the one that runs use.",
)
_game_option = click.option("--game", default=DEFAULT_GAME, show_default=True, help="Whose saves.")


@click.group()
def saves() -> None:
    """Take and restore snapshots of your worlds and characters."""


@saves.command()
@click.argument("label")
@click.option(
    "--world",
    metavar="NAME",
    help="Only this world. Default: the one in TMODLOADER_WORLD_WIN, else every world.",
)
@click.option("--force", is_flag=True, help="Replace a snapshot that has this label.")
@_save_dir_option
def snapshot(label: str, world: str | None, force: bool, save_dir: Path | None) -> None:
    """Copy the worlds and every character to a snapshot called LABEL."""
    check_label(label)
    with _to_ourselves(save_dir, DEFAULT_GAME) as store:
        journal.require_recovered(store)
        units = [
            *map(save_layout.world_unit, _chosen_worlds(store.save_dir, world)),
            *map(save_layout.character_unit, save_layout.characters(store.save_dir).values()),
        ]
        if not units:
            raise UsageError(
                f"there are no worlds or characters in {store.save_dir}",
                "give the folder that holds Worlds and Players",
            )
        taken = store.take(label, units, replace=force)
    _say(f'Took the snapshot "{label}" ({_amount(taken)}):')
    for unit in taken.units:
        _say(f"  {unit.name}")
    _say(f"To go back to it: {store.command('restore', label)}")


@saves.command()
@click.argument("label")
@_save_dir_option
@_game_option
def restore(label: str, save_dir: Path | None, game: str) -> None:
    """Put the worlds and characters in LABEL back as they were.

    Others are left alone, and what is overwritten is kept in an undo snapshot.
    """
    check_spelling(label)
    with _to_ourselves(save_dir, game) as store, uninterrupted():
        journal.require_no_journal(store)
        _report(store, store.restore(label))


@saves.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@_save_dir_option
@_game_option
def list_(as_json: bool, save_dir: Path | None, game: str) -> None:
    """Show the snapshots, oldest first."""
    store = _store(save_dir, game)
    entries = store.list()
    unfinished = _unfinished(store)
    if as_json:
        listing = {
            "format": 1,
            "save_dir": str(store.save_dir),
            "unfinished": unfinished,
            "snapshots": [_as_json(entry) for entry in entries],
        }
        click.echo(json.dumps(listing, indent=2))
        return
    if not entries:
        _say(f"There are no snapshots of {store.save_dir}.")
    width = max((len(entry.label) for entry in entries), default=0)
    for entry in entries:
        _say(f"{entry.label:{width}}  {_summary(entry)}")
    if unfinished:
        _say(f"Warning: {unfinished}.")


@saves.command()
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@_save_dir_option
@_game_option
def delete(labels: tuple[str, ...], save_dir: Path | None, game: str) -> None:
    """Delete each snapshot LABEL for good."""
    for label in labels:
        check_spelling(label)
    store = _store(save_dir, game)
    with journal.held(store.save_dir, store.store_dir):
        for label in dict.fromkeys(labels):
            journal.require_not_needed(store, label)
            store.delete(label)
            _say(f'Deleted the snapshot "{label}".')


@saves.command()
@_save_dir_option
@_game_option
def recover(save_dir: Path | None, game: str) -> None:
    """Put the saves in order after a restore or an in-place run was cut short."""
    with _to_ourselves(save_dir, game) as store, uninterrupted():
        needed = False
        for restored in (in_place if game == DEFAULT_GAME else journal).recover(store):
            needed = True
            _report(store, restored)
        _say("The saves are in order." if needed else "There is nothing to recover.")


@contextmanager
def _to_ourselves(flag: Path | None, game: str) -> Iterator[SnapshotStore]:
    if game != DEFAULT_GAME:
        if flag:
            raise UsageError("--save-dir is tModLoader's", f"{game}'s is set in tmlrun.toml")
        with game_named(game).held_saves() as store:
            yield store
        return
    store = save_layout.open_store(real_save_dir(flag))
    with journal.held(store.save_dir, store.store_dir):
        save_layout.require_no_live_game(store.save_dir)
        yield store


def _store(flag: Path | None, game: str) -> SnapshotStore:
    if game == DEFAULT_GAME:
        return save_layout.open_store(real_save_dir(flag))
    with _to_ourselves(flag, game) as store:
        return store


def _chosen_worlds(save_dir: Path, name: str | None) -> list[Path]:
    if name is not None:
        return [save_layout.find_world(save_dir, name)]
    configured = variable("TMODLOADER_WORLD_WIN")
    if not configured:
        return list(save_layout.worlds(save_dir).values())
    try:
        world = save_layout.find_world(save_dir, PureWindowsPath(configured).name)
    except UsageError as error:
        raise UsageError(f"TMODLOADER_WORLD_WIN: {error}", error.problems[0].advice) from error
    with explained(f"read {configured}"):
        path = Path(configured)
        with suppress(ValueError):
            path = local_path(configured, Path.cwd())
        if path.is_file() and not path.samefile(world):
            raise UsageError(
                f"TMODLOADER_WORLD_WIN is {configured}, which is not a world of {save_dir}",
                "name a world with --world, or its save directory with --save-dir",
            )
    return [world]


def _unfinished(store: SnapshotStore) -> str | None:
    """What needs recovering. A journal that a running tmlrun holds does not."""
    try:
        journal.require_recovered(store)
    except SetupError as error:
        with suppress(SetupError), journal.held(store.save_dir, store.store_dir):
            return f"{error}; {error.problems[0].advice}"
    return None


def _report(store: SnapshotStore, restored: Restored) -> None:
    if restored.rolled_back:
        _say(f'Took back the unfinished restore of "{restored.rolled_back}".')
    if restored.written or restored.removed or restored.undo:
        _say(f'Restored the snapshot "{restored.label}".')
    else:
        _say(f'The saves already match the snapshot "{restored.label}".')
    for path in restored.written:
        _say(f"  put back  {path}")
    for path in restored.removed:
        _say(f"  removed   {path}")
    for label in restored.also_kept:
        _say(f'Files that had changed in the meantime are kept in the snapshot "{label}".')
    if restored.undo:
        _say(f"To undo this: {store.command('restore', restored.undo)}")


def _summary(entry: Snapshot | Unreadable) -> str:
    if isinstance(entry, Unreadable):
        return entry.problem
    names = ", ".join(unit.name for unit in entry.units)
    note = f" ({entry.note})" if entry.note else ""
    return f"{entry.taken:%Y-%m-%d %H:%M}  {_amount(entry)}  {names}{note}"


def _as_json(entry: Snapshot | Unreadable) -> dict[str, object]:
    if isinstance(entry, Unreadable):
        return entry._asdict()
    return {
        "label": entry.label,
        "taken": entry.taken.isoformat(),
        "note": entry.note,
        "units": [unit.name for unit in entry.units],
        "files": list(entry.files),
        "size": entry.size,
    }


def _amount(taken: Snapshot) -> str:
    count, size = len(taken.files), taken.size
    amount = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
    return f"{count} file{'' if count == 1 else 's'}, {amount}"


def _say(line: str) -> None:
    """Names come from files and manifests, so none may steer the terminal."""
    click.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))
