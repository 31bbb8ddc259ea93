"""This module defines a compiled recipe: its scenarios, their instructions and their vars."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tmlrun.events import sweep_kind_of
from tmlrun.problems import Problem, Span
from tmlrun.recipe import limits
from tmlrun.recipe.conditions import Condition
from tmlrun.recipe.expressions.evaluate import Scope, Template, expressions_in, substitute
from tmlrun.recipe.expressions.syntax import Expression
from tmlrun.recipe.header import Header
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, Scalar, children_of
from tmlrun.recipe.step import Language, Options, PlannedCall, Step
from tmlrun.values import as_text


@dataclass(slots=True)
class Instruction:
    """An `Instruction` is a step as a recipe writes it, before its templates are filled in."""

    kind: type[Step]
    span: Span
    label: str
    file: Path
    included_from: tuple[Span, ...]
    argument: Node
    beside: Map
    """The step's own fields that stand beside its key, such as `for`."""
    option_nodes: Map
    defaults: Map
    """For an include: the vars of its file that `with` doesn't give."""
    value_count: int
    """How many values it holds, less those of the steps inside it."""
    parameters: tuple[str, ...] = ()
    """For an include: the names that `with` gives, or should."""
    condition: Condition | None = None
    """The condition of its `if`."""
    main_condition: Condition | None = None
    """The condition that is its argument, as for `assert`, or its `until`."""
    assigns: list[str] = field(default_factory=list)
    result_name: str | None = None
    body: list["Instruction"] = field(default_factory=list)
    literal_step: Step | None = None
    """The step, if it has no templates and so needs to be parsed only once."""
    literal_options: Options | None = None
    has_errors: bool = False

    def label_in(self, scope: Scope) -> str:
        """Returns the step's label, with the templates filled in whose values the scope knows."""
        if self.literal_step or self.kind.takes_conditions:
            return self.label
        try:
            return format_label(self.kind, substitute(self.argument, scope))
        except Invalid:
            return self.label

    def options(self, scope: Scope) -> Options:
        """Fills in the templates of the step's options, and returns the parsed options."""
        return self.literal_options or Options.read(substitute(self.option_nodes, scope))

    def step(self, scope: Scope) -> Step:
        """Fills in the templates of the step's fields, and returns the step, ready to run."""
        if self.literal_step:
            return self.literal_step
        return self.parse_step(substitute(self.argument, scope), substitute(self.beside, scope))

    def parse_step(self, argument: Node, beside: Map) -> Step:
        inside = self.kind.to_mapping(argument)
        for key in set(self.kind.beside) & set(inside.entries):
            message = f"`{key}` stands beside `{self.kind.key}`, not inside it"
            advice = f"start it on a line of its own, lined up with `{self.kind.key}`"
            raise Invalid(message, advice, inside.key_span(key))
        key_spans = beside.key_spans | inside.key_spans
        source = Map(inside.span, inside.entries | beside.entries, key_spans)
        step = self.kind.read_mapping(source)
        return step.with_inner_steps(source) if self.body else step

    def templates(self) -> Iterator[Expression]:
        """Yields the expressions in the `{{ }}` of the step's options and fields."""
        for node in (self.option_nodes, self.argument, self.beside):
            yield from expressions_in(node)

    def expressions(self) -> Iterator[Expression]:
        yield from self.templates()
        for condition in filter(None, (self.condition, self.main_condition)):
            yield from condition.expressions()

    def locate_problem(self, problem: Problem) -> Problem:
        """Returns the problem with this step's span and includes, unless it has its own."""
        included_from = problem.included_from or self.included_from
        return replace(problem, span=problem.span or self.span, included_from=included_from)


def walk_instructions(instructions: list[Instruction]) -> Iterator[Instruction]:
    for instruction in instructions:
        yield instruction
        yield from walk_instructions(instruction.body)


def format_label(kind: type[Step], argument: Node) -> str:
    """Returns the one-line label of a step in reports, such as `time: noon`."""
    return f"{kind.key}: {_abbreviate(argument)}".removesuffix(": ")[:200]


def _abbreviate(node: Node, most_items: int = 12) -> str:
    """Formats the start of a value on one line, with `…` for the items that are left out."""
    if isinstance(node, Scalar | Computed | Template):
        text = as_text(node.value) if isinstance(node, Computed) else node.text
        return " ".join(text[:400].split())
    if most_items < 1:
        return "…"
    children = list(children_of(node))
    parts = [_abbreviate(child, most_items // 2) for child in children[:most_items]]
    more = ", …" if len(children) > most_items else ""
    if isinstance(node, Map):
        entries = (f"{key}: {part}" for key, part in zip(node.entries, parts, strict=False))
        return f"{{{', '.join(entries)}{more}}}"
    return f"[{', '.join(parts)}{more}]"


@dataclass(frozen=True)
class Scenario:
    """A `Scenario` is what runs as one test: a recipe, or one case of its matrix."""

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
    """Whether more steps may be typed while it runs, so that any read may yet be asked for."""
    is_live: bool = False
    """Whether its steps come one by one, from the shell or an agent."""
    known_calls: list[PlannedCall] = field(default_factory=list, init=False, compare=False)
    """`planned_calls` keeps its result here. A changed copy of the scenario starts without."""

    @property
    def files(self) -> list[Path]:
        """Returns the recipe's file and the files that it includes."""
        instructions = walk_instructions(self.steps + self.finally_steps)
        return sorted({self.file.resolve(), *(instruction.file for instruction in instructions)})

    @property
    def sweep_kind(self) -> str | None:
        """Returns the kind of a sweep's subject, and None for any other scenario."""
        return sweep_kind_of(self.header.tags)

    def with_allowed_errors(self, log_errors: Iterable[str]) -> "Scenario":
        both = {"allow_log_errors": (*self.header.allow_log_errors, *log_errors)}
        return replace(self, header=self.header.model_copy(update=both))


class Variables(ChainMap[str, Any]):
    """These are a scenario's vars, with a layer on top for each running loop and include."""

    def __init__(self, *maps: dict[str, Any]) -> None:
        super().__init__(*maps)
        self._sizes: dict[str, int] = {}
        self._total_size = 0

    def assign(self, name: str, value: Any) -> None:
        """Sets a var for the rest of the scenario, also in each loop or include that has it."""
        size = limits.measure_size(value, limits.WORK_BYTES)
        total = self._total_size + size - self._sizes.get(name, 0)
        if total > limits.WORK_BYTES:
            raise Invalid("the vars are over the limit of 16 MB together", "reuse their names")
        self._sizes[name], self._total_size = size, total
        for layer in self.maps:
            if name in layer or layer is self.maps[-1]:
                layer[name] = value

    @contextmanager
    def local(self, values: Mapping[str, Any]) -> Iterator[None]:
        """Defines these vars for the block, hiding any outer ones of the same names."""
        self.maps.insert(0, dict(values))
        try:
            yield
        finally:
            del self.maps[0]
