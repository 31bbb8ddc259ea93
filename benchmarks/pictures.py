"""What comparing two 1080p pictures costs, against decoding them: python benchmarks/pictures.py

Comparing is all that a `shot` does with a baseline: it reads and decodes both, counts the pixels
outside a mask, and writes the picture of their difference.
"""

import random
import tempfile
import time
from pathlib import Path

from measure import show
from PIL import Image, ImageChops

from tmlrun.pictures.baselines import Picture, compare_with_baseline

SIZE = (1920, 1080)
TARGET = 3
ROUNDS = 15
MASK = [(1600, 0, 320, 120), (0, 0, 500, 80)]


def scene(seed):
    """Pixel art under a plain sky, which packs and so decodes as quickly as a game's picture."""
    draws = random.Random(seed)
    colours = [draws.randbytes(3) for _ in range(24)]
    art = Image.frombytes("RGB", (480, 135), b"".join(draws.choices(colours, k=480 * 135)))
    image = Image.new("RGB", SIZE, (90, 150, 240))
    image.paste(art.resize((1920, 540), Image.Resampling.NEAREST), (0, 540))
    return image


def with_a_sprite(image):
    changed = image.copy()
    changed.paste((255, 0, 0), (900, 500, 940, 560))
    return changed


def decode(folder):
    for name in ("expected.png", "actual.png"):
        with Image.open(folder / name) as image:
            image.load()


def compare(folder):
    verdict = compare_with_baseline(
        Picture.read(folder / "actual.png"), folder / "expected.png", "it", 0, MASK
    )
    if verdict.difference.differing:
        verdict.difference.draw(folder / "difference.png")


def seconds(work, folder):
    started = time.process_time()
    work(folder)
    return time.process_time() - started


def main():
    expected = scene(1)
    cases = {
        "equal": expected,
        "one sprite differs": with_a_sprite(expected),
        "every pixel differs": ImageChops.invert(expected),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        expected.save(folder / "expected.png")
        for case, actual in cases.items():
            actual.save(folder / "actual.png")
            rounds = [(seconds(decode, folder), seconds(compare, folder)) for _ in range(ROUNDS)]
            decoding, comparing = map(min, zip(*rounds, strict=True))
            detail = f"{comparing * 1000:.0f} ms beside {decoding * 1000:.0f} ms"
            show(case, comparing / decoding, TARGET, detail=detail)


if __name__ == "__main__":
    main()
