# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.locations import find_install as find_install  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.locations import may_search as may_search  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.locations import usual_save_dir as usual_save_dir  # noqa  # fmt: skip  # MOVED

__all__ = ['find_install', 'may_search', 'usual_save_dir']  # fmt: skip  # MOVED
