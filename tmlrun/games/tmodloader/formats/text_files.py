# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.formats.files import read_text as read_text  # noqa  # fmt: skip  # MOVED

__all__ = ['read_text']  # fmt: skip  # MOVED
