# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.game_folder import NO_ICU as NO_ICU  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.game_folder import icu_problem_in as icu_problem_in  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.game_folder import lacks_icu as lacks_icu  # noqa  # fmt: skip  # MOVED

__all__ = ['NO_ICU', 'icu_problem_in', 'lacks_icu']  # fmt: skip  # MOVED
