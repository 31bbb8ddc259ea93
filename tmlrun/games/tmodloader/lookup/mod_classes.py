"""This module lists a mod's classes without a game, named as `state` and `content` name them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tmlrun.games.tmodloader.formats.files import read_text
from tmlrun.games.tmodloader.formats.tmod import read_assembly
from tmlrun.games.tmodloader.host.mod_source import source_files
from tmlrun.games.tmodloader.lookup.assembly import AssemblyMetadata, GenericScope, TypeFormatter

CONTENT_KINDS = {
    "ModNPC": "npc",
    "ModItem": "item",
    "ModProjectile": "projectile",
    "ModBuff": "buff",
    "ModTile": "tile",
    "ModPylon": "tile",
    "ModWall": "wall",
    "ModPrefix": "prefix",
    "ModMount": "mount",
    "ModBiome": "biome",
    "ModCommand": "command",
}
"""The kind of the content that derives from each of the game's classes. It has a short name."""
CLASS_KINDS = {
    "ModSystem": "system",
    "ModPlayer": "player",
    "ModConfig": "config",
    "ModTileEntity": "tile_entity",
    "TEModdedPylon": "tile_entity",
    **dict.fromkeys(["GlobalNPC", "GlobalItem", "GlobalProjectile"], "global"),
}

_NOT_CODE = re.compile(
    r'''//[^\n]*|/\*.*?\*/|""".*?"""|@\$?"(?:[^"]|"")*"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\]|\\\w*.??)\'''',
    re.DOTALL,
)
_TOKEN = re.compile(
    r"\bnamespace\s+(?P<namespace>[\w.]+)\s*(?P<opens>[;{])"
    r"|(?P<abstract>\babstract\s+(?:\w+\s+){0,4})?\b(?:record\s+)?(?:class|struct|record)\s+"
    r"@?(?!where\b)(?P<name>\w++)\s*+(?P<generic><[^<>]*>)?\s*+(?:\([^{};]*?\))?\s*"
    r"(?::\s*(?P<base>[\w.]+)[^{};]*|where\b[^{};]*)?(?P<body>[;{])"
    r"|[{}]"
)
_INTERFACE, _ABSTRACT = 0x20, 0x80


class _Class(NamedTuple):
    path: str
    """Its namespace, outer classes and name, with dots between. A generic one's has a backtick."""
    base: str
    is_abstract: bool


def classes_in_source(mod: str, source: Path) -> list[tuple[str, str]]:
    """Returns the kinds and names of the classes that a mod's C# declares, in any `#if`."""
    files = [file for path, file in source_files(source).items() if path.endswith(".cs")]
    return _kinds_and_names(mod, (each for file in files for each in _declared(read_text(file))))


def classes_in_tmod(mod: str, file: Path) -> list[tuple[str, str]]:
    """Returns the kinds and names of a built mod's classes. Raises ValueError or OSError."""
    code = read_assembly(file)
    try:
        return _kinds_and_names(mod, _compiled(AssemblyMetadata(code)))
    except Exception as error:  # the parser has no error class of its own
        raise ValueError(error) from error


def _declared(code: str) -> Iterator[_Class]:
    """Yields the classes of one C# file, following its braces to tell what each is inside."""
    scopes: list[str] = []
    for token in _TOKEN.finditer(_NOT_CODE.sub(" ", code)):
        if token[0] == "}":
            del scopes[-1:]
        elif token["name"]:
            name = token["name"] + ("`" if token["generic"] else "")
            path = ".".join(filter(None, [*scopes, name]))
            yield _Class(path, token["base"] or "", bool(token["abstract"]))
            if token["body"] == "{":
                scopes.append(name)
        else:
            scopes.append(token["namespace"] or "")


def _compiled(metadata: AssemblyMetadata) -> Iterator[_Class]:
    types = metadata.rows("TypeDef")
    outer = {
        row.NestedClass_Index: row.EnclosingClass_Index for row in metadata.rows("NestedClass")
    }

    def path_of(row: int) -> str:
        namespace = metadata.string(types[row - 1].TypeNamespace_StringIndex)
        around = path_of(outer[row]) if row in outer else namespace
        return f"{around}.{metadata.string(types[row - 1].TypeName_StringIndex)}".lstrip(".")

    paths = [path_of(row) for row in range(1, len(types) + 1)]
    formatter = TypeFormatter(metadata, paths)
    for path, row in zip(paths, types, strict=True):
        base = formatter.format_token(row.Extends_CodedIndex, GenericScope()).partition("<")[0]
        if not row.Flags & _INTERFACE and base not in ("Enum", "MulticastDelegate"):
            yield _Class(path, base, bool(row.Flags & _ABSTRACT))


def _kinds_and_names(mod: str, declarations: Iterable[_Class]) -> list[tuple[str, str]]:
    """Returns each class as a `class`, and also under the kind that its base class gives it."""
    found = list(declarations)
    bases = {_last_part(each.path): _last_part(each.base) for each in found if each.base}
    own_base = {each.path: _last_part(each.base) for each in found if each.base}
    abstract = {each.path for each in found if each.is_abstract}
    hidden = re.compile(r"[<`]|^(System|Microsoft)\.|^TmlRun\.[^.]+")
    paths = sorted({each.path for each in found if not hidden.search(each.path)})
    uses = Counter(ending for path in paths for ending in _endings(path))
    listed = []
    for path in paths:
        name = next((ending for ending in _endings(path) if uses[ending] == 1), path)
        listed.append(("class", f"{mod}/{name}"))
        base, seen = "" if path in abstract else own_base.get(path, ""), set()
        while base in bases and base not in seen:
            seen.add(base)
            base = bases[base]
        if base in CONTENT_KINDS:
            listed.append((CONTENT_KINDS[base], f"{mod}/{_last_part(path)}"))
        elif base in CLASS_KINDS:
            listed.append((CLASS_KINDS[base], f"{mod}/{name}"))
    return listed


def _last_part(path: str) -> str:
    return path.rpartition(".")[2].partition("`")[0]


def _endings(path: str) -> list[str]:
    """Returns the ways to name a class, the shortest first: `C`, `B.C` and `A.B.C`."""
    parts = path.split(".")
    return [".".join(parts[-count:]) for count in range(1, len(parts) + 1)]
