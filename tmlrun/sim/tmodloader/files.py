"""This module names, reads and writes the protocol's files, and parses a request's text."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from .game import Game
from .saves import when_free, write_atomically

# Work that is spread over frames: it runs until its next `yield` on each of them.
Task = Iterator[None]

SIZE_LIMIT = 64 * 1024
TAG = re.compile(r"#r-[0-9a-f]{4,32}\Z")


class Request(NamedTuple):
    """A `Request` is the parsed text of `verb[:argument][@address][#r-id]`."""

    tag: str = ""
    verb: str = ""
    argument: str | None = None
    address: str | None = None
    error: str = ""  # why it can't be read; it then has no address

    def is_for(self, address: str | None) -> bool:
        """Tells whether the side with that address should answer it."""
        return self.address is None or same_address(self.address, address or "")


def parse_request(payload: bytes) -> Request:
    """Parses the bytes in the slot. Bytes that are no request give one with an `error`."""
    text = payload.decode("utf-8-sig", "replace").strip()
    tag = found[0] if (found := TAG.search(text[-40:])) else ""
    if len(payload) > SIZE_LIMIT:
        return Request(tag, error=f"the request is over the limit of {SIZE_LIMIT} bytes")
    text = text.removesuffix(tag).strip()
    if not text:
        return Request(tag, "capture")
    command, at, address = (part.strip() for part in text.partition("@"))
    verb, colon, argument = (part.strip() for part in command.partition(":"))
    if not verb or (at and not address) or (colon and not argument):
        shape = "verb[:argument][@address]"
        return Request(tag, error=f"{text[:200]!r} has an empty half; a request is {shape}")
    return Request(tag, verb.lower(), argument or None, address or None)


def _lower_like_dotnet(text: str) -> str:
    """Lower-cases text as .NET does, where no character becomes two."""
    return "".join(c if len(c.lower()) > 1 else c.lower() for c in text)


def same_address(one: str, other: str) -> bool:
    return _lower_like_dotnet(one) == _lower_like_dotnet(other)


def player_token(name: str) -> str:
    """Returns the part of a client's file names that is made from its player's name."""
    slug = re.sub("[^a-z0-9]+", "-", _lower_like_dotnet(name)).strip("-") or "player"
    digest = hashlib.md5(name.encode(errors="replace"), usedforsecurity=False).hexdigest()
    return f"{slug}-{digest[:4]}"


class Files:
    """`Files` names and writes one side's files in the save directory."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.folder = game.flags.save_dir
        self.prefix = game.flags.mod.lower()
        self._suffix = "-server" if game.side == "server" else ""
        self.command_list = self.folder / f"{self.prefix}-commands{self._suffix}.txt"
        self.slot = self.folder / f"{self.prefix}-capture{self._suffix}.trigger"

    def path_for(self, purpose: str, extension: str = "txt", *, address: str = "") -> Path:
        """Returns this side's file for a purpose such as "diag", or that of another address."""
        token = ""
        if address := address or self._game.address or "":
            token = f"-{address if self._suffix else player_token(address)}"
        return self.folder / f"{self.prefix}-{purpose}{token}{self._suffix}.{extension}"

    def format_path(self, path: Path) -> str:
        """Spells a path as the game does in replies."""
        return str(path)

    def write(self, path: Path, data: bytes) -> Task:
        """Writes a file atomically, and tries again on later frames while it is locked."""
        path.parent.mkdir(parents=True, exist_ok=True)
        for _ in range(60):
            with suppress(PermissionError):  # on Windows, while a reader has the file open
                return write_atomically(path, data)
            yield
        write_atomically(path, data)

    def read_waiting_request(self) -> bytes | None:
        try:
            return self.slot.read_bytes()
        except OSError:
            return None

    def take_request(self, seen: bytes, to: Path) -> bool:
        """Renames the request that was seen in the slot, and tells whether it was still there."""
        with suppress(OSError):
            self.slot.replace(to)
            # The sender may be deleting its other name for the file just now.
            if when_free(to.read_bytes) == seen:
                return True
            os.link(to, self.slot)  # a newer request, which may be for another side
            when_free(to.unlink)
        return False


class TornFiles(Files):
    """`TornFiles` are spelled and written as by tmodloader-mcp's responder on Windows."""

    def format_path(self, path: Path) -> str:
        return str(PureWindowsPath("C:/", path))

    def write(self, path: Path, data: bytes) -> Task:
        """Writes a file in place in two halves, two frames apart."""
        path.parent.mkdir(parents=True, exist_ok=True)
        half = data[: len(data) // 2].rstrip(b"\n")
        with path.open("wb", buffering=0) as file:
            file.write(half)
            yield
            yield
            file.write(data[len(half) :])
