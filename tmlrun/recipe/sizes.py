"""Keeps computed values, and the work of computing them, within their limits."""

from typing import Any, TypeVar

from tmlrun.recipe import limits
from tmlrun.recipe.nodes import Invalid, NotYetKnown

T = TypeVar("T")

ITEM_BYTES = 8
_NUMBERS = frozenset({int, float})


def size_of(value: object, most: int) -> int:
    """Its characters, and 8 for each item. Counting stops past `most`."""
    size = 0
    level: list[Any] = [value]
    for _ in range(limits.NESTING + 1):
        below: list[Any] = []
        for part in level:
            if isinstance(part, str):
                size += len(part)
            elif isinstance(part, list | tuple | dict):
                size += ITEM_BYTES * len(part)
                items = [*part, *part.values()] if isinstance(part, dict) else part
                # Long lists are mostly of numbers, which this passes over quickly.
                if not _NUMBERS.issuperset(map(type, items)):
                    below += items
            if size > most:
                return size
        if not (level := below):
            return size
    raise Invalid(f"this value is nested deeper than the limit of {limits.NESTING}")


def bounded(value: T) -> T:
    require_small(size_of(value, limits.COMPUTED_BYTES))
    return value


def require_small(size: int) -> None:
    if size > limits.COMPUTED_BYTES:
        raise Invalid("this is over the limit of 1 MB for a computed value")


class Effort:
    """How much data expressions may still work through: many values can each be under 1 MB."""

    def __init__(self, *, may_defer: bool = False) -> None:
        """With `may_defer`, what is over the limit is left to the run and not refused."""
        self._left = limits.WORK_BYTES
        self._may_defer = may_defer

    @property
    def is_spent(self) -> bool:
        return self._left < 0

    def on(self, value: T) -> T:
        self.spend(size_of(value, self._left))
        return value

    def spend(self, size: int) -> None:
        self._left -= size
        if self.is_spent and self._may_defer:
            raise NotYetKnown
        if self.is_spent:
            raise Invalid(
                "this is over the limit of 16 MB of values to work through at once",
                "use smaller values, or spread the work over several steps",
            )
