# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.launching.save_dir import recover as recover  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.launching.save_dir import reserve_save_dir as reserved  # noqa  # fmt: skip  # MOVED

__all__ = ["recover", "reserved"]  # MOVED
