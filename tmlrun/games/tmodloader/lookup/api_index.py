"""Searches the types and members of the game or a mod. Each assembly is read once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tmlrun.games.tmodloader.formats.tmod import read_code
from tmlrun.games.tmodloader.host.cache import cached, sha256_of
from tmlrun.games.tmodloader.host.inventory import install_folder, library_of
from tmlrun.games.tmodloader.host.release import PROGRAM
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.games.tmodloader.lookup.declarations import Declaration, Declarations
from tmlrun.problems import SetupError, UsageError, suggest
from tmlrun.saves.disk import explained

KINDS = ("type", "field", "property", "method", "event")


@dataclass(frozen=True)
class Found:
    matches: list[Declaration]
    """The best first, up to the limit."""
    total: int
    hidden: int
    """How many more there are among the private ones."""
    indexed: int


def find_assembly(settings: Settings, name: str | None = None) -> Path:
    """The game's, or that of an installed mod or of one of the game's libraries."""
    if name is None:
        return install_folder(settings) / PROGRAM
    libraries = sorted(settings.install.glob("Libraries/**/*.dll")) if settings.install else ()
    known = {path.stem: path for path in libraries if "Native" not in path.parts}
    known |= {mod.name: mod.file for mod, *_ in library_of(settings).copies.values() if mod.file}
    if name not in known:
        advice = suggest(name, known) or "give a mod's internal name, or a .dll or .tmod file"
        raise UsageError(f'there is no mod, library or file "{name}"', advice)
    return known[name]


class ApiIndex:
    def __init__(self, file: Path, progress: Callable[[str], None] = lambda text: None) -> None:
        """`file` is a .dll or a .tmod. `progress` is told only while a new one is read."""

        def fill(entry: Path) -> None:
            try:
                code = read_code(file) if file.suffix.lower() == ".tmod" else file.read_bytes()
                found = list(Declarations(code, lambda text: progress(f"{file.name}: {text}")))
            except Exception as error:  # the parser has no error class of its own
                message = f"the code in {file} can't be read: {error or type(error).__name__}"
                raise UsageError(message, "give a whole .NET assembly, or a .tmod") from error
            rows = (
                (each.path, each.kind, "+" * each.visible, each.type, each.signature)
                for each in found
                if (each.path + each.signature).isprintable()
            )
            (entry / "index.tsv").write_bytes("".join("\t".join(r) + "\n" for r in rows).encode())

        self._entry = cached("api-1", sha256_of(file), fill)
        with explained(f"read the cache at {self._entry}"):
            self._lines = (self._entry / "index.tsv").read_text("utf-8", "replace").splitlines()

    def search(
        self, query: str, *, kind: str | None = None, private: bool = False, limit: int = 40
    ) -> Found:
        """Each word must be in the path, in any case. What a named type inherits comes last."""
        if not (words := query.lower().split()):
            raise UsageError("there is nothing to look for", "give a name, such as NPC.NewNPC")
        if kind not in (None, *KINDS):
            raise UsageError(f'"{kind}" is not a kind', suggest(str(kind), KINDS))
        last = query.split()[-1]
        own = sorted(self._having(words), key=lambda each: _rank(each.path, last))
        found = dict.fromkeys([*own, *self._inherited(words)])
        hits = [each for each in found if kind in (None, each.kind)]
        shown = [each for each in hits if private or each.visible]
        return Found(shown[:limit], len(shown), len(hits) - len(shown), len(self._lines))

    def _having(self, words: Sequence[str]) -> list[Declaration]:
        lines = self._lines
        for word in words:
            lines = [line for line in lines if word in line[: line.find("\t")].lower()]
        return list(map(self._parsed, lines))

    def _inherited(self, words: Sequence[str]) -> Iterator[Declaration]:
        """Takes the query as `Type.Member` or `Type Member`, and looks in the type's bases."""
        if len(words) > 1 and words[0] in self._types:
            name, start = words[0], ""
        else:
            name, _, start = words[0].rpartition(".")
        for base in self._bases_of(name):
            prefix, constructor = f"{base.path}.", base.path.rpartition(".")[2]
            for each in self._having([prefix.lower() + start, *words[1:]]):
                member = each.path.removeprefix(prefix)
                if "." not in member and member != constructor:
                    yield each

    def _bases_of(self, name: str) -> list[Declaration]:
        """Returns those that are in this assembly, the nearest first."""
        named = self._types.get(name, [])
        types = list(named)
        # The loop also visits what it appends.
        for each in types:
            bases = self._types.get(each.type.partition("<")[0].lower(), [])
            types += [base for base in bases if base not in types]
        return types[len(named) :]

    @cached_property
    def _types(self) -> dict[str, list[Declaration]]:
        """Has each type under its name in lower case, with any number of its qualifiers."""
        types = defaultdict(list)
        for each in (self._parsed(line) for line in self._lines if "\ttype\t" in line):
            parts = each.path.lower().split(".")
            for first in range(len(parts)):
                types[".".join(parts[first:])].append(each)
        return dict(types)

    def nearest(self, query: str) -> str:
        """Advice for a query that found nothing."""
        names = {line[: line.find("\t")].rpartition(".")[2] for line in self._lines}
        return suggest(query.split()[-1].rpartition(".")[2], sorted(names), list_up_to=0)

    def _parsed(self, line: str) -> Declaration:
        try:
            path, kind, visible, type_, signature = line.split("\t")
        except ValueError:
            message = f"the cache at {self._entry} is damaged"
            raise SetupError(message, "delete that folder") from None
        return Declaration(path, kind, bool(visible), type_, signature)


def _rank(path: str, word: str) -> tuple[bool, bool, bool, bool, int, str]:
    """Whole names come before beginnings, and those before members that match by their type."""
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
