"""This module has the steps that a sweep takes with each kind of subject.

The bot stands at `~0` on a flat floor, in the row `~-1`. Whatever a mod may refuse is `optional`.
"""

import json
import re
from collections.abc import Iterator

from tmlrun.games.tmodloader.protocol.verbs.entry import BOSSES
from tmlrun.games.tmodloader.sweep.spelling import (
    Row,
    assume,
    assume_any,
    during,
    identify,
    name_of,
    operand_of,
    optional,
    remember,
    text,
)

# Loot that is picked up runs hooks which are no part of the subject, and may need a client.
_NO_PICKUPS = "give: {item: EncumberingStone, slot: 49}"
# Both are refused once the bot is dead, and with some gear any hit is fatal.
_GOD, _MORTAL = optional("set_player: {god: true}"), optional("set_player: {god: false}")
_DEATH = (_MORTAL, optional("die:"), "wait: 5 ticks")
# Most bosses come only at night, and flee by day.
_NIGHT = "time: dusk"
_NEAR, _FAR, _BEHIND, _WALL = "[~2, ~-2]", "[~6, ~-2]", "[~-3, ~-1]", "[~-7, ~-2]"
_TILE = "[~3, ~-3]"
_LIFE_STAGES = ("70%", "45%", "20%", "5%")
# Together these outlast the 3,600 ticks that a projectile has unless it sets its own.
_WAITS_FOR_AN_END = (60, 240, 900, 2400)
_PVP = optional("force: pvp_hit")
# It dies of the first hit, and drops no coins. Mods take an NPC with 5 life for a critter.
_VICTIM = optional("spawn: {npc: ServantofCthulhu, at: [~2, ~-1], still: true, life: 6}")
_GRAPPLE = (optional("press: Grapple"), "wait: 20 ticks")
# The wait lets cooldowns end, and mana and a mod's own resources fill up.
_LATE_GAME = (
    optional(f"set_world: {{hardmode: true, downed: [{', '.join(BOSSES)}]}}"),
    optional("set_player: {upgraded: true}"),
    "wait: 600 ticks",
)


def texts(mod: str) -> Iterator[str]:
    shown_as_keys = f"texts(mod={json.dumps(mod)}) | where(is_key=true) | map(attribute='key')"
    yield f"assert: {json.dumps(f'{shown_as_keys} == []')}"


def moving(keybinds: list[Row], mod_players: list[Row]) -> Iterator[str]:
    yield from _moves()
    for row in keybinds:
        yield optional(f"press: {{keys: [{text(row['name'])}], for: 2 ticks}}")
    yield "round_trip"
    yield from (optional(f"round_trip: {text(row['name'])}") for row in mod_players)


def dying() -> Iterator[str]:
    yield from (_NO_PICKUPS, *_brawl(), "wait: 5 ticks", optional("die:"), "wait: 11s")


def fishing() -> Iterator[str]:
    """Yields the steps that dig a pond of the smallest size that has fish, and catch one."""
    yield optional("cleartile: [~3, ~0, 25, 5]")
    yield optional("liquid: {kind: water, area: [~3, ~0, 25, 5]}")
    yield from (optional("give: GoldenFishingRod"), optional("give: MasterBait, 5"))
    cast = optional("use: {item: GoldenFishingRod, at: [~8, ~0]}")
    yield from (cast, "wait: 120 ticks", optional("force: {event: bite, times: 20}", "bitten"))
    yield from (cast, "wait: 30 ticks", assume_any(["bitten"], "nothing would bite"))


def chance_events(time: str) -> Iterator[str]:
    yield from (_NO_PICKUPS, _GOD, f"time: {time}")
    for event in ("natural_spawn, times: 10", "town_arrival", "angler_quest, times: 300"):
        yield optional(f"force: {{event: {event}}}")
    yield "wait: 30 ticks"


