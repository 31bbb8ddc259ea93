"""One run of a recipe: the recipe itself, or one case of its matrix."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tmlrun.problems import Span
from tmlrun.recipe.header import Header
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.step import Language


@dataclass(frozen=True)
class Scenario:
    name: str
    file: Path
    project: Path
    """The folder that the files it names must stay in."""
    language: Language
    header: Header
    key_spans: Mapping[str, Span]
    variables: Mapping[str, Any]
    steps: list[Instruction]
    finally_steps: list[Instruction]
    open_ended: bool = False
    """More steps may be typed while it runs, so any read may yet be asked for."""
    is_live: bool = False
    """Whether its steps come one by one, from the shell or an agent."""

    @property
    def files(self) -> list[Path]:
        """The recipe, and the files that it includes."""
        instructions = all_of(self.steps + self.finally_steps)
        return sorted({self.file.resolve(), *(instruction.file for instruction in instructions)})

    def allowing(self, log_errors: Iterable[str]) -> "Scenario":
        both = {"allow_log_errors": (*self.header.allow_log_errors, *log_errors)}
        return replace(self, header=self.header.model_copy(update=both))
