"""This module finds the internal names of content, from the game's and the mods' translations."""

import difflib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

from tmlrun.games.tmodloader.formats.files import read_json
from tmlrun.games.tmodloader.formats.tmod import read_files
from tmlrun.games.tmodloader.host.cache import cache_entry
from tmlrun.games.tmodloader.host.inventory import enabled_mods, mod_library
from tmlrun.games.tmodloader.host.release import PROGRAM
from tmlrun.games.tmodloader.host.settings import Settings, read_settings
from tmlrun.games.tmodloader.lookup.assembly import AssemblyMetadata
from tmlrun.games.tmodloader.lookup.mod_classes import (
    CLASS_KINDS,
    CONTENT_KINDS,
    classes_in_source,
    classes_in_tmod,
)
from tmlrun.games.tmodloader.values.content import (
    ENGLISH,
    LANGUAGES,
    ContentKind,
    normalize_name,
    vanilla_names,
)
from tmlrun.problems import TmlrunError, UsageError
from tmlrun.recipe.project import project_folder
from tmlrun.user_files import decode_text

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
KINDS = (*dict.fromkeys([*CONTENT_KINDS.values(), *CLASS_KINDS.values()]), "class", "other")
_VANILLA_KINDS = {
    "NPCName": "npc",
    "ItemName": "item",
    "ProjectileName": "projectile",
    "BuffName": "buff",
}


@dataclass(frozen=True, slots=True)
class ContentName:
    """A `ContentName` is the internal name of an item, NPC or the like, with a display name."""

    kind: str
    name: str
    """As a recipe spells it."""
    display_name: str
    """Empty if no translation is at hand."""
    id: int | None = None
    """Only vanilla numbers stay the same between runs."""


class ContentCatalogue:
    """A `ContentCatalogue` lists the names of vanilla content, and of mods' content and classes."""

    def __init__(
        self,
        settings: Settings,
        language: str | None,
        progress: Callable[[str], None],
        *,
        only_enabled: bool = False,
    ) -> None:
        """Reads the names in English and in `language`, by default the one that is played in."""
        self.unreadable: list[str] = []
        self.names: list[ContentName] = []
        for kind in get_args(ContentKind):
            self.names += [ContentName(kind, n, "", id_) for id_, n in vanilla_names(kind).items()]
        ids = {(each.kind, each.name): each.id for each in self.names}
        for what, read in _translation_sources(settings, only_enabled):
            progress(f"reading the names of {what}")
            for each in dict.fromkeys([language or _game_language(settings), ENGLISH]):
                try:
                    for kind, name, text in read(each):
                        self.names.append(ContentName(kind, name, text, ids.get((kind, name))))
                except (OSError, ValueError) as error:
                    self.unreadable.append(f"the names of {what} can't be read: {error}")

    def search(self, query: str, kind: str | None = None) -> list[ContentName]:
        """Returns the content that has all the words in a name, or that id, the best first."""
        words = [word for word in map(normalize_name, query.split()) if word]
        whole = normalize_name(query)
        if not words:
            raise UsageError("there is nothing to look for", 'give a name, such as "blue slime"')
        ranked = []
        for each in (each for each in self.names if kind in (None, each.kind)):
            texts = _search_keys(each)
            if each.id is not None and str(each.id) == query.strip():
                ranked.append(((False, False, 0), each))
            elif any(all(word in text for word in words) for text in texts):
                starts = any(text.startswith(whole) for text in texts)
                ranked.append(((whole not in texts, not starts, len(texts[0])), each))
        return self._deduplicate([each for _, each in sorted(ranked, key=lambda hit: hit[0])])

    def nearest(self, query: str, kind: str | None = None) -> list[ContentName]:
        """Returns the content whose names are most like a query that found nothing."""
        known = [(_search_keys(each), each) for each in self.names if kind in (None, each.kind)]
        texts = {text for spellings, _ in known for text in spellings}
        nearest = difflib.get_close_matches(normalize_name(query)[:100], texts, n=5, cutoff=0.8)
        return self._deduplicate([each for text in nearest for its, each in known if text in its])

    def _deduplicate(self, hits: Sequence[ContentName]) -> list[ContentName]:
        """Returns each content once, with the display name that was found, or else its first."""
        texts = {
            (each.kind, each.name): each.display_name
            for each in reversed([*hits, *self.names])
            if each.display_name
        }
        unique = {(each.kind, each.name): each for each in hits}
        # A class that is listed by what it is needs no second line as a class.
        for name in [name for kind, name in unique if kind != "class"]:
            unique.pop(("class", name), None)
        return [replace(each, display_name=texts.get(key, "")) for key, each in unique.items()]


