"""This table has the verbs that read configs, content and the world."""

from tmlrun.games.tmodloader.protocol.verbs.entry import (
    ANY_ITEM,
    CONTENT,
    GAME_FIELDS,
    NPC,
    POINT,
    TEXT,
    Field,
    Verb,
    choice,
    group,
    optional,
)

VERBS = group(
    "Configs",
    Verb("configs", "either", "Compare the loaded configs with a file.", prefers="client"),
    Verb(
        "window",
        "client",
        "Report the window's size and scale.",
        reply="`size`, `ui_scale`",
        needs_window=True,
    ),
)
VERBS |= group(
    "Inspection",
    Verb(
        "world",
        "either",
        "Report the clock, the weather and progress.",
        reply="`name`, `spawn`, `tick`, `day`, `time`, `clock`, `raining`, `hardmode`, "
        "`blood_moon`, `downed`, `natural_spawns`, `random_events`, `active_town_npcs`, `holiday`, "
        "`width`, `height`, `evil`",
        simulated=True,
        only_reads=True,
    ),
    Verb(
        "player",
        "either",
        "Report a player, by default this side's own or a server's only one.",
        {
            "name": optional(TEXT),
            "damage_class": Field("text", optional=True, needs_real_game=True),
            "fields": GAME_FIELDS,
        },
        "its stats and motion, `inventory`, `equipment`, `buffs`",
        prefers="client",
        simulated=True,
        only_reads=True,
    ),
    Verb(
        "biomes",
        "client",
        "List the biomes that the player is in.",
        reply="`names`, such as `Snow` or `Mod/Name`; `known`: all that exist. It answers after "
        "16 ticks, or in lock-step at once",
        only_reads=True,
    ),
    Verb(
        "tile",
        "either",
        "Report one tile, with its tile entity.",
        {"at": POINT, "fields": GAME_FIELDS},
        "`empty`, `id`, `name`, `wall`, `liquid`, `liquid_amount`, `entity` (null, or `name`, "
        "`tile`, `data`)",
        simulated=True,
        only_reads=True,
    ),
    Verb(
        "saved",
        "either",
        "Report what a ModPlayer or ModSystem, given as Mod/Name, would save.",
        {"name": TEXT},
        "`owner` (`server` or `client`), `data` (null for a ModPlayer with no player)",
        prefers="client",
        only_reads=True,
    ),
    Verb(
        "chests",
        "server",
        "List the chests.",
        {"item": ANY_ITEM},
        "`rows`: `tile`, `items`",
        only_reads=True,
    ),
    Verb(
        "crafting",
        "either",
        "List the recipes that make an item.",
        {"item": ANY_ITEM},
        "`rows`: a stack, `ingredients`, `stations`, `conditions`, `mod`",
        only_reads=True,
    ),
    Verb(
        "loot",
        "either",
        "List the drop rules of NPCs and bags. It needs at least one field.",
        {"npc": optional(NPC), "item": ANY_ITEM, "drops": ANY_ITEM},
        "`rows`: the item's names, `chance`, `min`, `max`, `conditions`, `npc`, `bag`",
        only_reads=True,
    ),
    Verb(
        "shop",
        "either",
        "List what NPCs sell.",
        {"npc": optional(NPC), "item": ANY_ITEM},
        "`rows`: the item's names, `price`, `npc`, `shop`, `conditions`",
        only_reads=True,
    ),
    Verb(
        "info",
        "either",
        "Report the defaults of some content.",
        {
            "kind": choice("item npc projectile buff tile"),
            "content": CONTENT,
            "fields": GAME_FIELDS,
        },
        "its names and defaults",
        only_reads=True,
    ),
)
