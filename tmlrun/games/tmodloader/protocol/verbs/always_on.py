"""This table has the verbs that every responder serves."""

from tmlrun.games.tmodloader.protocol.verbs.entry import (
    BUILT_IN,
    CONTENT,
    FROM_ZERO,
    GAME_FIELDS,
    HANDLES,
    MAX_AREA_TILES,
    Field,
    Verb,
    choice,
    group,
    optional,
)

_ANY_AREA = Field("area", optional=True)
_ENTITY_KIND = choice("npc item projectile")
_OFF_BY_DEFAULT = Field("flag", default=False)

VERBS = group(
    BUILT_IN,
    Verb(
        "diag",
        "either",
        "Report this side's state.",
        reply="`text`: the whole report",
        base_fields=(),
        prefers="client",
        simulated=True,
    ),
    Verb(
        "players",
        "either",
        "List the players in the world.",
        {"details": _OFF_BY_DEFAULT},
        "`rows`: `slot`, `name`, `tile`, `life`, `life_max`",
        base_fields=(),
        simulated=True,
    ),
    Verb(
        "tiles",
        "either",
        "Count the tiles of each type in an area.",
        {"area": Field("area", most_in_base_form=MAX_AREA_TILES)},
        "`total`, `empty`, `rows`: `id`, `name`, `count`",
        base_fields=("area",),
        simulated=True,
    ),
    Verb(
        "entities",
        "either",
        "Count the NPCs, items or projectiles of each type.",
        {"kind": _ENTITY_KIND, "area": _ANY_AREA},
        "`active`, `rows`: `id`, `name`, `display_name`, `count`",
        base_fields=("kind", "area"),
        simulated=True,
    ),
    Verb(
        "find",
        "either",
        "List NPCs, items or projectiles one by one.",
        {
            "kind": _ENTITY_KIND,
            "content": optional(CONTENT),
            "area": _ANY_AREA,
            "details": _OFF_BY_DEFAULT,
            "handles": HANDLES,
            "fields": GAME_FIELDS,
        },
        "`active`, and every one of them in `rows`: `slot`, `id`, `name`, `display_name`, `tile`, "
        "and `life` and `life_max`, `stack` or `owner`",
        base_fields=("kind", "content"),
        simulated=True,
    ),
    Verb(
        "content",
        "either",
        "Give the id and name of loaded content.",
        {"kind": choice("npc item projectile tile buff prefix wall"), "content": CONTENT},
        "`id`, `name`",
        simulated=True,
    ),
    Verb(
        "loaded",
        "either",
        "Say which mods, world and character have loaded.",
        reply="`side`, `address`, `pid`, `simulated`, `game_version`, `save_dir`, `mods` (`name`, "
        "`version`), `world` (`name`, `path`, `width`, `height`, `spawn`, `evil`), `player` "
        "(`name`, `path`), `degraded`; with `-tmlrunbot`, also `bot` (`broken`)",
        prefers="client",
        simulated=True,
    ),
    Verb(
        "tick",
        "either",
        "Wait briefly for a world update.",
        {"until": FROM_ZERO},
        "it answers at tick `until`, or after 250 ms if that is sooner",
        prefers="client",
        simulated=True,
    ),
    Verb(
        "speed",
        "server",
        "Fast-forward a server that has no client, or put it in lock-step.",
        {"times": Field("whole", 1, 256, or_word="max")},
        "refused with a client. A number has no effect while one is connected",
        managed=True,
        simulated=True,
    ),
    Verb(
        "barrier",
        "either",
        "Wait until the other sides' changes have arrived.",
        prefers="client",
        simulated=True,
    ),
    Verb(
        "events",
        "either",
        "List what has happened since the event with an id.",
        {"since": FROM_ZERO},
        "`rows`, oldest first; `missed`; `types`",
        prefers="client",
        simulated=True,
    ),
    Verb(
        "exceptions",
        "either",
        "List the 100 distinct exceptions that were thrown last.",
        reply="`rows`: `type`, `message`, `stack`, `mod`, `count`, and on a bot perhaps "
        "`needs_client` or `bot_is_local`",
        prefers="client",
        simulated=True,
    ),
    Verb(
        "quit",
        "either",
        "End the game, with or without saving.",
        {"save": Field("flag")},
        "the game then leaves its world and ends. It exits with 70 if a mod ends it before that",
        prefers="client",
        managed=True,
        simulated=True,
    ),
)
VERBS |= group(
    "Pictures",
    Verb(
        "shot",
        "client",
        "Save a picture of the window, or of a 640x360 corner of it.",
        {"region": choice("topleft topright bottomleft bottomright full")},
        "`path`",
        base_fields=("region",),
        needs_window=True,
        simulated=True,
    ),
    Verb(
        "capture",
        "client",
        "Save a picture in Captures.",
        reply="`path`",
        base_fields=(),
        needs_window=True,
        simulated=True,
    ),
)
VERBS |= group(
    "Characters",
    Verb(
        "makeplayer",
        "server",
        "Create a character.",
        {"name": Field("text", most=20), "journey": _OFF_BY_DEFAULT},
        "`path` of the new file in `Players/`; refused if that file exists",
        managed=True,
        simulated=True,
    ),
)
