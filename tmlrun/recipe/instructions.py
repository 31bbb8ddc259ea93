"""A step as it stands in a recipe, before its templates are filled in."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tmlrun.problems import Problem, Span
from tmlrun.recipe.conditions import Condition
from tmlrun.recipe.expressions.evaluate import Scope
from tmlrun.recipe.expressions.syntax import Expression
from tmlrun.recipe.expressions.templates import expressions_in, substitute
from tmlrun.recipe.nodes import Invalid, Map, Node
from tmlrun.recipe.step import Options, Step


@dataclass(slots=True)
class Instruction:
    kind: type[Step]
    span: Span
    label: str
    file: Path
    included_from: tuple[Span, ...]
    argument: Node
    beside: Map
    option_nodes: Map
    defaults: Map
    """For an include: the vars of its file that `with` doesn't give."""
    weight: int
    """How many values it holds, less those of the steps inside it."""
    parameters: tuple[str, ...] = ()
    """For an include: the names that `with` gives, or should."""
    condition: Condition | None = None
    """Its `if`."""
    checked: Condition | None = None
    """The condition that it is about."""
    assigns: list[str] = field(default_factory=list)
    keep_as: str | None = None
    body: list["Instruction"] = field(default_factory=list)
    literal_step: Step | None = None
    literal_options: Options | None = None
    broken: bool = False

    def options(self, scope: Scope) -> Options:
        return self.literal_options or Options.read(substitute(self.option_nodes, scope))

    def step(self, scope: Scope) -> Step:
        return self.literal_step or self.read_step(
            substitute(self.argument, scope), substitute(self.beside, scope)
        )

    def read_step(self, argument: Node, beside: Map) -> Step:
        inside = self.kind.shape(argument)
        for key in set(self.kind.beside) & set(inside.entries):
            raise Invalid(
                f"`{key}` stands beside `{self.kind.key}`, not inside it",
                f"start it on a line of its own, lined up with `{self.kind.key}`",
                inside.key_span(key),
            )
        spans = beside.key_spans | inside.key_spans
        source = Map(inside.span, inside.entries | beside.entries, spans)
        step = self.kind.read_mapping(source)
        return step.around_steps(source) if self.body else step

    def templates(self) -> Iterator[Expression]:
        for node in (self.option_nodes, self.argument, self.beside):
            yield from expressions_in(node)

    def expressions(self) -> Iterator[Expression]:
        yield from self.templates()
        for condition in filter(None, (self.condition, self.checked)):
            yield from condition.expressions()

    def placed(self, problem: Problem) -> Problem:
        """The problem, at this step unless it knows better."""
        included_from = problem.included_from or self.included_from
        return replace(problem, span=problem.span or self.span, included_from=included_from)


def all_of(instructions: list[Instruction]) -> Iterator[Instruction]:
    for instruction in instructions:
        yield instruction
        yield from all_of(instruction.body)
