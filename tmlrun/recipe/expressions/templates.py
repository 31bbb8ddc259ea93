"""This module parses and fills in the `{{ … }}` in values. A result is never evaluated again."""

import re
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, overload

from tmlrun.recipe import limits, nodes
from tmlrun.recipe.expressions import strict
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Evaluation, Scope
from tmlrun.recipe.expressions.syntax import QUOTED, Expression, parse_expression
from tmlrun.recipe.fields import parse_each
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, NotYetKnown, Scalar, Seq

_OPENING = re.compile(r"\{[{%]")
_BRACE_OR_TEXT = re.compile(rf"{QUOTED}|[{{}}'\"]")


@dataclass(slots=True)
class Template(Node):
    """A `Template` is a text that holds `{{ }}`, split into literal parts and expressions."""

    parts: list[str | Expression]


@overload
def parse_templates(node: Map) -> Map: ...
@overload
def parse_templates(node: Node) -> Node: ...
def parse_templates(node: Node) -> Node:
    """Returns a copy of the node in which every text that holds `{{` is a `Template`."""
    match node:
        case Scalar() if isinstance(node.value, str) and _OPENING.search(node.text):
            return Template(node.span, list(_split_template(node)))
        case Seq():
            return Seq(node.span, parse_each(parse_templates, node.items))
        case Map():
            values = parse_each(parse_templates, node.entries.values())
            return replace(node, entries=dict(zip(node.entries, values, strict=True)))
    return node


def _split_template(node: Scalar) -> Iterator[str | Expression]:
    """Yields the literal parts of a text and the parsed expressions between them, in order."""
    text, position = node.text, 0
    while opening := _OPENING.search(text, position):
        if opening[0] == "{%":
            advice = "use `if`, `for_each` and `set`; for the text itself, write {{ '{%' }}"
            raise Invalid(
                "recipes have no {% %} statements", advice, nodes.narrow_span(node.span, "{%")
            )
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
    """Yields the expressions of all the templates in the node and its children."""
    match node:
        case Template():
            yield from (part for part in node.parts if isinstance(part, Expression))
        case Seq() | Map():
            for child in node.items if isinstance(node, Seq) else node.entries.values():
                yield from expressions_in(child)


@overload
def substitute(node: Map, scope: Scope) -> Map: ...
@overload
def substitute(node: Node, scope: Scope) -> Node: ...
def substitute(node: Node, scope: Scope) -> Node:
    """Returns a copy of the node in which each template whose value is known is filled in."""
    size = 0

    def substitute_in(part: Node) -> Node:
        """Fills in the templates of one part of the node, and adds their sizes to the total."""
        nonlocal size
        scope.budget.spend(limits.ITEM_BYTES)
        match part:
            case Template():
                with suppress(NotYetKnown), nodes.default_error_span(part.span):
                    value = _evaluate_template(part, scope)
                    # They count together, or `["{{ x }}", "{{ x }}"]` could double x without end.
                    size += limits.measure_size(value, limits.COMPUTED_BYTES)
                    limits.check_computed_size(size)
                    return Computed(part.span, value)
            case Seq():
                return Seq(part.span, [substitute_in(item) for item in part.items])
            case Map():
                return replace(part, entries={k: substitute_in(v) for k, v in part.entries.items()})
        return part

    with nodes.default_error_span(node.span):
        return substitute_in(node)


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
