"""A step as it stands in a recipe, and the compiler that makes them from YAML."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from tmlrun.problems import Problem, Span, suggest
from tmlrun.recipe import limits
from tmlrun.recipe.conditions import Condition, parse_condition
from tmlrun.recipe.document import Document, read_document, too_many_values
from tmlrun.recipe.expressions.evaluate import Scope
from tmlrun.recipe.expressions.syntax import Expression
from tmlrun.recipe.expressions.templates import expressions_in, substitute, with_templates
from tmlrun.recipe.fields import mapping, text
from tmlrun.recipe.files import file_beside, shown
from tmlrun.recipe.header import Header
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, NotYetKnown, Scalar, Seq, is_empty
from tmlrun.recipe.spelling import Spelled, misplaced_keys, take_apart
from tmlrun.recipe.step import Language, Options, Step
from tmlrun.recipe.variables import check_name

_KEYS_OF_A_FRAGMENT = ("name", "description", "tags", "game", "fallback", "vars", "steps")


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

    def read_step(self, argument: Node, beside: Node) -> Step:
        inside = self.kind.shape(argument)
        assert isinstance(beside, Map)
        for key in set(self.kind.beside) & set(inside.entries):
            raise Invalid(
                f"`{key}` stands beside `{self.kind.key}`, not inside it",
                f"start it on a line of its own, lined up with `{self.kind.key}`",
                inside.key_span(key),
            )
        spans = beside.key_spans | inside.key_spans
        return self.kind.read_mapping(Map(inside.span, inside.entries | beside.entries, spans))

    def templates(self) -> Iterator[Expression]:
        for node in (self.option_nodes, self.argument, self.beside):
            yield from expressions_in(node)

    def placed(self, problem: Problem) -> Problem:
        """The problem, at this step unless it knows better."""
        included_from = problem.included_from or self.included_from
        return replace(problem, span=problem.span or self.span, included_from=included_from)


def all_of(instructions: list[Instruction]) -> Iterator[Instruction]:
    for instruction in instructions:
        yield instruction
        yield from all_of(instruction.body)


class OverLimit(Exception):
    """Ends the compiling at once, since going on is what the limit is there to prevent."""


def as_recipe(root: Node) -> Map:
    """A file that is only a list is a recipe with only `steps`."""
    if isinstance(root, Seq):
        return Map(root.span, {"steps": root})
    if not isinstance(root, Map):
        what = "is empty" if is_empty(root) else "is not a recipe"
        raise Invalid(
            f"this file {what}", "write a list of steps, or `steps:` above one", root.span
        )
    return root


class Compiler:
    """Compiles one recipe with its includes, gathering every problem on the way."""

    def __init__(self, language: Language, path: Path, project: Path, values: int) -> None:
        self.language = language
        self.project = project
        self.problems: list[Problem] = []
        self.lost_a_step = False
        self._files = [path.resolve()]
        self._included_from: tuple[Span, ...] = ()
        self._documents: dict[Path, Document] = {}
        self._values = values
        self._steps = 0

    def block(self, node: Node, depth: int = 0) -> list[Instruction]:
        if not isinstance(node, Seq) or not node.items:
            empty = is_empty(node) or isinstance(node, Seq)
            message = "there are no steps here" if empty else "steps must be a list"
            self.report([Problem(message, "start each step with a dash: `- launch`", node.span)])
            return []
        if depth > limits.NESTING:
            message = f"steps and includes are nested deeper than the limit of {limits.NESTING}"
            raise OverLimit(Problem(message, span=node.span))
        instructions = []
        for item in node.items:
            self._steps += 1
            if self._steps > limits.STEPS:
                message = f"this is over the limit of {limits.STEPS:,} steps"
                raise OverLimit(Problem(message, "use `repeat` or `for_each`", item.span))
            try:
                instructions.append(self._instruction(take_apart(item, self.language), depth))
            except Invalid as error:
                self.lost_a_step = True
                self.report(error.problems)
        return instructions

    def report(self, problems: list[Problem]) -> None:
        self.problems += [replace(each, included_from=self._included_from) for each in problems]

    @contextmanager
    def _gathering(self, instruction: Instruction) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            instruction.broken = True
            self.problems += map(instruction.placed, error.problems)
        except NotYetKnown:
            pass

    def _instruction(self, spelled: Spelled, depth: int) -> Instruction:
        kind, beside, key = spelled.kind, spelled.beside, spelled.key_span
        new = Instruction(
            kind=kind,
            span=replace(key, length=len(key.text.rstrip()) - key.column + 1),
            label=f"{kind.key}: {_written(spelled.argument)}".removesuffix(": ")[:200],
            file=self._files[-1],
            included_from=self._included_from,
            argument=spelled.argument,
            beside=Map(key),
            option_nodes=Map(key),
            defaults=Map(key),
        )
        misplaced = misplaced_keys(spelled)
        self.report(misplaced)
        self._options(new, beside)
        with self._gathering(new):
            for name, span in kind.assigned_names(spelled.argument).items():
                new.assigns.append(check_name(name, span, self.language))
        with self._gathering(new):
            if kind.includes_file:
                self._include(new, beside, depth)
            elif "steps" in beside.entries and "steps" in kind.beside:
                new.body = self.block(beside.entries["steps"], depth + 1)
            elif "steps" in kind.beside and not misplaced:
                raise Invalid(f"`{kind.key}` needs `steps`", "list them below it, lined up with it")
        with self._gathering(new):
            if kind.takes_conditions:
                new.checked = parse_condition(spelled.argument, self.language)
                new.argument = Computed(spelled.argument.span, new.checked)
            else:
                new.argument = with_templates(spelled.argument)
            new.beside = _map_with_templates(beside.only(*set(kind.beside) - {"steps"}))
            new.literal_step = new.read_step(new.argument, new.beside)
        return new

    def _options(self, new: Instruction, beside: Map) -> None:
        with self._gathering(new):
            new.option_nodes = _map_with_templates(beside.only(*Options.field_keys()))
            new.literal_options = Options.read(new.option_nodes)
        if "if" in beside.entries:
            with self._gathering(new):
                new.condition = parse_condition(beside.entries["if"], self.language)
        if name := beside.entries.get("as"):
            with self._gathering(new):
                new.keep_as = check_name(text(name), name.span, self.language)
                new.assigns.append(new.keep_as)
                if not new.kind.gives:
                    advice = "to keep a value, use `set`"
                    raise Invalid(f"`{new.kind.key}` has no result to keep", advice, name.span)

    def _include(self, new: Instruction, beside: Map, depth: int) -> None:
        name, span = text(new.argument), new.argument.span
        if "{{" in name:
            raise Invalid("an include's path can't be a template", "choose files with `if`", span)
        path = file_beside(new.file, name, self.project, span)
        if path in self._files:
            cycle = " → ".join(shown(file) for file in (*self._files, path))
            raise Invalid(f"this include goes in a circle: {cycle}", span=span)
        outer, self._included_from = self._included_from, (new.span, *self._included_from)
        self._files.append(path)
        try:
            fragment = self._fragment(path, span)
            declared = fragment.entries.get("vars", Map(span))
            new.defaults = declared_vars(declared, self.language)
            new.body = self.block(fragment.entries.get("steps", Seq(fragment.span, [])), depth + 1)
        except Invalid as error:
            self.report([replace(each, span=each.span or span) for each in error.problems])
            new.broken = self.lost_a_step = True
            return
        finally:
            self._files.pop()
            self._included_from = outer
        _check_parameters(new, beside.entries.get("with", Map(span)), name)

    def _fragment(self, path: Path, span: Span) -> Map:
        if path not in self._documents:
            self._documents[path] = read_document(path, shown(path))
        document = self._documents[path]
        self._values += document.values
        if self._values > limits.VALUES:
            raise OverLimit(*too_many_values(span).problems)
        self.report(document.slips)
        fragment = as_recipe(document.root)
        for key, node in fragment.entries.items():
            if key not in Header.field_keys():
                self.report([Header.unknown_key(key, fragment)])
            elif key not in _KEYS_OF_A_FRAGMENT:
                message = f"an include takes only `steps` and `vars`, so `{key}` would be lost"
                advice = "move the shared steps to a fragment that both recipes include"
                self.report([Problem(message, advice, fragment.key_span(key))])
            elif key == "game" and text(node).lower() != self.language.game:
                raise Invalid(f"this is not a recipe for {self.language.game}", span=node.span)
        return fragment


def declared_vars(node: Node, language: Language) -> Map:
    declared = Map(node.span) if is_empty(node) else mapping(node, "a mapping", "write name: value")
    for name in declared.entries:
        check_name(name, declared.key_span(name), language)
    return _map_with_templates(declared)


def has_no_value(node: Node) -> bool:
    return isinstance(node, Scalar) and node.value is None and not node.text


def _check_parameters(include: Instruction, given: Node, file: str) -> None:
    declared, given = include.defaults, mapping(given, "a mapping", "write {name: value}")
    include.defaults = declared.only(*declared.entries.keys() - given.entries.keys())
    problems = [
        Problem(
            f'{file} has no var "{name}"',
            suggest(name, declared.entries) or "list it under that file's `vars`",
            given.key_span(name),
        )
        for name in given.entries
        if name not in declared.entries
    ]
    problems = problems or [
        Problem(f"{file} needs a value for `{name}`", f"add `with: {{{name}: …}}`")
        for name, node in include.defaults.entries.items()
        if has_no_value(node)
    ]
    if problems:
        raise Invalid.of(problems)


def _map_with_templates(node: Map) -> Map:
    parsed = with_templates(node)
    assert isinstance(parsed, Map)
    return parsed


def _written(node: Node, room: int = 12) -> str:
    """The start of a value on one line, for a step's label."""
    if isinstance(node, Scalar):
        return " ".join(node.text[:400].split())
    if room < 1:
        return "…"
    if isinstance(node, Seq):
        parts = [_written(item, room // 2) for item in node.items[:room]]
        return f"[{', '.join(parts)}{', …' * (len(node.items) > room)}]"
    assert isinstance(node, Map)
    parts = [f"{key}: {_written(node.entries[key], room // 2)}" for key in [*node.entries][:room]]
    return f"{{{', '.join(parts)}{', …' * (len(node.entries) > room)}}}"
