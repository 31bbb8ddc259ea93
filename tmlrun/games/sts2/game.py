"""Slay the Spire 2, as the runner sees it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from tmlrun.games.bridges.client import is_listening
from tmlrun.games.sts2 import lifecycle, reads, steps
from tmlrun.games.sts2.prepared import prepared_save
from tmlrun.games.sts2.settings import Settings, save_folder
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Language, Read, Step, Use, words_in
from tmlrun.runner.bundling import Bundling
from tmlrun.runner.config import find_config
from tmlrun.runner.game import Finding, Game, GameOptions, Target
from tmlrun.runner.steps import COMMON_STEPS
from tmlrun.saves.store import SnapshotStore


class _PreparedSaves(Bundling):
    suffixes = frozenset({".save", ".backup", ".run", ".json"})

    def named_files(
        self, scenario: Scenario, uses: Sequence[Use], *, simulated: bool | None
    ) -> Iterator[Path]:
        for use in uses:
            if isinstance(use.word, lifecycle.Launch) and use.word.save:
                yield from prepared_save(use.file, use.word.save, use.project).files


class Sts2(Game):
    language = Language(
        game="sts2",
        steps=COMMON_STEPS | words_in(Step, lifecycle, steps),
        reads=words_in(Read, reads),
        review=lifecycle.review,
    )
    settings = Settings

    def bundling(self) -> Bundling:
        return _PreparedSaves()

    def target(self, options: GameOptions, *, may_simulate: bool) -> Target:
        from tmlrun.games.sts2.targets import choose_target

        return choose_target(options, may_simulate=may_simulate)

    def diagnose(self, *, live: bool) -> Iterable[Finding]:
        from tmlrun.games.sts2.doctor import diagnose

        return diagnose()

    def held_saves(self) -> AbstractContextManager[SnapshotStore]:
        from tmlrun.games.sts2.saves import Backups

        config = find_config()
        port = config.table(Settings).port
        return Backups(save_folder(config), lambda: is_listening(port)).held()

    def source_folders(self) -> list[Path]:
        source = find_config().table(Settings).source
        return [source] if source else []
