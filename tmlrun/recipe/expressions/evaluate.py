"""This module evaluates expressions against the vars and the game, bare or in `{{ … }}`.

A result is never evaluated again.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, overload

from jinja2 import nodes as j

from tmlrun.problems import suggest
from tmlrun.recipe import limits, nodes
from tmlrun.recipe.expressions import functions, strict, syntax
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS, TESTS, Function
from tmlrun.recipe.expressions.strict import require_integer
from tmlrun.recipe.expressions.syntax import QUOTED, CallNode, Expression, parse_expression
from tmlrun.recipe.fields import parse_each
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, NotYetKnown, Scalar, Seq
from tmlrun.recipe.step import OPTION_KEYS, Language, Read
from tmlrun.values import Rows, Unread, format_value

ADVICE_TO_COMPARE = "compare it with something, as in `… > 0` or `… | length > 0`"
_COST_OF_RATE_IS = 100_000
_UNDEFINED = object()

_OPENING = re.compile(r"\{[{%]")
_BRACE_OR_TEXT = re.compile(rf"{QUOTED}|[{{}}'\"]")


@dataclass(frozen=True, slots=True)
class Unknown:
    """An `Unknown` stands for a var's value that only the run can tell, perhaps with its shape."""

    shape: Any = None


UNKNOWN: Any = Unknown()


def defer_read(read: Read, side: str | None) -> NoReturn:
    """Raises NotYetKnown. It stands in for asking the game while no game is running."""
    raise NotYetKnown


@dataclass(frozen=True, slots=True)
class Scope:
    """A `Scope` is what an expression can use: the vars, and a function that asks the game."""

    language: Language
    variables: Mapping[str, Any]
    fetch: Callable[[Read, str | None], Any] = defer_read
    budget: limits.WorkBudget = field(default_factory=limits.WorkBudget)


@dataclass(frozen=True, slots=True)
class ReadCall:
    """A `ReadCall` is a read as an expression writes it, before its arguments are evaluated."""

    kind: type[Read]
    side: j.Expr | None
    positional: list[j.Expr]
    named: dict[str, j.Expr]

    def argument_nodes(self) -> list[j.Expr]:
        return list(filter(None, [self.side, *self.positional, *self.named.values()]))


def match_read(node: j.Node, language: Language, variables: Container[str]) -> ReadCall | None:
    """Returns the read that the node calls, as in `diag`, `count(…)` or `server.diag`, if any.

    A var hides a read only as a bare name, since a var has no arguments and no side.
    """
    if isinstance(node, j.Name) and node.name in variables and language.lets_var_hide(node.name):
        return None
    callee = node.node if isinstance(node, j.Call) else node
    arguments = syntax.arguments_of(node) if isinstance(node, j.Call) else ([], {})
    if isinstance(callee, j.Name) and callee.name in language.reads:
        return ReadCall(language.reads[callee.name], None, *arguments)
    if isinstance(callee, j.Getattr) and (side := _match_side(callee.node, language)):
        if callee.attr not in language.reads:
            raise Invalid(f'there is no read "{callee.attr}"', suggest(callee.attr, language.reads))
        return ReadCall(language.reads[callee.attr], side, *arguments)
    return None


def _match_side(node: j.Node, language: Language) -> j.Expr | None:
    """Returns the expression for the side's name, if the node is like `server` or `side('Ann')`."""
    match node:
        case j.Name() if node.name in language.sides:
            return j.Const(node.name)
        case j.Call(node=j.Name(name="side"), args=[name], kwargs=[]) if language.sides:
            return name
    return None


def reserved_names(language: Language) -> list[str]:
    """Returns the names of the reads, sides and functions."""
    sides = [*language.sides, "side"] if language.sides else []
    return [*language.reads, *sides, *FUNCTIONS]


def unknown_name_error(name: str, scope: Scope) -> Invalid:
    if name in reserved_names(scope.language):
        usage = f"{name}(…)" if name in FUNCTIONS else "server.diag or side('Name').diag"
        return Invalid(f"`{name}` is not a value by itself", f"write {usage}")
    known = [*scope.variables, *reserved_names(scope.language)]
    advice = suggest(name, [*known[-1000:], "none", "true", "false"], list_up_to=0)
    if name.lower() in ("null", "nil"):
        advice = "write none"
    elif name in OPTION_KEYS and not advice:
        advice = f"the option `{name}` stands beside the step's key, lined up with it"
    listing = f"text needs quotes; the names here are {', '.join(known[:60])}"
    return strict.Missing(f'there is no var or read "{name}"', advice or listing)


