"""Walks a scenario without a game, with the values that are already known.

So a bad matrix value or a mistyped var costs no launch, and a game sees what will be asked of it.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from tmlrun.problems import Problem
from tmlrun.recipe import limits
from tmlrun.recipe.conditions import Condition
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Scope, Unknown
from tmlrun.recipe.expressions.foresee import foresee, optional_names
from tmlrun.recipe.expressions.result_shapes import ShapeCheck, fields_asked_about
from tmlrun.recipe.expressions.syntax import Expression
from tmlrun.recipe.expressions.templates import Template, expressions_in, fill_in
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.nodes import Invalid, Map, Node, NotYetKnown
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.sizes import Effort
from tmlrun.recipe.step import Read, Step, Use, Word
from tmlrun.recipe.variables import Variables

# Loops are followed pass by pass until this many values have been seen, and then for one pass.
_VALUES_IN_DETAIL = 2_000


@dataclass(frozen=True, slots=True)
class _Visit:
    """One meeting with a step."""

    instruction: Instruction
    runs: bool | None
    """None if only the run can tell."""
    repeats: int
    side: str | None = None

    def under(self, condition: bool | None) -> "_Visit":
        return self if condition or self.runs is False else replace(self, runs=condition)


def too_many_repeats() -> Invalid:
    return Invalid(
        f"with the loops around it, this is over the limit of {limits.REPEATS:,} repeats"
    )


def no_game(read: Read, side: str | None) -> NoReturn:
    raise NotYetKnown


class Preview:
    def __init__(self, scenario: Scenario, effort: Effort | None = None) -> None:
        self._problems: dict[Problem, None] = {}
        self.uses: list[Use] = []
        self.values_seen = 0
        self._variables = Variables(dict(scenario.variables))
        effort = effort or Effort(may_defer=True)
        self._scope = Scope(scenario.language, self._variables, no_game, effort)
        self._project = scenario.project
        self._optional_fields: set[str] = set()
        self._in_finally = self._ended = False
        self._block(scenario.steps, runs=True, repeats=1)
        # `finally` may start after any step.
        self._in_finally, self._ended = True, False
        self._forget(_assigned_in(scenario.steps))
        self._block(scenario.finally_steps, runs=True, repeats=1)
        self.problems = list(self._problems)

    def _block(self, instructions: list[Instruction], runs: bool | None, repeats: int) -> None:
        for instruction in instructions:
            self.values_seen += instruction.weight
            asked = [name for each in instruction.expressions() for name in optional_names(each)]
            for expression in instruction.expressions():
                self._optional_fields.update(fields_asked_about(expression))
            with self._variables.local(_unknown(self._absent(asked))):
                self._step(_Visit(instruction, runs, repeats).under(not self._ended))

    def _step(self, visit: _Visit) -> None:
        instruction = visit.instruction
        if instruction.literal_options:
            visit = replace(visit, side=instruction.literal_options.side)
        condition: bool | None = True
        if instruction.condition:
            condition = self._decide(visit, instruction.condition)
            visit = visit.under(condition)
        step: Step | None = None
        if self._can_work_out(visit, instruction.templates()) and not instruction.broken:
            for expression in instruction.templates():
                self._report(visit, self._shape_check(expression).problems)
            with self._gathering(visit):
                visit = replace(visit, side=instruction.options(self._scope).side)
            with self._gathering(visit):
                step = instruction.step(self._scope)
        self._use(visit, instruction.kind, step, visit.side)
        if instruction.checked:
            holds = self._decide(visit, instruction.checked)
            if instruction.kind.is_guard:
                self._guard(visit, holds)
        if instruction.body:
            self._body(visit, step)
        known = self._shapes_assigned(instruction, step) if condition else {}
        if step and visit.runs:
            known |= step.assignments()
        assigned = self._absent(instruction.assigns) if visit.runs is False else instruction.assigns
        for name in assigned:
            with self._gathering(visit):
                self._variables.assign(name, known.get(name, UNKNOWN))

    def _shape_check(self, expression: Expression) -> ShapeCheck:
        return ShapeCheck(expression, self._scope, self._optional_fields)

    def _shape_of(self, node: Node) -> Any:
        """Only a value that is one whole `{{ }}` keeps its shape."""
        match node:
            case Template(parts=[Expression() as expression]):
                return self._shape_check(expression).shape
        return None

    def _unknowns_for(self, values: Node | None) -> dict[str, Any]:
        entries = values.entries if isinstance(values, Map) else {}
        return {name: Unknown(self._shape_of(node)) for name, node in entries.items()}

    def _shapes_assigned(self, instruction: Instruction, step: Step | None) -> dict[str, Any]:
        if not instruction.keep_as:
            return self._unknowns_for(instruction.argument) if instruction.assigns else {}
        if "refused" in instruction.option_nodes.entries:
            return {}
        arguments = {name: value for name, value in vars(step).items() if value} if step else {}
        return {instruction.keep_as: Unknown(instruction.kind.result_shape(arguments))}

    def _unknown_locals(self, instruction: Instruction) -> dict[str, Any]:
        values = _unknown([*instruction.kind.local_names, *instruction.parameters])
        if "item" in values and isinstance(rows := self._shape_of(instruction.argument), list):
            values["item"] = Unknown(rows[0])
        return values | self._unknowns_for(instruction.beside.entries.get("with"))

    def _guard(self, visit: _Visit, holds: bool | None) -> None:
        if self._in_finally:
            message = f"`{visit.instruction.kind.key}` can't skip a scenario that has already run"
            self._report(visit, [Problem(message, "use `if` here")])
        elif holds is False and visit.runs:
            self._ended = True

    def _body(self, visit: _Visit, step: Step | None) -> None:
        instruction = visit.instruction
        passes = step.passes() if step else ()
        visit = replace(visit, repeats=visit.repeats * max(1, len(passes)))
        if visit.repeats > limits.REPEATS:
            self._report(visit, too_many_repeats().problems)
            visit, passes = _Visit(instruction, runs=False, repeats=1), ()
        is_loop = bool(instruction.kind.local_names)
        changing = _assigned_in(instruction.body) if is_loop else []
        # A pass may use what the one before it has set.
        self._forget(self._absent(changing))
        if not passes:
            visit = visit.under(False if step else None if is_loop else True)
            if visit.runs is None:
                self._forget(changing)
            self._pass(visit, self._unknown_locals(instruction))
        for index, values in enumerate(passes):
            if index and self.values_seen > _VALUES_IN_DETAIL:
                self._forget(changing)
                break
            self._pass(visit, values)
        if visit.runs is None:
            # Its steps may not have run, so a var may still have its earlier shape.
            self._forget(_assigned_in(instruction.body))

    def _pass(self, visit: _Visit, values: Mapping[str, Any]) -> None:
        defaults = visit.instruction.defaults
        with self._variables.local({**_unknown(self._absent(defaults.entries)), **values}):
            if self._can_work_out(visit, expressions_in(defaults)):
                with self._gathering(visit):
                    fill_in(defaults, self._scope, self._variables)
            self._block(visit.instruction.body, visit.runs, visit.repeats)

    def _decide(self, visit: _Visit, condition: Condition) -> bool | None:
        if self._can_work_out(visit, condition.expressions()):
            if problems := condition.shape_problems(self._scope, self._optional_fields):
                self._report(visit, problems)
                return None
            with self._gathering(visit):
                return not condition.failures(self._scope)
        return None

    def _can_work_out(self, visit: _Visit, expressions: Iterable[Expression]) -> bool:
        """Notes their reads and their faults. Of a step that won't run, only names are checked."""
        sound = True
        for expression in expressions:
            if len(self._problems) > limits.PROBLEMS:
                return False
            found = foresee(expression, self._scope, with_values=visit.runs is not False)
            self._report(visit, found.problems)
            sound = sound and not found.problems
            for kind, read, side in found.reads:
                self._use(visit, kind, read, side or visit.side)
        return sound and visit.runs is not False and len(self._problems) <= limits.PROBLEMS

    def _use(self, visit: _Visit, kind: type[Word], word: Word | None, side: str | None) -> None:
        if visit.runs is False:
            return
        instruction = visit.instruction
        refused = "refused" in instruction.option_nodes.entries and kind is instruction.kind
        self.uses.append(
            Use(
                *(kind, word, side, instruction.span, instruction.file, self._project),
                certain=bool(visit.runs),
                expects_refusal=refused,
                in_finally=self._in_finally,
                included_from=instruction.included_from,
            )
        )

    def _absent(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self._variables]

    def _forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._variables.assign(name, UNKNOWN)

    def _report(self, visit: _Visit, problems: list[Problem]) -> None:
        self._problems |= dict.fromkeys(map(visit.instruction.placed, problems))

    @contextmanager
    def _gathering(self, visit: _Visit) -> Iterator[None]:
        try:
            yield
        except NotYetKnown:
            pass
        except Invalid as error:
            self._report(visit, error.problems)


def _assigned_in(instructions: list[Instruction]) -> list[str]:
    return [name for instruction in all_of(instructions) for name in instruction.assigns]


def _unknown(names: Iterable[str]) -> dict[str, Any]:
    return dict.fromkeys(names, UNKNOWN)
