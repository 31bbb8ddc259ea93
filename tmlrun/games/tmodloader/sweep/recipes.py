"""This module writes the text of a recipe for each subject of a sweep.

The bot stands at `~0` on a flat floor, in the row `~-1`. Whatever a mod may refuse is `optional`.
"""

import json
import os
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from tmlrun.events import NOT_EXERCISED, SWEEP_TAG
from tmlrun.games.tmodloader.values.content import ContentKind, vanilla_ids

Row = dict[str, Any]
Content = dict[str, list[Row]]
"""The rows of `content(…)` by their kind, and those of `crafting` as the kind `recipe`."""

VANILLA = "Terraria"
LAUNCH = "launch: {mode: bot, world: blank, speed: max}"
HEADING = "# Written by `tmlrun sweep`, which replaces this file."

# Loot that is picked up runs hooks which are no part of the subject, and may need a client.
_NO_PICKUPS = "give: {item: EncumberingStone, slot: 49}"
_GOD = "set_player: {god: true}"
_MORTAL = "set_player: {god: false}"
_NEAR, _FAR, _BEHIND = "[~2, ~-2]", "[~8, ~-2]", "[~-3, ~-1]"
_TILE = "[~3, ~-1]"
_STATIONS = ("[~3, ~-2]", "[~-3, ~-2]", "[~0, ~-5]")
_LIFE_STAGES = ("70%", "45%", "20%", "5%")


@dataclass(frozen=True)
class Subject:
    kind: str
    name: str
    steps: Sequence[str]

    @property
    def title(self) -> str:
        # The title is no template, whatever the mod has called its content.
        return re.sub(r"[^\w/.+# -]", "_", f"{self.kind} {self.name}")

    def recipe(self, mods: Sequence[str]) -> str:
        lines = [HEADING, f"name: {_text(self.title)}", f"tags: [{SWEEP_TAG}, {self.kind}]"]
        # With one seed for all, a game is reused even if a mod draws random numbers as it starts.
        lines.append("seed: 1")
        if mods:
            lines.append(f"mods: [{', '.join(map(_text, mods))}]")
        steps = ("  - " + step.replace("\n", "\n    ") for step in self.steps if _has(step))
        return "\n".join([*lines, "steps:", *steps, ""])


def loading(mod: str) -> Subject:
    return Subject("mod", f"{mod} loads", [LAUNCH, "wait: 60 ticks"])


def subjects(mod: str, content: Content) -> Iterator[Subject]:
    """Yields every subject. Those that can share a game come first."""
    yield loading(mod)
    yield from _whole_mod(mod, content)
    weapons: dict[str, Row] = {}
    for row in content["item"]:
        if row["usable"] and row["shoots"] and not row["uses_ammo"]:
            weapons.setdefault(row["shoots"], row)
    pieces = defaultdict(list)
    for row in sorted(content["item"], key=itemgetter("name")):
        pieces[row["equip"]].append(row)
    for row in content["item"]:
        yield Subject("item", row["name"], [LAUNCH, *_item(row, pieces)])
    numbers: Counter[str] = Counter()
    for row in content["recipe"]:
        numbers[row["name"]] += 1
        yield Subject("recipe", f"{row['name']} {numbers[row['name']]}", [LAUNCH, *_recipe(row)])
    for row in content["projectile"]:
        steps = _projectile(row, weapons.get(row["name"]))
        yield Subject("projectile", row["name"], [LAUNCH, *steps])
    for kind, steps_of in (("npc", _npc), ("buff", _buff), ("tile", _tile), ("prefix", _prefix)):
        for row in content[kind]:
            yield Subject(kind, row["name"], [LAUNCH, *steps_of(row)])
    for kind in ("system", "config"):
        for row in content.get(kind, ()):
            round_trip = _optional(f"round_trip: {_text(row['name'])}", "done")
            exercised = _exercised(["done"], "it neither saves nor sends anything")
            yield Subject(kind, row["name"], [LAUNCH, round_trip, exercised])
    saves = ["wait: 30 ticks", "reenter", "wait: 30 ticks"]
    yield Subject("save", "the world and the character", [LAUNCH, *saves])
    generated = "launch: {mode: bot, world: {new: Sweep}, speed: max}"
    yield Subject("worldgen", "a small world", [generated, "wait: 120 ticks", "reenter"])


