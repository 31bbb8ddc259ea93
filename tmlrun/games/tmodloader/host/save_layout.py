"""This module knows what a save directory holds, and whether a game is using it."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path, PureWindowsPath

from tmlrun.games.tmodloader.host.locations import default_saves_parent
from tmlrun.games.tmodloader.host.systems import Windows, find_windows, is_same_file
from tmlrun.games.tmodloader.protocol.heartbeat import LIVE_FOR
from tmlrun.problems import SetupError, UsageError
from tmlrun.saves.disk import Disk, checksum, explaining_os_errors
from tmlrun.saves.store import SnapshotStore
from tmlrun.saves.units import Unit, require_reachable

# A server that can't load a world swaps in its backup, so backups belong to the unit.
_WORLD_ENDINGS = (".wld", ".twld", ".wld.bak", ".twld.bak", ".wld.bak2")
_CHARACTER_ENDINGS = (".plr", ".tplr", ".plr.bak", ".tplr.bak")
_SAVE_FOLDERS = ("tModLoader", "tModLoader-preview", "tModLoader-dev")
_PREFERENCES = ("config.json", "input profiles.json", "LastLaunchedMods.txt")
_UNIT_PATH = re.compile(
    r"(Worlds|Players)/(?!Backups\Z)[^/]+|Mods/(enabled\.json|[^/]+\.tmod)|ModConfigs|"
    + "|".join(map(re.escape, _PREFERENCES))
)


def worlds(save_dir: Path) -> dict[str, Path]:
    """Returns each world's `.wld` file, by the file's stem."""
    return _list_saves(save_dir / "Worlds", ".wld")


def characters(save_dir: Path) -> dict[str, Path]:
    """Returns each character's `.plr` file, by the file's stem."""
    return _list_saves(save_dir / "Players", ".plr")


def find_world(save_dir: Path, name: str) -> Path:
    return _find_save("world", worlds(save_dir), name, save_dir)


def find_character(save_dir: Path, name: str) -> Path:
    return _find_save("character", characters(save_dir), name, save_dir)


def world_unit(path: Path) -> Unit:
    """Returns the files that make up the world whose `.wld` is, or will be, `path`."""
    return Unit(f"world {path.stem}", tuple(f"Worlds/{path.stem}{end}" for end in _WORLD_ENDINGS))


def character_unit(path: Path) -> Unit:
    """Returns the files and the map folder of the character whose `.plr` is, or will be, `path`."""
    base = f"Players/{path.stem}"
    maps = () if path.stem == "Backups" else (base,)  # that folder has every character's zips
    return Unit(f"character {path.stem}", (*(base + end for end in _CHARACTER_ENDINGS), *maps))


def settings_units() -> list[Unit]:
    """Returns the list of enabled mods and the mods' configs, as units for a snapshot."""
    return [Unit("enabled mods", ("Mods/enabled.json",)), Unit("mod configs", ("ModConfigs",))]


def preferences_unit() -> Unit:
    """Returns the preference files, which a client rewrites merely by running."""
    return Unit("game settings", _PREFERENCES)


def mod_unit(name: str) -> Unit:
    """Returns a mod's file in Mods, as a unit for a snapshot."""
    return Unit(f"mod {name}", (f"Mods/{name}.tmod",))


def all_units(save_dir: Path) -> list[Unit]:
    """Returns every world, every character and the mod settings, as units for a snapshot."""
    return [
        *map(world_unit, worlds(save_dir).values()),
        *map(character_unit, characters(save_dir).values()),
        *settings_units(),
    ]


def copy_world(source: Path, save_dir: Path) -> Path:
    """Copies a `.wld` and its `.twld` into a save directory, and returns the copy."""
    return _copy_pair(source, save_dir / "Worlds", ".wld", ".twld")


def copy_character(source: Path, save_dir: Path) -> Path:
    """Copies a `.plr` and its `.tplr` into a save directory, and returns the copy."""
    return _copy_pair(source, save_dir / "Players", ".plr", ".tplr")


