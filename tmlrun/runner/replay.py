"""This module makes the command that runs one failed scenario again."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tmlrun.events import ScenarioStarted
from tmlrun.quoting import command_line
from tmlrun.recipe.loader import parse_overrides
from tmlrun.recipe.world_seeds import WORLD_SEED, listed_seeds
from tmlrun.runner.game import GameOptions
from tmlrun.runner.selection import Case
from tmlrun.scrubbing.secrets import SECRET
from tmlrun.user_files import display_path
from tmlrun.values import as_text, kind_of


@dataclass(frozen=True)
class Replay:
    """A `Replay` holds what the user asked of a run, as far as that changes a scenario's result."""

    options: GameOptions
    overrides: Mapping[str, Any]
    bundle: Path | None = None

    def command(self, case: Case, started: ScenarioStarted, seed: int | None) -> str | None:
        """Returns the command for a case, or None if no command can name its recipe or vars."""
        scenario = case.scenario
        path = self.bundle or scenario.file
        # A recipe may have come as text, or from a pipe.
        if not path.is_file():
            return None
        words: list[str | Path] = ["tmlrun", "run", Path(display_path(path))]
        world_seeds = 1
        if WORLD_SEED in self.overrides:
            world_seeds = len(listed_seeds(self.overrides[WORLD_SEED]))
            words += ["--world-seeds", scenario.variables[WORLD_SEED]]
        if "matrix" in scenario.key_spans:
            # A name may be part of another, equal to another, or have a secret left out.
            words += ["--case", str(case.number // world_seeds + 1)]
        if seed is not None:
            words += ["--seed", str(seed)]
        words += self._target_flags()
        for name, value in self.overrides.items():
            if name not in scenario.variables or name == WORLD_SEED:
                continue
            # The event's vars are scrubbed. Scrubbing the command would miss a quoted secret.
            is_public = name in started.vars and started.vars[name] == value
            if (text := _spell(value) if is_public else SECRET) is None:
                return None
            words += ["--var", f"{name}={text}"]
        return command_line(*words)

    def _target_flags(self) -> list[str]:
        options = self.options
        flags = {
            "--sim": options.sim and not options.sim_base,
            "--sim-base": options.sim_base,
            "--bot": options.bot,
            "--attach": options.attach,
            "--unprotected": options.unprotected,
            "--in-place": options.in_place,
            "--trust": options.trust,
        }
        return [flag for flag, is_set in flags.items() if is_set]


def _spell(value: Any) -> str | None:
    """Returns a printable text that `--var` reads as this value, or None if there is none."""
    texts = [as_text(value), json.dumps(value, ensure_ascii=False), json.dumps(value)]
    if sys.platform == "win32":
        # No quoting gets a double quote through both cmd and PowerShell.
        texts.insert(1, "'" + texts[0].replace("'", "''") + "'")
    for text in texts:
        [read] = parse_overrides([f"name={text}"]).values()
        is_same = kind_of(read) == kind_of(value) and as_text(read) == as_text(value)
        if is_same and text.isprintable():
            return text
    return None
