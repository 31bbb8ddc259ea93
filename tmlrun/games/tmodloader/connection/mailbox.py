"""A mailbox names and reads the protocol's files of one mod in a save directory."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any

from tmlrun.games.tmodloader.protocol import heartbeat
from tmlrun.games.tmodloader.protocol.commands import Commands, parse_commands
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.polling import file_age, read_text, retry_file_access
from tmlrun.problems import Problem, StepFailed

KINDS: tuple[Kind, ...] = ("server", "client")


@dataclass(eq=False)
class Mailbox:
    save_dir: Path
    mod: str
    trace: Callable[[dict[str, Any]], None] = lambda exchange: None

    def path(self, role: str, kind: Kind, extension: str, token: str | None = None) -> Path:
        """Returns the path of the file `<mod>-<role>[-<token>][-server].<extension>`."""
        parts = (self.mod.lower(), role, token, "server" if kind == "server" else None)
        return _join(self.save_dir, f"{'-'.join(filter(None, parts))}.{extension}")

    def files(self, role: str, kind: Kind, extension: str = "txt") -> dict[Path, str | None]:
        """Returns every side's file of that role, with its token."""
        token = r"(?:-(port\d+))?-server" if kind == "server" else r"(?:-(.+-[0-9a-f]{4}))?"
        pattern = re.compile(rf"{re.escape(self.mod.lower())}-{role}{token}\.{extension}")
        try:
            names = os.listdir(self.save_dir)  # noqa: PTH208 - no Path for each file, on each poll
        except (FileNotFoundError, NotADirectoryError):
            return {}
        matches = filter(None, map(pattern.fullmatch, names))
        return {self.save_dir / match[0]: match[1] for match in matches}

    def commands(self, kind: Kind) -> Commands | None:
        """Reads the command list of a kind of side, if a whole one is there."""
        with suppress(PermissionError):
            return parse_commands(read_text(self.path("commands", kind, "txt")) or "")
        return None

    def heartbeats(self) -> list[heartbeat.Heartbeat]:
        """Reads the heartbeat of every side that has been here, the freshest first."""
        beats = []
        for kind in KINDS:
            for path, token in self.files("hooks", kind).items():
                if kind == "client" and token is None:
                    continue
                with suppress(PermissionError):
                    text = retry_file_access(partial(read_text, path))
                    if text is not None and (seconds := file_age(path)) is not None:
                        beats.append(heartbeat.parse_heartbeat(kind, token, seconds, text))
        return sorted(beats, key=lambda beat: beat.age)

    def heartbeat_of(self, kind: Kind, address: str | None = None) -> heartbeat.Heartbeat | None:
        """Returns the freshest heartbeat that may be that side's."""
        beats = (beat for beat in self.heartbeats() if beat.kind == kind and beat.may_be(address))
        return next(beats, None)

    def explain_silence(self, kind: Kind, address: str | None = None) -> Problem:
        """Explains why that side doesn't answer, as far as its files can tell."""
        who = describe_address(kind, address)
        beat = self.heartbeat_of(kind, address)
        in_menu = file_age(self.path("hooks", kind, "txt")) if kind == "client" else None
        if in_menu is not None and in_menu < min(
            heartbeat.LIVE_FOR, beat.age if beat else heartbeat.LIVE_FOR
        ):
            beat = heartbeat.Heartbeat(kind, None, in_menu, world_ready=False, armed=False)
        if beat:
            return heartbeat.explain_silence(who, beat)
        advice = (
            f"start the game with {self.mod} enabled and this save directory; its responder "
            f"loads only if ModSources/{self.mod} exists there, and `tmlrun init --vendor` puts "
            "one into a mod that has none"
        )
        if kind == "server" and self.commands(kind):
            advice = f"join the server with a client, since an empty one is silent; or {advice}"
        return Problem(f"{who} has no heartbeat from {self.mod} in {self.save_dir}", advice)

    def resolve(self, spelled: str) -> Path:
        """Returns our path to a file that a reply names, perhaps in Windows' spelling."""
        theirs = PureWindowsPath(spelled.strip())
        if theirs.is_relative_to(ours := PureWindowsPath(self.save_dir)):
            parts = theirs.relative_to(ours).parts
        elif theirs.parent.name.lower() == "captures":
            parts = ("Captures", theirs.name)
        else:
            parts = (theirs.name,)
        path = self.save_dir.joinpath(*parts)
        if (
            ".." in theirs.parts
            or not theirs.name
            or any(re.search("[:\0]", part) or len(part.encode()) > 255 for part in parts)
            or Path(os.path.realpath(path)) != self.save_dir.resolve().joinpath(*parts)
        ):
            raise StepFailed(
                f'the reply names "{spelled}", which is not a file in the save directory',
                f"tmlrun opens nothing outside {self.save_dir}, and follows no link in it",
            )
        return path


@lru_cache
def _join(folder: Path, name: str) -> Path:
    """Returns the same object each time, since a poll would spend most of its time making one."""
    return folder / name


def describe_address(kind: Kind, address: str | None) -> str:
    """Names a side for a message, as in: the client "Ann"."""
    return f'the client "{address}"' if kind == "client" and address else f"the {kind}"
