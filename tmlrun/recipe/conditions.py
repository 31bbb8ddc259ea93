"""Conditions in their three forms: an expression, a list of conditions, and expected fields."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

from tmlrun.problems import Problem, Span
from tmlrun.recipe.expressions import strict
from tmlrun.recipe.expressions.evaluate import Evaluation, Scope
from tmlrun.recipe.expressions.foresee import never_decides
from tmlrun.recipe.expressions.functions import FUNCTIONS
from tmlrun.recipe.expressions.result_shapes import ShapeCheck
from tmlrun.recipe.expressions.syntax import Expression, is_constant, parse_expression
from tmlrun.recipe.expressions.templates import expressions_in, substitute, with_templates
from tmlrun.recipe.fields import Parsed, each
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, narrow, value_of
from tmlrun.recipe.slips import QUOTE_IT
from tmlrun.recipe.step import Language
from tmlrun.values import as_text, kind_of, show

_CONTINUES = re.compile(r"(and|or|in|not in|is)\b|[=!<>]=|[<>|]|[-+*/] *\d")


@dataclass(frozen=True, slots=True)
class _Truth:
    expression: Expression

    def expressions(self) -> Iterator[Expression]:
        yield self.expression

    def shape_problems(self, scope: Scope, optional: Container[str]) -> list[Problem]:
        return ShapeCheck(self.expression, scope, optional).problems

    def failure(self, scope: Scope) -> Problem | None:
        evaluation = Evaluation(self.expression, scope)
        if evaluation.truth():
            return None
        message = f"{' '.join(self.expression.source.split())} is false"
        return Problem(message, span=self.expression.span, details=evaluation.compared())


@dataclass(frozen=True, slots=True)
class _ExpectedField:
    subject: Expression
    path: tuple[str, ...]
    expected: Node
    span: Span

    def expressions(self) -> Iterator[Expression]:
        yield self.subject
        yield from expressions_in(self.expected)

    def shape_problems(self, scope: Scope, optional: Container[str]) -> list[Problem]:
        check = ShapeCheck(self.subject, scope, optional)
        shape, label = check.shape, self.subject.source
        for name in self._fields():
            shape, label = check.field(shape, name, label), f"{label}.{name}"
        if isinstance(self.expected, Scalar):
            check.compare(shape, self.expected.value)
        problems = [replace(problem, span=self.span) for problem in check.problems]
        for expression in expressions_in(self.expected):
            problems += ShapeCheck(expression, scope, optional).problems
        return problems

    def _fields(self) -> list[str]:
        return ".".join(self.path).split(".") if self.path else []

    def failure(self, scope: Scope) -> Problem | None:
        actual, label = Evaluation(self.subject, scope).value(), self.subject.source
        expected = value_of(substitute(self.expected, scope))
        try:
            for name in self._fields():
                actual, label = strict.field_of(actual, name, label), f"{label}.{name}"
            if strict.equal(scope.effort.on(actual), self._as_meant(expected, actual)):
                return None
        except Invalid as error:
            problems = [replace(each, span=self.span) for each in error.problems]
            raise type(error).of(problems) from None
        return Problem(
            f"{label} is not {show(expected, 80)}",
            span=self.expected.span,
            details=(f"{label} = {show(actual)}",),
        )

    def _as_meant(self, expected: Any, actual: Any) -> Any:
        """Unquoted YAML has no kind of its own: `world: 0123` is text, `spawn: 1,2` a position."""
        if not isinstance(self.expected, Scalar):
            return expected
        if kind_of(actual) == "text" and kind_of(expected) == "a number":
            return as_text(expected)
        if isinstance(actual, tuple) and "," in self.expected.text:
            return [part.value for part in self.expected.split()]
        return expected


@dataclass(frozen=True, slots=True)
class Condition:
    """True when all of its parts are."""

    parts: tuple[_Truth | _ExpectedField, ...]

    def expressions(self) -> Iterator[Expression]:
        for part in self.parts:
            yield from part.expressions()

    def failures(self, scope: Scope) -> list[Problem]:
        """Every part that is false. Raises Invalid for a faulty one, which is never just false."""
        return [problem for part in self.parts if (problem := part.failure(scope))]

    def failed_checks(self, scope: Scope) -> list[Problem]:
        """Like `failures`, but a part also fails if a mod didn't save the field that it needs."""
        problems: list[Problem] = []
        for part in self.parts:
            try:
                problems += filter(None, [part.failure(scope)])
            except strict.NotSaved as error:
                problems += error.problems
        return problems

    def shape_problems(self, scope: Scope, optional: Container[str]) -> list[Problem]:
        return [problem for part in self.parts for problem in part.shape_problems(scope, optional)]


