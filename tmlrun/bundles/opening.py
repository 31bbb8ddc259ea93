"""Opens a bundle in a throw-away folder, ready to run."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tmlrun.bundles.archive import checked_archive
from tmlrun.bundles.manifest import GAME, RECIPE, Manifest, damaged
from tmlrun.problems import SetupError, UsageError
from tmlrun.processes.scratch import scratch_folder
from tmlrun.recipe.loader import load
from tmlrun.recipe.nodes import Invalid, typed
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.bundling import Carried
from tmlrun.runner.registry import find_game, find_language


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    cases: list[Scenario]
    """All of its recipe's."""
    case: Scenario | None
    overrides: Mapping[str, Any]
    carried: Carried

    def is_about(self, scenario: Scenario) -> bool:
        return self.case is None or scenario is self.case


@contextmanager
def opened_bundle(path: Path, overrides: Mapping[str, Any]) -> Iterator[Bundle]:
    with ExitStack() as clean_up:
        with checked_archive(path, path, _suffixes) as archive:
            manifest, folder = archive.manifest, clean_up.enter_context(scratch_folder())
            try:
                archive.unpack(folder)
                # Marks the project, so that the recipe can name no file outside it.
                (folder / RECIPE / "tmlrun.toml").touch()
            except OSError as error:
                message = f"{path} can't be unpacked in {folder}: {error.strerror}"
                raise SetupError(message, "check the disk and its permissions") from error
        yield _loaded(path, manifest, folder, overrides)


def _loaded(path: Path, manifest: Manifest, folder: Path, overrides: Mapping[str, Any]) -> Bundle:
    def cases_with(values: Mapping[str, Any]) -> list[Scenario]:
        loaded = load([folder / RECIPE / manifest.recipe], find_language, values)
        if loaded.problems:
            raise UsageError.of(loaded.problems)
        return [each.allowing(manifest.allow_log_errors) for each in loaded.scenarios]

    spelled = {name: typed(text) for name, text in manifest.spellings.items()}
    packed = {k: spelled[k] if spelled.get(k, ()) == v else v for k, v in manifest.vars.items()}
    cases = cases_with(packed)
    if cases[0].language.game != manifest.game or manifest.case not in (None, *range(len(cases))):
        raise damaged(path, "its recipe is not the one that it describes")
    case = None if manifest.case is None else cases[manifest.case]
    values = {**packed, **overrides}
    if overrides:
        # The other lists of its matrix keep the bundle's values.
        kept = case.variables.items() if case else ()
        values = {k: v for k, v in kept if any(each.variables[k] != v for each in cases)} | values
        cases, case = cases_with(values), None
    ran = manifest.outcome
    mods = {mod.name: mod.version for mod in ran.mods} if ran else {}
    carried = Carried(manifest.setup, folder / GAME, mods, simulated=bool(ran and ran.on_simulator))
    return Bundle(manifest, cases, case, values, carried)


def _suffixes(game: str) -> frozenset[str]:
    try:
        return find_game(game).bundling().suffixes
    except Invalid:
        message = f"the bundle is for {game[:80]!r}, a game that this tmlrun doesn't know"
        raise UsageError(message, "upgrade tmlrun") from None
