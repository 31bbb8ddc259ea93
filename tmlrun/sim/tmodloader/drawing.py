"""This module draws what a client's window shows. Equal states give equal pixels."""

import colorsys
import io
import math
import zlib
from collections import Counter
from functools import cache
from random import Random

from PIL import Image, ImageFont
from PIL.ImageDraw import ImageDraw
from PIL.PngImagePlugin import PngInfo

from . import content
from .game import Game
from .world import Area, Npc, Player, Sky, World

Colour = tuple[int, ...]
Size = tuple[int, int]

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

TILE = 16
CLOCK_STEP = 5400  # the sky moves every 90 s, so pictures soon after `time` are alike
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
NIGHT = ((6, 8, 30), (28, 34, 78))
TWILIGHT = ((72, 76, 150), (250, 160, 104))
DAY = ((66, 128, 240), (176, 216, 255))
OVERCAST = (84, 92, 108)
TILE_COLOURS = {
    "Dirt": (151, 107, 75),
    "Grass": (151, 107, 75),
    "Stone": (128, 128, 128),
    "WoodBlock": (170, 120, 84),
    "Sand": (212, 192, 110),
    "Glass": (200, 240, 250),
    "Torches": (253, 200, 40),
}
GRASS_COLOUR = (40, 190, 84)

CORNER_WIDTH, CORNER_HEIGHT = 640, 360


def render_png(game: Game, size: Size, region: str) -> bytes:
    """Returns a PNG of a window of that size, or of the corner of it that `region` names."""
    image = Image.new("RGB", size)
    draw = ImageDraw(image, "RGBA")
    world, sky = game.world, game.world.sky
    # The window's corner, in the world's pixels.
    left = game.player.x * TILE + TILE // 2 - size[0] // 2
    top = game.player.y * TILE - PERSON_HEIGHT // 2 - size[1] // 2
    horizon = world.spawn[1] * TILE - top
    _draw_sky(draw, size, sky)
    _draw_hills(draw, size, sky, left, horizon)
    _draw_tiles(draw, size, world, left, top)
    if not sky.day:
        draw.rectangle((0, horizon, size[0], max(horizon, size[1])), (4, 6, 30, 120))
    _draw_npcs_and_players(image, game, left, top)
    _draw_rain(draw, size[0], min(horizon, size[1]), sky)
    _draw_simulated_labels(draw, size)
    if region != "full":
        width, height = min(CORNER_WIDTH, image.width), min(CORNER_HEIGHT, image.height)
        x = image.width - width if region.endswith("right") else 0
        y = image.height - height if region.startswith("bottom") else 0
        image = image.crop((x, y, x + width, y + height))
    # With this, a program too can tell that the picture is not the game's.
    metadata = PngInfo()
    metadata.add_text("Software", "tmlrun simulator")
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=3, pnginfo=metadata)
    return png.getvalue()


def _draw_sky(draw: ImageDraw, size: Size, sky: Sky) -> None:
    width, height = size
    progress = sky.time // CLOCK_STEP * CLOCK_STEP / sky.length
    altitude = math.sin(progress * math.pi)
    gloom = sky.severity * (0.8 if sky.day else 0.2)
    above, below = (
        _blend(_blend(low, high, min(1, altitude * 2)), OVERCAST, gloom)
        for low, high in zip(TWILIGHT, DAY if sky.day else NIGHT, strict=True)
    )
    for y in range(0, height, 4):
        draw.rectangle((0, y, width, y + 3), _blend(above, below, min(1, 2 * y / height)))
    scatter = Random(1).random
    for _ in range(0 if sky.day else 120):
        star_x, star_y = scatter() * width, scatter() * height
        draw.rectangle((star_x, star_y, star_x + 1, star_y + 1), (*WHITE, 200))
    centre = (width * (0.08 + 0.84 * progress), height * (0.36 - 0.25 * altitude))
    light = (255, 236, 130) if sky.day else (226, 230, 240)
    draw.circle(centre, 44, (*light, 50))
    draw.circle(centre, 30, (*light, 90 if sky.raining else 255))
    cloud = _blend(_blend(WHITE, below, 0.2 if sky.day else 0.8), OVERCAST, sky.severity)
    for across, down in ((0.2, 0.17), (0.36, 0.27), (0.68, 0.2), (0.86, 0.29)):
        for shift, rise, radius in ((-30, 0, 16), (-8, 9, 23), (18, 4, 19), (38, 0, 14)):
            draw.circle((width * across + shift, height * down - rise), radius, cloud)


def _draw_hills(draw: ImageDraw, size: Size, sky: Sky, left: int, horizon: int) -> None:
    haze, density = (OVERCAST, sky.severity / 2) if sky.day else (NIGHT[0], 0.75)
    for colour, rise, length in (((112, 168, 176), 84, 150), ((84, 150, 128), 44, 95)):
        ridge = [
            (x, horizon - rise - round(rise / 3 * math.sin((x + left / 4) / length)))
            for x in range(0, size[0] + 8, 8)
        ]
        draw.polygon([(0, horizon), *ridge, (size[0], horizon)], _blend(colour, haze, density))
    draw.rectangle((0, horizon, size[0], max(horizon, size[1])), (58, 42, 32))


