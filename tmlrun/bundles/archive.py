"""A bundle's zip file. All of it is checked before any of it is written to disk."""

import hashlib
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from tmlrun.bundles.manifest import GAME, MANIFEST, RECIPE, RESULT, Manifest, damaged, read_manifest
from tmlrun.problems import UsageError

UNPACKED_BYTES = 10**9
FILES = 10_000
_MANIFEST_BYTES = 8 * 10**6
_CHUNK = 2**20

_SUFFIXES = {
    RECIPE: {".yaml", ".yml", ".png"},
    RESULT: {".json", ".jsonl", ".html", ".log", ".out", ".txt", ".png"},
    GAME: set[str](),
}
_NOT_ON_EVERY_SYSTEM = re.compile(
    r'[\x00-\x1f\x7f\ud800-\udfff<>:"|?*\\]|[. ]\Z|\A(con|prn|aux|nul|(com|lpt)\d) *(\.|\Z)',
    re.IGNORECASE,
)
_LONGEST_PATH, _LONGEST_NAME = 400, 240
# Other methods can't be unpacked a bounded piece at a time.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)

GameSuffixes = Callable[[str], frozenset[str]]
"""Gives the suffixes of the files that a game packs, by its name."""


def objection_to_path(name: str) -> str | None:
    parts = name.split("/")
    if name.startswith("/") or ".." in re.split(r"[/\\]", name) or re.match(r"\w:|\\", name):
        return "leads out of the bundle"
    too_long = len(name) > _LONGEST_PATH
    for part in parts:
        if too_long or not part or _NOT_ON_EVERY_SYSTEM.search(part):
            return "is a name that some systems can't have"
        if len(part.encode()) > _LONGEST_NAME:
            return "is too long a name"
    return None


def objection_to_file(name: str, game_suffixes: frozenset[str]) -> str | None:
    """Only known kinds of file are let in, so that no mod, settings file or program is."""
    area, _, rest = name.partition("/")
    allowed = _SUFFIXES.get(area, set()) | (game_suffixes if area in (RECIPE, GAME) else set())
    settings = "tmlrun.toml" in name.casefold().split("/")
    if not rest or settings or PurePosixPath(name).suffix.lower() not in allowed:
        return "is a kind of file that a bundle never carries"
    return objection_to_path(name)


def require_room(name: object, sizes: Iterable[int]) -> None:
    total = 0
    for count, size in enumerate(sizes, 1):
        total += size
        if count > FILES or total > UNPACKED_BYTES:
            raise _too_large(name, f"{FILES:,} files" if count > FILES else "1 GB, unpacked")


def _too_large(name: object, limit: str) -> UsageError:
    return UsageError(f"{name} is over a bundle's limit of {limit}", "pack a smaller repro")


def write_archive(path: Path, manifest: Manifest, files: Mapping[str, bytes | Path]) -> None:
    digests = {}
    with zipfile.ZipFile(path, "w") as archive:
        for name, source in files.items():
            content = source if isinstance(source, bytes) else source.read_bytes()
            digests[name] = hashlib.sha256(content).hexdigest()
            archive.writestr(_entry(name), content)
        whole = manifest.model_copy(update={"files": digests})
        archive.writestr(_entry(MANIFEST), whole.model_dump_json(indent=1))


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    entry.external_attr = (stat.S_IFREG | 0o644) << 16
    return entry


class Archive:
    """One that has passed every check."""

    def __init__(self, archive: zipfile.ZipFile, name: object, suffixes: GameSuffixes) -> None:
        self._zip, self._name = archive, name
        require_room(name, (entry.file_size for entry in archive.infolist()))
        self._entries = self._files()
        if MANIFEST not in self._entries:
            raise UsageError(
                f"{name} is not a bundle: it has no {MANIFEST}", "`tmlrun bundle` makes them"
            )
        entry = self._entries.pop(MANIFEST)
        if entry.file_size > _MANIFEST_BYTES:
            raise damaged(name, f"its {MANIFEST} is over the limit of 8 MB")
        self.manifest = read_manifest(b"".join(self._chunks(entry)), name)
        game_suffixes = suffixes(self.manifest.game)
        for file in self._entries:
            self._refuse(file, objection_to_file(file, game_suffixes))
        self._verify()

    def unpack(self, folder: Path) -> None:
        """All but the earlier result, which only people read."""
        for name, entry in self._entries.items():
            if not name.startswith(f"{RESULT}/"):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with self._zip.open(entry) as source, (folder / name).open("xb") as target:
                    shutil.copyfileobj(source, target, _CHUNK)

    def _refuse(self, file: str, objection: str | None) -> None:
        if objection:
            raise UsageError(
                f"{self._name} is refused: {file[:200]!r} {objection}",
                "`tmlrun bundle` writes no such bundle, so be wary of this one",
            )

    def _files(self) -> dict[str, zipfile.ZipInfo]:
        files, taken, folders = {}, set[str](), set[str]()
        for entry in self._zip.infolist():
            name = entry.orig_filename.removesuffix("/")
            self._refuse(name, objection_to_path(name))
            if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
                self._refuse(name, "is a link or a device, not a file")
            if entry.flag_bits & 1 or entry.compress_type not in _METHODS:
                self._refuse(name, "is encrypted, or packed in an unusual way")
            if entry.is_dir():
                continue
            folded = unicodedata.normalize("NFC", name).casefold()
            parents = [folded[: slash.start()] for slash in re.finditer("/", folded)]
            if folded in taken or folded in folders or not taken.isdisjoint(parents):
                self._refuse(name, "takes the place of another file")
            taken.add(folded)
            folders.update(parents)
            if len(folders) > FILES:
                raise _too_large(self._name, f"{FILES:,} folders")
            files[name] = entry
        return files

    def _verify(self) -> None:
        listed = self.manifest.files
        for name in sorted(listed.keys() ^ self._entries.keys()):
            why = "is missing" if name in listed else f"is not listed in its {MANIFEST}"
            raise damaged(self._name, f"{name[:200]!r} {why}")
        if f"{RECIPE}/{self.manifest.recipe}" not in listed:
            raise damaged(self._name, "its recipe is missing")
        for name, entry in self._entries.items():
            digest = hashlib.sha256()
            for chunk in self._chunks(entry):
                digest.update(chunk)
            if digest.hexdigest() != listed[name]:
                raise damaged(self._name, f"{name!r} has changed since it was packed")

    def _chunks(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        """Never more than the header says: zipfile stops there, and then the checksum is wrong."""
        with self._zip.open(entry) as file:
            while chunk := file.read(_CHUNK):
                yield chunk


@contextmanager
def checked_archive(path: Path, name: object, suffixes: GameSuffixes) -> Iterator[Archive]:
    """The file stays open, so that what is unpacked is what was checked."""
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise UsageError(f"{name} is not a file", "name a bundle's .zip file")
        # Room for the headers of files that don't shrink.
        require_room(name, [status.st_size - _MANIFEST_BYTES])
        file = path.open("rb")
    except OSError as error:
        raise UsageError(f"{name} can't be read: {error.strerror}") from error
    with file:
        try:
            archive = Archive(zipfile.ZipFile(file), name, suffixes)
        except (*_BROKEN, OSError):
            raise damaged(name, "it is not a whole zip file") from None
        yield archive
