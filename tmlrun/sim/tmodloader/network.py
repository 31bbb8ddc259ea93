"""This module has the dedicated server, the multiplayer client and the connection between them."""

import json
import socket
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .errors import Fatal
from .flags import LOOPBACK, Flags
from .game import Condition, Game
from .log import Log
from .world import BLANK_SIZE, Json, Player, World

SERVER_LAG_FRAMES, CLIENT_LAG_FRAMES = 2, 3
CLOCK_SYNC_TICKS = 60
JOURNEY = 3
PLAYER_SLOTS = 255


class Connection:
    """A `Connection` carries JSON packets between two sides, in order and a few frames late."""

    def __init__(self, stream: socket.socket, lag: int) -> None:
        stream.setblocking(False)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = stream
        self._unsent = bytearray()
        self._unread = b""
        self._in_transit: deque[list[Json]] = deque([] for _ in range(lag))
        self._open = True

    @property
    def ended(self) -> bool:
        """Tells whether it is closed, and every packet has been delivered."""
        return not self._open and not any(self._in_transit)

    def send(self, **packet: object) -> None:
        self._unsent += json.dumps(packet).encode() + b"\n"
        self._flush()

    def receive(self) -> list[Json]:
        """Returns the packets that are due. Call it once a frame."""
        self._flush()
        self._in_transit.append(self._read_packets())
        return self._in_transit.popleft()

    def close(self) -> None:
        self._open = False
        self._socket.close()

    def _flush(self) -> None:
        """Sends as much of the queued data as the socket takes without blocking."""
        try:
            while self._unsent:
                del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()  # reading finds the end, after what the other side had sent

    def _read_packets(self) -> list[Json]:
        try:
            while chunk := self._socket.recv(1 << 16):
                self._unread += chunk
            self.close()
        except BlockingIOError:
            pass
        except OSError:
            self.close()
        *lines, self._unread = self._unread.split(b"\n")
        try:
            return [json.loads(line) for line in lines]
        except ValueError:  # not a simulator
            self.close()
            return []


@dataclass
class Peer:
    """A `Peer` is a client as the server knows it."""

    connection: Connection
    slot: int | None = None  # until it has joined
    barrier_passed: int = 0


class Server(Game):
    """A `Server` is a dedicated server, which owns the world and tells clients of each change."""

    side, net_mode, owns_world = "server", 2, True
    hooks = ("PostUpdateEverything", "PostUpdateWorld")
    command_caller = "Console"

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
        self._relayed_barriers: list[tuple[Peer, int, Condition]] = []
        self.address = f"port{port}" if "port" in flags else None
        self.in_world = True
        log.write("Server started", logger="StatusText")

    @property
    def updating(self) -> bool:
        """Tells whether the world advances. An empty server's does only if it is managed."""
        return super().updating and (self.flags.managed or bool(self.players))

    def run_frame(self) -> None:
        """Handles the clients' packets, updates the world, and answers barriers that passed."""
        with suppress(OSError):  # nobody is waiting, or they gave up
            stream, _ = self._listener.accept()
            self._peers.append(Peer(Connection(stream, SERVER_LAG_FRAMES)))
        for peer in list(self._peers):
            for packet in peer.connection.receive():
                self._handle_packet(peer, packet)
            if peer.connection.ended:
                self._peers.remove(peer)
                if peer.slot is not None:
                    self._announce(peer, self.players.pop(peer.slot).name, "left")
        super().run_frame()
        for relayed in list(self._relayed_barriers):
            peer, number, passed = relayed
            if passed():
                peer.connection.send(passed=number)
                self._relayed_barriers.remove(relayed)

    def update(self) -> None:
        super().update()
        if self.tick % CLOCK_SYNC_TICKS == 0:
            self.change_sky()  # this sends the clock to the clients

    def start_barrier(self, asker: Peer | None = None) -> Condition:
        """Sends a barrier to all clients but the asker, and returns the test that it passed."""
        updated, number = super().start_barrier(), self.barrier_count
        asked = self._broadcast(asker, barrier=number)
        return lambda: (
            updated() and all(p.barrier_passed >= number or p.connection.ended for p in asked)
        )

    def change_world(self, **change: object) -> None:
        super().change_world(**change)
        self._broadcast(change=change)

    def say(self, text: str) -> None:
        self._broadcast(chat=text)

    def _find_or_generate_world(self) -> Path:
        flags, worlds = self.flags, self.worlds
        name = flags.get("worldname") or "World"
        path = Path(flags["world"]).absolute() if flags.get("world") else worlds.path_for(name)
        if not path.exists():
            if "autocreate" not in flags:
                raise Fatal(f"there is no world {path}; give -world, or -autocreate to make it")
            size = flags.whole_number("autocreate", 1, range(1, 4))
            journey = flags.whole_number("difficulty", 0, range(4)) == JOURNEY
            if "simblank" in flags:
                worlds.write(path, World(name, *BLANK_SIZE, journey))
            else:
                worlds.write(path, World.generate(name, size, journey=journey))
        return path

    def _broadcast(self, but: Peer | None = None, /, **packet: object) -> list[Peer]:
        """Sends a packet to every client in the world except `but`, and returns those."""
        told = [peer for peer in self._peers if peer.slot is not None and peer is not but]
        for peer in told:
            peer.connection.send(**packet)
        return told

    def _handle_packet(self, peer: Peer, packet: Json) -> None:
        match packet, peer.slot:
            case {"join": name, "journey": journey}, None:
                self._admit(peer, name, journey)
            case {"move": [x, y]}, int(slot):
                self.players[slot] = self.players[slot]._replace(x=x, y=y)
                self._broadcast(peer, slot=slot, player=self.players[slot])
            case {"say": text}, int(slot):
                self.say(f"<{self.players[slot].name}> {text}")
            case {"barrier": number}, _:
                self._relayed_barriers.append((peer, number, self.start_barrier(peer)))
            case {"passed": number}, _:
                peer.barrier_passed = number

    def _admit(self, peer: Peer, name: str, journey: bool) -> None:
        """Lets a client into the world, or kicks it if its name or difficulty doesn't fit."""
        objection = None
        if any(player.name == name for player in self.players.values()):
            objection = f"{name} is already on this server."
        elif journey != self.world.journey:
            objection = "A Journey character and a Journey world go only with each other."
        if objection:
            self.log.write(f"A client was booted: {objection}", logger="Terraria")
            peer.connection.send(kicked=objection)
            return
        slot = peer.slot = min(set(range(PLAYER_SLOTS)) - set(self.players))
        self.players[slot] = Player(name, *self.world.spawn)
        peer.connection.send(world=self.world.dump(), players=list(self.players.items()), you=slot)
        self._announce(peer, name, "joined")

    def _announce(self, peer: Peer, name: str, action: Literal["joined", "left"]) -> None:
        """Tells the other clients, the log and the events that a player has joined or left."""
        assert peer.slot is not None
        self._broadcast(peer, slot=peer.slot, player=self.players.get(peer.slot))
        self._broadcast(peer, chat=f"{name} has {action}.")
        self.log.write(f"{name} has {action}.", logger="Terraria")
        self.record_event(f"player_{action}", player=name)


