"""This module searches the types and members of the game or a mod, in a cached index."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tmlrun.games.tmodloader.formats.files import sha256_of
from tmlrun.games.tmodloader.formats.tmod import read_assembly
from tmlrun.games.tmodloader.host.cache import cache_entry
from tmlrun.games.tmodloader.host.inventory import install_folder, mod_library
from tmlrun.games.tmodloader.host.release import PROGRAM
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.games.tmodloader.lookup.assembly import Declaration, DeclarationReader
from tmlrun.problems import SetupError, UsageError, suggest
from tmlrun.saves.disk import explaining_os_errors

KINDS = ("type", "field", "property", "method", "event")


class ApiMatches(NamedTuple):
    matches: list[Declaration]
    """The best first, up to the limit."""
    total: int
    hidden: int
    """How many more there are among the private ones."""
    indexed: int


def find_assembly(settings: Settings, name: str | None = None) -> Path:
    """Returns the game's assembly, or by name the file of an installed mod or a game's library."""
    if name is None:
        return install_folder(settings) / PROGRAM
    libraries = sorted(settings.install.glob("Libraries/**/*.dll")) if settings.install else ()
    known = {path.stem: path for path in libraries if "Native" not in path.parts}
    known |= {mod.name: mod.file for mod, *_ in mod_library(settings).copies.values() if mod.file}
    if name not in known:
        advice = suggest(name, known) or "give a mod's internal name, or a .dll or .tmod file"
        raise UsageError(f'there is no mod, library or file "{name}"', advice)
    return known[name]


class ApiIndex:
    """An `ApiIndex` is a searchable list of the declarations in one assembly."""

    def __init__(self, file: Path, progress: Callable[[str], None]) -> None:
        """Loads the index of a .dll or .tmod from the cache, building it first if need be."""

        def write_index(entry: Path) -> None:
            try:
                code = read_assembly(file) if file.suffix.lower() == ".tmod" else file.read_bytes()
                found = list(DeclarationReader(code, lambda text: progress(f"{file.name}: {text}")))
            except Exception as error:  # the parser has no error class of its own
                message = f"the code in {file} can't be read: {error or type(error).__name__}"
                raise UsageError(message, "give a whole .NET assembly, or a .tmod") from error
            rows = (
                (each.path, each.kind, "+" if each.visible else "", each.type, each.signature)
                for each in found
                if (each.path + each.signature).isprintable()
            )
            (entry / "index.tsv").write_bytes("".join("\t".join(r) + "\n" for r in rows).encode())

        self._entry = cache_entry("api-1", sha256_of(file), write_index)
        with explaining_os_errors(f"read the cache at {self._entry}"):
            self._lines = (self._entry / "index.tsv").read_text("utf-8", "replace").splitlines()

    def search(self, query: str, kind: str | None, limit: int, private: bool = False) -> ApiMatches:
        """Finds the declarations whose path has each word. What a named type inherits is last."""
        if not (words := query.lower().split()):
            raise UsageError("there is nothing to look for", "give a name, such as NPC.NewNPC")
        last = query.split()[-1]
        own = sorted(self._find_by_words(words), key=lambda each: _relevance_key(each.path, last))
        found = dict.fromkeys([*own, *self._find_inherited(words)])
        hits = [each for each in found if kind in (None, each.kind)]
        shown = [each for each in hits if private or each.visible]
        return ApiMatches(shown[:limit], len(shown), len(hits) - len(shown), len(self._lines))

    def _find_by_words(self, words: Sequence[str]) -> list[Declaration]:
        """Returns the declarations whose path holds each of the lower-case words."""
        lines = self._lines
        for word in words:
            lines = [line for line in lines if word in line[: line.find("\t")].lower()]
        return list(map(self._parse_index_line, lines))

    def _find_inherited(self, words: Sequence[str]) -> Iterator[Declaration]:
        """Takes the words as `Type.Member` or `Type Member`, and yields matches in its bases."""
        if len(words) > 1 and words[0] in self._types_by_name:
            name, start = words[0], ""
        else:
            name, _, start = words[0].rpartition(".")
        for base in self._bases_of(name):
            prefix, constructor = f"{base.path}.", base.path.rpartition(".")[2]
            for each in self._find_by_words([prefix.lower() + start, *words[1:]]):
                member = each.path.removeprefix(prefix)
                if "." not in member and member != constructor:
                    yield each

    def _bases_of(self, name: str) -> list[Declaration]:
        """Returns a type's base types that are in this assembly, the nearest first."""
        named = self._types_by_name.get(name, [])
        types = list(named)
        # The loop also visits what it appends.
        for each in types:
            bases = self._types_by_name.get(each.type.partition("<")[0].lower(), [])
            types += [base for base in bases if base not in types]
        return types[len(named) :]

    @cached_property
    def _types_by_name(self) -> dict[str, list[Declaration]]:
        """Returns the types by lower-case name, under that with any number of its qualifiers."""
        types = defaultdict(list)
        for each in (self._parse_index_line(line) for line in self._lines if "\ttype\t" in line):
            parts = each.path.lower().split(".")
            for first in range(len(parts)):
                types[".".join(parts[first:])].append(each)
        return dict(types)

    def suggest_similar_names(self, query: str) -> str:
        names = {line[: line.find("\t")].rpartition(".")[2] for line in self._lines}
        return suggest(query.split()[-1].rpartition(".")[2], sorted(names), list_up_to=0)

    def _parse_index_line(self, line: str) -> Declaration:
        try:
            path, kind, visible, type_, signature = line.split("\t")
        except ValueError:
            message = f"the cache at {self._entry} is damaged"
            raise SetupError(message, "delete that folder") from None
        return Declaration(path, kind, bool(visible), type_, signature)


def _relevance_key(path: str, word: str) -> tuple[bool, bool, bool, bool, int, str]:
    """Returns a sort key that puts whole names first, then beginnings, then other matches."""
    dotted, folded = f".{path}", word.lower()
    own = ".".join(path.lower().split(".")[-1 - word.count(".") :])
    return (
        not dotted.endswith(f".{word}"),
        own != folded,
        not own.startswith(folded),
        folded not in own,
        path.count("."),
        path.lower(),
    )
