"""This module reads a .NET assembly's metadata, and formats its types and constants as C#.

The format is that of ECMA-335, partition II; signatures are in its section 23.2.
"""

import io
import json
import re
import struct
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

# The element types from 1 up, and then the four later ones that C# has a word for.
_FIRST_TYPES = "void bool char sbyte byte short ushort int uint long ulong float double string"
_SIMPLE = dict(enumerate(_FIRST_TYPES.split(), 1))
_SIMPLE |= {0x16: "TypedReference", 0x18: "nint", 0x19: "nuint", 0x1C: "object"}
_BOOL, _CHAR, _FLOAT, _STRING = 0x02, 0x03, 0x0C, 0x0E
_POINTER, _BY_REFERENCE, _STRUCT, _CLASS, _TYPE_PARAMETER, _GRID, _GENERIC = range(0x0F, 0x16)
_FUNCTION, _ARRAY, _METHOD_PARAMETER, _MODIFIERS = 0x1B, 0x1D, 0x1E, (0x1F, 0x20)
_HAS_TYPE_PARAMETERS = 0x10
_NUMBERS = dict(zip(range(0x04, 0x0E), "bBhHiIqQfd", strict=True))
_ARITY = re.compile(r"`([0-9]{1,3})")


class BlobReader(io.BytesIO):
    """A `BlobReader` reads the bytes and numbers of a blob, and raises IndexError past its end."""

    def read_byte(self) -> int:
        return self.read(1)[0]

    def read_number(self) -> int:
        """Reads a compressed integer of one, two or four bytes, as its highest bits say."""
        first = self.read_byte()
        if first < 0x80:
            return first
        if first < 0xC0:
            return (first & 0x3F) << 8 | self.read_byte()
        return (first & 0x1F) << 24 | int.from_bytes(self.read(2)) << 8 | self.read_byte()


class AssemblyMetadata:
    """An `AssemblyMetadata` gives the raw table rows, strings and blobs of a .NET assembly."""

    def __init__(self, code: bytes) -> None:
        import dnfile

        self._file: Any = dnfile.dnPE(data=code, clr_lazy_load=True)  # type: ignore[no-untyped-call]
        self._net: Any = getattr(self._file, "net", None)
        if not (self._net and self._net.mdtables):
            raise ValueError("it is not a .NET assembly")
        blobs = self._net.blobs
        self._blobs = BlobReader(blobs.get_data_at_offset(0, blobs.sizeof()))

    def row_count(self, table: str) -> int:
        found = getattr(self._net.mdtables, table, None)
        return found.num_rows if found else 0

    def rows(self, table: str) -> list[Any]:
        """Returns the rows of a metadata table, with their links as plain numbers."""
        # Resolving any link would make dnfile load every table in full, so only numbers are read.
        found: Any = getattr(self._net.mdtables, table, None)
        return [found.rows[index].struct for index in range(self.row_count(table))]

    def row_ranges(self, owners: list[Any], column: str, table: str) -> list[range]:
        """Returns each owner's rows of `table`, which reach to where the next owner's start."""
        starts = [getattr(owner, f"{column}_Index") for owner in owners]
        end = self.row_count(table) + 1
        return [range(first, min(last, end)) for first, last in pairwise([*starts, end])]

    def string(self, index: int) -> str:
        """Returns the text at an index of the string heap."""
        return self._net.strings.get_str(index) or ""

    def blob(self, index: int) -> bytes:
        """Returns the bytes at an index of the blob heap."""
        self._blobs.seek(index)
        return self._blobs.read(self._blobs.read_number())

    def read_resources(self, pattern: re.Pattern[str]) -> dict[str, bytes]:
        """Returns the content of each embedded file whose name matches, by its name."""
        files = {}
        for row in self.rows("ManifestResource"):
            name = self.string(row.Name_StringIndex)
            if pattern.match(name) and not row.Implementation_CodedIndex:
                start = self._net.struct.ResourcesRva + row.Offset
                files[name] = self._file.get_data(start + 4, self._file.get_dword_at_rva(start))
        return files


class GenericScope(NamedTuple):
    """A `GenericScope` names the type parameters that a signature refers to by number."""

    of_type: Sequence[str] = ()
    of_method: Sequence[str] = ()