def resolve_function(node: CallNode) -> Function:
    """Returns the function, filter or test that the node calls. Raises if its arguments misfit."""
    if isinstance(node, j.Call):
        name, table, subject = syntax.unparse(node.node), FUNCTIONS, []
    else:
        name, table, subject = node.name, FILTERS if isinstance(node, j.Filter) else TESTS, [None]
    if name not in table:
        meant = "length" if name == "len" else name.rpartition(".")[2]
        advice = f"write `… | {meant}`" if meant in FILTERS else "recipes have no methods"
        raise Invalid(f"`{name}` is not a function", advice)
    positional, named = syntax.arguments_of(node)
    try:
        functions.signature_of(table[name]).bind(*subject, *positional, **named)
    except TypeError:
        usage = functions.format_usage(name, table[name], has_subject=bool(subject))
        raise Invalid(f"these arguments don't fit `{name}`", f"write {usage}") from None
    return table[name]


class Evaluation:
    """An `Evaluation` evaluates one expression, and records its operands to explain a failure."""

    def __init__(self, expression: Expression, scope: Scope) -> None:
        self.expression = expression
        self.scope = scope
        self._operands: list[tuple[j.Node, Any]] = []

    def value(self, *, as_condition: bool = False) -> Any:
        """Evaluates the whole expression. As a condition, it has to be true or false."""
        evaluate = self._evaluate_boolean if as_condition else self.evaluate_node
        try:
            self.scope.budget.spend(len(self.expression.source))
            return evaluate(self.expression.tree)
        except Invalid as error:
            span, details = self.expression.span, self.format_operands()
            problems = [replace(p, span=p.span or span, details=details) for p in error.problems]
            raise type(error).of(problems) from None

    def format_operands(self) -> tuple[str, ...]:
        """Returns a line `operand = value` for each evaluated operand that is not a constant."""
        lines = (
            f"{syntax.unparse(node)} = {format_value(value)}"
            for node, value in self._operands
            if syntax.names_in(node)
        )
        return tuple(dict.fromkeys(lines))

    def evaluate_node(self, node: j.Node) -> Any:
        if call := self._match_read(node):
            return self.scope.fetch(self.build_read(call), self.evaluate_side(call))
        match node:
            case j.Const():
                return node.value
            case j.Name():
                return self._get_variable(node.name)
            case j.ContextReference() | j.DerivedContextReference():
                # Only `check` comes to a row outside its `where`.
                raise NotYetKnown
            case j.Getattr() | j.Getitem():
                return self._follow_path(*self._split_path(node))
            case j.Compare():
                return self._evaluate_comparison(node)
            case j.Call() | j.Filter() | j.Test():
                return self._evaluate_call(node)
            case j.List() | j.Tuple() | j.Dict() | j.Concat() | j.Slice():
                return self._evaluate_compound(node)
        return self._evaluate_operator(node)

    def build_read(self, call: ReadCall) -> Read:
        """Evaluates a read's arguments and validates them, without asking the game."""
        kind, span = call.kind, self.expression.span
        arguments = dict(zip(kind.short, call.positional, strict=False))
        if len(arguments) < len(call.positional) or arguments.keys() & call.named.keys():
            raise Invalid(f"these arguments don't fit `{kind.key}`", f"write {kind.example}")
        given = Map(span)
        for name, node in (arguments | call.named).items():
            value = self._evaluate_and_charge_budget(node)
            value_span = nodes.narrow_span(span, value) if isinstance(value, str) else span
            given.add(name, Computed(value_span, value), nodes.narrow_span(span, name))
        return kind.read(given)

    def evaluate_side(self, call: ReadCall) -> str | None:
        return str(self._evaluate_text(call.side, "`side`")) if call.side else None

    def _match_read(self, node: j.Node) -> ReadCall | None:
        return match_read(node, self.scope.language, self.scope.variables)

    def _split_path(self, node: j.Node) -> tuple[j.Node, list[j.Getattr | j.Getitem]]:
        """Splits `a.b[0]` into `a` and the parts that lead on from it."""
        path: list[j.Getattr | j.Getitem] = []
        while isinstance(node, j.Getattr | j.Getitem) and not self._match_read(node):
            path.insert(0, node)
            node = node.node
        return node, path

    def _follow_path(
        self, root: j.Node, path: list[j.Getattr | j.Getitem], if_missing: Any = None
    ) -> Any:
        """Returns the value at the end of a path, or any `if_missing` for a part that is absent."""
        value, call = self.evaluate_node(root), self._match_read(root)
        keys: list[Any] = []
        for part in path:
            # What is missing inside a filter or an index is a mistake, and stays an error.
            key = part.attr if isinstance(part, j.Getattr) else self.evaluate_node(part.arg)
            keys.append(key)
            try:
                # Only a read can ask for more. A var holds the state of an earlier moment.
                if not (call and _is_given_on_request(value)) or isinstance(key, slice):
                    value = strict.get_item(value, key, syntax.unparse(part.node))
                if call and _is_given_on_request(value):
                    read = self.build_read(call).narrowed_to(tuple(keys))
                    value = self.scope.fetch(read, self.evaluate_side(call))
            except strict.Missing:
                if if_missing is None:
                    raise
                return if_missing
            if isinstance(key, slice):
                value, call = self.scope.budget.charge(value), None
        return value

    def _get_variable(self, name: str) -> Any:
        if name not in self.scope.variables:
            raise unknown_name_error(name, self.scope)
        if isinstance(self.scope.variables[name], Unknown):
            raise NotYetKnown
        return self.scope.variables[name]

    def _evaluate_text(self, node: j.Node, needed_by: str) -> Any:
        return strict.require_kind("text", self.evaluate_node(node), needed_by)

    def _evaluate_and_charge_budget(self, node: j.Node) -> Any:
        return self.scope.budget.charge(self.evaluate_node(node))

    def _evaluate_and_record(self, node: j.Node) -> Any:
        value = self._evaluate_and_charge_budget(node)
        self._operands.append((node, value))
        return value

    def _evaluate_boolean(self, node: j.Node) -> bool:
        records_its_operands = isinstance(node, j.Compare | j.And | j.Or | j.Not | j.Test)
        evaluate = self.evaluate_node if records_its_operands else self._evaluate_and_record
        value = evaluate(node)
        strict.require_read(value)
        if not isinstance(value, bool):
            message = f"{syntax.unparse(node)} is {strict.describe_value(value)}, not true or false"
            raise Invalid(message, ADVICE_TO_COMPARE)
        return value

    def _evaluate_comparison(self, node: j.Compare) -> bool:
        left = self._evaluate_and_record(node.expr)
        for operand in node.ops:
            right = self._evaluate_and_record(operand.expr)
            if not strict.compare(left, syntax.COMPARISONS[operand.op], right):
                return False
            left = right
        return True

    def _evaluate_operator(self, node: j.Node) -> Any:
        match node:
            case j.And():
                return all(self._evaluate_boolean(operand) for operand in syntax.children(node))
            case j.Or():
                return any(self._evaluate_boolean(operand) for operand in syntax.children(node))
            case j.Not():
                return not self._evaluate_boolean(node.node)
            case j.UnaryExpr():
                return strict.calculate(0, node.operator, self.evaluate_node(node.node))
            case j.BinExpr():
                left, right = map(self._evaluate_and_record, (node.left, node.right))
                return strict.calculate(left, node.operator, right)
            case j.CondExpr() if node.expr2 is not None:
                chosen = node.expr1 if self._evaluate_boolean(node.test) else node.expr2
                return self.evaluate_node(chosen)
        raise Invalid("this `if` has no `else`", "write `a if condition else b`")

    def _evaluate_compound(self, node: j.Node) -> Any:
        """Builds a slice, a mapping, a list or a text joined with `~` from its evaluated parts."""
        if isinstance(node, j.Slice):
            ends = (node.start, node.stop, node.step)
            bounds = [end and require_integer(self.evaluate_node(end), "a slice") for end in ends]
            if bounds[2] == 0:
                raise Invalid("a slice can't have a step of 0")
            return slice(*bounds)
        if isinstance(node, j.Dict):
            keys = [self._evaluate_text(pair.key, "a key") for pair in node.items]
            values = [self._evaluate_and_charge_budget(pair.value) for pair in node.items]
            if len(set(keys)) < len(keys):
                raise Invalid("this mapping has a key twice", "keep one")
            return limits.require_small(dict(zip(keys, values, strict=True)))
        items = [self._evaluate_and_charge_budget(child) for child in syntax.children(node)]
        build = strict.join_as_text if isinstance(node, j.Concat) else limits.require_small
        return build(items)

    def _evaluate_call(self, node: CallNode) -> Any:
        function = resolve_function(node)
        arguments = []
        if isinstance(node, j.Test):
            if syntax.presence_subject(node):
                return self._is_defined(node.node) == (node.name == "defined")
            subject = self._evaluate_and_record(node.node)
            if not (node.name == "none" and isinstance(subject, Unread) and subject.is_something):
                strict.require_read(subject)
            arguments.append(subject)
        elif isinstance(node, j.Filter) and node.node:
            arguments.append(self._evaluate_and_charge_budget(node.node))
        positional, named = syntax.arguments_of(node)
        if syntax.row_conditions(node):
            arguments += [_RowCondition(self, each).holds for each in positional]
        else:
            arguments += map(self._evaluate_and_record, positional)
        keywords = {name: self._evaluate_and_record(value) for name, value in named.items()}
        result = function(*arguments, **keywords)
        if function is functions.rate_is:
            self.scope.budget.spend(_COST_OF_RATE_IS)
        return self.scope.budget.charge(result)

    def _is_defined(self, node: j.Node) -> bool:
        """Evaluates `node is defined`, which is false if its var, a field or an item is missing."""
        root, path = self._split_path(node)
        if isinstance(root, j.Name) and root.name not in self.scope.variables:
            # A read is always defined, so asking about its bare name means a var of that name.
            means_var = not path and self.scope.language.lets_var_hide(root.name)
            if means_var or not self._match_read(root):
                return False
        if (value := self._follow_path(root, path, _UNDEFINED)) is _UNDEFINED:
            return False
        self._operands.append((node, value))
        return True


