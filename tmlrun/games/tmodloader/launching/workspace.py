"""The save directory of one scenario: what is put into it, and its snapshots."""

import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.formats.world_header import (
    WORLD_FORMAT,
    guessed_name,
    name_and_journey,
    require_readable_header,
)
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.cache import sha256_of
from tmlrun.games.tmodloader.host.configs import ConfigFiles, Configs
from tmlrun.games.tmodloader.host.install import Install, copy_mods
from tmlrun.games.tmodloader.launching.stock import Stock
from tmlrun.games.tmodloader.values.launch_options import ClientSettings, NewCharacter, NewWorld
from tmlrun.problems import RecipeError, TmlrunError, UsageError
from tmlrun.runner.recorder import Recorder
from tmlrun.saves.disk import explained
from tmlrun.saves.journal import NotPutBack
from tmlrun.saves.signals import uninterrupted
from tmlrun.saves.units import Unit


@dataclass(frozen=True)
class Save:
    """A world or character."""

    original: Path
    path: Path
    """Its place in the scenario's save directory."""
    name: str
    journey: bool = False
    made_from: NewWorld | NewCharacter | None = None
    """None for a file that the recipe or the settings name."""

    @property
    def is_world(self) -> bool:
        return self.path.suffix == ".wld"

    @property
    def unit(self) -> Unit:
        return (save_layout.world_unit if self.is_world else save_layout.character_unit)(self.path)

    @property
    def is_at_home(self) -> bool:
        return self.path.exists() and self.path.samefile(self.original)


