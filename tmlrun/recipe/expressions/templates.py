"""`"{{ … }}"` inside values. Substitution happens once, so its results are never evaluated."""

import re
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, replace
from typing import Any

from tmlrun.recipe.expressions import strict
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Evaluation, Scope
from tmlrun.recipe.expressions.syntax import Expression, parse_expression
from tmlrun.recipe.fields import each
from tmlrun.recipe.nodes import (
    Computed,
    Invalid,
    Map,
    Node,
    NotYetKnown,
    Scalar,
    Seq,
    narrow,
    value_of,
)

# To the `}}` that ends an expression: past quoted text and past a mapping's own braces.
_TO_THE_END = re.compile(r"""((?:'[^']*'|"[^"]*"|\{[^{}]*\}|[^'"{}])*+)\}\}""")


@dataclass(slots=True)
class Template(Node):
    parts: list[str | Expression]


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
        inside = _TO_THE_END.match(text, opening.end())
        if not inside:
            raise Invalid(
                "this {{ is never closed",
                "end it with }}; for the text itself, write {{ '{{' }}",
                narrow(node.span, "{{", opening.start()),
            )
        if opening.start() > position:
            yield text[position : opening.start()]
        yield parse_expression(inside[1], node.span)
        position = inside.end()
    if position < len(text):
        yield text[position:]


def expressions_in(node: Node) -> Iterator[Expression]:
    match node:
        case Template():
            yield from (part for part in node.parts if isinstance(part, Expression))
        case Seq() | Map():
            for child in node.items if isinstance(node, Seq) else node.entries.values():
                yield from expressions_in(child)


def substitute(node: Node, scope: Scope) -> Node:
    """Fills in each template whose value is known, and leaves the others."""
    match node:
        case Template():
            try:
                return Computed(node.span, _value(node, scope))
            except NotYetKnown:
                return node
        case Seq():
            return Seq(node.span, [substitute(item, scope) for item in node.items])
        case Map():
            entries = {key: substitute(item, scope) for key, item in node.entries.items()}
            return replace(node, entries=entries)
    return node


def fill_in(declared: Map, scope: Scope, into: MutableMapping[str, Any]) -> None:
    """Gives vars their values in order, so that each can use those above it."""
    for name, node in declared.entries.items():
        try:
            into[name] = strict.bounded(value_of(substitute(node, scope)))
        except NotYetKnown:
            into[name] = UNKNOWN
        except Invalid as error:
            into[name] = UNKNOWN
            raise Invalid.of(
                [replace(p, span=p.span or node.span) for p in error.problems]
            ) from None


def _value(template: Template, scope: Scope) -> object:
    values = [
        Evaluation(part, scope).value() if isinstance(part, Expression) else part
        for part in template.parts
    ]
    if len(values) == 1:
        return values[0]
    try:
        return strict.joined_text([strict.whole(value) for value in values])
    except Invalid as error:
        raise Invalid.of([replace(each, span=template.span) for each in error.problems]) from None
