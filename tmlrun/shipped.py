# ruff: noqa  # MOVED
from tmlrun.folders import shipped_folder as shipped  # noqa  # fmt: skip  # MOVED

__all__ = ['shipped']  # fmt: skip  # MOVED
