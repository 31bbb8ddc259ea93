"""This module loads recipe files, and typed steps, with every problem that shows without a game."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from tmlrun.problems import Problem, Span, UsageError, suggest
from tmlrun.recipe import document, limits, nodes
from tmlrun.recipe.compiler import Compiler, OverLimit, check_var_names, parse_vars
from tmlrun.recipe.document import Document, parse_document
from tmlrun.recipe.expressions import evaluate
from tmlrun.recipe.expressions.analysis import analyze_expression, vars_tested_for_presence
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Scope, reserved_names, substitute
from tmlrun.recipe.expressions.syntax import Expression, parse_expression
from tmlrun.recipe.fields import parse_each, parse_text, wrong_value_error
from tmlrun.recipe.header import DEFAULT_GAME, Header
from tmlrun.recipe.nodes import Invalid, Map, Node, NotYetKnown, Scalar, Seq
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.project import allowed_folder_of, in_project_of
from tmlrun.recipe.scenario import Instruction, Scenario
from tmlrun.recipe.step import Language, PlannedCall, Read
from tmlrun.recipe.world_seeds import WORLD_SEED, listed_seeds
from tmlrun.scrubbing.scrubber import Scrubber, scrubber_for_recipe
from tmlrun.user_files import display_path
from tmlrun.values import as_text

# The cases of a matrix are previewed one by one until this many values have been seen.
_VALUES_IN_DETAIL = 30_000
_STARTS_LIKE_YAML = re.compile(r"-\s|#|\{\s*\w+\s*:|\w+\s*[:：@]")

FindLanguage = Callable[[str], Language]
"""It returns the language of the named game, or raises Invalid."""


@dataclass
class Loaded:
    scenarios: list[Scenario] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Draft:
    """A `Draft` is a recipe given as text, which is read as if it stood in `file`."""

    file: Path
    text: str


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Parses each `name=value` of `--var`. A value is a YAML scalar if it can be, or else text."""
    overrides = {}
    for assignment in assignments:
        name, equals, written = assignment.partition("=")
        if not equals or not name.strip():
            raise UsageError(f'--var got "{assignment}"', "write --var name=value")
        overrides[name.strip()] = written
        try:
            parsed = parse_document(written, "--var")
        except Invalid:
            continue
        value = parsed.root
        if isinstance(value, Scalar) and written and not value.comment and not parsed.mistakes:
            overrides[name.strip()] = value.value if value.text else written.strip("'\"")
    return overrides


def load(
    files: Iterable[Path | Draft],
    find: FindLanguage,
    overrides: Mapping[str, Any],
    *,
    check_overrides: bool = True,
) -> Loaded:
    """Loads and checks recipes. `check_overrides` also reports a `--var` that none of them has."""
    loaded, declared, all_read = Loaded(), {WORLD_SEED}, True
    for source in files:
        file = source.file if isinstance(source, Draft) else source
        recipe = _RecipeLoader(file, overrides)
        try:
            with in_project_of(file):
                if isinstance(source, Draft):
                    recipe.load(parse_document(source.text, display_path(file)), find)
                else:
                    recipe.load(document.read_document(file), find)
        except Invalid as error:
            recipe.problems += error.problems
            all_read = False
        except OverLimit as error:
            recipe.problems, all_read = error.problems, False
        declared |= recipe.var_names
        loaded.problems += _tidy_problems(recipe.problems, recipe.yaml_mistakes, display_path(file))
        if not recipe.problems:
            loaded.scenarios += recipe.scenarios
    if check_overrides and all_read:
        for name in sorted(overrides.keys() - declared):
            advice = suggest(name, declared - {WORLD_SEED}) or "list it under the recipe's `vars`"
            loaded.problems.append(Problem(f'--var names "{name}", which no recipe has', advice))
    return loaded


