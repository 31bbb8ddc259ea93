"""Telling when a file that a reply names is finished. A base responder writes them in place."""

import io
import re
from pathlib import Path

from tmlrun.polling import SETTLES_IN, Stillness, read_text

_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"


def read_png(path: Path) -> bytes | None:
    """The picture, if it decodes to its end."""
    data = path.read_bytes()
    if not data.endswith(_PNG_END):
        return None
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
            image.load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    return data


class DiagReader:
    """A report has no end mark, so it must stand still: the longer, the more it looks torn."""

    def __init__(self) -> None:
        self._stillness = Stillness()
        self._first: str | None = None

    def __call__(self, path: Path) -> str | None:
        text = read_text(path)
        if not text:
            return None
        listed = sum(map(int, re.findall(r"\blisted=([0-9]{1,9})\b", text)))
        records = len(re.findall(r"^[ \t]+\S", text, re.MULTILINE))
        self._first = self._first or text
        if not text.endswith("\n") or records < listed:
            needed = 2.0
        else:
            needed = SETTLES_IN if text == self._first else 0.3
        return text if self._stillness.seconds(text) >= needed else None
