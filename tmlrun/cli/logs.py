"""`tmlrun logs`: reads and follows the game's logs."""

import time
from collections.abc import Sequence

import click

from tmlrun.cli.listing import remark, say_rows
from tmlrun.exit_codes import ExitCode
from tmlrun.games.tmodloader.host.inventory import install_folder
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.lookup.log_files import LEVELS, Filter, Logs, Place
from tmlrun.problems import UsageError
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import visible


@click.command()
@click.argument("name", required=False)
@click.option(
    "-n", "count", type=click.IntRange(0, 10**7), default=40, metavar="N",
    help="Show the last N records. Default: 40.",
)  # fmt: skip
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
@click.option("-f", "--follow", is_flag=True, help="Go on showing what is logged, across restarts.")
@click.option("--wait", metavar="TEXT", help="Wait until a new record has this text, and show it.")
@click.option("--from-start", is_flag=True, help="With --wait: what is already logged counts too.")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="When --wait gives up, by default after 60, or --follow stops.",
)
@click.option("--list", "listing", is_flag=True, help="List the logs and the earlier runs.")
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
        flag = "--from-start" if from_start else "--timeout"
        raise UsageError(f"{flag} means something only while waiting", "add --wait TEXT")
    folder = Logs(install_folder(read_settings()))
    if listing:
        return _list(folder)
    name, wanted = folder.named(name), Filter(wait or grep, level)
    if waits:
        return _wait(folder, name, wanted, from_start, 60 if timeout is None else timeout)
    if follow:
        return _follow(folder, name, wanted, count, timeout)
    _show(lines := folder.tail(name, count, wanted, previous=previous or 0))
    if count and not lines and (grep or level):
        remark(f"no record in {name} matches")
        return ExitCode.FAILED
    return ExitCode.PASSED


def _show(lines: Sequence[str]) -> None:
    if lines:
        say(visible("\n".join(lines)))


def _list(folder: Logs) -> ExitCode:
    say(visible(f"In {folder.folder}"))
    earlier = ((f"Old/{path.name}", names) for path, names in folder.archives().items())
    runs = (("now", folder.current()), *earlier)
    say_rows(((run, ", ".join(names) or "no log") for run, names in runs), "  ")
    return ExitCode.PASSED


def _follow(folder: Logs, name: str, wanted: Filter, count: int, timeout: float | None) -> ExitCode:
    end = folder.end(name)
    if end.offset:
        _show(folder.tail(name, count, wanted, end=end))
    remark(f"following {name}" + ", which is not there yet" * (name not in folder.current()))
    deadline = None if timeout is None else time.monotonic() + timeout
    for chunk in folder.follow(name, end, wanted, deadline):
        if chunk.restarted:
            remark(f"the game has begun {name} anew")
        _show(chunk.lines)
    return ExitCode.PASSED


def _wait(folder: Logs, name: str, wanted: Filter, from_start: bool, timeout: float) -> ExitCode:
    # By default an earlier run's line must not pass for the one that is awaited.
    start = Place() if from_start else folder.end(name)
    remark(f'waiting for "{wanted.contains}" in {name}')
    for chunk in folder.follow(name, start, wanted, time.monotonic() + timeout):
        if chunk.lines:
            _show(chunk.lines)
            return ExitCode.PASSED
    remark(f"it was not logged within {timeout:g} s")
    if name in folder.current() and folder.tail(name, 1, wanted):
        remark("it was there before the wait began; --from-start counts that too")
    return ExitCode.FAILED