def _is_given_on_request(value: Any) -> bool:
    return isinstance(value, Unread) and value.on_request


class _RowCondition(Evaluation):
    """A `_RowCondition` evaluates one condition of a `where`, for one row after another."""

    def __init__(self, outer: Evaluation, condition: j.Node) -> None:
        super().__init__(outer.expression, outer.scope)
        refuse_var_named_row(condition, outer.scope)
        self._condition = condition
        self._of_row = {id(part) for part in syntax.walk(condition) if syntax.uses_row(part)}
        self._same_for_all: dict[int, Any] = {}
        self._row: Any = None

    def holds(self, row: Any, is_sample: bool) -> bool:
        """Tells whether a row meets the condition. A list's sample row only exposes mistakes."""
        self._row = row
        self._operands.clear()
        self.scope.budget.spend(len(self._of_row))
        if not is_sample:
            return self._evaluate_boolean(self._condition)
        for part in syntax.logical_operands(self._condition):
            if syntax.presence_subject(part):
                continue
            if self._sample_has_values_for(part) and self._only_compares(part):
                # A sample's lists are empty, which is no mistake.
                with suppress(nodes.StateMismatch):
                    self._evaluate_boolean(part)
        return False

    def evaluate_node(self, node: j.Node) -> Any:
        if isinstance(node, syntax.RowNode):
            return self._row
        if id(node) in self._of_row:
            return super().evaluate_node(node)
        if id(node) not in self._same_for_all:
            self._same_for_all[id(node)] = super().evaluate_node(node)
        return self._same_for_all[id(node)]

    def _only_compares(self, node: j.Node) -> bool:
        """Tells whether the row's fields are only compared, as a sample's empty values can be."""
        operands: list[j.Node] = [node]
        if isinstance(node, j.Compare):
            if any("in" in each.op and not isinstance(each.expr, j.List) for each in node.ops):
                return False
            operands = [node.expr, *(each.expr for each in node.ops)]
        roots = (self._split_path(each)[0] for each in operands if id(each) in self._of_row)
        return all(isinstance(root, syntax.RowNode) for root in roots)

    def _sample_has_values_for(self, node: j.Node) -> bool:
        """Raises for a field that the sample lacks, and returns false for one of unknown kind."""
        root, path = self._split_path(node)
        if not isinstance(root, syntax.RowNode):
            parts = filter(syntax.uses_row, syntax.children(node))
            own = [each for each in parts if each not in syntax.row_conditions(node)]
            return all([self._sample_has_values_for(each) for each in own])  # noqa: C419
        value = self._row
        for part in path:
            if value is None or value == {} or isinstance(part, j.Getitem):
                break
            value = strict.get_field(value, part.attr, "a row")
        return value is not None