def _tidy_problems(found: list[Problem], mistakes: list[Problem], file: str) -> list[Problem]:
    """Drops duplicate and follow-up problems, sorts the rest by place, and caps their number."""
    distinct: dict[tuple[str, Span | None], Problem] = {}
    for problem in document.drop_follow_up_problems(found, mistakes):
        distinct.setdefault((problem.message, problem.span), problem)
    in_order = sorted(distinct.values(), key=_reading_order)
    problems = [document.add_look_alike_detail(problem) for problem in in_order]
    if len(problems) > limits.PROBLEMS:
        message = f"{file} has more than {limits.PROBLEMS} problems"
        return [*problems[: limits.PROBLEMS], Problem(message, "fix these, and check again")]
    return problems


def _reading_order(problem: Problem) -> list[tuple[int, int]]:
    """Returns a key that sorts problems by line and column, each include's at that include."""
    spans = (*reversed(problem.included_from), problem.span)
    return [(span.line, span.column) for span in spans if span]


def _refuse_read_without_game(read: Read, side: str | None) -> NoReturn:
    raise Invalid(f"`{read.key}` needs a running game", "keep it in a var with a `set` step")


class _RecipeLoader:
    """This turns one recipe into a scenario for each case of its matrix, and collects problems."""

    def __init__(self, file: Path, overrides: Mapping[str, Any]) -> None:
        self.file = file
        self.overrides = overrides
        self.problems: list[Problem] = []
        self.yaml_mistakes: list[Problem] = []
        self.scenarios: list[Scenario] = []
        self.var_names: set[str] = set()
        self.budget = limits.WorkBudget()

    def load(self, parsed: Document, find: FindLanguage) -> None:
        """Compiles and previews the recipe. Raises Invalid or OverLimit if it can't go on."""
        self.problems += parsed.mistakes
        self.yaml_mistakes += parsed.mistakes
        root = parsed.root
        if isinstance(root, Scalar) and (mistake := document.find_mistake_on_line(root.span)):
            raise Invalid.of([mistake])
        root = document.to_recipe_mapping(root)
        game = root.entries.get("game")
        with nodes.default_error_span((game or root).span):
            language = find(parse_text(game).lower() if game else DEFAULT_GAME)
        if WORLD_SEED in self.overrides and not language.has_world_seeds:
            message = f"{language.game} makes no worlds, so --world-seeds can't apply"
            raise Invalid(message, "leave out this recipe", (game or root).span)
        compiler = Compiler(language, self.file, allowed_folder_of(self.file), parsed)
        lists = (root.entries.get("steps"), root.entries.get("finally"))
        steps, finally_steps = (compiler.compile_steps(node) if node else [] for node in lists)
        self.problems += compiler.problems
        self.yaml_mistakes = compiler.yaml_mistakes
        declared = [root.entries.get(key, Map(root.span)) for key in ("vars", "matrix")]
        variables, matrix = parse_each(parse_vars, declared)
        for mapping in (variables, matrix):
            with nodes.reporting_errors(self._report_once):
                check_var_names(mapping.key_spans, language)
        self.var_names = {*variables.entries, *matrix.entries}
        # The templates under these keys are not the header's to fill in.
        own_keys = root.only("vars", "matrix", "steps", "finally").entries
        blanked = dict.fromkeys(own_keys, Scalar(root.span))
        header_nodes = evaluate.parse_templates(replace(root, entries=root.entries | blanked))
        common = self._evaluate_vars(variables, dict.fromkeys(matrix.entries, UNKNOWN), language)
        per_case = variables.without(*(name for name in common if common[name] is not UNKNOWN))
        base = Scenario(
            name=Path(display_path(self.file)).stem,
            file=self.file,
            project=compiler.project,
            language=language,
            header=Header.model_construct(steps=None),
            key_spans=root.key_spans,
            variables=common,
            steps=steps,
            finally_steps=finally_steps,
        )
        scrubber = scrubber_for_recipe(base.files) if matrix.entries else Scrubber()
        for case in self._matrix_cases(root, matrix, variables, self._make_scope(language, common)):
            values = self._evaluate_vars(per_case, common | case, language)
            suffix = _format_case(case, len(self.scenarios) + 1, scrubber)
            self.scenarios.append(self._make_scenario(base, header_nodes, suffix, values))
        # With a step missing, or what may be one, the order of the others would be misjudged.
        self._preview_cases(base, review_order=not (compiler.skipped_a_step or self.yaml_mistakes))

    def _report_once(self, problems: list[Problem]) -> None:
        self.problems += [problem for problem in problems if problem not in self.problems]

    def _make_scope(self, language: Language, values: Mapping[str, Any]) -> Scope:
        """Returns the scope for a recipe's top-level keys, which can use vars but not the game."""
        return Scope(language, values, _refuse_read_without_game, self.budget)

    def _evaluate_vars(
        self, declared: Map, given: Mapping[str, Any], language: Language
    ) -> dict[str, Any]:
        """Returns the given values plus those of the declared vars, which `--var` overrides."""
        values = dict(given)
        for name, node in declared.entries.items():
            if len(self.problems) > limits.PROBLEMS or self.budget.is_spent:
                values[name] = UNKNOWN
            elif name in self.overrides:
                values[name] = self.overrides[name]
            elif nodes.is_omitted(node):
                values[name] = UNKNOWN
                advice = f"give it one here, or pass --var {name}=VALUE"
                self._report_once([Problem(f"`{name}` has no value", advice, node.span)])
            else:
                scope = self._make_scope(language, values)
                with nodes.reporting_errors(self._report_once):
                    evaluate.evaluate_vars(Map(node.span, {name: node}), scope, values)
        return values

    def _matrix_cases(
        self, root: Map, matrix: Map, variables: Map, scope: Scope
    ) -> Iterator[dict[str, Any]]:
        """Yields the vars of each combination of the matrix, or one empty case if there is none."""
        if "matrix" in root.entries and not matrix.entries:
            raise Invalid("this matrix is empty", "write name: [a, b]", root.key_span("matrix"))
        for name in matrix.entries.keys() & variables.entries.keys():
            message = f"`{name}` is in both `vars` and `matrix`"
            raise Invalid(message, "keep one", matrix.key_span(name))
        try:
            lists = parse_each(partial(_evaluate_matrix_list, scope=scope), matrix.entries.values())
        except NotYetKnown:
            # A var that has been reported already is unknown too.
            if self.problems:
                return
            raise Invalid("a matrix can't depend on its own values", span=matrix.span) from None
        choices = dict(zip(matrix.entries, lists, strict=True))
        choices |= {name: [self.overrides[name]] for name in choices.keys() & self.overrides.keys()}
        if WORLD_SEED in self.overrides:
            choices[WORLD_SEED] = listed_seeds(self.overrides[WORLD_SEED])
        if math.prod(map(len, choices.values())) > limits.MATRIX_CASES:
            message = f"this matrix is over the limit of {limits.MATRIX_CASES:,} cases"
            raise Invalid(message, "move a list into a `for_each`", root.key_span("matrix"))
        for combination in itertools.product(*choices.values()):
            yield dict(zip(choices, combination, strict=True))
            if len(set(self.problems)) > limits.PROBLEMS or self.budget.is_spent:
                break

    def _make_scenario(
        self, base: Scenario, header_nodes: Map, suffix: str, values: Mapping[str, Any]
    ) -> Scenario:
        """Returns the scenario of one matrix case: `base` with the case's vars, header and name."""
        if self.budget.is_spent:
            return base
        header = base.header
        with nodes.reporting_errors(self._report_once):
            header = Header.read(substitute(header_nodes, self._make_scope(base.language, values)))
        matrix_span = header_nodes.key_span("matrix")
        with nodes.reporting_errors(self._report_once), nodes.default_error_span(matrix_span):
            self.budget.spend(len(suffix) + limits.ITEM_BYTES * len(values))
        name = (header.name or base.name) + (f" [{suffix}]" if suffix else "")
        return replace(base, name=name, header=header, variables=values)

    def _preview_cases(self, base: Scenario, *, review_order: bool) -> None:
        """Previews case by case while that is quick, then the rest at once with unknown values."""
        budget, seen = limits.WorkBudget(may_defer=True), 0
        for scenario in self.scenarios:
            is_last = seen > _VALUES_IN_DETAIL or len(set(self.problems)) > limits.PROBLEMS
            preview = Preview(base if is_last else scenario, budget)
            seen += preview.values_seen + len(base.variables)
            self.problems += preview.problems
            if review_order:
                self.problems += base.language.review(preview.calls)
            if is_last:
                break


