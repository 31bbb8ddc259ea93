"""This module has what the simulated bridges share: an HTTP server, and a game's frame loop."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

Json = dict[str, Any]
RequestHandler = Callable[["Request"], tuple[int, str]]
"""A `RequestHandler` returns the status and the body of the response to a request."""

_FRAME_SECONDS = 1 / 60


class FrameLoop:
    """A `FrameLoop` lets one request at a time see the game, and applies delayed effects."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: list[tuple[float, Callable[[], object]]] = []

    def call_later(self, seconds: float, effect: Callable[[], object]) -> None:
        self._pending.append((time.monotonic() + seconds, effect))
        self._pending.sort(key=lambda each: each[0])

    @contextmanager
    def next_frame(self) -> Iterator[None]:
        """Waits for the next frame, locks the game, and applies the effects that are due."""
        time.sleep(_FRAME_SECONDS - time.monotonic() % _FRAME_SECONDS)
        with self._lock:
            while self._pending and self._pending[0][0] <= time.monotonic():
                _, effect = self._pending.pop(0)
                effect()
            yield


class Request(BaseHTTPRequestHandler):
    """A `Request` is an HTTP request of any method, which is answered by a `RequestHandler`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, handler: RequestHandler, *arguments: Any) -> None:
        self._handler = handler
        with suppress(ConnectionError):
            super().__init__(*arguments)

    def __getattr__(self, name: str) -> Callable[[], None]:
        """Supplies `do_GET`, `do_POST` and so on, which the base class looks up by name."""
        if name.startswith("do_"):
            return self._write_response
        raise AttributeError(name)

    @property
    def content_length(self) -> int:
        declared = self.headers.get("Content-Length", "")
        return int(declared) if declared.isdecimal() else 0

    def _write_response(self) -> None:
        status, text = self._handler(self)
        body = text.encode()
        self.send_response(status)
        if body:
            self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Logs nothing, since the runner's trace has every request."""


class _Server(ThreadingHTTPServer):
    def server_bind(self) -> None:
        """Binds the socket without looking up the machine's name, which can take seconds."""
        TCPServer.server_bind(self)


def serve(game: str, port: int, handler: RequestHandler) -> None:
    """Listens on the loopback address, prints the port, and serves HTTP until interrupted."""
    server = _Server(("127.0.0.1", port), partial(Request, handler))
    with server, suppress(KeyboardInterrupt):
        print(f"Simulated {game}, listening on port {server.server_address[1]}.", flush=True)
        server.serve_forever()