def refuse_var_named_row(condition: j.Node, scope: Scope) -> None:
    """Raises if a `where`'s condition says `row`, which could then also mean a var."""
    if "row" in scope.variables and any(
        isinstance(part, syntax.WrittenRow) for part in syntax.walk(condition)
    ):
        raise Invalid("inside `where`, `row` is each row and not the var", "rename the var")


@dataclass(slots=True)
class Template(Node):
    """A `Template` is a text that holds `{{ }}`, split into literal parts and expressions."""

    parts: list[str | Expression]

    @property
    def text(self) -> str:
        return "".join(p if isinstance(p, str) else f"{{{{ {p.source} }}}}" for p in self.parts)


@overload
def parse_templates(node: Map) -> Map: ...
@overload
def parse_templates(node: Node) -> Node: ...
def parse_templates(node: Node) -> Node:
    """Returns a copy of the node in which every text that holds `{{` is a `Template`."""
    match node:
        case Scalar() if isinstance(node.value, str) and _OPENING.search(node.text):
            return Template(node.span, list(_split_into_texts_and_expressions(node)))
        case Seq():
            return Seq(node.span, parse_each(parse_templates, node.items))
        case Map():
            values = parse_each(parse_templates, node.entries.values())
            return replace(node, entries=dict(zip(node.entries, values, strict=True)))
    return node


