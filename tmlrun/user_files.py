"""This module reads the text of files that users write, and shows their paths in messages."""

import json
import os
import re
from pathlib import Path


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Decodes a file saved as UTF-8, with or without a BOM, or as UTF-16 by Windows PowerShell."""
    return data.decode(json.detect_encoding(data), errors)


def split_lines(text: str) -> list[str]:
    """Splits text at CR, LF and CRLF only, unlike `str.splitlines`, which knows several more."""
    return re.split(r"\r\n?|\n", text)


def display_path(path: Path) -> str:
    """Formats a path for a message: relative to the current folder, if it is inside that."""
    path = Path(os.path.normpath(path.absolute()))
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return os.fsencode(path.as_posix()).decode(errors="replace")
