"""Parses an expression and refuses whatever is not on the allow-list."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from jinja2 import Environment, TemplateSyntaxError
from jinja2 import nodes as j
from jinja2.parser import Parser

from tmlrun.problems import Span, suggest
from tmlrun.recipe import limits
from tmlrun.recipe.expressions.functions import FILTERS, TESTS
from tmlrun.recipe.nodes import Invalid, narrow
from tmlrun.values import show

ENVIRONMENT = Environment(keep_trailing_newline=True)
QUOTED = r"""(?s:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
COMPARISONS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "lteq": "<=",
    "gt": ">",
    "gteq": ">=",
    "in": "in",
    "notin": "not in",
}
_ALLOWED = (
    *(j.Const, j.Name, j.List, j.Tuple, j.Dict, j.Pair, j.Keyword, j.Getattr, j.Getitem, j.Slice),
    *(j.BinExpr, j.UnaryExpr, j.Concat, j.Compare, j.Operand, j.CondExpr, j.Call, j.Filter, j.Test),
)
_HABITS = [
    (r"(?<=[\[,(]) *~", "in an expression, a coordinate from the spawn needs quotes: '~10'"),
    (r"\b(contains|startswith|endswith)\b", "search with `in`: 'text' in chat"),
    (r"&&", "write `and`"),
    (r"\|\|", "write `or`"),
    (r"!(?!=)", "write `not`"),
    (r"===|!==|<>|=>|=<", "compare with ==, !=, <, <=, > or >="),
    (r"[‘’“”]", "use straight quotes: ' or \""),
    (r"[\uff01-\uff5e]", "this is a full-width character; type the ordinary one"),
    (r"\b(AND|OR|NOT)\b", "write it in lower case"),
    (r"(?<![=!<>])=(?!=)(?![^()]*\))", "compare with =="),
]

