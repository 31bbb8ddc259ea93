"""This table has the verbs that check a mod's data, and that bring on its rare hooks."""

from tmlrun.games.tmodloader.protocol.verbs.entry import (
    POINT,
    TEXT,
    Field,
    Verb,
    choice,
    group,
    optional,
)

_FAULTS = "`faults`: `type`, `message` and `stack`, as in `exceptions`"

VERBS = group(
    "Checking",
    Verb(
        "round_trip",
        "either",
        "Save and send all that is alive, or one class, and read that back.",
        {"name": optional(TEXT)},
        f"`pairs`; {_FAULTS}",
    ),
    Verb(
        "check_content",
        "either",
        "Check the textures, ids and loot of a mod, or of its content with one name.",
        {"name": TEXT},
        f"`checked`; {_FAULTS}",
    ),
)
VERBS |= group(
    "Forcing",
    Verb(
        "force",
        "either",
        "Make a chance event happen some times. A bite and a hit are a client's.",
        {
            "event": choice(
                "tile_update natural_spawn town_arrival angler_quest emote projectile_end bite "
                "pvp_hit enemy_hit"
            ),
            "at": optional(POINT),
            "times": Field("whole", 1, 1_000, default=1),
        },
    ),
    Verb(
        "travel",
        "server",
        "Ask for the only player to be taken to a pylon.",
        {"at": POINT},
        "refused if the game denies it",
    ),
)