def find_internal_names(kind: str, text: str) -> list[str]:
    """Returns the internal names of the enabled content that a player sees as `text`."""
    catalogue = _project_catalogue(project_folder())
    if not (catalogue and (wanted := normalize_name(text))):
        return []
    alike = (each for each in catalogue.names if each.kind == kind and wanted in _search_keys(each))
    return list(dict.fromkeys(each.name for each in alike))


def enabled_names(kind: str) -> list[str]:
    """Returns the internal names of one kind that the game and the enabled mods have."""
    catalogue = _project_catalogue(project_folder()) if kind in KINDS else None
    return sorted({each.name for each in catalogue.names if each.kind == kind}) if catalogue else []


@cache
def _project_catalogue(project: Path) -> ContentCatalogue | None:
    """Returns the enabled content's catalogue, read once for each project, or None on error."""
    # This serves the advice for a recipe's error, which must not turn into one about settings.
    with suppress(TmlrunError, ValueError):
        return ContentCatalogue(read_settings(), None, lambda text: None, only_enabled=True)
    return None


def _search_keys(each: ContentName) -> tuple[str, ...]:
    """Returns the normalised names by which content is found, with and without its mod's."""
    mod, _, own = each.name.rpartition("/")
    texts = [normalize_name(own), normalize_name(re.sub(r"\{[^{}]*\}", "", each.display_name))]
    return (*texts, *(normalize_name(mod) + text for text in texts if mod))


def _translation_sources(
    settings: Settings, only_enabled: bool
) -> Iterator[tuple[str, Callable[[str], Iterable[Translation]]]]:
    """Yields the name of the game and of each mod, with a function that reads its translations."""
    if settings.install:
        yield "the game", partial(_read_cached, _read_game_names, settings.install / PROGRAM)
    from_source = settings.mod_name if settings.mod_source else None
    if settings.mod_source:
        yield str(from_source), partial(_read_source_display_names, settings.mod_source)
        yield (
            str(from_source),
            partial(_read_classes, classes_in_source, str(from_source), settings.mod_source),
        )
    wanted = {settings.mod_name, *enabled_mods(settings.save_dir)} if only_enabled else None
    for name, (mod, *_) in mod_library(settings).copies.items():
        if mod.file and name != from_source and (wanted is None or name in wanted):
            yield name, partial(_read_cached, _read_tmod_display_names, mod.file)
            read_classes = partial(_read_classes, classes_in_tmod, name)
            yield name, partial(_read_cached, read_classes, mod.file, cache_name="classes-1")


def _game_language(settings: Settings) -> str:
    """Returns the language that the user plays in, or English if that is not known."""
    with suppress(ValueError):
        preferences = settings.save_dir and read_json(settings.save_dir / "config.json")
        if isinstance(preferences, dict) and preferences.get("Language") in LANGUAGES:
            return str(preferences["Language"])
    return ENGLISH


