"""This module knows what a save directory holds, and whether a game is using it."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from pathlib import Path, PureWindowsPath

from tmlrun.games.tmodloader.formats.files import sha256_of
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.release import default_saves_parent
from tmlrun.games.tmodloader.host.systems import Windows, find_windows, is_same_file
from tmlrun.games.tmodloader.protocol.heartbeat import LIVE_FOR
from tmlrun.polling import retry_file_access
from tmlrun.problems import SetupError, UsageError
from tmlrun.processes.listing import find_processes
from tmlrun.saves.disk import Disk, checksum, explaining_os_errors
from tmlrun.saves.snapshots import Unit, require_reachable
from tmlrun.saves.store import SnapshotStore

_SAVE_FOLDERS = ("tModLoader", "tModLoader-preview", "tModLoader-dev")
PREFERENCES = Unit("game settings", ("config.json", "input profiles.json", "LastLaunchedMods.txt"))
"""A client rewrites these merely by running."""
_OWNED = re.compile(
    r"(Worlds|Players)/(?!Backups\Z)[^/]+|Mods/(enabled\.json|[^/]+\.tmod)|ModConfigs|"
    + "|".join(map(re.escape, PREFERENCES.paths))
)


@dataclass(frozen=True)
class SaveKind:
    """A `SaveKind` is worlds or characters: where they are kept, and which files make one."""

    noun: str
    folder: str
    suffix: str
    mods_suffix: str

    def saves_in(self, save_dir: Path) -> dict[str, Path]:
        """Returns each save's main file, by the file's stem."""
        folder = save_dir / self.folder
        with explaining_os_errors(f"read {folder}"):
            require_reachable(folder)
            paths = sorted(folder.iterdir()) if folder.exists() else []
            return {
                each.stem: each
                for each in paths
                if each.suffix == self.suffix and not each.is_dir()
            }

    def find(self, save_dir: Path, name: str) -> Path:
        """Returns the save of that name, in any case if only one matches, or raises UsageError."""
        saves, stem = self.saves_in(save_dir), name.replace(" ", "_")
        if exact := saves.get(name) or saves.get(stem):
            return exact
        alike = [
            path
            for path in saves.values()
            if _fold_name(name) in map(_fold_name, (path.stem, path.name))
        ]
        if len(alike) == 1:
            return alike[0]
        advice = f"its {self.noun}s are: {', '.join(saves)}" if saves else f"it has no {self.noun}s"
        raise UsageError(f'there is no {self.noun} "{name}" in {save_dir}', advice)

    def unit(self, path: Path) -> Unit:
        """Returns the files of the save whose main file is, or will be, `path`, that one first."""
        # A server that can't load a world swaps in its backup, so backups belong to the unit.
        endings = [self.suffix, self.mods_suffix, f"{self.suffix}.bak", f"{self.mods_suffix}.bak"]
        if self is WORLD:
            endings.append(".wld.bak2")
        elif path.stem != "Backups":  # that folder has every character's zips
            endings.append("")  # the folder of its maps
        paths = tuple(f"{self.folder}/{path.stem}{end}" for end in endings)
        return Unit(f"{self.noun} {path.stem}", paths)

    def units_in(self, save_dir: Path) -> list[Unit]:
        return [self.unit(path) for path in self.saves_in(save_dir).values()]

    def copy(self, source: Path, save_dir: Path) -> Path:
        """Copies a save and its mods' data in, unless the same are there. Returns the copy."""
        # Backups stay behind: a damaged save must fail to load, not load as an older one.
        folder = save_dir / self.folder
        target = folder / f"{source.stem}{self.suffix}"
        pair = {target: source}
        pair[target.with_suffix(self.mods_suffix)] = source.with_suffix(self.mods_suffix)
        with explaining_os_errors(f"copy {source}"):
            for original in pair.values():
                require_reachable(original)
            if not source.is_file():
                raise UsageError(
                    f"there is no file {source}", f"give the path of a {self.suffix} file"
                )
            if any(copy.exists() for copy in pair):
                if all(_same_bytes(copy, original) for copy, original in pair.items()):
                    return target
                message = f"{folder} already holds a different {target.name}"
                raise UsageError(message, f"rename {source}")
            folder.mkdir(parents=True, exist_ok=True)
            for copy, original in pair.items():
                if original.is_file():
                    Disk(durable=False).copy(original, copy)
        return target


