"""This module supplies what tModLoader adds to a bundle: saves, mods' names and configs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from tmlrun.games.tmodloader.formats.files import read_json, sha256_of
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.settings import real_save_dir
from tmlrun.games.tmodloader.language.steps.pictures import Shot
from tmlrun.games.tmodloader.values.launch_options import ExistingSave
from tmlrun.problems import TmlrunError, UsageError
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.project import resolve_named_file
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import PlannedCall
from tmlrun.runner.bundling import Bundling, Contribution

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
        return filter(Path.is_file, _files_named_by_steps(scenario, uses, simulated))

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
        players = (
            path for each in starts if not each.player_is_named for path in each.player_files
        )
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


def _files_named_by_steps(
    scenario: Scenario, uses: Sequence[PlannedCall], simulated: bool | None
) -> Iterator[Path]:
    """Yields the baselines and save files that the steps name, whether or not they exist."""
    for use in uses:
        if isinstance(use.instance, Shot) and use.instance.baseline:
            for kind in (False, True) if simulated is None else (simulated,):
                # The step itself will say what is wrong with it.
                with suppress(Invalid):
                    yield use.instance.baseline_path(scenario, use.file, simulated=kind)
        for choice in vars(use.instance).values() if use.instance else ():
            if isinstance(choice, ExistingSave) and choice.is_file:
                path = resolve_named_file(use.file, choice.name, use.project, choice.span)
                yield from (path, path.with_suffix(f".t{path.suffix[1:].lower()}"))


def _require_unchanged(path: Path, digest: str) -> None:
    """Raises UsageError unless this save file still has the SHA-256 that the run recorded."""
    if path.suffix.lower() not in _FOLDERS or not path.is_file() or sha256_of(path) != digest:
        raise UsageError(
            f"{path} is no longer as the run found it",
            "run the recipe again, not in place, and make the bundle before you play",
        )
