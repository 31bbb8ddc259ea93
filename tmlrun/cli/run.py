"""`tmlrun run`: runs recipes and writes their results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tmlrun.api.running import Request, Views, execute, opened
from tmlrun.cli.main import show_problems
from tmlrun.cli.recipes import var_option
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import TmlrunError, UsageError
from tmlrun.recipe.files import shown
from tmlrun.recipe.loader import parse_overrides
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable
from tmlrun.reports.replay import left_to_pass
from tmlrun.reports.terminal import Terminal
from tmlrun.runner.attempts import Retries
from tmlrun.runner.game import GameOptions
from tmlrun.runner.selection import Case, Selection, Shard


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(path_type=Path))
@var_option
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Where results go: a new or empty folder, or an earlier run's. "
    "[default: .tmlrun/runs/<time>]",
)
@click.option("--sim", is_flag=True, help="Use the simulator in place of the game.")
@click.option("--sim-base", is_flag=True, help="Use the simulator, with a base responder.")
@click.option("--attach", is_flag=True, help="Drive a game that is already running.")
@click.option(
    "--unprotected",
    is_flag=True,
    help="With --attach: leave out snapshot, restore, stop and restart, and run anyway.",
)
@click.option(
    "--in-place", is_flag=True, help="Run in the real save directory, not in a throw-away one."
)
@click.option("--tag", metavar="TAG", multiple=True, help="Only scenarios with one of these tags.")
@click.option("--skip-tag", metavar="TAG", multiple=True, help="Leave out those with this tag.")
@click.option(
    "-k", "keywords", metavar="TEXT", multiple=True, help="Only those with this in their name."
)
@click.option("--no-client", is_flag=True, help="Skip those that need a client.")
@click.option("--require", metavar="N", default=0, help="Fail if fewer than N scenarios ran.")
@click.option(
    "--last-failed", is_flag=True, help="Only those that the last run failed or never reached."
)
@click.option("--shard", metavar="I/N", help="Only the Ith of N even parts.")
@click.option("--list", "only_list", is_flag=True, help="Show what would run, and start nothing.")
@click.option("--repeat", metavar="N", default=1, help="Run each scenario N times.")
@click.option("--retries", metavar="N", default=0, help="Run a failed one up to N more times.")
@click.option("--fail-on-flaky", is_flag=True, help="Exit 1 if one passed only when run again.")
@click.option("-x", "--fail-fast", is_flag=True, help="Start nothing more after a failure.")
@click.option("-j", "--jobs", metavar="N", default=1, help="Run N at a time, with a game each.")
@click.option("--reuse", is_flag=True, help="Keep one game for scenarios with the same launch.")
@click.option("--watch", is_flag=True, help="Run again whenever a recipe or the mod changes.")
@click.option("--pause-on-failure", is_flag=True, help="Open a prompt on the game after a failure.")
@click.option("--step", is_flag=True, help="Open that prompt before each step.")
@click.option("-v", "--verbose", is_flag=True, help="Show every pass of a loop.")
def run(
    only_list: bool, watch: bool, pause_on_failure: bool, step: bool, verbose: bool, **flags: Any
) -> ExitCode:
    """Run recipes: files, folders of them, or a bundle.

    \b
    Exit codes:
      0    all passed
      1    a scenario failed, or fewer ran than --require asks
      2    an invalid recipe, flag or setting, or nothing ran
      3    the game didn't start or never answered
      130  interrupted
    """
    if only_list and watch:
        raise UsageError("--list runs nothing, so there is nothing to --watch", "keep one of them")
    request = _request(**flags)
    if only_list:
        with opened(request) as chosen:
            _list(chosen.cases)
        return ExitCode.PASSED
    go = _watch if watch else _run
    if pause_on_failure or step:
        from tmlrun.cli.pause import PausingTerminal

        terminal = PausingTerminal(request, each_step=step, verbose=verbose)
        return go(replace(request, pausing=terminal.pausing), terminal.views)
    return go(request, lambda results: {"the terminal view": Terminal(results, verbose=verbose)})


def _request(
    *,
    paths: tuple[Path, ...],
    assignments: tuple[str, ...],
    out: Path | None,
    tag: tuple[str, ...],
    skip_tag: tuple[str, ...],
    keywords: tuple[str, ...],
    no_client: bool,
    require: int,
    last_failed: bool,
    shard: str | None,
    repeat: int,
    retries: int,
    fail_on_flaky: bool,
    fail_fast: bool,
    jobs: int,
    reuse: bool,
    **game_flags: Any,
) -> Request:
    failed = left_to_pass(out) if last_failed else None
    part = None if shard is None else Shard.parse(shard)
    return Request(
        paths=paths or sorted({Path(file) for file, _ in failed or ()}),
        overrides=parse_overrides(assignments),
        selection=Selection(tag, skip_tag, keywords, no_client, part, failed, repeat, require),
        options=GameOptions(**game_flags | {"sim": game_flags["sim"] or game_flags["sim_base"]}),
        retries=Retries(retries, fail_on_flaky),
        fail_fast=fail_fast,
        jobs=jobs,
        reuse=reuse,
        out=out,
    )


def _run(request: Request, views: Views) -> ExitCode:
    with opened(request) as chosen:
        result = execute(chosen.request, chosen.cases, views)
        for remark in chosen.remarks(result):
            say(printable(f"Bundle: {remark}"))
    show_problems(list(result.problems))
    return result.exit_code


def _watch(request: Request, views: Views) -> ExitCode:
    from tmlrun.api.watching import changes

    for changed in changes(request.paths, request.out):
        if changed:
            others = f" and {len(changed) - 1} more" * (len(changed) > 1)
            say(f"\nChanged: {printable(shown(changed[0]))}{others}\n")
        try:
            if _run(request, views) == ExitCode.INTERRUPTED:
                break
        except TmlrunError as error:
            show_problems(error.problems)
        say("Watching for changes; Ctrl-C ends it")
    return ExitCode.INTERRUPTED


def _list(cases: Sequence[Case]) -> None:
    for case in cases:
        header = case.scenario.header
        tags = f"tags: {', '.join(header.tags)}" if header.tags else ""
        skip = f"skipped: {header.skip}" if header.skip else ""
        say(printable("  ".join(filter(None, (case.name, shown(case.scenario.file), tags, skip)))))
    say(f"{len(cases)} scenario{'s' * (len(cases) != 1)}", err=True)
