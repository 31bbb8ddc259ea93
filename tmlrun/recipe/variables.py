"""The vars of a scenario."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tmlrun.problems import Span
from tmlrun.recipe import limits
from tmlrun.recipe.expressions.evaluate import reserved_names
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.sizes import size_of
from tmlrun.recipe.step import Language

_KEYWORDS = {"and", "or", "not", "in", "is", "if", "else", "true", "false", "none"}


class Variables(ChainMap[str, Any]):
    """The scenario's vars, under those of the loops and includes that are running."""

    def __init__(self, *maps: dict[str, Any]) -> None:
        super().__init__(*maps)
        self._sizes: dict[str, int] = {}
        self._total = 0

    def assign(self, name: str, value: Any) -> None:
        """For the rest of the scenario, and for the loop or include that has its own."""
        size = size_of(value, limits.WORK_BYTES)
        total = self._total + size - self._sizes.get(name, 0)
        if total > limits.WORK_BYTES:
            raise Invalid("the vars are over the limit of 16 MB together", "reuse their names")
        self._sizes[name], self._total = size, total
        for layer in self.maps:
            if name in layer or layer is self.maps[-1]:
                layer[name] = value

    @contextmanager
    def local(self, values: Mapping[str, Any]) -> Iterator[None]:
        self.maps.insert(0, dict(values))
        try:
            yield
        finally:
            del self.maps[0]


def check_name(name: str, span: Span, language: Language) -> str:
    if not name.isidentifier() or name.lower() in _KEYWORDS:
        raise Invalid(
            f'"{name}" can\'t be the name of a var',
            "use letters, digits and _, and no word of the language",
            span,
        )
    if name in reserved_names(language):
        raise Invalid(
            f'a var can\'t be named "{name}", which is the name of a read or function',
            f"call it something like my_{name}",
            span,
        )
    return name