def store_dir(save_dir: Path) -> Path:
    """Returns the folder for snapshots, which the game ignores and which moves with the saves."""
    return save_dir / ".tmlrun-snapshots"


def open_store(save_dir: Path, *, durable: bool = True) -> SnapshotStore:
    """Returns the directory's snapshot store, which touches only saves, mods and settings."""
    return SnapshotStore(
        save_dir,
        store_dir(save_dir),
        durable=durable,
        owns=lambda path: _UNIT_PATH.fullmatch(path) is not None,
    )


def live_game(save_dir: Path) -> str | None:
    """Returns a description of a game that is using the save directory, or None."""
    with explaining_os_errors(f"look for a game in {save_dir}"):
        windows = find_windows()
        windows = windows if windows and windows.holds(save_dir) else None
        on_windows = _windows_games(save_dir, windows) if windows else ()
        return next(
            chain(_live_heartbeats(save_dir, windows), _local_games(save_dir), on_windows), None
        )


def require_no_live_game(save_dir: Path) -> None:
    if game := live_game(save_dir):
        raise SetupError(
            f"a game is running in {save_dir}: {game}",
            "quit it first, since it can save at any moment; "
            f"a heartbeat counts for {LIVE_FOR:.0f} s",
        )


def _list_saves(folder: Path, suffix: str) -> dict[str, Path]:
    """Returns the folder's files with that suffix, by their stems."""
    with explaining_os_errors(f"read {folder}"):
        require_reachable(folder)
        entries = sorted(folder.iterdir()) if folder.exists() else []
        return {path.stem: path for path in entries if path.suffix == suffix and not path.is_dir()}


def _find_save(kind: str, saves: dict[str, Path], name: str, save_dir: Path) -> Path:
    """Returns the save of that name, in any case if only one matches. Raises UsageError if not."""
    stem = name.replace(" ", "_")
    if exact := saves.get(name) or saves.get(stem):
        return exact
    alike = [
        path
        for path in saves.values()
        if stem.casefold() in map(_fold_name, (path.stem, path.name))
    ]
    if len(alike) == 1:
        return alike[0]
    raise UsageError(
        f'there is no {kind} "{name}" in {save_dir}',
        f"its {kind}s are: {', '.join(saves)}" if saves else f"it has no {kind}s",
    )


def _fold_name(name: str) -> str:
    """Returns a save's name in lower case and with _ for spaces, for comparing."""
    return name.replace(" ", "_").casefold()


def _copy_pair(source: Path, folder: Path, main: str, modded: str) -> Path:
    """Copies a save and its mods' data into `folder`, unless the same are there already."""
    # Backups stay behind: a damaged save must fail to load, not load as an older one.
    target = folder / f"{source.stem}{main}"
    pair = {target: source, target.with_suffix(modded): source.with_suffix(modded)}
    with explaining_os_errors(f"copy {source}"):
        for original in pair.values():
            require_reachable(original)
        if not source.is_file():
            raise UsageError(f"there is no file {source}", f"give the path of a {main} file")
        if any(copy.exists() for copy in pair):
            if all(_same_bytes(copy, original) for copy, original in pair.items()):
                return target
            raise UsageError(
                f"{folder} already holds a different {target.name}", f"rename {source}"
            )
        folder.mkdir(parents=True, exist_ok=True)
        for copy, original in pair.items():
            if original.is_file():
                Disk(durable=False).copy(original, copy)
    return target


def _same_bytes(one: Path, other: Path) -> bool:
    """Tells whether two files have the same content, or are both missing."""
    return (one.is_file() and checksum(one)) == (other.is_file() and checksum(other))


