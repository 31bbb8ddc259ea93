"""Where tModLoader and its saves are, when nobody has said."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.formats.text_files import read_text
from tmlrun.games.tmodloader.host.release import (
    PROGRAM,
    is_version,
    release_in,
    unpacked_releases,
)
from tmlrun.games.tmodloader.host.save_layout import default_parent
from tmlrun.games.tmodloader.host.spelling import local_path, variable
from tmlrun.games.tmodloader.host.windows import Windows
from tmlrun.problems import SetupError

_VDF_TEXT = r'"(?:[^"\\]|\\.)*+"'
_VDF_LINE = re.compile(rf"{_VDF_TEXT}(?:[ \t]+{_VDF_TEXT})?|[{{}}]")
_STEAM = {
    "win32": [r"C:\Program Files (x86)\Steam"],
    "darwin": ["~/Library/Application Support/Steam"],
    "linux": [
        "~/.local/share/Steam",
        "~/.steam/steam",
        "~/.var/app/com.valvesoftware.Steam/.local/share/Steam",
    ],
}
_GOG_TERRARIA = {
    "win32": [r"C:\Program Files (x86)\GOG Galaxy\Games\Terraria", r"C:\GOG Games\Terraria"],
    "darwin": ["/Applications/Terraria.app"],
    "linux": ["~/GOG Games/Terraria"],
}
_DOTNET = {
    "win32": [r"C:\Program Files\dotnet"],
    "darwin": ["/usr/local/share/dotnet"],
    "linux": ["~/.dotnet", "/usr/lib/dotnet", "/usr/share/dotnet"],
}


def find_install(version: str | None, windows: Windows | None) -> tuple[Path, str] | None:
    """Returns the first of that version, and how it was found.

    One for another Terraria is taken only if there is no other, so that its refusal can name it.
    """
    unsupported = None
    for folder, how in installs(windows):
        release = release_in(folder)
        if version and not (release and is_version(release.version, version)):
            continue
        if release is None or release.is_supported:
            return folder, how
        unsupported = unsupported or (folder, how)
    return unsupported


def installs(windows: Windows | None) -> Iterator[tuple[Path, str]]:
    """The user's own come first, since a release alone has no client."""
    for folder, how in _candidates(windows):
        if os.path.isfile(folder / PROGRAM):  # noqa: PTH113 (Path's raises for a closed folder)
            yield folder, how


def usual_save_dir(install: Path | None, windows: Windows | None) -> Path | None:
    """Where that install keeps its saves. It may not exist yet."""
    release = install and release_in(install)
    name = release.save_folder if release else "tModLoader"
    if install and os.path.exists(install / "savehere.txt"):  # noqa: PTH110 (as above)
        return install / name
    if windows and (install is None or windows.holds(install)):
        with suppress(SetupError):
            return windows.saves_parent and windows.saves_parent / name
    return default_parent() / name


def dotnet_roots(system: str) -> list[Path]:
    """Where a game on that system may find a .NET besides its own."""
    places = list(_DOTNET.get(system, ())) if may_search() else []
    if system == sys.platform:
        on_path = shutil.which("dotnet")
        # On Apple Silicon the game needs the x64 one, which is then not the one on PATH.
        x64 = "/usr/local/share/dotnet/x64" if may_search() and system == "darwin" else None
        given = [variable("DOTNET_ROOT_X64"), x64, variable("DOTNET_ROOT")]
        places[:0] = filter(None, [*given, on_path and str(Path(on_path).resolve().parent)])
    roots = []
    for place in places:
        with suppress(ValueError):
            roots.append(local_path(place, Path.cwd()))
    return roots


def may_search() -> bool:
    return os.environ.get("TMLRUN_SEARCH") != "0"


def _candidates(windows: Windows | None) -> Iterator[tuple[Path, str]]:
    if may_search():
        for root in _steam_roots(windows):
            for library in (root, *_libraries(root)):
                yield library / "steamapps" / "common" / "tModLoader", "found in Steam's library"
        for terraria in _on_this_system(_GOG_TERRARIA, windows):
            for folder in (terraria, terraria.parent):
                yield folder / "tModLoader", "found beside GOG's Terraria"
    for folder in unpacked_releases():
        yield folder, "unpacked by `tmlrun install`"


def _on_this_system(places: dict[str, list[str]], windows: Windows | None) -> list[Path]:
    systems = ["win32", sys.platform] if windows else [sys.platform]
    return [local_path(place, Path()) for system in systems for place in places.get(system, ())]


def _steam_roots(windows: Windows | None) -> Iterator[Path]:
    yield from _on_this_system(_STEAM, windows)
    # A WSL that may not run Windows' programs can still have a game of its own.
    with suppress(SetupError):
        if windows and (registered := windows.folder("steam")):
            yield registered
    if sys.platform == "win32":
        import winreg

        with (
            suppress(OSError),
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Software\Valve\Steam") as key,
        ):
            yield Path(winreg.QueryValueEx(key, "SteamPath")[0])


def _libraries(root: Path) -> Iterator[Path]:
    """The lists are Steam's, and a damaged one must not keep tmlrun from looking further."""
    for folder in ("steamapps", "config"):
        try:
            text = read_text(root / folder / "libraryfolders.vdf")
            import vdf  # type: ignore[import-untyped]

            # The format is free-form, but this parser wants each entry and brace on a line.
            [entries] = vdf.loads("\n".join(_VDF_LINE.findall(text))).values()
        except (OSError, SyntaxError, ValueError):
            continue
        for key, entry in entries.items() if isinstance(entries, dict) else ():
            # Until 2021 a library's number stood for its path, and since then for a block.
            path = entry.get("path") if isinstance(entry, dict) else entry
            if key.isdigit() and isinstance(path, str):
                with suppress(ValueError):
                    yield local_path(path, root)