def item(row: Row) -> Iterator[str]:
    name, signs = name_of("item", row), []
    yield from (_NO_PICKUPS, _GOD, optional(f"give: {name}, 4", "given"))
    if row["usable"] or row["weapon"]:
        yield from _use(row)
        signs.append("used")
    elif row["shoots"]:
        yield from _GRAPPLE
    if row["equip"] != "none":
        yield from _wear(row)
        signs.append("worn")
    yield "round_trip"
    yield optional(f"open: {name}", "opened")
    if row["damage"] > 0 or row["equip"] == "accessory":
        yield optional(f"item_action: {{item: {name}, action: reforge}}")
    for action in ("split", "research"):
        yield optional(f"item_action: {{item: {name}, action: {action}}}")
    # Away from any loot, the bot picks up only this item.
    yield from (optional("teleport: [~-60, ~0]"), "clear_inventory", optional(f"give: {name}"))
    yield from (optional(f"drop: {{item: {name}, at: [~-60, ~-1], delay: 5}}"), "wait: 10 ticks")
    yield _tooltip(identify("item", row))
    if row["set"] or row["equip"] == "accessory":
        yield from _DEATH
    if signs:
        yield assume_any([*signs, "opened"], "the game would not use, wear or open it")
    else:
        yield assume_any(["given"], "the bot can't carry it")


def _tooltip(item: str | int) -> str:
    # The game refuses the read `tooltip` where a server would lack lines, and no read is optional.
    return optional(f"trigger: 'tooltip:{json.dumps({'item': item})}'")


def _use(row: Row) -> Iterator[str]:
    """Yields the steps that use an item with both buttons, or fire it if it is ammunition."""
    name = name_of("item", row)
    is_placed = row["tile"] or row["wall"]
    if not is_placed:
        yield from (_NIGHT, _VICTIM, _target(2)) if row["damage"] > 0 else (_NIGHT, _target(2))
        if row["ammo_item"]:
            yield optional(f"use: {{item: {name}, at: {_NEAR}}}")
        if row["damage"] <= 0 and not (row["consumable"] or row["shoots"]):
            # It may be a net.
            yield optional("spawn: {npc: Bunny, at: [~1, ~0], still: true, life: 5000}")
        yield from _supplies(row)
    if row["usable"]:
        yield from _click(row)
    if row["extractable"]:
        yield optional("place: {tile: Extractinator, at: [~3, ~-1]}")
        yield optional(f"use: {{item: {name}, at: [~3, ~-2]}}")
    if row["wall"]:
        yield from (
            optional(f"force: {{event: tile_update, at: {_BEHIND}, times: 200}}"),
            optional("give: Pwnhammer"),
            optional(f"use: {{item: Pwnhammer, at: {_BEHIND}, for: 1s}}"),
        )
    if row["weapon"]:
        yield from (optional(f"give: {text(row['weapon'])}"), optional(f"give: {name}"))
        fire = f"use: {{item: {text(row['weapon'])}, at: {_NEAR}}}"
        yield optional(fire, None if row["usable"] else "used")
    if row["mount"]:
        yield optional("press: {keys: [Left], for: 40 ticks}")
        yield from (*_moves(), optional("press: QuickMount"))
    elif row["buff"] and not row["consumable"]:
        # A pet or a minion follows.
        yield from _moves()
    elif row["shoots"] and row["damage"] <= 0:
        yield from _GRAPPLE
    elif not is_placed:
        yield "wait: 20 ticks"


def _click(row: Row) -> Iterator[str]:
    """Yields two uses of an item with the left button, and one with the right."""
    name, is_placed = name_of("item", row), row["tile"] or row["wall"]
    at, ticks = (_BEHIND, 1) if is_placed else (_NEAR, 30)
    first = optional(f"use: {{item: {name}, at: {at}, for: {ticks} ticks}}", "used")
    yield first
    if not is_placed:
        yield from (f"{step}\nif: used is none" for step in (*_LATE_GAME, first))
    # Most items are used once for each click, however long it is held.
    yield optional(f"use: {{item: {name}, at: {_NEAR}}}")
    if row["damage"] > 0:
        yield _PVP
    yield optional(f"use: {{item: {name}, at: {at}, for: {ticks} ticks, button: right}}")


def _supplies(row: Row) -> Iterator[str]:
    """Yields the steps that give the bot the ammunition and the mana that an item needs."""
    if row["ammo_item"]:
        yield optional(f"give: {text(row['ammo_item'])}, 20")
    if row["mana"]:
        yield from (optional("equip: HallowedHeadgear"), optional("set_player: {mana: 120}"))