def _read_game_names(program: Path, language: str) -> Iterator[Translation]:
    """Yields Terraria's display names, which are embedded in tModLoader.dll."""
    spelled = language.replace("-", "[-_]")
    wanted = rf"Terraria\.Localization\.Content\.{spelled}\.(Items|NPCs|Projectiles|Game)\.json"
    try:
        files = AssemblyMetadata(program.read_bytes()).read_resources(re.compile(wanted))
    except Exception as error:  # the parser has no error class of its own
        raise ValueError(error) from error
    for name, data in files.items():
        for key, text in _parse_hjson(name, data, ""):
            category, _, content = key.partition(".")
            if category in _VANILLA_KINDS:
                yield _VANILLA_KINDS[category], content, text


def _read_tmod_display_names(path: Path, language: str) -> Iterator[Translation]:
    files = read_files(path, lambda name: _key_prefix(name, language) is not None, _LARGEST_FILE)
    return _parse_mod_names(files, language)


def _read_source_display_names(source: Path, language: str) -> Iterator[Translation]:
    paths = {path.relative_to(source).as_posix(): path for path in source.rglob("*.hjson")}
    packed = (name for name in sorted(paths) if not re.match(r"\.|bin/|obj/", name))
    names = (name for name in packed if _key_prefix(name, language) is not None)
    return _parse_mod_names({name: paths[name].read_bytes() for name in names}, language)


def _read_classes(
    list_classes: Callable[[str, Path], list[tuple[str, str]]], mod: str, path: Path, language: str
) -> Iterator[Translation]:
    """Yields a mod's classes, which have no display name, once: with the English names."""
    for kind, name in list_classes(mod, path) if language == ENGLISH else ():
        yield kind, name, ""


def _read_cached(
    read: Callable[[Path, str], Iterator[Translation]],
    file: Path,
    language: str,
    cache_name: str = "names-1",
) -> list[Translation]:
    """Returns what `read` gives for a file and a language, from the cache if it is there."""

    def write_names(entry: Path) -> None:
        (entry / "names.json").write_text(json.dumps(list(read(file, language))), encoding="utf-8")

    # A library of mods is gigabytes, too much to hash for a look-up.
    status = file.stat()
    key = [str(file), status.st_size, status.st_mtime_ns, language]
    entry = cache_entry(cache_name, key, write_names)
    return list(map(tuple, json.loads((entry / "names.json").read_bytes())))


def _key_prefix(path: str, language: str) -> str | None:
    """Returns the key prefix that a translation file's path implies; None for other files."""
    found = re.search(rf"(?:^|[/_]){language}(?:[/_]([^/]+)(?:/.*)?)?\.hjson$", path)
    return found and (found[1] or "")


def _parse_mod_names(files: Mapping[str, bytes], language: str) -> Iterator[Translation]:
    """Yields the display names in a mod's translation files, without references or colours."""
    texts: dict[str, str] = {}
    for name, data in files.items():
        texts.update(_parse_hjson(name, data, _key_prefix(name, language) or ""))
    for key, text in texts.items():
        if found := _MOD_KEY.fullmatch(key):
            shown = re.sub(r"\{\$([^{}]+)\}", lambda other: texts.get(other[1], other[0]), text)
            plain = re.sub(r"\[c/\w{6}:([^\]]*)\]", r"\1", shown)
            yield _MOD_KINDS.get(found[2], "other"), f"{found[1]}/{found[3]}", plain


def _parse_hjson(name: str, data: bytes, prefix: str) -> list[tuple[str, str]]:
    """Parses a translation file into pairs of a dotted key and its text."""
    import hjson  # type: ignore[import-untyped]

    try:
        if not isinstance(root := hjson.loads(decode_text(data, "replace")), dict):
            raise ValueError("it is not a table of texts")
        return list(_flatten(prefix, root))
    except (ValueError, IndexError, RecursionError) as error:
        raise ValueError(f"{name}: {error}") from error


def _flatten(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yields the dotted key and the text of each value in nested translation tables."""
    if not isinstance(value, dict):
        yield key.replace(".$parentVal", ""), str(value)
        return
    for inner, item in value.items():
        yield from _flatten(f"{key}.{inner}" if key else inner, item)
