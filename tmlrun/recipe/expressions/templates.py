"""`"{{ … }}"` inside values. Substitution happens once, so its results are never evaluated."""

import re
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, overload

from tmlrun.recipe import limits
from tmlrun.recipe.expressions import strict
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Evaluation, Scope
from tmlrun.recipe.expressions.syntax import QUOTED, Expression, parse_expression
from tmlrun.recipe.fields import each
from tmlrun.recipe.nodes import (
    Computed,
    Invalid,
    Map,
    Node,
    NotYetKnown,
    Scalar,
    Seq,
    located,
    narrow,
    value_of,
)
from tmlrun.recipe.sizes import ITEM_BYTES, bounded, require_small, size_of

_BRACE_OR_TEXT = re.compile(rf"{QUOTED}|[{{}}'\"]")


@dataclass(slots=True)
class Template(Node):
    parts: list[str | Expression]


@overload
def with_templates(node: Map) -> Map: ...
@overload
def with_templates(node: Node) -> Node: ...
def with_templates(node: Node) -> Node:
    """The node with every text that holds `{{` parsed."""
    match node:
        case Scalar() if isinstance(node.value, str) and re.search(r"\{[{%]", node.text):
            return Template(node.span, list(_parts(node)))
        case Seq():
            return Seq(node.span, each(with_templates, node.items))
        case Map():
            values = each(with_templates, list(node.entries.values()))
            return replace(node, entries=dict(zip(node.entries, values, strict=True)))
    return node


def _parts(node: Scalar) -> Iterator[str | Expression]:
    text, position = node.text, 0
    while opening := re.compile(r"\{[{%]").search(text, position):
        if opening[0] == "{%":
            raise Invalid(
                "recipes have no {% %} statements",
                "use `if`, `for_each` and `set`; for the text itself, write {{ '{%' }}",
                narrow(node.span, "{%"),
            )
        end = _closing(text, opening.end())
        if end is None:
            raise Invalid(
                "this {{ is never closed",
                "end it with }}; for the text itself, write {{ '{{' }}",
                narrow(node.span, "{{", opening.start()),
            )
        if opening.start() > position:
            yield text[position : opening.start()]
        yield parse_expression(text[opening.end() : end], node.span)
        position = end + 2
    if position < len(text):
        yield text[position:]


def _closing(text: str, start: int) -> int | None:
    """Where the `}}` is that ends an expression: past quoted text and a mapping's own braces."""
    depth = 0
    for found in _BRACE_OR_TEXT.finditer(text, start):
        if found[0] in ("'", '"'):
            break
        if found[0] == "}" and not depth:
            return found.start() if text.startswith("}}", found.start()) else None
        depth += {"{": 1, "}": -1}.get(found[0], 0)
    return None


def expressions_in(node: Node) -> Iterator[Expression]:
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
    """Fills in each template whose value is known, and leaves the others."""
    size = 0

    def filled(part: Node) -> Node:
        nonlocal size
        scope.effort.spend(ITEM_BYTES)
        match part:
            case Template():
                with suppress(NotYetKnown), located(part.span):
                    value = _value(part, scope)
                    # Counted together, or `["{{ x }}", "{{ x }}"]` could double x without end.
                    require_small(size := size + size_of(value, limits.COMPUTED_BYTES))
                    return Computed(part.span, value)
            case Seq():
                return Seq(part.span, [filled(item) for item in part.items])
            case Map():
                return replace(part, entries={k: filled(v) for k, v in part.entries.items()})
        return part

    with located(node.span):
        return filled(node)


def fill_in(declared: Map, scope: Scope, into: MutableMapping[str, Any]) -> None:
    """Gives vars their values in order, so that each can use those above it."""
    for name, node in declared.entries.items():
        value = UNKNOWN
        try:
            with suppress(NotYetKnown), located(node.span):
                value = bounded(value_of(substitute(node, scope)))
        finally:
            into[name] = value


def _value(template: Template, scope: Scope) -> object:
    values = [
        scope.effort.on(Evaluation(part, scope).value()) if isinstance(part, Expression) else part
        for part in template.parts
    ]
    return values[0] if len(values) == 1 else strict.joined_text(values)
