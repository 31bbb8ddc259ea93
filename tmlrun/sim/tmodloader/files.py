"""The protocol's files, as one side names and writes them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from . import request
from .game import Game
from .saves import write_whole

# Work that is spread over frames: it runs until its next `yield` on each of them.
Task = Iterator[None]


class Files:
    def __init__(self, game: Game) -> None:
        self._game = game
        self.folder = game.flags.save_dir
        self.prefix = game.flags.mod.lower()
        self._suffix = "-server" if game.side == "server" else ""
        self.command_list = self.folder / f"{self.prefix}-commands{self._suffix}.txt"
        self.slot = self.folder / f"{self.prefix}-capture{self._suffix}.trigger"

    def own(self, purpose: str, extension: str = "txt") -> Path:
        return self.of(self._game.address, purpose, extension)

    def of(self, address: str | None, purpose: str, extension: str = "txt") -> Path:
        token = ""
        if address:
            token = f"-{address if self._suffix else request.player_token(address)}"
        return self.folder / f"{self.prefix}-{purpose}{token}{self._suffix}.{extension}"

    def spell(self, path: Path) -> str:
        return str(path)

    def write(self, path: Path, data: bytes) -> Task:
        path.parent.mkdir(parents=True, exist_ok=True)
        for _ in range(60):
            with suppress(PermissionError):  # on Windows, while a reader has the file open
                return write_whole(path, data)
            yield
        write_whole(path, data)

    def waiting(self) -> bytes | None:
        try:
            return self.slot.read_bytes()
        except OSError:
            return None

    def take(self, seen: bytes, to: Path) -> bool:
        """Rename the request that was seen in the slot, unless another side was quicker."""
        try:
            self.slot.replace(to)
            if to.read_bytes() == seen:
                return True
            os.link(to, self.slot)  # a newer request, which may be for another side
            to.unlink()
        except OSError:
            pass
        return False


class TornFiles(Files):
    """As a base responder on Windows has them."""

    def spell(self, path: Path) -> str:
        return str(PureWindowsPath("C:/", path))

    def write(self, path: Path, data: bytes) -> Task:
        path.parent.mkdir(parents=True, exist_ok=True)
        half = data[: len(data) // 2].rstrip(b"\n")
        with path.open("wb", buffering=0) as file:
            file.write(half)
            yield
            yield
            file.write(data[len(half) :])
