"""Operations on values that refuse to guess: a guess could turn a mistake into a pass."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tmlrun.problems import suggest
from tmlrun.recipe.limits import LARGEST
from tmlrun.recipe.nodes import Invalid, Unexpected
from tmlrun.recipe.sizes import bounded, require_small
from tmlrun.values import Counts, CutList, KnownName, Lines, ModData, Rows, as_text, kind_of, show

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}


class Missing(Unexpected):
    """A var, field or item that isn't there: an error everywhere but in `is defined`."""


class NotSaved(Missing):
    """A mod's own data lacks a field. In a check that is the mod's bug, not the recipe's."""


def described(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "nothing" if value is None else show(value)
    return f"{kind_of(value)} ({show(value, 60)})"


def of_kind(kind: str, value: Any, user: str) -> Any:
    if kind_of(value) != kind:
        failure = Unexpected if value is None else Invalid
        raise failure(f"{user} needs {kind}, not {described(value)}")
    return whole(value)


def whole(value: Any) -> Any:
    if isinstance(value, CutList):
        raise Unexpected(
            f"this list may be incomplete: {value.why}",
            "ask for less, or use a total such as count(…)",
        )
    return value


def whole_number(value: Any, user: str) -> int:
    if of_kind("a number", value, user) != int(value):
        raise Invalid(f"{user} needs a whole number, not {show(value)}")
    return int(value)


def same_kind(left: object, right: object) -> None:
    if kind_of(left) != kind_of(right):
        advice = "compare like with like, or convert with `| int` or `| string`"
        message = f"{described(left)} can't be compared with {described(right)}"
        if left is None or right is None:
            raise Unexpected(message, "ask with `is none` or `is not none`")
        if {kind_of(left), kind_of(right)} == {"true or false", "text"}:
            advice = "write true or false, without quotes"
        raise Invalid(message, advice)


def equal(left: Any, right: Any) -> bool:
    same_kind(left, right)
    if isinstance(left, list | tuple):
        pairs = [equal(*pair) for pair in zip(whole(left), whole(right), strict=False)]
        return len(left) == len(right) and all(pairs)
    if isinstance(left, Mapping):
        pairs = [_equal_fields(left[key], right[key]) for key in left if key in right]
        return left.keys() == right.keys() and all(pairs)
    for name, other in ((left, right), (right, left)):
        if isinstance(name, KnownName) and not isinstance(other, KnownName):
            name.check(other)
    return bool(left == right)


def _equal_fields(left: Any, right: Any) -> bool:
    # Records from the game have optional fields, so there nothing is just another value.
    return left is right if left is None or right is None else equal(left, right)


def contains(container: Any, wanted: Any) -> bool:
    if isinstance(container, str | Lines):
        if not of_kind("text", wanted, "searching text"):
            raise Invalid("empty text is in every text", "search for something")
        lines = [container] if isinstance(container, str) else container
        found = any(wanted in line for line in lines)
    elif isinstance(container, list | tuple):
        if isinstance(container, Rows) and container.sample is not None:
            # So that a mistyped name is an error even when there are no rows.
            equal(container.sample, wanted)
        found = sum(equal(item, wanted) for item in container) > 0
    elif isinstance(container, Counts):
        found = container[as_text(wanted)] != 0
    elif isinstance(container, Mapping):
        found = of_kind("text", wanted, "looking for a field") in container
    else:
        raise Invalid(f"`in` needs a list or text to search, not {described(container)}")
    if not found:
        whole(container)
    return found


def compare(left: Any, sign: str, right: Any) -> bool:
    if sign in ("in", "not in"):
        return contains(right, left) == (sign == "in")
    if sign in ("==", "!="):
        return equal(left, right) == (sign == "==")
    same_kind(left, right)
    if kind_of(left) != "a number":
        # As text, "10" is less than "9".
        raise Invalid(f"`{sign}` compares numbers, not {described(left)}", "convert with `| int`")
    return _ORDERINGS[sign](left, right)


def calculate(left: Any, sign: str, right: Any) -> Any:
    if sign == "+" and kind_of(left) == kind_of(right) == "text":
        return bounded(left + right)
    if sign == "+" and kind_of(left) == kind_of(right) == "a list":
        joined = [*whole(left), *whole(right)]
        return bounded(Lines(joined) if Lines in (type(left), type(right)) else joined)
    for operand in (left, right):
        of_kind("a number", operand, f"`{sign}`")
    too_large = Invalid(f"the result of `{sign}` is over the limit for a computed value")
    if sign == "**" and abs(left) > 1 and right * math.log(abs(left)) > math.log(LARGEST):
        raise too_large
    try:
        result = _ARITHMETIC[sign](left, right)
    except ZeroDivisionError:
        raise Unexpected("this divides by zero") from None
    except OverflowError:
        raise too_large from None
    if isinstance(result, complex):
        raise Invalid("a negative number has no such power")
    if not abs(result) < LARGEST:
        raise too_large
    return result


def field_of(owner: Any, name: str, label: str) -> Any:
    """A field, never a Python attribute: `diag.items` is the game's."""
    fields = owner._asdict() if hasattr(owner, "_asdict") else owner
    if not isinstance(fields, Mapping):
        advice = "pick a row with `| one` or `[0]`" if isinstance(owner, list) else ""
        failure = Missing if owner is None else Invalid
        raise failure(f'{label} is {described(owner)}, which has no field "{name}"', advice)
    if name not in fields and not isinstance(fields, Counts):
        nearest = suggest(name, fields, list_up_to=0)
        listing = f"it has {', '.join(list(fields)[:60]) or 'none'}"
        lacking = NotSaved if isinstance(fields, ModData) else Missing
        raise lacking(f'{label} has no field "{name}"', f"{nearest} {listing}".strip())
    return fields[name]


def item_of(owner: Any, key: Any, label: str) -> Any:
    if isinstance(key, str) or (isinstance(owner, Counts) and kind_of(key) == "a number"):
        return field_of(owner, as_text(key), label)
    if not isinstance(owner, Sequence):
        raise Invalid(f"{label} is {described(owner)}, which has no items")
    if isinstance(key, slice):
        return like(whole(owner), whole(owner)[key])
    index = whole_number(key, "an index")
    # Lines are cut at their start, and rows at their end.
    if (index < 0) != isinstance(owner, Lines) or not -len(owner) <= index < len(owner):
        whole(owner)
    if not -len(owner) <= index < len(owner):
        raise Missing(f"{label} has {len(owner)} item(s), so there is no item {index}")
    return owner[index]


def like(original: Any, items: Any) -> Any:
    """A selection from a list keeps what the list knew about itself."""
    if not isinstance(original, list) or type(original) is list:
        return items
    return type(original)(items, **vars(original))


def _whole_throughout(value: Any) -> Any:
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else whole(value):
            _whole_throughout(part)
    return value


def joined_text(values: Sequence[Any], separator: str = "") -> str:
    require_small(len(separator) * (len(values) - 1))
    parts, size = [], 0
    for value in values:
        parts.append(as_text(_whole_throughout(bounded(value))))
        require_small(size := size + len(parts[-1]))
    return bounded(separator.join(parts))
