"""The names that a player sees, from the game's and the mods' own translations."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.formats.tmod import read_files
from tmlrun.games.tmodloader.host.cache import cached
from tmlrun.games.tmodloader.lookup.metadata import Metadata

ENGLISH = "en-US"
LANGUAGES = (ENGLISH, "de-DE", "it-IT", "fr-FR", "es-ES", "ru-RU", "zh-Hans", "pt-BR", "pl-PL")

Translation = tuple[str, str, str]
"""A kind, an internal name, and the text."""

_LARGEST_FILE = 16 << 20
_MOD_KEY = re.compile(r"Mods\.([^.]+)\.([^.]+)\.(?:.+\.)?([^.]+)\.(?:DisplayName|MapEntry)")
_MOD_KINDS = {
    "NPCs": "npc",
    "Items": "item",
    "Projectiles": "projectile",
    "Tiles": "tile",
    "Buffs": "buff",
    "Prefixes": "prefix",
    "Walls": "wall",
}
KINDS = (*_MOD_KINDS.values(), "other")
_VANILLA_KINDS = {
    "NPCName": "npc",
    "ItemName": "item",
    "ProjectileName": "projectile",
    "BuffName": "buff",
}


def of_game(program: Path, language: str) -> list[Translation]:
    """Terraria's translations are files inside tModLoader.dll. Raises ValueError or OSError."""
    spelled = language.replace("-", "[-_]")
    wanted = re.compile(
        rf"Terraria\.Localization\.Content\.{spelled}\.(Items|NPCs|Projectiles|Game)\.json"
    )

    def read() -> Iterator[Translation]:
        try:
            metadata = Metadata(program.read_bytes())
            places = metadata.resources()
            files = {name: metadata.resource(places[name]) for name in filter(wanted.match, places)}
        except Exception as error:  # the parser has no error class of its own
            raise ValueError(error) from error
        for name, data in files.items():
            for key, text in _texts(name, data, ""):
                category, _, content = key.partition(".")
                if category in _VANILLA_KINDS:
                    yield _VANILLA_KINDS[category], content, text

    return _kept(program, language, read)


def of_tmod(path: Path, language: str) -> list[Translation]:
    """Raises ValueError or OSError."""

    def read() -> Iterator[Translation]:
        files = read_files(path, lambda name: _prefix(name, language) is not None, _LARGEST_FILE)
        return _content(files, language)

    return _kept(path, language, read)


def of_source(source: Path, language: str) -> list[Translation]:
    """Raises ValueError or OSError."""
    paths = {path.relative_to(source).as_posix(): path for path in source.rglob("*.hjson")}
    packed = (name for name in sorted(paths) if not re.match(r"\.|bin/|obj/", name))
    names = (name for name in packed if _prefix(name, language) is not None)
    return list(_content({name: paths[name].read_bytes() for name in names}, language))


def _kept(
    file: Path, language: str, read: Callable[[], Iterator[Translation]]
) -> list[Translation]:
    def fill(entry: Path) -> None:
        (entry / "names.json").write_text(json.dumps(list(read())), encoding="utf-8")

    # A library of mods is gigabytes, too much to hash for a look-up.
    status = file.stat()
    entry = cached("names-1", [str(file), status.st_size, status.st_mtime_ns, language], fill)
    return list(map(tuple, json.loads((entry / "names.json").read_bytes())))


def _prefix(path: str, language: str) -> str | None:
    """What follows the language in a file's path goes before its keys. None for any other file."""
    found = re.search(rf"(?:^|[/_]){language}(?:[/_]([^/]+)(?:/.*)?)?\.hjson$", path)
    return found and (found[1] or "")


def _content(files: Mapping[str, bytes], language: str) -> Iterator[Translation]:
    texts: dict[str, str] = {}
    for name, data in files.items():
        texts.update(_texts(name, data, _prefix(name, language) or ""))
    for key, text in texts.items():
        if found := _MOD_KEY.fullmatch(key):
            shown = re.sub(r"\{\$([^{}]+)\}", lambda other: texts.get(other[1], other[0]), text)
            plain = re.sub(r"\[c/\w{6}:([^\]]*)\]", r"\1", shown)
            yield _MOD_KINDS.get(found[2], "other"), f"{found[1]}/{found[3]}", plain


def _texts(name: str, data: bytes, prefix: str) -> list[tuple[str, str]]:
    import hjson  # type: ignore[import-untyped]

    try:
        if not isinstance(root := hjson.loads(data.decode("utf-8-sig", "replace")), dict):
            raise ValueError("it is not a table of texts")
        return list(_flattened(prefix, root))
    except (ValueError, IndexError, RecursionError) as error:
        raise ValueError(f"{name}: {error}") from error


def _flattened(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict):
        yield key.replace(".$parentVal", ""), str(value)
        return
    for inner, item in value.items():
        yield from _flattened(f"{key}.{inner}" if key else inner, item)
