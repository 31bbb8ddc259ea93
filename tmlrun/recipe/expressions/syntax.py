"""This module parses an expression, and refuses whatever is not on the allow-list."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from jinja2 import Environment, TemplateSyntaxError
from jinja2 import nodes as j
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

from tmlrun.problems import Span, suggest
from tmlrun.recipe import limits
from tmlrun.recipe.expressions.functions import FILTERS, PRESENCE_TESTS, TESTS
from tmlrun.recipe.nodes import Invalid, narrow_span
from tmlrun.values import format_value

_ENVIRONMENT = Environment(keep_trailing_newline=True)
QUOTED = r"""(?s:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
COMPARISONS = {"eq": "==", "ne": "!=", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<="}
COMPARISONS |= {"in": "in", "notin": "not in"}
"""This gives the sign of each comparison by Jinja's name for it, such as `<=` for `lteq`."""
_LITERAL_NODES = j.Const | j.List | j.Tuple | j.Dict | j.Pair | j.Keyword
_LOOKUP_NODES = j.Name | j.Getattr | j.Getitem | j.Slice
_OPERATOR_NODES = j.BinExpr | j.UnaryExpr | j.Concat | j.Compare | j.Operand | j.CondExpr
CallNode = j.Call | j.Filter | j.Test
# Jinja allows no new kinds of node, so two that its parser never makes stand for `where`'s row.
_ImpliedRow, WrittenRow = j.ContextReference, j.DerivedContextReference
RowNode = j.ContextReference | j.DerivedContextReference

# These habits from other languages explain a syntax error. The first that matches is used.
_HABITS = [
    (r"(?<=[\[,(]) *~", "in an expression, a coordinate from the spawn needs quotes: '~10'"),
    (r"\b(contains|startswith|endswith)\b", "search with `in`: 'text' in chat"),
    (r"where\([^()]*\w=(?!=)[^()]*,[^()=]*[<>=!]=? ", "put comparisons before `field=value`"),
    (r"&&", "write `and`"),
    (r"\|\|", "write `or`"),
    (r"!(?!=)", "write `not`"),
    (r"===|!==|<>|=>|=<", "compare with ==, !=, <, <=, > or >="),
    (r"[‘’“”]", "use straight quotes: ' or \""),
    (r"[\uff01-\uff5e]", "this is a full-width character; type the ordinary one"),
    (r"\b(AND|OR|NOT)\b", "write it in lower case"),
    (r"(?<![=!<>])=(?!=)(?![^()]*\))", "compare with =="),
]
# Recipes lack these filters and tests, which Jinja or Python users may try.
_ADVICE_FOR_UNKNOWN = {
    **dict.fromkeys(["select", "selectattr", "rejectattr"], "write `rows | where(field > value)`"),
    **dict.fromkeys(["default", "d"], "write `x if x is defined else other`"),
    **dict.fromkeys(["true", "false", "eq", "equalto"], "compare with =="),
    "empty": "write `… | length == 0`",
    "len": "write `… | length`",
    "null": "write `is none`",
}


@dataclass(frozen=True, slots=True)
class Expression:
    source: str
    tree: j.Expr
    span: Span


class _ParseError(Exception):
    """This error has no span, as parses are cached by their text. `culprit` is what to point at."""

    def __init__(self, message: str, advice: str = "", culprit: str = "") -> None:
        self.message, self.advice, self.culprit = message, advice, culprit


def parse_expression(source: str, span: Span) -> Expression:
    """Parses the whole text as one expression. Raises Invalid if it is malformed or not allowed."""
    source = source.strip()
    if not source:
        raise Invalid("this expression is empty", "write one, such as a var's name", span)
    try:
        return Expression(source, _parse_tree(source), narrow_span(span, source))
    except _ParseError as error:
        raise Invalid(error.message, error.advice, narrow_span(span, error.culprit)) from None


@lru_cache(maxsize=1024)
def _parse_tree(source: str) -> j.Expr:
    """Parses the text with Jinja, and checks the tree against the allow-list and the limits."""
    if len(source.encode()) > limits.EXPRESSION_BYTES:
        message = f"this expression is over the limit of {limits.EXPRESSION_BYTES // 1024} KB"
        advice = "split it into a list of conditions, or keep parts in vars with `set`"
        raise _ParseError(message, advice)
    try:
        with warnings.catch_warnings():
            # Python warns of an escape such as \d, which then stays as it is written.
            warnings.simplefilter("ignore", DeprecationWarning)
            parser = Parser(_ENVIRONMENT, source, state="variable")
            tree = parser.parse_expression()
        # Jinja stops where it can't go on, and so would read `day = false` as `day`.
        if not parser.stream.eos:
            raise _syntax_error(source, f"unexpected {format_value(parser.stream.current.value)}")
    except TemplateSyntaxError as error:
        complaint = re.sub(r" at \d+$", "", error.message or "")
        ends_early = "end of template" in complaint or "end of print" in complaint
        raise _syntax_error(source, "it ends too early" if ends_early else complaint) from None
    except (SyntaxError, ValueError):
        raise _syntax_error(source, "a number in it is malformed") from None
    except RecursionError:
        raise _too_deep_error() from None
    _check_allow_list_and_depth(tree, 0)
    if re.search(r"''\s*''", re.sub(QUOTED, "''", source)):
        # Jinja joins them, so `name not in ['a' 'b']` would hold for both.
        raise _ParseError("two texts stand side by side", "put a comma between them, or ~ to join")
    _mark_rows(tree)
    return tree


def row_conditions(node: j.Node) -> list[j.Expr]:
    """Returns the conditions that a `where` asks of each row. Any other node has none."""
    return node.args if isinstance(node, j.Filter) and node.name == "where" else []


def uses_row(node: j.Node) -> bool:
    """Returns whether the node's value depends on the row of a `where` around it."""
    own = row_conditions(node)
    parts = (part for part in children(node) if not any(part is each for each in own))
    return isinstance(node, RowNode) or any(map(uses_row, parts))


def logical_operands(node: j.Node) -> list[j.Node]:
    """Returns the parts of a condition that `and`, `or` and `not` combine."""
    if isinstance(node, j.And | j.Or | j.Not):
        return [part for child in children(node) for part in logical_operands(child)]
    return [node]


def _mark_rows(node: j.Node) -> None:
    """Rewrites each condition of a `where` so that its leading names are fields of the row."""
    for child in children(node):
        _mark_rows(child)
    conditions = row_conditions(node)
    for index, condition in enumerate(conditions):
        conditions[index] = _lead_with_field(_RowNames().visit(condition))
        for part in logical_operands(conditions[index]):
            if not uses_row(part):
                advice = "start with the field, as in `life < 10`, or write row.life"
                raise _ParseError(f"{unparse(part)} asks nothing of the row", advice)


class _RowNames(NodeTransformer):
    def visit_Name(self, node: j.Name) -> j.Node:
        return WrittenRow() if node.name == "row" else node


def _lead_with_field(node: Any) -> Any:
    """Returns a condition in which the name that each comparison starts with is the row's field."""
    match node:
        case j.Name():
            return j.Getattr(_ImpliedRow(), node.name, "load")
        case j.And() | j.Or():
            node.left, node.right = _lead_with_field(node.left), _lead_with_field(node.right)
        case j.BinExpr():
            node.left = _lead_with_field(node.left)
        case j.Compare():
            node.expr = _lead_with_field(node.expr)
        case j.Getattr() | j.Getitem() | j.Filter() | j.Test() | j.UnaryExpr():
            node.node = _lead_with_field(node.node)
    return node


def _syntax_error(source: str, complaint: str) -> _ParseError:
    """Returns a syntax error, with advice for any habit from another language in the text."""
    message = f"this is not a whole expression: {complaint}"
    outside_quotes = re.sub(QUOTED, "''", source)
    for pattern, advice in _HABITS:
        if found := re.search(pattern, outside_quotes):
            return _ParseError(message, advice, found[0])
    return _ParseError(message, "check its quotes, brackets and operators")


def _too_deep_error() -> _ParseError:
    message = f"this expression is nested deeper than the limit of {limits.NESTING}"
    return _ParseError(message, "keep parts of it in vars with `set`")


def _check_allow_list_and_depth(node: j.Node, depth: int) -> None:
    if depth > limits.NESTING:
        raise _too_deep_error()
    unpacks = isinstance(node, CallNode) and (node.dyn_args or node.dyn_kwargs)
    if unpacks or not isinstance(node, _LITERAL_NODES | _LOOKUP_NODES | _OPERATOR_NODES | CallNode):
        raise _ParseError("recipes don't have this kind of expression")
    if isinstance(node, j.Tuple) and any(isinstance(item, j.Slice) for item in node.items):
        raise _ParseError("[ ] takes one index or one slice", "write rows[1:3][0]")
    if isinstance(node, j.Filter | j.Test):
        what, known = ("filter", FILTERS) if isinstance(node, j.Filter) else ("test", TESTS)
        if node.name not in known:
            advice = _ADVICE_FOR_UNKNOWN.get(node.name) or suggest(node.name, known, list_up_to=40)
            raise _ParseError(f'there is no {what} "{node.name}"', advice, node.name)
    if isinstance(node, j.Const) and not _fits_in_json(node.value):
        raise _ParseError("this value is too large, or is half a character")
    if isinstance(node, CallNode) and len(arguments_of(node)[1]) < len(node.kwargs):
        raise _ParseError("an argument is given twice", "keep one")
    for child in children(node):
        # Jinja wraps keyword arguments, pairs and operands in helpers, which nobody writes.
        _check_allow_list_and_depth(child, depth if isinstance(child, j.Helper) else depth + 1)


def _fits_in_json(value: object) -> bool:
    """Returns false for a number that is too large, and for text with a lone surrogate."""
    if isinstance(value, str):
        return not re.search("[\ud800-\udfff]", value)
    return not isinstance(value, int | float) or abs(value) < limits.LARGEST


def children(node: j.Node) -> list[j.Node]:
    """Returns the direct parts of a node. `a and b and c` has three, however Jinja nests them."""
    if not isinstance(node, j.And | j.Or):
        return list(node.iter_child_nodes())
    operands: list[j.Node] = []
    chain: j.Node = node
    while isinstance(chain, j.And | j.Or) and type(chain) is type(node):
        operands.append(chain.right)
        chain = chain.left
    return [chain, *reversed(operands)]


def walk(node: j.Node) -> Iterator[j.Node]:
    pending = [node]
    while pending:
        yield (part := pending.pop())
        pending += children(part)


def names_in(node: j.Node) -> set[str]:
    """Returns the names of the vars, reads and functions that the tree uses."""
    return {part.name for part in walk(node) if isinstance(part, j.Name)}


def presence_subject(node: j.Node) -> j.Node | None:
    """Returns `x` if the node is `x is defined` or `x is undefined`, and otherwise None."""
    return node.node if isinstance(node, j.Test) and node.name in PRESENCE_TESTS else None


def arguments_of(node: CallNode) -> tuple[list[j.Expr], dict[str, j.Expr]]:
    return node.args, {each.key: each.value for each in node.kwargs if isinstance(each, j.Keyword)}


def unparse(node: j.Node | None) -> str:
    """Returns the node as source text, to label its value in a failure."""
    match node:
        case None:
            return ""
        case j.Name():
            return node.name
        case j.Const():
            return repr(node.value) if isinstance(node.value, str) else format_value(node.value)
        case j.ContextReference() | j.DerivedContextReference():
            return "row"
        case j.Getattr(node=j.ContextReference()):
            return node.attr
        case j.Getattr():
            return f"{_unparse_operand(node.node)}.{node.attr}"
        case j.Getitem():
            return f"{_unparse_operand(node.node)}[{unparse(node.arg)}]"
        case j.Call():
            return f"{_unparse_operand(node.node)}({_unparse_arguments(node)})"
        case j.Filter() | j.Test():
            joint = "|" if isinstance(node, j.Filter) else "is"
            chained = isinstance(node.node, j.Filter)
            subject = unparse(node.node) if chained else _unparse_operand(node.node)
            arguments = _unparse_arguments(node)
            return f"{subject} {joint} {node.name}" + (f"({arguments})" if arguments else "")
    return _unparse_operation(node)


def _unparse_operation(node: j.Node) -> str:
    match node:
        case j.Slice():
            return ":".join(map(unparse, (node.start, node.stop, node.step))).removesuffix(":")
        case j.BinExpr() | j.Concat():
            operator = getattr(node, "operator", "~")
            return f" {operator} ".join(_unparse_operand(part) for part in children(node))
        case j.UnaryExpr():
            operator = "not " if node.operator == "not" else node.operator
            return operator + _unparse_operand(node.node)
        case j.Compare():
            rest = (f" {COMPARISONS[each.op]} {unparse(each.expr)}" for each in node.ops)
            return unparse(node.expr) + "".join(rest)
        case j.CondExpr():
            return f"{unparse(node.expr1)} if {unparse(node.test)} else {unparse(node.expr2)}"
        case j.Pair():
            return f"{unparse(node.key)}: {unparse(node.value)}"
    inside = ", ".join(unparse(part) for part in children(node))
    return f"{{{inside}}}" if isinstance(node, j.Dict) else f"[{inside}]"


def _unparse_operand(node: j.Node | None) -> str:
    """Returns the node as source text, in parentheses if it has an operator of its own."""
    loose = j.BinExpr | j.Concat | j.Compare | j.CondExpr | j.Filter | j.Test | j.Not
    return f"({unparse(node)})" if isinstance(node, loose) else unparse(node)


def _unparse_arguments(node: CallNode) -> str:
    positional, named = arguments_of(node)
    keywords = (f"{name}={unparse(value)}" for name, value in named.items())
    return ", ".join([*map(unparse, positional), *keywords])
