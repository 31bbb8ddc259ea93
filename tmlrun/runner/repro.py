"""This module writes the recipe that shows a sweep's finding, from steps of the subject's own."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from tmlrun.events import REPRO_FILE
from tmlrun.problems import Problem, Span
from tmlrun.recipe.scenario import Instruction, Scenario
from tmlrun.runner.recorder import Recorder
from tmlrun.user_files import decode_text, split_lines


def steps_up_to_failure(steps: Sequence[Instruction], problems: list[Problem]) -> list[Instruction]:
    """Returns the steps that ran, without the one that asks whether the subject was exercised."""
    last_line = max((each.span.line for each in problems if each.span), default=steps[-1].span.line)
    return [step for step in steps if step.span.line <= last_line and not step.kind.is_guard]


def write_repro(
    scenario: Scenario, steps: Sequence[Instruction], refused: Collection[Span], recorder: Recorder
) -> str:
    """Writes a recipe with only these steps into the results, and returns its text.

    It has the seed that was used, and no tags, so that accepting the finding doesn't apply to it.
    """
    with suppress(OSError, UnicodeDecodeError):
        lines = split_lines(decode_text(scenario.file.read_bytes()))
        starts = [step.span.line - 1 for step in scenario.steps]
        ends = dict(zip(starts, [*starts[1:], len(lines)], strict=True))
        kept = [f"seed: {recorder.seed.number}"]
        kept += (line for line in lines[: starts[0]] if not re.match("tags:|seed:|#", line))
        used = " ".join(each.source for step in steps for each in step.expressions())
        for step in steps:
            unneeded = [] if step.span in refused else ["optional: true"]
            if step.result_name and step.result_name not in used:
                unneeded.append(f"as: {step.result_name}")
            own = lines[step.span.line - 1 : ends[step.span.line - 1]]
            kept += (line for line in own if line and line.strip() not in unneeded)
        text = "\n".join([*kept, ""])
        (recorder.folder / REPRO_FILE).write_text(text, encoding="utf-8")
        return text
    return ""
