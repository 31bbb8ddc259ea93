"""From recipe files to scenarios, with every problem that can be found without a game."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from tmlrun.problems import Problem, Span, UsageError, suggest
from tmlrun.recipe import limits, slips
from tmlrun.recipe.compiler import (
    Compiler,
    OverLimit,
    as_recipe,
    check_names,
    declared_vars,
    has_no_value,
)
from tmlrun.recipe.document import decode_document, parse_document, read_document
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Scope
from tmlrun.recipe.expressions.templates import fill_in, substitute, with_templates
from tmlrun.recipe.fields import each, text, wrong
from tmlrun.recipe.files import project_of, shown
from tmlrun.recipe.header import DEFAULT_GAME, Header
from tmlrun.recipe.nodes import (
    Invalid,
    Map,
    Node,
    NotYetKnown,
    Scalar,
    Seq,
    located,
    opened,
    value_of,
)
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.project import in_project_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.sizes import ITEM_BYTES, Effort
from tmlrun.recipe.step import Language, Read
from tmlrun.scrubbing.recipes import scrubber_for_recipe
from tmlrun.scrubbing.scrubber import Scrubber
from tmlrun.values import as_text

_VALUES_IN_DETAIL = 30_000

FindLanguage = Callable[[str], Language]
"""Gives a game's language, or raises Invalid."""


