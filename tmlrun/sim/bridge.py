"""What the simulated bridges share: an HTTP server, and a game that moves in frames."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

_FRAME_SECONDS = 1 / 60


class Frames:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: list[tuple[float, Callable[[], object]]] = []

    def later(self, seconds: float, effect: Callable[[], object]) -> None:
        self._pending.append((time.monotonic() + seconds, effect))

    @contextmanager
    def next(self) -> Iterator[None]:
        """Waits for the next frame, and has the game to itself."""
        time.sleep(_FRAME_SECONDS - time.monotonic() % _FRAME_SECONDS)
        with self._lock:
            while due := [each for each in self._pending if each[0] <= time.monotonic()]:
                self._pending.remove(first := min(due, key=lambda each: each[0]))
                first[1]()
            yield


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Callable[[], None]:
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    @property
    def length(self) -> int:
        declared = self.headers.get("Content-Length", "")
        return int(declared) if declared.isdecimal() else 0

    def reply(self, status: int, text: str = "") -> None:
        body = text.encode()
        self.send_response(status)
        if body:
            self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The runner's trace has every request."""


class _Server(ThreadingHTTPServer):
    def server_bind(self) -> None:
        # HTTPServer's own looks up the machine's name, which can take seconds.
        TCPServer.server_bind(self)


def serve(game: str, port: int, handler: type[Handler]) -> None:
    with _Server(("127.0.0.1", port), handler) as server, suppress(KeyboardInterrupt):
        print(f"Simulated {game}, listening on port {server.server_address[1]}.", flush=True)
        server.serve_forever()
