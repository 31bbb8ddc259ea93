"""This table has the verbs that change NPCs, fire projectiles, work wires and time updates."""

from tmlrun.games.tmodloader.protocol.verbs.entry import (
    HANDLES,
    NPC_LIFE,
    NPC_OR_ALL,
    POINT,
    SMALL_AREA,
    SWITCH,
    TEXT,
    Field,
    Verb,
    choice,
    group,
    optional,
)

_SHORT = 2**15 - 1
"""The game's packets hold a projectile's damage, and the time of an NPC's buff, in 16 bits."""
_HOUR = 216_000

VERBS = group(
    "Combat",
    Verb(
        "buff_npc",
        "server",
        "Give NPCs a buff.",
        {
            "npc": NPC_OR_ALL,
            "handles": HANDLES,
            "buff": Field("content", of="buff"),
            "ticks": Field("whole", 1, _SHORT),
        },
        "`asked`, `buffed`; refused if one is immune",
    ),
    Verb(
        "set_npc",
        "server",
        "Set NPCs' life, as a number or a share of the maximum, their AI values and stillness.",
        {
            "npc": NPC_OR_ALL,
            "handles": HANDLES,
            "life": NPC_LIFE,
            "percent": Field("whole", 1, 100, optional=True),
            "still": SWITCH,
            "ai": Field("numbers", 1, 4, optional=True),
        },
    ),
    Verb(
        "shoot",
        "either",
        "Make a projectile, on the side that owns it.",
        {
            "projectile": Field("content", of="projectile"),
            "owner": choice("player server"),
            "at": optional(POINT),
            "aim": optional(POINT),
            "speed": Field("whole", 1, 1_000, default=10),
            "velocity": Field("numbers", 2, 2, optional=True),
            "damage": Field("whole", 0, _SHORT, default=10),
            "ai": Field("numbers", 1, 3, optional=True),
        },
        "`spawned` (1 or 0), `slot`, `handle`",
    ),
    Verb(
        "damage_class",
        "either",
        "Refuse unless a damage class is loaded.",
        {"name": TEXT},
        only_reads=True,
    ),
)
VERBS |= group(
    "Wires",
    Verb(
        "wire",
        "server",
        "Lay a wire or actuators over an area, or take them all away.",
        {
            "area": SMALL_AREA,
            "kind": choice("red blue green yellow actuator none", default="red"),
        },
    ),
    Verb(
        "trip",
        "server",
        "Send a signal through the wires at a tile.",
        {"at": POINT},
        "refused if there is none",
    ),
)
VERBS |= group(
    "Measuring",
    Verb(
        "measure",
        "either",
        "Start to time some updates, after others that warm up.",
        {"ticks": Field("whole", 10, _HOUR), "warm_up": Field("whole", 0, _HOUR)},
    ),
    Verb(
        "measured",
        "either",
        "Report the timed updates.",
        reply="`left`: the ticks to go. At 0, either the last `exception` in them, or `ticks`, "
        "`ticks_per_second`, `ms`, `bytes`, `npcs`, `projectiles` and `plot`",
    ),
)
