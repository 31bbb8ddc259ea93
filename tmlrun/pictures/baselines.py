"""This module reads PNG pictures, and compares them with their baselines pixel by pixel."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tmlrun.problems import BugShown, StepFailed

if TYPE_CHECKING:
    from PIL.Image import Image

Rectangle = tuple[int, ...]
"""x, y, width and height, in pixels."""

_SIMULATED_SUFFIX = ".sim.png"
_LONGEST_SIDE = 8192
_LARGEST_FILE = 4 * _LONGEST_SIDE**2

_ANY_CHANGE = [0] + [255] * 255
_GREYS = 8
_MASKED, _CHANGED = _GREYS, _GREYS + 1
_PALETTE = [170 + 85 * grey // (_GREYS - 1) for grey in range(_GREYS) for _channel in "RGB"]
_PALETTE += [150, 190, 255, 230, 0, 40]  # blue for what is masked, and red for what changed


class UnreadablePicture(Exception):
    """A file can't be used as a picture. The error's text completes "the file …"."""


@dataclass(frozen=True)
class Picture:
    """A `Picture` is a PNG file's bytes with its decoded pixels."""

    png: bytes
    pixels: "Image"
    """Without transparency, which games fill with whatever their last draw call left there."""
    simulated: bool
    """A simulator signs its pictures, so that they are known wherever they are copied to."""

    @classmethod
    def read(cls, path: Path) -> "Picture":
        """Reads a PNG file. Raises UnreadablePicture if it is missing, damaged or too large."""
        from PIL.PngImagePlugin import PngImageFile

        if not path.is_file():
            raise UnreadablePicture("is not there")
        too_large = UnreadablePicture(f"is over the limit of {_LONGEST_SIDE:,} pixels a side")
        if path.stat().st_size > _LARGEST_FILE:
            raise too_large
        png = path.read_bytes()
        try:
            image: Image = PngImageFile(io.BytesIO(png))
            if max(image.size) > _LONGEST_SIDE:
                raise too_large
            image.load()
        except (OSError, SyntaxError, ValueError):
            raise UnreadablePicture("is not a whole PNG picture") from None
        image.info.pop("transparency", None)
        pixels = image if image.mode == "RGB" else image.convert("RGB")
        return cls(png, pixels, simulated=image.info.get("Software") == "tmlrun simulator")

    @property
    def size(self) -> str:
        """Returns the size as text, such as "640×360"."""
        return "{}×{}".format(*self.pixels.size)

    def has_same_pixels(self, other: "Picture") -> bool:
        return self.size == other.size and self.pixels.tobytes() == other.pixels.tobytes()


class Difference:
    """A `Difference` counts the unmasked pixels in which two pictures of one size differ."""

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
        self.compared = width * height - _count_set_pixels(masked)
        self.differing = _count_set_pixels(self._changed)

    @property
    def bounds(self) -> Rectangle:
        """Returns the smallest rectangle around every differing pixel."""
        left, top, right, bottom = self._changed.getbbox() or (0, 0, 0, 0)
        return left, top, right - left, bottom - top

    def draw(self, path: Path) -> None:
        """Saves the picture in pale grey, with differing pixels red and masked ones blue."""
        drawn = self._actual.getchannel("G").point([level * _GREYS // 256 for level in range(256)])
        for box in self._boxes:
            drawn.paste(_MASKED, box)
        drawn.paste(_CHANGED, mask=self._changed)
        drawn.putpalette(_PALETTE)
        drawn.save(path, "PNG", compress_level=1)


def _count_set_pixels(marks: "Image") -> int:
    box = marks.getbbox()
    return marks.crop(box).histogram()[255] if box else 0


def is_simulated(name: str) -> bool:
    """Tells whether a file name is that of a baseline for the simulator."""
    return name.lower().endswith(_SIMULATED_SUFFIX)


def simulated_baseline_path(baseline: Path) -> Path:
    """Returns the path of the baseline that a simulated run uses in place of this one."""
    return baseline.with_name(baseline.stem + _SIMULATED_SUFFIX)


def why_not_a_baseline(baseline: Path, project: Path, *, simulated: bool) -> str | None:
    """Returns why a resolved path can't be a baseline, to complete "the baseline …", or None."""
    if not baseline.is_relative_to(project):
        return f"is outside the project, {project}"
    if baseline.suffix.lower() != ".png":
        return "is not a .png file"
    if is_simulated(baseline.name) != simulated:
        owner, taker = ("game", "simulator") if simulated else ("simulator", "game")
        return f"is the {owner}'s, and the picture is the {taker}'s"
    return None


def format_percent(share: float) -> str:
    return f"{share * 100:.6f}".rstrip("0").rstrip(".") + "%"


@dataclass(frozen=True)
class BaselineCheck:
    """A `BaselineCheck` is the result of comparing a picture with its baseline."""

    failure: StepFailed | None
    """A BugShown only if the two could be compared, so that `xfail` accepts nothing else."""
    expected: Picture | None = None
    difference: Difference | None = None
    differing_share: float | None = None


def compare_with_baseline(
    actual: Picture, baseline: Path, name: str, tolerance: float, mask: Iterable[Rectangle]
) -> BaselineCheck:
    """Compares a picture with a baseline file, which messages call `name`."""
    approve = "if the picture is right, run `tmlrun approve`"
    if not baseline.exists():
        return BaselineCheck(StepFailed(f"there is no baseline {name} yet", approve))
    try:
        expected = Picture.read(baseline)
    except UnreadablePicture as why:
        advice = "fetch it again (Git LFS?), or replace it with `tmlrun approve --force`"
        return BaselineCheck(StepFailed(f"the baseline {name} {why}", advice))
    if expected.simulated and not is_simulated(baseline.name):
        message = f"the baseline {name} was taken in the simulator, not in the game"
        return BaselineCheck(StepFailed(message, "replace it with `tmlrun approve --force`"))
    if expected.size != actual.size:
        message = f"the picture is {actual.size}, but its baseline {name} is {expected.size}"
        return BaselineCheck(StepFailed(message, f"check the window's size; {approve}"), expected)
    difference = Difference(expected, actual, mask)
    if not difference.compared:
        message = f"the mask covers all of this {actual.size} picture, so nothing is compared"
        return BaselineCheck(StepFailed(message, "make the mask smaller"), expected)
    share = difference.differing / difference.compared
    if share <= tolerance:
        return BaselineCheck(None, expected, difference, share)
    details = [
        f"differing = {difference.differing:,} of {difference.compared:,} pixels"
        f" ({format_percent(round(share, 4) or share)})",
        f"tolerance = {format_percent(tolerance)}",
        f"all within {list(difference.bounds)}",
    ]
    failure = BugShown(f"the picture differs from its baseline {name}", approve, details=details)
    return BaselineCheck(failure, expected, difference, share)
