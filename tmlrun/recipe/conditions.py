"""This module handles conditions: an expression, a list of conditions, or expected fields."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tmlrun.problems import Problem, Span
from tmlrun.recipe.document import QUOTE_IT
from tmlrun.recipe.expressions import evaluate, strict
from tmlrun.recipe.expressions.analysis import ShapeCheck, find_useless_operands, is_constant
from tmlrun.recipe.expressions.evaluate import Evaluation, Scope, expressions_in
from tmlrun.recipe.expressions.syntax import Expression, parse_expression
from tmlrun.recipe.fields import FieldType, parse_each
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, is_omitted, narrow_span, value_of
from tmlrun.recipe.step import Language
from tmlrun.values import as_text, format_value, kind_of

_STARTS_WITH_OPERATOR = re.compile(r"(and|or|in|not in|is)\b|[=!<>]=|[<>|]|[-+*/] *\d")

# The compiler has parsed the condition already, so the field only unwraps it.
CONDITION = FieldType(
    value_of,
    "a condition, a list of conditions, or expected fields",
    {"type": ["string", "array", "object"], "minLength": 1, "minItems": 1, "minProperties": 1},
)


@dataclass(frozen=True, slots=True)
class _ExpectedField:
    """This part of a condition says that a field has a value, as `{diag: {day: true}}` does."""

    subject: Expression
    path: tuple[str, ...]
    expected: Node
    span: Span

    def shape_problems(self, scope: Scope, optional: Container[str]) -> list[Problem]:
        """Returns the problems of a field or an expected name that the subject can't have."""
        check = ShapeCheck(self.subject, scope, optional)
        shape, label = check.shape, self.subject.source
        for name in self.path:
            shape, label = check.check_field(shape, name, label), f"{label}.{name}"
        if isinstance(self.expected, Scalar):
            check.check_name(shape, self.expected.value)
        problems = [replace(problem, span=self.span) for problem in check.problems]
        for expression in expressions_in(self.expected):
            problems += ShapeCheck(expression, scope, optional).problems
        return problems

    def mismatches(self, scope: Scope) -> list[Problem]:
        """Evaluates the field, and returns a problem if it doesn't have the expected value."""
        actual, label = Evaluation(self.subject, scope).value(), self.subject.source
        expected = value_of(evaluate.substitute(self.expected, scope))
        try:
            for name in self.path:
                actual, label = strict.get_field(actual, name, label), f"{label}.{name}"
            if strict.equal(scope.budget.charge(actual), self._coerce_expected(expected, actual)):
                return []
        except Invalid as error:
            problems = [replace(each, span=self.span) for each in error.problems]
            raise type(error).of(problems) from None
        message = f"{label} is not {format_value(expected, 80)}"
        details = (f"{label} = {format_value(actual)}",)
        return [Problem(message, span=self.expected.span, details=details)]

    def _coerce_expected(self, expected: Any, actual: Any) -> Any:
        """Converts a scalar to the actual value's kind: `0123` to text, `1,2` to a position."""
        if not isinstance(self.expected, Scalar):
            return expected
        if kind_of(actual) == "text" and kind_of(expected) == "a number":
            return as_text(expected)
        if isinstance(actual, tuple) and "," in self.expected.text:
            return [part.value for part in self.expected.split()]
        return expected


