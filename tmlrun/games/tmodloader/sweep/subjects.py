"""This module lists the subjects of a sweep, each with the text of its recipe."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tmlrun.events import SWEEP_TAG
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.sweep import actions
from tmlrun.games.tmodloader.sweep.spelling import Row, list_of_steps, text

Content = dict[str, list[Row]]
"""The rows of `content(…)` by their kind, and those of `crafting` as the kind `recipe`."""

VANILLA = "Terraria"
IDLE = "wait: 60 ticks"
KINDS_WITH_GLOBALS = ("item", "npc", "projectile", "tile", "buff")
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


def launching(configs: Configs | None = None) -> str:
    more = f", configs: {json.dumps(configs)}" if configs else ""
    return f"launch: {{mode: bot, world: blank, speed: max{more}}}"


@dataclass(frozen=True)
class Subject:
    """A `Subject` is one thing that a sweep tries. Its steps can be gone through once."""

    kind: str
    name: str
    steps: Iterable[str]
    launch: str = launching()

    @property
    def title(self) -> str:
        return re.sub(r"[^\w/.+ -]", "_", f"{self.kind} {self.name}")

    def recipe(self, mods: Sequence[str]) -> str:
        lines = [HEADING, f"name: {text(self.title)}", f"tags: [{SWEEP_TAG}, {self.kind}]"]
        # With one seed for all, a game is reused even if a mod draws random numbers as it starts.
        lines.append("seed: 1")
        if mods:
            lines.append(f"mods: [{', '.join(map(text, mods))}]")
        return "\n".join([*lines, list_of_steps((self.launch, *self.steps)), ""])


def loading(mod: str) -> Subject:
    return Subject("mod", f"{mod} loads", [IDLE])


def list_subjects(mod: str, content: Content) -> Iterator[Subject]:
    """Yields the subjects that share a game. The last saves the world, which ends that."""
    yield loading(mod)
    if mod != VANILLA:
        yield _checking_content(mod)
        yield Subject("mod", f"{mod} texts", actions.texts(mod))
    yield from _list_actions(content)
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
    if of_entities := [
        row for row in content.get("global", ()) if row["item"] or row["npc"] or row["projectile"]
    ]:
        yield Subject("save", "globals", actions.saved_globals(of_entities))
    yield Subject("save", "world and character", [IDLE, "reenter", IDLE])


def generating() -> Subject:
    launch = "launch: {mode: bot, world: {new: Sweep}, speed: max}"
    return Subject("worldgen", "small world", [IDLE, "reenter", IDLE], launch)


def switches_that_are_off(content: Content) -> Configs:
    """Returns the configs that turn on each switch which may keep content from loading."""
    return {
        row["name"]: dict.fromkeys(row["off"], True)
        for row in content.get("config", ())
        if row["off"] and re.fullmatch(r"\w+/\w+", row["name"])
    }


def list_switched_subjects(mod: str, usual: Content, switched: Content | None) -> Iterator[Subject]:
    """Yields the subjects that the switches add. `switched` is None if the mod then can't play."""
    subjects = [loading(mod)]
    if switched:
        known = {each.title for each in list_subjects(mod, usual)}
        added = {
            kind: [row for row in switched[kind] if row not in usual[kind]]
            for kind in ("global", "player")
        }
        # What a new class applies to is tried again.
        again = {name for row in added["global"] for name in _targets_of(row)}
        subjects = [
            each
            for each in list_subjects(mod, switched)
            if each.title not in known
            or each.name.partition(" ")[0] in again
            or (each.kind == "player" and added["player"])
        ]
        subjects += [_checking_content(mod)] if subjects else []
    launch = launching(switches_that_are_off(usual))
    for each in subjects:
        yield replace(each, name=f"{each.name} with switches on", launch=launch)


def _targets_of(row: Row) -> set[str]:
    """Returns the names of the game's own content that a global is tried on."""
    return {name for kind in KINDS_WITH_GLOBALS for name in row[kind]}


def _checking_content(mod: str) -> Subject:
    return Subject("mod", f"{mod} content", [f"check_content: {text(mod)}"])


def _list_actions(content: Content) -> Iterator[Subject]:
    moving = actions.moving(content.get("keybind", []), content.get("player", []))
    yield Subject("player", "moves", moving)
    yield Subject("player", "fishes", actions.fishing())
    yield Subject("player", "dies", actions.dying())
    for time in ("dawn", "dusk"):
        yield Subject("world", time, actions.chance_events(time))
