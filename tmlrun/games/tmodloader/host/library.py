"""The mods that the user has, and which of them a scenario gets."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from tmlrun.games.tmodloader.formats.tmod import Mod, read_tmod
from tmlrun.problems import Problem, UsageError, suggest
from tmlrun.recipe.header import ModRequirement, version_key

Asked = tuple[ModRequirement, str | None]
"""A requirement, and the mod that has it; None if the recipe has."""

_NAMES_LISTED = 40


class Library:
    def __init__(self, local: Path, workshop: Path, game_version: str) -> None:
        self.local = local
        self._workshop = workshop
        self._game_version = game_version
        self.unreadable: list[str] = []

    @cached_property
    def copies(self) -> dict[str, list[Mod]]:
        """Each mod's copies as the game ranks them: by version, and the local one in a tie."""
        copies: dict[str, list[Mod]] = {}
        for path in (*sorted(self.local.glob("*.tmod")), *self._subscribed()):
            try:
                mod = read_tmod(path)
            except (OSError, ValueError) as error:
                self.unreadable.append(f"{path} can't be read: {error}")
            else:
                copies.setdefault(mod.name, []).append(mod)
        for mods in copies.values():
            mods.sort(key=lambda mod: version_key(mod.version), reverse=True)
        return copies

    def forget_copies(self) -> None:
        vars(self).pop("copies", None)
        self.unreadable = []

    def local_copy(self, name: str) -> Mod | None:
        mods = self.copies.get(name, ())
        return next((mod for mod in mods if mod.file and mod.file.parent == self.local), None)

    def resolve(self, asked: Iterable[Asked], fixed: Mapping[str, Mod]) -> list[Mod]:
        """These mods and all that they need. One in `fixed` hides every other copy of itself."""
        known = dict.fromkeys(asked)
        while True:
            chosen, problems = {}, []
            for name in dict.fromkeys(requirement.name for requirement, _ in known):
                copies = [fixed[name]] if name in fixed else self.copies.get(name, [])
                own = [each for each in known if each[0].name == name]
                fit = (mod for mod in copies if all(need.accepts(mod.version) for need, _ in own))
                if mod := next(fit, None):
                    chosen[name] = mod
                else:
                    problems.append(self._unmet(own, copies, [*fixed, *self.copies]))
            further: dict[Asked, None] = dict.fromkeys(
                (need, mod.name)
                for mod in chosen.values()
                for need in (*mod.needs, *(n for n in mod.weakly_needs if n.name in chosen))
            )
            if further.keys() <= known.keys():
                break
            known |= further
        if problems:
            raise UsageError.of(problems)
        return list(chosen.values())

    def _unmet(self, asked: Sequence[Asked], copies: Sequence[Mod], names: list[str]) -> Problem:
        name = asked[0][0].name
        wanted = " and ".join(f"{need} (needed by {by})" if by else str(need) for need, by in asked)
        if copies:
            return Problem(
                f"no copy of {name} meets {wanted}",
                f"put a version that does into {self.local}, or ask for another",
                details=tuple(f"{mod.version}: {mod.file or 'from its source'}" for mod in copies),
            )
        names = sorted(set(names))
        more = f" and {len(names) - _NAMES_LISTED} more" * (len(names) > _NAMES_LISTED)
        nearest = suggest(name, names, list_up_to=0)
        return Problem(
            f"there is no mod {wanted}",
            nearest or f"subscribe to it, or put its .tmod into {self.local}",
            details=(
                f"looked in {self.local} and {self._workshop}",
                f"the mods are: {', '.join(names[:_NAMES_LISTED])}{more}",
                *self.unreadable,
            ),
        )

    def _subscribed(self) -> Iterator[Path]:
        """An item has a folder for each month's loader. The game takes the newest that it can."""
        for item in sorted(self._workshop.glob("*/")):
            months = {path: _month_of(path) for path in sorted(item.rglob("*.tmod"))}
            usable = [path for path in months if months[path] <= version_key(self._game_version)]
            if months:
                yield max(usable or months, key=months.__getitem__)


def _month_of(path: Path) -> list[int]:
    folder = path.parent.name
    return version_key(folder if re.fullmatch(r"[0-9]{4}\.[0-9]{1,2}", folder) else "0")
