"""This module reads a .NET assembly's metadata, and declares its types and members as in C#.

The format is that of ECMA-335, partition II; signatures are in its section 23.2.
"""

import io
import json
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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

    def string(self, heap_index: int) -> str:
        return self._net.strings.get_str(heap_index) or ""

    def blob(self, heap_index: int) -> bytes:
        self._blobs.seek(heap_index)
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
            return self._format_next_type(
                BlobReader(self._metadata.blob(self._specs[row - 1])), scope
            )
        return (self._referenced if table else self._defined)[row - 1] if row else ""

    def format_field_type(self, blob: int, scope: GenericScope) -> str:
        return self._format_next_type(BlobReader(self._metadata.blob(blob)[1:]), scope)

    def format_method_types(self, blob: int, scope: GenericScope) -> list[str]:
        """Formats the result type and then each parameter's type of a method or a property."""
        return self._read_method_types(BlobReader(self._metadata.blob(blob)), scope)

    def _read_method_types(self, reader: BlobReader, scope: GenericScope) -> list[str]:
        """Reads a method's signature, and returns its result type and its parameters' types."""
        if reader.read_byte() & _HAS_TYPE_PARAMETERS:
            reader.read_number()
        return [self._format_next_type(reader, scope) for _ in range(reader.read_number() + 1)]

    def _format_next_type(self, reader: BlobReader, scope: GenericScope) -> str:
        while (code := reader.read_byte()) in _MODIFIERS:
            reader.read_number()
        if code in _SIMPLE:
            return _SIMPLE[code]
        if code in (_STRUCT, _CLASS, _GENERIC):
            return self._format_next_named_type(code, reader, scope)
        if code in (_TYPE_PARAMETER, _METHOD_PARAMETER):
            names = scope.of_type if code == _TYPE_PARAMETER else scope.of_method
            name = names[reader.read_number()]
            self.structs.add(name)
            return name
        if code == _FUNCTION:
            result, *parameters = self._read_method_types(reader, scope)
            return f"delegate*<{', '.join([*parameters, result])}>"
        inner = self._format_next_type(reader, scope)
        if code == _BY_REFERENCE:
            return f"ref {inner}"
        if code == _POINTER:
            return f"{inner}*"
        if code not in (_ARRAY, _GRID):
            raise ValueError(f"a signature has the unknown element {code:#x}")
        rank = _read_array_rank(reader) if code == _GRID else 1
        # C# names the outermost array first.
        return re.sub(r"(\[,*\])*$", lambda own: f"[{',' * (rank - 1)}]{own[0]}", inner, count=1)

    def _format_next_named_type(self, code: int, reader: BlobReader, scope: GenericScope) -> str:
        kind = reader.read_byte() if code == _GENERIC else code
        name = self.format_token(reader.read_number(), scope)
        if code == _GENERIC:
            arguments = [self._format_next_type(reader, scope) for _ in range(reader.read_number())]
            if name == "Nullable`1":
                return f"{arguments[0]}?"
            is_tuple = re.fullmatch(r"ValueTuple`[2-7]", name)
            name = f"({', '.join(arguments)})" if is_tuple else with_type_arguments(name, arguments)
        name = "decimal" if name == "Decimal" else name
        if kind == _STRUCT:
            self.structs.add(name)
        return name


def _read_array_rank(reader: BlobReader) -> int:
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


# Both are indexed by the lowest three bits of a row's flags.
_MEMBER_ACCESS = (
    "private", "private", "private protected", "internal",
    "protected", "protected internal", "public", "public",
)  # fmt: skip
_TYPE_ACCESS = (
    "internal", "public", "public", "private",
    "protected", "internal", "private protected", "protected internal",
)  # fmt: skip
_VISIBLE = ("public", "protected", "protected internal")
_STATIC, _FINAL, _VIRTUAL, _NEW_SLOT, _ABSTRACT = 0x10, 0x20, 0x40, 0x100, 0x400
_READONLY, _LITERAL = 0x20, 0x40
_INTERFACE, _ABSTRACT_TYPE, _SEALED = 0x20, 0x80, 0x100
_IN, _OUT = 1, 2
_KEYWORD_OF_BASE = {"Enum": "enum", "ValueType": "struct", "MulticastDelegate": "delegate"}
_ACCESSORS = {2: "get", 1: "set", 8: "add", 0x10: "remove"}
# A coded index is a row's number, shifted left, with a tag for its table in the lowest bits.
_OF_FIELD, _OF_PARAMETER = 0, 1
_ON_METHOD, _ON_PARAMETER = 0, 4


