"""One error or exception as the game told of it, before it is judged."""

from dataclasses import dataclass, replace
from typing import Any

from tmlrun.games.tmodloader.faults.stacks import (
    Frame,
    Thrown,
    is_frame,
    parse_exception,
    parse_frames,
)
from tmlrun.games.tmodloader.host.logs import Record

LOADER = "tML"
"""The name under which tModLoader itself logs."""
GAMES_LOGGERS = (LOADER, "Terraria", "StatusText", "Network", "FNA")
# A mod can log at all of log4net's levels above WARN.
_ERROR_LEVELS = ("ERROR", "SEVERE", "CRITICAL", "ALERT", "FATAL", "EMERGENCY")
_LOAD_FAILURE = "An error occurred while loading"


@dataclass(frozen=True, slots=True)
class Sighting:
    level: str | None = None
    """None for an exception that was only seen as it was thrown."""
    logger: str = LOADER
    message: str = ""
    """What was logged, without any stack."""
    thrown: Thrown | None = None

    @property
    def frames(self) -> tuple[Frame, ...]:
        return self.thrown.frames if self.thrown else ()

    @property
    def first_line(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def text(self) -> str:
        """This is what `allow_log_errors` is held against."""
        if self.thrown is None:
            return self.message
        return f"{self.message}\n{self.thrown.type}: {self.thrown.message}"

    @property
    def is_load_failure(self) -> bool:
        return self.logger == LOADER and self.message.startswith(_LOAD_FAILURE)

    @property
    def is_fatal(self) -> bool:
        """The game ends after its own FATAL, or sits in a message box. A mod's is only a word."""
        return self.level == "FATAL" and self.logger == LOADER

    def with_sources(self, located: tuple[Frame, ...]) -> "Sighting":
        """Returns it with the files and lines that these frames have for the same methods."""
        if self.thrown is None:
            return self
        remaining = list(located)
        frames = []
        for frame in self.frames:
            same = next((each for each in remaining if each.method == frame.method), None)
            if same:
                remaining.remove(same)
            if same and same.file and not frame.line:
                frames.append(replace(frame, file=same.file, line=same.line))
            else:
                frames.append(frame)
        return replace(self, thrown=replace(self.thrown, frames=tuple(frames)))


def sighting_in(record: Record) -> Sighting | None:
    """Returns None for a record that tells of nothing wrong."""
    lines = [record.message, *record.lines[1:]]
    if record.level in _ERROR_LEVELS:
        message = "\n".join(line for line in lines if not is_frame(line)).strip()
        return Sighting(record.level, record.logger, message, parse_exception(lines))
    # The game logs each exception as it is thrown, at WARN, under a header that it translates.
    if record.level == "WARN" and record.logger == LOADER:
        thrown = parse_exception(lines[1:], starts_with_it=True)
        return Sighting(thrown=thrown) if thrown else None
    return None


def sighting_of(row: dict[str, Any]) -> Sighting:
    """Converts a row of the responder's `exceptions`."""
    frames = parse_frames(row["stack"].splitlines())
    return Sighting(thrown=Thrown(row["type"], row["message"], frames))