def _split_into_texts_and_expressions(node: Scalar) -> Iterator[str | Expression]:
    text, position = node.text, 0
    while opening := _OPENING.search(text, position):
        if opening[0] == "{%":
            advice = "use `if`, `for_each` and `set`; for the text itself, write {{ '{%' }}"
            span = nodes.narrow_span(node.span, "{%")
            raise Invalid("recipes have no {% %} statements", advice, span)
        end = _find_closing_braces(text, opening.end())
        if end is None:
            advice = "end it with }}; for the text itself, write {{ '{{' }}"
            span = nodes.narrow_span(node.span, "{{", opening.start())
            raise Invalid("this {{ is never closed", advice, span)
        if opening.start() > position:
            yield text[position : opening.start()]
        yield parse_expression(text[opening.end() : end], node.span)
        position = end + 2
    if position < len(text):
        yield text[position:]


def _find_closing_braces(text: str, start: int) -> int | None:
    """Returns the index of the `}}` that ends an expression, skipping quoted text and mappings."""
    depth = 0
    for found in _BRACE_OR_TEXT.finditer(text, start):
        if found[0] in ("'", '"'):
            break
        if found[0] == "}" and not depth:
            return found.start() if text.startswith("}}", found.start()) else None
        depth += {"{": 1, "}": -1}.get(found[0], 0)
    return None


def expressions_in(node: Node) -> Iterator[Expression]:
    if isinstance(node, Template):
        yield from (part for part in node.parts if isinstance(part, Expression))
    for child in nodes.children_of(node):
        yield from expressions_in(child)


@overload
def substitute(node: Map, scope: Scope) -> Map: ...
@overload
def substitute(node: Node, scope: Scope) -> Node: ...
def substitute(node: Node, scope: Scope) -> Node:
    """Returns a copy of the node in which each template whose value is known is filled in."""
    size = 0

    def fill_in_templates(part: Node) -> Node:
        nonlocal size
        scope.budget.spend(limits.ITEM_BYTES)
        match part:
            case Template():
                with suppress(NotYetKnown), nodes.default_error_span(part.span):
                    value = _evaluate_template(part, scope)
                    # They count together, or `["{{ x }}", "{{ x }}"]` could double x without end.
                    # No expression makes a game's rows longer, so only the work budget bounds them.
                    if not isinstance(value, Rows):
                        size += limits.measure_size(value, limits.COMPUTED_BYTES)
                    limits.check_computed_size(size)
                    return Computed(part.span, value)
            case Seq():
                return Seq(part.span, [fill_in_templates(item) for item in part.items])
            case Map():
                entries = {key: fill_in_templates(value) for key, value in part.entries.items()}
                return replace(part, entries=entries)
        return part

    with nodes.default_error_span(node.span):
        return fill_in_templates(node)


def _evaluate_template(template: Template, scope: Scope) -> object:
    """Returns the value of a lone `{{ }}` as it is, and otherwise all parts joined as text."""
    values = [
        part if isinstance(part, str) else scope.budget.charge(Evaluation(part, scope).value())
        for part in template.parts
    ]
    return values[0] if len(values) == 1 else strict.join_as_text(values)


def evaluate_vars(declared: Map, scope: Scope, into: MutableMapping[str, Any]) -> None:
    """Evaluates declared vars in order and stores them, so that each can use those above it."""
    for name, node in declared.entries.items():
        value = UNKNOWN
        try:
            with suppress(NotYetKnown), nodes.default_error_span(node.span):
                value = limits.require_small(nodes.value_of(substitute(node, scope)))
        finally:
            # A var that failed still exists, so that its uses aren't reported as well.
            into[name] = value
