"""Keeps track of the checks that an `if` or an empty loop left out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from jinja2 import nodes as j

from tmlrun.problems import Span, StepFailed
from tmlrun.recipe.expressions.evaluate import reserved_names
from tmlrun.recipe.expressions.functions import FUNCTIONS
from tmlrun.recipe.expressions.syntax import Expression, walk
from tmlrun.recipe.expressions.templates import expressions_in
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.nodes import Map
from tmlrun.recipe.scenario import Scenario


def is_check(instruction: Instruction) -> bool:
    expects_failure = instruction.option_nodes.only("refused", "xfail").entries
    return instruction.kind.may_check(instruction.argument) or bool(expects_failure)


class CheckCount:
    """Counts the checks that ran, and remembers those that were left out by chance.

    An `if` that asks only about the recipe's own vars, such as a matrix's, leaves a check out on
    purpose. One that depends on the game or on a loop's row may do so without anyone noticing.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.ran = 0
        self._varying = set(reserved_names(scenario.language)) - set(FUNCTIONS)
        instructions = list(all_of(scenario.steps + scenario.finally_steps))
        for instruction in instructions:
            self._varying.update(instruction.assigns, instruction.kind.local_names)
        for instruction in instructions:
            # A fragment's parameter varies if what `with` gives it does.
            given = instruction.beside.entries.get("with")
            for name, value in given.entries.items() if isinstance(given, Map) else ():
                if self._may_vary(expressions_in(value)):
                    self._varying.add(name)
        self._skips = 0
        self._optional_loops = 0
        self._skipped: dict[Span, None] = {}
        self._reached: set[Span] = set()
        self._skip_matters: dict[int, bool] = {}

    def reached(self, instruction: Instruction) -> None:
        self._reached.add(instruction.span)

    def skipped(self, instruction: Instruction) -> None:
        if self._optional_loops:
            return
        if id(instruction) not in self._skip_matters:
            holds_check = any(map(is_check, all_of([instruction])))
            asked = instruction.condition.expressions() if instruction.condition else ()
            self._skip_matters[id(instruction)] = holds_check and self._may_vary(asked)
        if self._skip_matters[id(instruction)]:
            self._skips += 1
            self._skipped[instruction.span] = None

    @contextmanager
    def loop(self, instruction: Instruction, passes: int, *, may_be_empty: bool) -> Iterator[None]:
        """Fails a loop that holds checks and runs none of them."""
        ran, skips = self.ran, self._skips
        if may_be_empty:
            self._optional_loops += 1
        try:
            yield
        finally:
            if may_be_empty:
                self._optional_loops -= 1
        if may_be_empty or self.ran > ran:
            return
        if not passes and any(map(is_check, all_of(instruction.body))):
            why = "it had nothing to go through"
        elif self._skips > skips:
            why = "an `if` left them out every time"
        else:
            return
        raise StepFailed(
            f"none of this loop's checks ran: {why}",
            f"if that is fine, add `may_be_empty: true`, lined up with `{instruction.kind.key}`",
        )

    def caveats(self) -> list[str]:
        never = [f"{span.file}:{span.line}" for span in self._skipped if span not in self._reached]
        return [f"the check at {place} never ran, as its `if` was false" for place in never]

    def _may_vary(self, expressions: Iterable[Expression]) -> bool:
        parts = (part for expression in expressions for part in walk(expression.tree))
        return any(isinstance(part, j.Name) and part.name in self._varying for part in parts)
