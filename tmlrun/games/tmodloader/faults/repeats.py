# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.faults.detectors import RepeatDetector as Repeats  # noqa  # fmt: skip  # MOVED

__all__ = ["Repeats"]  # MOVED
