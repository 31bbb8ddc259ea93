"""Finds the worlds and characters that a recipe names."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.games.tmodloader.host.spelling import local_path
from tmlrun.games.tmodloader.values.save_choices import (
    DEFAULT_CHARACTER,
    DEFAULT_WORLD,
    NewCharacter,
    NewWorld,
    Saved,
)
from tmlrun.problems import UsageError
from tmlrun.recipe.files import file_beside


@dataclass(frozen=True)
class Sources:
    settings: Settings
    project: Path
    simulated: bool

    def world(self, choice: Saved | NewWorld | None, file: Path) -> Path | NewWorld:
        if choice is None:
            configured = None if self.simulated else self.settings.world
            return self._configured("world", configured) if configured else DEFAULT_WORLD
        if isinstance(choice, NewWorld):
            return choice
        if choice.is_file:
            return file_beside(file, choice.name, self.project, choice.span)
        return save_layout.find_world(self._real_save_dir(choice), choice.name)

    def character(self, choice: Saved | NewCharacter | None, file: Path) -> Path | NewCharacter:
        if choice is None and self.settings.player and not self.simulated:
            return self._configured("player", self.settings.player)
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

    def _configured(self, key: str, written: str) -> Path:
        suffix, find, saved = {
            "world": (".wld", save_layout.find_world, save_layout.worlds),
            "player": (".plr", save_layout.find_character, save_layout.characters),
        }[key]
        save_dir = self.settings.save_dir
        advice = f"give a saved one's name or a {suffix} file, or unset it to have one made"
        if written.lower().endswith(suffix):
            try:
                if (path := local_path(written, Path.cwd())).is_file():
                    return path
            except ValueError as error:
                advice = str(error)
        elif save_dir:
            with suppress(UsageError):
                return find(save_dir, written)
        others = [f"there is {path}" for path in saved(save_dir).values()] if save_dir else []
        raise UsageError(
            f"{self.settings.origins[key]} is {written}, and there is no such {key}",
            advice,
            details=others or [f"{save_dir} has none"],
        )

    def _real_save_dir(self, choice: Saved) -> Path:
        if self.settings.save_dir is None:
            raise UsageError(
                f'there is no save directory to look for "{choice.name}" in',
                f"set TMODLOADER_SAVE_DIR, or write {{new: {choice.name}}} to have one made",
            )
        return self.settings.save_dir
