"""`tmlrun run`: runs recipes and writes their results."""

from pathlib import Path

import click

from tmlrun.cli.main import show_problems
from tmlrun.cli.recipes import load_paths, paths_argument, var_option
from tmlrun.exit_codes import ExitCode, worst
from tmlrun.games.registry import find_game
from tmlrun.problems import UsageError
from tmlrun.reports import results_folder
from tmlrun.reports.fan_out import FanOut
from tmlrun.reports.json_reports import JsonReports
from tmlrun.reports.stream import StreamWriter
from tmlrun.reports.terminal import Terminal
from tmlrun.runner.game import GameOptions
from tmlrun.runner.suite import plan, run_suite


@click.command()
@paths_argument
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
@click.option("-v", "--verbose", is_flag=True, help="Show every pass of a loop.")
def run(
    paths: tuple[Path, ...],
    assignments: tuple[str, ...],
    out: Path | None,
    verbose: bool,
    **flags: bool,
) -> ExitCode:
    """Run recipes: files, or folders of them.

    \b
    Exit codes:
      0    all passed
      1    a scenario failed
      2    an invalid recipe, flag or setting, or nothing ran
      3    the game didn't start or never answered
      130  interrupted
    """
    options = GameOptions(**flags | {"sim": flags["sim"] or flags["sim_base"]})
    loaded = load_paths(paths, assignments)
    if loaded.problems:
        raise UsageError.of(loaded.problems)
    jobs = plan(loaded.scenarios, find_game, options)
    results = results_folder.prepare(out)
    reports = FanOut(
        {
            "the event stream": StreamWriter(results),
            "the JSON report": JsonReports(results),
            "the terminal view": Terminal(results, verbose=verbose),
        }
    )
    code = run_suite(jobs, results.absolute(), reports)
    show_problems(list(reports.failures.values()))
    return worst([code, *(ExitCode.SETUP_FAILED for _ in reports.failures)])