def _evaluate_matrix_list(node: Node, scope: Scope) -> list[Any]:
    node = nodes.expand_computed(substitute(node, scope))
    if not isinstance(node, Seq):
        raise wrong_value_error(node, "a list of values", "write [a, b]")
    if not node.items:
        raise Invalid("this list is empty, so nothing would run", "give it a value", node.span)
    return [nodes.value_of(item) for item in node.items]


def _format_case(case: Mapping[str, Any], number: int, scrubber: Scrubber) -> str:
    """Formats a matrix case as `a=1, b=2` for the scenario's name, with its secrets hidden."""
    # The name also names a folder of results, which CI publishes.
    public = scrubber.scrub_data(case)
    parts = [f"{key}={as_text(value)}" for key, value in public.items()]
    if public != case:
        parts.append(f"case {number}")
    return ", ".join(parts)


@dataclass(frozen=True)
class TypedStep:
    """A `TypedStep` is a step that a user or an agent entered, as YAML and compiled."""

    written: Node
    instruction: Instruction


def looks_like_steps(text: str, scenario: Scenario) -> bool:
    """Returns whether entered text is steps rather than an expression."""
    text = text.strip()
    if _STARTS_LIKE_YAML.match(text):
        return True
    word = re.split(r"\W", text, maxsplit=1)[0]
    # A word that is both a step and a read, such as `diag`, is taken as the read.
    if word in (*scenario.variables, *reserved_names(scenario.language), "true", "false", "none"):
        return False
    is_lone_word = word == text and word.isidentifier()
    return is_lone_word or word.lower() in scenario.language.steps


