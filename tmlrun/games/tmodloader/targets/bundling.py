"""This module puts tModLoader's saves, mods' names and configs in a bundle, and uses them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from tmlrun.games.tmodloader.formats.files import read_json, sha256_of
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.formats.world_header import guess_display_name, read_name_and_journey
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.install import COMPANION, RealInstall
from tmlrun.games.tmodloader.host.settings import Settings, real_save_dir
from tmlrun.games.tmodloader.language.steps.pictures import Shot
from tmlrun.games.tmodloader.launching.real_saves import SaveFinder
from tmlrun.games.tmodloader.values import launch_options
from tmlrun.problems import TmlrunError, UsageError
from tmlrun.recipe.header import ModRequirement
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.project import resolve_named_file
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import PlannedCall
from tmlrun.runner.game import Bundling, Carried, Contribution

_FOLDERS = {".wld": "Worlds", ".twld": "Worlds", ".plr": "Players", ".tplr": "Players"}


def _require_short_parts(name: str) -> str:
    # As counted repeats in the pattern, this would cost every run tens of milliseconds.
    if max(map(len, name.split("/"))) > 100:
        raise ValueError("a mod's or a config's name has at most 100 characters")
    return name


ConfigName = Annotated[str, Field(pattern=r"^\w[\w.-]*/\w+$"), AfterValidator(_require_short_parts)]


class _StoredModel(BaseModel):
    @classmethod
    def read(cls, data: Mapping[str, Any], whose: str) -> Self:
        """Validates stored data, and raises UsageError if it is damaged."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            field = error.errors()[0]["loc"][0]
            raise UsageError(f"{whose} is damaged: its `{field}` can't be read") from None


class Setup(_StoredModel):
    """A set-up is what the run took from the machine and not from its recipe."""

    mods: list[str] = []
    """These mods loaded though the recipe doesn't name them."""
    configs: dict[ConfigName, dict[str, Any]] = {}
    world: str | None = None
    player: str | None = None
    """`world` and `player` are the stems of the packed saves for a `launch` that names none."""


class _LaunchFacts(_StoredModel):
    how: str = ""
    mods: list[dict[str, Any]] | None = None
    mod_under_test: str | None = None
    own_configs: dict[ConfigName, dict[str, Any]] = {}
    world_file: Path | None = None
    world_is_named: bool = True
    player_files: list[Path] = []
    player_is_named: bool = True
    save_files: dict[Path, str] = {}


class TmlBundling(Bundling):
    suffixes = frozenset(_FOLDERS)
    own_mods = frozenset({COMPANION, "ModLoader"})

    def named_files(
        self, scenario: Scenario, uses: Sequence[PlannedCall], *, simulated: bool | None
    ) -> Iterator[Path]:
        paths: list[Path] = []
        for use in uses:
            if isinstance(use.instance, Shot) and use.instance.baseline:
                for kind in (False, True) if simulated is None else (simulated,):
                    # The step itself will say what is wrong with it.
                    with suppress(Invalid):
                        paths.append(use.instance.baseline_path(scenario, use.file, simulated=kind))
            for save in launch_options.named_save_files(use):
                path = resolve_named_file(use.file, save.name, use.project, save.span)
                paths += [path, path.with_suffix(f".t{path.suffix[1:].lower()}")]
        return filter(Path.is_file, paths)

    def own_settings(self) -> Iterator[Any]:
        # A run's results don't hold the configs' secrets, but its recipe and logs may.
        with suppress(TmlrunError, OSError):
            for path in sorted(real_save_dir(None).glob("ModConfigs/*.json")):
                with suppress(ValueError):
                    yield read_json(path)

    def contribution(
        self, launches: Sequence[Mapping[str, Any]], named: Collection[Path], *, saves: bool
    ) -> Contribution:
        starts = [_LaunchFacts.read(facts, "the run") for facts in launches]
        used = {path: digest for each in starts[::-1] for path, digest in each.save_files.items()}
        if saves and not used:
            advice = "leave out --saves; it needs a run that launched the game"
            raise UsageError("this run has no saves on record", advice)
        files = {}
        for path, digest in used.items():
            if saves or path in named:
                _require_unchanged(path, digest)
            if saves and path not in named:
                files[f"{_FOLDERS[path.suffix.lower()]}/{path.stem}{path.suffix.lower()}"] = path
        first = starts[0] if starts else _LaunchFacts()
        attached = first.how == "attached"
        unnamed = [mod["name"] for mod in first.mods or ()] if attached else [first.mod_under_test]
        worlds = (each.world_file for each in starts if not each.world_is_named)
        players = (plr for each in starts if not each.player_is_named for plr in each.player_files)
        setup = Setup(
            mods=[name for name in unnamed if name and name not in self.own_mods],
            configs=first.own_configs,
            world=next((path.stem for path in worlds if path and saves), None),
            player=next((path.stem for path in players if saves), None),
        )
        notes = []
        if attached:
            notes.append("the run was attached, so its world, character and configs are not known")
        elif not saves and used.keys() - named:
            notes.append("the world and characters are not packed; if the bug needs them: --saves")
        return Contribution(setup.model_dump(), files, notes)


