"""This module unpacks a release of tModLoader into the cache, whole or not at all."""

import json
import re
import shutil
import stat
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from tmlrun.games.tmodloader.formats.files import sha256_of
from tmlrun.games.tmodloader.host import release
from tmlrun.games.tmodloader.host.download import download, require_sha256
from tmlrun.games.tmodloader.host.release import PINNED_VERSION, normalize_version, version_matches
from tmlrun.polling import retry_file_access
from tmlrun.problems import SetupError, UsageError
from tmlrun.processes.keeper import scratch_folder
from tmlrun.saves.disk import explaining_os_errors

_RELEASES = "https://github.com/tModLoader/tModLoader/releases"
_RELEASE_RECORDS = "https://api.github.com/repos/tModLoader/tModLoader/releases/tags"
_ZIP = "tModLoader.zip"
_ADD_SHA256 = "add --sha256, with what sha256sum prints for a copy that you trust"
_TAKE_THE_ZIP = f"take {_ZIP} from {_RELEASES}"
_RECORD = "tmlrun-zip.sha256"
_LARGEST_UNPACKED = 2 << 30
_MOST_FILES = 50_000


def install_release(version: str | None, source: Path | str | None, sha256: str | None) -> Path:
    """Installs a release from a zip, an address or else GitHub, and returns its folder."""
    if source is None and (version is None or version_matches(PINNED_VERSION, version)):
        version = PINNED_VERSION
    if version and normalize_version(version) == normalize_version(PINNED_VERSION):
        sha256 = sha256 or release.PINNED_SHA256
    if not isinstance(source, Path) and (found := _find_cached_release(version, sha256)):
        return found
    if isinstance(source, str) and not sha256:
        raise UsageError("nothing tells whether that address gives the right file", _ADD_SHA256)
    with explaining_os_errors(f"install into {release.releases_folder()}"):
        release.releases_folder().mkdir(parents=True, exist_ok=True)
        with scratch_folder(release.releases_folder()) as staging:
            if source is None:
                version = version or PINNED_VERSION
                source = release_url(version)
                sha256 = sha256 or _fetch_published_sha256(version, staging / "release.json")
            if isinstance(source, Path):
                require_sha256(archive := source, str(source), sha256)
            else:
                download(source, archive := staging / _ZIP, sha256)
            return _move_into_cache(_unpack(archive, staging / "made"), version, sha256_of(archive))


def release_url(version: str) -> str:
    return f"{_RELEASES}/download/{_release_tag(version)}/{_ZIP}"


def _release_tag(version: str) -> str:
    """Returns the git tag of a full version, such as v2026.08.3.0."""
    year, month, *rest = normalize_version(version).split(".")
    if len(rest) != 2:
        raise UsageError(
            f"{version} is not one release",
            f"give all four numbers of a tag from {_RELEASES}, such as {PINNED_VERSION}",
        )
    return f"v{year}.{month:0>2}.{'.'.join(rest)}"


def _fetch_published_sha256(version: str, file: Path) -> str:
    """Returns the SHA-256 that GitHub has for a release's zip, downloading its record to `file`."""
    # GitHub records the SHA-256 of every file that was released since June 2025.
    try:
        download(f"{_RELEASE_RECORDS}/{_release_tag(version)}", file, None)
    except SetupError as error:
        advice = f"check that {_RELEASES} has that version, and try again or {_ADD_SHA256}"
        raise SetupError(error.problems[0].message, advice) from error
    with suppress(ValueError, LookupError, TypeError):
        digests = {each["name"]: each["digest"] for each in json.loads(file.read_bytes())["assets"]}
        if found := re.fullmatch(r"sha256:([0-9a-f]{64})", digests[_ZIP]):
            return found[1]
    raise UsageError(f"GitHub has no SHA-256 on record for tModLoader {version}", _ADD_SHA256)


def zip_sha256(install: Path) -> str | None:
    """Returns the SHA-256 of the zip that `tmlrun install` unpacked this install from."""
    record = install / _RECORD
    return record.read_text("ascii", "replace").strip() if record.is_file() else None


def _find_cached_release(version: str | None, sha256: str | None) -> Path | None:
    for folder in release.unpacked_releases() if version or sha256 else ():
        same_zip = sha256 is None or zip_sha256(folder) == sha256.lower()
        same_version = version_matches(folder.name, version or folder.name)
        if same_zip and same_version and not release.missing_parts(folder):
            return folder
    return None


def _move_into_cache(unpacked: Path, version: str | None, sha256: str) -> Path:
    """Checks that an unpacked zip is the wanted release, and moves it into the cache."""
    # Someone who zips an install usually zips its folder.
    folders = [unpacked, *unpacked.glob("*/")]
    game = next((each for each in folders if not release.missing_parts(each)), None)
    if not (game and (found := release.release_in(game))):
        raise SetupError("the zip is not a release of tModLoader", _TAKE_THE_ZIP)
    found.require_supported("what the zip holds")
    if version and not version_matches(found.version, version):
        message = f"the zip holds tModLoader {found.version}, not {version}"
        raise SetupError(message, "ask for that version, or take another zip")
    (game / _RECORD).write_text(sha256, "ascii")
    folder = release.releases_folder() / found.version
    try:
        if not folder.exists():
            retry_file_access(lambda: game.rename(folder))
    except OSError:
        if not folder.exists():  # else another run was quicker
            raise
    if zip_sha256(folder) != sha256 or release.missing_parts(folder):
        message = f"{folder} already holds another copy of that version"
        raise SetupError(message, "delete it, and try again")
    return folder


def _unpack(archive: Path, folder: Path) -> Path:
    """Unpacks a zip into `folder`. Raises SetupError if it is damaged, unsafe or too large."""
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = opened.infolist()
            size = sum(entry.file_size for entry in entries)
            if len(entries) > _MOST_FILES or size > _LARGEST_UNPACKED:
                raise ValueError(f"it is over {_LARGEST_UNPACKED >> 30} GB or {_MOST_FILES} files")
            paths = [folder.joinpath(*_safe_path_parts(entry)) for entry in entries]
            for entry, path in zip(entries, paths, strict=True):
                if entry.filename.endswith(("/", "\\")):
                    path.mkdir(parents=True, exist_ok=True)
                    continue
                path.parent.mkdir(parents=True, exist_ok=True)
                with opened.open(entry) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
                if entry.external_attr >> 16 & stat.S_IXUSR:
                    path.chmod(0o755)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        advice = f"{_TAKE_THE_ZIP}; nothing was kept"
        raise SetupError(f"the zip can't be unpacked: {error}", advice) from error
    return folder


def _safe_path_parts(entry: zipfile.ZipInfo) -> tuple[str, ...]:
    """Returns the parts of a zip entry's path. Raises for a link, or a way out of the folder."""
    # It is read as Windows would, which finds the most ways out of a folder.
    path = PureWindowsPath(entry.filename)
    if path.anchor or any(re.search(r"[:\x00-\x1f]|^[. ]+$", part) for part in path.parts):
        raise ValueError(f"{entry.filename[:200]!r} leads outside its folder")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise ValueError(f"{entry.filename[:200]!r} is a link")
    return path.parts
