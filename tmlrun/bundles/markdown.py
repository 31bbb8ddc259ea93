"""The text to paste into an issue. What a recipe or the game said stays inside code."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tmlrun.bundles.manifest import Outcome
from tmlrun.bundles.pack import Packed
from tmlrun.quoting import command_line
from tmlrun.reports.problem_text import printable

_RECIPE_LINES = 80
_FAILURES = 3


def issue_text(packed: Packed, file_name: str) -> str:
    return "\n\n".join(_paragraphs(packed, file_name))


def _paragraphs(packed: Packed, file_name: str) -> Iterator[str]:
    manifest, outcome = packed.manifest, packed.manifest.outcome
    yield f"### {_code(packed.name)}: {outcome.status if outcome else 'not run'}"
    if outcome and outcome.stand_in:
        yield "**Stand-in:** this ran on tmlrun's stand-in, not in the game."
    elif outcome and outcome.simulated:
        yield "**Simulated:** this ran on tmlrun's simulator, not in the game."
    for caveat in outcome.caveats if outcome else ():
        yield f"**Caveat:** {_code(caveat)}"
    for failure in outcome.failures[:_FAILURES] if outcome else ():
        source = [f"  {failure.line} | {failure.source}"] if failure.source else []
        yield _block([str(failure), *source, *(f"  {line}" for line in failure.details)], "text")
    game = f"{manifest.game} {(outcome and outcome.game_version) or ''}".strip()
    yield "\n".join([f"- Game: {_code(game)}", *_mods(outcome), f"- tmlrun {manifest.tmlrun}"])
    lines = packed.recipe_text.splitlines()
    more = ["# …"] * (len(lines) > _RECIPE_LINES)
    yield "<details><summary>Recipe</summary>"
    yield _block(lines[:_RECIPE_LINES] + more, "yaml")
    yield "</details>"
    command = command_line("tmlrun", Path(file_name))
    if outcome and outcome.on_simulator:
        command += " --sim"
    yield f"To run it, download the attached bundle and use {_code(command)}."


def _mods(outcome: Outcome | None) -> Iterator[str]:
    for mod in outcome.mods if outcome else ():
        digest = f" (SHA-256 {_code(mod.sha256[:12])})" if mod.sha256 else ""
        yield f"- Mod: {_code(str(mod))}{digest}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, pad = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{pad}{printable(text)}{pad}{ticks}"


def _block(lines: Iterable[str], language: str) -> str:
    # A CI server obeys a printed line that starts with `::`, also after spaces, or holds `##[`.
    text = "\n".join(re.sub(r"^\s*(?=::)|(?<=##)(?=\[)", r"\g<0>\\", printable(x)) for x in lines)
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{text}\n{ticks}"
