"""`tmlrun check`: finds mistakes in recipes without starting anything."""

import json
from pathlib import Path

import click

from tmlrun.api.warnings import warnings_about
from tmlrun.cli.recipes import load_paths, paths_argument, var_option
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import UsageError
from tmlrun.recipe.files import shown
from tmlrun.recipe.loader import Loaded
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import as_data, draw
from tmlrun.reports.wording import counted


@click.command()
@paths_argument
@var_option
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def check(paths: tuple[Path, ...], assignments: tuple[str, ...], as_json: bool) -> ExitCode:
    """Find every mistake in recipes, without starting a game."""
    try:
        loaded = load_paths(paths, assignments)
    except UsageError as error:
        loaded = Loaded(problems=error.problems)
    warnings = warnings_about(loaded.scenarios)
    if as_json:
        result = {
            "format": 1,
            "ok": not loaded.problems,
            "scenarios": [
                {"name": each.name, "file": shown(each.file)} for each in loaded.scenarios
            ],
            "problems": [as_data(problem) for problem in loaded.problems],
            "warnings": [as_data(warning) for warning in warnings],
        }
        say(json.dumps(result, indent=2))
        return ExitCode.INVALID if loaded.problems else ExitCode.PASSED
    for warning in warnings:
        say(draw(warning, is_warning=True), err=True)
    if loaded.problems:
        raise UsageError.of(loaded.problems)
    count = len(loaded.scenarios)
    remark = f", with {counted(len(warnings), 'warning')}" if warnings else ""
    say(f"{count} scenario{' is' if count == 1 else 's are'} valid{remark}")
    return ExitCode.PASSED
