"""The responder's pictures, from a back buffer that reads back as OpenGL's does."""

import pytest
from PIL import Image

from tests.standin.fixture import COMPANION

CORNERS = {
    "topleft": (0, 0, 640, 360),
    "topright": (640, 0, 1280, 360),
    "bottomleft": (0, 360, 640, 720),
    "bottomright": (640, 360, 1280, 720),
}


@pytest.mark.slow
def test_each_corner_is_that_part_of_the_whole_frame(rig):
    rig.enable(COMPANION).make_saves("Ann")
    alone = rig.singleplayer("Ann").ready()

    def shot(region):
        with Image.open(alone.call("shot", region=region)["path"]) as picture:
            return picture.convert("RGB")

    full = shot("full")
    expected = {region: full.crop(box).tobytes() for region, box in CORNERS.items()}
    assert len(set(expected.values())) == len(CORNERS)
    assert [region for region in CORNERS if shot(region).tobytes() != expected[region]] == []