def _require_unchanged(path: Path, digest: str) -> None:
    """Raises UsageError unless this save file still has the SHA-256 that the run recorded."""
    if path.suffix.lower() not in _FOLDERS or not path.is_file() or sha256_of(path) != digest:
        advice = "run the recipe again, not in place, and make the bundle before you play"
        raise UsageError(f"{path} is no longer as the run found it", advice)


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
        copies = () if need.name in self._places else self._library.copies.get(need.name, ())
        fitting = [mod.version for mod in copies if need.accepts(mod.version)]
        if (version := self._versions.get(need.name)) in fitting:
            return ModRequirement(need.name, "==", version)
        return need if fitting else ModRequirement(need.name)


@dataclass(frozen=True)
class BundledSaveFinder(SaveFinder):
    """It prefers the bundle's saves, and never uses this machine's default world or character."""

    carried: Carried

    def world(
        self, choice: launch_options.ExistingSave | launch_options.NewWorld | None, file: Path
    ) -> Path | launch_options.NewWorld:
        if self.world_seed is not None:
            return super().world(choice, file)
        packed = save_layout.worlds(self.carried.folder) if self._can_read_packed_saves else {}
        if choice is None:
            stem = Setup.read(self.carried.setup, "the bundle").world
            return packed.get(stem or "", launch_options.DEFAULT_WORLD)
        if isinstance(choice, launch_options.NewWorld):
            names = [choice.new]
            # In a bundle of format 1, `world: blank` may name a saved world.
            if choice is launch_options.BLANK_WORLD:
                names.append(launch_options.BLANK)
            made = (wld for wld in packed.values() if read_name_and_journey(wld)[0] in names)
            return next(made, None) or super().world(choice, file)
        if packed and not choice.is_file:
            return save_layout.find_world(self.carried.folder, choice.name)
        return super().world(choice, file)

    def character(
        self, choice: launch_options.ExistingSave | launch_options.NewCharacter | None, file: Path
    ) -> Path | launch_options.NewCharacter:
        packed = save_layout.characters(self.carried.folder) if self._can_read_packed_saves else {}
        if choice is None:
            stem = Setup.read(self.carried.setup, "the bundle").player
            return packed.get(stem or "", launch_options.DEFAULT_CHARACTER)
        if isinstance(choice, launch_options.NewCharacter):
            made = (path for path in packed.values() if guess_display_name(path) == choice.new)
            return next(made, choice)
        if packed and not choice.is_file:
            return save_layout.find_character(self.carried.folder, choice.name)
        return super().character(choice, file)

    @property
    def _can_read_packed_saves(self) -> bool:
        # Neither the game nor the simulator reads the other's saves.
        return self.carried.simulated == self.simulated
