"""This module keeps worlds and characters on disk. It changes no file that it didn't write."""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from . import content
from .errors import NEEDS_GAME, Fatal
from .world import Character, Json, World

FORMAT = 1
MARK = b'{"simulated": "tmlrun"'

T = TypeVar("T")
Saved = TypeVar("Saved", World, Character)


def when_free(action: Callable[[], T]) -> T:
    """Does something to a file, and waits while Windows refuses it for another that has it open."""
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.002)
    return action()


def write_atomically(path: Path, data: bytes) -> None:
    aside = path.with_name(f".{os.getpid()}.tmp")
    aside.write_bytes(data)
    aside.replace(path)


def _read_simulated_save(path: Path) -> Json:
    """Returns the JSON of a save file, or fails if the simulator didn't write it."""
    data = path.read_bytes()
    if not data.startswith(MARK):
        raise Fatal(f"{NEEDS_GAME}{path} is not a simulated save")
    try:
        stored: Json = json.loads(data)
    except ValueError as error:
        raise Fatal(f"{path} is damaged: {error}") from None
    if stored.get("format") != FORMAT:
        raise Fatal(f"{path} has format {stored.get('format')}, not {FORMAT}; upgrade tmlrun")
    return stored


@dataclass
class SaveFolder(Generic[Saved]):
    """A `SaveFolder` is `Worlds/` or `Players/`, where each save is a pair of files."""

    folder: Path
    suffix: str
    load: Callable[[Json], Saved]
    dump: Callable[[Saved], Json]

    def path_for(self, name: str) -> Path:
        """Returns the file that a new world or character of this name is saved in."""
        stem = re.sub(r'[\x00-\x20<>:"/\\|?*.]', "_", name)
        return self.folder / f"{stem}.{self.suffix}"

    def paths_by_name(self) -> dict[str, Path]:
        paths = sorted(self.folder.glob(f"*.{self.suffix}"), reverse=True)
        return dict(sorted({self.read(path).name: path for path in paths}.items()))

    def read(self, path: Path) -> Saved:
        self._require_simulated(path)
        try:
            return self.load(_read_simulated_save(path)["state"])
        except (KeyError, TypeError, ValueError) as error:
            raise Fatal(f"{path} is damaged: {error!r}") from None

    def write(self, path: Path, saved: Saved) -> None:
        """Writes both files of a save, and keeps the earlier ones as `.bak`."""
        self._require_simulated(path)
        self.folder.mkdir(parents=True, exist_ok=True)
        header = {"simulated": "tmlrun", "format": FORMAT}
        # In the real game, the second file holds mods' data.
        for file, state in ((path, self.dump(saved)), (path.with_suffix(f".t{self.suffix}"), {})):
            if file.exists():
                write_atomically(Path(f"{file}.bak"), file.read_bytes())
            write_atomically(file, json.dumps(header | {"state": state}).encode())

    def _require_simulated(self, path: Path) -> None:
        """Fails unless the save is in this folder, and all its files are the simulator's."""
        if path.resolve().parent != self.folder.resolve() or path.suffix != f".{self.suffix}":
            raise Fatal(f"the simulator uses only .{self.suffix} files in {self.folder}: {path}")
        for file in path, path.with_suffix(f".t{self.suffix}"):
            for copy in filter(Path.exists, (file, Path(f"{file}.bak"))):
                _read_simulated_save(copy)


def dump_saved_world(world: World) -> Json:
    """Returns a world as it is saved, without any NPCs but the town's."""
    townsfolk = {slot: npc for slot, npc in world.npcs.items() if content.is_town_npc(npc.id)}
    return replace(world, npcs=townsfolk).dump()
