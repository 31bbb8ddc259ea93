"""Walks a scenario without a game, with the values that are already known.

So a bad matrix value or a mistyped var costs no launch, and a game sees what will be asked of it.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from tmlrun.problems import Problem
from tmlrun.recipe import limits
from tmlrun.recipe.conditions import Condition
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Scope
from tmlrun.recipe.expressions.foresee import foresee, optional_names
from tmlrun.recipe.expressions.syntax import Expression
from tmlrun.recipe.expressions.templates import expressions_in, fill_in
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.nodes import Invalid, NotYetKnown
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Options, Read, Step, Use
from tmlrun.recipe.variables import Variables

# Loops are followed pass by pass until this many steps have been seen, and then once more with
# their vars unknown.
_STEPS_IN_DETAIL = 500


@dataclass(frozen=True, slots=True)
class _Reach:
    runs: bool | None
    """None if only the run can tell."""
    repeats: int = 1

    def under(self, condition: bool | None) -> "_Reach":
        if condition or self.runs is False:
            return self
        return replace(self, runs=condition)


def too_many_repeats() -> Invalid:
    return Invalid(
        f"with the loops around it, this is over the limit of {limits.REPEATS:,} repeats"
    )


def _no_game(read: Read, side: str | None) -> NoReturn:
    raise NotYetKnown


class Preview:
    def __init__(self, scenario: Scenario) -> None:
        self.problems: list[Problem] = []
        self.uses: list[Use] = []
        self._variables = Variables(dict(scenario.variables))
        self._scope = Scope(scenario.language, self._variables, _no_game)
        self._project = scenario.project
        self._seen = 0
        self._in_finally = self._ended = False
        self._block(scenario.steps, _Reach(True))
        self._in_finally, self._ended = True, False
        self._forget(scenario.steps)
        self._block(scenario.finally_steps, _Reach(True))

    def _forget(self, instructions: list[Instruction]) -> None:
        for instruction in all_of(instructions):
            for name in instruction.assigns:
                self._variables.assign(name, UNKNOWN)

    def _block(self, instructions: list[Instruction], reach: _Reach) -> None:
        for instruction in instructions:
            self._seen += 1
            conditions = filter(None, (instruction.condition, instruction.checked))
            asked = {
                name
                for condition in (*conditions, None)
                for each in (condition.expressions() if condition else instruction.templates())
                for name in optional_names(each)
            }
            with self._variables.local(dict.fromkeys(asked - set(self._variables), UNKNOWN)):
                self._visit(instruction, reach.under(not self._ended))

    def _visit(self, instruction: Instruction, reach: _Reach) -> None:
        options: Options | None = instruction.literal_options
        if instruction.condition:
            expressions = instruction.condition.expressions()
            sound = self._foresee(expressions, instruction, options, reach)
            reach = reach.under(self._decide(instruction.condition, instruction, reach, sound))
        step: Step | None = None
        sound = self._foresee(instruction.templates(), instruction, options, reach)
        if sound and not instruction.broken and reach.runs is not False:
            with self._gathering(instruction):
                options = instruction.options(self._scope)
            with self._gathering(instruction):
                step = instruction.step(self._scope)
        self._use(instruction, reach, instruction.kind, step, options.side if options else None)
        if instruction.checked:
            self._check(instruction, instruction.checked, options, reach)
        if instruction.body:
            self._body(instruction, step, reach)
        known = step.assignments() if step and reach.runs else {}
        for name in instruction.assigns:
            if reach.runs is not False or name not in self._variables:
                self._variables.assign(name, known.get(name, UNKNOWN))

    def _check(
        self, instruction: Instruction, checked: Condition, options: Options | None, reach: _Reach
    ) -> None:
        sound = self._foresee(checked.expressions(), instruction, options, reach)
        holds = self._decide(checked, instruction, reach, sound)
        if instruction.kind.is_guard and self._in_finally:
            message = f"`{instruction.kind.key}` can't skip a scenario that has already run"
            self.problems.append(instruction.placed(Problem(message, "use `if` here")))
        elif instruction.kind.is_guard and holds is False and reach.runs:
            self._ended = True

    def _body(self, instruction: Instruction, step: Step | None, reach: _Reach) -> None:
        passes = step.passes() if step else ()
        reach = replace(reach, repeats=reach.repeats * max(1, len(passes)))
        if reach.repeats > limits.REPEATS:
            self.problems += map(instruction.placed, too_many_repeats().problems)
            reach, passes = _Reach(False), ()
        followed = 0
        while followed < len(passes) and (not followed or self._seen < _STEPS_IN_DETAIL):
            self._pass(instruction, passes[followed], reach)
            followed += 1
        if followed == len(passes) > 0:
            return
        given = getattr(instruction.beside.entries.get("with"), "entries", ())
        unknown = dict.fromkeys((*instruction.kind.local_names, *given), UNKNOWN)
        is_loop = bool(instruction.kind.local_names)
        reach = reach.under(False if step and not passes else None if is_loop else True)
        if is_loop and reach.runs is None:
            self._forget(instruction.body)
        # One pass has been seen in full, so a second look at each level would only multiply.
        if not followed:
            self._pass(instruction, unknown, reach)

    def _pass(self, instruction: Instruction, values: Mapping[str, Any], reach: _Reach) -> None:
        with self._variables.local(values):
            defaults = instruction.defaults
            with self._variables.local(dict.fromkeys(defaults.entries, UNKNOWN)):
                sound = self._foresee(expressions_in(defaults), instruction, None, reach)
            self._variables.update(
                dict.fromkeys(defaults.entries.keys() - self._variables, UNKNOWN)
            )
            if sound:
                with self._gathering(instruction):
                    fill_in(defaults, self._scope, self._variables)
            self._block(instruction.body, reach)

    def _foresee(
        self,
        expressions: Iterable[Expression],
        instruction: Instruction,
        options: Options | None,
        reach: _Reach,
    ) -> bool:
        before = len(self.problems)
        scope = self._scope
        if reach.runs is False:
            scope = replace(scope, variables=dict.fromkeys(self._variables, UNKNOWN))
        for expression in expressions:
            found = foresee(expression, scope)
            self.problems += map(instruction.placed, found.problems)
            for kind, read, side in found.reads:
                self._use(
                    instruction, reach, kind, read, side or (options.side if options else None)
                )
        return len(self.problems) == before

    def _use(
        self,
        instruction: Instruction,
        reach: _Reach,
        kind: type[Step] | type[Read],
        word: Step | Read | None,
        side: str | None,
    ) -> None:
        if reach.runs is not False:
            given = instruction.option_nodes.entries
            self.uses.append(
                Use(
                    kind,
                    word,
                    side,
                    instruction.span,
                    instruction.file,
                    self._project,
                    certain=bool(reach.runs),
                    expects_refusal="refused" in given and kind is instruction.kind,
                    in_finally=self._in_finally,
                )
            )

    def _decide(
        self, condition: Condition, instruction: Instruction, reach: _Reach, sound: bool
    ) -> bool | None:
        if sound and reach.runs is not False:
            with self._gathering(instruction):
                return not condition.failures(self._scope)
        return None

    @contextmanager
    def _gathering(self, instruction: Instruction) -> Iterator[None]:
        try:
            with suppress(NotYetKnown):
                yield
        except Invalid as error:
            self.problems += map(instruction.placed, error.problems)
