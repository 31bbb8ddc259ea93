"""Evaluates a parsed expression against vars and the game."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from jinja2 import nodes as j

from tmlrun.problems import suggest
from tmlrun.recipe.expressions import strict
from tmlrun.recipe.expressions.binomial import rate_is
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS, PRESENCE_TESTS, TESTS, Function
from tmlrun.recipe.expressions.syntax import (
    COMPARISONS,
    Expression,
    arguments_of,
    children,
    is_constant,
    unparse,
)
from tmlrun.recipe.nodes import Computed, Invalid, Map, NotYetKnown, narrow
from tmlrun.recipe.sizes import Effort, bounded
from tmlrun.recipe.step import OPTION_KEYS, Language, Read
from tmlrun.values import show

_COST_OF_A_RATE = 100_000


@dataclass(frozen=True, slots=True)
class Unknown:
    """The value of a var that only the run can tell."""

    shape: Any = None


UNKNOWN: Any = Unknown()


@dataclass(frozen=True, slots=True)
class Scope:
    language: Language
    variables: Mapping[str, Any]
    fetch: Callable[[Read, str | None], Any]
    effort: Effort = field(default_factory=Effort)


@dataclass(frozen=True, slots=True)
class ReadCall:
    kind: type[Read]
    side: j.Expr | None
    positional: list[j.Expr]
    named: dict[str, j.Expr]


def match_read(node: j.Node, language: Language) -> ReadCall | None:
    """Recognises `diag`, `count(…)`, `server.diag` and `side('Name').count(…)`."""
    callee = node.node if isinstance(node, j.Call) else node
    arguments = arguments_of(node) if isinstance(node, j.Call) else ([], {})
    if isinstance(callee, j.Name) and callee.name in language.reads:
        return ReadCall(language.reads[callee.name], None, *arguments)
    if isinstance(callee, j.Getattr) and (side := _match_side(callee.node, language)):
        if callee.attr not in language.reads:
            raise Invalid(f'there is no read "{callee.attr}"', suggest(callee.attr, language.reads))
        return ReadCall(language.reads[callee.attr], side, *arguments)
    return None


def _match_side(node: j.Node, language: Language) -> j.Expr | None:
    match node:
        case j.Name() if node.name in language.sides:
            return j.Const(node.name)
        case j.Call(node=j.Name(name="side"), args=[name], kwargs=[]) if language.sides:
            return name
    return None


def reserved_names(language: Language) -> list[str]:
    sides = [*language.sides, "side"] if language.sides else []
    return [*language.reads, *sides, *FUNCTIONS]


def unknown_name(name: str, scope: Scope) -> Invalid:
    if name in reserved_names(scope.language):
        use = f"{name}(…)" if name in FUNCTIONS else "server.diag or side('Name').diag"
        return Invalid(f"`{name}` is not a value by itself", f"write {use}")
    known = [*scope.variables, *reserved_names(scope.language)]
    advice = suggest(name, [*known[-1000:], "none", "true", "false"], list_up_to=0)
    advice = "write none" if name.lower() in ("null", "nil") else advice
    if name in OPTION_KEYS and not advice:
        advice = f"the option `{name}` stands beside the step's key, lined up with it"
    listing = f"text needs quotes; the names here are {', '.join(known[:60])}"
    return strict.Missing(f'there is no var or read "{name}"', advice or listing)


class Evaluation:
    """One expression being evaluated. It keeps every value that was compared."""

    def __init__(self, expression: Expression, scope: Scope) -> None:
        self.expression = expression
        self.scope = scope
        self._compared: list[tuple[j.Node, Any]] = []

    def value(self) -> Any:
        return self._located(self.of)

    def truth(self) -> bool:
        return bool(self._located(self._truth))

    def compared(self) -> tuple[str, ...]:
        lines = (
            f"{unparse(node)} = {show(value)}"
            for node, value in self._compared
            if not is_constant(node)
        )
        return tuple(dict.fromkeys(lines))

    def _located(self, evaluate: Callable[[j.Node], Any]) -> Any:
        try:
            self.scope.effort.spend(len(self.expression.source))
            return evaluate(self.expression.tree)
        except Invalid as error:
            span, details = self.expression.span, self.compared()
            problems = [replace(p, span=p.span or span, details=details) for p in error.problems]
            raise type(error).of(problems) from None

    def of(self, node: j.Node) -> Any:
        if call := match_read(node, self.scope.language):
            return self.scope.fetch(self.read_of(call), self.side_of(call))
        match node:
            case j.Const():
                return node.value
            case j.Name():
                return self._variable(node.name)
            case j.Getattr():
                return strict.field_of(self.of(node.node), node.attr, unparse(node.node))
            case j.Getitem():
                item = strict.item_of(self.of(node.node), self.of(node.arg), unparse(node.node))
                return self.scope.effort.on(item) if isinstance(node.arg, j.Slice) else item
            case j.Compare():
                return self._comparison(node)
            case j.Call() | j.Filter() | j.Test():
                return self._call(node)
            case j.List() | j.Tuple() | j.Dict() | j.Concat() | j.Slice():
                return self._construction(node)
        return self._operation(node)

    def read_of(self, call: ReadCall) -> Read:
        kind, span = call.kind, self.expression.span
        arguments = dict(zip(kind.short, call.positional, strict=False))
        if len(arguments) < len(call.positional) or arguments.keys() & call.named.keys():
            raise Invalid(f"these arguments don't fit `{kind.key}`", f"write {kind.example}")
        given = Map(span)
        for name, node in (arguments | call.named).items():
            value = self._worked_on(node)
            where = narrow(span, value) if isinstance(value, str) else span
            given.entries[name], given.key_spans[name] = Computed(where, value), narrow(span, name)
        return kind.read(given)

    def side_of(self, call: ReadCall) -> str | None:
        return str(strict.of_kind("text", self.of(call.side), "`side`")) if call.side else None

    def _variable(self, name: str) -> Any:
        if name not in self.scope.variables:
            raise unknown_name(name, self.scope)
        if isinstance(self.scope.variables[name], Unknown):
            raise NotYetKnown
        return self.scope.variables[name]

    def _noted(self, node: j.Node) -> Any:
        value = self._worked_on(node)
        self._compared.append((node, value))
        return value

    def _worked_on(self, node: j.Node) -> Any:
        return self.scope.effort.on(self.of(node))

    def _truth(self, node: j.Node) -> bool:
        spelled_out = isinstance(node, j.Compare | j.And | j.Or | j.Not | j.Test)
        value = self.of(node) if spelled_out else self._noted(node)
        if not isinstance(value, bool):
            raise Invalid(
                f"{unparse(node)} is {strict.described(value)}, not true or false",
                "compare it with something, as in `… > 0` or `… | length > 0`",
            )
        return value

    def _comparison(self, node: j.Compare) -> bool:
        left = self._noted(node.expr)
        for operand in node.ops:
            right = self._noted(operand.expr)
            if not strict.compare(left, COMPARISONS[operand.op], right):
                return False
            left = right
        return True

    def _operation(self, node: j.Node) -> Any:
        match node:
            case j.And():
                return all(self._truth(operand) for operand in children(node))
            case j.Or():
                return any(self._truth(operand) for operand in children(node))
            case j.Not():
                return not self._truth(node.node)
            case j.UnaryExpr():
                return strict.calculate(0, node.operator, self.of(node.node))
            case j.BinExpr():
                left, right = self._noted(node.left), self._noted(node.right)
                return strict.calculate(left, node.operator, right)
            case j.CondExpr() if node.expr2 is not None:
                return self.of(node.expr1 if self._truth(node.test) else node.expr2)
        raise Invalid("this `if` has no `else`", "write `a if condition else b`")

    def _construction(self, node: j.Node) -> Any:
        match node:
            case j.Slice():
                ends = (node.start, node.stop, node.step)
                bounds = [end and strict.whole_number(self.of(end), "a slice") for end in ends]
                if bounds[2] == 0:
                    raise Invalid("a slice can't have a step of 0")
                return slice(*bounds)
            case j.Dict():
                keys = [strict.of_kind("text", self.of(pair.key), "a key") for pair in node.items]
                values = [self._worked_on(pair.value) for pair in node.items]
                if len(set(keys)) < len(keys):
                    raise Invalid("this mapping has a key twice", "keep one")
                return bounded(dict(zip(keys, values, strict=True)))
        items = [self._worked_on(child) for child in children(node)]
        if isinstance(node, j.Concat):
            return strict.joined_text(items)
        return bounded(items)

    def _call(self, node: j.Call | j.Filter | j.Test) -> Any:
        function = function_of(node)
        subject = []
        if not isinstance(node, j.Call) and node.node is not None:
            if isinstance(node, j.Test) and node.name in PRESENCE_TESTS:
                return self._is_defined(node.node) == (node.name == "defined")
            subject = [(self._noted if isinstance(node, j.Test) else self._worked_on)(node.node)]
        positional, named = arguments_of(node)
        result = function(
            *subject,
            *(self._noted(argument) for argument in positional),
            **{name: self._noted(argument) for name, argument in named.items()},
        )
        if function is rate_is:
            self.scope.effort.spend(_COST_OF_A_RATE)
        return self.scope.effort.on(result)

    def _is_defined(self, node: j.Node) -> bool:
        """Only a name, or a path of fields and items, may be missing: not what leads up to it."""
        path: list[j.Getattr | j.Getitem] = []
        while isinstance(node, j.Getattr | j.Getitem) and not match_read(node, self.scope.language):
            path.insert(0, node)
            node = node.node
        is_var = isinstance(node, j.Name) and not match_read(node, self.scope.language)
        if is_var and unparse(node) not in self.scope.variables:
            return False
        value = self.of(node)
        for part in path:
            key = part.attr if isinstance(part, j.Getattr) else self.of(part.arg)
            try:
                value = strict.item_of(value, key, unparse(part.node))
            except strict.Missing:
                return False
        self._compared.append((path[-1] if path else node, value))
        return True


def function_of(node: j.Call | j.Filter | j.Test) -> Function:
    """The function that the node calls, if its arguments fit."""
    if isinstance(node, j.Call):
        name = unparse(node.node)
        if name not in FUNCTIONS:
            filtered = f"write `… | {name.rpartition('.')[2]}`"
            advice = filtered if name.rpartition(".")[2] in FILTERS else ""
            advice = "write `… | length`" if name == "len" else advice
            raise Invalid(f"`{name}` is not a function", advice or "recipes have no methods")
        function, subject = FUNCTIONS[name], []
    else:
        name = node.name
        function, subject = (FILTERS if isinstance(node, j.Filter) else TESTS)[name], [None]
    positional, named = arguments_of(node)
    try:
        _signature(function).bind(*subject, *positional, **named)
    except TypeError:
        usage = usage_of(name, function, piped=bool(subject))
        raise Invalid(f"these arguments don't fit `{name}`", f"write {usage}") from None
    return function


_signature = cache(inspect.signature)


def usage_of(name: str, function: Function, *, piped: bool) -> str:
    parameters = list(_signature(function).parameters.values())[piped:]
    listed = ", ".join(
        {each.KEYWORD_ONLY.name: f"{each.name}=…", each.VAR_KEYWORD.name: "field=…"}.get(
            each.kind.name, each.name
        )
        for each in parameters
    )
    return f"{name}({listed})" if listed else name
