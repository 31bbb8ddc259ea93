"""This module cuts the recipe of a sweep's subject down to one that shows its finding."""

import re
from contextlib import suppress

from tmlrun.events import REPRO_FILE, ScenarioFinished
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.recorder import Recorder
from tmlrun.user_files import decode_text, split_lines


def write_repro(scenario: Scenario, finished: ScenarioFinished, recorder: Recorder) -> str:
    """Writes the recipe up to its failing step into the results, and returns that text.

    It has the seed that was used, and no tags, so that accepting the finding doesn't apply to it.
    """
    with suppress(OSError, UnicodeDecodeError):
        lines = split_lines(decode_text(scenario.file.read_bytes()))
        failed_at = [each.span.line for each in finished.problems if each.span]
        later = [
            step.span.line
            for step in scenario.steps
            # A check of whether the subject was exercised is no part of a regression test.
            if step.span.line > max(failed_at, default=len(lines)) or step.kind.is_guard
        ]
        kept = lines[: min(later) - 1] if later else lines
        kept = [line for line in kept if line and not re.match("tags:|seed:|#", line)]
        text = "\n".join([kept[0], f"seed: {recorder.seed.number}", *kept[1:], ""])
        (recorder.folder / REPRO_FILE).write_text(text, encoding="utf-8")
        return text
    return ""
