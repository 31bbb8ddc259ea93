"""What was done at a live game, kept so that it can be saved as a recipe."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tmlrun.api.loading import load_recipes
from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.conditions import parse_condition
from tmlrun.recipe.files import SUFFIXES
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.loader import Draft
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, is_empty
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import DEFAULT_TIMEOUT
from tmlrun.recipe.writing import as_yaml, node_of
from tmlrun.runner.driver import Outcome, Ran

_LEFT_OUT_WHEN_ATTACHED = ("launch", "snapshot", "restore", "stop", "restart")


@dataclass(frozen=True)
class _Entry:
    label: str
    step: Node | None
    """None for a step that failed, but may have changed the game."""
    seconds: float = 0
    remark: str = ""


class Recording:
    """The steps that succeeded and the conditions that held, in their order.

    A condition becomes `wait_until`: time went by before it was asked, and may have to again.
    """

    def __init__(self, scenario: Scenario, keys: Mapping[str, Any], *, attached: bool) -> None:
        self.simulated = False
        self.facts: Mapping[str, Any] = {}
        self._scenario = scenario
        self._keys = keys
        self._attached = attached
        self._entries: list[_Entry] = []
        self._changed_at = time.monotonic()
        self._failed_checks: set[str] = set()

    def text(self, name: str | None = None, folder: Path = Path()) -> str:
        """The recipe as it would stand in `folder`. Raises UsageError while it has no step."""
        if not any(entry.step for entry in self._entries):
            raise UsageError("nothing has been recorded", "run a step that succeeds first")
        keys = self._header(name)
        lines = [as_yaml(node_of(keys))] * bool(keys) + ["steps:\n"]
        for entry in (*self._start(), *self._entries):
            if entry.remark:
                lines.append(f"  # {entry.remark}\n")
            if entry.step:
                lines.append(as_yaml(node_of([_moved(entry.step, folder)])))
        return "".join(lines)

    def warnings(self) -> list[str]:
        """Why a run from cold might go another way. They are comments in the recipe too."""
        return [entry.remark for entry in (*self._start(), *self._entries) if entry.remark]

    def save(self, path: Path, name: str | None = None) -> Path:
        """Writes a new file, once it has passed `tmlrun check`. Raises UsageError if it can't.

        `.yaml` is added if need be. No file is ever overwritten, and the recording goes on.
        """
        if not path.name.lower().endswith(SUFFIXES):
            path = Path(f"{path}.yaml")
        try:
            text = self.text(name, path.parent)
            if problems := load_recipes([Draft(path, text)], {}).problems:
                advice = "undo the step, or save it beside the files that it names"
                raise UsageError.of([*problems, Problem(f"{path} was not written", advice)])
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except FileExistsError as error:
            raise UsageError(f"{error.filename} already exists", "choose another name") from None
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise UsageError(f"{path} can't be written: {reason}", "choose another place") from None
        return path

    def undo(self) -> str | None:
        """Forgets the latest entry, and returns its label. The game stays as it is."""
        return self._entries.pop().label if self._entries else None

    def ran(self, outcome: Outcome) -> None:
        for ran in outcome.steps:
            instruction = ran.step.instruction
            if instruction.kind.key == "assert":
                self._asserted(ran)
            elif ran.status in ("passed", "xfailed"):
                self._succeeded(ran)
            elif ran.status != "skipped" or instruction.body:
                self._failed(ran)

    def evaluated(self, text: str, outcome: Outcome) -> None:
        condition = node_of(" ".join(text.strip().splitlines()))
        if outcome.ok and outcome.value is True:
            # A constant one would check nothing.
            with suppress(Invalid):
                parse_condition(condition, self._scenario.language)
                self._waited_for({"wait_until": condition}, text.strip())

    def _asserted(self, ran: Ran) -> None:
        written, label = ran.step.written, ran.step.instruction.label
        if ran.status == "failed":
            self._failed_checks.add(label)
        elif ran.status == "passed" and label in self._failed_checks and isinstance(written, Map):
            # Only time has made it true.
            renamed = {"wait_until": written.entries["assert"]} | written.without("assert").entries
            self._waited_for(renamed, label)
        elif ran.status in ("passed", "xfailed"):
            self._succeeded(ran)

    def _waited_for(self, step: dict[str, Node], label: str) -> None:
        seconds = time.monotonic() - self._changed_at
        if 2 * seconds > DEFAULT_TIMEOUT:
            step["timeout"] = node_of(f"{math.ceil(2 * seconds)}s")
        if not self._entries or self._entries[-1].label != label:
            self._entries.append(_Entry(label, node_of(step), seconds))

    def _succeeded(self, ran: Ran) -> None:
        instruction = ran.step.instruction
        if self._only_looks(instruction) or (
            self._attached and instruction.kind.key in _LEFT_OUT_WHEN_ATTACHED
        ):
            return
        remark = "A known bug shows here, which ends a run." * (ran.status == "xfailed")
        seconds = ran.duration_ms / 1000
        self._entries.append(_Entry(instruction.label, ran.step.written, seconds, remark))
        if self._may_change(instruction):
            self._changed_at = time.monotonic()
        if self._may_change(instruction) or instruction.assigns:
            self._failed_checks.clear()

    def _failed(self, ran: Ran) -> None:
        instruction = ran.step.instruction
        if self._may_change(instruction) and not ran.was_refused:
            label = "".join(each if each.isprintable() else " " for each in instruction.label)
            remark = f"Left out, as it didn't succeed, but it may have changed the game: {label}"
            self._entries.append(_Entry(instruction.label, None, remark=remark))

    def _only_looks(self, instruction: Instruction) -> bool:
        is_bare = is_empty(instruction.argument) and not instruction.assigns
        judged = instruction.option_nodes.only("refused", "xfail").entries
        return is_bare and not judged and instruction.kind.key in self._scenario.language.reads

    def _may_change(self, instruction: Instruction) -> bool:
        return any(
            not (each.body or each.kind.takes_conditions or self._only_looks(each))
            and each.kind.key not in ("set", "note", "wait")
            for each in all_of([instruction])
        )

    def _header(self, name: str | None) -> dict[str, Any]:
        keys = {"name": name, **self._keys, "fallback": "sim" if self.simulated else None}
        if keys["game"] == DEFAULT_GAME:
            del keys["game"]
        seconds = 2 * sum(entry.seconds for entry in self._entries)
        if seconds > self._scenario.header.timeout.seconds:
            keys["timeout"] = f"{math.ceil(seconds / 60)}m"
        return {key: value for key, value in keys.items() if value}

    def _start(self) -> Iterator[_Entry]:
        if self._attached:
            sides = self.facts.get("sides", ())
            mode = "server" if list(sides) == ["server"] else "singleplayer"
            is_usual = not sides or (len(sides) > 1 and "server" in sides)
            remark = "Recorded in a game that was already running: a new one may start otherwise."
            yield _Entry("launch", node_of("launch" if is_usual else {"launch": mode}), 0, remark)


def _moved(step: Node, folder: Path) -> Node:
    """With the paths of its includes starting at `folder`, and not at the current one."""
    if isinstance(step, Scalar) and step.text.lower().startswith("include:"):
        step = node_of({"include": step.text.partition(":")[2].strip()})
    if not isinstance(step, Map):
        return step
    entries = dict(step.entries)
    if isinstance(path := entries.get("include"), Scalar):
        moved = os.path.relpath(path.text.replace("\\", "/"), folder)
        entries["include"] = node_of(Path(moved).as_posix())
    if isinstance(inner := entries.get("steps"), Seq):
        entries["steps"] = node_of([_moved(each, folder) for each in inner.items])
    return replace(step, entries=entries)
