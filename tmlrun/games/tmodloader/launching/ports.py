"""Ports for a server, which only this machine can reach."""

import socket

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    """Free now. Another program may take it before the game does."""
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def is_taken(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return True
    return False
