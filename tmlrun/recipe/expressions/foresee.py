"""Finds what is wrong with an expression, and what it will read, without a game."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from jinja2 import nodes as j

from tmlrun.problems import Problem, suggest
from tmlrun.recipe.expressions.binomial import require_enough
from tmlrun.recipe.expressions.evaluate import (
    Evaluation,
    ReadCall,
    Scope,
    function_of,
    match_read,
    reserved_names,
    unknown_name,
)
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS, PRESENCE_TESTS
from tmlrun.recipe.expressions.syntax import Expression, children, is_constant, unparse, walk
from tmlrun.recipe.nodes import Invalid, NotYetKnown, narrow
from tmlrun.recipe.step import Language, Read

_PROBLEMS_IN_ONE = 10
_MAY_GIVE_TRUTH = ("one", "first", "last")


@dataclass
class Foreseen:
    problems: list[Problem] = field(default_factory=list)
    reads: list[tuple[type[Read], Read | None, str | None]] = field(default_factory=list)
    """Each read's kind, its arguments if they are known, and the side that it names."""


def optional_names(expression: Expression) -> set[str]:
    """The vars that it asks about with `is defined`, and so may lack."""
    if "defined" not in expression.source:
        return set()
    return {
        node.node.name
        for node in walk(expression.tree)
        if isinstance(node, j.Test)
        and node.name in PRESENCE_TESTS
        and isinstance(node.node, j.Name)
    }


def foresee(expression: Expression, scope: Scope, *, with_values: bool) -> Foreseen:
    """Without `with_values`, what the vars hold now says nothing of when it would run."""
    found = Foreseen()
    evaluation = Evaluation(expression, scope)
    pending: list[j.Node] = [expression.tree]
    while pending and len(found.problems) < _PROBLEMS_IN_ONE:
        node = pending.pop()
        try:
            if call := match_read(node, scope.language):
                pending += filter(None, [call.side, *call.positional, *call.named.values()])
                found.reads.append(_read(call, evaluation, with_values))
            else:
                parts = children(node)
                pending += reversed(parts[1:] if isinstance(node, j.Call) else parts)
                _check(node, scope)
                if with_values:
                    _check_trials(node, evaluation)
        except Invalid as error:
            culprit = node.node if isinstance(node, j.Call) else node
            span = narrow(expression.span, unparse(culprit))
            found.problems += [replace(each, span=each.span or span) for each in error.problems]
    return found


def _read(
    call: ReadCall, evaluation: Evaluation, with_values: bool
) -> tuple[type[Read], Read | None, str | None]:
    read = side = None
    arguments = filter(None, [call.side, *call.positional, *call.named.values()])
    names = {part.name for each in arguments for part in walk(each) if isinstance(part, j.Name)}
    names -= set(reserved_names(evaluation.scope.language))
    # An unknown name among the arguments is reported once, when its own turn comes.
    if all(with_values and name in evaluation.scope.variables for name in names):
        with suppress(NotYetKnown):
            side = evaluation.side_of(call)
        with suppress(NotYetKnown):
            read = evaluation.read_of(call)
    return call.kind, read, side


def _check(node: j.Node, scope: Scope) -> None:
    if isinstance(node, j.Name) and node.name not in scope.variables:
        raise unknown_name(node.name, scope)
    if isinstance(node, j.Call) and isinstance(node.node, j.Name):
        name, callable_names = node.node.name, [*scope.language.reads, *FUNCTIONS]
        if name not in (*FUNCTIONS, *FILTERS, "len"):
            raise Invalid(f'there is no read or function "{name}"', suggest(name, callable_names))
    if isinstance(node, j.Call | j.Filter | j.Test):
        function_of(node)


def _check_trials(node: j.Node, evaluation: Evaluation) -> None:
    """Too few trials are worth knowing of before they are run."""
    match node:
        case j.Call(node=j.Name(name="rate_is"), args=[_, trials, chance]):
            try:
                known = evaluation.of(trials), evaluation.of(chance)
            except (NotYetKnown, Invalid):
                return
            require_enough(*known)


def never_decides(expression: Expression, language: Language) -> Iterator[Problem]:
    """Parts of a condition that are not true or false, or are the same whatever the game does."""
    for text, node in {unparse(node): node for node in _operands(expression.tree)}.items():
        span = narrow(expression.span, text)
        if is_constant(node, frozenset(FUNCTIONS)) or _is_foregone(node, language):
            yield Problem(
                f"{text} is constant, so it checks nothing",
                _advice_for_constant(node),
                span,
            )
        elif _is_never_truth(node, language):
            yield Problem(
                f"{text} is not true or false",
                "compare it with something, as in `… > 0` or `… | length > 0`",
                span,
            )


def _advice_for_constant(node: j.Node) -> str:
    if isinstance(node, j.Test) and node.name in PRESENCE_TESTS:
        return "only a var, a field or an item can be undefined; for rows, ask `… | length > 0`"
    if isinstance(node, j.Const) and isinstance(node.value, str):
        return "text is not a condition; compare something with it, or drop the inner quotes"
    return "compare a read or a var, as in `diag.day`; to leave a step out, comment it out"


def _operands(node: j.Node) -> Iterator[j.Node]:
    if isinstance(node, j.CondExpr) and node.expr1 == node.expr2:
        yield from _operands(node.expr1)
    elif isinstance(node, j.CondExpr):
        yield from _operands(node.test)
    elif isinstance(node, j.And | j.Or | j.Not):
        for child in children(node):
            yield from _operands(child)
    else:
        yield node


def _is_foregone(node: j.Node, language: Language) -> bool:
    if isinstance(node, j.Test) and node.name in PRESENCE_TESTS and node.node:
        # A read that finds nothing is still defined, and so is what a filter gives.
        with suppress(Invalid):
            can_lack = isinstance(node.node, j.Name | j.Getattr | j.Getitem)
            return not can_lack or bool(match_read(node.node, language))
    return isinstance(node, j.Compare) and all(each.expr == node.expr for each in node.ops)


def _is_never_truth(node: j.Node, language: Language) -> bool:
    with suppress(Invalid):
        if call := match_read(node, language):
            return not call.kind.is_condition
    if isinstance(node, j.Filter):
        return node.name not in _MAY_GIVE_TRUTH
    return isinstance(node, j.BinExpr | j.UnaryExpr | j.Concat | j.List | j.Tuple | j.Dict)