_INSTEAD = {
    **dict.fromkeys(["select", "selectattr", "rejectattr"], "write `rows | where(field=value)`"),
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


class _Unparsable(Exception):
    def __init__(self, message: str, advice: str = "", culprit: str = "") -> None:
        self.message, self.advice, self.culprit = message, advice, culprit


def parse_expression(source: str, span: Span) -> Expression:
    source = source.strip()
    if not source:
        raise Invalid("this expression is empty", "write one, such as a var's name", span)
    try:
        return Expression(source, _parse(source), narrow(span, source))
    except _Unparsable as error:
        raise Invalid(error.message, error.advice, narrow(span, error.culprit)) from None


@lru_cache(maxsize=1024)
def _parse(source: str) -> j.Expr:
    if len(source.encode()) > limits.EXPRESSION_BYTES:
        raise _Unparsable(
            f"this expression is over the limit of {limits.EXPRESSION_BYTES // 1024} KB",
            "split it into a list of conditions, or keep parts in vars with `set`",
        )
    try:
        with warnings.catch_warnings():
            # Python warns of an escape such as \d, which then stays as it is written.
            warnings.simplefilter("ignore", DeprecationWarning)
            parser = Parser(ENVIRONMENT, source, state="variable")
            tree = parser.parse_expression()
        if not parser.stream.eos:
            raise _syntax_error(source, f"unexpected {show(parser.stream.current.value)}")
    except TemplateSyntaxError as error:
        complaint = re.sub(r" at \d+$", "", error.message or "")
        ends_early = "end of template" in complaint or "end of print" in complaint
        raise _syntax_error(source, "it ends too early" if ends_early else complaint) from None
    except (SyntaxError, ValueError):
        raise _syntax_error(source, "a number in it is malformed") from None
    except RecursionError:
        raise _too_deep() from None
    _allow(tree, 0)
    if re.search(r"''\s*''", _without_text(source)):
        # Jinja joins them, so `name not in ['a' 'b']` would hold for both.
        raise _Unparsable("two texts stand side by side", "put a comma between them, or ~ to join")
    return tree


def _syntax_error(source: str, complaint: str) -> _Unparsable:
    message = f"this is not a whole expression: {complaint}"
    outside_quotes = _without_text(source)
    for pattern, advice in _HABITS:
        if found := re.search(pattern, outside_quotes):
            return _Unparsable(message, advice, found[0])
    return _Unparsable(message, "check its quotes, brackets and operators")


def _without_text(source: str) -> str:
    return re.sub(QUOTED, "''", source)


def _too_deep() -> _Unparsable:
    return _Unparsable(
        f"this expression is nested deeper than the limit of {limits.NESTING}",
        "keep parts of it in vars with `set`",
    )


def _allow(node: j.Node, depth: int) -> None:
    if depth > limits.NESTING:
        raise _too_deep()
    if not isinstance(node, _ALLOWED) or _unpacks(node):
        raise _Unparsable("recipes don't have this kind of expression")
    if isinstance(node, j.Tuple) and any(isinstance(item, j.Slice) for item in node.items):
        raise _Unparsable("[ ] takes one index or one slice", "write rows[1:3][0]")
    if isinstance(node, j.Filter | j.Test):
        what, known = ("filter", FILTERS) if isinstance(node, j.Filter) else ("test", TESTS)
        if node.name not in known:
            advice = _INSTEAD.get(node.name) or suggest(node.name, known, list_up_to=40)
            raise _Unparsable(f'there is no {what} "{node.name}"', advice, node.name)
    if isinstance(node, j.Const) and not _is_storable(node.value):
        raise _Unparsable("this value is too large, or is half a character")
    keywords = [keyword.key for keyword in getattr(node, "kwargs", ())]
    if len(set(keywords)) < len(keywords):
        raise _Unparsable("an argument is given twice", "keep one")
    for child in children(node):
        _allow(child, depth + (not isinstance(child, j.Helper)))


def _unpacks(node: j.Node) -> bool:
    return bool(getattr(node, "dyn_args", None) or getattr(node, "dyn_kwargs", None))


def _is_storable(value: object) -> bool:
    if isinstance(value, str):
        return not re.search("[\ud800-\udfff]", value)
    return not isinstance(value, int | float) or abs(value) < limits.LARGEST


def children(node: j.Node) -> list[j.Node]:
    """The parts of a node. `a and b and c` has three, however Jinja nests them."""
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


def is_constant(node: j.Node, functions: frozenset[str] = frozenset()) -> bool:
    return all(part.name in functions for part in walk(node) if isinstance(part, j.Name))


def unparse(node: j.Node | None) -> str:
    """The node as one would write it, to label its value in a failure."""
    match node:
        case None:
            return ""
        case j.Name():
            return node.name
        case j.Const():
            return repr(node.value) if isinstance(node.value, str) else show(node.value)
        case j.Getattr():
            return f"{_grouped(node.node)}.{node.attr}"
        case j.Getitem():
            return f"{_grouped(node.node)}[{unparse(node.arg)}]"
        case j.Call():
            return f"{_grouped(node.node)}({_arguments(node)})"
        case j.Filter() | j.Test():
            joint = "|" if isinstance(node, j.Filter) else "is"
            chained = isinstance(node.node, j.Filter)
            subject = unparse(node.node) if chained else _grouped(node.node)
            arguments = _arguments(node)
            return f"{subject} {joint} {node.name}" + (f"({arguments})" if arguments else "")
    return _unparse_operation(node)


def _unparse_operation(node: j.Node) -> str:
    match node:
        case j.Slice():
            return ":".join(map(unparse, (node.start, node.stop, node.step))).removesuffix(":")
        case j.BinExpr() | j.Concat():
            operator = getattr(node, "operator", "~")
            return f" {operator} ".join(_grouped(part) for part in children(node))
        case j.UnaryExpr():
            return ("not " if node.operator == "not" else node.operator) + _grouped(node.node)
        case j.Compare():
            rest = (f" {COMPARISONS[each.op]} {unparse(each.expr)}" for each in node.ops)
            return unparse(node.expr) + "".join(rest)
        case j.CondExpr():
            return f"{unparse(node.expr1)} if {unparse(node.test)} else {unparse(node.expr2)}"
        case j.Pair():
            return f"{unparse(node.key)}: {unparse(node.value)}"
    inside = ", ".join(unparse(part) for part in children(node))
    return f"{{{inside}}}" if isinstance(node, j.Dict) else f"[{inside}]"


def _grouped(node: j.Node | None) -> str:
    loose = j.BinExpr | j.Concat | j.Compare | j.CondExpr | j.Filter | j.Test | j.Not
    return f"({unparse(node)})" if isinstance(node, loose) else unparse(node)


def _arguments(node: j.Call | j.Filter | j.Test) -> str:
    named = (f"{keyword.key}={unparse(keyword.value)}" for keyword in _keywords(node))
    return ", ".join([*map(unparse, node.args), *named])


def _keywords(node: j.Call | j.Filter | j.Test) -> list[j.Keyword]:
    return [keyword for keyword in node.kwargs if isinstance(keyword, j.Keyword)]


def arguments_of(node: j.Call | j.Filter | j.Test) -> tuple[list[j.Expr], dict[str, j.Expr]]:
    return node.args, {keyword.key: keyword.value for keyword in _keywords(node)}
