"""Reads what .NET's BinaryWriter wrote, believing no size that the data gives."""

import struct
from typing import BinaryIO

_LONGEST_TEXT = 1 << 20


class Reader:
    """Raises ValueError for data that is cut or makes no sense."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, 2)
        self.position = 0

    def take(self, count: int) -> bytes:
        if not (self.position >= 0 and 0 <= count <= self.size - self.position):
            raise ValueError("it is cut short")
        self._file.seek(self.position)
        self.position += count
        return self._file.read(count)

    def int32(self) -> int:
        return int(struct.unpack("<i", self.take(4))[0])

    def text(self) -> str:
        length = 0
        for shift in range(0, 35, 7):
            [byte] = self.take(1)
            length |= (byte & 0x7F) << shift
            if byte < 0x80 and length <= _LONGEST_TEXT:
                return self.take(length).decode(errors="replace")
        raise ValueError("a text in it is too long")
