"""This module finds the mistakes in a build.txt that the game would refuse or ignore."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tmlrun.games.tmodloader.formats import tmod
from tmlrun.games.tmodloader.formats.tmod import SIDES, VERSION, build_properties, split_list
from tmlrun.problems import suggest
from tmlrun.runner.game import Finding

_FLAG_KEYS = ("noCompile", "playableOnPreview", "translationMod")
_PACKING_KEYS = ("buildIgnore", "hideCode", "hideResources", "includeSource")
_KEYS = (*tmod.LIST_KEYS, *tmod.TEXT_KEYS, "side", *_FLAG_KEYS, *_PACKING_KEYS)


def review_build_file(name: str, source: Path) -> Iterator[Finding]:
    """Yields a finding for each mistake in the build.txt of the mod with that source."""
    properties, file = build_properties(source), source / "build.txt"

    def problem(text: str, fix: str) -> Finding:
        return Finding("mod", "problem", f"{file} {text}", fix)

    for library in split_list(properties.get("dllReferences", "")):
        if not (source / "lib" / f"{library}.dll").is_file():
            present = [path.stem for path in source.glob("lib/*.dll")]
            nearest = suggest(library.removesuffix(".dll"), present, list_up_to=0)
            yield problem(
                f"has {library} in dllReferences, and there is no lib/{library}.dll",
                nearest or "put the file there, or take the name out",
            )
    is_precompiled = properties.get("noCompile", "").lower() == "true"
    if is_precompiled and not (source / f"{name}.dll").is_file():
        yield problem(f"has noCompile, and there is no {name}.dll", "put it there, or compile")
    # The game also reads a side as the number of its place in the list.
    if (side := properties.get("side", "both")).lower() not in SIDES and not side.isdigit():
        yield problem(f'has the side "{side}"', "write Both, Client, Server or NoSync")
    if not VERSION.fullmatch(version := properties.get("version", "1.0")):
        yield problem(f'has the version "{version}"', "write two to four numbers, such as 1.2")
    references = split_list(properties.get("modReferences", ""))
    references += split_list(properties.get("weakReferences", ""))
    for mod, times in Counter(each.partition("@")[0] for each in references).items():
        if times > 1:
            yield problem(f"refers to {mod} more than once", "keep one of them")
    for key in properties:
        is_unknown = key.isidentifier() and key not in _KEYS
        if is_unknown and (nearest := suggest(key, _KEYS, list_up_to=0)):
            yield Finding("mod", "note", f'the game ignores "{key}" in {file}', nearest)
