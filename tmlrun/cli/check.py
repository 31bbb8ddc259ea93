"""This module is `tmlrun check`, which finds mistakes in recipes without starting anything."""

from pathlib import Path

import click

from tmlrun.bundles import is_bundle
from tmlrun.cli.options import PATH, VAR_HELP, json_flag, var_option
from tmlrun.cli.output import print_json
from tmlrun.problems import ExitCode, UsageError
from tmlrun.recipe.loader import Loaded, parse_overrides
from tmlrun.recipe.project import find_recipes
from tmlrun.reports.console import say
from tmlrun.reports.formatting import format_problem, pluralize
from tmlrun.runner.loading import find_warnings, load_recipes
from tmlrun.user_files import display_path


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@var_option(help=VAR_HELP)
@json_flag
def check(paths: tuple[Path, ...], assignments: tuple[str, ...], as_json: bool) -> ExitCode:
    """Find every mistake in recipes, without starting a game."""
    try:
        overrides = parse_overrides(assignments)
        recipes = find_recipes(path for path in paths if not is_bundle(path))
        loaded = load_recipes(recipes, overrides) if recipes else Loaded()
        for path in filter(is_bundle, paths):
            from tmlrun.bundles.archive import open_bundle

            with open_bundle(path, overrides) as bundle:
                loaded.scenarios += filter(bundle.is_about, bundle.cases)
    except UsageError as error:
        loaded = Loaded(problems=error.problems)
    warnings = find_warnings(loaded.scenarios)
    if as_json:
        from tmlrun.reports.json_reports import problem_as_json

        valid = [{"name": each.name, "file": display_path(each.file)} for each in loaded.scenarios]
        print_json(
            ok=not loaded.problems,
            scenarios=valid,
            problems=[problem_as_json(problem) for problem in loaded.problems],
            warnings=[problem_as_json(warning) for warning in warnings],
        )
        return ExitCode.INVALID if loaded.problems else ExitCode.PASSED
    for warning in warnings:
        say(format_problem(warning, is_warning=True), err=True)
    if loaded.problems:
        raise UsageError.of(loaded.problems)
    count = len(loaded.scenarios)
    remark = f", with {pluralize(len(warnings), 'warning')}" if warnings else ""
    say(f"{count} scenario{' is' if count == 1 else 's are'} valid{remark}")
    return ExitCode.PASSED
