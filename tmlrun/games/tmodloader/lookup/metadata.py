"""A .NET assembly's metadata tables as plain numbers (ECMA-335, partition II)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any


class Cursor:
    """Reads a blob. Raises IndexError past its end."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self._data = data
        self._position = position

    def peek(self) -> int:
        return self._data[self._position]

    def byte(self) -> int:
        self._position += 1
        return self._data[self._position - 1]

    def number(self) -> int:
        """One, two or four bytes, as its highest bits say."""
        first = self.byte()
        if first < 0x80:
            return first
        if first < 0xC0:
            return (first & 0x3F) << 8 | self.byte()
        return (first & 0x1F) << 24 | self.byte() << 16 | self.byte() << 8 | self.byte()

    def take(self, count: int) -> bytes:
        self._position += count
        return self._data[self._position - count : self._position]


class Metadata:
    """dnfile's rows, unresolved: resolving any link makes it load every table, in full."""

    def __init__(self, code: bytes) -> None:
        import dnfile

        self._file: Any = dnfile.dnPE(data=code, clr_lazy_load=True)  # type: ignore[no-untyped-call]
        self._net: Any = getattr(self._file, "net", None)
        if not (self._net and self._net.mdtables):
            raise ValueError("it is not a .NET assembly")
        blobs = self._net.blobs
        self._blobs: bytes = blobs.get_data_at_offset(0, blobs.sizeof())

    def count(self, table: str) -> int:
        found = getattr(self._net.mdtables, table, None)
        return found.num_rows if found else 0

    def rows(self, table: str) -> Iterator[Any]:
        for index in range(self.count(table)):
            yield getattr(self._net.mdtables, table).rows[index].struct

    def runs(self, starts: list[int], table: str) -> list[range]:
        """Each owner's rows of `table`, which reach to where the next owner's start."""
        end = self.count(table) + 1
        return [range(first, min(last, end)) for first, last in pairwise([*starts, end])]

    def text(self, index: int) -> str:
        return self._net.strings.get_str(index) or ""

    def blob(self, index: int) -> bytes:
        cursor = Cursor(self._blobs, index)
        return cursor.take(cursor.number())

    def resources(self) -> dict[str, int]:
        """Where each embedded file is, for `resource`."""
        embedded = (
            row for row in self.rows("ManifestResource") if not row.Implementation_CodedIndex
        )
        return {self.text(row.Name_StringIndex): row.Offset for row in embedded}

    def resource(self, offset: int) -> bytes:
        start = self._net.struct.ResourcesRva + offset
        return bytes(self._file.get_data(start + 4, self._file.get_dword_at_rva(start)))