class Workspace:
    """Nothing is written to its directory before `fill`."""

    def __init__(
        self, install: Install, save_dir: Path, stock: Stock, recorder: Recorder, *, in_place: bool
    ) -> None:
        self.save_dir = save_dir
        self.configs = ConfigFiles(save_dir)
        self.checksums: dict[str, str] = {}
        """Of each original's files, as the scenario found them."""
        self.own_configs: Configs = {}
        """What the running mods had besides the recipe's configs."""
        self._install = install
        self._stock = stock
        self.recorder = recorder
        self._in_place = in_place
        self._store = save_layout.open_store(save_dir, durable=in_place)
        self._prefix = f"run-{secrets.token_hex(4)}-"
        self._placed: set[Path] = set()
        self._labels: list[str] = []
        self._touched = False

    def world(self, source: Path | NewWorld, configs: Configs) -> Save:
        if isinstance(source, NewWorld):
            original = self._stock.world(source, configs)
            name, journey = source.new, source.difficulty == "journey"
        else:
            if not self._install.simulated:
                require_readable_header(source)
            original, (name, journey) = source, name_and_journey(source)
        path = self.save_dir / "Worlds" / f"{original.stem}.wld"
        return Save(original, path, name, journey, source if isinstance(source, NewWorld) else None)

    def character(self, source: Path | NewCharacter, world: Save) -> Save:
        if isinstance(source, NewCharacter):
            original = self._stock.character(source, world.original, journey=world.journey)
            name = source.new
        else:
            original, name = source, guessed_name(source)
        path = self.save_dir / "Players" / f"{original.stem}.plr"
        made_from = source if isinstance(source, NewCharacter) else None
        return Save(original, path, name, made_from=made_from)

    def added_by(self, saves: Sequence[Save]) -> list[Unit]:
        """What filling it with these would add. Nothing of the user's may be in the way."""
        added = [save for save in saves if not save.is_at_home]
        for save in added:
            if any((self.save_dir / path).exists() for path in save.unit.paths):
                raise UsageError(
                    f"{self.save_dir} already has files of a {save.unit.name}",
                    "name that one in the recipe, or give the recipe's another name",
                )
        return [save.unit for save in added]

    def fill(self, saves: Sequence[Save]) -> None:
        folders = ["Worlds", "Players"]
        if self._install.mod_under_test and not self._in_place:
            # Without this folder, tmodloader-mcp's responder stays off.
            folders.append(f"ModSources/{self._install.mod_under_test}")
        with explained(f"prepare {self.save_dir}"):
            for folder in folders:
                (self.save_dir / folder).mkdir(parents=True, exist_ok=True)
        for save in saves:
            self._copy(save)

    def place(self, save: Save) -> Save:
        """For a step, whose save `fill` may not have known of."""
        if self._in_place and save.original not in self._placed and not save.is_at_home:
            raise RecipeError(
                f"in place, the {save.unit.name} can't be added once the scenario has begun",
                "name it without a value that is computed during the run, or leave out --in-place",
            )
        self._copy(save)
        return save

    def before_start(self, mods: Sequence[Mod], configs: Configs, client: ClientSettings) -> None:
        self._touched = True
        # Each time, since the game takes a mod that fails to load off its list.
        copy_mods(mods, self.save_dir)
        self.configs.write({**self._install.base_configs, **configs})
        found = _configs_in(self.save_dir, mods)
        self.own_configs = {name: fields for name, fields in found if name not in configs}
        # A mod may log its password, and then fail to load.
        self.recorder.scrubber.learn([configs, self.own_configs])
        with explained(f"prepare {self.save_dir}"):
            preferences = json.dumps(_preferences(client, self._install.version), indent=2)
            (self.save_dir / "config.json").write_text(preferences, encoding="utf-8")

    def snapshot(self, label: str) -> None:
        # The first is what the end of the scenario goes back to, even if its label is used again.
        self._store.take(self._stored(len(self._labels)), save_layout.all_units(self.save_dir))
        self._touched = self._touched and bool(self._labels)
        self._labels.append(label)

    def restore(self, label: str | None) -> None:
        taken = [index for index, each in enumerate(self._labels) if label in (None, each)]
        if not taken:
            called = f' "{label}"' if label else ""
            raise RecipeError(f"no snapshot{called} has been taken", "see why its step didn't run")
        self._touched = True
        self._store.restore(self._stored(taken[-1]))
        self._touched = taken[-1] != 0

    def put_back(self) -> None:
        with uninterrupted():
            if self._labels and self._touched:
                try:
                    self._store.restore(self._stored(0))
                except TmlrunError as error:
                    raise NotPutBack.of(error.problems) from error
                self.recorder.note(f'restored the snapshot "{self._labels[0]}"')
            if self._in_place:
                self.drop_snapshots()

    def drop_snapshots(self) -> None:
        while self._labels:
            self._labels.pop()
            self._store.delete(self._stored(len(self._labels)))

    def state_of_saves(self) -> object:
        """Differs from an earlier one if a world or character has been written since."""
        folders = (self.save_dir / "Worlds", self.save_dir / "Players")
        state = {}
        for path in (path for folder in folders for path in folder.iterdir()):
            with suppress(FileNotFoundError):
                state[path] = (path.stat().st_mtime_ns, path.stat().st_size)
        return state

    def _stored(self, index: int) -> str:
        """A label that none of the user's own snapshots has."""
        return f"{self._prefix}{index}"

    def _copy(self, save: Save) -> None:
        for path in (save.original, save.original.with_suffix(f".t{save.path.suffix[1:]}")):
            if save.original not in self._placed and path.is_file():
                self.checksums[str(path)] = sha256_of(path)
        if save.original not in self._placed and not save.is_at_home:
            copy = save_layout.copy_world if save.is_world else save_layout.copy_character
            copy(save.original, self.save_dir)
        self._placed.add(save.original)


def _configs_in(save_dir: Path, mods: Sequence[Mod]) -> Iterator[tuple[str, dict[str, Any]]]:
    for mod in mods:
        for path in sorted(save_dir.glob(f"ModConfigs/{mod.name}_*.json")):
            config = path.stem.removeprefix(f"{mod.name}_")
            # The game, too, goes on without a config that it can't read.
            with suppress(OSError, ValueError):
                if config.isidentifier() and isinstance(
                    data := json.loads(path.read_bytes()), dict
                ):
                    yield f"{mod.name}/{config}", data


def _preferences(client: ClientSettings, version: str) -> dict[str, object]:
    """With these, the game shows no page that waits for a click before mods load."""
    width, height = client.window
    return {
        "Language": "en-US",
        "LastLaunchedVersion": WORLD_FORMAT,
        "LastLaunchedTModLoaderVersion": version,
        "LastPreviewFreezeNotificationSeen": ".".join(version.split(".")[:2]),
        "ShowNewUpdatedModsInfo": False,
        "Fullscreen": False,
        "WindowMaximized": False,
        "AutoPause": False,
        "DisplayWidth": width,
        "DisplayHeight": height,
        "UIScale": client.ui_scale,
        # Otherwise the game replaces UIScale with one that it picks for the display.
        "ResetDefaultUIScale": False,
        "Zoom": 1,
        "VolumeMusic": 0,
        "VolumeSound": 0,
        "VolumeAmbient": 0,
    }