def _wear(row: Row) -> Iterator[str]:
    yield optional(f"equip: {name_of('item', row)}", "worn")
    yield from (optional(f"equip: {text(piece)}") for piece in row["set"])
    if row["set"] or row["equip"] == "accessory":
        yield from (*_moves(), optional("teleport: spawn"))
    yield from (*_brawl(), _GOD)
    yield optional(f"item_action: {{item: {name_of('item', row)}, action: vanity}}")
    if row["equip"] == "accessory":
        # The game asks whether a second one goes with the first.
        yield optional(f"give: {name_of('item', row)}")
        yield optional(f"item_action: {{item: {name_of('item', row)}, action: swap}}")


def _moves() -> Iterator[str]:
    """Yields the double taps of a dash and a set bonus, a jump, and a second jump or flight."""
    for keys, ticks in (("Left, Down", 1), ("Left, Down", 1), ("Jump", 10), ("Left, Jump", 20)):
        yield optional(f"press: {{keys: [{keys}], for: {ticks} ticks}}")


def _target(distance: int) -> str:
    return optional(f"spawn: {{npc: Zombie, at: [~{distance}, ~0], still: true, life: 5000}}")


def _attack(shot: str = "Bullet", sword: str = "CopperBroadsword") -> Iterator[str]:
    """Yields a hit with a projectile and one with a sword, on whatever is next to the bot."""
    yield optional(f"shoot: {{projectile: {shot}, aim: {_NEAR}}}")
    yield optional(f"give: {sword}")
    yield optional(f"use: {{item: {sword}, at: {_NEAR}}}")


def _brawl() -> Iterator[str]:
    """Yields a kill, a hit, and each way to be hurt, after which the bot is mortal."""
    yield from (_VICTIM, _target(2), *_attack(), *_take_hits())


def _take_hits() -> Iterator[str]:
    yield optional(f"shoot: {{projectile: WoodenArrowHostile, at: {_WALL}, owner: server}}")
    yield from (optional("force: enemy_hit"), _MORTAL, optional("hurt: 20"))


def recipe(row: Row) -> Iterator[str]:
    craft = f"craft: {{item: {name_of('item', row)}, recipe: {row['index']}, free: true}}"
    yield from (optional(craft, "crafted"), "round_trip")
    yield assume_any(["crafted"], "the game would not craft it")


def projectile(row: Row, weapon: Row | None) -> Iterator[str]:
    """Yields a projectile's steps. `weapon` is an item that makes it, if there is one."""
    name, count = name_of("projectile", row), f"count(projectile={operand_of('projectile', row)})"
    yield from (_NO_PICKUPS, _GOD, _target(6))
    yield optional("settile: {area: [~-8, ~-8, 2, 8], tile: Stone}")
    if weapon:
        # A minion, a whip or a spear means nothing without its item.
        held = name_of("item", weapon)
        yield from (optional(f"give: {held}, 4"), *_supplies(weapon))
        yield optional(f"use: {{item: {held}, at: {_FAR}, for: 40 ticks}}", "used")
        yield from ("round_trip", "wait: 60 ticks")
        # A held projectile is gone when the use is over.
        yield during(optional(f"use: {{item: {held}, at: {_WALL}}}"), "round_trip", _PVP)
        # The item may have made another in its place.
        if isinstance(plain := identify("projectile", row), str):
            unmade = f"if: events('projectile_spawned', name={plain!r}) == []"
            yield optional(f"shoot: {{projectile: {name}, aim: {_FAR}}}\n{unmade}", "alone")
        yield from ("wait: 2 ticks", remember("flying", count))
    else:
        yield optional(f"shoot: {{projectile: {name}, aim: {_FAR}}}")
        yield from ("round_trip", "wait: 2 ticks", remember("flying", count))
        yield from (_PVP, "wait: 40 ticks") if row["friendly"] else ("wait: 40 ticks",)
        yield optional(f"shoot: {{projectile: {name}, aim: {_WALL}}}")
        # A slow or a curving one may have missed.
        yield optional(f"shoot: {{projectile: {name}, at: {_FAR}, aim: {_WALL}}}")
    if row["hostile"]:
        yield _MORTAL
        yield optional(f"shoot: {{projectile: {name}, at: {_BEHIND}, aim: {_NEAR}}}")
    yield from ("wait: 20 ticks", "round_trip")
    # A minion, a pet, a hook and a bobber last as long as their owner.
    is_lasting = row["minion"] or row["hook"]
    is_lasting |= bool(weapon and (weapon["buff"] or weapon["damage"] <= 0))
    for ticks in _WAITS_FOR_AN_END[:2] if is_lasting else _WAITS_FOR_AN_END:
        yield f"wait: {ticks} ticks\nif: {count} > 0"
    yield optional("force: projectile_end", "ending")
    yield from _DEATH if is_lasting else ("wait: 2 ticks\nif: ending is not none",)
    if weapon:
        yield assume_any(["used"], "the game would not use the item that makes it")
    has_flown = "flying > 0 or alone is not defined" if weapon else "flying > 0"
    yield assume(has_flown, "it ended at once, as one does that needs its parent")


