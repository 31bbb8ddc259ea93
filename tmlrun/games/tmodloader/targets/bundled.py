"""This module finds the mods and saves of a game that runs a bundle."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.formats.world_header import guess_display_name, read_name_and_journey
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.real_install import RealInstall
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.games.tmodloader.launching.save_sources import SaveFinder
from tmlrun.games.tmodloader.targets.bundling import Setup
from tmlrun.games.tmodloader.values.launch_options import (
    DEFAULT_CHARACTER,
    DEFAULT_WORLD,
    ExistingSave,
    NewCharacter,
    NewWorld,
)
from tmlrun.problems import UsageError
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.bundling import Carried


class BundledInstall(RealInstall):
    """It takes the bundle's version of a mod if there is a copy, and otherwise any version."""

    def __init__(self, settings: Settings, carried: Carried) -> None:
        super().__init__(settings)
        setup = Setup.read(carried.setup, "the bundle")
        self.base_configs = setup.configs
        self._unnamed_mods = [] if carried.simulated else setup.mods
        self._versions = carried.mods

    def _resolve(self, wanted: Sequence[ModRequirement]) -> list[Mod]:
        wanted = [*map(ModRequirement, self._unnamed_mods), *wanted]
        with suppress(UsageError):
            return super()._resolve([self._closest_to_bundled(each) for each in wanted])
        # The mod under test may by now need a later version of another.
        return super()._resolve([ModRequirement(each.name) for each in wanted])

    def _closest_to_bundled(self, need: ModRequirement) -> ModRequirement:
        """Narrows a requirement to the bundle's version, or loosens it if no copy would meet it."""
        copies = () if need.name in self._own else self._library.copies.get(need.name, ())
        fitting = [mod.version for mod in copies if need.accepts(mod.version)]
        if (version := self._versions.get(need.name)) in fitting:
            return ModRequirement(need.name, "==", version)
        return need if fitting else ModRequirement(need.name)


@dataclass(frozen=True)
class BundledSaveFinder(SaveFinder):
    """It prefers the bundle's saves, and never uses this machine's default world or character."""

    carried: Carried

    def world(self, choice: ExistingSave | NewWorld | None, file: Path) -> Path | NewWorld:
        packed = save_layout.worlds(self.carried.folder) if self._can_read_packed_saves else {}
        if choice is None:
            stem = Setup.read(self.carried.setup, "the bundle").world
            return packed.get(stem or "", DEFAULT_WORLD)
        if isinstance(choice, NewWorld):
            made = (
                path for path in packed.values() if read_name_and_journey(path)[0] == choice.new
            )
            return next(made, None) or super().world(choice, file)
        if packed and not choice.is_file:
            return save_layout.find_world(self.carried.folder, choice.name)
        return super().world(choice, file)

    def character(
        self, choice: ExistingSave | NewCharacter | None, file: Path
    ) -> Path | NewCharacter:
        packed = save_layout.characters(self.carried.folder) if self._can_read_packed_saves else {}
        if choice is None:
            stem = Setup.read(self.carried.setup, "the bundle").player
            return packed.get(stem or "", DEFAULT_CHARACTER)
        if isinstance(choice, NewCharacter):
            made = (path for path in packed.values() if guess_display_name(path) == choice.new)
            return next(made, choice)
        if packed and not choice.is_file:
            return save_layout.find_character(self.carried.folder, choice.name)
        return super().character(choice, file)

    @property
    def _can_read_packed_saves(self) -> bool:
        # Neither the game nor the simulator reads the other's saves.
        return self.carried.simulated == self.simulated
