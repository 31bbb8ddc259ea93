"""`tmlrun api`: looks up the types and members of the installed game."""

from pathlib import Path

import click

from tmlrun.cli.listing import json_option, remark, say_json
from tmlrun.cli.progress import progress
from tmlrun.exit_codes import ExitCode
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.lookup.api_index import KINDS, ApiIndex, find_assembly
from tmlrun.reports.console import say


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(KINDS), help="Only this kind of declaration.")
@click.option("--private", is_flag=True, help="Also what a mod can reach only by reflection.")
@click.option(
    "--in",
    "inside",
    metavar="NAME",
    help="Search an installed mod, one of the game's libraries, or a .dll or .tmod file.",
)
@click.option(
    "--limit", type=click.IntRange(1), default=40, show_default=True, help="The most to show."
)
@json_option
def api(
    query: tuple[str, ...],
    kind: str | None,
    private: bool,
    inside: str | None,
    limit: int,
    as_json: bool,
) -> ExitCode:
    """Find the game's types and members, with their full signatures.

    Each word of QUERY must be in Namespace.Type.Member, in any case. The installed game's code is
    read once, without an SDK. The exit code is 1 if nothing is found.

    \b
      tmlrun api NPC.NewNPC                 a method and its overloads
      tmlrun api ModPlayer hurt             ModPlayer's members about hurting
      tmlrun api Terraria.Tile. --kind property
      tmlrun api Vector2.Lerp --in FNA
    """
    is_file = inside and Path(inside).is_file()
    file = Path(str(inside)) if is_file else find_assembly(read_settings(), inside)
    with progress() as show:
        index = ApiIndex(file, show)
    text = " ".join(query)
    found = index.search(text, kind=kind, private=private, limit=limit)
    if as_json:
        matches = [each._asdict() for each in found.matches]
        say_json(file=file, matches=matches, total=found.total, indexed=found.indexed)
    elif found.matches:
        say("\n".join(each.signature for each in found.matches))
    if found.total > limit:
        remark(f"{found.total - limit:,} more; add a word, or raise --limit")
    if not found.total:
        advice = f"--private shows {found.hidden:,}" if found.hidden else index.nearest(text)
        remark(f'nothing in {file.name} matches "{text}"{f"; {advice}" if advice else ""}')
    return ExitCode.PASSED if found.total else ExitCode.FAILED