def npc(row: Row, systems: list[Row]) -> Iterator[str]:
    name, count = name_of("npc", row), f"count(npc={operand_of('npc', row)})"
    is_friendly = row["town"] or row["friendly"]
    yield from (_NO_PICKUPS, _GOD) if is_friendly else (_NO_PICKUPS, _GOD, _NIGHT)
    yield (spawn := optional(f"spawn: {{npc: {name}, at: [~12, ~0]}}"))
    yield from ("round_trip", "wait: 5 ticks", remember("staying", count))
    if is_friendly:
        yield from (optional(f"talk: {{npc: {name}, button: {it}}}") for it in ("first", "second"))
        yield from (_target(16), optional("force: emote"))
    if row["town"]:
        # These are the King and the Queen Statue, which fetch a town NPC.
        for style, x in ((40, -4), (41, -8)):
            yield optional(f"place: {{tile: Statues, at: [~{x}, ~-1], style: {style}}}")
        yield from ("wire: [~-8, ~-1, 9, 1]", "trip: [~0, ~-1]")
    ticks = 300 if row["boss"] else 30
    yield "wait: 300 ticks"
    if row["boss"]:
        yield remember("fighting", count)
    for life in _LIFE_STAGES:
        yield from (optional(f"set_npc: {{npc: {name}, life: {life}}}"), f"wait: {ticks} ticks")
        if row["boss"] and life == _LIFE_STAGES[1]:
            # Some phases begin when the boss's minions are dead.
            field = "name" if isinstance(identify("npc", row), str) else "id"
            others = f"find(npc='all') | where(row.{field} != {operand_of('npc', row)})"
            yield optional(f'kill: "{{{{ {others} }}}}"\nif: {others} != []')
    # One that has left or blown itself up comes again, so that its death runs.
    yield from (f"{spawn}\nif: staying > 0 and {count} == 0", "wait: 2 ticks", "round_trip")
    yield optional(f"kill: {name}", "killed")
    # It may outlive that, for a last phase or a long death.
    for step in ("wait: 600 ticks", optional(f"kill: {name}")):
        yield f"{step}\nif: staying > 0 and killed is none"
    yield "wait: 30 ticks"
    # A system may save a boss's defeat only once there is one.
    yield from (optional(f"round_trip: {text(it['name'])}") for it in systems if row["boss"])
    # A second one stands next to the bot, so that each hits the other.
    yield optional(f"spawn: {{npc: {name}, at: [~1, ~0], still: true, life: 5000}}")
    # No other weapons hit a town NPC.
    yield from (*_attack("RottenEgg", "Flymeal"), "round_trip") if row["town"] else _attack()
    yield optional("give: BugNet")
    yield from (optional(f"use: {{item: BugNet, at: {_NEAR}}}"), _MORTAL, "wait: 10 ticks")
    yield assume("staying > 0", "it vanished at once, as one does that needs its parent")
    if not is_friendly:
        # It then has nobody left to fight.
        yield from (optional(f"set_npc: {{npc: {name}, still: false}}"), "wait: 5 ticks", *_DEATH)
    if row["boss"]:
        yield assume("fighting > 0", "it left before its phases, as one does outside its biome")


