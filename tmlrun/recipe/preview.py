"""This module walks through a scenario without a game, using the values that are already known.

So a bad matrix value or a mistyped var costs no launch, and a game sees what will be asked of it.
"""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from tmlrun.problems import Problem
from tmlrun.recipe import limits
from tmlrun.recipe.conditions import Condition
from tmlrun.recipe.expressions import analysis, evaluate
from tmlrun.recipe.expressions.analysis import ShapeCheck, analyze_expression
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Scope, Template, Unknown, expressions_in
from tmlrun.recipe.expressions.syntax import Expression
from tmlrun.recipe.nodes import Map, Node, reporting_errors
from tmlrun.recipe.scenario import Instruction, Scenario, Variables, walk_instructions
from tmlrun.recipe.step import PlannedCall, Step, StepOrRead

# Loops are followed pass by pass until this many values have been seen, and then for one pass.
_VALUES_IN_DETAIL = 2_000
# A suite holds all its scenarios at once, so the calls of a long one are not kept.
_MOST_CALLS_KEPT = 500


def planned_calls(scenario: Scenario) -> list[PlannedCall]:
    """Returns the steps and reads that a scenario may ask of its game. It previews it only once."""
    if scenario.known_calls:
        return scenario.known_calls
    calls = Preview(scenario).calls
    if len(calls) <= _MOST_CALLS_KEPT:
        scenario.known_calls.extend(calls)
    return calls


@dataclass(frozen=True, slots=True)
class _Visit:
    """A `_Visit` is one arrival of the preview at an instruction, which a loop can repeat."""

    instruction: Instruction
    runs: bool | None
    """Whether the step will run, or None if only the run can tell."""
    repeats: int
    """The passes of the loops around it, multiplied."""
    side: str | None = None

    def only_if(self, condition: bool | None) -> "_Visit":
        """Returns the visit of a step that also needs this condition, which is None if unknown."""
        return self if condition or self.runs is False else replace(self, runs=condition)


