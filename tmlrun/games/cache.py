# ruff: noqa  # MOVED
from tmlrun.folders import cache_folder as cache_folder  # noqa  # fmt: skip  # MOVED

__all__ = ['cache_folder']  # fmt: skip  # MOVED
