import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.pictures.support import signed
from tmlrun.pictures.baselines import Difference, Picture, compare_with_baseline
from tmlrun.problems import BugShown, StepFailed

GREY = (100, 100, 100)


def plain(size=(10, 10), mode="RGB", colour=GREY):
    return Image.new(mode, size, colour)


def dotted(count):
    image = plain()
    for index in range(count):
        image.putpixel((index % 10, index // 10), (0, 0, 0))
    return image


@pytest.fixture
def verdict(tmp_path):
    def verdict(expected, actual, tolerance=0, mask=(), **saving):
        baseline = tmp_path / "expected.png"
        if isinstance(expected, bytes):
            baseline.write_bytes(expected)
        elif expected:
            expected.save(baseline, **saving)
        actual.save(tmp_path / "actual.png")
        return compare_with_baseline(
            Picture.read(tmp_path / "actual.png"), baseline, "x.png", tolerance, mask
        )

    return verdict


@pytest.mark.parametrize("colour", [(101, 100, 100), (100, 99, 100), (100, 100, 101)])
def test_the_smallest_change_in_one_opaque_pixel_differs(verdict, colour):
    expected = plain(mode="RGBA", colour=(*GREY, 255))
    actual = expected.copy()
    actual.putpixel((3, 7), (*colour, 255))
    failure = verdict(expected, actual).failure
    assert isinstance(failure, BugShown)
    assert failure.problems[0].details == (
        "differing = 1 of 100 pixels (1%)",
        "tolerance = 0%",
        "all within [3, 7, 1, 1]",
    )


def test_only_colours_count_however_they_are_stored(verdict):
    assert verdict(plain(mode="RGBA", colour=(*GREY, 0)), plain()).failure is None
    assert verdict(plain(mode="L", colour=100), plain()).failure is None
    assert verdict(plain().quantize(), plain(), transparency=b"\x80").failure is None


@pytest.mark.parametrize(("dots", "matches"), [(29, True), (30, False)])
def test_the_tolerance_itself_is_allowed(verdict, dots, matches):
    assert (verdict(plain(), dotted(dots), 0.29).failure is None) == matches


def test_a_mask_does_not_widen_the_tolerance(verdict):
    result = verdict(plain(), dotted(10), 0.5, [(0, 1, 10, 9)])
    assert (result.differing_share, type(result.failure)) == (1, BugShown)


@pytest.mark.parametrize(
    ("expected", "options", "words"),
    [
        (None, {}, "there is no baseline x.png"),
        (plain((10, 11)), {}, "is 10×10, but its baseline x.png is 10×11"),
        (plain(), {"mask": [(0, 0, 6, 99), (4, 0, 99, 10)]}, "covers all"),
        (b"version https://git-lfs", {}, "not a whole PNG"),
        (b"", {}, "not a whole PNG"),
        (plain(), {"format": "BMP"}, "not a whole PNG"),
        (plain((8193, 1)), {}, "over the limit of 8,192"),
        (plain(), {"pnginfo": signed()}, "taken in the simulator"),
    ],
)
def test_what_cannot_be_compared_fails_but_shows_no_bug(verdict, expected, options, words):
    result = verdict(expected, plain(), **options)
    assert (type(result.failure), result.differing_share) == (StepFailed, None)
    assert words in str(result.failure)


def test_the_difference_is_drawn_red_and_the_mask_blue(verdict, tmp_path):
    verdict(plain(), dotted(2), mask=[(1, 0, 1, 1)]).difference.draw(tmp_path / "drawn.png")
    drawn = Picture.read(tmp_path / "drawn.png").pixels
    changed, masked, same = (drawn.getpixel((x, 0)) for x in range(3))
    assert (changed, masked) == ((230, 0, 40), (150, 190, 255))
    assert len(set(same)) == 1


PIXELS = st.lists(st.sampled_from([(0, 0, 0), (0, 0, 1), (255, 0, 0)]), min_size=20, max_size=20)
RECTANGLES = st.tuples(*[st.integers(0, 6)] * 2, *[st.integers(1, 6)] * 2)


@settings(derandomize=True, deadline=None, database=None)
@given(PIXELS, PIXELS, st.lists(RECTANGLES, max_size=3))
def test_counts_agree_with_looking_at_each_pixel(one, other, mask):
    def picture(pixels):
        return Picture(b"", Image.frombytes("RGB", (5, 4), bytes(sum(pixels, ()))), False)

    counted = [
        one[index] != other[index]
        for index in range(20)
        if not any(x <= index % 5 < x + w and y <= index // 5 < y + h for x, y, w, h in mask)
    ]
    difference = Difference(picture(one), picture(other), mask)
    assert (difference.compared, difference.differing) == (len(counted), sum(counted))
