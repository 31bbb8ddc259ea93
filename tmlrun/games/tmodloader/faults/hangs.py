# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.faults.detectors import HangDetector as Hangs  # noqa  # fmt: skip  # MOVED

__all__ = ["Hangs"]  # MOVED
