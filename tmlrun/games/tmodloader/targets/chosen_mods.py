"""This module chooses the mods that a scenario's game loads, and which of them are tested."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.values.launch_options import LaunchOptions
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder


@dataclass
class ChosenMods:
    """These are the mods of a scenario's next start."""

    install: Install
    only: frozenset[str] | None
    """It is `only_mods` of `GameOptions`."""
    wanted: Sequence[ModRequirement]
    built: Sequence[Mod] = ()
    _left_out: set[str] = field(default_factory=set)

    @property
    def tested(self) -> set[str]:
        """Returns the name of the mod under test, or without one those of the wanted mods."""
        if under_test := self.install.mod_under_test:
            return {under_test}
        names = {mod.name for mod in self.wanted}
        return names if self.only is None else names & self.only

    def build(self, recorder: Recorder) -> None:
        # All are resolved first, so that those which stay have the same versions in every trial.
        self.built = mods = self.install.mods_for(self.wanted, recorder)
        if self.only is not None:
            always = filter(None, (self.install.mod, self.install.mod_under_test))
            self.built = _with_needs({*always, *self.only}, mods)
            self._left_out = {mod.name for mod in mods if mod not in self.built}

    def without_unused_configs(self, options: LaunchOptions) -> LaunchOptions:
        """Returns a launch's options without the configs of the mods that `only` leaves out."""
        configs = options.configs.items()
        kept = {name: each for name, each in configs if name.split("/")[0] not in self._left_out}
        return options.model_copy(update={"configs": kept}) if self._left_out else options


def _with_needs(names: set[str], mods: Sequence[Mod]) -> list[Mod]:
    """Returns those of the mods that have these names, and those that they need."""
    chosen = [mod for mod in mods if mod.name in names]
    needed = {need.name for mod in chosen for need in mod.needs}
    return chosen if needed <= names else _with_needs(names | needed, mods)
