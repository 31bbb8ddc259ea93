"""This module has the exceptions that end the simulator or become a failing reply."""

NEEDS_GAME = "needs the real game: "


class Fatal(Exception):
    """A `Fatal` error ends the process with a FATAL log record and exit code 1."""


class Refused(Exception):
    """A `Refused` request is answered with REFUSED and this text."""


class Failed(Exception):
    """A `Failed` request is answered with ERROR and this text."""