WORLD = SaveKind("world", "Worlds", ".wld", ".twld")
CHARACTER = SaveKind("character", "Players", ".plr", ".tplr")
worlds, find_world = WORLD.saves_in, WORLD.find
characters, find_character = CHARACTER.saves_in, CHARACTER.find


def settings_units() -> list[Unit]:
    """Returns the list of enabled mods and the mods' configs, as units for a snapshot."""
    return [Unit("enabled mods", ("Mods/enabled.json",)), Unit("mod configs", ("ModConfigs",))]


def all_units(save_dir: Path) -> list[Unit]:
    """Returns every world, every character and the mod settings, as units for a snapshot."""
    return [*WORLD.units_in(save_dir), *CHARACTER.units_in(save_dir), *settings_units()]


def copy_mods(mods: Sequence[Mod], save_dir: Path) -> None:
    """Copies the mods into a save directory, and enables exactly those."""
    # They are not linked, since the game holds its mods' files open.
    folder = save_dir / "Mods"
    with explaining_os_errors(f"put the mods into {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        for mod in mods:
            target = (folder / f"{mod.name}.tmod").resolve()
            if mod.file and not (target.is_file() and sha256_of(target) == mod.sha256):
                retry_file_access(partial(target.unlink, missing_ok=True))
                shutil.copyfile(mod.file, target)
        names = json.dumps([mod.name for mod in mods], indent=2)
        (folder / "enabled.json").write_text(names, encoding="utf-8")


def store_dir(save_dir: Path) -> Path:
    """Returns the folder for snapshots, which the game ignores and which moves with the saves."""
    return save_dir / ".tmlrun-snapshots"


def open_store(save_dir: Path, *, durable: bool = True) -> SnapshotStore:
    """Returns the directory's snapshot store, which touches only saves, mods and settings."""
    return SnapshotStore(
        save_dir,
        store_dir(save_dir),
        durable=durable,
        owns=lambda path: bool(_OWNED.fullmatch(path)),
    )


def live_game(save_dir: Path) -> str | None:
    """Returns a description of a game that is using the save directory, or None."""
    with explaining_os_errors(f"look for a game in {save_dir}"):
        windows = find_windows()
        windows = windows if windows and windows.holds(save_dir) else None
        games = chain(_live_heartbeats(save_dir, windows), _game_processes(save_dir, windows))
        return next(games, None)


def require_no_live_game(save_dir: Path) -> None:
    if game := live_game(save_dir):
        raise SetupError(
            f"a game is running in {save_dir}: {game}",
            "quit it first, since it can save at any moment; "
            f"a heartbeat counts for {LIVE_FOR:.0f} s",
        )


def _fold_name(name: str) -> str:
    return name.replace(" ", "_").casefold()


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
    except (psutil.Error, OSError) as error:
        return isinstance(error, psutil.NoSuchProcess)


def _game_processes(save_dir: Path, windows: Windows | None) -> Iterator[str]:
    """Yields a description of each game process, here or on Windows, that may use the directory."""
    for found in find_processes(is_game):
        if _may_use(save_dir, found.words, found.folder, Path, default_saves_parent()):
            yield f"tModLoader, process {found.pid}"
    if not windows:
        return
    for game in windows.processes_with("tModLoader.dll"):
        if is_game(words := game.arguments):
            # Windows doesn't tell a working folder, but the game's own runtime is in its install.
            runtime = windows.to_wsl_path(words[0])
            install = runtime and runtime.parent.parent
            if _may_use(save_dir, words, install, windows.to_wsl_path, windows.saves_parent):
                yield f"tModLoader, process {game.pid} of Windows"


def _may_use(
    save_dir: Path,
    words: list[str],
    install: Path | None,
    local: Callable[[str], Path | None],
    usual_parent: Path | None,
) -> bool:
    """Tells whether a game with the command line `words` may keep its saves in `save_dir`."""
    if install:
        with suppress(OSError):
            added = (install / "cli-argsConfig.txt").read_text("utf-8-sig", "replace").splitlines()
            words = words + [word for line in added for word in line.split(" ", 1)]
    flags = _parse_flags(words)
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
    files = (PureWindowsPath(word).name.lower() for word in words if word.lower().endswith(".dll"))
    return ("-m", "tmlrun.sim.tmodloader") in pairwise(words) or "tmodloader.dll" in files
