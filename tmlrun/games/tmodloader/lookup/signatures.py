"""Spells the types and constants of an assembly's signatures as C# does (ECMA-335, II.23.2)."""

import json
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from tmlrun.games.tmodloader.lookup.metadata import Cursor, Metadata

_SIMPLE = {
    0x01: "void",
    0x02: "bool",
    0x03: "char",
    0x04: "sbyte",
    0x05: "byte",
    0x06: "short",
    0x07: "ushort",
    0x08: "int",
    0x09: "uint",
    0x0A: "long",
    0x0B: "ulong",
    0x0C: "float",
    0x0D: "double",
    0x0E: "string",
    0x16: "TypedReference",
    0x18: "nint",
    0x19: "nuint",
    0x1C: "object",
}
_BOOL, _CHAR, _FLOAT, _STRING = 0x02, 0x03, 0x0C, 0x0E
_POINTER, _BY_REFERENCE, _STRUCT, _CLASS, _TYPE_PARAMETER, _GRID, _GENERIC = range(0x0F, 0x16)
_FUNCTION, _ARRAY, _METHOD_PARAMETER, _MODIFIERS = 0x1B, 0x1D, 0x1E, (0x1F, 0x20)
_HAS_TYPE_PARAMETERS = 0x10
_NUMBERS = dict(zip(range(0x04, 0x0E), "bBhHiIqQfd", strict=True))
_ARITY = re.compile(r"`([0-9]{1,3})")


@dataclass(frozen=True)
class Scope:
    """The names of the type parameters that a signature may refer to by number."""

    of_type: Sequence[str] = ()
    of_method: Sequence[str] = ()


class Speller:
    def __init__(self, metadata: Metadata, defined: Sequence[str]) -> None:
        """`defined` has the assembly's own types, as `Outer.Inner` without a namespace."""
        self.structs: set[str] = set()
        self._metadata = metadata
        self._specs = [row.Signature_BlobIndex for row in metadata.rows("TypeSpec")]
        self._defined = defined
        references = list(metadata.rows("TypeRef"))

        def referenced(index: int) -> str:
            row = references[index]
            outer, table = divmod(row.ResolutionScope_CodedIndex, 4)
            name = metadata.text(row.TypeName_StringIndex)
            return f"{referenced(outer - 1)}.{name}" if table == 3 else name

        self._referenced = list(map(referenced, range(len(references))))

    def token(self, coded: int, scope: Scope) -> str:
        """A row of TypeDef, TypeRef or TypeSpec."""
        row, table = divmod(coded, 4)
        if table == 2:
            return self._type(Cursor(self._metadata.blob(self._specs[row - 1])), scope)
        return (self._referenced if table else self._defined)[row - 1] if row else ""

    def field(self, blob: int, scope: Scope) -> str:
        return self._type(Cursor(self._metadata.blob(blob), 1), scope)

    def method(self, blob: int, scope: Scope) -> list[str]:
        """The result's type and then the parameters'. A property's signature is read the same."""
        return self._method(Cursor(self._metadata.blob(blob)), scope)

    def _method(self, cursor: Cursor, scope: Scope) -> list[str]:
        if cursor.byte() & _HAS_TYPE_PARAMETERS:
            cursor.number()
        return [self._type(cursor, scope) for _ in range(cursor.number() + 1)]

    def _type(self, cursor: Cursor, scope: Scope) -> str:
        while (code := cursor.byte()) in _MODIFIERS:
            cursor.number()
        if code in _SIMPLE:
            return _SIMPLE[code]
        if code in (_STRUCT, _CLASS, _GENERIC):
            return self._named(code, cursor, scope)
        if code in (_TYPE_PARAMETER, _METHOD_PARAMETER):
            name = (scope.of_type if code == _TYPE_PARAMETER else scope.of_method)[cursor.number()]
            self.structs.add(name)
            return name
        if code == _FUNCTION:
            result, *parameters = self._method(cursor, scope)
            return f"delegate*<{', '.join([*parameters, result])}>"
        inner = self._type(cursor, scope)
        if code == _BY_REFERENCE:
            return f"ref {inner}"
        if code == _POINTER:
            return f"{inner}*"
        if code not in (_ARRAY, _GRID):
            raise ValueError(f"a signature has the unknown element {code:#x}")
        rank = _rank(cursor) if code == _GRID else 1
        # C# names the outermost array first.
        return re.sub(r"(\[,*\])*$", lambda own: f"[{',' * (rank - 1)}]{own[0]}", inner, count=1)

    def _named(self, code: int, cursor: Cursor, scope: Scope) -> str:
        kind = cursor.byte() if code == _GENERIC else code
        name = self.token(cursor.number(), scope)
        if code == _GENERIC:
            arguments = [self._type(cursor, scope) for _ in range(cursor.number())]
            if name == "Nullable`1":
                return f"{arguments[0]}?"
            is_tuple = re.fullmatch(r"ValueTuple`[2-7]", name)
            name = f"({', '.join(arguments)})" if is_tuple else with_arguments(name, arguments)
        name = "decimal" if name == "Decimal" else name
        if kind == _STRUCT:
            self.structs.add(name)
        return name


def _rank(cursor: Cursor) -> int:
    rank = cursor.number()
    for _sizes_then_bounds in range(2):
        for _ in range(cursor.number()):
            cursor.number()
    return min(rank, 32)


def with_arguments(name: str, arguments: Sequence[str]) -> str:
    """Dictionary`2.Enumerator becomes Dictionary<K, V>.Enumerator."""
    rest = iter(arguments)
    return _ARITY.sub(
        lambda arity: f"<{', '.join(next(rest, '?') for _ in range(int(arity[1])))}>", name
    )


def without_arity(name: str) -> str:
    return _ARITY.sub("", name)


def constant(code: int, data: bytes) -> str:
    if code == _BOOL:
        return "true" if any(data) else "false"
    if code in (_CHAR, _STRING):
        quoted = json.dumps(data.decode("utf-16-le", "replace"))
        return quoted if code == _STRING else f"'{quoted[1:-1]}'"
    if code not in _NUMBERS:
        return "null"
    [value] = struct.unpack(f"<{_NUMBERS[code]}", data)
    if isinstance(value, int):
        return str(value)
    if code != _FLOAT:
        return repr(value).removesuffix(".0")
    # The fewest digits that are still this float.
    short = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    same = (each for each in short if abs(each) < 3.4028236e38 and struct.pack("<f", each) == data)
    return f"{repr(next(same, value)).removesuffix('.0')}f"
