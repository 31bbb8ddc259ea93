"""This module has what every side of the game has and does, and the singleplayer game."""

from collections import Counter, deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from . import saves
from .errors import Fatal
from .flags import Flags
from .log import Log
from .world import Character, Json, Player, World

Entry = TypeVar("Entry")
Condition = Callable[[], bool]

RING_SIZE = 2000


class Ring(Generic[Entry]):
    """A `Ring` keeps the newest entries of a sequence that is numbered from 1."""

    def __init__(self) -> None:
        self._entries: deque[Entry] = deque(maxlen=RING_SIZE)
        self.count = 0

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)
        self.count += 1

    def entries_after(self, number: int) -> tuple[list[Entry], int]:
        """Returns the entries after that number, and how many of them were overwritten."""
        overwritten = self.count - len(self._entries)
        return list(self._entries)[max(number - overwritten, 0) :], max(overwritten - number, 0)


class Thrown(NamedTuple):
    """A `Thrown` describes an exception that the simulated mod has thrown."""

    type: str
    message: str
    stack: str
    mod: str


class Game:
    """A `Game` is one running side: a server, a multiplayer client or singleplayer."""

    side: str
    net_mode: int
    owns_world: bool
    hooks: tuple[str, ...]  # those that a mod sees on each frame

    def __init__(self, flags: Flags, log: Log) -> None:
        self.flags, self.log = flags, log
        self.address: str | None = None
        self.in_world = False
        self.paused = False
        self.tick = 0
        self.world = World("", 0, 0)
        self.world_path: Path | None = None
        self.character: Character | None = None
        self.character_path: Path | None = None
        self.players: dict[int, Player] = {}
        self.own_slot = 0
        self.events: Ring[Json] = Ring()
        self.chat: Ring[str] = Ring()
        self.exceptions: Counter[Thrown] = Counter()
        self._scheduled: list[tuple[int, Callable[[], object]]] = []
        self._was_day = True
        self.clock_runs = True
        self.speed = 1
        self._world_at_launch: Json = {}
        self._inventory_at_launch: list[list[int]] = []

    @property
    def updating(self) -> bool:
        """Tells whether the world advances on each frame."""
        return self.in_world and not self.paused

    @property
    def player(self) -> Player:
        """Returns this side's own player."""
        return self.players[self.own_slot]

    def run_frame(self) -> None:
        """Runs one world update, or several on an empty server that is fast-forwarded."""
        if self.updating:
            for _ in range(1 if self.players else self.speed):
                self.update()

    def reset_to_launch(self) -> None:
        self.clock_runs, self.speed = True, 1
        self._scheduled.clear()
        if self.owns_world:
            self.change_world(whole=self._world_at_launch)
            self._was_day = self.world.sky.day
        if self.character:
            self.character.inventory = deepcopy(self._inventory_at_launch)
            self.move_player(*self.world.spawn)

    def update(self) -> None:
        """Advances the world by one tick, and runs the actions that are due."""
        self.tick += 1
        if self.clock_runs:
            self.world.sky.advance()
        if self.owns_world and self.world.sky.day != self._was_day:
            self._was_day = self.world.sky.day
            self.record_event("day" if self._was_day else "night")
        due = [action for tick, action in self._scheduled if tick == self.tick]
        self._scheduled = [plan for plan in self._scheduled if plan[0] > self.tick]
        for action in due:
            action()

    def schedule(self, ticks: int, action: Callable[[], object]) -> None:
        """Arranges for an action to run that many ticks from now."""
        self._scheduled.append((self.tick + ticks, action))

    def start_barrier(self) -> Condition:
        """Starts a barrier, and returns a function that tells whether it has been passed."""
        start = self.tick
        return lambda: self.tick > start

    def change_world(self, **change: object) -> None:
        """Makes one of the changes that `World.apply` knows."""
        self.world.apply(change)

    def change_sky(self, **parts: object) -> None:
        """Sets some of the fields of the world's `Sky`."""
        self.change_world(sky=asdict(self.world.sky) | parts)

    def move_player(self, x: int, y: int) -> None:
        self.players[self.own_slot] = self.player._replace(x=x, y=y)

    def say(self, text: str) -> None:
        """Sends a line of chat to everyone."""
        self.show_in_chat(text)

    def show_in_chat(self, text: str) -> None:
        self.chat.add(text)
        self.record_event("chat", text=text)

    def record_event(self, type: str, **fields: object) -> None:
        self.events.add({"id": self.events.count + 1, "tick": self.tick, "type": type, **fields})

    def save(self) -> None:
        """Writes this side's world and character to disk."""
        if self.world_path:
            saves.worlds(self.flags.save_dir).write(self.world_path, self.world)
        if self.character and self.character_path:
            saves.characters(self.flags.save_dir).write(self.character_path, self.character)
        self.log.write("Saved", logger="Terraria")

    def load_world(self, path: Path) -> None:
        self.world, self.world_path = saves.worlds(self.flags.save_dir).read(path), path
        self._was_day, self._world_at_launch = self.world.sky.day, self.world.dump()
        size = f"Width: {self.world.width}, Height: {self.world.height}"
        message = f"Loading World: {self.world.name}, IsCloud=False, {size}"
        self.log.write(message, logger="Terraria")

    def load_character(self, path: Path) -> Character:
        self.character = saves.characters(self.flags.save_dir).read(path)
        self.character_path, self._inventory_at_launch = path, deepcopy(self.character.inventory)
        return self.character

    def enter_world(self) -> None:
        self.address, self.in_world = self.player.name, True
        message = f"Entering world with player: {self.address}, IsCloud=False"
        self.log.write(message, logger="Terraria")


class SinglePlayer(Game):
    """A `SinglePlayer` game owns both its world and its player."""

    side, net_mode, owns_world = "singleplayer", 0, True
    hooks = ("PostUpdateEverything", "PostUpdateInput", "PostUpdateWorld", "UpdateUI")

    def __init__(self, flags: Flags, log: Log) -> None:
        super().__init__(flags, log)
        player, colon, world = flags["skipselect"].partition(":")
        characters = saves.characters(flags.save_dir).paths_by_name()
        character = self.load_character(
            _select_save("character", characters, player if colon else "")
        )
        self.load_world(_select_save("world", saves.worlds(flags.save_dir).paths_by_name(), world))
        if character.journey != self.world.journey:
            raise Fatal("a Journey character and a Journey world go only with each other")
        self.players[self.own_slot] = Player(character.name, *self.world.spawn)
        self.enter_world()


def _select_save(kind: str, saved: dict[str, Path], name: str) -> Path:
    """Returns the save with that name or, as the game does on a miss, the first one."""
    if not saved:
        raise Fatal(f"-skipselect found no {kind} to select")
    return saved.get(name) or next(iter(saved.values()))
