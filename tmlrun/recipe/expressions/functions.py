"""The filters, tests and functions of expressions. Each docstring is its line in the reference."""

from collections.abc import Callable
from typing import Any

from tmlrun.recipe import limits
from tmlrun.recipe.expressions.binomial import rate_is
from tmlrun.recipe.expressions.strict import (
    calculate,
    described,
    equal,
    field_of,
    joined_text,
    like,
    of_kind,
    same_kind,
    whole,
    whole_number,
)
from tmlrun.recipe.nodes import Invalid, Unexpected, typed
from tmlrun.values import Rows, as_text, kind_of


def _list(value: Any, name: str) -> Any:
    return of_kind("a list", value, f"`{name}`")


def _column(rows: Any, attribute: Any, name: str) -> list[Any]:
    if attribute is None:
        return list(_list(rows, name))
    path = of_kind("text", attribute, "`attribute`").split(".")
    column = _with_sample(_list(rows, name))
    for field in path:
        column = [field_of(row, field, "a row") for row in column]
    return Rows(column[:-1], column[-1]) if isinstance(rows, Rows) else column


def _with_sample(rows: Any) -> list[Any]:
    return [*rows, rows.sample] if isinstance(rows, Rows) else list(rows)


def _numbers(rows: Any, attribute: Any, name: str) -> list[Any]:
    return [of_kind("a number", item, f"`{name}`") for item in _column(rows, attribute, name)]


def _filled(value: Any, name: str) -> Any:
    if not _list(value, name):
        raise Unexpected(f"`{name}` got an empty list", "check its length first")
    return value


def length(value: Any, /) -> int:
    """How many items, fields or characters."""
    if kind_of(value) not in ("a list", "a mapping", "text"):
        raise Invalid(f"{described(value)} has no length")
    return len(whole(value))


def where(rows: Any, /, **fields: Any) -> Any:
    """The rows whose fields have these values."""
    if not fields:
        raise Invalid("`where` needs a field", "write where(name='BlueSlime')")
    misses = [
        sum(not equal(field_of(row, name, "a row"), value) for name, value in fields.items())
        for row in _with_sample(_list(rows, "where"))
    ]
    return like(rows, [row for row, missed in zip(rows, misses, strict=False) if not missed])


def one(rows: Any, /) -> Any:
    """The only item; an error unless there is exactly one."""
    if len(_list(rows, "one")) != 1:
        raise Unexpected(f"`one` needs exactly one item, and got {len(rows)}")
    return rows[0]


def first(value: Any, /) -> Any:
    """The first item."""
    return _filled(value, "first")[0]


def last(value: Any, /) -> Any:
    """The last item."""
    return _filled(value, "last")[-1]


def _map(rows: Any, /, *, attribute: Any) -> list[Any]:
    """That field of each row."""
    return _column(rows, attribute, "map")


def _sum(value: Any, /, attribute: Any = None) -> Any:
    """The sum of the numbers, or of that field."""
    return calculate(0, "+", sum(_numbers(value, attribute, "sum")))


def _min(value: Any, /, attribute: Any = None) -> Any:
    """The smallest number, or the row with it."""
    numbers = _numbers(_filled(value, "min"), attribute, "min")
    return value[numbers.index(min(numbers))]


def _max(value: Any, /, attribute: Any = None) -> Any:
    """The largest number, or the row with it."""
    numbers = _numbers(_filled(value, "max"), attribute, "max")
    return value[numbers.index(max(numbers))]


def _sort_keys(value: Any, attribute: Any, name: str) -> list[Any]:
    keys = _column(value, attribute, name)
    for key in keys:
        same_kind(keys[0], key)
        if kind_of(key) not in ("a number", "text"):
            raise Invalid(f"`{name}` needs numbers or text, not {described(key)}")
    return keys


