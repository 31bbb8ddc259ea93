"""`tmlrun approve`: makes baselines from the pictures of a finished run."""

import os.path
from pathlib import Path

import click

from tmlrun.exit_codes import ExitCode
from tmlrun.games.ignoring import keep_out_of_mod
from tmlrun.pictures.approval import Approval, comparisons_in, plan_approvals
from tmlrun.pictures.baselines import is_simulated
from tmlrun.problems import UsageError
from tmlrun.recipe.files import project_of
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable
from tmlrun.reports.replay import last_run, replay, scenario_folders
from tmlrun.reports.results_folder import is_scenario


@click.command()
@click.argument("run", required=False, type=click.Path(path_type=Path))
@click.option(
    "-k",
    "words",
    metavar="TEXT",
    multiple=True,
    help="Only pictures with this text in their scenario's name, their baseline or their own path.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be written, and write nothing.")
@click.option("--force", is_flag=True, help="Also replace baselines that changed since the run.")
def approve(run: Path | None, words: tuple[str, ...], dry_run: bool, force: bool) -> ExitCode:
    """Make baselines from a run's pictures that had none, or didn't match theirs.

    RUN is the folder of a run or of one scenario; by default the last run. Use this in the folder
    that the run was started from.
    """
    run = run or last_run()
    folders = [run] if is_scenario(run) else scenario_folders(run)
    found = [each for folder in folders for each in comparisons_in(folder, replay(folder))]
    if not found:
        raise UsageError(f"{run} compared no picture", "give a `shot` a `baseline`, and run it")
    picked = [each for each in found if each.is_picked_by(words)]
    if not picked:
        baselines = list(dict.fromkeys(each.event.baseline for each in found))
        raise UsageError("-k picks none of the run's baselines", details=baselines[:20])
    wanted = [each for each in picked if not each.shows_known_bug]
    projects = {each.scenario.file: _project(each.scenario.file) for each in wanted}
    approvals = plan_approvals(wanted, projects, force=force)
    for each in picked:
        if each.shows_known_bug:
            say(printable(f"left {each.event.baseline}: its step has `xfail`, so this is the bug"))
    for approval in approvals:
        comparison = approval.comparison
        if not dry_run:
            _write(approval)
        if approval.png is None:
            say(printable(f"left {comparison.event.baseline}: it is this picture already"))
        else:
            why = comparison.why + ", simulated" * is_simulated(approval.baseline.name)
            verb = "would write" if dry_run else "wrote"
            say(printable(f"{verb} {comparison.event.baseline} ({why}) from {comparison.source}"))
    if not approvals:
        say("nothing to approve")
    return ExitCode.PASSED


def _write(approval: Approval) -> None:
    baseline = approval.baseline
    # A picture that was there before may be one of the mod's own textures.
    is_new = not baseline.exists()
    approval.write()
    if is_new:
        folder = next((each for each in baseline.parents if each.name == "baselines"), None)
        for note in keep_out_of_mod(baseline, with_folder=folder):
            say(printable(note))


def _project(file: str) -> Path:
    """The recipe's project, which must be where we are: a run can name any file as its recipe."""
    here = project_of(Path("recipe.yaml"))
    if os.path.isfile(file) and Path(file).resolve().is_relative_to(here):  # noqa: PTH113
        return project_of(Path(file))
    raise UsageError(
        f"the run's recipe, {file}, is not in this project",
        "approve in the folder that the run was started from, inside the recipe's project",
    )
