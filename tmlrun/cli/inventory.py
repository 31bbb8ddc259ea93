"""`tmlrun inventory`: the user's worlds, characters and mods."""

from collections.abc import Sequence
from dataclasses import asdict

import click

from tmlrun.cli.listing import json_option, remark, say_json, say_rows
from tmlrun.games.tmodloader.host.inventory import InstalledMod, take_inventory
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable


@click.command()
@json_option
def inventory(as_json: bool) -> None:
    """List your worlds, characters and mods.

    The first column is the name that a recipe uses. Steam Cloud saves are not listed.

    \b
      tmlrun inventory
      tmlrun inventory --json
    """
    found = take_inventory(read_settings())
    if as_json:
        say_json(**asdict(found))
        return
    say(printable(f"In {found.save_dir}"))
    _section("Worlds", [(w.name, w.display_name, "journey" * w.journey) for w in found.worlds])
    _section("Characters", [(each.name,) for each in found.characters])
    _section("Mods", list(map(_mod_row, found.mods)))
    for line in found.unreadable:
        remark(f"warning: {line}")


def _section(title: str, rows: Sequence[Sequence[str]]) -> None:
    say(f"\n{click.style(title, bold=True)}")
    say_rows(rows or [("none",)], "  ")


def _mod_row(mod: InstalledMod) -> tuple[str, ...]:
    place = "local" if mod.local else "Workshop" if mod.path else "not installed"
    needs = f"needs {', '.join(mod.needs)}" if mod.needs else ""
    return mod.name, mod.version or "", "enabled" if mod.enabled else "disabled", place, needs
