"""Vars, loops, includes and notes."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from tmlrun.problems import Span
from tmlrun.recipe import limits
from tmlrun.recipe.fields import (
    TEMPLATE_SCHEMA,
    Flag,
    Parsed,
    Shown,
    Text,
    Values,
    whole_number,
    wrong,
)
from tmlrun.recipe.nodes import Invalid, Map, Node, Seq, opened, value_of
from tmlrun.recipe.step import Step
from tmlrun.runner.context import Context
from tmlrun.runner.game import Session
from tmlrun.values import show


class Set(Step):
    """Give vars values for the rest of the scenario."""

    key = "set"
    short = ("values",)
    only_short = True
    example = "set: {before: \"{{ count(npc='all') }}\"}"
    options = frozenset({"side"})

    values: Values = Field(description="All are worked out before any is assigned.")

    @classmethod
    def assigned_names(cls, argument: Node) -> Mapping[str, Span]:
        if not isinstance(argument, Map) or not argument.entries:
            raise Invalid("`set` needs names with values", "write {name: value}", argument.span)
        return {name: argument.key_span(name) for name in argument.entries}

    def assignments(self) -> Mapping[str, Any]:
        return self.values

    def run(self, context: Context[Session]) -> None:
        context.summary = ", ".join(f"{name} = {show(v, 60)}" for name, v in self.values.items())


class _HoldsSteps(Step):
    only_short = True
    options = frozenset()

    def default_timeout(self) -> float:
        return math.inf

    def run(self, context: Context[Session]) -> None:
        context.run_passes(self.passes(), context)


class _Passes(Sequence[Mapping[str, Any]]):
    """Made as they are needed, since there may be 100,000."""

    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return {"item": self._items[index], "index": index}


class _Loop(_HoldsSteps):
    beside = ("steps", "may_be_empty")
    local_names = ("item", "index")

    may_be_empty: Flag = Field(
        False, description="Without it, a loop that holds checks and runs none of them fails."
    )

    def may_run_no_check(self) -> bool:
        return self.may_be_empty


class Repeat(_Loop):
    """Run steps a number of times. Inside, `index` and `item` both count from 0."""

    key = "repeat"
    short = ("times",)
    example = "repeat: 3\nsteps:\n  - spawn: Bunny\n  - assert: count(npc='Bunny') == index + 1"

    times: Annotated[int, whole_number(0, limits.REPEATS, "a number of repeats")] = Field(
        description="How often."
    )

    def passes(self) -> Sequence[Mapping[str, Any]]:
        return _Passes(range(self.times))


def _items(node: Node) -> list[Any]:
    if not isinstance(opened(node), Seq):
        raise wrong(node, "a list", 'write [a, b], or "{{ name }}" for a var or read')
    return list(value_of(node))


class ForEach(_Loop):
    """Run steps for each value of a list. Inside, `item` is the value and `index` counts from 0."""

    key = "for_each"
    short = ("items",)
    example = 'for_each: [Zombie, DemonEye]\nsteps:\n  - spawn: "{{ item }}"'

    items: Annotated[
        list[Any], Parsed(_items, "a list", {"anyOf": [{"type": "array"}, TEMPLATE_SCHEMA]})
    ] = Field(description="The values.")

    def passes(self) -> Sequence[Mapping[str, Any]]:
        return _Passes(self.items)


class Include(_HoldsSteps):
    """Run another file's steps, with its `vars` as parameters. They also see this recipe's vars."""

    key = "include"
    short = ("path",)
    beside = ("with",)
    includes_file = True
    example = "include: _wave.yaml\nwith: {enemy: Zombie}"

    path: Text = Field(description="From this file's folder, and inside the project.")
    parameters: Values = Field({}, alias="with", description="Values for the included file's vars.")

    def passes(self) -> Sequence[Mapping[str, Any]]:
        return [self.parameters]


class Note(Step):
    """Write a line in the report."""

    key = "note"
    short = ("text",)
    only_short = True
    example = 'note: "{{ diag.npcs.active }} NPCs so far"'
    options = frozenset({"side"})

    text: Shown = Field(description="The line. A `{{ }}` may give any kind of value.")

    def run(self, context: Context[Session]) -> None:
        context.summary = self.text
