"""Finds content's internal name from the name that a player sees."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import get_args

from tmlrun.games.tmodloader.host.inventory import enabled_mods, game_language, library_of
from tmlrun.games.tmodloader.host.release import PROGRAM
from tmlrun.games.tmodloader.host.settings import Settings, read_settings
from tmlrun.games.tmodloader.lookup import localization
from tmlrun.games.tmodloader.lookup.localization import ENGLISH, Translation
from tmlrun.games.tmodloader.values.content import ContentKind, squeezed, vanilla_names
from tmlrun.problems import TmlrunError, UsageError
from tmlrun.recipe.project import project_folder


@dataclass(frozen=True, slots=True)
class Named:
    kind: str
    name: str
    """As a recipe spells it."""
    display_name: str
    """Empty if no translation is at hand."""
    id: int | None = None
    """Only vanilla numbers stay the same between runs."""


class Catalogue:
    """Vanilla content, the mod under test's and the installed mods'."""

    def __init__(
        self,
        settings: Settings,
        *,
        language: str | None = None,
        only_enabled: bool = False,
        progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        """Texts are read in English and in `language`, by default the one that is played in."""
        self.unreadable: list[str] = []
        vanilla = {
            (kind, name): Named(kind, name, "", number)
            for kind in get_args(ContentKind)
            for number, name in vanilla_names(kind).items()
        }
        self._all = list(vanilla.values())
        for what, read in _readers(settings, only_enabled):
            progress(f"reading the names of {what}")
            for each in dict.fromkeys([language or game_language(settings), ENGLISH]):
                try:
                    self._all += [
                        replace(known, display_name=text)
                        if (known := vanilla.get((kind, name)))
                        else Named(kind, name, text)
                        for kind, name, text in read(each)
                    ]
                except (OSError, ValueError) as error:
                    self.unreadable.append(f"the names of {what} can't be read: {error}")

    def search(self, query: str, kind: str | None = None) -> list[Named]:
        """What has all of the words in one of its names, or is that number. The best first."""
        words, whole = [word for word in map(squeezed, query.split()) if word], squeezed(query)
        if not words:
            raise UsageError("there is nothing to look for", 'give a name, such as "blue slime"')
        ranked = []
        for each in (each for each in self._all if kind in (None, each.kind)):
            texts = _spellings(each)
            if each.id is not None and str(each.id) == query.strip():
                ranked.append(((False, False, 0), each))
            elif any(all(word in text for word in words) for text in texts):
                starts = any(text.startswith(whole) for text in texts)
                ranked.append(((whole not in texts, not starts, len(texts[0])), each))
        return self._once_each([each for _, each in sorted(ranked, key=lambda hit: hit[0])])

    def nearest(self, query: str, kind: str | None = None) -> list[Named]:
        known = [(_spellings(each), each) for each in self._all if kind in (None, each.kind)]
        texts = {text for spellings, _ in known for text in spellings}
        nearest = difflib.get_close_matches(squeezed(query)[:100], texts, n=5, cutoff=0.8)
        return self._once_each([each for text in nearest for its, each in known if text in its])

    def _once_each(self, hits: Sequence[Named]) -> list[Named]:
        """With the text that was found, or else with the first that it has."""
        texts = {
            (each.kind, each.name): each.display_name
            for each in reversed([*hits, *self._all])
            if each.display_name
        }
        unique = {(each.kind, each.name): each for each in hits}
        return [replace(each, display_name=texts.get(key, "")) for key, each in unique.items()]

    def shown_as(self, kind: str, text: str) -> list[str]:
        wanted = squeezed(text)
        alike = (each for each in self._all if each.kind == kind and wanted in _spellings(each))
        return list(dict.fromkeys(each.name for each in alike)) if wanted else []


def internal_names(kind: str, text: str) -> list[str]:
    """For a recipe's error, which must not turn into one about the settings."""
    catalogue = _at_hand(project_folder())
    return catalogue.shown_as(kind, text) if catalogue else []


@cache
def _at_hand(project: Path) -> Catalogue | None:
    """`project` is the cache's key: it is the one that the settings are read from."""
    with suppress(TmlrunError, ValueError):
        return Catalogue(read_settings(), only_enabled=True)
    return None


def _spellings(each: Named) -> tuple[str, ...]:
    mod, _, own = each.name.rpartition("/")
    texts = [squeezed(own), squeezed(re.sub(r"\{[^{}]*\}", "", each.display_name))]
    return (*texts, *(squeezed(mod) + text for text in texts if mod))


def _readers(
    settings: Settings, only_enabled: bool
) -> Iterator[tuple[str, Callable[[str], list[Translation]]]]:
    if settings.install:
        yield "the game", partial(localization.of_game, settings.install / PROGRAM)
    from_source = settings.mod_name if settings.mod_source else None
    if settings.mod_source:
        yield str(from_source), partial(localization.of_source, settings.mod_source)
    wanted = {settings.mod_name, *enabled_mods(settings.save_dir)} if only_enabled else None
    for name, (mod, *_) in library_of(settings).copies.items():
        if mod.file and name != from_source and (wanted is None or name in wanted):
            yield name, partial(localization.of_tmod, mod.file)
