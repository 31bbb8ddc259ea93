"""This module defines the filters, tests and functions of expressions.

Each `filter_NAME` is the filter `NAME`. Docstrings here are also the lines of the reference.
"""

import inspect
import math
from collections.abc import Callable
from functools import cache
from typing import Any

from tmlrun.recipe import limits
from tmlrun.recipe.expressions import strict
from tmlrun.recipe.expressions.strict import describe_value, require_integer, require_kind
from tmlrun.recipe.nodes import Invalid, StateMismatch, parse_unquoted
from tmlrun.values import Rows, Unread, as_text, kind_of

Function = Callable[..., Any]

# `rate_is` may raise a false alarm once in 10,000 runs, half of that on each side.
_EACH_TAIL = 1 / 10_000 / 2
_MOST_TRIALS = 10**9


def _require_list(value: Any, filter_name: str) -> Any:
    return require_kind("a list", value, f"`{filter_name}`")


def _require_nonempty_list(value: Any, filter_name: str) -> Any:
    if not _require_list(value, filter_name):
        raise StateMismatch(f"`{filter_name}` got an empty list", "check its length first")
    return value


def _rows_and_sample(rows: Any) -> list[Any]:
    """Returns the rows, followed by their sample row if any, which exposes a mistyped field."""
    return [*rows, rows.sample] if isinstance(rows, Rows) else list(rows)


def _get_column(rows: Any, attribute: Any, filter_name: str) -> list[Any]:
    """Returns the field at the dotted path `attribute` of each row, or the rows if that is None."""
    if attribute is None:
        return list(_require_list(rows, filter_name))
    path = require_kind("text", attribute, "`attribute`").split(".")
    column = _rows_and_sample(_require_list(rows, filter_name))
    for field in path:
        column = [strict.get_field(row, field, "a row") for row in column]
    return Rows(column[:-1], column[-1]) if isinstance(rows, Rows) else column


def _get_column_of_numbers(rows: Any, attribute: Any, filter_name: str) -> list[Any]:
    column = _get_column(rows, attribute, filter_name)
    return [require_kind("a number", item, f"`{filter_name}`") for item in column]


def _get_sort_keys(rows: Any, attribute: Any, filter_name: str) -> list[Any]:
    """Returns the items of a list, or that field of each, which must be all numbers or all text."""
    keys = _get_column(rows, attribute, filter_name)
    for key in keys:
        strict.require_same_kind(keys[0], key)
        if kind_of(key) not in ("a number", "text"):
            raise Invalid(f"`{filter_name}` needs numbers or text, not {describe_value(key)}")
    return keys


def _to_number(value: Any) -> Any:
    """Returns a number unchanged, or the number that a text spells. Otherwise raises Invalid."""
    number = parse_unquoted(value.strip()) if isinstance(value, str) else value
    if kind_of(number) != "a number":
        raise Invalid(f"{describe_value(value)} is not a number")
    return number


def filter_length(value: Any, /) -> int:
    """Counts the items, fields or characters."""
    if isinstance(value, Unread) and value.length is not None:
        return value.length
    if kind_of(value) not in ("a list", "a mapping", "text"):
        raise Invalid(f"{describe_value(value)} has no length")
    return len(strict.require_complete(value))


filter_count = filter_length


def filter_where(rows: Any, /, *conditions: Callable[[Any, bool], bool], **fields: Any) -> Any:
    """Keeps the rows that meet all conditions, such as `life < 10`, and have these values."""
    if not (conditions or fields):
        raise Invalid("`where` needs a field", "write where(field=value) or where(field > value)")
    # Every field of every row is compared, so that a mismatch doesn't hide a mistyped one.
    matches = [
        [strict.equal(strict.get_field(row, key, "a row"), value) for key, value in fields.items()]
        for row in _rows_and_sample(_require_list(rows, "where"))
    ]
    for index, (row, results) in enumerate(zip(_rows_and_sample(rows), matches, strict=True)):
        results += [holds(row, index == len(rows)) for holds in conditions]
    kept = [row for row, results in zip(rows, matches, strict=False) if all(results)]
    return strict.same_list_type(rows, kept)