def _live_heartbeats(save_dir: Path, windows: Windows | None) -> Iterator[str]:
    """Yields a description of each fresh heartbeat whose process may still be running."""
    for path in sorted(save_dir.glob("*-hooks*.txt")):
        try:
            age = time.time() - path.stat().st_mtime
            if age >= LIVE_FOR or not path.is_file():
                continue
            text = path.read_text("utf-8-sig", "replace")
        except FileNotFoundError:
            continue
        except PermissionError:  # on Windows, the game is writing it at this moment
            age, text = 0, ""
        fields = dict(re.findall(r"^([\w-]+): *(.*)$", text, re.MULTILINE))
        # A game that spells the directory differently is on another system, with other pids.
        told, pid = fields.get("savepath", str(save_dir)), fields.get("pid", "")
        if not re.fullmatch(r"[0-9]{1,9}", pid):
            ended = False
        elif windows and (there := windows.to_wsl_path(told)):
            ended = is_same_file(there, save_dir) and not windows.has_process(int(pid))
        else:
            ended = is_same_file(Path(told), save_dir) and _process_has_ended(int(pid))
        if not ended:
            yield f"its heartbeat {path.name} was written {max(age, 0):.0f} s ago"


def _process_has_ended(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def _local_games(save_dir: Path) -> Iterator[str]:
    """Yields a description of each game process of this system that may use the directory."""
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if not is_game(words := process.cmdline()):
                continue
            install = None
            with suppress(psutil.AccessDenied):
                install = Path(process.cwd())
            if _may_use_save_dir(save_dir, words, install, Path, default_saves_parent()):
                yield f"tModLoader, process {process.pid}"


def _windows_games(save_dir: Path, windows: Windows) -> Iterator[str]:
    """Yields a description of each game process on Windows that may use the directory."""
    for process in windows.processes_with("tModLoader.dll"):
        if is_game(words := process.arguments):
            # Windows doesn't tell a working folder, but the game's own runtime is in its install.
            runtime = windows.to_wsl_path(words[0])
            install = runtime and runtime.parent.parent
            if _may_use_save_dir(
                save_dir, words, install, windows.to_wsl_path, windows.saves_parent
            ):
                yield f"tModLoader, process {process.pid} of Windows"


def _may_use_save_dir(
    save_dir: Path,
    words: list[str],
    install: Path | None,
    local: Callable[[str], Path | None],
    usual_parent: Path | None,
) -> bool:
    """Tells whether a game with the command line `words` may keep its saves in `save_dir`."""
    flags = _parse_flags([*words, *(_added_arguments(install) if install else ())])
    if "-tmlsavedirectory" in flags:
        folders = [local(flags["-tmlsavedirectory"])]
    else:
        parent = local(flags["-savedirectory"]) if "-savedirectory" in flags else usual_parent
        if install and os.path.exists(install / "savehere.txt"):  # noqa: PTH110 (Path's can raise)
            parent = install
        folders = [parent and parent / name for name in _SAVE_FOLDERS]
    # A folder that can't be placed from here may well be this one.
    return any(
        folder is None or is_same_file((install or Path()) / folder, save_dir) for folder in folders
    )


def _added_arguments(install: Path) -> list[str]:
    """Returns the arguments that an install's cli-argsConfig.txt adds to every start."""
    with suppress(OSError):
        lines = (install / "cli-argsConfig.txt").read_text("utf-8-sig", "replace").splitlines()
        return [word for line in lines for word in line.split(" ", 1)]
    return []


def _parse_flags(words: list[str]) -> dict[str, str]:
    """Parses flags as the game does: a value may be several words, and a repeat is ignored."""
    values: dict[str, list[str]] = {}
    value: list[str] = []
    for word in filter(None, words):
        if word[0] in "-+":
            values.setdefault(word.lower(), value := [])
        else:
            value.append(word)
    return {flag: " ".join(value) for flag, value in values.items()}


def is_game(words: list[str]) -> bool:
    """Tells whether a command line is that of tModLoader or of its simulator."""
    return ("-m", "tmlrun.sim.tmodloader") in pairwise(words) or any(
        PureWindowsPath(word).name.lower() == "tmodloader.dll"
        for word in words
        if word.lower().endswith(".dll")
    )