def _whole_mod(mod: str, content: Content) -> Iterator[Subject]:
    """Yields the subjects that are no single piece of content."""
    if mod != VANILLA:
        yield Subject("mod", f"{mod} content", [LAUNCH, f"check_content: {_text(mod)}"])
        shown_as_keys = f"texts(mod={json.dumps(mod)}) | where(is_key=true) | map(attribute='key')"
        yield Subject(
            "mod", f"{mod} text", [LAUNCH, f"assert: {json.dumps(f'{shown_as_keys} == []')}"]
        )
    keys = [_text(row["name"]) for row in content.get("keybind", ())]
    presses = [_optional(f"press: {{keys: [{key}], for: 2 ticks}}") for key in keys]
    yield Subject("player", "moves", [LAUNCH, *_moves(), *presses, "round_trip"])
    dies = [_optional("hurt: 20"), "wait: 5 ticks", _optional("die:"), "wait: 11s"]
    yield Subject("player", "dies", [LAUNCH, _NO_PICKUPS, *dies])
    for time in ("dawn", "dusk"):
        events = ("natural_spawn, times: 20", "town_arrival", "angler_quest")
        forced = [_optional(f"force: {{event: {event}}}") for event in events]
        steps = [LAUNCH, _NO_PICKUPS, _GOD, f"time: {time}", *forced, "wait: 30 ticks"]
        yield Subject("world", time, steps)


def _item(row: Row, pieces: dict[str, list[Row]]) -> Iterator[str]:
    item, uses = _name("item", row), []
    yield from (_NO_PICKUPS, _GOD, _optional(f"give: {item}", "given"), "round_trip")
    if row["usable"] or row["ammo"]:
        yield from _use(row)
        uses.append("used")
    if row["equip"] != "none":
        yield from _wear(row, pieces)
        uses.append("worn")
    yield _optional(f"give: {item}")
    yield _optional(f"open: {item}", "opened")
    yield "round_trip"
    # Away from any loot, the bot picks up only this item.
    yield from (_optional("teleport: [~-60, ~-1]"), "clear_inventory", _optional(f"give: {item}"))
    yield from (_optional(f"drop: {{item: {item}, at: [~-60, ~-1]}}"), "wait: 105 ticks")
    if uses:
        yield _exercised([*uses, "opened"], "the game would not use, wear or open it")
    else:
        yield _exercised(["given"], "the bot can't carry it")


def _use(row: Row) -> Iterator[str]:
    """Yields the steps that use an item with both buttons, or fire it if it is ammunition."""
    item = _name("item", row)
    if row["tile"] or row["wall"]:
        yield _optional(f"use: {{item: {item}, at: {_BEHIND}}}", "used")
        return
    # Most things that summon a boss work only at night.
    yield from ("time: dusk", _target(_NEAR))
    if row["ammo"] and not row["usable"]:
        item = _text(row.get("weapon") or "WoodenBow")
        yield f"give: {item}"
    yield from _supplies(row)
    for button, name in (("left", "used"), ("right", None)):
        if name is None and row["consumable"]:
            yield _optional(f"give: {item}")
        yield _optional(
            f"use: {{item: {item}, at: {_NEAR}, button: {button}, for: 30 ticks}}", name
        )
    yield "wait: 30 ticks"


def _supplies(row: Row) -> Iterator[str]:
    """Yields the steps that give the bot the ammunition and the mana that an item needs."""
    if row["uses_ammo"]:
        yield _optional(f"give: {{item: {_text(row['uses_ammo'])}, count: 20}}")
    if row.get("mana"):
        yield from (_optional("equip: HallowedHeadgear"), _optional("set_player: {mana: 120}"))


def _wear(row: Row, pieces: dict[str, list[Row]]) -> Iterator[str]:
    yield _optional(f"equip: {_name('item', row)}", "worn")
    if row["equip"] == "head":
        for slot in ("body", "legs"):
            if piece := _piece_of_set(row, pieces[slot]):
                yield _optional(f"equip: {_name('item', piece)}")
    if row["equip"] in ("head", "accessory"):
        yield from _moves()
    yield from (_optional("teleport: spawn"), _target(_NEAR), *_attack(), _MORTAL)
    yield from (_optional("hurt: 20"), _GOD, "wait: 10 ticks")


