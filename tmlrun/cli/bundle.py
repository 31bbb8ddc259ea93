"""`tmlrun bundle`: packs a repro into one file."""

import os
from pathlib import Path

import click

from tmlrun.bundles.manifest import MANIFEST
from tmlrun.bundles.markdown import issue_text
from tmlrun.bundles.names import is_bundle
from tmlrun.bundles.pack import Packed, pack
from tmlrun.bundles.subject import Subject, from_recipe, from_run
from tmlrun.exit_codes import ExitCode
from tmlrun.games.ignoring import keep_out_of_git, keep_out_of_mod
from tmlrun.problems import UsageError
from tmlrun.recipe.files import find_recipes
from tmlrun.recipe.loader import parse_overrides
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable
from tmlrun.reports.replay import last_run


@click.command()
@click.argument("source", metavar="[RUN or RECIPE]", required=False, type=Path)
@click.option(
    "-o",
    "--output",
    metavar="FILE.zip",
    type=Path,
    default="bug.zip",
    show_default=True,
    help="The bundle to write.",
)
@click.option("--force", is_flag=True, help="Replace a file of that name.")
@click.option("-k", "word", metavar="NAME", help="Which scenario, if several of the run failed.")
@click.option("--saves", is_flag=True, help="Add the world and characters as the run found them.")
@click.option(
    "--var", "assignments", metavar="NAME=VALUE", multiple=True, help="Override a recipe's var."
)
def bundle(
    source: Path | None,
    output: Path,
    force: bool,
    word: str | None,
    saves: bool,
    assignments: tuple[str, ...],
) -> ExitCode:
    """Pack a failure into a file that others can run with `tmlrun bug.zip`.

    RUN is the folder of a run or of one scenario; by default the last run. What was packed is
    listed on stderr, and Markdown for an issue goes to stdout.
    """
    if not is_bundle(output):
        raise UsageError(f"{output} can't be a bundle's name", "give -o a file that ends in .zip")
    subject = _subject(source or last_run(), word, assignments)
    if os.path.lexists(output) and not force:
        advice = "give -o another name, or replace it with --force"
        raise UsageError(f"{output} is already there", advice)
    packed = pack(subject, output, saves=saves)
    packed.notes += [*keep_out_of_mod(output), *keep_out_of_git(output)]
    _list(packed, output)
    say(issue_text(packed, output.name))
    return ExitCode.PASSED


def _subject(source: Path, word: str | None, assignments: tuple[str, ...]) -> Subject:
    if source.is_dir():
        if assignments:
            raise UsageError("a run's vars are those that it ran with", "leave out --var")
        return from_run(source, word)
    if is_bundle(source):
        raise UsageError(f"{source} is neither a run nor a recipe", f"did you mean -o {source}?")
    if word is not None:
        raise UsageError("-k picks a scenario of a run", "to pin a recipe's matrix, use --var")
    [recipe] = find_recipes([source])
    return from_recipe(recipe, parse_overrides(assignments))


def _list(packed: Packed, output: Path) -> None:
    from rich.filesize import decimal

    lines = [
        f"wrote {output} ({decimal(output.stat().st_size)}):",
        f"  {MANIFEST}  the outcome, the game's settings, and the mods' versions and hashes",
        *(f"  {name}  {decimal(size)}" for name, size in packed.sizes.items()),
        "Scrubbed from text: passwords, tokens, webhooks, user names, home folders, "
        "Steam ids and addresses.",
        "Pictures and saves are as they were, so look before you share.",
        *(f"note: {note}" for note in packed.notes),
        "",
    ]
    for line in lines:
        say(printable(line), err=True)
