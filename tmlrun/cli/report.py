"""`tmlrun report`: opens, redraws, merges and prunes stored results."""

import sys
from pathlib import Path

import click

from tmlrun.api.out_folder import keep_out_of_builds
from tmlrun.cli.main import show_problems
from tmlrun.exit_codes import ExitCode, worst
from tmlrun.problems import SetupError, UsageError
from tmlrun.reports import stored
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable
from tmlrun.reports.replay import last_run
from tmlrun.reports.results_folder import runs_folder
from tmlrun.reports.terminal import verdict_line
from tmlrun.reports.wording import counted

_KEPT_RUNS = 10


@click.command()
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Merge into this folder. [default for several runs: .tmlrun/runs/<time>]",
)
@click.option(
    "--require",
    metavar="N",
    type=click.IntRange(min=0),
    default=0,
    help="Merge, and fail if fewer than N scenarios ran in all.",
)
@click.option(
    "--open/--no-open",
    "wants_browser",
    default=None,
    help="Show the report in a browser. [default: on a terminal]",
)
@click.option("--prune", is_flag=True, help="Remove old runs from .tmlrun/runs.")
@click.option(
    "--keep",
    metavar="N",
    type=click.IntRange(min=0),
    help=f"With --prune: how many of the newest runs stay. [default: {_KEPT_RUNS}]",
)
def report(
    folders: tuple[Path, ...],
    out: Path | None,
    require: int,
    wants_browser: bool | None,
    prune: bool,
    keep: int | None,
) -> ExitCode:
    """Open the last run's report, redraw a run's, or merge shards.

    \b
      tmlrun report                       open the last run
      tmlrun report results               draw a run's reports again
      tmlrun report shards/* --out all    merge, and exit as the whole run would
      tmlrun report --prune --keep 5      remove all but the newest five runs
    """
    if keep is not None and not prune:
        raise UsageError("--keep does nothing without --prune", "add --prune")
    if prune and (folders or out or require):
        raise UsageError(f"--prune works only on {runs_folder()}", "leave out the folders")
    try:
        if prune:
            removed = stored.prune(_KEPT_RUNS if keep is None else keep)
            say(f"Removed {counted(len(removed), 'run')} from {runs_folder()}")
            return ExitCode.PASSED
        keep_out_of_builds(out)
        folder, code = _drawn(folders, out, require)
    except OSError as error:
        raise SetupError(f"the results can't be changed: {error}") from error
    page = folder / "index.html"
    say(f"Report: {printable(str(page))}")
    if sys.stdout.isatty() if wants_browser is None else wants_browser:
        import webbrowser

        webbrowser.open(page.absolute().as_uri())
    return code


def _drawn(folders: tuple[Path, ...], out: Path | None, require: int) -> tuple[Path, ExitCode]:
    if not (folders or out or require) and (last_run() / "index.html").is_file():
        return last_run(), ExitCode.PASSED
    runs = [stored.read_run(folder) for folder in folders or [last_run()]]
    merging = len(runs) > 1 or out is not None or require > 0
    drawn = stored.merge(runs, out, require) if merging else stored.redraw(runs[0])
    say(verdict_line(drawn.outcomes))
    show_problems(drawn.failures)
    verdict = drawn.outcomes.finished.exit_code if merging else ExitCode.PASSED
    return drawn.folder, worst([verdict, *(ExitCode.SETUP_FAILED for _ in drawn.failures)])