@dataclass(frozen=True, slots=True)
class Condition:
    """A `Condition` is true when all of its expressions and expected fields are."""

    parts: list[Expression | _ExpectedField]

    def expressions(self) -> Iterator[Expression]:
        for part in self.parts:
            if isinstance(part, Expression):
                yield part
            else:
                yield part.subject
                yield from expressions_in(part.expected)

    def failures(self, scope: Scope, *, is_check: bool = False) -> list[Problem]:
        """Evaluates all parts and returns a problem for each false one. A faulty one raises."""
        problems = []
        for part in self.parts:
            try:
                if isinstance(part, _ExpectedField):
                    problems += part.mismatches(scope)
                elif not (evaluation := Evaluation(part, scope)).value(as_condition=True):
                    message = f"{' '.join(part.source.split())} is false"
                    details = evaluation.format_operands()
                    problems.append(Problem(message, span=part.span, details=details))
            except strict.NotSaved as error:
                # In a check, a field that a mod didn't save is the mod's bug, not the recipe's.
                if not is_check:
                    raise
                problems += error.problems
        return problems

    def shape_problems(self, scope: Scope, optional: Container[str]) -> list[Problem]:
        """Returns the wrong fields and names that the known shapes of results reveal."""
        problems = []
        for part in self.parts:
            if isinstance(part, Expression):
                problems += ShapeCheck(part, scope, optional).problems
            else:
                problems += part.shape_problems(scope, optional)
        return problems


def parse_condition(node: Node, language: Language) -> Condition:
    """Parses a condition in any of its forms. Raises Invalid for one that would check nothing."""
    if isinstance(node, Seq) and node.items:
        conditions = parse_each(lambda item: parse_condition(item, language), node.items)
        return Condition([part for condition in conditions for part in condition.parts])
    if isinstance(node, Map) and node.entries:
        parts: list[Expression | _ExpectedField] = []
        for key, expected in node.entries.items():
            span = node.key_span(key)
            parts += _parse_expected_fields(_parse_subject(key, span), (), expected, span)
        return Condition(parts)
    if isinstance(node, Scalar) and node.value is not None and node.text.strip():
        expression = _parse_bare_expression(node)
        if problems := list(find_useless_operands(expression, language)):
            raise Invalid.of(problems)
        return Condition([expression])
    advice = f"write one: {language.example_condition()}"
    raise Invalid("this condition is empty, so it checks nothing", advice, node.span)


def _parse_bare_expression(node: Scalar) -> Expression:
    """Parses a condition's text. Refuses `{{ }}` in it, and a YAML comment that cut it short."""
    if "{{" in node.text:
        message = "a condition is already an expression, so it takes no {{ }}"
        advice = "leave them out, and write a var's name bare"
        raise Invalid(message, advice, narrow_span(node.span, "{{"))
    if node.comment and _parses_as_expression(f"{node.text} {node.comment}", node.span):
        is_whole_without = _parses_as_expression(node.text, node.span)
        if not is_whole_without or _STARTS_WITH_OPERATOR.match(node.comment):
            message = "YAML reads from # on as a comment, which cuts this condition short"
            advice = "put the whole condition in double quotes, or the comment on a line of its own"
            line = replace(node.span, length=len(node.span.text))
            raise Invalid(message, advice, narrow_span(line, "#"))
    return parse_expression(node.text, node.span)


def _parses_as_expression(source: str, span: Span) -> bool:
    with suppress(Invalid):
        return bool(parse_expression(source, span))
    return False


def _parse_subject(key: str, span: Span) -> Expression:
    """Parses a top-level key of expected fields, which is the expression that has the fields."""
    if not _parses_as_expression(key, span):
        raise Invalid('YAML reads ": " in this condition as the start of a mapping', QUOTE_IT, span)
    subject = parse_expression(key, span)
    if is_constant(subject.tree):
        raise Invalid(f"{key} is constant, so it checks nothing", "name a read or a var", span)
    return subject


def _parse_expected_fields(
    subject: Expression, path: tuple[str, ...], node: Node, span: Span
) -> Iterator[_ExpectedField]:
    if isinstance(node, Map) and node.entries:
        for key, child in node.entries.items():
            child_path = (*path, *key.split("."))
            yield from _parse_expected_fields(subject, child_path, child, node.key_span(key))
    elif isinstance(node, Map) or is_omitted(node):
        raise Invalid("nothing is expected here, so it checks nothing", "give a value", span)
    else:
        yield _ExpectedField(subject, path, evaluate.parse_templates(node), span)
