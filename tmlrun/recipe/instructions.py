"""A step as it stands in a recipe, before its templates are filled in."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tmlrun.problems import Problem, Span
from tmlrun.recipe.conditions import Condition
from tmlrun.recipe.expressions.evaluate import Scope
from tmlrun.recipe.expressions.syntax import Expression
from tmlrun.recipe.expressions.templates import Template, expressions_in, substitute
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, Scalar, Seq
from tmlrun.recipe.step import Options, Step
from tmlrun.values import as_text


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

    def label_in(self, scope: Scope) -> str:
        """The label, with the templates filled in whose values the scope knows."""
        if self.literal_step or self.checked:
            return self.label
        try:
            return label_of(self.kind, substitute(self.argument, scope))
        except Invalid:
            return self.label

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


def label_of(kind: type[Step], argument: Node) -> str:
    return f"{kind.key}: {_written(argument)}".removesuffix(": ")[:200]


def _written(node: Node, room: int = 12) -> str:
    """The start of a value on one line."""
    if isinstance(node, Scalar | Computed | Template):
        return " ".join(_text_of(node)[:400].split())
    if room < 1:
        return "…"
    if isinstance(node, Seq):
        parts = [_written(item, room // 2) for item in node.items[:room]]
        if len(node.items) > room:
            parts.append("…")
        return f"[{', '.join(parts)}]"
    assert isinstance(node, Map)
    parts = [f"{key}: {_written(node.entries[key], room // 2)}" for key in [*node.entries][:room]]
    if len(node.entries) > room:
        parts.append("…")
    return f"{{{', '.join(parts)}}}"


def _text_of(node: Scalar | Computed | Template) -> str:
    if isinstance(node, Template):
        return "".join(
            part if isinstance(part, str) else f"{{{{ {part.source.strip()} }}}}"
            for part in node.parts
        )
    return node.text if isinstance(node, Scalar) else as_text(node.value)
