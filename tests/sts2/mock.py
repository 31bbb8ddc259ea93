"""Servers that tests put in a bridge's place, each on a free loopback port."""

import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import pytest

from tests.project import REPOSITORY


@dataclass
class Asked:
    path: str
    body: object
    headers: dict


class Mock:
    """`answer(asked)` gives (status, JSON), or a function that writes to the socket itself."""

    def __init__(self, answer):
        self.answer = answer
        self.asked = []
        self.most_at_once = self._at_once = 0
        self.closing = threading.Event()
        mock = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                mock._serve(self, Asked(self.path, body and json.loads(body), dict(self.headers)))

            do_POST = do_GET

            def handle(self):
                with suppress(ConnectionError):
                    super().handle()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = True
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def _serve(self, handler, asked):
        self.asked.append(asked)
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        answer = self.answer(asked)
        self._at_once -= 1
        if callable(answer):
            handler.close_connection = True
            answer(handler.connection)
            return
        status, value = answer
        handler.wfile.write(
            http(value if isinstance(value, bytes) else json.dumps(value).encode(), status)
        )

    def freeze(self, connection):
        self.closing.wait(60)

    def trickle(self, connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while not self.closing.wait(0.05):
            connection.sendall(b"z")

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


def http(body, status=200):
    return b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)


@pytest.fixture
def mock():
    started = []
    yield lambda answer: started.append(Mock(answer)) or started[-1]
    for each in started:
        each.close()


@contextmanager
def closed_port():
    """Bound, so that nothing else takes it, and not listening."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def free_port():
    with closed_port() as port:
        return port


@contextmanager
def simulator(game, *arguments):
    command = [sys.executable, "-m", f"tmlrun.sim.{game}", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.port = int(process.stdout.readline().split()[-1].rstrip("."))
            yield process
        finally:
            process.kill()


def recording(game):
    """Returns the exchanges that were recorded from the game's real bridge."""
    return json.loads((REPOSITORY / "tests" / game / "recorded.json").read_bytes())["exchanges"]


def shape_differences(real, simulated, path=""):
    """Fields of the real reply that the simulated one lacks, or has of another kind."""
    kinds = [float if type(value) is int else type(value) for value in (real, simulated)]
    if kinds[0] is not kinds[1]:
        yield path
    elif isinstance(real, dict):
        for key in real:
            yield from shape_differences(real[key], simulated.get(key, ...), f"{path}.{key}")
    elif isinstance(real, list) and real and simulated:
        yield from shape_differences(real[0], simulated[0], path)


def after(seconds):
    """A function that is true from `seconds` after now."""
    moment = time.monotonic() + seconds
    return lambda: time.monotonic() >= moment
