"""This module writes the `.wld` file of a blank world: flat, empty ground.

It writes no `.twld`. To a mod it is thus a world that was made before the mod was installed, and
none of the mod's hooks for generating a world runs.
"""

import hashlib
import struct
from itertools import accumulate

from tmlrun.games.tmodloader.formats.files import encode_string
from tmlrun.games.tmodloader.formats.world_header import WORLD_FORMAT, WORLD_MARK

# The outer 380 tiles of each side are beach, and the last 200 rows are the underworld.
WIDTH, HEIGHT = 840, 600
GROUND = 300
_UNDERGROUND, _CAVERNS = 330, 360
_DUNGEON_X = 100
# The stand-in for the game knows a blank world by this.
_SEED = "tmlrun blank"
_GENERATOR = WORLD_FORMAT << 32 | 1
_FIRST_OF_2024 = 638_396_640_000_000_000
_MORNING = 13_500
_DAY = 86_400
# There is no grass, since plants would grow on it.
_DIRT, _STONE = 0, 1
_COPPER, _IRON, _SILVER, _GOLD = 7, 6, 9, 8
_HAS_TILE, _LONG_RUN = 0x02, 0x80
_TILE_PIXELS = 16


def blank_world(name: str, game_mode: int, *, crimson: bool) -> bytes:
    """Returns the file of a blank world. The same arguments give the same bytes."""
    # A character keeps its map and its bed by these, so worlds with different names differ in them.
    guid = hashlib.sha256(name.encode()).digest()[:16]
    world_id = int.from_bytes(guid[:4], "little") >> 1
    column = _run(None, GROUND) + _run(_DIRT, _CAVERNS - GROUND) + _run(_STONE, HEIGHT - _CAVERNS)
    sections = [
        _identity(name, guid, world_id, game_mode) + _geography() + _progress(crimson=crimson),
        column * WIDTH,
        _pack("hh", 0, 40),  # no chests, of 40 slots each
        bytes(2),  # signs
        bytes(4 + 1 + 1),  # NPCs: shimmered ones, town ones and others
        bytes(4),  # tile entities
        bytes(4),  # pressure plates
        bytes(4),  # town NPCs' rooms
        bytes(3 * 4),  # the bestiary's kills, sights and chats
        bytes(1),  # Journey mode's powers
    ]
    start = _pack("i", WORLD_FORMAT) + WORLD_MARK + _pack("IQh", 1, 0, len(sections) + 1)
    # It says for each of the first two tile types that no frame is stored with it.
    framed = _pack("HB", 2, 0)
    first = len(start) + 4 * (len(sections) + 1) + len(framed)
    offsets = b"".join(_pack("i", each) for each in accumulate(map(len, sections), initial=first))
    footer = _pack("?", True) + encode_string(name) + _pack("i", world_id)
    return b"".join([start, offsets, framed, *sections, footer])


def _identity(name: str, guid: bytes, world_id: int, game_mode: int) -> bytes:
    """Returns the part of the header that the game's list of worlds reads."""
    return b"".join(
        [
            encode_string(name)
            + encode_string(_SEED)
            + _pack("Q", _GENERATOR)
            + guid
            + _pack("i", world_id),
            _pack("4i", 0, WIDTH * _TILE_PIXELS, 0, HEIGHT * _TILE_PIXELS),
            _pack("3i", HEIGHT, WIDTH, game_mode),
            bytes(8),  # the special seeds
            _pack("q", _FIRST_OF_2024),
        ]
    )


def _geography() -> bytes:
    """Returns the part of the header with the world's looks, layers, clock and landmarks."""
    one_style = _pack("3i", WIDTH, WIDTH, WIDTH) + bytes(4 * 4)
    return b"".join(
        [
            bytes(1) + one_style + one_style + bytes(3 * 4),  # the moon, trees and backgrounds
            _pack("iidd", WIDTH // 2, GROUND, _UNDERGROUND, _CAVERNS),
            _pack("d?i??", _MORNING, True, 0, False, False),  # by day, under a full moon
            _pack("ii", _DUNGEON_X, GROUND),
        ]
    )


def _progress(*, crimson: bool) -> bytes:
    """Returns the rest of the header, as it is in a world where nothing has happened yet."""
    return b"".join(
        [
            _pack("?", crimson),
            bytes(11 + 3 + 4),  # bosses, rescued NPCs and invasions
            bytes(3 + 4 + 2),  # orbs, the meteor, altars, hardmode and its party
            bytes(3 * 4 + 8),  # the current invasion
            _pack("d", -2 * _DAY),  # the wait before slimes may rain
            bytes(1 + 1 + 4 + 4),  # the sundial and rain
            _pack("3i", -1, -1, -1),  # hardmode's ores are not chosen yet
            bytes(8 + 4 + 2 + 4),  # backgrounds, clouds and wind
            bytes(4 + 1 + 4 + 3 + 4),  # the Angler, three rescued NPCs and the invasion's size
            _pack("i", _DAY),  # the wait before cultists may come
            bytes(2 + 1 + 9 + 9),  # kill counts, the sundial, later bosses and the pillars
            bytes(10 + 13 + 4),  # the party, the sandstorm and the Old One's Army
            bytes(5 + 1 + 7 + 4 + 2),  # backgrounds, a book, lanterns, treetops and holidays
            _pack("4i", _COPPER, _IRON, _SILVER, _GOLD),
            bytes(3 + 3 + 9 + 2 + 7 + 2),  # pets, bosses, unlocked NPCs, books and the moondial
        ]
    )


def _run(tile: int | None, length: int) -> bytes:
    """Returns `length` tiles of one type, or of air, as a piece of a column."""
    if tile is None:
        return _pack("Bh", _LONG_RUN, length - 1)
    return _pack("BBh", _LONG_RUN | _HAS_TILE, tile, length - 1)


def _pack(layout: str, *values: float) -> bytes:
    return struct.pack(f"<{layout}", *values)