def buff(row: Row) -> Iterator[str]:
    name = name_of("buff", row)
    yield from (_NO_PICKUPS, _target(3))
    for _ in range(2):
        yield optional(f"buff: {{buff: {name}, npc: Zombie, for: 60 ticks}}", "on_npc")
        yield optional(f"buff: {{buff: {name}, for: 60 ticks}}", "on_bot")
    yield from (*_attack(), *_take_hits(), "round_trip", "wait: 60 ticks")
    yield from (optional(f"buff: {{buff: {name}, for: 60 ticks}}"), "wait: 2 ticks", *_DEATH)
    yield assume_any(["on_npc", "on_bot"], "the bot and an NPC are both immune to it")


def tile(row: Row) -> Iterator[str]:
    name = name_of("tile", row)
    yield from (_NO_PICKUPS, _GOD)
    yield optional(f"place: {{tile: {name}, at: {_TILE}, support: true}}", "placed")
    if not row["furniture"]:
        # So many blocks make most biomes.
        yield optional(f"settile: {{area: [~-30, ~-10, 20, 10], tile: {name}}}")
    yield from ("wait: 20 ticks", "round_trip", "wire: [~0, ~-3, 4, 1]")
    # The second signal, as the second click, switches back.
    yield from ("trip: [~0, ~-3]", "trip: [~0, ~-3]")
    if row["furniture"]:
        yield optional(f"travel: {_TILE}")
    yield optional(f"force: {{event: tile_update, at: {_TILE}, times: 200}}")
    yield from (optional("teleport: [~3, ~-3]"), optional("give: MeteorHamaxe"))
    yield optional(f"use: {{item: MeteorHamaxe, at: {_TILE}}}")
    # A click may open a window, after which the bot takes no more input.
    yield optional(f"interact: {_TILE}", "clicked")
    for step in ("round_trip:", optional(f"interact: {_TILE}")):
        yield f"{step}\nif: clicked is not none"
    # That closes a chest, which no player can break while it is open.
    yield optional("teleport: [~15, ~0]")
    yield from (optional(f"break: {_TILE}"), "wait: 5 ticks")
    if row["solid"] and not row["furniture"]:
        yield from _grow_a_tree()
    yield assume_any(["placed"], "the game would not place it")


def _grow_a_tree() -> Iterator[str]:
    """Yields the steps that plant a tree on the blocks of a tile's subject, and fell it."""
    trunk = "[~-20, ~-11]"
    yield from (optional("teleport: [~-22, ~-10]"), optional("give: Acorn, 2"))
    yield optional(f"use: {{item: Acorn, at: {trunk}}}")
    yield optional(f"break: {trunk}", "sapling")
    for step in (
        f"use: {{item: Acorn, at: {trunk}}}",
        f"shoot: {{projectile: Fertilizer, at: {trunk}}}",
        f"use: {{item: MeteorHamaxe, at: {trunk}}}",
        f"break: {trunk}",
    ):
        yield optional(f"{step}\nif: sapling is not none")


def prefix(row: Row) -> Iterator[str]:
    both = f"{{item: {text(row['item'] or 'Shackle')}, prefix: {name_of('prefix', row)}}}"
    yield from (optional(f"give: {both}", "given"), optional(f"equip: {both}"), "round_trip")
    if re.fullmatch(r"[\w/]+", row["item"]):
        yield _tooltip(row["item"])
    yield assume_any(["given"], "no item can have it")


def command(row: Row) -> Iterator[str]:
    yield from (_NO_PICKUPS, optional(f"command: {text(row['command'])}", "done"), "wait: 5 ticks")
    yield assume_any(["done"], "it needs arguments")


def saved_globals(rows: list[Row]) -> Iterator[str]:
    for number, row in enumerate(rows):
        for step, kind in (("give", "item"), ("spawn", "npc"), ("shoot", "projectile")):
            yield from (optional(f"{step}: {text(name)}") for name in row[kind][:1])
        yield optional(f"round_trip: {text(row['name'])}", f"done{number}")
    signs = [f"done{number}" for number in range(len(rows))]
    yield assume_any(signs, "it neither saves nor sends anything")


def saved_class(row: Row) -> Iterator[str]:
    yield optional(f"round_trip: {text(row['name'])}", "done")
    yield assume_any(["done"], "it neither saves nor sends anything")
