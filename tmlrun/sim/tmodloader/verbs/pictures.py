"""Verbs that take a picture."""

import io
import json
import time
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import Failed
from .verb import Call, Reply, Verb, one_of, positional

if TYPE_CHECKING:
    from PIL.PngImagePlugin import PngInfo

REGIONS = ("topleft", "topright", "bottomleft", "bottomright", "full")
CORNER_WIDTH, CORNER_HEIGHT = 640, 360


def _window_size(save_dir: Path) -> tuple[int, int]:
    path = save_dir / "config.json"
    try:
        config = json.loads(path.read_bytes()) if path.exists() else {}
        return int(config.get("DisplayWidth", 1280)), int(config.get("DisplayHeight", 720))
    except (ValueError, TypeError, AttributeError) as error:
        raise Failed(f"{path} gives no window size: {error}") from None


def _picture(call: Call, label: str, path: Path, region: str) -> Reply:
    from ..scene import draw_scene  # Pillow is slow to import

    image = draw_scene(call.game, _window_size(call.files.folder))
    if region != "full":
        width, height = min(CORNER_WIDTH, image.width), min(CORNER_HEIGHT, image.height)
        x = image.width - width if region.endswith("right") else 0
        y = image.height - height if region.startswith("bottom") else 0
        image = image.crop((x, y, x + width, y + height))
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=3, pnginfo=_signature())
    spelled = call.files.spell(path)
    return Reply(f"{label}: {spelled}", {"path": spelled}, file=(path, png.getvalue()))


def _signature() -> "PngInfo":
    """So that a program, too, can tell that a picture is not the game's."""
    from PIL.PngImagePlugin import PngInfo

    info = PngInfo()
    info.add_text("Software", "tmlrun simulator")
    return info


def shot(call: Call, region: str) -> Reply:
    return _picture(call, "SHOT", call.files.own("shot", "png"), region)


def capture(call: Call) -> Reply:
    name = time.strftime("Capture %Y-%m-%d %H_%M_%S.png")
    return _picture(call, "PNG", call.files.folder / "Captures" / name, "full")


VERBS = [
    Verb(
        "shot",
        f"Take a picture of the window: {', '.join(REGIONS)}.",
        shot,
        {"region": one_of(*REGIONS)},
        positional("region"),
        "client",
    ),
    Verb("capture", "Take a picture with the game's camera.", capture, side="client"),
]