class Preview:
    """A `Preview` is a dry run of a scenario. It finds its problems, and its steps and reads."""

    def __init__(self, scenario: Scenario, budget: limits.WorkBudget | None = None) -> None:
        self.calls: list[PlannedCall] = []
        self.values_seen = 0
        self._problems: dict[Problem, None] = {}
        self._variables = Variables(dict(scenario.variables))
        budget = budget or limits.WorkBudget(may_defer=True)
        self._scope = Scope(scenario.language, self._variables, budget=budget)
        self._project = scenario.project
        self._optional_fields: set[str] = set()
        self._in_finally = self._is_skipped = False
        self._visit_steps(scenario.steps, runs=True, repeats=1)
        # `finally` may start after any step.
        self._in_finally, self._is_skipped = True, False
        self._mark_vars_unknown(_vars_assigned_in(scenario.steps))
        self._visit_steps(scenario.finally_steps, runs=True, repeats=1)
        self.problems = list(self._problems)

    def _visit_steps(self, steps: list[Instruction], runs: bool | None, repeats: int) -> None:
        """Previews each instruction, letting it use the vars and fields that it asks about."""
        for instruction in steps:
            self.values_seen += instruction.value_count
            optional: list[str] = []
            for expression in instruction.expressions():
                optional += analysis.vars_tested_for_presence(expression)
                self._optional_fields.update(analysis.fields_tested_for_presence(expression))
            with self._variables.local(dict.fromkeys(self._undefined_among(optional), UNKNOWN)):
                self._visit_step(_Visit(instruction, runs, repeats).only_if(not self._is_skipped))

    def _visit_step(self, visit: _Visit) -> None:
        """Previews one step: its `if`, its values, its condition, its body and the vars it sets."""
        instruction = visit.instruction
        if instruction.literal_options:
            visit = replace(visit, side=instruction.literal_options.side)
        condition: bool | None = True
        if instruction.condition:
            condition = self._try_condition(visit, instruction.condition)
            visit = visit.only_if(condition)
        step: Step | None = None
        if self._check_expressions(visit, instruction.templates()) and not instruction.has_errors:
            for expression in instruction.templates():
                check = ShapeCheck(expression, self._scope, self._optional_fields)
                self._report(visit, check.problems)
            with self._collecting_errors(visit):
                visit = replace(visit, side=instruction.options(self._scope).side)
            with self._collecting_errors(visit):
                step = instruction.step(self._scope)
        self._record_call(visit, instruction.kind, step, visit.side)
        if instruction.main_condition:
            holds = self._try_condition(visit, instruction.main_condition)
            if instruction.kind.is_guard and self._in_finally:
                message = f"`{instruction.kind.key}` can't skip a scenario that has already run"
                self._report(visit, [Problem(message, "use `if` here")])
            elif instruction.kind.is_guard and holds is False and visit.runs:
                self._is_skipped = True
        if instruction.body:
            self._visit_body(visit, step)
        self._assign_vars(visit, step, keep_shapes=bool(condition))

    def _assign_vars(self, visit: _Visit, step: Step | None, *, keep_shapes: bool) -> None:
        """Sets the vars that a step assigns to their values if known, and else to an `Unknown`."""
        names = visit.instruction.assigns
        known = self._unknowns_assigned_by(visit.instruction, step) if keep_shapes and names else {}
        if step and visit.runs:
            known |= step.assignments()
        for name in self._undefined_among(names) if visit.runs is False else names:
            with self._collecting_errors(visit):
                self._variables.assign(name, known.get(name, UNKNOWN))

    def _unknowns_assigned_by(self, instruction: Instruction, step: Step | None) -> dict[str, Any]:
        """Returns an `Unknown` with the right shape for each var that `set` or `as` assigns."""
        if not instruction.result_name:
            return self._unknowns_for(instruction.argument)
        if "refused" in instruction.option_nodes.entries:
            return {}
        arguments = {name: value for name, value in vars(step).items() if value} if step else {}
        return {instruction.result_name: Unknown(instruction.kind.result_shape(arguments))}

    def _unknowns_for(self, values: Node | None) -> dict[str, Any]:
        """Returns an `Unknown` for each entry of a mapping, with the shape of the entry's value."""
        entries = values.entries if isinstance(values, Map) else {}
        return {name: Unknown(self._shape_of(node)) for name, node in entries.items()}

    def _shape_of(self, node: Node) -> Any:
        """Returns the shape of a value that is one whole `{{ }}`, and None for any other value."""
        match node:
            case Template(parts=[Expression() as expression]):
                return ShapeCheck(expression, self._scope, self._optional_fields).shape
        return None

    def _unknown_locals(self, instruction: Instruction) -> dict[str, Any]:
        """Returns an `Unknown` for each var that a loop or an include defines for its steps."""
        values = dict.fromkeys([*instruction.kind.local_names, *instruction.parameters], UNKNOWN)
        if "item" in values and isinstance(rows := self._shape_of(instruction.argument), list):
            values["item"] = Unknown(rows[0])
        return values | self._unknowns_for(instruction.beside.entries.get("with"))

    def _visit_body(self, visit: _Visit, step: Step | None) -> None:
        """Previews the steps inside a step: for each known pass, or once with unknown vars."""
        instruction = visit.instruction
        passes = step.pass_variables() if step else ()
        visit = replace(visit, repeats=visit.repeats * max(1, len(passes)))
        if visit.repeats > limits.REPEATS:
            self._report(visit, limits.too_many_repeats().problems)
            visit, passes = _Visit(instruction, runs=False, repeats=1), ()
        is_loop = bool(instruction.kind.local_names)
        changing = _vars_assigned_in(instruction.body) if is_loop else []
        # A pass may use what the one before it has set.
        self._mark_vars_unknown(self._undefined_among(changing))
        if not passes:
            if step:
                visit = visit.only_if(False)
            elif is_loop:
                # The loop's list is unknown, and may be empty.
                visit = visit.only_if(None)
            if visit.runs is None:
                self._mark_vars_unknown(changing)
            self._visit_pass(visit, self._unknown_locals(instruction))
        for index, values in enumerate(passes):
            if index and self.values_seen > _VALUES_IN_DETAIL:
                self._mark_vars_unknown(changing)
                break
            self._visit_pass(visit, values)
        if visit.runs is None:
            # Its steps may not have run, so a var may still have its earlier shape.
            self._mark_vars_unknown(_vars_assigned_in(instruction.body))

    def _visit_pass(self, visit: _Visit, values: Mapping[str, Any]) -> None:
        """Previews the steps inside a loop or an include once, with these local vars."""
        defaults = visit.instruction.defaults
        placeholders = dict.fromkeys(self._undefined_among(defaults.entries), UNKNOWN)
        with self._variables.local({**placeholders, **values}):
            if self._check_expressions(visit, expressions_in(defaults)):
                with self._collecting_errors(visit):
                    evaluate.evaluate_vars(defaults, self._scope, self._variables)
            self._visit_steps(visit.instruction.body, visit.runs, visit.repeats)

    def _try_condition(self, visit: _Visit, condition: Condition) -> bool | None:
        """Checks a condition for mistakes, and returns its value, or None if that is unknown."""
        if self._check_expressions(visit, condition.expressions()):
            if problems := condition.shape_problems(self._scope, self._optional_fields):
                self._report(visit, problems)
                return None
            with self._collecting_errors(visit):
                return not condition.failures(self._scope)
        return None

    def _check_expressions(self, visit: _Visit, expressions: Iterable[Expression]) -> bool:
        """Records the expressions' problems and reads, and returns whether to evaluate them."""
        may_run, is_sound = visit.runs is not False, True
        for expression in expressions:
            if len(self._problems) > limits.PROBLEMS:
                return False
            problems, reads = analyze_expression(expression, self._scope, use_values=may_run)
            self._report(visit, problems)
            is_sound = is_sound and not problems
            for kind, read, side in reads:
                self._record_call(visit, kind, read, side or visit.side)
        return is_sound and may_run and len(self._problems) <= limits.PROBLEMS

    def _record_call(
        self, visit: _Visit, kind: type[StepOrRead], instance: StepOrRead | None, side: str | None
    ) -> None:
        """Adds a step or read to those that the scenario will run, unless it is known not to."""
        if visit.runs is False:
            return
        instruction = visit.instruction
        is_refused = "refused" in instruction.option_nodes.entries and kind is instruction.kind
        call = PlannedCall(
            kind,
            instance,
            side,
            instruction.span,
            instruction.file,
            self._project,
            certain=bool(visit.runs),
            expects_refusal=is_refused,
            in_finally=self._in_finally,
            included_from=instruction.included_from,
        )
        self.calls.append(call)

    def _undefined_among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self._variables]

    def _mark_vars_unknown(self, names: Iterable[str]) -> None:
        for name in names:
            self._variables.assign(name, UNKNOWN)

    def _report(self, visit: _Visit, problems: list[Problem]) -> None:
        self._problems |= dict.fromkeys(map(visit.instruction.locate_problem, problems))

    def _collecting_errors(self, visit: _Visit) -> AbstractContextManager[None]:
        """Returns a context manager that catches `Invalid` and records it at the visited step."""
        return reporting_errors(lambda problems: self._report(visit, problems))


def _vars_assigned_in(instructions: list[Instruction]) -> list[str]:
    return [name for instruction in walk_instructions(instructions) for name in instruction.assigns]
