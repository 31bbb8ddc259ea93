"""This module is `tmlrun run`, which runs recipes and writes their results."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from tmlrun.api.running import Request, Views, open_request, run_cases
from tmlrun.cli import options
from tmlrun.cli.options import flag
from tmlrun.cli.output import print_line, print_lines, print_note, print_problems
from tmlrun.events import Listener
from tmlrun.problems import ExitCode, GitCode, TmlrunError, UsageError
from tmlrun.recipe.loader import parse_overrides
from tmlrun.recipe.world_seeds import WORLD_SEED, parse_world_seeds
from tmlrun.reports.console import say
from tmlrun.reports.formatting import pluralize, printable
from tmlrun.reports.stored import scenarios_to_rerun
from tmlrun.reports.terminal import Terminal
from tmlrun.runner.game import GameOptions
from tmlrun.runner.selection import Case, Selection, Shard
from tmlrun.runner.suite import Planner, Retries
from tmlrun.user_files import display_path

T = TypeVar("T")
_filter_option = partial(click.option, metavar="TAG", multiple=True)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, type=options.PATH)
@options.var_option(help=options.VAR_HELP)
@options.out_option(
    help="Where results go: a new or empty folder, or an earlier run's. "
    "[default: .tmlrun/runs/<time>]"
)
@options.sim_flag
@options.sim_base_flag
@options.bot_flag
@options.attach_flag
@flag(
    "--unprotected",
    help="With --attach: leave out snapshot, restore, stop and restart, and run anyway.",
)
@options.in_place_flag
@options.trust_flag
@_filter_option("--tag", "tags", help="Only scenarios with one of these tags.")
@_filter_option("--skip-tag", "skip_tags", help="Leave out those with this tag.")
@_filter_option("-k", "keywords", metavar="TEXT", help="Only those with this in their name.")
@click.option("--case", metavar="N", type=int, help="Only the Nth case of a matrix.")
@flag("--no-client", help="Skip those that need a client.")
@click.option("--require", metavar="N", default=0, help="Fail if fewer than N scenarios ran.")
@flag("--last-failed", help="Only those that the last run failed or never reached.")
@click.option("--shard", metavar="I/N", help="Only the Ith of N even parts.")
@flag("--list", "only_list", help="Show what would run, and start nothing.")
@options.seed_option
@click.option(
    "--world-seeds",
    metavar="LIST",
    help="Run each scenario in a world generated from each of these seeds, as in 1..20,42.",
)
@click.option("--repeat", metavar="N", default=1, help="Run each scenario N times.")
@click.option("--retries", metavar="N", default=0, help="Run a failed one up to N more times.")
@flag("--fail-on-flaky", help="Exit 1 if one passed only when run again.")
@flag("-x", "--fail-fast", help="Start nothing more after a failure.")
@click.option("-j", "--jobs", metavar="N", default=1, help="Run N at a time, with a game each.")
@flag("--reuse", help="Keep one game for scenarios with the same launch.")
@click.option(
    "--overlap/--no-overlap",
    default=None,
    help="Start the next game while a scenario runs. [default: with two cores for each job]",
)
@options.coverage_flag
@flag("--watch", help="Run again whenever a recipe or the mod changes.")
@flag("--git-bisect", help="Exit as `git bisect run` needs: with 125 if the mod doesn't build.")
@flag("--pause-on-failure", help="Open a prompt on the game after a failure.")
@flag("--step", help="Open that prompt before each step.")
@flag("-v", "--verbose", help="Show every pass of a loop.")
def run(
    only_list: bool, watch: bool, pause_on_failure: bool, step: bool, verbose: bool, **flags: Any
) -> int:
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
    request = request_from_flags(flags)
    start: Callable[[Request, Views], int] = _run_on_each_change if watch else _run_once
    if flags["git_bisect"]:
        if only_list or watch or request.options.sim or request.options.attach:
            message = "--git-bisect must build the mod, and run it once"
            raise UsageError(message, "leave out --list, --watch, --sim and --attach")
        start = _run_for_git
    if only_list:
        with open_request(request) as chosen:
            cases = chosen.cases
            if chosen.request.options.bot:
                # Only the target knows what its bot can't play.
                cases = [job.case for job in Planner(chosen.request.options).plan(cases)]
            print_scenario_list(cases)
        return ExitCode.PASSED
    if pause_on_failure or step:
        from tmlrun.cli.shell import PausePrompt

        prompt = PausePrompt(request, each_step=step, verbose=verbose)
        return start(replace(request, pausing=prompt.pausing), prompt.make_views)
    return start(request, lambda results: {"the terminal view": Terminal(results, verbose=verbose)})


def request_from_flags(flags: dict[str, Any]) -> Request:
    """Returns the request for a command's flags, of which it may lack those that only `run` has."""
    flags = {"assignments": (), "sim": False, "sim_base": False, "retries": 0, **flags}
    failed = scenarios_to_rerun(flags["out"]) if flags["last_failed"] else None
    shard = None if flags["shard"] is None else Shard.parse(flags["shard"])
    overrides = parse_overrides(flags["assignments"])
    if flags.get("world_seeds") is not None:
        overrides[WORLD_SEED] = parse_world_seeds(flags["world_seeds"])
    return _from_flags(
        Request,
        flags,
        paths=flags["paths"] or sorted({Path(file) for file, _ in failed or ()}),
        overrides=overrides,
        selection=_from_flags(Selection, flags, shard=shard, failed=failed),
        options=_from_flags(GameOptions, flags, sim=flags["sim"] or flags["sim_base"]),
        retries=Retries(flags["retries"], flags.get("fail_on_flaky", False)),
    )


