# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.systems import Host as Host  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.systems import WslHost as WslHost  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.systems import host_of as host_of  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.systems import new_marker as new_marker  # noqa  # fmt: skip  # MOVED

__all__ = ['Host', 'WslHost', 'host_of', 'new_marker']  # fmt: skip  # MOVED
