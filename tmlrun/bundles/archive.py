"""This module writes a bundle's zip file, and opens one in a throw-away folder, ready to run.

A bundle comes from a stranger, so all of it is checked before any of it is written to disk.
"""

import hashlib
import json
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from tmlrun.bundles.manifest import FORMAT, GAME, MANIFEST, RECIPE, RESULT, Manifest
from tmlrun.problems import SetupError, UsageError
from tmlrun.processes.keeper import scratch_folder
from tmlrun.recipe.loader import load
from tmlrun.recipe.nodes import Invalid, parse_unquoted
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.game import Carried
from tmlrun.runner.loading import find_game, find_language

_MOST_BYTES = 10**9
_MOST_FILES = 10_000
_MANIFEST_BYTES = 8 * 10**6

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
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


def _why_path_is_refused(name: str) -> str | None:
    """Returns why a path in a zip is unsafe or not portable, or None if it is fine."""
    if name.startswith("/") or ".." in re.split(r"[/\\]", name) or re.match(r"\w:|\\", name):
        return "leads out of the bundle"
    for part in name.split("/"):
        if len(name) > _LONGEST_PATH or not part or _NOT_ON_EVERY_SYSTEM.search(part):
            return "is a name that some systems can't have"
        if len(part.encode()) > _LONGEST_NAME:
            return "is too long a name"
    return None


def why_file_is_refused(name: str, game_suffixes: frozenset[str]) -> str | None:
    """Returns why a bundle may not hold a file of this name and kind, or None if it may."""
    # Only known kinds of file are let in, so that no mod, settings file or program is.
    area, _, rest = name.partition("/")
    allowed = _SUFFIXES.get(area, set()) | (game_suffixes if area in (RECIPE, GAME) else set())
    settings = "tmlrun.toml" in name.casefold().split("/")
    if not rest or settings or PurePosixPath(name).suffix.lower() not in allowed:
        return "is a kind of file that a bundle never carries"
    return _why_path_is_refused(name)


def check_size_limits(name: object, sizes: Iterable[int]) -> None:
    """Raises UsageError if files of these sizes are too many or too large for a bundle."""
    for count, total in enumerate(accumulate(sizes), 1):
        if count > _MOST_FILES:
            raise _too_large_error(name, f"{_MOST_FILES:,} files")
        if total > _MOST_BYTES:
            raise _too_large_error(name, "1 GB, unpacked")


def _too_large_error(name: object, limit: str) -> UsageError:
    return UsageError(f"{name} is over a bundle's limit of {limit}", "pack a smaller repro")


def _damage_error(name: object, why: str) -> UsageError:
    return UsageError(f"{name} is damaged: {why}", "download it again, or ask for a new bundle")


def _parse_manifest(content: bytes, name: object) -> Manifest:
    """Parses and validates `bundle.json`. `name` is what errors call the bundle."""
    try:
        number = json.loads(content)["format"]
        if isinstance(number, int) and number > FORMAT:
            raise UsageError(
                f"{name} is a bundle of format {number}, and this tmlrun reads format {FORMAT}",
                "a newer tmlrun made it: upgrade tmlrun",
            )
        return Manifest.model_validate_json(content, strict=True)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise _damage_error(name, f"its {MANIFEST} has no valid `{place[:80]}`") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _damage_error(name, f"its {MANIFEST} can't be read") from None


def write_archive(path: Path, manifest: Manifest, files: Mapping[str, bytes | Path]) -> None:
    """Writes the files to a zip, with a manifest that holds their checksums."""
    digests = {}
    with zipfile.ZipFile(path, "w") as archive:
        for name, source in files.items():
            content = source if isinstance(source, bytes) else source.read_bytes()
            digests[name] = hashlib.sha256(content).hexdigest()
            archive.writestr(_zip_entry(name), content)
        whole = manifest.model_copy(update={"files": digests})
        archive.writestr(_zip_entry(MANIFEST), whole.model_dump_json(indent=1))


def _zip_entry(name: str) -> zipfile.ZipInfo:
    """Returns the header for a compressed, plain file, without a date or an owner."""
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    entry.external_attr = (stat.S_IFREG | 0o644) << 16
    return entry