def filter_one(rows: Any, /) -> Any:
    """Returns the only item. It is an error unless there is exactly one."""
    if len(_require_list(rows, "one")) != 1:
        raise StateMismatch(f"`one` needs exactly one item, and got {len(rows)}")
    return rows[0]


def filter_first(value: Any, /) -> Any:
    """Returns the first item."""
    return _require_nonempty_list(value, "first")[0]


def filter_last(value: Any, /) -> Any:
    """Returns the last item."""
    return _require_nonempty_list(value, "last")[-1]


def filter_map(rows: Any, /, *, attribute: Any) -> list[Any]:
    """Lists the named field of each row."""
    return _get_column(rows, attribute, "map")


def filter_sum(value: Any, /, attribute: Any = None) -> Any:
    """Adds up the numbers, or the named field of each row."""
    return strict.calculate(0, "+", sum(_get_column_of_numbers(value, attribute, "sum")))


def filter_min(value: Any, /, attribute: Any = None) -> Any:
    """Returns the smallest number, or the row in which the named field is smallest."""
    numbers = _get_column_of_numbers(_require_nonempty_list(value, "min"), attribute, "min")
    return value[numbers.index(min(numbers))]


def filter_max(value: Any, /, attribute: Any = None) -> Any:
    """Returns the largest number, or the row in which the named field is largest."""
    numbers = _get_column_of_numbers(_require_nonempty_list(value, "max"), attribute, "max")
    return value[numbers.index(max(numbers))]


def filter_sort(value: Any, /, reverse: Any = False, *, attribute: Any = None) -> Any:
    """Sorts the list in ascending order."""
    keys = _get_sort_keys(value, attribute, "sort")
    descending = require_kind("true or false", reverse, "`reverse`")
    order = sorted(range(len(keys)), key=keys.__getitem__, reverse=descending)
    return strict.same_list_type(value, [value[index] for index in order])


def filter_unique(value: Any, /, *, attribute: Any = None) -> Any:
    """Drops the repeated items of a list."""
    seen: dict[Any, Any] = {}
    for key, item in zip(_get_sort_keys(value, attribute, "unique"), value, strict=True):
        seen.setdefault(key, item)
    return strict.same_list_type(value, list(seen.values()))


def filter_list(value: Any, /) -> Any:
    """Returns the list unchanged; Jinja users write it after `map`."""
    return _require_list(value, "list")


def filter_join(value: Any, /, separator: Any = "", *, attribute: Any = None) -> str:
    """Joins the items into one text."""
    items = _get_column(value, attribute, "join")
    return strict.join_as_text(items, require_kind("text", separator, "`join`"))


def filter_abs(value: Any, /) -> Any:
    """Returns the number without its sign."""
    return abs(require_kind("a number", value, "`abs`"))


def filter_round(value: Any, /, precision: Any = 0) -> Any:
    """Rounds the number to that many decimals."""
    decimals = max(-300, min(300, require_integer(precision, "`round`")))
    return round(require_kind("a number", value, "`round`"), decimals)


def filter_int(value: Any, /) -> int:
    """Converts text or a number to a whole number, dropping the decimals."""
    return int(_to_number(value))


def filter_float(value: Any, /) -> float:
    """Converts text to the number that it spells. It is an error if it spells none."""
    return float(_to_number(value))


def filter_string(value: Any, /) -> str:
    """Converts the value to text."""
    return strict.join_as_text([value])


def filter_lower(value: Any, /) -> Any:
    """Converts text to lower case."""
    return require_kind("text", value, "`lower`").lower()


def filter_upper(value: Any, /) -> Any:
    """Converts text to upper case."""
    return require_kind("text", value, "`upper`").upper()


def filter_trim(value: Any, /) -> str:
    """Removes the spaces at both ends of a text."""
    return as_text(require_kind("text", value, "`trim`")).strip()


