"""This module has the commands that read the game's files: `names`, `api`, `inventory`, `logs`."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from tmlrun.cli.options import count_option, flag, json_flag
from tmlrun.cli.output import (
    print_json,
    print_line,
    print_lines,
    print_note,
    print_table,
    progress_display,
)
from tmlrun.games.tmodloader.host.inventory import InstalledMod, install_folder, take_inventory
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.lookup.api_index import KINDS as DECLARATION_KINDS
from tmlrun.games.tmodloader.lookup.api_index import ApiIndex, find_assembly
from tmlrun.games.tmodloader.lookup.display_names import KINDS, ContentCatalogue
from tmlrun.games.tmodloader.lookup.log_files import LEVELS, LogFolder, LogPosition, RecordFilter
from tmlrun.games.tmodloader.values.content import LANGUAGES
from tmlrun.problems import ExitCode, UsageError
from tmlrun.reports.console import say
from tmlrun.reports.formatting import escape_controls

_limit_option = partial(
    click.option, "--limit", type=click.IntRange(1), show_default=True, help="The most to show."
)


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(KINDS), help="Only this kind of content.")
@click.option(
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    metavar="CODE",
    help="Besides English, such as de-DE or zh-Hans. Default: the one that you play in.",
)
@_limit_option(default=20)
@json_flag
def names(
    query: Sequence[str], kind: str | None, language: str | None, limit: int, as_json: bool
) -> ExitCode:
    """Find the internal name of an item, an NPC or other content, or of a mod's class.

    It searches vanilla content, the mod under test and every installed mod, by the name that a
    player sees, by internal name, or by vanilla number. The exit code is 1 if nothing is found.

    \b
      tmlrun names "cough drops"
      tmlrun names slime --kind npc
      tmlrun names 3507
      tmlrun names MyMod --kind system
    """
    text = " ".join(query)
    with progress_display() as show_progress:
        catalogue = ContentCatalogue(read_settings(), language, show_progress)
    matches = catalogue.search(text, kind)
    nearest = [] if matches else catalogue.nearest(text, kind)
    print_lines(catalogue.unreadable, "warning: ", err=True)
    if not matches:
        ending = "; the nearest are:" if nearest and not as_json else ""
        print_note(f'nothing is called "{text}"{ending}')
    found = matches or nearest
    if as_json:
        print_json(
            matches=[asdict(each) for each in matches[:limit]],
            nearest=[asdict(each) for each in nearest[:limit]],
            total=len(matches),
        )
    else:
        print_table(
            (each.kind, each.name, "" if each.id is None else str(each.id), each.display_name)
            for each in found[:limit]
        )
    if len(found) > limit:
        print_note(f"{len(found) - limit:,} more; add a word or --kind, or raise --limit")
    return ExitCode.PASSED if matches else ExitCode.FAILED


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(DECLARATION_KINDS), help="Only this kind of declaration.")
@flag("--private", help="Also what a mod can reach only by reflection.")
@click.option(
    "--in",
    "inside",
    metavar="NAME",
    help="Search an installed mod, one of the game's libraries, or a .dll or .tmod file.",
)
@_limit_option(default=40)
@json_flag
def api(query: Sequence[str], inside: str | None, as_json: bool, **filters: Any) -> ExitCode:
    """Find the game's types and members, with their full signatures.

    Each word of QUERY must be in Namespace.Type.Member, in any case. The installed game's code is
    read once, without an SDK. The exit code is 1 if nothing is found.

    \b
      tmlrun api NPC.NewNPC                 a method and its overloads
      tmlrun api ModPlayer hurt             ModPlayer's members about hurting
      tmlrun api Terraria.Tile. --kind property
      tmlrun api Vector2.Lerp --in FNA
    """
    if inside and Path(inside).is_file():
        file = Path(inside)
    else:
        file = find_assembly(read_settings(), inside)
    with progress_display() as show_progress:
        index = ApiIndex(file, show_progress)
    text = " ".join(query)
    found = index.search(text, **filters)
    if as_json:
        matches = [each._asdict() for each in found.matches]
        print_json(file=file, matches=matches, total=found.total, indexed=found.indexed)
    elif found.matches:
        say("\n".join(each.signature for each in found.matches))
    if more := found.total - len(found.matches):
        print_note(f"{more:,} more; add a word, or raise --limit")
    if not found.total:
        advice = (
            f"--private shows {found.hidden:,}"
            if found.hidden
            else index.suggest_similar_names(text)
        )
        print_note(f'nothing in {file.name} matches "{text}"{f"; {advice}" if advice else ""}')
    return ExitCode.PASSED if found.total else ExitCode.FAILED


@click.command()
@json_flag
def inventory(as_json: bool) -> None:
    """List your worlds, characters and mods.

    The first column is the name that a recipe uses. Steam Cloud saves are not listed.

    \b
      tmlrun inventory
      tmlrun inventory --json
    """
    found = take_inventory(read_settings())
    if as_json:
        print_json(**asdict(found))
        return
    print_line(f"In {found.save_dir}")
    sections: dict[str, list[Sequence[str]]] = {
        "Worlds": [(w.name, w.display_name, "journey" if w.journey else "") for w in found.worlds],
        "Characters": [(character.name,) for character in found.characters],
        "Mods": [_mod_as_table_row(mod) for mod in found.mods],
    }
    for title, rows in sections.items():
        say(f"\n{click.style(title, bold=True)}")
        print_table(rows or [("none",)], "  ")
    print_lines(found.unreadable, "warning: ", err=True)


def _mod_as_table_row(mod: InstalledMod) -> tuple[str, ...]:
    place = "local" if mod.local else "Workshop" if mod.path else "not installed"
    needs = f"needs {', '.join(mod.needs)}" if mod.needs else ""
    return mod.name, mod.version or "", "enabled" if mod.enabled else "disabled", place, needs


@click.command()
@click.argument("name", required=False)
@count_option(
    "-n",
    "count",
    type=click.IntRange(0, 10**7),
    default=40,
    help="Show the last N records. Default: 40.",
)
@click.option(
    "--grep", default="", metavar="TEXT", help="Only records with this text, in any case."
)
@click.option(
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    help="Only records of this level or a higher one.",
)
@click.option(
    "--previous",
    type=click.IntRange(1),
    is_flag=False,
    flag_value=1,
    metavar="[N]",
    help="Read the run before this one, or the Nth before it.",
)
@flag("-f", "--follow", help="Go on showing what is logged, across restarts.")
@click.option("--wait", metavar="TEXT", help="Wait until a new record has this text, and show it.")
@flag("--from-start", help="With --wait: what is already logged counts too.")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="When --wait gives up, by default after 60, or --follow stops.",
)
@flag("--list", "listing", help="List the logs and the earlier runs.")
def logs(**flags: Any) -> ExitCode:
    """Show the game's log, follow it, or wait for a line.

    NAME is client, server, client2 and so on; by default the one that was written last. A record
    is a line with the stack under it. The exit code is 1 if a filter or a wait finds nothing.
    A scenario's own logs are with its results.

    \b
      tmlrun logs --level warn              warnings and errors, with their stacks
      tmlrun logs client --previous         the end of the run before this one
      tmlrun logs server -f --grep MyMod
      tmlrun logs server --wait "Server started" --timeout 300
    """
    asked = SimpleNamespace(**flags)
    waits, timeout = asked.wait is not None, asked.timeout
    if sum(map(bool, (asked.previous, asked.follow, waits, asked.listing))) > 1:
        raise UsageError("--previous, --follow, --wait and --list exclude each other", "keep one")
    if waits and (asked.grep or not asked.wait.strip()):
        raise UsageError("--wait takes the one text to look for", "give it one, and no --grep")
    if not waits and (asked.from_start or (timeout is not None and not asked.follow)):
        option = "--from-start" if asked.from_start else "--timeout"
        raise UsageError(f"{option} means something only while waiting", "add --wait TEXT")
    files = LogFolder(install_folder(read_settings()))
    if asked.listing:
        runs = {"now": files.list_current()}
        runs |= {f"Old/{path.name}": found for path, found in files.list_archives().items()}
        print_line(f"In {files.folder}")
        print_table(((run, ", ".join(found) or "no log") for run, found in runs.items()), "  ")
        return ExitCode.PASSED
    name, wanted = (
        files.resolve_name(asked.name),
        RecordFilter(asked.wait or asked.grep, asked.level),
    )
    if waits:
        timeout = 60 if timeout is None else timeout
        return _wait_for_record(files, name, wanted, asked.from_start, timeout)
    if asked.follow:
        _follow_log(files, name, wanted, asked.count, timeout)
    elif lines := files.tail(name, asked.count, wanted, previous=asked.previous or 0):
        _print_log_lines(lines)
    elif asked.count and (asked.grep or asked.level):
        print_note(f"no record in {name} matches")
        return ExitCode.FAILED
    return ExitCode.PASSED


def _print_log_lines(lines: Sequence[str]) -> None:
    if lines:
        say(escape_controls("\n".join(lines)))


def _follow_log(
    files: LogFolder, name: str, wanted: RecordFilter, count: int, timeout: float | None
) -> None:
    """Prints a log's last `count` matching records, and then each new one until the timeout."""
    end = files.end_position(name)
    if end.offset:
        _print_log_lines(files.tail(name, count, wanted, end=end))
    remark = "" if name in files.list_current() else ", which is not there yet"
    print_note(f"following {name}{remark}")
    for chunk in files.follow(name, end, wanted, timeout):
        if chunk.restarted:
            print_note(f"the game has begun {name} anew")
        _print_log_lines(chunk.lines)


def _wait_for_record(
    files: LogFolder, name: str, wanted: RecordFilter, from_start: bool, timeout: float
) -> ExitCode:
    """Waits for a matching record in a log and prints it, or returns FAILED at the timeout."""
    # By default an earlier run's line must not pass for the one that is awaited.
    start = LogPosition() if from_start else files.end_position(name)
    print_note(f'waiting for "{wanted.contains}" in {name}')
    for chunk in files.follow(name, start, wanted, timeout):
        if chunk.lines:
            _print_log_lines(chunk.lines)
            return ExitCode.PASSED
    print_note(f"it was not logged within {timeout:g} s")
    if name in files.list_current() and files.tail(name, 1, wanted):
        print_note("it was there before the wait began; --from-start counts that too")
    return ExitCode.FAILED
