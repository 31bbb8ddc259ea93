"""The mods whose place the settings give. They hide every other copy of themselves."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from tmlrun.games.tmodloader.formats.tmod import Mod, read_source, read_tmod
from tmlrun.games.tmodloader.host.cache import cached, sha256_of
from tmlrun.games.tmodloader.host.settings_table import Download
from tmlrun.problems import SetupError, UsageError


class Provided(Mapping[str, Mod]):
    """Each is read or downloaded when it is needed. A source has no file until it is built."""

    def __init__(self, places: Mapping[str, Path | Download]) -> None:
        self._places = dict(places)
        self._mods: dict[str, Mod] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, name: str) -> Mod:
        if name not in self._mods:
            place = self._places[name]
            self._mods[name] = _read(
                name, place if isinstance(place, Path) else _fetch(name, place)
            )
        return self._mods[name]

    def add(self, mod: Mod, place: Path) -> None:
        self._mods[mod.name], self._places[mod.name] = mod, place

    def forget_reads(self, *, keep: str) -> None:
        """Has each mod but one read again from its place, and a source built again."""
        self._mods = {name: mod for name, mod in self._mods.items() if name == keep}

    def source_of(self, name: str) -> Path:
        source = self._places[name]
        assert isinstance(source, Path)
        return source


def _read(name: str, place: Path) -> Mod:
    advice = "under [tmodloader.dependencies], give it a .tmod file or a folder with a build.txt"
    try:
        mod = read_source(name, place) if place.is_dir() else read_tmod(place)
    except (OSError, ValueError) as error:
        raise UsageError(f"the dependency {name} can't be read: {error}", advice) from error
    if mod.name != name:
        raise UsageError(f"the file given for the dependency {name} holds {mod.name}", advice)
    return mod


def _fetch(name: str, wanted: Download) -> Path:
    def fill(entry: Path) -> None:
        from tmlrun.games.tmodloader.host.download import download

        download(wanted.url, entry / "mod.tmod", wanted.sha256)
        _read(name, entry / "mod.tmod")

    file = cached("downloads-1", wanted.sha256.lower(), fill) / "mod.tmod"
    if not file.is_file() or sha256_of(file) != wanted.sha256.lower():
        raise SetupError(f"the cache at {file.parent} is damaged", "delete that folder")
    return file
