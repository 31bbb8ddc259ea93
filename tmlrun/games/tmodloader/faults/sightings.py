# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.faults.errors import GAME_LOGGERS as GAMES_LOGGERS  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.faults.errors import error_in_record as sighting_in  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.faults.errors import error_in_row as sighting_of  # noqa  # fmt: skip  # MOVED

__all__ = ['GAMES_LOGGERS', 'sighting_in', 'sighting_of']  # fmt: skip  # MOVED
