"""This module finds an expression's mistakes, and what it will read, without a game."""

from collections.abc import Iterator
from contextlib import suppress

from jinja2 import nodes as j

from tmlrun.problems import Problem, suggest
from tmlrun.recipe.expressions import evaluate, syntax
from tmlrun.recipe.expressions.evaluate import Evaluation, ReadCall, Scope
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS, require_enough_trials
from tmlrun.recipe.expressions.syntax import CallNode, Expression
from tmlrun.recipe.nodes import Invalid, NotYetKnown, narrow_span, with_default_span
from tmlrun.recipe.step import Language, Read

_MOST_PROBLEMS_PER_EXPRESSION = 10

PlannedRead = tuple[type[Read], Read | None, str | None]
"""This is a read's class, the read itself if its arguments are known, and the side it names."""


def optional_names(expression: Expression) -> set[str]:
    """Returns the vars that the expression asks about with `is defined`, which may be absent."""
    if "defined" not in expression.source:
        return set()
    subjects = map(syntax.presence_subject, syntax.walk(expression.tree))
    return {subject.name for subject in subjects if isinstance(subject, j.Name)}


def analyze_expression(
    expression: Expression, scope: Scope, *, use_values: bool
) -> tuple[list[Problem], list[PlannedRead]]:
    """Returns the expression's wrong names and arguments, and the reads that it will make.

    Without `use_values`, only the names of the vars are relied on, and not what they hold now.
    """
    problems: list[Problem] = []
    reads = []
    evaluation = Evaluation(expression, scope)
    pending: list[j.Node] = [expression.tree]
    while pending and len(problems) < _MOST_PROBLEMS_PER_EXPRESSION:
        node = pending.pop()
        try:
            if call := evaluate.match_read(node, scope.language):
                pending += _argument_nodes(call)
                reads.append(_plan_read(call, evaluation, use_values))
            else:
                parts = syntax.children(node)
                pending += reversed(parts[1:] if isinstance(node, j.Call) else parts)
                _check_name_and_arguments(node, scope)
                if use_values:
                    _check_rate_is_trials(node, evaluation)
        except Invalid as error:
            culprit = syntax.unparse(node.node if isinstance(node, j.Call) else node)
            problems += with_default_span(error.problems, narrow_span(expression.span, culprit))
    return problems, reads


def _argument_nodes(call: ReadCall) -> list[j.Expr]:
    """Returns the expressions for a read's side and arguments."""
    return list(filter(None, [call.side, *call.positional, *call.named.values()]))


def _plan_read(call: ReadCall, evaluation: Evaluation, use_values: bool) -> PlannedRead:
    """Evaluates a read's side and arguments as far as they are known before the run."""
    read = side = None
    names = {name for node in _argument_nodes(call) for name in syntax.names_in(node)}
    names -= set(evaluate.reserved_names(evaluation.scope.language))
    # An unknown name among the arguments is reported once, when that node is visited.
    if all(use_values and name in evaluation.scope.variables for name in names):
        with suppress(NotYetKnown):
            side = evaluation.evaluate_side(call)
        with suppress(NotYetKnown):
            read = evaluation.build_read(call)
    return call.kind, read, side


def _check_name_and_arguments(node: j.Node, scope: Scope) -> None:
    """Raises Invalid if the node is an unknown var or function, or a call with wrong arguments."""
    if isinstance(node, j.Name) and node.name not in scope.variables:
        raise evaluate.unknown_name_error(node.name, scope)
    if isinstance(node, j.Call) and isinstance(node.node, j.Name):
        name, callable_names = node.node.name, [*scope.language.reads, *FUNCTIONS]
        # `resolve_function` has better advice for a filter that is called like a function.
        if name not in (*FUNCTIONS, *FILTERS, "len"):
            raise Invalid(f'there is no read or function "{name}"', suggest(name, callable_names))
    if isinstance(node, CallNode):
        evaluate.resolve_function(node)


def _check_rate_is_trials(node: j.Node, evaluation: Evaluation) -> None:
    """Raises Invalid if the node is a call of `rate_is` whose trials are known to be too few."""
    match node:
        case j.Call(node=j.Name(name="rate_is"), args=[_, trials, chance]):
            try:
                known = evaluation.evaluate_node(trials), evaluation.evaluate_node(chance)
            except (NotYetKnown, Invalid):
                return
            require_enough_trials(*known)


def is_constant(node: j.Node) -> bool:
    """Returns whether the tree uses no var and no read."""
    return syntax.names_in(node) <= FUNCTIONS.keys()


def find_useless_operands(condition: Expression, language: Language) -> Iterator[Problem]:
    """Yields a problem for each part of a condition that is constant, or is never true or false."""
    for text, node in {
        syntax.unparse(node): node for node in _logical_operands(condition.tree)
    }.items():
        span = narrow_span(condition.span, text)
        if is_constant(node) or _has_fixed_outcome(node, language):
            advice = _advice_for_constant(node)
            yield Problem(f"{text} is constant, so it checks nothing", advice, span)
        elif _is_never_boolean(node, language):
            yield Problem(f"{text} is not true or false", evaluate.ADVICE_TO_COMPARE, span)


def _advice_for_constant(node: j.Node) -> str:
    """Returns the advice for a part of a condition whose value never changes."""
    if syntax.presence_subject(node):
        return "only a var, a field or an item can be undefined; for rows, ask `… | length > 0`"
    if isinstance(node, j.Const) and isinstance(node.value, str):
        return "text is not a condition; compare something with it, or drop the inner quotes"
    return "compare a read or a var with something; to leave a step out, comment it out"


def _logical_operands(node: j.Node) -> Iterator[j.Node]:
    """Yields the parts of a condition that `and`, `or`, `not` and `if` combine."""
    if isinstance(node, j.CondExpr):
        yield from _logical_operands(node.expr1 if node.expr1 == node.expr2 else node.test)
    elif isinstance(node, j.And | j.Or | j.Not):
        for child in syntax.children(node):
            yield from _logical_operands(child)
    else:
        yield node


def _has_fixed_outcome(node: j.Node, language: Language) -> bool:
    """Returns whether the node compares a value with itself, or asks if a read is defined."""
    if subject := syntax.presence_subject(node):
        # A read that finds nothing is still defined, and so is what a filter gives.
        with suppress(Invalid):
            can_be_missing = isinstance(subject, j.Name | j.Getattr | j.Getitem)
            return not can_be_missing or bool(evaluate.match_read(subject, language))
    return isinstance(node, j.Compare) and all(each.expr == node.expr for each in node.ops)


def _is_never_boolean(node: j.Node, language: Language) -> bool:
    """Returns whether the node's value can't be true or false, whatever the game answers."""
    with suppress(Invalid):
        if call := evaluate.match_read(node, language):
            return not call.kind.is_condition
    if isinstance(node, j.Filter):
        return node.name not in ("one", "first", "last")
    return isinstance(node, j.BinExpr | j.UnaryExpr | j.Concat | j.List | j.Tuple | j.Dict)