class CheckedArchive:
    """A `CheckedArchive` is a bundle's zip file. Making one runs every check on it."""

    def __init__(self, archive: zipfile.ZipFile, name: object) -> None:
        self._zip, self._name = archive, name
        check_size_limits(name, (entry.file_size for entry in archive.infolist()))
        self._entries = self._check_entries()
        if MANIFEST not in self._entries:
            message = f"{name} is not a bundle: it has no {MANIFEST}"
            raise UsageError(message, "`tmlrun bundle` makes them")
        entry = self._entries.pop(MANIFEST)
        if entry.file_size > _MANIFEST_BYTES:
            raise _damage_error(name, f"its {MANIFEST} is over the limit of 8 MB")
        # Without a size, zipfile would inflate far more than a false header admits to.
        with archive.open(entry) as content:
            self.manifest = _parse_manifest(content.read(_MANIFEST_BYTES), name)
        try:
            game_suffixes = find_game(game := self.manifest.game).bundling().suffixes
        except Invalid:
            message = f"the bundle is for {game[:80]!r}, a game that this tmlrun doesn't know"
            raise UsageError(message, "upgrade tmlrun") from None
        for file in self._entries:
            self._refuse(file, why_file_is_refused(file, game_suffixes))
        self._verify_checksums()

    def unpack(self, folder: Path) -> None:
        """Extracts the files to a folder, but not the earlier result, which only people read."""
        for name, entry in self._entries.items():
            if not name.startswith(f"{RESULT}/"):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with self._zip.open(entry) as source, (folder / name).open("xb") as target:
                    shutil.copyfileobj(source, target)

    def _refuse(self, file: str, objection: str | None) -> None:
        """Raises UsageError for a file of the bundle if there is an objection to it."""
        if objection:
            raise UsageError(
                f"{self._name} is refused: {file[:200]!r} {objection}",
                "`tmlrun bundle` writes no such bundle, so be wary of this one",
            )

    def _check_entries(self) -> dict[str, zipfile.ZipInfo]:
        """Returns the zip's files by name. Refuses bad paths, links, odd packing and clashes."""
        files, taken, folders = {}, set[str](), set[str]()
        for entry in self._zip.infolist():
            name = entry.orig_filename.removesuffix("/")
            self._refuse(name, _why_path_is_refused(name))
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
            if len(folders) > _MOST_FILES:
                raise _too_large_error(self._name, f"{_MOST_FILES:,} folders")
            files[name] = entry
        return files

    def _verify_checksums(self) -> None:
        """Raises UsageError unless the files are exactly those that the manifest lists."""
        listed = self.manifest.files
        for name in sorted(listed.keys() ^ self._entries.keys()):
            why = "is missing" if name in listed else f"is not listed in its {MANIFEST}"
            raise _damage_error(self._name, f"{name[:200]!r} {why}")
        if f"{RECIPE}/{self.manifest.recipe}" not in listed:
            raise _damage_error(self._name, "its recipe is missing")
        for name, entry in self._entries.items():
            # zipfile stops at the size that the header gives, and then the checksum is wrong.
            with self._zip.open(entry) as file:
                digest = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
            if digest.hexdigest() != listed[name]:
                raise _damage_error(self._name, f"{name!r} has changed since it was packed")


@contextmanager
def open_archive(path: Path) -> Iterator[CheckedArchive]:
    """Opens and checks a bundle's zip. It stays open, so what is unpacked is what was checked."""
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise UsageError(f"{path} is not a file", "name a bundle's .zip file")
        # Room for the headers of files that don't shrink.
        check_size_limits(path, [status.st_size - _MANIFEST_BYTES])
        file = path.open("rb")
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror}") from error
    with file:
        try:
            archive = CheckedArchive(zipfile.ZipFile(file), path)
        except (*_BAD_ZIP, ValueError, OverflowError, OSError):
            raise _damage_error(path, "it is not a whole zip file") from None
        yield archive


@dataclass(frozen=True)
class Bundle:
    """A `Bundle` is an unpacked bundle with its recipe loaded."""

    manifest: Manifest
    cases: list[Scenario]
    case: Scenario | None
    """The one of the recipe's `cases` that was packed; None for all."""
    overrides: Mapping[str, Any]
    carried: Carried

    def is_about(self, scenario: Scenario) -> bool:
        """Tells whether a case of the recipe is one that the bundle is meant to run."""
        return self.case is None or scenario is self.case


@contextmanager
def open_bundle(path: Path, overrides: Mapping[str, Any]) -> Iterator[Bundle]:
    """Checks a bundle, unpacks it into a throw-away folder, and loads its recipe."""
    with ExitStack() as clean_up:
        with open_archive(path) as archive:
            manifest, folder = archive.manifest, clean_up.enter_context(scratch_folder())
            try:
                archive.unpack(folder)
                # Marks the project, so that the recipe can name no file outside it.
                (folder / RECIPE / "tmlrun.toml").touch()
            except OSError as error:
                message = f"{path} can't be unpacked in {folder}: {error.strerror}"
                raise SetupError(message, "check the disk and its permissions") from error
        yield _load_bundle(path, manifest, folder, overrides)


def _load_bundle(
    path: Path, manifest: Manifest, folder: Path, overrides: Mapping[str, Any]
) -> Bundle:
    """Loads an unpacked bundle's recipe with the vars that it ran with, and `overrides`."""

    def load_with_vars(values: Mapping[str, Any]) -> list[Scenario]:
        loaded = load_cases(folder / RECIPE / manifest.recipe, values)
        return [each.with_allowed_errors(manifest.allow_log_errors) for each in loaded]

    spelled = {name: parse_unquoted(text) for name, text in manifest.spellings.items()}
    packed = {k: spelled[k] if spelled.get(k, ()) == v else v for k, v in manifest.vars.items()}
    cases = load_with_vars(packed)
    if cases[0].language.game != manifest.game or manifest.case not in (None, *range(len(cases))):
        raise _damage_error(path, "its recipe is not the one that it describes")
    case = None if manifest.case is None else cases[manifest.case]
    values = {**packed, **overrides}
    if overrides:
        # The other lists of its matrix keep the bundle's values.
        kept = case.variables.items() if case else ()
        values = {k: v for k, v in kept if any(each.variables[k] != v for each in cases)} | values
        cases, case = load_with_vars(values), None
    ran = manifest.outcome
    mods = {mod.name: mod.version for mod in ran.mods} if ran else {}
    carried = Carried(manifest.setup, folder / GAME, mods, simulated=bool(ran and ran.on_simulator))
    return Bundle(manifest, cases, case, values, carried)


def load_cases(file: Path, overrides: Mapping[str, Any]) -> list[Scenario]:
    """Loads each case of a recipe's matrix. Raises UsageError if the recipe has problems."""
    result = load([file], find_language, overrides)
    if result.problems:
        raise UsageError.of(result.problems)
    return result.scenarios
