# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.faults.messages import describe_side as the_side  # noqa  # fmt: skip  # MOVED

__all__ = ['the_side']  # fmt: skip  # MOVED
