"""The dedicated server, which owns the world."""

import socket
from dataclasses import dataclass
from pathlib import Path

from . import saves
from .errors import Fatal
from .flags import LOOPBACK, Flags
from .game import Condition, Game
from .link import Link
from .log import Log
from .world import Json, Player, World

LAG = 2
CLOCK_SYNC_TICKS = 60
JOURNEY = 3
PLAYER_SLOTS = 255


@dataclass
class Peer:
    link: Link
    slot: int | None = None  # until it has joined
    barrier_passed: int = 0


class Server(Game):
    side, net_mode, owns_world = "server", 2, True
    hooks = ("PostUpdateEverything", "PostUpdateWorld")

    def __init__(self, flags: Flags, log: Log) -> None:
        super().__init__(flags, log)
        flags.add_server_config()
        port = flags.port
        self.load_world(self._find_or_generate_world())
        log.write(f"Listening on port {port}", logger="StatusText")
        try:
            self._listener = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise Fatal(f"cannot listen on port {port}: {error.strerror}") from None
        self._listener.setblocking(False)
        self._peers: list[Peer] = []
        self._barriers = 0
        self._relayed_barriers: list[tuple[Peer, int, Condition]] = []
        self.address = f"port{port}" if "port" in flags else None
        self.in_world = True
        log.write("Server started", logger="StatusText")

    @property
    def updating(self) -> bool:
        return super().updating and (self.flags.managed or bool(self.players))

    def frame(self) -> None:
        self._accept()
        for peer in list(self._peers):
            for packet in peer.link.receive():
                self._handle(peer, packet)
            if peer.link.ended:
                self._drop(peer)
        super().frame()
        for relayed in list(self._relayed_barriers):
            peer, number, passed = relayed
            if passed():
                peer.link.send(passed=number)
                self._relayed_barriers.remove(relayed)

    def update(self) -> None:
        super().update()
        if self.tick % CLOCK_SYNC_TICKS == 0:
            self.change_sky()

    def barrier(self, asker: Peer | None = None) -> Condition:
        self._barriers += 1
        number, updated = self._barriers, super().barrier()
        asked = self._broadcast(asker, barrier=number)
        return lambda: updated() and all(p.barrier_passed >= number or p.link.ended for p in asked)

    def change(self, **change: object) -> None:
        super().change(**change)
        self._broadcast(change=change)

    def say(self, text: str) -> None:
        self._broadcast(chat=text)

    def _find_or_generate_world(self) -> Path:
        flags, worlds = self.flags, saves.worlds(self.flags.save_dir)
        name = flags.get("worldname") or "World"
        path = Path(flags["world"]).absolute() if flags.get("world") else worlds.path_for(name)
        if not path.exists():
            if "autocreate" not in flags:
                raise Fatal(f"there is no world {path}; give -world, or -autocreate to make it")
            size = flags.number("autocreate", 1, range(1, 4))
            journey = flags.number("difficulty", 0, range(4)) == JOURNEY
            worlds.write(path, World.generate(name, size, journey=journey))
        return path

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
            self._peers.append(Peer(Link(connection, LAG)))
        except OSError:  # nobody is waiting, or they gave up
            pass

    def _broadcast(self, but: Peer | None = None, /, **packet: object) -> list[Peer]:
        told = [peer for peer in self._peers if peer.slot is not None and peer is not but]
        for peer in told:
            peer.link.send(**packet)
        return told

    def _handle(self, peer: Peer, packet: Json) -> None:
        match packet, peer.slot:
            case {"join": name, "journey": journey}, None:
                self._admit(peer, name, journey)
            case {"move": [x, y]}, int(slot):
                self.players[slot] = self.players[slot]._replace(x=x, y=y)
                self._broadcast(peer, slot=slot, player=self.players[slot])
            case {"say": text}, int(slot):
                self.say(f"<{self.players[slot].name}> {text}")
            case {"barrier": number}, _:
                self._relayed_barriers.append((peer, number, self.barrier(peer)))
            case {"passed": number}, _:
                peer.barrier_passed = number

    def _admit(self, peer: Peer, name: str, journey: bool) -> None:
        if any(player.name == name for player in self.players.values()):
            self._kick(peer, f"{name} is already on this server.")
        elif journey != self.world.journey:
            self._kick(peer, "A Journey character and a Journey world go only with each other.")
        else:
            slot = peer.slot = min(set(range(PLAYER_SLOTS)) - set(self.players))
            self.players[slot] = Player(name, *self.world.spawn)
            peer.link.send(world=self.world.dump(), players=list(self.players.items()), you=slot)
            self._broadcast(peer, slot=slot, player=self.players[slot])
            self._announce(peer, f"{name} has joined.")
            self.record("player_joined", player=name)

    def _kick(self, peer: Peer, reason: str) -> None:
        self.log.write(f"A client was booted: {reason}", logger="Terraria")
        peer.link.send(kicked=reason)

    def _drop(self, peer: Peer) -> None:
        self._peers.remove(peer)
        if peer.slot is not None:
            name = self.players.pop(peer.slot).name
            self._broadcast(slot=peer.slot, player=None)
            self._announce(peer, f"{name} has left.")
            self.record("player_left", player=name)

    def _announce(self, about: Peer, text: str) -> None:
        self.log.write(text, logger="Terraria")
        self._broadcast(about, chat=text)
