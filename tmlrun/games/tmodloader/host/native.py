"""tModLoader's folder on this system: its version, its runtime, and how it is started."""

import hashlib
import json
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.host.save_layout import default_parent
from tmlrun.problems import UsageError
from tmlrun.processes.child import Program

BOTH_WAYS = "set TMODLOADER_DIR to the folder that holds tModLoader.dll, or try it with --sim"

_PARTS = ("tModLoader.dll", "tModLoader.runtimeconfig.json", "Libraries")
_PRODUCT_VERSION = re.compile(rb"\+(\d{4}(?:\.\d{1,5}){1,3})\|[\d.]*\|[^|\0]{0,200}\|(\w+)\|")
_SAVE_FOLDERS = {"Preview": "tModLoader-preview", "Dev": "tModLoader-dev"}
_DOTNET = "dotnet.exe" if sys.platform == "win32" else "dotnet"
_REDIRECTING = re.compile(r"(?<!\S)-(tmlsavedirectory|modpath|world)(?!\S)", re.IGNORECASE)
# The game writes its whole environment to a log, and every mod can read it.
_PASSED_ON = frozenset(
    (
        *("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
        *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"),
        *("XDG_RUNTIME_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_SESSION_TYPE"),
        *("PULSE_SERVER", "ALSA_CONFIG_PATH", "SDL_VIDEODRIVER", "SDL_AUDIODRIVER"),
        *("FNA3D_FORCE_DRIVER", "LIBGL_ALWAYS_SOFTWARE", "LD_LIBRARY_PATH"),
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT",
        *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "OS"),
        *("USERNAME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA"),
        *("PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROCESSOR_ARCHITECTURE"),
    )
)


class NativeGame:
    """Raises UsageError unless the folder can be started. Starts nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if missing := [part for part in _PARTS if not (folder / part).exists()]:
            lack = f"has no {' and no '.join(missing)}" if folder.is_dir() else "is not a folder"
            raise UsageError(f"TMODLOADER_DIR is {folder}, which {lack}", BOTH_WAYS)
        try:
            code = (folder / _PARTS[0]).read_bytes()
            options = json.loads((folder / _PARTS[1]).read_bytes())["runtimeOptions"]
            runtime = str(options["framework"]["version"])
            self.warnings = self._review_added_arguments()
        except (OSError, ValueError, LookupError, TypeError) as error:
            message = f"the install in {folder} can't be read: {error!r}"
            raise UsageError(message, "install tModLoader again") from error
        if not (found := _PRODUCT_VERSION.search(code)):
            raise UsageError(
                f"{folder / _PARTS[0]} doesn't say which version it is",
                "use a release of tModLoader for Terraria 1.4.4",
            )
        self.version = ".".join(str(int(part)) for part in found[1].split(b"."))
        self.identity = f"{self.version} {hashlib.sha256(code).hexdigest()}"
        self._purpose = found[2].decode()
        self._dotnet, self._pinned = self._find_runtime(runtime)

    @property
    def default_save_dir(self) -> Path:
        parent = self.folder if (self.folder / "savehere.txt").exists() else default_parent()
        return parent / _SAVE_FOLDERS.get(self._purpose, "tModLoader")

    @property
    def workshop(self) -> Path:
        of_steam = self.folder.parent.parent / "workshop"
        root = of_steam if of_steam.is_dir() else self.folder / "steamapps" / "workshop"
        return root / "content" / "1281930"

    def program(self) -> Program:
        """As the game's start scripts would run it, which themselves lose the process."""
        environment = {name: value for name, value in os.environ.items() if name in _PASSED_ON}
        if self._pinned:
            environment["DOTNET_ROLL_FORWARD"] = "Disable"
        native = self.folder / "Libraries" / "Native"
        if sys.platform == "win32":
            variable, libraries = "PATH", native / "Windows"
        elif sys.platform == "darwin":
            variable, libraries = "DYLD_LIBRARY_PATH", native / "OSX"
            environment["VK_ICD_FILENAMES"] = str(libraries / "MoltenVK_icd.json")
            _alias(libraries / "libSDL2.dylib", "libSDL2-2.0.0.dylib")
        else:
            variable, libraries = "LD_LIBRARY_PATH", native / "Linux"
            _alias(libraries / "libSDL2.so", "libSDL2-2.0.so.0")
        searched = filter(None, [str(libraries), environment.get(variable)])
        environment[variable] = os.pathsep.join(searched)
        return Program([str(self._dotnet), _PARTS[0]], self.folder, environment)

    def _review_added_arguments(self) -> list[str]:
        files = [self.folder / f"{kind}-argsConfig.txt" for kind in ("cli", "env")]
        files = [file for file in files if file.is_file()]
        for file in files:
            if flag := _REDIRECTING.search(file.read_text("utf-8-sig", "replace")):
                raise UsageError(
                    f"{file} adds {flag[0]} to every start, which could point the game at saves "
                    "that tmlrun is not protecting",
                    "take that flag out of the file, or rename the file",
                )
        return [f"warning: the game adds what is in {file} to every start" for file in files]

    def _find_runtime(self, version: str) -> tuple[Path, bool]:
        """The program, and whether it is the very runtime that the game came with."""
        bundled = [self.folder / "dotnet", self.folder / "dotnet" / version]
        on_path = shutil.which("dotnet")
        system = [os.environ.get("DOTNET_ROOT"), on_path and Path(on_path).resolve().parent]
        major, seen = version.partition(".")[0], []
        for root in dict.fromkeys([*bundled, *(Path(each).absolute() for each in system if each)]):
            if not (root / _DOTNET).is_file():
                continue
            versions = sorted(path.name for path in root.glob("shared/Microsoft.NETCore.App/*"))
            if any(each.startswith(f"{major}.") for each in versions):
                return root / _DOTNET, root in bundled and version in versions
            seen.append(f"{root} has {', '.join(versions) or 'no runtime'}")
        raise UsageError(
            f"tModLoader {self.version} needs .NET {major}, and none was found",
            f"start the game once by its own script, which fetches one, or install .NET {major} "
            "and set DOTNET_ROOT",
            details=seen or [f"there is no {_DOTNET} in {bundled[0]}, DOTNET_ROOT or PATH"],
        )


def _alias(link: Path, library: str) -> None:
    if link.with_name(library).exists() and not link.exists():
        with suppress(OSError):  # only a client needs it, and then says so itself
            link.symlink_to(library)
