"""FFXIV, as the runner sees it."""

from collections.abc import Iterable
from pathlib import Path

from tmlrun.games.dalamud import reads, steps
from tmlrun.games.dalamud.settings import Settings
from tmlrun.recipe.step import Language, Read, Step, words_in
from tmlrun.runner.config import find_config
from tmlrun.runner.game import Finding, Game, GameOptions, Target
from tmlrun.runner.steps import COMMON_STEPS


class Dalamud(Game):
    language = Language(
        game="dalamud",
        steps=COMMON_STEPS | words_in(Step, steps),
        reads=words_in(Read, reads),
    )
    settings = Settings

    def target(self, options: GameOptions, *, may_simulate: bool) -> Target:
        from tmlrun.games.dalamud.targets import choose_target

        return choose_target(options, may_simulate=may_simulate)

    def diagnose(self, *, live: bool) -> Iterable[Finding]:
        from tmlrun.games.dalamud.doctor import diagnose

        return diagnose()

    def source_folders(self) -> list[Path]:
        source = find_config().table(Settings).source
        return [source] if source else []
