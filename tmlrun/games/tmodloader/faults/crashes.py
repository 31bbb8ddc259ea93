# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.faults.messages import describe_crash as crash  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.faults.messages import describe_stack_overflow as stack_overflow  # noqa  # fmt: skip  # MOVED

__all__ = ['crash', 'stack_overflow']  # fmt: skip  # MOVED
