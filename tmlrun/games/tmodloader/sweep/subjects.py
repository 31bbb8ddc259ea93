"""This module lists the subjects of a sweep, each with the text of its recipe."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tmlrun.events import SWEEP_TAG
from tmlrun.games.tmodloader.sweep import actions
from tmlrun.games.tmodloader.sweep.spelling import Row, text

Content = dict[str, list[Row]]
"""The rows of `content(…)` by their kind, and those of `crafting` as the kind `recipe`."""

VANILLA = "Terraria"
LAUNCH = "launch: {mode: bot, world: blank, speed: max}"
IDLE = "wait: 60 ticks"
HEADING = "# Written by `tmlrun sweep`, which replaces this file."

_ACTIONS = {
    "item": actions.item,
    "buff": actions.buff,
    "tile": actions.tile,
    "prefix": actions.prefix,
    "command": actions.command,
    "system": actions.saved_class,
    "config": actions.saved_class,
}


@dataclass(frozen=True)
class Subject:
    """A `Subject` is one thing that a sweep tries. Its steps can be gone through once."""

    kind: str
    name: str
    steps: Iterable[str]
    launch: str = LAUNCH

    @property
    def title(self) -> str:
        return re.sub(r"[^\w/.+ -]", "_", f"{self.kind} {self.name}")

    def recipe(self, mods: Sequence[str]) -> str:
        lines = [HEADING, f"name: {text(self.title)}", f"tags: [{SWEEP_TAG}, {self.kind}]"]
        # With one seed for all, a game is reused even if a mod draws random numbers as it starts.
        lines.append("seed: 1")
        if mods:
            lines.append(f"mods: [{', '.join(map(text, mods))}]")
        steps = ("  - " + step.replace("\n", "\n    ") for step in (self.launch, *self.steps))
        return "\n".join([*lines, "steps:", *steps, ""])


def loading(mod: str) -> Subject:
    return Subject("mod", f"{mod} loads", [IDLE])


def list_subjects(mod: str, content: Content) -> Iterator[Subject]:
    """Yields every subject. The last two save the world, which ends a shared game."""
    yield loading(mod)
    if mod != VANILLA:
        yield Subject("mod", f"{mod} content", [f"check_content: {text(mod)}"])
        yield Subject("mod", f"{mod} texts", actions.texts(mod))
    yield Subject("player", "moves", actions.moving(content.get("keybind", [])))
    yield Subject("player", "fishes", actions.fishing())
    yield Subject("player", "dies", actions.dying())
    for time in ("dawn", "dusk"):
        yield Subject("world", time, actions.chance_events(time))
    for kind, steps_of in _ACTIONS.items():
        yield from (Subject(kind, row["name"], steps_of(row)) for row in content.get(kind, ()))
    for row in content["npc"]:
        yield Subject("npc", row["name"], actions.npc(row, content.get("system", [])))
    weapons = {
        row["shoots"]: row
        for row in reversed(content["item"])
        if row["usable"] and not (row["uses_ammo"] or row["ammo"])
    }
    for row in content["projectile"]:
        yield Subject("projectile", row["name"], actions.projectile(row, weapons.get(row["name"])))
    for row in content["recipe"]:
        yield Subject("recipe", f"{row['name']} {row['index']}", actions.recipe(row))
    yield Subject("save", "world and character", [IDLE, "reenter", IDLE])
    generating = "launch: {mode: bot, world: {new: Sweep}, speed: max}"
    yield Subject("worldgen", "small world", [IDLE, "reenter", IDLE], generating)
