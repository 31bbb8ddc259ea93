"""This module has what every side of the game has and does, and the singleplayer game."""

from collections import deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from .errors import NEEDS_GAME, Failed, Fatal, Refused
from .flags import Flags
from .log import Log
from .saves import SaveFolder, dump_saved_world
from .world import Character, Json, Player, World

Condition = Callable[[], bool]


class Ring:
    """A `Ring` keeps the last 2,000 events or lines of chat, as the responder does."""

    def __init__(self) -> None:
        self.total = 0
        self._entries: deque[Any] = deque(maxlen=2000)

    def append(self, entry: Any) -> None:
        self._entries.append(entry)
        self.total += 1

    def after(self, number: int) -> tuple[list[Any], int]:
        """Returns the entries after the first `number`, and how many of those it has lost."""
        lost = self.total - len(self._entries)
        return list(self._entries)[max(number - lost, 0) :], max(lost - number, 0)


class Command(NamedTuple):
    """A `Command` is one of the simulated mod's commands. `run` returns what it prints."""

    callers: list[str]
    usage: str
    run: Callable[["Game", list[str]], str]


COMMANDS = {
    "echo": Command(["Chat", "Console"], "/echo <words>", lambda _, words: " ".join(words)),
    "where": Command(["Chat"], "/where", lambda game, _: f"{game.player.x},{game.player.y}"),
}


class Game:
    """A `Game` is one running side: a server, a multiplayer client or singleplayer."""

    side: str
    net_mode: int
    owns_world: bool
    hooks: tuple[str, ...]  # those that a mod sees on each frame
    command_caller = "Chat"  # where its commands are typed

    def __init__(self, flags: Flags, log: Log) -> None:
        self.flags, self.log = flags, log
        self.worlds = SaveFolder(flags.save_dir / "Worlds", "wld", World.load, dump_saved_world)
        self.characters = SaveFolder(
            flags.save_dir / "Players", "plr", lambda state: Character(**state), asdict
        )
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
        self.barrier_count = 0
        self.events = Ring()
        self.chat = Ring()
        self.exception_count = 0
        # The verb `fault` sets these two up for later requests.
        self.late_seconds = 0.0
        self.refusals = 0
        self._scheduled: list[tuple[int, Callable[[], object]]] = []
        self._was_day = True
        self.clock_runs = True
        self.speed = 1
        self.asked_at = 0.0
        self.is_lock_step = flags.managed and "server" in flags and "tmlrunheld" in flags
        self._world_at_launch: Json = {}
        self._inventory_at_launch: list[list[int]] = []

    @property
    def updating(self) -> bool:
        """Tells whether the world advances on each frame."""
        return self.in_world and not self.paused

    @property
    def player(self) -> Player:
        return self.players[self.own_slot]

    def run_frame(self) -> None:
        """Runs one world update, or several on an empty server that is fast-forwarded."""
        if self.updating and not self.is_lock_step:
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

    def schedule(self, ticks_from_now: int, action: Callable[[], object]) -> None:
        self._scheduled.append((self.tick + ticks_from_now, action))

    def start_barrier(self) -> Condition:
        """Starts a barrier, and returns a function that tells whether it has been passed."""
        self.barrier_count += 1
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

    def run_command(self, line: str) -> tuple[str, str]:
        """Runs a line as the mod's command, and returns the command's name and what it printed."""
        # The game's console puts each line into lower case.
        first, *words = (line.lower() if self.command_caller == "Console" else line).split()
        name = first.removeprefix("/").lower()
        if name not in COMMANDS:
            known = " and ".join(COMMANDS)
            raise Failed(f'{NEEDS_GAME}the simulator has the commands {known}, but not "{name}"')
        if self.command_caller not in COMMANDS[name].callers:
            raise Refused(f'"{name}" is typed in chat; send it to a client')
        return name, COMMANDS[name].run(self, words)

    def show_in_chat(self, text: str) -> None:
        self.chat.append(text)
        self.record_event("chat", text=text)

    def record_event(self, type: str, **fields: object) -> None:
        self.events.append({"id": self.events.total + 1, "tick": self.tick, "type": type, **fields})

    def save(self) -> None:
        """Writes this side's world and character to disk."""
        if self.world_path:
            self.worlds.write(self.world_path, self.world)
        if self.character and self.character_path:
            self.characters.write(self.character_path, self.character)
        self.log.write("Saved", logger="Terraria")

    def load_world(self, path: Path) -> None:
        self.world, self.world_path = self.worlds.read(path), path
        self._was_day, self._world_at_launch = self.world.sky.day, self.world.dump()
        size = f"Width: {self.world.width}, Height: {self.world.height}"
        message = f"Loading World: {self.world.name}, IsCloud=False, {size}"
        self.log.write(message, logger="Terraria")

    def load_character(self, path: Path) -> Character:
        self.character = self.characters.read(path)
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
        path = _select_save("character", self.characters.paths_by_name(), player if colon else "")
        character = self.load_character(path)
        self.load_world(_select_save("world", self.worlds.paths_by_name(), world))
        if character.journey != self.world.journey:
            raise Fatal("a Journey character and a Journey world go only with each other")
        self.players[self.own_slot] = Player(character.name, *self.world.spawn)
        self.enter_world()


def _select_save(kind: str, saved: dict[str, Path], name: str) -> Path:
    """Returns the save with that name or, as the game does on a miss, the first one."""
    if not saved:
        raise Fatal(f"-skipselect found no {kind} to select")
    return saved.get(name) or next(iter(saved.values()))
