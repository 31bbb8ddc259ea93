"""This module has the commands that read the game's files: `names`, `api`, `inventory`, `logs`."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from tmlrun.cli.options import flag, json_flag
from tmlrun.cli.output import print_json, print_line, print_note, print_table, progress_display
from tmlrun.games.tmodloader.host.inventory import InstalledMod, install_folder, take_inventory
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.lookup.api_index import KINDS as DECLARATION_KINDS
from tmlrun.games.tmodloader.lookup.api_index import ApiIndex, find_assembly
from tmlrun.games.tmodloader.lookup.display_names import KINDS, LANGUAGES, ContentCatalogue
from tmlrun.games.tmodloader.lookup.log_files import LEVELS, LogFolder, LogPosition, RecordFilter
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
    with progress_display() as show_progress:
        catalogue = ContentCatalogue(read_settings(), language=language, progress=show_progress)
    matches = catalogue.search(text, kind)
    nearest = [] if matches else catalogue.nearest(text, kind)
    for line in catalogue.unreadable:
        print_note(f"warning: {line}")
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
    if inside and Path(inside).is_file():
        file = Path(inside)
    else:
        file = find_assembly(read_settings(), inside)
    with progress_display() as show_progress:
        index = ApiIndex(file, show_progress)
    text = " ".join(query)
    found = index.search(text, kind=kind, private=private, limit=limit)
    if as_json:
        matches = [each._asdict() for each in found.matches]
        print_json(file=file, matches=matches, total=found.total, indexed=found.indexed)
    elif found.matches:
        say("\n".join(each.signature for each in found.matches))
    if found.total > limit:
        print_note(f"{found.total - limit:,} more; add a word, or raise --limit")
    if not found.total:
        advice = f"--private shows {found.hidden:,}" if found.hidden else index.suggest_names(text)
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
    for line in found.unreadable:
        print_note(f"warning: {line}")


def _mod_as_table_row(mod: InstalledMod) -> tuple[str, ...]:
    place = "local" if mod.local else "Workshop" if mod.path else "not installed"
    needs = f"needs {', '.join(mod.needs)}" if mod.needs else ""
    return mod.name, mod.version or "", "enabled" if mod.enabled else "disabled", place, needs


@click.command()
@click.argument("name", required=False)
@click.option(
    "-n",
    "count",
    type=click.IntRange(0, 10**7),
    default=40,
    metavar="N",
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
def logs(
    name: str | None,
    count: int,
    grep: str,
    level: str | None,
    previous: int | None,
    follow: bool,
    wait: str | None,
    from_start: bool,
    timeout: float | None,
    listing: bool,
) -> ExitCode:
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
    waits = wait is not None
    if sum(map(bool, (previous, follow, waits, listing))) > 1:
        raise UsageError("--previous, --follow, --wait and --list exclude each other", "keep one")
    if waits and (grep or not str(wait).strip()):
        raise UsageError("--wait takes the one text to look for", "give it one, and no --grep")
    if (from_start and not waits) or (timeout is not None and not (waits or follow)):
        option = "--from-start" if from_start else "--timeout"
        raise UsageError(f"{option} means something only while waiting", "add --wait TEXT")
    files = LogFolder(install_folder(read_settings()))
    if listing:
        runs = {"now": files.list_current()}
        runs |= {f"Old/{path.name}": found for path, found in files.list_archives().items()}
        print_line(f"In {files.folder}")
        print_table(((run, ", ".join(found) or "no log") for run, found in runs.items()), "  ")
        return ExitCode.PASSED
    name, wanted = files.resolve_name(name), RecordFilter(wait or grep, level)
    if waits:
        return _wait_for_record(files, name, wanted, from_start, 60 if timeout is None else timeout)
    if follow:
        _follow_log(files, name, wanted, count, timeout)
        return ExitCode.PASSED
    lines = files.tail(name, count, wanted, previous=previous or 0)
    _print_log_lines(lines)
    if count and not lines and (grep or level):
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
    deadline = None if timeout is None else time.monotonic() + timeout
    for chunk in files.follow(name, end, wanted, deadline):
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
    for chunk in files.follow(name, start, wanted, time.monotonic() + timeout):
        if chunk.lines:
            _print_log_lines(chunk.lines)
            return ExitCode.PASSED
    print_note(f"it was not logged within {timeout:g} s")
    if name in files.list_current() and files.tail(name, 1, wanted):
        print_note("it was there before the wait began; --from-start counts that too")
    return ExitCode.FAILED