class Declaration(NamedTuple):
    path: str
    """Namespace.Type.Member"""
    kind: str
    visible: bool
    """Whether a mod can use it without reflection."""
    type: str
    """A member's type or result, or a type's base."""
    signature: str


class _Type(NamedTuple):
    row: int
    flags: int
    name: str
    """With its namespace and its type parameters."""
    path: str
    scope: GenericScope
    visible: bool


class DeclarationReader:
    """A `DeclarationReader` yields an assembly's declarations. Damage may raise any exception."""

    def __init__(self, code: bytes, progress: Callable[[str], None]) -> None:
        self._metadata = metadata = AssemblyMetadata(code)
        self._progress = progress
        self._text = metadata.string
        self._types, self._fields = self._load_table("TypeDef"), self._load_table("Field")
        self._methods, self._parameters = self._load_table("MethodDef"), self._load_table("Param")
        self._properties, self._events = self._load_table("Property"), self._load_table("Event")
        nested = self._load_table("NestedClass")
        self._outer = {row.NestedClass_Index: row.EnclosingClass_Index for row in nested}
        self._type_rows = range(1, len(self._types) + 1)
        self._formatter = TypeFormatter(metadata, [self._type_name(row) for row in self._type_rows])
        self._constants = {
            row.Parent_CodedIndex: format_constant(row.Type, metadata.blob(row.Value_BlobIndex))
            for row in self._load_table("Constant")
        }
        self._generic: dict[int, list[str]] = defaultdict(list)
        for row in self._load_table("GenericParam"):
            self._generic[row.Owner_CodedIndex].append(self._text(row.Name_StringIndex))
        self._interfaces: dict[int, list[int]] = defaultdict(list)
        for row in self._load_table("InterfaceImpl"):
            self._interfaces[row.Class_Index].append(row.Interface_CodedIndex)
        self._accessors: dict[int, dict[str, int]] = defaultdict(dict)
        for row in self._load_table("MethodSemantics"):
            if role := _ACCESSORS.get(row.Semantics):
                self._accessors[row.Association_CodedIndex][role] = row.Method_Index
        self._fields_of = metadata.row_ranges(self._types, "FieldList", "Field")
        self._methods_of = metadata.row_ranges(self._types, "MethodList", "MethodDef")
        self._parameters_of = metadata.row_ranges(self._methods, "ParamList", "Param")
        self._properties_of = self._rows_by_type("Property")
        self._events_of = self._rows_by_type("Event")
        self._keywords = dict(self._read_keywords())
        self._enum_names = dict(self._read_enum_names())

    def __iter__(self) -> Iterator[Declaration]:
        """Yields the declaration of each type, followed by those of its members."""
        hidden = {row for accessors in self._accessors.values() for row in accessors.values()}
        for row in self._type_rows:
            if row % 200 == 0:
                self._progress(f"{row:,} of {len(self._types):,} types")
            owner = self._read_type(row)
            methods = (each for each in self._methods_of[row - 1] if each not in hidden)
            found = (
                self._type_declaration(owner),
                *(self._field_declaration(owner, each) for each in self._fields_of[row - 1]),
                *(
                    self._property_declaration(owner, each)
                    for each in self._properties_of.get(row, ())
                ),
                *(self._event_declaration(owner, each) for each in self._events_of.get(row, ())),
                *(self._method_declaration(owner, each) for each in methods),
            )
            # What the compiler made for itself has names that C# can't spell.
            for each in found:
                if not ("<" in each.path or each.path.endswith((".value__", "..cctor"))):
                    yield each

    def _load_table(self, table: str) -> list[Any]:
        """Returns the rows of a metadata table, and reports that as progress."""
        self._progress(f"reading {self._metadata.row_count(table):,} rows of {table}")
        return self._metadata.rows(table)

    def _rows_by_type(self, table: str) -> dict[int, range]:
        """Returns each type's rows of the Property or Event table, by the type's own row."""
        rows = self._load_table(f"{table}Map")
        runs = self._metadata.row_ranges(rows, f"{table}List", table)
        return {row.Parent_Index: run for row, run in zip(rows, runs, strict=True)}

    def _read_keywords(self) -> Iterator[tuple[int, str]]:
        """Yields the coded index and keyword of each `params` parameter and extension method."""
        keywords = {"ParamArrayAttribute": "params ", "ExtensionAttribute": "this "}
        constructors = {
            method << 3 | 2: keyword
            for row in self._type_rows
            if (keyword := keywords.get(self._type_name(row)))
            for method in self._methods_of[row - 1]
        }
        for index, member in enumerate(self._load_table("MemberRef"), 1):
            row, table = divmod(member.Class_CodedIndex, 8)
            if table == 1:
                name = self._formatter.format_token(row << 2 | 1, GenericScope())
                constructors[index << 3 | 3] = keywords.get(name, "")
        for attribute in self._load_table("CustomAttribute"):
            if keyword := constructors.get(attribute.Type_CodedIndex):
                yield attribute.Parent_CodedIndex, keyword

    def _read_enum_names(self) -> Iterator[tuple[tuple[str, str], str]]:
        """Yields each enum's name and value, with the name of the member that has that value."""
        for row in self._type_rows:
            if self._base_type_name(self._read_type(row)) == "Enum":
                for field in reversed(self._fields_of[row - 1]):
                    value = self._constants.get(field << 2 | _OF_FIELD, "")
                    name = self._text(self._fields[field - 1].Name_StringIndex)
                    yield (self._type_name(row), value), f"{self._type_name(row)}.{name}"

    def _type_name(self, row: int) -> str:
        """Returns a type's name as `Outer.Inner`, without its namespace."""
        name = self._text(self._types[row - 1].TypeName_StringIndex)
        return f"{self._type_name(self._outer[row])}.{name}" if row in self._outer else name

    def _read_type(self, row: int) -> _Type:
        """Returns the names, flags and visibility of the type in a row of TypeDef."""
        flags, outermost = self._types[row - 1].Flags, row
        visible = _TYPE_ACCESS[flags & 7] in _VISIBLE
        while outermost in self._outer:
            outermost = self._outer[outermost]
            visible &= _TYPE_ACCESS[self._types[outermost - 1].Flags & 7] in _VISIBLE
        namespace = self._text(self._types[outermost - 1].TypeNamespace_StringIndex)
        full = f"{namespace}.{self._type_name(row)}".removeprefix(".")
        generic = self._generic.get(row << 1, ())
        name, path = with_type_arguments(full, generic), _ARITY.sub("", full)
        return _Type(row, flags, name, path, GenericScope(generic), visible)

    def _base_type_name(self, of: _Type) -> str:
        return self._formatter.format_token(self._types[of.row - 1].Extends_CodedIndex, of.scope)

    def _type_declaration(self, of: _Type) -> Declaration:
        base = self._base_type_name(of)
        keyword = "interface" if of.flags & _INTERFACE else _KEYWORD_OF_BASE.get(base, "class")
        if keyword == "class":
            words = {_ABSTRACT_TYPE: "abstract ", _SEALED: "sealed ", 0: ""}
            keyword = words.get(of.flags & (_ABSTRACT_TYPE | _SEALED), "static ") + keyword
        bases = [] if base in ("", "Object", *_KEYWORD_OF_BASE) else [base]
        for interface in self._interfaces.get(of.row, ()):
            bases.append(self._formatter.format_token(interface, of.scope))
        inherits = f" : {', '.join(bases)}" if bases else ""
        signature = f"{_TYPE_ACCESS[of.flags & 7]} {keyword} {of.name}{inherits}"
        return Declaration(of.path, "type", of.visible, base, signature)

    def _declare(
        self, owner: _Type, kind: str, name: str, flags: int, type_: str, declared: str
    ) -> Declaration:
        """Builds a member's `Declaration`, with its access modifier in front of `declared`."""
        access = _MEMBER_ACCESS[flags & 7]
        visible = owner.visible and access in _VISIBLE
        return Declaration(f"{owner.path}.{name}", kind, visible, type_, f"{access} {declared}")

    def _field_declaration(self, owner: _Type, row: int) -> Declaration:
        field = self._fields[row - 1]
        name, flags = self._text(field.Name_StringIndex), field.Flags
        type_ = self._formatter.format_field_type(field.Signature_BlobIndex, owner.scope)
        declared = f"{type_} {owner.name}.{name}"
        if flags & _LITERAL:
            declared = f"const {declared} = {self._constants.get(row << 2 | _OF_FIELD)}"
        else:
            static = "static " if flags & _STATIC else ""
            declared = static + (f"readonly {declared}" if flags & _READONLY else declared)
        return self._declare(owner, "field", name, flags, type_, declared)

    def _method_declaration(self, owner: _Type, row: int) -> Declaration:
        method = self._methods[row - 1]
        name, generic = self._text(method.Name_StringIndex), self._generic.get(row << 1 | 1, ())
        scope = GenericScope(owner.scope.of_type, generic)
        result, *types = self._formatter.format_method_types(method.Signature_BlobIndex, scope)
        called = f"{result} {owner.name}.{name}" + (f"<{', '.join(generic)}>" if generic else "")
        if name == ".ctor":
            name = owner.path.rpartition(".")[2]
            called = f"{owner.name}.{name}"
        called += f"({self._format_parameters(row, types)})"
        declared = _format_modifiers(owner, method.Flags) + called
        return self._declare(owner, "method", name, method.Flags, result, declared)

    def _format_parameters(self, method: int, types: list[str]) -> str:
        """Formats a method's parameter list, with names, keywords and default values."""
        spelled = list(types)
        for row in self._parameters_of[method - 1]:
            parameter = self._parameters[row - 1]
            if not 1 <= parameter.Sequence <= len(types):
                continue
            type_ = types[parameter.Sequence - 1]
            if type_.startswith("ref "):
                word = {_IN: "in", _OUT: "out"}.get(parameter.Flags & (_IN | _OUT), "ref")
                type_ = word + type_.removeprefix("ref")
            text = f"{type_} {self._text(parameter.Name_StringIndex)}"
            if (value := self._constants.get(row << 2 | _OF_PARAMETER)) is not None:
                value = "default" if value == "null" and type_ in self._formatter.structs else value
                text += f" = {self._enum_names.get((type_, value), value)}"
            keyword = self._keywords.get(row << 5 | _ON_PARAMETER, "")
            spelled[parameter.Sequence - 1] = keyword + text
        return self._keywords.get(method << 5 | _ON_METHOD, "") + ", ".join(spelled)

    def _property_declaration(self, owner: _Type, row: int) -> Declaration:
        found, accessors = self._properties[row - 1], self._accessors[row << 1 | 1]
        name, flags = self._text(found.Name_StringIndex), self._widest_flags(accessors)
        type_, *indexes = self._formatter.format_method_types(found.Type_BlobIndex, owner.scope)
        called = name
        if indexes:
            called = f"this[{self._format_parameters(min(accessors.values()), indexes)}]"
        body = ""
        for role, method in sorted(accessors.items()):
            access = self._methods[method - 1].Flags & 7
            body += f"{role}; " if access == flags & 7 else f"{_MEMBER_ACCESS[access]} {role}; "
        declared = f"{_format_modifiers(owner, flags)}{type_} {owner.name}.{called} {{ {body}}}"
        return self._declare(owner, "property", name, flags, type_, declared)

    def _event_declaration(self, owner: _Type, row: int) -> Declaration:
        event = self._events[row - 1]
        name = self._text(event.Name_StringIndex)
        flags = self._widest_flags(self._accessors[row << 1])
        type_ = self._formatter.format_token(event.EventType_CodedIndex, owner.scope)
        declared = f"{_format_modifiers(owner, flags)}event {type_} {owner.name}.{name}"
        return self._declare(owner, "event", name, flags, type_, declared)

    def _widest_flags(self, accessors: dict[str, int]) -> int:
        """Returns the flags of the most accessible of a property's or event's accessors."""
        flags = (int(self._methods[row - 1].Flags) for row in accessors.values())
        return max(flags, key=lambda each: each & 7, default=0)


def _format_modifiers(owner: _Type, flags: int) -> str:
    """Returns the modifiers, such as `static` or `override`, that a method's flags stand for."""
    if flags & _STATIC:
        return "static "
    if owner.flags & _INTERFACE or not flags & _VIRTUAL:
        return ""
    abstract = "abstract " if flags & _ABSTRACT else ""
    if not flags & _NEW_SLOT:
        return "sealed override " if flags & _FINAL else f"{abstract}override "
    # A final one in a new slot merely implements an interface.
    return "" if flags & _FINAL else abstract or "virtual "
