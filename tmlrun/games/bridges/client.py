"""Requests to a bridge on this machine: one at a time, each sent once, each ended by a deadline."""

import json
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from tmlrun.problems import Refused, SetupError, StepFailed, TmlrunError
from tmlrun.values import show

HOST = "127.0.0.1"
_LARGEST_REPLY = 16_000_000
_RECORDED_CHARACTERS = 200_000
# A shorter silence may only mean that the step had little time left.
_HANG_SECONDS = 3
_UNKNOWN_OUTCOME = "it may or may not have been carried out, and is not sent again"


class Nonsense(ValueError):
    """A reply that the bridge would never give. The text says what is wrong with it."""


@dataclass(frozen=True, slots=True)
class Request:
    what: str
    """What messages call it."""
    path: str
    body: Mapping[str, Any] | None = None
    acts: bool = False
    correlation_header: str | None = None
    correlation_id: str | None = None


def decode(text: str | bytes) -> Any:
    def refuse(word: str) -> NoReturn:
        raise ValueError(word)

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError):
        raise Nonsense("it is not JSON") from None


def is_listening(port: int) -> bool:
    try:
        socket.create_connection((HOST, port), timeout=3).close()
    except ConnectionRefusedError:
        return False
    except OSError:
        pass
    return True


class Client:
    def __init__(
        self, name: str, port: int, when_down: str, record: Callable[[Mapping[str, Any]], None]
    ) -> None:
        """`when_down` is the advice for a bridge that isn't there."""
        import httpx2

        # A bare transport follows no redirect, retries nothing and knows no proxy variable.
        self._transport = httpx2.HTTPTransport(verify=False, trust_env=False)
        self._origin = httpx2.URL(scheme="http", host=HOST, port=port)
        self._name = f"{name} at {HOST}:{port}"
        self._when_down = when_down
        self._record = record
        self._socket: socket.socket | None = None
        self.port = port
        self.is_set_up = False
        """Until then, a failure is one of the set-up and not of the scenario."""
        self.is_lost = False
        """The last request got no answer that made sense."""

    def ask(self, request: Request, deadline: float, read: Callable[[int, Any], Any]) -> Any:
        """`read` gets the status and the JSON, and may raise Nonsense."""
        started, text, status, outcome = time.monotonic(), "", None, "failed"
        self.is_lost = True
        try:
            status, content = self._exchange(request, deadline)
            text = content.decode(errors="replace")
            self.is_lost = False
            value = read(status, decode(content))
            outcome = "ok" if status == 200 else "refused"
            return value
        except (Nonsense, RecursionError) as error:
            self.is_lost, outcome = True, "nonsense"
            why = error if isinstance(error, Nonsense) else "it is nested too deeply"
            raise self._failure(
                f"the answer of {self._name} to {request.what} makes no sense: {why}",
                _UNKNOWN_OUTCOME if request.acts else "check the port, and the bridge's version",
                [f"HTTP {status}: {show(text, 300)}"] if status else [],
            ) from None
        except TmlrunError as error:
            answered = "refused" if isinstance(error, Refused) else "failed"
            outcome = "no answer" if self.is_lost else answered
            raise
        finally:
            self._trace(request, text, status, outcome, time.monotonic() - started)

    def close(self) -> None:
        self._transport.close()

    def _exchange(self, request: Request, deadline: float) -> tuple[int, bytes]:
        import httpx2

        if (seconds := deadline - time.monotonic()) <= 0:
            raise self._failure(f"time ran out before {request.what} was sent", "raise `timeout`")
        header, value = request.correlation_header, request.correlation_id
        timeouts = dict.fromkeys(("connect", "read", "write", "pool"), seconds)
        message = httpx2.Request(
            "GET" if request.body is None else "POST",
            self._origin.copy_with(path=request.path),
            headers={"Content-Type": "application/json"}
            | ({header: value} if header and value else {}),
            content=None if request.body is None else json.dumps(request.body).encode(),
            extensions={"timeout": timeouts, "trace": self._note_socket},
        )
        # The timeouts hold for each packet, so a reply that trickles in would outlast them.
        cutter = threading.Timer(seconds, self._cut)
        cutter.start()
        try:
            with closing(self._transport.handle_request(message)) as response:
                content = bytearray()
                for chunk in response.iter_raw():
                    content += chunk
                    if len(content) > _LARGEST_REPLY:
                        raise Nonsense(f"it is over the limit of {_LARGEST_REPLY // 10**6} MB")
                return response.status_code, bytes(content)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise self._crash(
                f"{self._name} is not listening, so {request.what} was not sent", self._when_down
            ) from None
        except httpx2.TransportError as error:
            is_late = isinstance(error, httpx2.TimeoutException) or time.monotonic() >= deadline
            raise self._unanswered(request, seconds if is_late else None, error) from None
        finally:
            cutter.cancel()

    def _unanswered(self, request: Request, waited: float | None, cause: Exception) -> TmlrunError:
        details = [_UNKNOWN_OUTCOME] if request.acts else []
        if waited is None:
            return self._crash(
                f"{self._name} broke off its answer to {request.what}",
                "the game has crashed or quit, or another program has this port",
                [*details, str(cause)[:300]],
            )
        failure = self._crash if waited >= _HANG_SECONDS else self._failure
        return failure(
            f"{self._name} took {request.what}, but didn't answer in {waited:.1f}s",
            "the game is frozen (its ping answers even then) or slow; if slow, raise `timeout`",
            details,
        )

    def _failure(self, message: str, advice: str, details: list[str] | None = None) -> TmlrunError:
        kind = StepFailed if self.is_set_up else SetupError
        return kind(message, advice, details=details or ())

    def _crash(self, message: str, advice: str, details: list[str] | None = None) -> TmlrunError:
        """A game that has answered before, and no longer does, has crashed or hangs."""
        error = self._failure(message, advice, details)
        if self.is_set_up:
            error.problems = [replace(problem, fault="crash") for problem in error.problems]
        return error

    def _note_socket(self, event: str, info: Mapping[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            self._socket = info["return_value"].get_extra_info("socket")

    def _cut(self) -> None:
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _trace(
        self, request: Request, reply: str, status: int | None, outcome: str, seconds: float
    ) -> None:
        sent = f"GET {request.path}"
        if request.body is not None:
            sent = f"POST {request.path} {json.dumps(request.body, ensure_ascii=False)}"
        details = {
            "side": "game",
            "request": sent,
            "reply": reply[:_RECORDED_CHARACTERS],
            "outcome": outcome,
            "status": status,
            "duration_ms": round(seconds * 1000, 1),
        }
        if request.correlation_id:
            details["correlation_id"] = request.correlation_id
        self._record(details)
