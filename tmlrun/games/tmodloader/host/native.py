"""tModLoader's folder: its version, its runtime, and how it is started."""

import json
import os
import platform
from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.host.added_flags import review_added_flags
from tmlrun.games.tmodloader.host.cache import sha256_of
from tmlrun.games.tmodloader.host.icu import invariant_variables
from tmlrun.games.tmodloader.host.release import PARTS, PROGRAM, is_version, release_in, workshop_of
from tmlrun.games.tmodloader.host.seam import WslHost, host_of
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.games.tmodloader.host.usual_places import dotnet_roots, installs, usual_save_dir
from tmlrun.games.tmodloader.host.windows import find_windows
from tmlrun.problems import UsageError
from tmlrun.processes.child import Program

BOTH_WAYS = (
    "set TMODLOADER_DIR to the folder that holds tModLoader.dll, fetch a release with "
    "`tmlrun install`, or try it with --sim"
)

# The game writes its whole environment to a log, and every mod can read it.
_PASSED_ON = frozenset(
    (
        *("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
        *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"),
        *("XDG_RUNTIME_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_SESSION_TYPE"),
        *("PULSE_SERVER", "ALSA_CONFIG_PATH", "SDL_VIDEODRIVER", "SDL_AUDIODRIVER"),
        *("FNA3D_FORCE_DRIVER", "LIBGL_ALWAYS_SOFTWARE", "LD_LIBRARY_PATH"),
        "WSL_INTEROP",
        *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "OS"),
        *("USERNAME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA"),
        *("PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROCESSOR_ARCHITECTURE"),
    )
)


