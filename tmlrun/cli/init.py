"""`tmlrun init`: sets a mod's folder up."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import click

from tmlrun.cli.listing import say_rows
from tmlrun.games.tmodloader.project.changes import Outcome
from tmlrun.games.tmodloader.project.rendering import RECIPES
from tmlrun.games.tmodloader.project.setting_up import WORKFLOW, Project, changes_for, project_in
from tmlrun.recipe.files import shown
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable
from tmlrun.runner import config


@click.command()
@click.option(
    "--vendor",
    is_flag=True,
    help="Also copy the responder into the mod, for verbs of your own or for --attach.",
)
@click.option("--agents", is_flag=True, help="Also add a section for coding agents to AGENTS.md.")
@click.option("--mod-name", metavar="NAME", help="The mod's internal name, if its code can't tell.")
@click.option(
    "--source",
    metavar="ADDRESS",
    help="What pip installs tmlrun from in CI. Default: the address that you installed it from.",
)
def init(vendor: bool, agents: bool, mod_name: str | None, source: str | None) -> None:
    """Set a mod's folder up: settings, a first recipe and a CI workflow.

    Run it where build.txt is. It adds to buildIgnore and .gitignore, and overwrites nothing, so
    it is safe to run again.

    \b
      tmlrun init
      tmlrun init --vendor
      tmlrun init --source ./tools/tmlrun-1.0-py3-none-any.whl
    """
    project = project_in(Path.cwd(), mod_name, source, vendor=vendor, agents=agents)
    outcomes: dict[Path, Outcome] = {}
    for change in changes_for(project):
        outcomes[change.path] = outcome = change.make()
        name = shown(change.path) + "/" * change.path.is_dir()
        say(click.style(f"  {outcome:<9} {printable(name)}", dim=outcome == "kept"))
    say(f"\n{project.mod.name} is set up. Next:\n")
    say_rows(
        [("tmlrun doctor", "see that the game is found"), (f"tmlrun {RECIPES}", "run the recipe")],
        "  ",
    )
    for line in _left_to_do(project, outcomes):
        say(f"\n{printable(line)}")


def _left_to_do(project: Project, outcomes: Mapping[Path, Outcome]) -> Iterator[str]:
    if not project.agents:
        yield "For a coding agent, `tmlrun init --agents` adds a guide to AGENTS.md."
    workflow = project.repository / WORKFLOW
    if project.needs_client:
        yield (
            f"{project.mod.name} has `side = Client`, so its recipes need a client, which public "
            f"CI can't run. There, put `tmlrun build` in place of the run in {shown(workflow)}."
        )
    if outcomes[workflow] == "created" and not project.source:
        yield (
            f"Before you push, fill in TMLRUN_SOURCE in {shown(workflow)}: your copy of tmlrun "
            "didn't come from an address that CI can reach."
        )
    if outcomes[project.folder / config.NAME] == "created" and project.dependencies:
        yield f"For CI, say in {config.NAME} where to get {', '.join(project.dependencies)}."