class Client(Game):
    """A `Client` owns its player and follows the server's world.

    Like the game, it stays at the menu when it can't join or loses its server.
    """

    side, net_mode, owns_world = "client", 1, False
    hooks = ("PostUpdateEverything", "PostUpdateInput", "UpdateUI")

    def __init__(self, flags: Flags, log: Log) -> None:
        super().__init__(flags, log)
        self._port = flags.port
        self._connection: Connection | None = None
        self._barrier_passed = 0
        self._connecting = False
        if "join" not in flags:
            log.write("Waiting at the menu: there is neither -join nor -skipselect", "WARN")
        elif path := self._find_character_file(flags.get("player", "")):
            self.load_character(path)
            self._connecting = True
            log.write(f"Connecting to {LOOPBACK}:{self._port}", logger="StatusText")
        else:
            log.write(f"Waiting at the menu: no character is {flags.get('player', '')!r}", "WARN")

    def run_frame(self) -> None:
        if self._connecting:
            self._try_to_connect()
        if connection := self._connection:
            for packet in connection.receive():
                self._handle_packet(packet)
            if self._connection and connection.ended:
                self._disconnect("Lost connection")
        super().run_frame()

    def start_barrier(self) -> Condition:
        updated, number = super().start_barrier(), self.barrier_count
        self._send_to_server(barrier=number)
        return lambda: updated() and self._barrier_passed >= number

    def move_player(self, x: int, y: int) -> None:
        super().move_player(x, y)
        self._send_to_server(move=[x, y])

    def say(self, text: str) -> None:
        self._send_to_server(say=text)

    def _find_character_file(self, path_or_name: str) -> Path | None:
        if Path(path_or_name).is_file():
            return Path(path_or_name).absolute()
        return self.characters.paths_by_name().get(path_or_name)

    def _try_to_connect(self) -> None:
        assert self.character
        try:
            stream = socket.create_connection((LOOPBACK, self._port), timeout=0.1)
        except OSError:  # the game keeps trying, too
            return
        self._connection, self._connecting = Connection(stream, CLIENT_LAG_FRAMES), False
        self._send_to_server(join=self.character.name, journey=self.character.journey)

    def _send_to_server(self, **packet: object) -> None:
        if self._connection:
            self._connection.send(**packet)

    def _handle_packet(self, packet: Json) -> None:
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
                self.show_in_chat(text)
            case {"barrier": number}:
                self.schedule(1, lambda: self._send_to_server(passed=number))
            case {"passed": number}:
                self._barrier_passed = number
            case {"kicked": reason}:
                self._disconnect(reason)

    def _disconnect(self, reason: str) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self.in_world = None, False
        self.log.write(f"Disconnected: {reason}", logger="StatusText")