def _piece_of_set(head: Row, pieces: Sequence[Row]) -> Row | None:
    """Returns the sorted piece whose name begins most like a helmet's, as those of one set do."""

    def shared_letters(piece: Row) -> int:
        return len(os.path.commonprefix([head["name"], piece["name"]]))  # noqa: RUF071 (no paths)

    index = bisect(pieces, head["name"], key=itemgetter("name"))
    return max(pieces[max(0, index - 1) : index + 1], key=shared_letters, default=None)


def _moves() -> Iterator[str]:
    """Yields a dash, a jump, a second jump or flight, and the double tap of a set bonus."""
    for keys, ticks in (("Left", 1), ("Left, Jump", 10), ("Jump", 20), ("Down", 1), ("Down", 1)):
        yield _optional(f"press: {{keys: [{keys}], for: {ticks} ticks}}")


def _target(at: str) -> str:
    return _optional(f"spawn: {{npc: Zombie, at: {at}, still: true, life: 5000}}")


def _attack() -> Iterator[str]:
    """Yields a hit with a sword and one with a projectile, on whatever is next to the bot."""
    yield _optional("give: CopperBroadsword")
    yield _optional(f"use: {{item: CopperBroadsword, at: {_NEAR}}}")
    yield _optional(f"shoot: {{projectile: Bullet, aim: {_NEAR}}}")


def _recipe(row: Row) -> Iterator[str]:
    for station, at in zip(row["stations"], _STATIONS, strict=False):
        yield _optional(f"place: {{tile: {_text(station)}, at: {at}, support: true}}")
    for each in row["ingredients"]:
        count = max(1, min(each["stack"], 9999))
        yield _optional(f"give: {{item: {_name('item', each)}, count: {count}}}")
    yield _optional(f"craft: {_name('item', row)}", "crafted")
    yield _exercised(["crafted"], "its conditions aren't met, or a station doesn't fit")


def _projectile(row: Row, weapon: Row | None) -> Iterator[str]:
    name = _name("projectile", row)
    count = f"count(projectile={_operand('projectile', row)})"
    yield from (_NO_PICKUPS, _GOD, _target(_FAR), "settile: {area: [~-8, ~-8, 2, 8], tile: Stone}")
    if weapon:
        # A minion, a whip or a spear means nothing without its item.
        item = _name("item", weapon)
        yield from (_optional(f"give: {{item: {item}, count: 3}}"), *_supplies(weapon))
        yield _optional(f"use: {{item: {item}, at: {_FAR}, for: 40 ticks}}", "used")
        yield from ("round_trip", "wait: 60 ticks")
        yield _optional(f"use: {{item: {item}, at: [~-8, ~-2]}}")
    else:
        yield _optional(f"shoot: {{projectile: {name}, aim: {_FAR}}}")
        yield from ("round_trip", "wait: 2 ticks", _remember("flying", count))
        yield "wait: 40 ticks"
        yield _optional(f"shoot: {{projectile: {name}, aim: [~-8, ~-2]}}")
    if row["hostile"]:
        yield from (
            _MORTAL,
            _optional(f"shoot: {{projectile: {name}, at: {_BEHIND}, aim: {_NEAR}}}"),
        )
    yield from ("wait: 30 ticks", "round_trip")
    yield from _end_of_life(count)
    if weapon:
        yield _exercised(["used"], "the game would not use the item that makes it")
    else:
        yield _assume("flying > 0", "it ended at once, as one does that needs its parent")


def _end_of_life(count: str) -> Iterator[str]:
    yield f"wait: 300 ticks\nif: {count} > 0"


def _npc(row: Row) -> Iterator[str]:
    name, count = _name("npc", row), f"count(npc={_operand('npc', row)})"
    yield from (_NO_PICKUPS, _GOD, "time: dusk")
    yield _optional(f"spawn: {{npc: {name}, at: [~12, ~-1]}}")
    yield from ("round_trip", "wait: 5 ticks", _remember("staying", count))
    if row["town"] or row["friendly"]:
        for button in ("first", "second"):
            yield _optional(f"talk: {{npc: {name}, button: {button}}}")
        yield from (_target("[~18, ~-1]"), _optional("force: {event: emote}"))
    ticks = 300 if row["boss"] else 30
    yield f"wait: {max(ticks, 180)} ticks"
    for life in _LIFE_STAGES:
        yield from (_optional(f"set_npc: {{npc: {name}, life: {life}}}"), f"wait: {ticks} ticks")
    yield from ("round_trip", _optional(f"kill: {name}"), "wait: 30 ticks")
    # A second one stands next to the bot, so that each hits the other.
    yield _optional(f"spawn: {{npc: {name}, at: [~1, ~-1], still: true, life: 5000}}")
    yield from (*_attack(), _MORTAL, "wait: 10 ticks")
    yield _assume("staying > 0", "it vanished at once, as one does that needs its parent")


