"""What `tModLoader.dll -build` printed."""

import re
from dataclasses import dataclass

_PLACED = re.compile(r"\(([0-9]{1,9}),[0-9]{1,9}\): (error|warning) (\w+: .*)")
_UNPLACED = re.compile(r"(error|warning) (CS[0-9]+: .*)")
_SUMMARY = re.compile(r"tModLoader: Mod Build error (TML[0-9]+: .*)")


@dataclass(frozen=True)
class Diagnostic:
    is_error: bool
    message: str
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        return f"{place}{'error' if self.is_error else 'warning'} {self.message}"


def diagnostics(output: str) -> list[Diagnostic]:
    """The compiler's, each once: the game repeats the first error after its summary."""
    found = []
    for whole in output.split("\n"):
        line = whole.rstrip("\r").removeprefix("Error: ")
        if match := _UNPLACED.match(line):
            found.append(Diagnostic(match[1] == "error", match[2]))
        elif match := _PLACED.search(line):
            file = line[: match.start()]
            found.append(Diagnostic(match[2] == "error", match[3], file, int(match[1])))
    return list(dict.fromkeys(found))


def failure(output: str) -> str | None:
    """The game's own verdict, which also covers what goes wrong after compiling."""
    match = _SUMMARY.search(output)
    return match[1].strip() if match else None
