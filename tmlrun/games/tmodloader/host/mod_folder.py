# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.mod_source import carries_responder as carries_responder  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.mod_source import may_carry_responder as may_carry_responder  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.mod_source import mod_name_in_code as name_in_code  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.mod_source import mod_name_in_folder as name_in_folder  # noqa  # fmt: skip  # MOVED

__all__ = ['carries_responder', 'may_carry_responder', 'name_in_code', 'name_in_folder']  # fmt: skip  # MOVED
