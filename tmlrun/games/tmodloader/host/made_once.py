# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.cache import forget_failures as forget_failures  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.cache import cache_entry as made_once  # noqa  # fmt: skip  # MOVED

__all__ = ['forget_failures', 'made_once']  # fmt: skip  # MOVED