@dataclass
class Loaded:
    scenarios: list[Scenario] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Each `name=value`, with the value read as a YAML scalar."""
    overrides = {}
    for assignment in assignments:
        name, equals, written = assignment.partition("=")
        if not equals or not name.strip():
            raise UsageError(f'--var got "{assignment}"', "write --var name=value")
        overrides[name.strip()] = written
        try:
            document = parse_document(written, "--var")
        except Invalid:
            continue
        value = document.root
        if isinstance(value, Scalar) and written and not value.comment and not document.slips:
            overrides[name.strip()] = value.value if value.text else written.strip("'\"")
    return overrides


@dataclass(frozen=True)
class Draft:
    """A recipe given as text, which is read as if it stood in `file`."""

    file: Path
    text: str


def load(
    files: Iterable[Path | Draft],
    find: FindLanguage,
    overrides: Mapping[str, Any],
    *,
    check_overrides: bool = True,
) -> Loaded:
    loaded, declared, all_read = Loaded(), set(), True
    for file in files:
        recipe = _Recipe(file, overrides)
        try:
            with in_project_of(recipe.file):
                recipe.load(find)
        except Invalid as error:
            recipe.problems += error.problems
            all_read = False
        except OverLimit as error:
            recipe.problems, all_read = list(error.args), False
        declared |= recipe.declared
        loaded.problems += to_show(recipe.problems, recipe.slips, shown(recipe.file))
        loaded.scenarios += [] if recipe.problems else recipe.scenarios
    for name in sorted(overrides.keys() - declared) if all_read and check_overrides else ():
        advice = suggest(name, declared) or "list it under the recipe's `vars`"
        loaded.problems.append(Problem(f'--var names "{name}", which no recipe has', advice))
    return loaded


def to_show(found: list[Problem], yaml_slips: list[Problem], file: str) -> list[Problem]:
    """Each once, however many cases or includes have met it, and in the order of the file."""
    once: dict[tuple[str, Span | None], Problem] = {}
    for problem in slips.without_echoes(found, yaml_slips):
        once.setdefault((problem.message, problem.span), problem)
    problems = sorted(map(slips.with_look_alike, once.values()), key=_reading_order)
    if len(problems) > limits.PROBLEMS:
        message = f"{file} has more than {limits.PROBLEMS} problems"
        return [*problems[: limits.PROBLEMS], Problem(message, "fix these, and check again")]
    return problems


def _reading_order(problem: Problem) -> list[tuple[int, int]]:
    spans = (*reversed(problem.included_from), problem.span)
    return [(span.line, span.column) for span in spans if span]


def _no_game(read: Read, side: str | None) -> NoReturn:
    raise Invalid(f"`{read.key}` needs a running game", "keep it in a var with a `set` step")


class _Recipe:
    def __init__(self, source: Path | Draft, overrides: Mapping[str, Any]) -> None:
        self.source = source
        self.file = source.file if isinstance(source, Draft) else source
        self.overrides = overrides
        self.problems: list[Problem] = []
        self.scenarios: list[Scenario] = []
        self.declared: set[str] = set()
        self.slips: list[Problem] = []
        self.effort = Effort()

    @contextmanager
    def _gathering(self) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            self.problems += [each for each in error.problems if each not in self.problems]
        except NotYetKnown:
            # Only a var that has been reported already is unknown this early.
            pass

    def load(self, find: FindLanguage) -> None:
        if isinstance(self.source, Draft):
            document = decode_document(self.source.text.encode(errors="replace"), shown(self.file))
        else:
            document = read_document(self.file, shown(self.file))
        self.problems += document.slips
        self.slips += document.slips
        if isinstance(document.root, Scalar) and (slip := slips.on_line(document.root.span)):
            raise Invalid.of([slip])
        root = as_recipe(document.root)
        language = _language(root, find)
        project = project_of(self.file)
        compiler = Compiler(language, self.file, project, document.values)
        steps, finally_steps = (
            compiler.block(root.entries[key]) if key in root.entries else []
            for key in ("steps", "finally")
        )
        self.problems += compiler.problems
        self.slips += compiler.slips
        variables, matrix = each(
            lambda key: declared_vars(root.entries.get(key, Map(root.span))),
            ("vars", "matrix"),
        )
        with self._gathering():
            each(lambda declared: check_names(declared, language), (variables, matrix))
        self.declared = {*variables.entries, *matrix.entries}
        nothing = Scalar(root.span, "", None)
        left_out = dict.fromkeys(root.only("vars", "matrix", "steps", "finally").entries, nothing)
        header_nodes = with_templates(replace(root, entries=root.entries | left_out))
        common = self._values(variables, dict.fromkeys(matrix.entries, UNKNOWN), language)
        varying = variables.without(*(name for name in common if common[name] is not UNKNOWN))
        blank = Scenario(
            name=Path(shown(self.file)).stem,
            file=self.file,
            project=project,
            language=language,
            header=Header.model_construct(steps=None),
            key_spans=root.key_spans,
            variables=common,
            steps=steps,
            finally_steps=finally_steps,
        )
        scrubber = scrubber_for_recipe(blank.files) if matrix.entries else Scrubber()
        for case in self._cases(root, matrix, variables, self._scope(language, common)):
            values = self._values(varying, common | case, language)
            suffix = _case_in_words(case, len(self.scenarios) + 1, scrubber)
            self.scenarios.append(self._scenario(blank, header_nodes, suffix, values))
        # With a step missing, or what may be one, the order of the others would be misjudged.
        self._preview(blank, in_order=not (compiler.lost_a_step or self.slips))

    def _scenario(
        self, blank: Scenario, nodes: Map, suffix: str, values: Mapping[str, Any]
    ) -> Scenario:
        if self.effort.is_spent:
            return blank
        header = blank.header
        with self._gathering():
            header = Header.read(substitute(nodes, self._scope(blank.language, values)))
        with self._gathering(), located(nodes.key_span("matrix")):
            self.effort.spend(len(suffix) + ITEM_BYTES * len(values))
        name = (header.name or blank.name) + (f" [{suffix}]" if suffix else "")
        return replace(blank, name=name, header=header, variables=values)

    def _preview(self, blank: Scenario, *, in_order: bool) -> None:
        """Case by case while that is quick, and the rest at once, with their values unknown."""
        effort, seen = Effort(may_defer=True), 0
        for scenario in self.scenarios:
            is_last = seen > _VALUES_IN_DETAIL or len(set(self.problems)) > limits.PROBLEMS
            preview = Preview(blank if is_last else scenario, effort)
            seen += preview.values_seen + len(blank.variables)
            self.problems += preview.problems
            if in_order:
                self.problems += blank.language.review(preview.uses)
            if is_last:
                break

    def _scope(self, language: Language, values: Mapping[str, Any]) -> Scope:
        return Scope(language, values, _no_game, self.effort)

    def _cases(
        self, root: Map, matrix: Map, variables: Map, scope: Scope
    ) -> Iterator[dict[str, Any]]:
        if "matrix" in root.entries and not matrix.entries:
            raise Invalid("this matrix is empty", "write name: [a, b]", root.key_span("matrix"))
        for name in matrix.entries.keys() & variables.entries.keys():
            raise Invalid(
                f"`{name}` is in both `vars` and `matrix`", "keep one", matrix.key_span(name)
            )
        try:
            lists = each(lambda node: _choices(substitute(node, scope)), [*matrix.entries.values()])
        except NotYetKnown:
            if self.problems:
                return
            raise Invalid("a matrix can't depend on its own values", span=matrix.span) from None
        choices = dict(zip(matrix.entries, lists, strict=True))
        choices |= {name: [self.overrides[name]] for name in choices.keys() & self.overrides.keys()}
        if math.prod(map(len, choices.values())) > limits.MATRIX_CASES:
            message = f"this matrix is over the limit of {limits.MATRIX_CASES:,} cases"
            raise Invalid(message, "move a list into a `for_each`", root.key_span("matrix"))
        for combination in itertools.product(*choices.values()):
            yield dict(zip(choices, combination, strict=True))
            if len(set(self.problems)) > limits.PROBLEMS or self.effort.is_spent:
                break

    def _values(
        self, declared: Map, given: Mapping[str, Any], language: Language
    ) -> dict[str, Any]:
        values = dict(given)
        for name, node in declared.entries.items():
            if len(self.problems) > limits.PROBLEMS or self.effort.is_spent:
                values[name] = UNKNOWN
                continue
            with self._gathering():
                if name in self.overrides:
                    values[name] = self.overrides[name]
                elif has_no_value(node):
                    values[name] = UNKNOWN
                    advice = f"give it one here, or pass --var {name}=VALUE"
                    raise Invalid(f"`{name}` has no value", advice, node.span)
                else:
                    fill_in(Map(node.span, {name: node}), self._scope(language, values), values)
        return values


def _language(root: Map, find: FindLanguage) -> Language:
    game = root.entries.get("game")
    try:
        return find(text(game).lower() if game else DEFAULT_GAME)
    except Invalid as error:
        span = (game or root).span
        raise Invalid.of([replace(each, span=span) for each in error.problems]) from None


def _choices(node: Node) -> list[Any]:
    node = opened(node)
    if not isinstance(node, Seq):
        raise wrong(node, "a list of values", "write [a, b]")
    if not node.items:
        raise Invalid("this list is empty, so nothing would run", "give it a value", node.span)
    return [value_of(item) for item in node.items]


def _case_in_words(case: Mapping[str, Any], number: int, scrubber: Scrubber) -> str:
    """It holds no secret, since it also names a folder of results, which CI publishes."""
    public = scrubber.data(case)
    parts = [f"{key}={as_text(value)}" for key, value in public.items()]
    if public != case:
        parts.append(f"case {number}")
    return ", ".join(parts)
