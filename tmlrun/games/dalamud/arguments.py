"""A tool's arguments. The bridge ignores unknown ones and enforces no schema, so this does."""

from typing import Any, Self

from tmlrun.games.bridges.shapes import camel, snake
from tmlrun.recipe.fields import Fields
from tmlrun.recipe.nodes import Invalid, Map


class Arguments(Fields):
    """Keys are in snake_case, and the bridge's own camelCase works too."""

    key = "args"

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        plain = Map(mapping.span)
        for written, node in mapping.entries.items():
            key, span = snake(written), mapping.key_span(written)
            if key in plain.entries:
                raise Invalid(f"this gives `{key}` a second time", "keep one", span)
            plain.entries[key], plain.key_spans[key] = node, span
        return super().read_mapping(plain)

    def on_the_wire(self) -> dict[str, Any]:
        """What is left out is not sent: the bridge fails on null."""
        fields = zip(self.field_keys(), vars(self).values(), strict=True)
        return {camel(key): _sent(value) for key, value in fields if value is not None}

    def require_one(self, source: Map, *keys: str, or_none: bool = False) -> None:
        given = sum(getattr(self, key) is not None for key in keys)
        if given > 1 or not (given or or_none):
            names = " or ".join(f"`{key}`" for key in keys)
            raise Invalid(f"this tool takes either {names}", "give one of them", source.span)


def _sent(value: Any) -> Any:
    if isinstance(value, Arguments):
        return value.on_the_wire()
    return list(value) if isinstance(value, tuple) else value
