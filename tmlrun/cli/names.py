"""`tmlrun names`: internal names, from what a player sees."""

from dataclasses import asdict

import click

from tmlrun.cli.listing import json_option, remark, say_json, say_rows
from tmlrun.cli.progress import progress
from tmlrun.exit_codes import ExitCode
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.lookup.display_names import Catalogue
from tmlrun.games.tmodloader.lookup.localization import KINDS, LANGUAGES


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(KINDS), help="Only this kind of content.")
@click.option(
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    metavar="CODE",
    help="Besides English, such as de-DE or zh-Hans. Default: the one that you play in.",
)
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="The most to show."
)
@json_option
def names(
    query: tuple[str, ...], kind: str | None, language: str | None, limit: int, as_json: bool
) -> ExitCode:
    """Find the internal name of an item, an NPC or other content.

    It searches vanilla content, the mod under test and every installed mod, by the name that a
    player sees, by internal name, or by vanilla number. The exit code is 1 if nothing is found.

    \b
      tmlrun names "cough drops"
      tmlrun names slime --kind npc
      tmlrun names 3507
    """
    text = " ".join(query)
    with progress() as show:
        catalogue = Catalogue(read_settings(), language=language, progress=show)
    found, exact = catalogue.search(text, kind), True
    if not found:
        found, exact = catalogue.nearest(text, kind), False
    for line in catalogue.unreadable:
        remark(f"warning: {line}")
    if not exact:
        remark(f'nothing is called "{text}"' + "; the nearest are:" * bool(found and not as_json))
    if as_json:
        rows = list(map(asdict, found[:limit]))
        say_json(matches=rows * exact, nearest=rows * (not exact), total=len(found) * exact)
    else:
        say_rows(
            (each.kind, each.name, "" if each.id is None else str(each.id), each.display_name)
            for each in found[:limit]
        )
    if len(found) > limit:
        remark(f"{len(found) - limit:,} more; add a word or --kind, or raise --limit")
    return ExitCode.PASSED if exact else ExitCode.FAILED
