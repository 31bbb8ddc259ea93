"""This module has the state of a world and of a character, as one side knows it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from . import content

Json = dict[str, Any]

SIZES = {1: (4200, 1200), 2: (6400, 1800), 3: (8400, 2400)}
DAY_LENGTH, NIGHT_LENGTH = 54000, 32400
NPC_SLOTS = 200
INVENTORY_SLOTS = 50
PLAYER_LIFE = 100
SOIL_DEPTH = 12
BLANK_SIZE = (840, 600)
BLANK_SOIL_DEPTH = 60


class Area(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def size(self) -> int:
        return self.width * self.height

    def contains(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def clipped_to(self, world: "World") -> "Area":
        x, y = max(self.x, 0), max(self.y, 0)
        right = min(self.x + self.width, world.width)
        bottom = min(self.y + self.height, world.height)
        return Area(x, y, max(right - x, 0), max(bottom - y, 0))

    def positions(self) -> Iterator[tuple[int, int]]:
        for y in range(self.y, self.y + self.height):
            for x in range(self.x, self.x + self.width):
                yield x, y


class Npc(NamedTuple):
    """An `Npc` is one NPC in the world, which stands on the tile at x, y."""

    id: int
    x: int
    y: int

    @property
    def centre_tile(self) -> tuple[int, int]:
        return self.x, self.y - 1

    @property
    def type(self) -> int:
        """Returns its NPC type, which differs from its id only for a variant."""
        return content.VARIANT_TYPES[-self.id - 1] if self.id < 0 else self.id

    @property
    def life(self) -> int:
        name = content.NAMES["npc"][self.id]
        return 250 if content.is_town_npc(self.id) else content.LIFE.get(name, 100)

    def matches(self, wanted: int) -> bool:
        """Tells whether it has the wanted id, or is a variant of that type."""
        return wanted in (self.id, self.type)


@dataclass
class Sky:
    """A `Sky` is the time of day and the weather."""

    day: bool = True
    time: int = 13500
    severity: float = 0.0
    blood_moon: bool = False

    @property
    def raining(self) -> bool:
        return self.severity > 0

    @property
    def length(self) -> int:
        """Returns how many ticks the current day or night lasts."""
        return DAY_LENGTH if self.day else NIGHT_LENGTH

    def advance(self) -> None:
        """Moves the clock on by one tick."""
        self.time += 1
        if self.time > self.length:
            self.day, self.time = not self.day, 0
        self.blood_moon &= not self.day


@dataclass
class World:
    """A `World` is flat generated ground, the tiles that were edited since, its NPCs and sky."""

    name: str
    width: int
    height: int
    journey: bool = False
    sky: Sky = field(default_factory=Sky)
    npcs: dict[int, Npc] = field(default_factory=dict)
    edits: dict[tuple[int, int], int | None] = field(default_factory=dict)
    hardmode: bool = False
    downed: list[str] = field(default_factory=list)

    @classmethod
    def generate(cls, name: str, size: int, *, journey: bool) -> Self:
        """Makes a new world of size 1, 2 or 3, with the Guide and the Old Man."""
        world = cls(name, *SIZES[size], journey)
        x, y = world.spawn
        world.npcs = {0: Npc(content.OLD_MAN, x // 3, y), 1: Npc(content.GUIDE, x - 16, y)}
        return world

    @property
    def is_blank(self) -> bool:
        return (self.width, self.height) == BLANK_SIZE

    @property
    def spawn(self) -> tuple[int, int]:
        return self.width // 2, self.height // (2 if self.is_blank else 4)

    def tile(self, x: int, y: int) -> int | None:
        """Returns the id of the tile at x, y, or None for air."""
        return self.edits.get((x, y), self._generated_tile(y))

    def count_tiles(self, area: Area) -> Counter[int | None]:
        """Counts the tiles in an area by id, with air as None."""
        counts = Counter[int | None]()
        # The generated ground is counted by whole rows, so that a large area costs little.
        for y in range(area.y, area.y + area.height):
            counts[self._generated_tile(y)] += area.width
        for (x, y), tile in self.edits.items():
            if area.contains(x, y):
                counts[self._generated_tile(y)] -= 1
                counts[tile] += 1
        return +counts

    def _generated_tile(self, y: int) -> int | None:
        """Returns the tile that a new world has all along row y, or None for air."""
        depth = y - self.spawn[1]
        if depth < 0:
            return None
        if self.is_blank:
            return content.DIRT if depth < BLANK_SOIL_DEPTH else content.STONE
        if depth == 0:
            return content.GRASS
        return content.DIRT if depth < SOIL_DEPTH else content.STONE

    def apply(self, change: Json) -> None:
        """Makes a change, on the side that owns the world or on one that was told of it."""
        match change:
            case {"whole": dumped}:
                vars(self).update(vars(self.load(dumped)))
            case {"hardmode": hardmode, "downed": downed}:
                self.hardmode, self.downed = hardmode, downed
            case {"sky": sky}:
                self.sky = Sky(**sky)
            case {"slot": slot, "npc": None}:
                del self.npcs[slot]
            case {"slot": slot, "npc": npc}:
                self.npcs[slot] = Npc(*npc)
            case {"area": area, "tile": tile}:
                self.edits.update(dict.fromkeys(Area(*area).positions(), tile))

    def dump(self) -> Json:
        """Returns the world as JSON data, which `load` reads back."""
        return vars(self) | {
            "sky": asdict(self.sky),
            "npcs": list(self.npcs.items()),
            "edits": [[x, y, tile] for (x, y), tile in self.edits.items()],
        }

    @classmethod
    def load(cls, data: Json) -> Self:
        parts: Json = {
            "sky": Sky(**data["sky"]),
            "npcs": {slot: Npc(*npc) for slot, npc in data["npcs"]},
            "edits": {(x, y): tile for x, y, tile in data["edits"]},
        }
        return cls(**data | parts)


@dataclass
class Character:
    """A `Character` is what a player's save file holds."""

    name: str
    journey: bool = False
    inventory: list[list[int]] = field(  # item and stack
        default_factory=lambda: [[tool, 1] for tool in content.COPPER_TOOLS]
    )

    def add_items(self, item: int, count: int) -> int:
        """Puts as many into the inventory as fit, and returns how many that was."""
        limit = 1 if content.UNSTACKABLE.fullmatch(content.NAMES["item"][item]) else 9999
        left = count
        for slot in self.inventory:
            if slot[0] == item:
                added = min(left, limit - slot[1])
                slot[1] += added
                left -= added
        while left and len(self.inventory) < INVENTORY_SLOTS:
            self.inventory.append([item, min(left, limit)])
            left -= min(left, limit)
        return count - left


class Player(NamedTuple):
    """A `Player` is what every side knows of a character: its name and the tile it stands on."""

    name: str
    x: int
    y: int

    @property
    def centre_tile(self) -> tuple[int, int]:
        return self.x, self.y - 2
