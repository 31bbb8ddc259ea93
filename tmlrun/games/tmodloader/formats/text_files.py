"""Reads the text files that the game reads too, such as build.txt."""

import json
import re
from pathlib import Path


def read_text(path: Path) -> str:
    """Like .NET, it takes UTF-8, or UTF-16 with a BOM as Windows PowerShell writes it."""
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), "replace")


def read_lines(path: Path) -> list[str]:
    """Only CR and LF end a line in .NET, whereas `str.splitlines` knows several more."""
    return re.split(r"\r\n?|\n", read_text(path))
