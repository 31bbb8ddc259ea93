# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.systems import Windows as Windows  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.systems import find_windows as find_windows  # noqa  # fmt: skip  # MOVED

__all__ = ['Windows', 'find_windows']  # fmt: skip  # MOVED
