"""Pixel art for players and NPCs."""

import colorsys
import zlib
from functools import cache

from PIL import Image

from . import content

Colour = tuple[int, ...]

SLIME = """
.....######.....
...##oooooo##...
..#o++ooooooo#..
.#o++ooooooooo#.
.#o+oo#ooo#ooo#.
#ooooo#ooo#oooo#
#oooooooooooooo#
#oooooooooooooo#
#-oooooooooooo-#
.#------------#.
..############..
"""
PERSON = """
..hhhhh..
.hhhhhhh.
.hhsssss.
.hss#s#s.
..ssssss.
...sss...
.ooooooo.
ooo+++ooo
oo-ooo-oo
ss-ooo-ss
..-----..
..ll.ll..
..ll.ll..
..ll.ll..
..##.###.
"""
EYE = """
....####....
..##wwww##..
.#wwwwwwww#.
-#wwwwooow#.
#wwwwoo#oow#
#wwwwoo#oow#
-#wwwwooow#.
.#wwwwwwww#.
..##wwww##..
....####....
"""
CREATURE = """
.#.......#.
.#o#...#o#.
.#ooooooo#.
#oow#ow#oo#
#ooooooooo#
#ooo###ooo#
#-ooooooo-#
.#-------#.
.##.....##.
"""
PERSON_HEIGHT = 45
SKIN, UNDEAD_SKIN, BONE = (255, 196, 150), (140, 176, 130), (230, 226, 206)
NAMED_COLOURS = {
    "Blue": (50, 110, 255),
    "King": (50, 110, 255),
    "Green": (60, 210, 80),
    "Red": (235, 60, 50),
    "Lava": (255, 120, 30),
    "Purple": (170, 70, 230),
    "Yellow": (245, 220, 50),
    "Black": (60, 60, 70),
    "Pink": (255, 130, 200),
}
BOSSES = ("KingSlime", "QueenSlimeBoss", "EyeofCthulhu")


def mix(one: Colour, other: Colour, share: float) -> Colour:
    return tuple(round(a + (b - a) * share) for a, b in zip(one, other, strict=True))


@cache
def colour_of(name: str) -> Colour:
    for word, colour in NAMED_COLOURS.items():
        if word in name:
            return colour
    hue = zlib.crc32(name.encode(errors="replace")) % 360 / 360
    return tuple(round(part * 255) for part in colorsys.hsv_to_rgb(hue, 0.6, 0.8))


def person(name: str) -> Image.Image:
    return _paint(PERSON, colour_of(name), 3)


@cache
def npc(number: int) -> Image.Image:
    name = content.name("npc", number)
    colour, scale = colour_of(name), 7 if name in BOSSES else 3
    if "Zombie" in name or "Skeleton" in name:
        return _paint(PERSON, colour, scale, UNDEAD_SKIN if "Zombie" in name else BONE)
    if "Slime" in name:
        return _paint(SLIME, colour, scale - 1)
    if content.is_town_npc(number):
        return person(name)
    return _paint(EYE if "Eye" in name else CREATURE, colour, scale)


def _paint(art: str, colour: Colour, scale: int, skin: Colour = SKIN) -> Image.Image:
    palette = {
        "o": colour,
        "+": mix(colour, (255, 255, 255), 0.6),
        "-": mix(colour, (0, 0, 0), 0.25),
        "#": mix(colour, (0, 0, 0), 0.75),
        "s": skin,
        "h": (110, 62, 30),
        "l": (64, 72, 120),
        "w": (245, 240, 240),
    }
    rows = art.split()
    sprite = Image.new("RGBA", (len(rows[0]), len(rows)))
    for y, row in enumerate(rows):
        for x, symbol in enumerate(row):
            if symbol in palette:
                sprite.putpixel((x, y), palette[symbol])
    return sprite.resize((sprite.width * scale, sprite.height * scale), Image.Resampling.NEAREST)
