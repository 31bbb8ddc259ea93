"""The ways in which the simulator says no."""

NEEDS_GAME = "needs the real game: "


class Fatal(Exception):
    """Ends the process with a FATAL log record and exit code 1."""


class Refused(Exception):
    """Answered as REFUSED."""


class Failed(Exception):
    """Answered as ERROR."""
