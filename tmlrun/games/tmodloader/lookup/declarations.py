"""Every type and member of an assembly, declared as in C#."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from tmlrun.games.tmodloader.lookup.metadata import Metadata
from tmlrun.games.tmodloader.lookup.signatures import (
    Scope,
    Speller,
    constant,
    with_arguments,
    without_arity,
)

_MEMBER_ACCESS = (
    *("private", "private", "private protected", "internal"),
    *("protected", "protected internal", "public", "public"),
)
_TYPE_ACCESS = (
    *("internal", "public", "public", "private"),
    *("protected", "internal", "private protected", "protected internal"),
)
_VISIBLE = ("public", "protected", "protected internal")
_STATIC, _FINAL, _VIRTUAL, _NEW_SLOT, _ABSTRACT = 0x10, 0x20, 0x40, 0x100, 0x400
_READONLY, _LITERAL = 0x20, 0x40
_INTERFACE, _ABSTRACT_TYPE, _SEALED = 0x20, 0x80, 0x100
_IN, _OUT = 1, 2
_SORTS = {"Enum": "enum", "ValueType": "struct", "MulticastDelegate": "delegate"}
_ACCESSORS = {2: "get", 1: "set", 8: "add", 0x10: "remove"}
# The tags of coded indexes.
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


@dataclass
class _Type:
    row: int
    flags: int
    name: str
    """With its namespace and its type parameters."""
    path: str
    scope: Scope
    visible: bool


class Declarations:
    """Raises whatever the parser does on a damaged assembly."""

    def __init__(self, code: bytes, progress: Callable[[str], None]) -> None:
        self._metadata = metadata = Metadata(code)
        self._progress = progress
        self._text = metadata.text
        self._types, self._fields = self._load("TypeDef"), self._load("Field")
        self._methods, self._parameters = self._load("MethodDef"), self._load("Param")
        self._properties, self._events = self._load("Property"), self._load("Event")
        self._outer = {
            r.NestedClass_Index: r.EnclosingClass_Index for r in self._load("NestedClass")
        }
        self._speller = Speller(metadata, [self._short(row) for row in self._rows()])
        self._constants = {
            row.Parent_CodedIndex: constant(row.Type, metadata.blob(row.Value_BlobIndex))
            for row in self._load("Constant")
        }
        self._generic: dict[int, list[str]] = defaultdict(list)
        for row in self._load("GenericParam"):
            self._generic[row.Owner_CodedIndex].append(self._text(row.Name_StringIndex))
        self._interfaces: dict[int, list[int]] = defaultdict(list)
        for row in self._load("InterfaceImpl"):
            self._interfaces[row.Class_Index].append(row.Interface_CodedIndex)
        self._accessors: dict[int, dict[str, int]] = defaultdict(dict)
        for row in self._load("MethodSemantics"):
            if role := _ACCESSORS.get(row.Semantics):
                self._accessors[row.Association_CodedIndex][role] = row.Method_Index
        self._fields_of = metadata.runs([row.FieldList_Index for row in self._types], "Field")
        self._methods_of = metadata.runs([r.MethodList_Index for r in self._types], "MethodDef")
        self._parameters_of = metadata.runs([r.ParamList_Index for r in self._methods], "Param")
        self._properties_of, self._events_of = self._mapped("Property"), self._mapped("Event")
        self._marks = set(self._read_marks())
        self._enum_names = dict(self._read_enum_names())

    def __iter__(self) -> Iterator[Declaration]:
        hidden = {row for accessors in self._accessors.values() for row in accessors.values()}
        for row in self._rows():
            if row % 200 == 0:
                self._progress(f"{row:,} of {len(self._types):,} types")
            owner = self._type(row)
            methods = (each for each in self._methods_of[row - 1] if each not in hidden)
            found = (
                self._declare_type(owner),
                *(self._field(owner, each) for each in self._fields_of[row - 1]),
                *(self._property(owner, each) for each in self._properties_of.get(row, ())),
                *(self._event(owner, each) for each in self._events_of.get(row, ())),
                *(self._method(owner, each) for each in methods),
            )
            # What the compiler made for itself has names that C# can't spell.
            for each in found:
                if not ("<" in each.path or each.path.endswith((".value__", "..cctor"))):
                    yield each

    def _load(self, table: str) -> list[Any]:
        self._progress(f"reading {self._metadata.count(table):,} rows of {table}")
        return list(self._metadata.rows(table))

    def _rows(self) -> range:
        return range(1, len(self._types) + 1)

    def _mapped(self, table: str) -> dict[int, range]:
        rows = self._load(f"{table}Map")
        runs = self._metadata.runs([getattr(row, f"{table}List_Index") for row in rows], table)
        return {row.Parent_Index: run for row, run in zip(rows, runs, strict=True)}

    def _read_marks(self) -> Iterator[tuple[int, str]]:
        """Which rows have an attribute that C# spells as a keyword."""
        keywords = {"ParamArrayAttribute": "params", "ExtensionAttribute": "this"}
        constructors = {
            method << 3 | 2: keyword
            for row in self._rows()
            if (keyword := keywords.get(self._short(row)))
            for method in self._methods_of[row - 1]
        }
        for index, member in enumerate(self._load("MemberRef"), 1):
            row, table = divmod(member.Class_CodedIndex, 8)
            if table == 1 and (keyword := keywords.get(self._speller.token(row << 2 | 1, Scope()))):
                constructors[index << 3 | 3] = keyword
        for attribute in self._load("CustomAttribute"):
            if keyword := constructors.get(attribute.Type_CodedIndex):
                yield attribute.Parent_CodedIndex, keyword

    def _read_enum_names(self) -> Iterator[tuple[tuple[str, str], str]]:
        for row in self._rows():
            if self._base(self._type(row)) == "Enum":
                for field in reversed(self._fields_of[row - 1]):
                    value = self._constants.get(field << 2 | _OF_FIELD, "")
                    name = self._text(self._fields[field - 1].Name_StringIndex)
                    yield (self._short(row), value), f"{self._short(row)}.{name}"

    def _short(self, row: int) -> str:
        name = self._text(self._types[row - 1].TypeName_StringIndex)
        return f"{self._short(self._outer[row])}.{name}" if row in self._outer else name

    def _type(self, row: int) -> _Type:
        flags, outermost = self._types[row - 1].Flags, row
        visible = _TYPE_ACCESS[flags & 7] in _VISIBLE
        while outermost in self._outer:
            outermost = self._outer[outermost]
            visible &= _TYPE_ACCESS[self._types[outermost - 1].Flags & 7] in _VISIBLE
        namespace = self._text(self._types[outermost - 1].TypeNamespace_StringIndex)
        full = f"{namespace}.{self._short(row)}".removeprefix(".")
        generic = self._generic.get(row << 1, ())
        name = with_arguments(full, generic)
        return _Type(row, flags, name, without_arity(full), Scope(generic), visible)

    def _base(self, of: _Type) -> str:
        return self._speller.token(self._types[of.row - 1].Extends_CodedIndex, of.scope)

    def _declare_type(self, of: _Type) -> Declaration:
        base = self._base(of)
        sort = "interface" if of.flags & _INTERFACE else _SORTS.get(base, "class")
        if sort == "class":
            words = {_ABSTRACT_TYPE: "abstract ", _SEALED: "sealed ", 0: ""}
            sort = words.get(of.flags & (_ABSTRACT_TYPE | _SEALED), "static ") + sort
        bases = [] if base in ("", "Object", *_SORTS) else [base]
        bases += [self._speller.token(each, of.scope) for each in self._interfaces.get(of.row, ())]
        inherits = f" : {', '.join(bases)}" if bases else ""
        signature = f"{_TYPE_ACCESS[of.flags & 7]} {sort} {of.name}{inherits}"
        return Declaration(of.path, "type", of.visible, base, signature)

    def _member(
        self, owner: _Type, kind: str, name: str, flags: int, type_: str, declared: str
    ) -> Declaration:
        access = _MEMBER_ACCESS[flags & 7]
        visible = owner.visible and access in _VISIBLE
        return Declaration(f"{owner.path}.{name}", kind, visible, type_, f"{access} {declared}")

    def _field(self, owner: _Type, row: int) -> Declaration:
        field = self._fields[row - 1]
        name, flags = self._text(field.Name_StringIndex), field.Flags
        type_ = self._speller.field(field.Signature_BlobIndex, owner.scope)
        declared = f"{type_} {owner.name}.{name}"
        if flags & _LITERAL:
            declared = f"const {declared} = {self._constants.get(row << 2 | _OF_FIELD)}"
        else:
            words = "static " * bool(flags & _STATIC) + "readonly " * bool(flags & _READONLY)
            declared = words + declared
        return self._member(owner, "field", name, flags, type_, declared)

    def _method(self, owner: _Type, row: int) -> Declaration:
        method = self._methods[row - 1]
        name, generic = self._text(method.Name_StringIndex), self._generic.get(row << 1 | 1, ())
        result, *types = self._speller.method(
            method.Signature_BlobIndex, Scope(owner.scope.of_type, generic)
        )
        called = f"{result} {owner.name}.{name}" + (f"<{', '.join(generic)}>" if generic else "")
        if name == ".ctor":
            name = owner.path.rpartition(".")[2]
            called = f"{owner.name}.{name}"
        declared = f"{_modifiers(owner, method.Flags)}{called}({self._listed(row, types)})"
        return self._member(owner, "method", name, method.Flags, result, declared)

    def _listed(self, method: int, types: list[str]) -> str:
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
                value = "default" if value == "null" and type_ in self._speller.structs else value
                text += f" = {self._enum_names.get((type_, value), value)}"
            many = (row << 5 | _ON_PARAMETER, "params") in self._marks
            spelled[parameter.Sequence - 1] = "params " * many + text
        return "this " * ((method << 5 | _ON_METHOD, "this") in self._marks) + ", ".join(spelled)

    def _property(self, owner: _Type, row: int) -> Declaration:
        found, accessors = self._properties[row - 1], self._accessors[row << 1 | 1]
        name, flags = self._text(found.Name_StringIndex), self._most_open(accessors)
        type_, *indexes = self._speller.method(found.Type_BlobIndex, owner.scope)
        called = f"this[{self._listed(min(accessors.values()), indexes)}]" if indexes else name
        body = ""
        for role, method in sorted(accessors.items()):
            access = self._methods[method - 1].Flags & 7
            body += f"{_MEMBER_ACCESS[access]} " * (access != flags & 7) + f"{role}; "
        declared = f"{_modifiers(owner, flags)}{type_} {owner.name}.{called} {{ {body}}}"
        return self._member(owner, "property", name, flags, type_, declared)

    def _event(self, owner: _Type, row: int) -> Declaration:
        event = self._events[row - 1]
        name, flags = self._text(event.Name_StringIndex), self._most_open(self._accessors[row << 1])
        type_ = self._speller.token(event.EventType_CodedIndex, owner.scope)
        declared = f"{_modifiers(owner, flags)}event {type_} {owner.name}.{name}"
        return self._member(owner, "event", name, flags, type_, declared)

    def _most_open(self, accessors: dict[str, int]) -> int:
        flags = (int(self._methods[row - 1].Flags) for row in accessors.values())
        return max(flags, key=lambda each: each & 7, default=0)


def _modifiers(owner: _Type, flags: int) -> str:
    if flags & _STATIC:
        return "static "
    if owner.flags & _INTERFACE or not flags & _VIRTUAL:
        return ""
    if not flags & _NEW_SLOT:
        first = "sealed " if flags & _FINAL else "abstract " if flags & _ABSTRACT else ""
        return f"{first}override "
    # A final one in a new slot merely implements an interface.
    return "abstract " if flags & _ABSTRACT else "" if flags & _FINAL else "virtual "