def _draw_tiles(draw: ImageDraw, size: Size, world: World, left: int, top: int) -> None:
    view = Area(left // TILE, top // TILE, size[0] // TILE + 2, size[1] // TILE + 2)
    for column, row in view.clipped_to(world).positions():
        if (tile := world.tile(column, row)) is None:
            continue
        name = content.NAMES["tile"][tile]
        colour: Colour = TILE_COLOURS.get(name) or _colour_for_name(name)
        x, y = column * TILE - left, row * TILE - top
        grain = zlib.crc32(b"%d,%d" % (column, row)) % 5
        draw.rectangle((x, y, x + TILE - 1, y + TILE - 1), _blend(colour, BLACK, grain * 0.025))
        if tile == content.GRASS:
            draw.rectangle((x, y, x + TILE - 1, y + 4 + grain), GRASS_COLOUR)


def _draw_npcs_and_players(image: Image.Image, game: Game, left: int, top: int) -> None:
    def paste_sprite(sprite: Image.Image, body: Npc | Player, shift: int = 0) -> None:
        x = body.x * TILE + TILE // 2 - left + shift - sprite.width // 2
        image.paste(sprite, (x, body.y * TILE - top - sprite.height), sprite)

    npcs = [npc for _, npc in sorted(game.world.npcs.items())]
    others = [player for slot, player in sorted(game.players.items()) if slot != game.own_slot]
    # NPCs spawn on one tile and never move, so they are fanned out to either side of it.
    crowd = Counter({game.world.spawn: 1})
    for body in npcs + others:
        sprite = _npc_sprite(body.id) if isinstance(body, Npc) else _person_sprite(body.name)
        paste_sprite(sprite, body, _crowd_offset(crowd[body.x, body.y]))
        crowd[body.x, body.y] += 1
    paste_sprite(_person_sprite(game.player.name), game.player)


def _crowd_offset(rank: int) -> int:
    """Returns how many pixels aside to draw the nth of several bodies on one tile."""
    if rank == 0:
        return 0
    lap, step = divmod((rank - 1) // 2, 11)
    return (48 * (step + 1) + 5 * lap) * (1 if rank % 2 else -1)


def _draw_rain(draw: ImageDraw, width: int, depth: int, sky: Sky) -> None:
    scatter = Random(2).random
    for _ in range(int(sky.severity * width * depth / 700)):
        x, y = scatter() * width, scatter() * depth
        draw.line((x, y - 14, x - 6 * sky.severity, y), (190, 210, 255, 170))


def _draw_simulated_labels(draw: ImageDraw, size: Size) -> None:
    """Writes SIMULATED in each corner, so that every region shows it."""
    font = ImageFont.load_default(20)
    for x in (80, size[0] - 80):
        for y in (26, size[1] - 26):
            draw.rounded_rectangle((x - 68, y - 15, x + 68, y + 15), 6, (200, 30, 90))
            draw.text((x, y), "SIMULATED", WHITE, font, "mm")


def _blend(one: Colour, other: Colour, share: float) -> Colour:
    """Returns the colour that lies `share` of the way from one colour to the other."""
    return tuple(round(a + (b - a) * share) for a, b in zip(one, other, strict=True))


@cache
def _colour_for_name(name: str) -> Colour:
    """Returns the colour that a name mentions, or else one made from its hash."""
    for word, colour in NAMED_COLOURS.items():
        if word in name:
            return colour
    hue = zlib.crc32(name.encode(errors="replace")) % 360 / 360
    return tuple(round(part * 255) for part in colorsys.hsv_to_rgb(hue, 0.6, 0.8))


def _person_sprite(name: str) -> Image.Image:
    return _paint_sprite(PERSON, _colour_for_name(name), 3)


@cache
def _npc_sprite(number: int) -> Image.Image:
    name = content.NAMES["npc"][number]
    colour, scale = _colour_for_name(name), 7 if name in BOSSES else 3
    if "Zombie" in name or "Skeleton" in name:
        return _paint_sprite(PERSON, colour, scale, UNDEAD_SKIN if "Zombie" in name else BONE)
    if "Slime" in name:
        return _paint_sprite(SLIME, colour, scale - 1)
    if content.is_town_npc(number):
        return _person_sprite(name)
    return _paint_sprite(EYE if "Eye" in name else CREATURE, colour, scale)


def _paint_sprite(art: str, colour: Colour, scale: int, skin: Colour = SKIN) -> Image.Image:
    """Turns pixel art, written as text, into an image of that colour and scale."""
    palette = {
        "o": colour,
        "+": _blend(colour, WHITE, 0.6),
        "-": _blend(colour, BLACK, 0.25),
        "#": _blend(colour, BLACK, 0.75),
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
