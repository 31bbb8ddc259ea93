"""A connection between two sides: JSON packets, in order and a few frames late."""

import json
import socket
from collections import deque

from .world import Json


class Link:
    def __init__(self, connection: socket.socket, lag: int) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection = connection
        self._unsent = bytearray()
        self._unread = b""
        self._in_transit: deque[list[Json]] = deque([] for _ in range(lag))
        self._open = True

    @property
    def ended(self) -> bool:
        return not self._open and not any(self._in_transit)

    def send(self, **packet: object) -> None:
        self._unsent += json.dumps(packet).encode() + b"\n"
        self._flush()

    def receive(self) -> list[Json]:
        """The packets that are due. Call it once a frame."""
        self._flush()
        self._in_transit.append(self._read())
        return self._in_transit.popleft()

    def close(self) -> None:
        self._open = False
        self._connection.close()

    def _flush(self) -> None:
        try:
            while self._unsent:
                del self._unsent[: self._connection.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()  # reading finds the end, after what the other side had sent

    def _read(self) -> list[Json]:
        try:
            while chunk := self._connection.recv(1 << 16):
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
