"""The save directory of one scenario: what is put into it, and its snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.launcher import display_name
from tmlrun.games.tmodloader.host.stock import Stock
from tmlrun.games.tmodloader.save_choices import (
    DEFAULT_CHARACTER,
    DEFAULT_WORLD,
    NewCharacter,
    NewWorld,
    Saved,
)
from tmlrun.games.tmodloader.settings import Settings
from tmlrun.problems import RecipeError, UsageError
from tmlrun.recipe.files import file_beside
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder


@dataclass(frozen=True)
class Save:
    """A world or character in the scenario's save directory."""

    path: Path
    name: str
    journey: bool = False


@dataclass(frozen=True)
class Sources:
    """Finds the worlds and characters that a recipe names. They are only ever read."""

    settings: Settings
    project: Path
    simulated: bool

    def world(self, choice: Saved | NewWorld | None, file: Path) -> Path | NewWorld:
        if choice is None:
            configured = None if self.simulated else self.settings.world
            return Path(configured) if configured else DEFAULT_WORLD
        if isinstance(choice, NewWorld):
            return choice
        if choice.is_file:
            return file_beside(file, choice.name, self.project, choice.span)
        return save_layout.find_world(self._real_save_dir(choice), choice.name)

    def character(self, choice: Saved | NewCharacter | None, file: Path) -> Path | NewCharacter:
        if not isinstance(choice, Saved):
            return choice or DEFAULT_CHARACTER
        if choice.is_file:
            return file_beside(file, choice.name, self.project, choice.span)
        return save_layout.find_character(self._real_save_dir(choice), choice.name)

    def guest(self, choice: Saved | NewCharacter, file: Path) -> Path | NewCharacter:
        """The simulator can't read real characters, so for `join` it makes one of that name."""
        if self.simulated and isinstance(choice, Saved) and not choice.is_file:
            return choice.as_new_character()
        return self.character(choice, file)

    def _real_save_dir(self, choice: Saved) -> Path:
        if self.settings.save_dir is None:
            raise UsageError(
                f'there is no save directory to look for "{choice.name}" in',
                f"set TMODLOADER_SAVE_DIR, or write {{new: {choice.name}}} to have one made",
            )
        return self.settings.save_dir


class Workspace:
    def __init__(
        self, install: Install, save_dir: Path, wanted: Sequence[ModRequirement], recorder: Recorder
    ) -> None:
        self.save_dir = save_dir
        self._install = install
        self._recorder = recorder
        self._store = save_layout.open_store(save_dir, durable=False)
        self._placed: dict[Path, Path] = {}
        self._labels: list[str] = []
        self._touched = False
        for folder in ("Worlds", "Players", "Mods"):
            (save_dir / folder).mkdir(parents=True, exist_ok=True)
        self.use_mods(wanted)
        self._stock = Stock(install, wanted, self.mods, recorder)

    def use_mods(self, wanted: Sequence[ModRequirement]) -> None:
        self.wanted = wanted
        self.mods = self._install.provide_mods(self.save_dir, wanted, self._recorder)

    def before_start(self) -> None:
        self._touched = True
        # The game takes a mod that fails to load off its list.
        self.use_mods(self.wanted)

    def world(self, source: Path | NewWorld) -> Save:
        original = self._stock.world(source) if isinstance(source, NewWorld) else source
        if original not in self._placed:
            self._placed[original] = save_layout.copy_world(original, self.save_dir)
        path = self._placed[original]
        if isinstance(source, NewWorld):
            return Save(path, source.new, journey=source.difficulty == "journey")
        return Save(path, display_name(path))

    def character(self, source: Path | NewCharacter, world: Save) -> Save:
        if isinstance(source, NewCharacter):
            original = self._stock.character(source, world.path, journey=world.journey)
        else:
            original = source
        if original not in self._placed:
            self._placed[original] = save_layout.copy_character(original, self.save_dir)
        path = self._placed[original]
        return Save(path, source.new if isinstance(source, NewCharacter) else display_name(path))

    def snapshot(self, label: str) -> None:
        # The first is what the end of the scenario goes back to, even if its label is used again.
        self._store.take(str(len(self._labels)), save_layout.all_units(self.save_dir))
        self._touched = self._touched and bool(self._labels)
        self._labels.append(label)

    def restore(self, label: str | None) -> None:
        taken = [index for index, each in enumerate(self._labels) if label in (None, each)]
        if not taken:
            called = f' "{label}"' if label else ""
            raise RecipeError(f"no snapshot{called} has been taken", "see why its step didn't run")
        self._store.restore(str(taken[-1]))
        self._touched = taken[-1] != 0

    def put_back(self) -> None:
        if self._labels and self._touched:
            self._store.restore("0")
            self._recorder.note(f'restored the snapshot "{self._labels[0]}"')
