# ruff: noqa  # MOVED
from tmlrun.games.tmodloader.host.systems import Drives as Drives  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.systems import is_windows_path as is_of_windows  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.systems import local_path as local_path  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.systems import read_variable as variable  # noqa  # fmt: skip  # MOVED
from tmlrun.games.tmodloader.host.systems import wsl_drives as wsl_drives  # noqa  # fmt: skip  # MOVED

__all__ = ['Drives', 'is_of_windows', 'local_path', 'variable', 'wsl_drives']  # fmt: skip  # MOVED
