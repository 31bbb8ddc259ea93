"""This module limits the size of a recipe, of its computed values and of the work on them.

Recipes arrive from strangers, so each limit is checked before the cost is paid.
"""

from typing import Any, TypeVar

from tmlrun.problems import Span
from tmlrun.recipe.nodes import Invalid, Node, NotYetKnown, Scalar, children_of

FILE_BYTES = 128 * 1024
# Comments and mistakes take time to read, but count as no values.
INCLUDED_BYTES = 1024 * 1024
STEPS = 10_000
VALUES = 100_000
NESTING = 32
EXPRESSION_BYTES = 4 * 1024
COMPUTED_BYTES = 1024 * 1024
LARGEST = 1e300
REPEATS = 100_000
MATRIX_CASES = 1_000
# One step's expressions may work through this much, and all vars together may hold this much.
WORK_BYTES = 16 * 1024 * 1024
ITEM_BYTES = 8
# Long text counts as several values, or an alias of it would cost far more than it counts.
CHARACTERS_PER_VALUE = 16
# The search for a recipe's problems ends at this many, since each suggestion takes time.
PROBLEMS = 100
# It also ends after this much of includes that aren't valid YAML, whose values go uncounted.
UNREADABLE_BYTES = 64 * 1024

T = TypeVar("T")


def count_values(node: Node) -> int:
    """Returns how many values the node and its children count as, towards the recipe's limit."""
    if isinstance(node, Scalar):
        return 1 + len(node.text) // CHARACTERS_PER_VALUE
    return 1 + sum(map(count_values, children_of(node)))


def measure_size(value: object, stop_after: int) -> int:
    """Returns a value's size, as 1 for each character and 8 for each item, up to `stop_after`."""
    size = 0
    level: list[Any] = [value]
    for _ in range(NESTING + 1):
        below: list[Any] = []
        for part in level:
            if isinstance(part, str):
                size += len(part)
            elif isinstance(part, list | tuple | dict):
                size += ITEM_BYTES * len(part)
                items = [*part, *part.values()] if isinstance(part, dict) else part
                # Long lists are mostly of numbers, which this passes over quickly.
                if not {int, float}.issuperset(map(type, items)):
                    below += items
            if size > stop_after:
                return size
        if not (level := below):
            return size
    raise Invalid(f"this value is nested deeper than the limit of {NESTING}")


def require_small(value: T) -> T:
    """Returns the value, or raises Invalid if it is over the limit for a computed value."""
    check_computed_size(measure_size(value, COMPUTED_BYTES))
    return value


def check_computed_size(size: int) -> None:
    if size > COMPUTED_BYTES:
        raise Invalid("this is over the limit of 1 MB for a computed value")


def too_many_repeats() -> Invalid:
    """Returns the error for loops that together repeat more often than the limit."""
    return Invalid(f"with the loops around it, this is over the limit of {REPEATS:,} repeats")


def too_many_values_error(span: Span) -> Invalid:
    message = f"with aliases and includes expanded, this is over the limit of {VALUES:,} values"
    return Invalid(message, "use `repeat` or `for_each` in place of copies", span)


class WorkBudget:
    """A `WorkBudget` limits how much data expressions work through in all, over many values.

    With `may_defer`, work that is over the limit is left to the run, and not refused.
    """

    def __init__(self, *, may_defer: bool = False) -> None:
        self._left = WORK_BYTES
        self._may_defer = may_defer

    @property
    def is_spent(self) -> bool:
        return self._left < 0

    def charge(self, value: T) -> T:
        """Subtracts the value's size from the budget, and returns the value."""
        self.spend(measure_size(value, self._left))
        return value

    def spend(self, size: int) -> None:
        self._left -= size
        if self.is_spent and self._may_defer:
            raise NotYetKnown
        if self.is_spent:
            message = "this is over the limit of 16 MB of values to work through at once"
            raise Invalid(message, "use smaller values, or spread the work over several steps")
