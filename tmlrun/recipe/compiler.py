"""Makes instructions from the YAML of a recipe and of the files that it includes."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from tmlrun.problems import Problem, Span, suggest
from tmlrun.recipe import limits
from tmlrun.recipe.conditions import parse_condition
from tmlrun.recipe.document import Document, read_document, too_many_values
from tmlrun.recipe.expressions.templates import with_templates
from tmlrun.recipe.fields import each, mapping, text
from tmlrun.recipe.files import file_beside, shown
from tmlrun.recipe.header import Header
from tmlrun.recipe.instructions import Instruction, label_of
from tmlrun.recipe.nodes import (
    Computed,
    Invalid,
    Map,
    Node,
    NotYetKnown,
    Scalar,
    Seq,
    is_empty,
    weight_of,
)
from tmlrun.recipe.spelling import Spelled, misplaced_keys, take_apart
from tmlrun.recipe.step import Language, Options
from tmlrun.recipe.variables import check_name

_KEYS_OF_A_FRAGMENT = ("name", "description", "tags", "game", "fallback", "vars", "steps")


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
        self.slips: list[Problem] = []
        self.lost_a_step = False
        self._files = [path.resolve()]
        self._included_from: tuple[Span, ...] = ()
        self._documents: dict[Path, Document | Invalid] = {}
        self._bytes = self._unreadable = 0
        self._values = values
        self._steps = 0

    def block(self, node: Node, depth: int = 0) -> list[Instruction]:
        if not isinstance(node, Seq) or not node.items:
            empty = is_empty(node) or isinstance(node, Seq)
            message = "there are no steps here" if empty else "steps must be a list"
            self.lost_a_step = True
            self.report([Problem(message, "start each step with a dash: `- launch`", node.span)])
            return []
        if depth > limits.NESTING:
            message = f"steps and includes are nested deeper than the limit of {limits.NESTING}"
            raise OverLimit(Problem(message, span=node.span))
        instructions = []
        for item in node.items:
            if len(self.problems) > limits.PROBLEMS or self._unreadable > limits.UNREADABLE_BYTES:
                self.lost_a_step = True
                break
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
            label=label_of(kind, spelled.argument),
            file=self._files[-1],
            included_from=self._included_from,
            argument=spelled.argument,
            beside=Map(key),
            option_nodes=Map(key),
            defaults=Map(key),
            weight=weight_of(spelled.argument) + weight_of(beside.without("steps")),
        )
        misplaced = misplaced_keys(spelled)
        self.report(misplaced)
        # A misplaced key, or a mistyped `for` or `with`, would be reported again as missing.
        needed = set(kind.beside) - {"may_be_empty"}
        lacks_a_key = is_empty(spelled.argument) or not beside.entries.keys() >= needed
        mistyped = bool(misplaced) and lacks_a_key
        with self._gathering(new):
            names = kind.assigned_names(spelled.argument)
            new.assigns += names
            each(lambda name: check_name(name, names[name], self.language), names)
        with self._gathering(new):
            if kind.includes_file:
                self._include(new, beside, depth, mistyped=mistyped)
            elif "steps" in beside.entries and "steps" in kind.beside:
                new.body = self.block(beside.entries["steps"], depth + 1)
            elif "steps" in kind.beside and kind.only_short and not mistyped:
                advice = f"list them under `steps:`, lined up with `{kind.key}`"
                raise Invalid(f"`{kind.key}` needs `steps`", advice)
        with self._gathering(new):
            if kind.takes_conditions:
                new.checked = parse_condition(spelled.argument, self.language)
                new.argument = Computed(spelled.argument.span, new.checked)
            else:
                new.argument = with_templates(new.argument)
            new.beside = with_templates(beside.only(*set(kind.beside) - {"steps"}))
            if mistyped or new.broken:
                new.broken = True
            else:
                new.literal_step = new.read_step(new.argument, new.beside)
        self._options(new, beside)
        self.lost_a_step |= kind.includes_file and not new.body
        return new

    def _options(self, new: Instruction, beside: Map) -> None:
        with self._gathering(new):
            new.option_nodes = with_templates(beside.only(*Options.field_keys()))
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

    def _include(self, new: Instruction, beside: Map, depth: int, *, mistyped: bool) -> None:
        name, span = text(new.argument), new.argument.span
        if "{{" in name:
            new.argument = Scalar(span, name, None)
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
            new.defaults = declared_vars(declared)
            check_names(new.defaults, self.language)
            new.body = self.block(fragment.entries.get("steps", Seq(fragment.span, [])), depth + 1)
        except Invalid as error:
            self.report([replace(each, span=each.span or span) for each in error.problems])
            new.broken = True
            return
        finally:
            self._files.pop()
            self._included_from = outer
        with suppress(Invalid) if mistyped else nullcontext():
            _check_parameters(new, beside.entries.get("with", Map(span)), name)

    def _document(self, path: Path, span: Span) -> Document:
        if path not in self._documents:
            size = min(path.stat().st_size, limits.FILE_BYTES)
            self._bytes += size
            if self._bytes > limits.INCLUDED_BYTES:
                message = "the included files are over the limit of 1 MB together"
                raise OverLimit(Problem(message, "split the recipe into several", span))
            try:
                self._documents[path] = read_document(path, shown(path))
            except Invalid as error:
                self._documents[path] = error
                self._unreadable += size
        if isinstance(document := self._documents[path], Invalid):
            raise document
        return document

    def _fragment(self, path: Path, span: Span) -> Map:
        document = self._document(path, span)
        self._values += document.values
        if self._values > limits.VALUES:
            raise OverLimit(*too_many_values(span).problems)
        self.report(document.slips)
        self.slips += document.slips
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


def declared_vars(node: Node) -> Map:
    declared = Map(node.span) if is_empty(node) else mapping(node, "a mapping", "write name: value")
    return with_templates(declared)


def check_names(declared: Map, language: Language) -> None:
    each(lambda name: check_name(name, declared.key_span(name), language), declared.entries)


def has_no_value(node: Node) -> bool:
    return isinstance(node, Scalar) and node.value is None and not node.text


def _check_parameters(include: Instruction, given: Node, file: str) -> None:
    declared, given = include.defaults, mapping(given, "a mapping", "write {name: value}")
    include.parameters = tuple(given.entries)
    include.defaults = declared.without(*given.entries)
    include.weight += weight_of(include.defaults)
    lacking = [name for name, node in include.defaults.entries.items() if has_no_value(node)]
    include.parameters += tuple(lacking)
    include.defaults = include.defaults.without(*lacking)
    problems = [
        Problem(
            f'{file} has no var "{name}"',
            suggest(name, declared.entries) or "list it under that file's `vars`",
            given.key_span(name),
        )
        for name in [*given.entries][: limits.PROBLEMS]
        if name not in declared.entries
    ]
    problems = problems or [
        Problem(f"{file} needs a value for `{name}`", f"add `with: {{{name}: …}}`")
        for name in lacking
    ]
    if problems:
        raise Invalid.of(problems)