def sort(value: Any, /, reverse: Any = False, *, attribute: Any = None) -> Any:
    """In rising order."""
    keys = _sort_keys(value, attribute, "sort")
    falling = of_kind("true or false", reverse, "`reverse`")
    order = sorted(range(len(keys)), key=keys.__getitem__, reverse=falling)
    return like(value, [value[index] for index in order])


def unique(value: Any, /, *, attribute: Any = None) -> Any:
    """Without repeats."""
    seen: dict[Any, Any] = {}
    for key, item in zip(_sort_keys(value, attribute, "unique"), value, strict=True):
        seen.setdefault(key, item)
    return like(value, list(seen.values()))


def _as_list(value: Any, /) -> Any:
    """The list itself, as Jinja wants it after `map`."""
    return _list(value, "list")


def join(value: Any, /, separator: Any = "", *, attribute: Any = None) -> str:
    """The items as one text."""
    return joined_text(_column(value, attribute, "join"), of_kind("text", separator, "`join`"))


def _abs(value: Any, /) -> Any:
    """Without its sign."""
    return abs(of_kind("a number", value, "`abs`"))


def _round(value: Any, /, precision: Any = 0) -> Any:
    """Rounded to that many decimals."""
    decimals = max(-300, min(300, whole_number(precision, "`round`")))
    return round(of_kind("a number", value, "`round`"), decimals)


def _float(value: Any, /) -> float:
    """The number that the text spells; an error if it spells none."""
    return float(_number(value))


def _number(value: Any) -> Any:
    number = typed(value.strip()) if isinstance(value, str) else value
    if kind_of(number) != "a number":
        raise Invalid(f"{described(value)} is not a number")
    return number


def _int(value: Any, /) -> int:
    """As `float`, without the decimals."""
    return int(_number(value))


def string(value: Any, /) -> str:
    """As text."""
    return joined_text([value])


def lower(value: Any, /) -> Any:
    """In lower case."""
    return of_kind("text", value, "`lower`").lower()


def upper(value: Any, /) -> Any:
    """In upper case."""
    return of_kind("text", value, "`upper`").upper()


def trim(value: Any, /) -> str:
    """Without spaces at its ends."""
    return as_text(of_kind("text", value, "`trim`")).strip()


def _range(start: Any, stop: Any = None, /) -> list[int]:
    """The whole numbers from `start` up to `stop`, or from 0 up to the one number given."""
    ends = (0, start) if stop is None else (start, stop)
    low, high = (whole_number(end, "`range`") for end in ends)
    if high - low > limits.REPEATS:
        raise Invalid(f"this range is over the limit of {limits.REPEATS:,} numbers")
    return list(range(low, high))


def _divisible(value: Any, by: Any, /) -> bool:
    if not whole_number(by, "`divisibleby`"):
        raise Invalid("this divides by zero")
    return whole_number(value, "this test") % int(by) == 0


Function = Callable[..., Any]

FILTERS: dict[str, Function] = {
    "length": length,
    "count": length,
    "where": where,
    "one": one,
    "first": first,
    "last": last,
    "map": _map,
    "sum": _sum,
    "min": _min,
    "max": _max,
    "sort": sort,
    "unique": unique,
    "list": _as_list,
    "join": join,
    "abs": _abs,
    "round": _round,
    "int": _int,
    "float": _float,
    "string": string,
    "lower": lower,
    "upper": upper,
    "trim": trim,
}
FUNCTIONS: dict[str, Function] = {"abs": _abs, "range": _range, "rate_is": rate_is}
TESTS: dict[str, Function] = {
    "defined": lambda value, /: True,
    "undefined": lambda value, /: False,
    "none": lambda value, /: value is None,
    "number": lambda value, /: kind_of(value) == "a number",
    "string": lambda value, /: kind_of(value) == "text",
    "boolean": lambda value, /: kind_of(value) == "true or false",
    "even": lambda value, /: _divisible(value, 2),
    "odd": lambda value, /: not _divisible(value, 2),
    "divisibleby": _divisible,
}
PRESENCE_TESTS = ("defined", "undefined")
