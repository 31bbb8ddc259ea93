"""The view from a client's window. Equal states give equal pixels."""

import math
import zlib
from collections import Counter
from random import Random

from PIL import Image, ImageDraw, ImageFont

from . import content, sprites
from .game import Game
from .sprites import Colour, mix
from .world import Area, Sky, World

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


def draw_scene(game: Game, size: tuple[int, int]) -> Image.Image:
    image = Image.new("RGB", size)
    draw = ImageDraw.Draw(image, "RGBA")
    world, sky = game.world, game.world.sky
    # The window's corner, in the world's pixels.
    left = game.player.x * TILE + TILE // 2 - size[0] // 2
    top = game.player.y * TILE - sprites.PERSON_HEIGHT // 2 - size[1] // 2
    horizon = world.spawn[1] * TILE - top
    _draw_sky(draw, size, sky)
    _draw_hills(draw, size, sky, left, horizon)
    _draw_tiles(draw, size, world, left, top)
    if not sky.day:
        draw.rectangle((0, horizon, size[0], max(horizon, size[1])), (4, 6, 30, 120))
    _draw_bodies(image, game, left, top)
    _draw_rain(draw, size[0], min(horizon, size[1]), sky)
    _draw_marks(draw, size)
    return image


def _draw_sky(draw: ImageDraw.ImageDraw, size: tuple[int, int], sky: Sky) -> None:
    width, height = size
    progress = sky.time // CLOCK_STEP * CLOCK_STEP / sky.length
    altitude = math.sin(progress * math.pi)
    above, below = (
        mix(
            mix(low, high, min(1, altitude * 2)), OVERCAST, sky.severity * (0.8 if sky.day else 0.2)
        )
        for low, high in zip(TWILIGHT, DAY if sky.day else NIGHT, strict=True)
    )
    for y in range(0, height, 4):
        draw.rectangle((0, y, width, y + 3), mix(above, below, min(1, 2 * y / height)))
    scatter = Random(1).random
    for _ in range(0 if sky.day else 120):
        star_x, star_y = scatter() * width, scatter() * height
        draw.rectangle((star_x, star_y, star_x + 1, star_y + 1), (*WHITE, 200))
    centre = (width * (0.08 + 0.84 * progress), height * (0.36 - 0.25 * altitude))
    light = (255, 236, 130) if sky.day else (226, 230, 240)
    draw.circle(centre, 44, (*light, 50))
    draw.circle(centre, 30, (*light, 90 if sky.raining else 255))
    cloud = mix(mix(WHITE, below, 0.2 if sky.day else 0.8), OVERCAST, sky.severity)
    for across, down in ((0.2, 0.17), (0.36, 0.27), (0.68, 0.2), (0.86, 0.29)):
        for shift, rise, radius in ((-30, 0, 16), (-8, 9, 23), (18, 4, 19), (38, 0, 14)):
            draw.circle((width * across + shift, height * down - rise), radius, cloud)


def _draw_hills(
    draw: ImageDraw.ImageDraw, size: tuple[int, int], sky: Sky, left: int, horizon: int
) -> None:
    for colour, rise, length in (((112, 168, 176), 84, 150), ((84, 150, 128), 44, 95)):
        ridge = [
            (x, horizon - rise - round(rise / 3 * math.sin((x + left / 4) / length)))
            for x in range(0, size[0] + 8, 8)
        ]
        shade = mix(colour, OVERCAST, sky.severity / 2) if sky.day else mix(colour, NIGHT[0], 0.75)
        draw.polygon([(0, horizon), *ridge, (size[0], horizon)], shade)
    draw.rectangle((0, horizon, size[0], max(horizon, size[1])), (58, 42, 32))


def _draw_tiles(
    draw: ImageDraw.ImageDraw, size: tuple[int, int], world: World, left: int, top: int
) -> None:
    view = Area(left // TILE, top // TILE, size[0] // TILE + 2, size[1] // TILE + 2)
    for column, row in view.within(world).positions():
        if (tile := world.tile(column, row)) is None:
            continue
        name = content.name("tile", tile)
        colour: Colour = TILE_COLOURS.get(name) or sprites.colour_of(name)
        x, y = column * TILE - left, row * TILE - top
        grain = zlib.crc32(b"%d,%d" % (column, row)) % 5
        draw.rectangle((x, y, x + TILE - 1, y + TILE - 1), mix(colour, BLACK, grain * 0.025))
        if tile == content.GRASS:
            draw.rectangle((x, y, x + TILE - 1, y + 4 + grain), GRASS_COLOUR)


def _draw_bodies(image: Image.Image, game: Game, left: int, top: int) -> None:
    def place(sprite: Image.Image, column: int, row: int, shift: int = 0) -> None:
        x = column * TILE + TILE // 2 - left + shift - sprite.width // 2
        image.paste(sprite, (x, row * TILE - top - sprite.height), sprite)

    # NPCs spawn on one tile and never move, so they are fanned out to either side of it.
    crowd = Counter({game.world.spawn: 1})
    for _, npc in sorted(game.world.npcs.items()):
        place(sprites.npc(npc.id), npc.x, npc.y, _fan(crowd[npc.x, npc.y]))
        crowd[npc.x, npc.y] += 1
    for slot, player in sorted(game.players.items()):
        if slot != game.own_slot:
            place(sprites.person(player.name), player.x, player.y, _fan(crowd[player.x, player.y]))
            crowd[player.x, player.y] += 1
    place(sprites.person(game.player.name), game.player.x, game.player.y)


def _fan(rank: int) -> int:
    if rank == 0:
        return 0
    lap, step = divmod((rank - 1) // 2, 11)
    return (48 * (step + 1) + 5 * lap) * (1 if rank % 2 else -1)


def _draw_rain(draw: ImageDraw.ImageDraw, width: int, depth: int, sky: Sky) -> None:
    scatter = Random(2).random
    for _ in range(int(sky.severity * width * depth / 700)):
        x, y = scatter() * width, scatter() * depth
        draw.line((x, y - 14, x - 6 * sky.severity, y), (190, 210, 255, 170))


def _draw_marks(draw: ImageDraw.ImageDraw, size: tuple[int, int]) -> None:
    """One in each corner, so that every region has one."""
    font = ImageFont.load_default(20)
    for x in (80, size[0] - 80):
        for y in (26, size[1] - 26):
            draw.rounded_rectangle((x - 68, y - 15, x + 68, y + 15), 6, (200, 30, 90))
            draw.text((x, y), "SIMULATED", WHITE, font, "mm")
