"""This module is `tmlrun doctor`, which checks the set-up of each game that is in use."""

import platform
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace

import click

from tmlrun import __version__
from tmlrun.cli.options import flag, json_flag
from tmlrun.cli.output import print_json
from tmlrun.problems import ExitCode, TmlrunError, UsageError
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.project import SETTINGS_FILE
from tmlrun.reports.console import Console
from tmlrun.reports.formatting import pluralize, printable
from tmlrun.runner.config import find_config
from tmlrun.runner.game import Finding
from tmlrun.runner.loading import find_game, find_game_for_flag, game_names
from tmlrun.user_files import display_path

_GameFinding = tuple[str | None, Finding]
_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}
_MARGIN = " " * 26


@click.command()
@click.option("--game", "games", metavar="NAME", multiple=True, help="Check only this game.")
@flag("--live", help="Also start the game, and try what tmlrun assumes of it.")
@json_flag
def doctor(games: tuple[str, ...], live: bool, as_json: bool) -> ExitCode:
    """Check the set-up, and say how to put each problem right.

    It shows every setting and where it came from, for tModLoader and for each game that has a
    table in tmlrun.toml. The exit code is 1 if there is a problem.

    \b
      tmlrun doctor
      tmlrun doctor --live --json > doctor.json     for a report of what holds on your game
    """
    for name in games:
        find_game_for_flag(name)  # An unknown name is refused before anything is printed.
    python, system = platform.python_version(), platform.system()
    findings = _diagnose(games, live)
    if as_json:
        rows = [{"game": game, **asdict(finding)} for game, finding in findings]
        problems = sum(row["status"] == "problem" for row in rows)
        print_json(ok=not problems, tmlrun=__version__, python=python, system=system, findings=rows)
    else:
        heading = f"tmlrun {__version__}, Python {python}, {system}"
        problems = _print_findings(heading, findings, live)
    return ExitCode.FAILED if problems else ExitCode.PASSED


def _diagnose(games: Sequence[str], live: bool) -> Iterator[_GameFinding]:
    """Yields the findings on tmlrun.toml, and if it is valid those of each game, with its name."""
    try:
        config = find_config()
        if config.path:
            config.validate(filter(None, (find_game(name).settings for name in game_names())))
    except UsageError as error:
        yield from _error_as_findings(None, SETTINGS_FILE, error)
        return
    valid = config.path and f"{display_path(config.path)} is valid"
    yield None, Finding(SETTINGS_FILE, "ok", valid or "there is none, and none is needed")
    tables = [name for name in game_names() if name in config.root.entries]
    for name in dict.fromkeys(games or [DEFAULT_GAME, *tables]):
        # A project of another game needs no tModLoader.
        is_unused = not games and bool(tables) and name not in tables
        try:
            for finding in find_game(name).diagnose(live=live and not is_unused):
                is_harmless = is_unused and finding.status == "problem"
                yield name, replace(finding, status="note") if is_harmless else finding
        except TmlrunError as error:
            yield from _error_as_findings(name, "set-up", error)


def _error_as_findings(game: str | None, topic: str, error: TmlrunError) -> Iterator[_GameFinding]:
    for problem in error.problems:
        text = f"{problem.span}: {problem.message}" if problem.span else problem.message
        yield game, Finding(topic, "problem", "\n".join([text, *problem.details]), problem.advice)


def _print_findings(heading: str, findings: Iterable[_GameFinding], live: bool) -> int:
    """Prints each finding as it comes, under its game's name. Returns the number of problems."""
    console, problems, section = Console(), 0, None
    console.print_line(click.style(heading, bold=True))
    try:
        for game, finding in findings:
            if game != section:
                console.print_line(click.style(f"\n{game}", bold=True))
            section = game
            problems += finding.status == "problem"
            status = click.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
            lines = finding.text.split("\n")
            if finding.fix:
                lines.append(f"fix: {finding.fix}")
            text = f"\n{_MARGIN}".join(map(printable, lines))
            console.print_line(f"  {status}{finding.topic:<15} {text}")
            if live and console.is_live:
                console.show_status("trying the game", time.monotonic())
    finally:
        console.clear_status()
    console.print_line(f"\n{pluralize(problems, 'problem') if problems else 'No problems'}")
    return problems
