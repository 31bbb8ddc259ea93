"""This module is `tmlrun sweep`, which tests a whole mod with no recipe."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tmlrun.api.ignoring import ignore_file
from tmlrun.cli import options
from tmlrun.cli.options import flag
from tmlrun.cli.output import print_line, print_lines, print_problems
from tmlrun.cli.run import print_scenario_list, reporting_refusal, request_from_flags
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.sweep.running import Plan, plan_sweep, run_sweep, sweeps_folder
from tmlrun.games.tmodloader.sweep.subjects import VANILLA
from tmlrun.problems import ExitCode
from tmlrun.reports.console import say
from tmlrun.reports.formatting import pluralize, printable
from tmlrun.reports.results_folder import require_no_other_files
from tmlrun.reports.sweep_terminal import SweepTerminal


@click.command()
@click.argument("mod", required=False)
@options.out_option(help="Where results go. [default: .tmlrun/runs/<time>]")
@options.folder_option("--write", help="Only write the recipes into this folder, to keep them.")
@click.option("--tag", "tags", metavar="KIND", multiple=True, help="Only subjects of this kind.")
@click.option("--skip-tag", "skip_tags", metavar="KIND", multiple=True, help="Leave this kind out.")
@click.option("-k", "keywords", metavar="TEXT", multiple=True, help="Only those with this name.")
@click.option("--require", metavar="N", default=0, help="Fail if fewer than N subjects ran.")
@flag("--last-failed", help="Only those that the last run failed or never reached.")
@click.option("--shard", metavar="I/N", help="Only the Ith of N even parts.")
@flag("--list", "only_list", help="Show the subjects, and run none.")
@options.seed_option
@flag("-x", "--fail-fast", help="Stop at the first finding.")
@click.option("-j", "--jobs", metavar="N", default=1, help="Run N games at a time.")
@click.option("--overlap/--no-overlap", default=None, help="Start further games beside the first.")
@options.coverage_flag
def sweep(mod: str | None, write: Path | None, only_list: bool, **flags: Any) -> ExitCode:
    """Test a whole mod with no recipe: a bot uses each piece of its content on a server.

    MOD is an installed mod's internal name, or Terraria. By default it is the mod under test.

    \b
      tmlrun sweep --coverage
      tmlrun sweep --tag npc -k Boss
      tmlrun sweep --skip-tag worldgen
    """
    # A wrong flag costs no start.
    request = request_from_flags(flags | {"paths": [Path()], "reuse": True})
    if request.out:
        with suppress(OSError):
            require_no_other_files(request.out)
    if request.options.coverage and mod and mod not in (VANILLA, read_settings().mod_name):
        # Coverage is that of the mod under test, here and in the workers.
        os.environ["TMODLOADER_MOD_NAME"] = mod
    terminal = SweepTerminal()

    def make_plan() -> Plan:
        try:
            return plan_sweep(mod, write, request.options, terminal.show_planning)
        finally:
            terminal.clear_status()

    if write:
        plan = make_plan()
        print_lines(ignore_file(next(iter(plan.files)), with_folder=write))
        print_line(f"Wrote {pluralize(len(plan.files), 'recipe')} to {write}")
        return ExitCode.PASSED
    if only_list:
        if (plan := make_plan()).obstacle:
            raise plan.obstacle
        print_scenario_list(plan.load(request))
        return ExitCode.PASSED
    with reporting_refusal(replace(request, paths=[sweeps_folder()]), terminal.views) as views:
        result, gone = run_sweep(plan := make_plan(), request, views)
    if plan.obstacle:
        say(f"\nNothing else was tried, since every subject of {printable(plan.mod)} would end so.")
    for name in gone:
        text = f'The accepted finding "{printable(name)}" is gone; take it out of tmlrun.toml.'
        say(click.style(text, fg="yellow"))
    print_problems(result.problems)
    return result.exit_code
