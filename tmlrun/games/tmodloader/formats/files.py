"""This module has the basic ways to read the game's files: as text, JSON, binary or a checksum."""

import json
import struct
from pathlib import Path
from typing import Any, BinaryIO

from tmlrun.saves.disk import checksum, explaining_os_errors
from tmlrun.user_files import decode_text

_LONGEST_TEXT = 1 << 20


class BinaryReader:
    """A `BinaryReader` reads what .NET's BinaryWriter wrote, and trusts no size in the data.

    Its methods raise ValueError for data that is cut short or makes no sense.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, 2)
        self.position = 0

    def read_bytes(self, count: int) -> bytes:
        if not (self.position >= 0 and 0 <= count <= self.size - self.position):
            raise ValueError("it is cut short")
        self._file.seek(self.position)
        self.position += count
        return self._file.read(count)

    def read_int32(self) -> int:
        return int(struct.unpack("<i", self.read_bytes(4))[0])

    def read_string(self) -> str:
        """Reads a UTF-8 string, whose length comes first in groups of seven bits."""
        length = 0
        for shift in range(0, 35, 7):
            [byte] = self.read_bytes(1)
            length |= (byte & 0x7F) << shift
            if byte < 0x80 and length <= _LONGEST_TEXT:
                return self.read_bytes(length).decode(errors="replace")
        raise ValueError("a text in it is too long")


def encode_string(text: str) -> bytes:
    """Returns a string as .NET's BinaryWriter writes it."""
    length, prefix = len(encoded := text.encode()), bytearray()
    while length >= 0x80:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*prefix, length]) + encoded


def read_text(path: Path) -> str:
    """Reads a text file as .NET does: as UTF-8 or UTF-16, with bad bytes replaced."""
    return decode_text(path.read_bytes(), "replace")


def read_json(path: Path) -> Any:
    """Reads a JSON file, and raises ValueError with the file's name if that fails."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} can't be read: {error}") from error


def sha256_of(path: Path) -> str:
    with explaining_os_errors(f"read {path}"):
        return checksum(path).sha256