class TypeFormatter:
    """A `TypeFormatter` formats the types in an assembly's signatures as C# writes them."""

    def __init__(self, metadata: AssemblyMetadata, defined: Sequence[str]) -> None:
        """Takes the names of the assembly's own types, as `Outer.Inner` without a namespace."""
        self.structs: set[str] = set()
        """The names met so far whose null is written `default`: structs and type parameters."""
        self._metadata = metadata
        self._specs = [row.Signature_BlobIndex for row in metadata.rows("TypeSpec")]
        self._defined = defined
        references = metadata.rows("TypeRef")

        def name_of_reference(index: int) -> str:
            """Returns the name of a type from another assembly, with the types around it."""
            row = references[index]
            outer, table = divmod(row.ResolutionScope_CodedIndex, 4)
            name = metadata.string(row.TypeName_StringIndex)
            return f"{name_of_reference(outer - 1)}.{name}" if table == 3 else name

        self._referenced = list(map(name_of_reference, range(len(references))))

    def format_token(self, coded: int, scope: GenericScope) -> str:
        """Formats the type that a coded index into TypeDef, TypeRef or TypeSpec refers to."""
        row, table = divmod(coded, 4)
        if table == 2:
            return self._read_type(BlobReader(self._metadata.blob(self._specs[row - 1])), scope)
        return (self._referenced if table else self._defined)[row - 1] if row else ""

    def format_field_type(self, blob: int, scope: GenericScope) -> str:
        return self._read_type(BlobReader(self._metadata.blob(blob)[1:]), scope)

    def format_method_types(self, blob: int, scope: GenericScope) -> list[str]:
        """Formats the result type and then each parameter's type of a method or a property."""
        return self._read_method_types(BlobReader(self._metadata.blob(blob)), scope)

    def _read_method_types(self, reader: BlobReader, scope: GenericScope) -> list[str]:
        """Reads a method's signature, and returns its result type and its parameters' types."""
        if reader.read_byte() & _HAS_TYPE_PARAMETERS:
            reader.read_number()
        return [self._read_type(reader, scope) for _ in range(reader.read_number() + 1)]

    def _read_type(self, reader: BlobReader, scope: GenericScope) -> str:
        """Reads one type from a signature, and returns it as C# writes it."""
        while (code := reader.read_byte()) in _MODIFIERS:
            reader.read_number()
        if code in _SIMPLE:
            return _SIMPLE[code]
        if code in (_STRUCT, _CLASS, _GENERIC):
            return self._read_named_type(code, reader, scope)
        if code in (_TYPE_PARAMETER, _METHOD_PARAMETER):
            names = scope.of_type if code == _TYPE_PARAMETER else scope.of_method
            name = names[reader.read_number()]
            self.structs.add(name)
            return name
        if code == _FUNCTION:
            result, *parameters = self._read_method_types(reader, scope)
            return f"delegate*<{', '.join([*parameters, result])}>"
        inner = self._read_type(reader, scope)
        if code == _BY_REFERENCE:
            return f"ref {inner}"
        if code == _POINTER:
            return f"{inner}*"
        if code not in (_ARRAY, _GRID):
            raise ValueError(f"a signature has the unknown element {code:#x}")
        rank = _read_array_rank(reader) if code == _GRID else 1
        # C# names the outermost array first.
        return re.sub(r"(\[,*\])*$", lambda own: f"[{',' * (rank - 1)}]{own[0]}", inner, count=1)

    def _read_named_type(self, code: int, reader: BlobReader, scope: GenericScope) -> str:
        """Reads a class or struct with its type arguments, and returns it as C# writes it."""
        kind = reader.read_byte() if code == _GENERIC else code
        name = self.format_token(reader.read_number(), scope)
        if code == _GENERIC:
            arguments = [self._read_type(reader, scope) for _ in range(reader.read_number())]
            if name == "Nullable`1":
                return f"{arguments[0]}?"
            is_tuple = re.fullmatch(r"ValueTuple`[2-7]", name)
            name = f"({', '.join(arguments)})" if is_tuple else with_type_arguments(name, arguments)
        name = "decimal" if name == "Decimal" else name
        if kind == _STRUCT:
            self.structs.add(name)
        return name


def _read_array_rank(reader: BlobReader) -> int:
    """Reads an array's shape, and returns its number of dimensions."""
    rank = reader.read_number()
    for _sizes_then_bounds in range(2):
        for _ in range(reader.read_number()):
            reader.read_number()
    return min(rank, 32)


def with_type_arguments(name: str, arguments: Sequence[str]) -> str:
    """Fills in type arguments: Dictionary`2.Enumerator becomes Dictionary<K, V>.Enumerator."""
    rest = iter(arguments)
    return _ARITY.sub(
        lambda arity: f"<{', '.join(next(rest, '?') for _ in range(int(arity[1])))}>", name
    )


def without_arity(name: str) -> str:
    """Removes the counts of type parameters from a name: List`1 becomes List."""
    return _ARITY.sub("", name)


def format_constant(code: int, data: bytes) -> str:
    """Formats a constant, from its element type and its bytes, as a C# literal."""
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
