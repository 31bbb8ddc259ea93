"""This module fills the save directory of one scenario, and protects the user's real one."""

import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.slot import TEMPORARY_REQUEST_NAME
from tmlrun.games.tmodloader.formats.files import sha256_of
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.formats.world_header import WORLD_FORMAT
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.configs import ConfigFiles, Configs
from tmlrun.games.tmodloader.host.coverage import forget_calls
from tmlrun.games.tmodloader.host.install import COMPANION, Install
from tmlrun.games.tmodloader.host.save_layout import SaveKind
from tmlrun.games.tmodloader.values.launch_options import ClientSettings, NewCharacter, NewWorld
from tmlrun.interrupts import uninterrupted
from tmlrun.polling import retry_file_access
from tmlrun.problems import RecipeError, TmlrunError, UsageError
from tmlrun.runner.recorder import Recorder
from tmlrun.saves import journal
from tmlrun.saves.disk import explaining_os_errors
from tmlrun.saves.snapshots import Unit

_PROTOCOL_FILE_ROLES = ("commands", "capture", "diag", "shot", "hooks", "tmlrun", "coverage")


@dataclass(frozen=True)
class Save:
    """A `Save` is a world or a character that a scenario uses."""

    original: Path
    name: str
    kind: SaveKind
    made_from: NewWorld | NewCharacter | None = None
    """It is None for a file that the recipe or the settings name."""
    journey: bool = False

    @property
    def unit(self) -> Unit:
        """Returns the files that make up this save in a save directory. The first is the main."""
        return self.kind.unit(self.original)


class SaveDirectory:
    """A `SaveDirectory` is where one scenario's game keeps its saves, mods and configs."""

    def __init__(self, install: Install, real: Path | None, clean_up: ExitStack) -> None:
        self.install = install
        self.scratch = clean_up.enter_context(install.host.temporary_folder())
        self.path = real or self.scratch / "saves"
        self.mods: Sequence[Mod] = ()
        self.configs = ConfigFiles(self.path)
        self.own_configs: Configs = {}
        """These are the configs that the running mods had besides the recipe's."""
        self.checksums: dict[str, str] = {}
        """It has the SHA-256 of each original save file, as the scenario found it."""
        self._in_place = real is not None
        self._clean_up = clean_up
        self._store = save_layout.open_store(self.path, durable=self._in_place)
        # The user's own snapshots are in the same store, so ours get labels that theirs don't have.
        self._prefix = f"run-{secrets.token_hex(4)}-"
        self._placed: set[Path] = set()
        self._labels: list[str] = []
        self._differs_from_first_snapshot = False

    def fill(self, saves: Sequence[Save]) -> None:
        """Copies the saves in. In place, it first backs up everything under a journal."""
        folders = ["Worlds", "Players"]
        if self._in_place:
            self._start_journal([save.unit for save in saves if not self._is_users_own(save)])
        elif self.install.mod_under_test:
            # Without this folder, tmodloader-mcp's responder stays off.
            folders.append(f"ModSources/{self.install.mod_under_test}")
        with explaining_os_errors(f"prepare {self.path}"):
            for folder in folders:
                (self.path / folder).mkdir(parents=True, exist_ok=True)
            forget_calls(self.path)
        for save in saves:
            self._copy_once(save)

    def place(self, save: Save) -> Path:
        """Returns a save's file in this directory, and copies it in if `fill` didn't."""
        if self._in_place and save.original not in self._placed and not self._is_users_own(save):
            raise RecipeError(
                f"in place, the {save.unit.name} can't be added once the scenario has begun",
                "name it without a value that is computed during the run, or leave out --in-place",
            )
        self._copy_once(save)
        return self.path / save.unit.paths[0]

    def enable_mods(self, mods: Sequence[Mod]) -> None:
        """Copies these mods in, and makes them the only ones that the game loads."""
        save_layout.copy_mods(mods, self.path)
        self.mods = mods

    def prepare(
        self, mods: Sequence[Mod], configs: Configs, client: ClientSettings, recorder: Recorder
    ) -> None:
        """Writes the mods, their configs and the game's preferences for the next start."""
        self._differs_from_first_snapshot = True
        # This is needed each time, since the game takes a mod that fails to load off its list.
        self.enable_mods(mods)
        self.configs.write({**self.install.base_configs, **configs})
        found = _read_configs(self.path, mods)
        self.own_configs = {name: fields for name, fields in found if name not in configs}
        # A mod may log its password, and then fail to load.
        recorder.scrubber.learn([configs, self.own_configs])
        with explaining_os_errors(f"prepare {self.path}"):
            preferences = json.dumps(_game_preferences(client, self.install.version), indent=2)
            (self.path / "config.json").write_text(preferences, encoding="utf-8")

    def move_to(self, scratch: Path) -> None:
        """Goes on in another throw-away directory with the same files, and takes the snapshots."""
        assert not self._in_place
        snapshots = self._store.store_dir
        self.scratch, self.path = scratch, scratch / self.path.name
        self.configs.folder = self.path / self.configs.folder.name
        self._store = save_layout.open_store(self.path, durable=False)
        if snapshots.exists():
            with explaining_os_errors(f"prepare {self.path}"):
                retry_file_access(lambda: snapshots.rename(self._store.store_dir))

    def also_clean_up(self, clean_up: Callable[[], None]) -> None:
        """Has this called when the directory is removed."""
        self._clean_up.callback(clean_up)

    def snapshot(self, label: str) -> None:
        """Takes a snapshot of the worlds, characters and mod settings."""
        # They are stored by number: the scenario ends at the first, even if its label is reused.
        self._store.take(f"{self._prefix}{len(self._labels)}", save_layout.all_units(self.path))
        if not self._labels:
            self._differs_from_first_snapshot = False
        self._labels.append(label)

    def restore(self, label: str | None) -> None:
        """Restores the latest snapshot with that label, or the latest of all."""
        taken = [index for index, each in enumerate(self._labels) if label in (None, each)]
        if not taken:
            called = f' "{label}"' if label else ""
            raise RecipeError(f"no snapshot{called} has been taken", "see why its step didn't run")
        # It is set first, since the restore may fail halfway.
        self._differs_from_first_snapshot = True
        self._store.restore(f"{self._prefix}{taken[-1]}")
        self._differs_from_first_snapshot = taken[-1] != 0

    def restore_first_snapshot(self, recorder: Recorder) -> None:
        """Restores the scenario's first snapshot, if it took one and has moved on since."""
        with uninterrupted():
            if self._labels and self._differs_from_first_snapshot:
                try:
                    self._store.restore(f"{self._prefix}0")
                except TmlrunError as error:
                    raise journal.RestoreFailed.of(error.problems) from error
                recorder.note(f'restored the snapshot "{self._labels[0]}"')
            if self._in_place:
                self.drop_snapshots()

    def drop_snapshots(self) -> None:
        while self._labels:
            self._labels.pop()
            self._store.delete(f"{self._prefix}{len(self._labels)}")

    def state_of_files(self) -> dict[str, object]:
        """Returns the time and size of each file and folder that the game or a mod could write."""
        mods = filter(None, (COMPANION, self.install.mod, self.install.mod_under_test))
        roles = (f"{mod.lower()}-{role}" for mod in mods for role in _PROTOCOL_FILE_ROLES)
        ours = (".tmlrun-", *roles)
        state: dict[str, object] = {}
        folders = [""]
        # It is called after each scenario of a reused game, so it makes no Path for each file.
        for folder in folders:
            for entry in os.scandir(self.path / folder):
                name = folder + entry.name
                if name.startswith(ours):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    state[name] = None
                    folders.append(f"{name}/")
                    continue
                with suppress(FileNotFoundError):
                    state[name] = (entry.stat().st_mtime_ns, entry.stat().st_size)
        return state

    def _is_users_own(self, save: Save) -> bool:
        """Tells whether the save's original file is itself in this directory."""
        path = self.path / save.unit.paths[0]
        return path.exists() and path.samefile(save.original)

    def _start_journal(self, added: Sequence[Unit]) -> None:
        """Backs up the user's directory, and has `added` and all settings put back at the end."""
        for unit in added:
            if any((self.path / path).exists() for path in unit.paths):
                raise UsageError(
                    f"{self.path} already has files of a {unit.name}",
                    "name that one in the recipe, or give the recipe's another name",
                )
        # Building can take minutes, in which the user may have started the game.
        save_layout.require_no_live_game(self.path)
        put_back = [*added, *save_layout.settings_units(), save_layout.PREFERENCES]
        put_back += (
            Unit(f"mod {name}", (f"Mods/{name}.tmod",)) for name in self.install.mods_to_copy()
        )
        units = save_layout.all_units(self.path)
        self._clean_up.enter_context(journal.journalled_run(self._store, units, put_back=put_back))
        self._clean_up.callback(remove_protocol_files, self.path, self.install.mod_under_test)

    def _copy_once(self, save: Save) -> None:
        """Copies a save in and notes its checksums, unless that has been done."""
        if save.original in self._placed:
            return
        for path in (save.original, save.original.with_suffix(save.kind.mods_suffix)):
            # A world that `enter` has made is no input of the scenario.
            if path.is_file() and not path.is_relative_to(self.scratch):
                self.checksums[str(path)] = sha256_of(path)
        if not self._is_users_own(save):
            save.kind.copy(save.original, self.path)
        self._placed.add(save.original)