def load_typed_steps(
    text: str, source_name: str, scenario: Scenario
) -> tuple[list[TypedStep], list[PlannedCall]]:
    """Compiles and previews entered steps with the scenario's vars, or raises UsageError."""
    try:
        parsed = parse_document(text, source_name)
        root = parsed.root
        items = root if isinstance(root, Seq) else Seq(root.span, [root])
        compiler = Compiler(scenario.language, scenario.file, scenario.project, parsed)
        instructions = compiler.compile_steps(items)
    except (Invalid, OverLimit) as error:
        raise UsageError.of(error.problems) from None
    preview = Preview(replace(scenario, steps=instructions, finally_steps=[]))
    if problems := [*parsed.mistakes, *compiler.problems, *preview.problems]:
        raise UsageError.of(_tidy_problems(problems, compiler.yaml_mistakes, source_name))
    return list(map(TypedStep, items.items, instructions)), preview.calls


def load_typed_expression(
    text: str, source_name: str, scenario: Scenario
) -> tuple[Expression, list[PlannedCall]]:
    """Parses and checks an entered expression and lists its reads, or raises UsageError."""
    text = " ".join(text.strip().splitlines())
    span = Span(source_name, 1, 1, max(1, len(text)), text)
    try:
        expression = parse_expression(text, span)
    except Invalid as error:
        raise UsageError.of(error.problems) from None
    optional = dict.fromkeys(vars_tested_for_presence(expression), UNKNOWN)
    scope = Scope(scenario.language, {**optional, **scenario.variables})
    problems, reads = analyze_expression(expression, scope, use_values=True)
    if problems:
        raise UsageError.of(problems)
    file, project = scenario.file, scenario.project
    return expression, [PlannedCall(*read, span, file, project, certain=True) for read in reads]