def _range(start: Any, stop: Any = None, /) -> list[int]:
    """Lists the whole numbers from `start` up to `stop`, or from 0 up to the one number given."""
    ends = (0, start) if stop is None else (start, stop)
    low, high = (require_integer(end, "`range`") for end in ends)
    if high - low > limits.REPEATS:
        raise Invalid(f"this range is over the limit of {limits.REPEATS:,} numbers")
    return list(range(low, high))


def rate_is(hits: Any, trials: Any, p: Any) -> bool:
    """Tells whether so many hits fit the chance `p`, by an exact binomial test at 1 in 10,000."""
    hits, trials = require_integer(hits, "`hits`"), require_integer(trials, "`trials`")
    if not 0 <= hits <= trials <= _MOST_TRIALS:
        advice = f"hits are from 0 to the trials, and trials at most {_MOST_TRIALS:,}"
        raise Invalid(f"`rate_is` can't judge {hits} hits in {trials} trials", advice)
    require_enough_trials(trials, p)
    return hits == trials if p == 1 else _binomial_tail(hits, trials, p) >= _EACH_TAIL


def require_enough_trials(trials: Any, p: Any) -> None:
    """Raises Invalid if there are so few trials that `rate_is` would accept no hits at all."""
    if not 1 / _MOST_TRIALS <= require_kind("a number", p, "`p`") <= 1:
        raise Invalid(f"{p} is not a chance that can be tested", "write 25% as 0.25 or 1/4")
    needed = 1 if p == 1 else math.floor(math.log(_EACH_TAIL) / math.log1p(-p)) + 1
    if require_integer(trials, "`trials`") < needed:
        message = f"{trials} trials are too few to tell a chance of {p:g} from never"
        raise Invalid(message, f"run at least {needed:,}")


def _binomial_tail(hits: int, trials: int, p: float) -> float:
    """Returns the chance of a count at least this far from the expected one, on the same side."""
    total = 0.0
    for count in range(hits, -1, -1) if hits <= trials * p else range(hits, trials + 1):
        ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
        term = math.exp(ways + count * math.log(p) + (trials - count) * math.log1p(-p))
        total += term
        # The caller only compares the sum with `_EACH_TAIL`, and the terms only get smaller.
        if total >= _EACH_TAIL or term <= total * 1e-12:
            break
    return total


def _is_divisible(value: Any, by: Any, /) -> bool:
    if not require_integer(by, "`divisibleby`"):
        raise Invalid("this divides by zero")
    return require_integer(value, "this test") % int(by) == 0


FILTERS: dict[str, Function] = {
    name.removeprefix("filter_"): function
    for name, function in globals().items()
    if name.startswith("filter_")
}
FUNCTIONS: dict[str, Function] = {"abs": filter_abs, "range": _range, "rate_is": rate_is}
TESTS: dict[str, Function] = {
    "defined": lambda value, /: True,
    "undefined": lambda value, /: False,
    "none": lambda value, /: value is None,
    "number": lambda value, /: kind_of(value) == "a number",
    "string": lambda value, /: kind_of(value) == "text",
    "boolean": lambda value, /: kind_of(value) == "true or false",
    "even": lambda value, /: _is_divisible(value, 2),
    "odd": lambda value, /: not _is_divisible(value, 2),
    "divisibleby": _is_divisible,
}
PRESENCE_TESTS = ("defined", "undefined")

signature_of = cache(inspect.signature)


def format_usage(name: str, function: Function, *, has_subject: bool) -> str:
    """Returns how a call is written, as `sum(attribute)`, leaving out the value before a `|`."""
    parameters = list(signature_of(function).parameters.values())
    written = []
    for parameter in parameters[1:] if has_subject else parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            written.append("field=…")
        elif parameter.kind is parameter.VAR_POSITIONAL:
            written.append("field > …")
        elif parameter.kind is parameter.KEYWORD_ONLY:
            written.append(f"{parameter.name}=…")
        else:
            written.append(parameter.name)
    return f"{name}({', '.join(written)})" if written else name