@contextmanager
def open_save_dir(install: Install, real: Path | None = None) -> Iterator[SaveDirectory]:
    """Yields a throw-away save directory, or with `real` the user's own, which it locks."""
    with ExitStack() as clean_up:
        if real:
            store = save_layout.open_store(real)
            clean_up.enter_context(journal.lock_directory(real, store.store_dir))
            journal.require_recovered(store)
            save_layout.require_no_live_game(real)
        yield SaveDirectory(install, real, clean_up)


def remove_protocol_files(save_dir: Path, mod_under_test: str | None) -> None:
    """Deletes the requests, replies and heartbeats that a run left in the user's directory."""
    # A heartbeat without a pid would pass for a live game, and keep the next scenario out.
    patterns = [f"{COMPANION.lower()}-{role}*" for role in _PROTOCOL_FILE_ROLES]
    patterns.append(TEMPORARY_REQUEST_NAME)
    if mod_under_test:
        own = mod_under_test.lower()
        patterns += [f"{own}-hooks*.txt", f"{own}-tmlrun-*.lock"]
    for pattern in patterns:
        for path in save_dir.glob(pattern):
            with suppress(OSError):
                path.unlink()


def _read_configs(save_dir: Path, mods: Iterable[Mod]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields the name and fields of each config file that these mods have in the directory."""
    for mod in mods:
        for path in sorted(save_dir.glob(f"ModConfigs/{mod.name}_*.json")):
            config = path.stem.removeprefix(f"{mod.name}_")
            # The game, too, goes on without a config that it can't read.
            with suppress(OSError, ValueError):
                fields = json.loads(path.read_bytes()) if config.isidentifier() else None
                if isinstance(fields, dict):
                    yield f"{mod.name}/{config}", fields


def _game_preferences(client: ClientSettings, version: str) -> dict[str, object]:
    """Returns a config.json with which the game shows no page that waits for a click."""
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
