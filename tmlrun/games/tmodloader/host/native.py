# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.game_folder import HOW_TO_GET_A_GAME as BOTH_WAYS  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.game_folder import GameFolder as NativeGame  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.game_folder import configured_game as configured_game  # noqa  # fmt: skip  # MOVED

__all__ = ['BOTH_WAYS', 'NativeGame', 'configured_game']  # fmt: skip  # MOVED
