"""Paths as users write them: in variables, and as Windows or WSL spells them."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from tmlrun.problems import SetupError

_OF_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_USUAL_ROOT = PurePosixPath("/mnt")
_WSL_SHARES = ("wsl$", "wsl.localhost")


@dataclass(frozen=True)
class Drives:
    """Windows' drives as WSL sees them: `C:\\Games` is `<root>/c/Games`."""

    root: PurePosixPath = _USUAL_ROOT
    distribution: str = ""

    def to_windows(self, path: PurePath) -> str | None:
        """None if it is on no drive."""
        posix = PurePosixPath(path.as_posix())
        parts = posix.relative_to(self.root).parts if posix.is_relative_to(self.root) else ()
        if not (parts and re.fullmatch("[a-z]", parts[0])):
            return None
        return f"{parts[0].upper()}:\\" + "\\".join(parts[1:])

    def to_linux(self, spelled: str) -> PurePosixPath | None:
        """None if it is on another machine or in another distribution."""
        path = PureWindowsPath(spelled)
        if re.fullmatch("[A-Za-z]:", path.drive) and path.root:
            return self.root.joinpath(path.drive[0].lower(), *path.parts[1:])
        if path.drive.lower() in (rf"\\{each}\{self.distribution.lower()}" for each in _WSL_SHARES):
            return PurePosixPath("/", *path.parts[1:])
        return None


@cache
def wsl_drives() -> Drives | None:
    """None outside WSL."""
    distribution, program = os.environ.get("WSL_DISTRO_NAME"), shutil.which("wslpath")
    if not (distribution and program):
        return None
    try:
        drive = subprocess.check_output([program, "-u", "C:\\"], timeout=30)
    except (OSError, subprocess.SubprocessError) as error:
        message = f"wslpath can't tell where Windows' drives are: {error}"
        raise SetupError(message, "switch on `automount` in /etc/wsl.conf") from error
    return Drives(PurePosixPath(os.fsdecode(drive).rstrip("\n")).parent, distribution)


def is_of_windows(spelled: str) -> bool:
    return _OF_WINDOWS.match(spelled) is not None


def local_path(spelled: str, base: Path) -> Path:
    """Takes either spelling. Raises ValueError, saying which is wanted, for one out of reach."""
    if sys.platform == "win32":
        spelled = Drives().to_windows(PurePosixPath(spelled)) or spelled
    elif is_of_windows(spelled):
        drives = wsl_drives()
        if not (path := drives and drives.to_linux(spelled)):
            example = "/mnt/c/Games or C:\\Games" if drives else f"{Path.home()}/Games"
            raise ValueError(f"write it as this system spells it, like {example}")
        spelled = str(path)
    elif not (base / spelled).exists():
        # A project's relative paths are shared with people on Windows.
        spelled = spelled.replace("\\", "/")
    return base / os.path.expanduser(spelled)  # noqa: PTH111 (Path's raises for an unknown user)


def variable(name: str) -> str | None:
    # `set NAME="…"` keeps the quotes in Windows' cmd, and "Copy as path" adds them.
    value = re.sub(r'^"([^"]*)"$', r"\1", os.environ.get(name, "").strip())
    # Editors' launch configurations pass `${VAR}` through when VAR is not set.
    return None if not value or re.search(r"\$\{[^{}]+\}", value) else value