def _from_flags(record: type[T], flags: dict[str, Any], **values: Any) -> T:
    """Makes a dataclass from `values`, and from the flags that are named as its other fields."""
    names = inspect.signature(record).parameters.keys() & flags
    return record(**{name: flags[name] for name in names} | values)


def _run_once(request: Request, views: Views) -> ExitCode:
    with reporting_refusal(request, views) as views, open_request(request) as chosen:
        result = run_cases(chosen.request, chosen.cases, views)
        print_lines(chosen.remarks(result), "Bundle: ")
    print_problems(result.problems)
    return result.exit_code


@contextmanager
def reporting_refusal(request: Request, views: Views) -> Iterator[Views]:
    """Writes results into `--out` for an error that comes before the yielded views are made."""
    # A mistake in a recipe must not cost the results that --last-failed reads.
    must_report = request.out is not None and request.selection.failed is None

    def make_views(results: Path) -> Mapping[str, Listener]:
        nonlocal must_report
        must_report = False
        return views(results)

    try:
        yield make_views
    except TmlrunError as error:
        if must_report:
            from tmlrun.api.refusals import write_refusal

            # The error may be that this folder can't be used.
            with suppress(TmlrunError):
                write_refusal(request, error)
        raise


def _run_for_git(request: Request, views: Views) -> GitCode:
    from tmlrun.api.git_bisect import code_for_git, require_verdict_on_commit

    try:
        with open_request(request) as chosen:
            require_verdict_on_commit(chosen)
            result = run_cases(chosen.request, chosen.cases, views)
            print_problems(result.problems)
            return code_for_git(chosen, result)
    except UsageError as error:
        # The recipe, tmlrun.toml and build.txt are checked against this commit, or are part of it.
        print_problems(error.problems)
        return GitCode.SKIP


def _run_on_each_change(request: Request, views: Views) -> ExitCode:
    """Runs the recipes now and whenever one of them or the mod changes, until Ctrl-C."""
    from tmlrun.api.watching import watch_changes

    for changed in watch_changes(request.paths, request.out):
        if changed:
            others = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
            say(f"\nChanged: {printable(display_path(changed[0]))}{others}\n")
        try:
            if _run_once(request, views) == ExitCode.INTERRUPTED:
                break
        except TmlrunError as error:
            print_problems(error.problems)
        say("Watching for changes; Ctrl-C ends it")
    return ExitCode.INTERRUPTED


def print_scenario_list(cases: Sequence[Case]) -> None:
    for case in cases:
        header = case.scenario.header
        tags = f"tags: {', '.join(header.tags)}" if header.tags else ""
        skip = f"skipped: {header.skip}" if header.skip else ""
        columns = (case.name, display_path(case.scenario.file), tags, skip)
        print_line("  ".join(filter(None, columns)))
    print_note(pluralize(len(cases), "scenario"))
