"""Keeps a folder that the user has chosen for results out of their mod."""

from pathlib import Path

from tmlrun.recipe.project import mod_folder_above
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable


def keep_out_of_builds(out: Path | None) -> None:
    """It may add to the user's build.txt, and then says so on stderr, whoever the caller is."""
    if out and mod_folder_above(out.resolve().parent):
        # A run outside any mod shouldn't pay for loading the builder.
        from tmlrun.games.ignoring import keep_results_out

        for note in keep_results_out(out):
            say(printable(f"note: {note}"), err=True)
