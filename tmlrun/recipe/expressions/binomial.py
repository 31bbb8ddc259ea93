"""The statistical test behind `rate_is`."""

import math
from typing import Any

from tmlrun.recipe.expressions.strict import of_kind, whole_number
from tmlrun.recipe.nodes import Invalid

_FALSE_ALARMS = 1 / 10_000
_EACH_TAIL = _FALSE_ALARMS / 2
_MOST_TRIALS = 10**9


def rate_is(hits: Any, trials: Any, p: Any) -> bool:
    """Whether so many hits fit the chance `p`: an exact binomial test at 1 in 10,000."""
    hits, trials = whole_number(hits, "`hits`"), whole_number(trials, "`trials`")
    if not 0 <= hits <= trials <= _MOST_TRIALS:
        raise Invalid(
            f"`rate_is` can't judge {hits} hits in {trials} trials",
            f"hits are from 0 to the trials, and trials at most {_MOST_TRIALS:,}",
        )
    require_enough(trials, p)
    return hits == trials if p == 1 else _tail(hits, trials, p) >= _EACH_TAIL


def require_enough(trials: Any, p: Any) -> None:
    if not 1 / _MOST_TRIALS <= of_kind("a number", p, "`p`") <= 1:
        raise Invalid(f"{p} is not a chance that can be tested", "write 25% as 0.25 or 1/4")
    needed = 1 if p == 1 else math.floor(math.log(_EACH_TAIL) / math.log1p(-p)) + 1
    if whole_number(trials, "`trials`") < needed:
        raise Invalid(
            f"{trials} trials are too few to tell a chance of {p:g} from never",
            f"run at least {needed:,}",
        )


def _tail(hits: int, trials: int, p: float) -> float:
    """The chance of a count at least this far from the expected one, on the same side."""
    total = 0.0
    for count in range(hits, -1, -1) if hits <= trials * p else range(hits, trials + 1):
        ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
        term = math.exp(ways + count * math.log(p) + (trials - count) * math.log1p(-p))
        total += term
        if total >= _EACH_TAIL or term <= total * 1e-12:
            break
    return total
