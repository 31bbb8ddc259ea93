"""Counts and draws the pixels in which two pictures differ."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

Rectangle = tuple[int, ...]
"""x, y, width and height, in pixels."""

LONGEST_SIDE = 8192
_LARGEST_FILE = 4 * LONGEST_SIDE**2

_ANY_CHANGE = [0] + [255] * 255
_GREYS = 8
_MASKED, _CHANGED = _GREYS, _GREYS + 1
_PALETTE = [
    *(channel for grey in range(_GREYS) for channel in [170 + 85 * grey // (_GREYS - 1)] * 3),
    *(150, 190, 255),
    *(230, 0, 40),
]


class Unreadable(Exception):
    """Its text completes "the file …"."""


@dataclass(frozen=True)
class Picture:
    png: bytes
    pixels: "Image"
    """Without transparency, which games fill with whatever their last draw call left there."""
    simulated: bool
    """A simulator signs its pictures, so that they are known wherever they are copied to."""

    @classmethod
    def read(cls, path: Path) -> "Picture":
        from PIL.PngImagePlugin import PngImageFile

        if not path.is_file():
            raise Unreadable("is not there")
        too_large = Unreadable(f"is over the limit of {LONGEST_SIDE:,} pixels a side")
        if path.stat().st_size > _LARGEST_FILE:
            raise too_large
        png = path.read_bytes()
        try:
            image: Image = PngImageFile(io.BytesIO(png))
            if max(image.size) > LONGEST_SIDE:
                raise too_large
            image.load()
        except (OSError, SyntaxError, ValueError):
            raise Unreadable("is not a whole PNG picture") from None
        image.info.pop("transparency", None)
        pixels = image if image.mode == "RGB" else image.convert("RGB")
        return cls(png, pixels, simulated=image.info.get("Software") == "tmlrun simulator")

    @property
    def size(self) -> str:
        return "{}×{}".format(*self.pixels.size)

    def looks_like(self, other: "Picture") -> bool:
        return self.size == other.size and self.pixels.tobytes() == other.pixels.tobytes()


class Difference:
    """Of two pictures of one size. Masked pixels count neither for nor against."""

    def __init__(self, expected: Picture, actual: Picture, mask: Iterable[Rectangle]) -> None:
        from PIL import Image, ImageChops

        self._actual = actual.pixels
        width, height = self._actual.size
        self._boxes = [
            (x, y, min(x + w, width), min(y + h, height))
            for x, y, w, h in mask
            if x < width and y < height
        ]
        # Each channel is stretched first, or a small change in blue would round to no grey at all.
        channels = ImageChops.difference(expected.pixels, self._actual).point(_ANY_CHANGE * 3)
        self._changed = channels.convert("L").point(_ANY_CHANGE, "1")
        masked = Image.new("1", (width, height))
        for box in self._boxes:
            self._changed.paste(0, box)
            masked.paste(255, box)
        self.compared = width * height - _count(masked)
        self.differing = _count(self._changed)

    @property
    def bounds(self) -> Rectangle:
        """The smallest rectangle around every differing pixel."""
        left, top, right, bottom = self._changed.getbbox() or (0, 0, 0, 0)
        return left, top, right - left, bottom - top

    def draw(self, path: Path) -> None:
        """The picture in pale grey, with differing pixels red and masked ones blue."""
        drawn = self._actual.getchannel("G").point([level * _GREYS // 256 for level in range(256)])
        for box in self._boxes:
            drawn.paste(_MASKED, box)
        drawn.paste(_CHANGED, mask=self._changed)
        drawn.putpalette(_PALETTE)
        drawn.save(path, "PNG", compress_level=1)


def _count(marks: "Image") -> int:
    box = marks.getbbox()
    return marks.crop(box).histogram()[255] if box else 0