class NativeGame:
    """Raises UsageError unless the folder can be started. Starts nothing."""

    def __init__(self, folder: Path, origin: str = "the install") -> None:
        self.folder = folder
        self.host = host_of(folder)
        if missing := [part for part in PARTS if not (folder / part).exists()]:
            lack = f"has no {' and no '.join(missing)}" if folder.is_dir() else "is not a folder"
            raise UsageError(f"{origin} is {folder}, which {lack}", BOTH_WAYS)
        try:
            options = json.loads((folder / PARTS[1]).read_bytes())["runtimeOptions"]
            runtime = str(options["framework"]["version"])
            self.warnings = review_added_flags(folder)
        except (OSError, ValueError, LookupError, TypeError) as error:
            message = f"the install in {folder} can't be read: {error!r}"
            raise UsageError(message, "install tModLoader again") from error
        self.identity = sha256_of(folder / PROGRAM)
        if not (release := release_in(folder)):
            raise UsageError(
                f"{folder / PROGRAM} doesn't say which version it is",
                "use a release of tModLoader for Terraria 1.4.4",
            )
        release.require_supported(str(folder))
        self.version, self.stand_in = release.version, release.stand_in
        self._dotnet, self._pinned = self._find_runtime(runtime)

    @property
    def default_save_dir(self) -> Path:
        if not (folder := usual_save_dir(self.folder, find_windows())):
            raise UsageError(
                "Windows' Documents folder can't be reached from WSL",
                "set TMODLOADER_SAVE_DIR to the folder that holds Worlds and Players",
            )
        return folder

    @property
    def workshop(self) -> Path:
        return workshop_of(self.folder)

    def program(self) -> Program:
        """As the game's start scripts would run it, which themselves lose the process."""
        environment = {name: value for name, value in os.environ.items() if name in _PASSED_ON}
        environment |= invariant_variables()
        # A tail call would take a mod's frame off the stack, and its exception would pass for the
        # game's.
        environment["DOTNET_TailCallOpt"] = "0"
        if self._pinned:
            environment["DOTNET_ROLL_FORWARD"] = "Disable"
        command = [str(self._dotnet), PROGRAM]
        if isinstance(self.host, WslHost):
            # The game gets Windows' own variables, and of ours only those in WSLENV.
            ours = ":".join(name for name in environment if name.startswith("DOTNET_"))
            return Program(command, self.folder, environment | {"WSLENV": ours})
        native = self.folder / "Libraries" / "Native"
        if self.host.system == "win32":
            variable, libraries = "PATH", native / "Windows"
        elif self.host.system == "darwin":
            variable, libraries = "DYLD_LIBRARY_PATH", native / "OSX"
            environment["VK_ICD_FILENAMES"] = str(libraries / "MoltenVK_icd.json")
            _alias(libraries / "libSDL2.dylib", "libSDL2-2.0.0.dylib")
        else:
            variable, libraries = "LD_LIBRARY_PATH", native / "Linux"
            if _is_arm() and (native / "Linux-arm64").is_dir():
                libraries = native / "Linux-arm64"
            _alias(libraries / "libSDL2.so", "libSDL2-2.0.so.0")
        searched = filter(None, [str(libraries), environment.get(variable)])
        environment[variable] = os.pathsep.join(searched)
        return Program(command, self.folder, environment)

    def _find_runtime(self, version: str) -> tuple[Path, bool]:
        """The program, and whether it is the very runtime that the game came with."""
        bundled = [self.folder / name for name in ("dotnet", f"dotnet/{version}", "dotnet_wsl")]
        if _is_arm():
            # On a Mac the game's script takes this one only if asked to, so it comes second there.
            position = len(bundled) if self.host.system == "darwin" else 0
            bundled.insert(position, self.folder / "dotnet_arm64")
        program = "dotnet.exe" if self.host.system == "win32" else "dotnet"
        major, seen = version.partition(".")[0], []
        for root in dict.fromkeys([*bundled, *dotnet_roots(self.host.system)]):
            if not (root / program).is_file():
                continue
            versions = sorted(path.name for path in root.glob("shared/Microsoft.NETCore.App/*"))
            if any(each.startswith(f"{major}.") for each in versions):
                return root / program, root in bundled and version in versions
            seen.append(f"{root} has {', '.join(versions) or 'no runtime'}")
        raise UsageError(
            f"tModLoader {self.version} needs .NET {major}, and none was found",
            f"start the game once by its own script, which fetches one, or install .NET {major} "
            "and set DOTNET_ROOT",
            details=seen or [f"there is no {program} in {bundled[0]}, DOTNET_ROOT or PATH"],
        )


def configured_game(settings: Settings) -> NativeGame:
    """The install that the settings name, if it is of the version that they ask for."""
    wanted, origin = settings.game_version, settings.origins.get("install", "found")
    asks = f"{settings.origins.get('game_version')} asks for tModLoader {wanted}"
    if settings.install is None and wanted:
        others = ((folder, release_in(folder)) for folder, _ in installs(settings.windows))
        raise UsageError(
            f"{asks}, which is not installed",
            BOTH_WAYS,
            details=[f"{folder} is {release.version}" for folder, release in others if release],
        )
    if settings.install is None:
        how = "no game is set up" if settings.names_no_game else "the game is only half set up"
        unset = settings.blank.get("install", "TMODLOADER_DIR is not set")
        message = f"{how}: {unset}, and there is none in the usual places"
        raise UsageError(message, BOTH_WAYS)
    is_given = origin.startswith(("TMODLOADER_", "`"))
    game = NativeGame(settings.install, origin if is_given else "the install")
    if wanted and not is_version(game.version, wanted):
        raise UsageError(
            f"{asks}, but {origin} is {game.folder}, which is {game.version}",
            "change one of them, or leave the folder unset and run `tmlrun install`",
        )
    return game


def _is_arm() -> bool:
    return platform.machine().lower() in ("arm64", "aarch64")


def _alias(link: Path, library: str) -> None:
    if link.with_name(library).exists() and not link.exists():
        with suppress(OSError):  # only a client needs it, and then says so itself
            link.symlink_to(library)
