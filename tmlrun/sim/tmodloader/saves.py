"""Worlds and characters on disk. A file that the simulator didn't write is never changed."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Generic, TypeVar

from . import content
from .errors import NEEDS_GAME, Fatal
from .world import Character, Json, World

FORMAT = 1
MARK = b'{"simulated": "tmlrun"'

Saved = TypeVar("Saved", World, Character)


def write_whole(path: Path, data: bytes) -> None:
    aside = path.with_name(f".{os.getpid()}.tmp")
    aside.write_bytes(data)
    aside.replace(path)


def _read_own(path: Path) -> Json:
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


class Shelf(Generic[Saved]):
    """`Worlds/` or `Players/`, where each save is a pair of files."""

    def __init__(
        self,
        folder: Path,
        suffix: str,
        load: Callable[[Json], Saved],
        dump: Callable[[Saved], Json],
    ) -> None:
        self._folder, self._suffix = folder, suffix
        self._load: Callable[[Json], Saved] = load
        self._dump: Callable[[Saved], Json] = dump

    def path_for(self, name: str) -> Path:
        stem = re.sub(r'[\x00-\x20<>:"/\\|?*.]', "_", name)
        return self._folder / f"{stem}.{self._suffix}"

    def by_name(self) -> dict[str, Path]:
        paths = sorted(self._folder.glob(f"*.{self._suffix}"), reverse=True)
        return dict(sorted({self.read(path).name: path for path in paths}.items()))

    def read(self, path: Path) -> Saved:
        self._check(path)
        try:
            return self._load(_read_own(path)["state"])
        except (KeyError, TypeError, ValueError) as error:
            raise Fatal(f"{path} is damaged: {error!r}") from None

    def write(self, path: Path, saved: Saved) -> None:
        self._check(path)
        self._folder.mkdir(parents=True, exist_ok=True)
        header = {"simulated": "tmlrun", "format": FORMAT}
        for file, state in zip(self._pair(path), (self._dump(saved), {}), strict=True):
            if file.exists():
                write_whole(_backup(file), file.read_bytes())
            write_whole(file, json.dumps(header | {"state": state}).encode())

    def _pair(self, path: Path) -> tuple[Path, Path]:
        return path, path.with_suffix(f".t{self._suffix}")

    def _check(self, path: Path) -> None:
        if path.resolve().parent != self._folder.resolve() or path.suffix != f".{self._suffix}":
            raise Fatal(f"the simulator uses only .{self._suffix} files in {self._folder}: {path}")
        for file in self._pair(path):
            for copy in (file, _backup(file)):
                if copy.exists():
                    _read_own(copy)


def _backup(file: Path) -> Path:
    return file.with_name(f"{file.name}.bak")


def _dump_world(world: World) -> Json:
    townsfolk = {slot: npc for slot, npc in world.npcs.items() if content.is_town_npc(npc.id)}
    return replace(world, npcs=townsfolk).dump()


def worlds(save_dir: Path) -> Shelf[World]:
    return Shelf(save_dir / "Worlds", "wld", World.load, _dump_world)


def characters(save_dir: Path) -> Shelf[Character]:
    return Shelf(save_dir / "Players", "plr", lambda state: Character(**state), asdict)