def parse_condition(node: Node, language: Language) -> Condition:
    return Condition(tuple(_parts(node, language)))


def _parts(node: Node, language: Language) -> list[_Truth | _ExpectedField]:
    if isinstance(node, Seq) and node.items:
        groups = each(lambda item: _parts(item, language), node.items)
        return [part for group in groups for part in group]
    if isinstance(node, Map) and node.entries:
        return [
            part
            for key, expected in node.entries.items()
            for part in _expected(_subject(key, node), (), expected, node.key_span(key))
        ]
    if isinstance(node, Scalar) and node.value is not None and node.text.strip():
        expression = _expression(node)
        if problems := list(never_decides(expression, language)):
            raise Invalid.of(problems)
        return [_Truth(expression)]
    raise _empty(node.span)


def _empty(span: Span) -> Invalid:
    return Invalid("this condition is empty, so it checks nothing", "write one: diag.day", span)


def _expression(node: Scalar) -> Expression:
    if "{{" in node.text:
        raise Invalid(
            "a condition is already an expression, so it takes no {{ }}",
            "write the var's name bare: count(npc=boss) == 1",
            narrow(node.span, "{{"),
        )
    cut = Invalid(
        "YAML reads from # on as a comment, which cuts this condition short",
        "put the whole condition in double quotes, or the comment on a line of its own",
        narrow(replace(node.span, length=len(node.span.text)), "#"),
    )
    try:
        expression = parse_expression(node.text, node.span)
    except Invalid:
        if node.comment and _parses(f"{node.text} {node.comment}", node.span):
            raise cut from None
        raise
    if _CONTINUES.match(node.comment) and _parses(f"{node.text} {node.comment}", node.span):
        raise cut
    return expression


def _parses(source: str, span: Span) -> bool:
    with suppress(Invalid):
        return bool(parse_expression(source, span))
    return False


def _subject(key: str, owner: Map) -> Expression:
    span = owner.key_span(key)
    if not _parses(key, span):
        raise Invalid('YAML reads ": " in this condition as the start of a mapping', QUOTE_IT, span)
    subject = parse_expression(key, span)
    if is_constant(subject.tree, frozenset(FUNCTIONS)):
        raise Invalid(f"{key} is constant, so it checks nothing", "name a read or a var", span)
    return subject


def _expected(
    subject: Expression, path: tuple[str, ...], node: Node, span: Span
) -> Iterator[_ExpectedField]:
    if isinstance(node, Map) and node.entries:
        for key, child in node.entries.items():
            yield from _expected(subject, (*path, key), child, node.key_span(key))
    elif isinstance(node, Map) or (
        isinstance(node, Scalar) and node.value is None and not node.text
    ):
        raise Invalid("nothing is expected here, so it checks nothing", "give a value", span)
    else:
        yield _ExpectedField(subject, path, with_templates(node), span)


CONDITION = Parsed(
    value_of,
    "a condition, a list of conditions, or expected fields",
    {"type": ["string", "array", "object"], "minLength": 1, "minItems": 1, "minProperties": 1},
)
Conditions = Annotated[Condition, CONDITION]
