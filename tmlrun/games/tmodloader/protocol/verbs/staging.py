"""This table has the verbs that set a scene."""

from dataclasses import replace

from tmlrun.games.tmodloader.protocol.verbs.entry import (
    BOSSES,
    DAMAGE,
    HANDLES,
    NPC_OR_ALL,
    POINT,
    SMALL_AREA,
    SWITCH,
    TILE,
    Field,
    Verb,
    choice,
    group,
)

_HOLIDAY = choice("none halloween christmas")
_STRUCK = "`struck`, `killed`, `damage`, `drops`"

VERBS = group(
    "Staging",
    Verb(
        "arena",
        "server",
        "Clear a flat floor at the world's spawn.",
        {"width": Field("whole", 1, 400, default=80), "height": Field("whole", 3, 100, default=30)},
        "`area`, `blocked`: how many tiles could not be removed",
        simulated=True,
    ),
    Verb(
        "place",
        "server",
        "Place a whole object, with its tile entity.",
        {
            "tile": TILE,
            "at": POINT,
            "style": Field("whole", 0, 1_000, default=0),
            "support": Field("flag", default=False),
        },
        "`area`",
    ),
    Verb("break", "server", "Break a tile, with its drops.", {"at": POINT}, "`name`, `drops`"),
    Verb(
        "liquid",
        "server",
        "Fill an area with a liquid, or drain it.",
        {"kind": choice("water lava honey shimmer none"), "area": SMALL_AREA},
    ),
    Verb(
        "strike",
        "server",
        "Hit NPCs, except invulnerable ones.",
        {"npc": NPC_OR_ALL, "handles": HANDLES, "damage": DAMAGE},
        _STRUCK,
    ),
    Verb(
        "kill",
        "server",
        "Kill NPCs, with their loot.",
        {"npc": NPC_OR_ALL, "handles": HANDLES},
        _STRUCK,
    ),
    Verb(
        "set_world",
        "either",
        "Set progress, what happens by itself, and whether the clock runs.",
        {
            "hardmode": SWITCH,
            "blood_moon": SWITCH,
            "downed": Field("texts", choices=BOSSES, optional=True),
            "natural_spawns": SWITCH,
            "clock": SWITCH,
            "holiday": replace(_HOLIDAY, optional=True, needs_real_game=True),
            "random_events": replace(SWITCH, needs_real_game=True),
            "active_town_npcs": replace(SWITCH, needs_real_game=True),
        },
        "a multiplayer client takes only `clock` and `holiday`. The last three fields need a "
        "managed game, and `natural_spawns: true` needs a player",
        simulated=True,
    ),
    Verb(
        "seed",
        "either",
        "Seed the random numbers.",
        {"seed": Field("whole", 0, 2**31 - 1)},
        "each later act then starts from a seed drawn from this one",
        simulated=True,
    ),
)
VERBS |= group(
    "Seeding",
    Verb(
        "seed_scenario",
        "either",
        "Seed every later act and update. Unlike that of seed, this outlasts a reset.",
        {"seed": Field("whole", 0, 2**31 - 1)},
        "`start_used_seed`: whether loading the world or a bot drew from `-tmlrunseed`",
        managed=True,
        simulated=True,
    ),
)