def _buff(row: Row) -> Iterator[str]:
    name = _name("buff", row)
    yield from (_NO_PICKUPS, _target(_NEAR))
    for _ in range(2):
        yield _optional(f"buff: {{buff: {name}, npc: Zombie, for: 60 ticks}}")
        yield _optional(f"buff: {{buff: {name}, for: 60 ticks}}", "given")
    yield from (*_attack(), _optional("hurt: 20"), "round_trip", "wait: 60 ticks")
    yield _exercised(["given"], "the bot is immune to it")


def _tile(row: Row) -> Iterator[str]:
    name = _name("tile", row)
    yield from (_NO_PICKUPS, _GOD)
    yield _optional(f"place: {{tile: {name}, at: {_TILE}, support: true}}", "placed")
    yield from ("wait: 20 ticks", "round_trip", "wire: [~0, ~-1, 4, 1]", "trip: [~0, ~-1]")
    yield _optional(f"force: {{event: tile_update, at: {_TILE}, times: 50}}")
    yield from (_optional("teleport: [~3, ~-4]"), "wait: 10 ticks")
    yield _optional("give: CopperHammer")
    yield _optional(f"use: {{item: CopperHammer, at: {_TILE}}}")
    # A click may open a window, after which the bot takes no more input.
    yield from (_optional(f"interact: {_TILE}"), "wait: 5 ticks", _optional(f"break: {_TILE}"))
    yield from ("wait: 5 ticks", _exercised(["placed"], "the game would not place it"))


def _prefix(row: Row) -> Iterator[str]:
    prefix = _name("prefix", row)
    yield _optional(f"equip: {{item: Shackle, prefix: {prefix}}}", "worn")
    yield _optional(f"give: {{item: CopperBroadsword, prefix: {prefix}}}", "given")
    yield from ("wait: 5 ticks", "round_trip")
    yield _exercised(["worn", "given"], "it fits neither a sword nor an accessory")


def _optional(step: str, name: str | None = None) -> str:
    """Returns a step that may be refused. The var `name` is none if it was."""
    step = (
        step.replace(", support: true", "").replace("~-2]}", "~-1]}")
        if step.startswith("place")
        else step
    )  # TEMP
    return f"{step}\noptional: true" + (f"\nas: {name}" if name else "")


def _exercised(names: Sequence[str], otherwise: str) -> str:
    """Returns the last step, which skips the scenario if all of these vars are none."""
    return _assume(" or ".join(f"{name} is not none" for name in names), otherwise)


def _assume(condition: str, otherwise: str) -> str:
    return f"assume: {condition}\nreason: {json.dumps(f'{NOT_EXERCISED}: {otherwise}')}"


def _identify(kind: ContentKind, row: Row) -> str | int:
    """Returns content's name, or its id if a recipe could mistake the name for something else."""
    name: str = row["name"]
    is_plain = re.fullmatch(r"[\w.-]+/[\w.+-]+", name) or name in vanilla_ids()[kind]
    return name if is_plain else int(row["id"])


def _name(kind: ContentKind, row: Row) -> str:
    return _text(str(_identify(kind, row)))


def _operand(kind: ContentKind, row: Row) -> str:
    return repr(_identify(kind, row))


def _remember(name: str, expression: str) -> str:
    return f'set: {{{name}: "{{{{ {expression} }}}}"}}'


def _text(text: str) -> str:
    """Returns YAML that a recipe reads as this text, and not as a template."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_/ ]*[A-Za-z0-9]", text) and text.lower() != "null":
        return text
    return json.dumps(text.replace("{", "{{ '{' }}"), ensure_ascii=not text.isprintable())


def _has(step: str) -> bool:  # TEMP
    from tmlrun.games.tmodloader.language.definition import LANGUAGE

    return re.split("[:\\n]", step)[0] in LANGUAGE.steps
