"""This module reads `--world-seeds`, which adds one more list to the matrix of every recipe."""

import re

from tmlrun.problems import UsageError
from tmlrun.recipe import limits

WORLD_SEED = "world seed"
"""It is the list's name among the overrides and a scenario's vars. No recipe can spell it."""


def parse_world_seeds(written: str) -> list[str]:
    """Returns the distinct seeds of a text such as `1..20,my seed`."""
    seeds: list[str] = []
    for part in (part.strip() for part in written.split(",")):
        span = re.fullmatch(r"([0-9]{1,10})\.\.([0-9]{1,10})", part)
        numbers = range(int(span[1]), int(span[2]) + 1) if span else range(0)
        # A mistyped range would otherwise be one seed, and pass for many.
        if not numbers and (not part or re.fullmatch(r"\d*(\.\.+|-|…)\d*", part)):
            message = f'--world-seeds got "{part[:80]}"'
            raise UsageError(message, "write seeds and rising ranges, as in 1..20,42,mine")
        if len(seeds) + max(len(numbers), 1) > limits.MATRIX_CASES:
            raise UsageError(f"--world-seeds is over the limit of {limits.MATRIX_CASES:,} seeds")
        seeds += map(str, numbers or [part])
    return list(dict.fromkeys(seeds))


def listed_seeds(override: object) -> list[str]:
    """Returns the seeds of the override, which in a bundle is a single one."""
    return [str(seed) for seed in (override if isinstance(override, list) else [override])]
