# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.inventory import ModLibrary as Library  # noqa  # fmt: skip  # MOVED

__all__ = ['Library']  # fmt: skip  # MOVED
