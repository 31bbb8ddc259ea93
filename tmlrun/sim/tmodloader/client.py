"""A multiplayer client, which owns its player and follows the server's world."""

import socket
from pathlib import Path

from . import saves
from .flags import LOOPBACK, Flags
from .game import Condition, Game
from .link import Link
from .log import Log
from .world import Json, Player, World

LAG = 3


class Client(Game):
    """Like the game, it stays at the menu when it can't join or loses its server."""

    side, net_mode, owns_world = "client", 1, False
    hooks = ("PostUpdateEverything", "PostUpdateInput", "UpdateUI")

    def __init__(self, flags: Flags, log: Log) -> None:
        super().__init__(flags, log)
        self._port = flags.port
        self._link: Link | None = None
        self._barriers = 0
        self._barrier_passed = 0
        self._connecting = False
        if "join" not in flags:
            log.write("Waiting at the menu: there is neither -join nor -skipselect", "WARN")
        elif path := self._find_character(flags.get("player", "")):
            self.load_character(path)
            self._connecting = True
            log.write(f"Connecting to {LOOPBACK}:{self._port}", logger="StatusText")
        else:
            log.write(f"Waiting at the menu: no character is {flags.get('player', '')!r}", "WARN")

    def frame(self) -> None:
        if self._connecting:
            self._connect()
        if link := self._link:
            for packet in link.receive():
                self._handle(packet)
            if self._link and link.ended:
                self._leave("Lost connection")
        super().frame()

    def barrier(self) -> Condition:
        self._barriers += 1
        number, updated = self._barriers, super().barrier()
        self._send(barrier=number)
        return lambda: updated() and self._barrier_passed >= number

    def move(self, x: int, y: int) -> None:
        super().move(x, y)
        self._send(move=[x, y])

    def say(self, text: str) -> None:
        self._send(say=text)

    def _find_character(self, wanted: str) -> Path | None:
        if Path(wanted).is_file():
            return Path(wanted).absolute()
        return saves.characters(self.flags.save_dir).by_name().get(wanted)

    def _connect(self) -> None:
        assert self.character
        try:
            connection = socket.create_connection((LOOPBACK, self._port), timeout=0.1)
        except OSError:  # the game keeps trying, too
            return
        self._link, self._connecting = Link(connection, LAG), False
        self._send(join=self.character.name, journey=self.character.journey)

    def _send(self, **packet: object) -> None:
        if self._link:
            self._link.send(**packet)

    def _handle(self, packet: Json) -> None:
        match packet:
            case {"world": world, "players": players, "you": slot}:
                self.world, self.own_slot = World.load(world), slot
                self.players = {slot: Player(*player) for slot, player in players}
                self.enter_world()
            case {"change": change}:
                self.world.apply(change)
            case {"slot": slot, "player": None}:
                del self.players[slot]
            case {"slot": slot, "player": player}:
                self.players[slot] = Player(*player)
            case {"chat": text}:
                self.show(text)
            case {"barrier": number}:
                self.after(1, lambda: self._send(passed=number))
            case {"passed": number}:
                self._barrier_passed = number
            case {"kicked": reason}:
                self._leave(reason)

    def _leave(self, reason: str) -> None:
        if self._link:
            self._link.close()
        self._link, self.in_world = None, False
        self.log.write(f"Disconnected: {reason}", logger="StatusText")
