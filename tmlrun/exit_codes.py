"""The exit codes, and which of them wins in a mixed run."""

from collections.abc import Iterable
from enum import IntEnum

from tmlrun.problems import SetupError, TmlrunError, UsageError


class ExitCode(IntEnum):
    """From the one that wins to the one that yields."""

    INTERRUPTED = 130
    INVALID = 2
    SETUP_FAILED = 3
    FAILED = 1
    PASSED = 0


def worst(codes: Iterable[int]) -> ExitCode:
    return min(map(ExitCode, codes), key=list(ExitCode).index, default=ExitCode.PASSED)


def exit_code_of(error: TmlrunError) -> ExitCode:
    if isinstance(error, UsageError):
        return ExitCode.INVALID
    return ExitCode.SETUP_FAILED if isinstance(error, SetupError) else ExitCode.FAILED


def exit_code_for_count(ran: int, required: int) -> ExitCode:
    """A run is no pass if no scenario ran, or fewer than were required."""
    if not ran:
        return ExitCode.INVALID
    return ExitCode.FAILED if ran < required else ExitCode.PASSED
