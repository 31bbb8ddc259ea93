"""This module is `tmlrun saves snapshot`, which knows what a tModLoader save consists of."""

from pathlib import Path

import click

from tmlrun.cli.options import flag, save_dir_option
from tmlrun.cli.output import format_file_total, print_line, print_lines
from tmlrun.games.tmodloader.host.save_layout import find_world
from tmlrun.games.tmodloader.host.systems import read_variable
from tmlrun.games.tmodloader.launching.real_saves import TmlSaves, resolve_world, take_snapshot
from tmlrun.problems import UsageError
from tmlrun.saves import journal
from tmlrun.saves.snapshots import check_label


@click.command()
@click.argument("label")
@click.option(
    "--world",
    metavar="NAME",
    help="Only this world. Default: the one in TMODLOADER_WORLD_WIN, else every world.",
)
@flag("--force", help="Replace a snapshot that has this label.")
@save_dir_option
def snapshot(label: str, world: str | None, force: bool, save_dir: Path | None) -> None:
    """Copy the worlds and every character to a snapshot called LABEL."""
    check_label(label)
    with TmlSaves(save_dir).locked() as store:
        journal.require_recovered(store)
        taken = take_snapshot(store, label, _choose_world(store.save_dir, world), replace=force)
    print_line(f'Took the snapshot "{label}" ({format_file_total(len(taken.files), taken.size)}):')
    print_lines((unit.name for unit in taken.units), "  ")
    print_line(f"To go back to it: {store.format_command('restore', label)}")


def _choose_world(save_dir: Path, name: str | None) -> list[Path]:
    """Returns a list of the named world, else of that in TMODLOADER_WORLD_WIN, else of none."""
    if name is not None:
        return [find_world(save_dir, name)]
    if not (configured := read_variable("TMODLOADER_WORLD_WIN")):
        return []
    advice = "name a world with --world, or its save directory with --save-dir"
    try:
        return [resolve_world(save_dir, configured, advice)]
    except UsageError as error:
        raise UsageError(f"TMODLOADER_WORLD_WIN: {error}", error.problems[0].advice) from error
