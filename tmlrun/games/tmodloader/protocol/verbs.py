"""This table states each verb of the trigger protocol once: its side, group, fields and limits.

The steps, the connection and the simulator read it. `python tools/generate_verbs.py` writes the
responder's registration and checks, and the tables of docs/protocol.md, from it. It imports
nothing from tmlrun, so that the simulator can use it.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

Role = Literal["server", "client"]


@dataclass(frozen=True, slots=True)
class Field:
    """A `Field` is one value of a request.

    A "point" is a tile, [x, y], and an "area" is [x, y, w, h] in tiles. "content" is an id or a
    name, and "texts" is a list.
    """

    type: Literal["flag", "whole", "text", "choice", "texts", "content", "point", "pixel", "area"]
    least: int = 0
    most: int | None = None
    """The largest number, the most characters of a text, or the most tiles of an area."""
    _: KW_ONLY
    most_in_base_form: int | None = None
    choices: tuple[str, ...] = ()
    of: str | None = None
    """The kind of content. Without one, the request's field `kind` names it."""
    or_word: str | None = None
    """A word that may stand in place of the value, such as "all"."""
    optional: bool = False
    default: bool | int | str | None = None
    all_by_default: bool = False
    """Whether a list that is left out holds every choice."""
    needs_real_game: bool = False

    @property
    def required(self) -> bool:
        return not self.optional and not self.all_by_default and self.default is None

    def spell(self, name: str) -> str:
        """Returns how help shows this field in a base-form argument, such as `id|all`."""
        content = "type" if self.of == "tile" else "id"
        value = {"point": "x,y", "area": "x,y,w,h", "content": content}.get(self.type, name)
        spellings = self.choices or (value,)
        return "|".join((*spellings, self.or_word) if self.or_word else spellings)


@dataclass(frozen=True, slots=True)
class Verb:
    """A `Verb` is one kind of request that a responder serves."""

    name: str
    side: Literal["server", "client", "either"]
    """The side that can carry it out. Singleplayer is both."""
    summary: str
    fields: Mapping[str, Field] = field(default_factory=dict)
    reply: str = ""
    """The fields of the JSON reply and any notes, as Markdown for the manual."""
    _: KW_ONLY
    base_fields: tuple[str, ...] | None = None
    """The fields that its base-form argument lists, in order. None if it takes only JSON."""
    prefers: Role = "server"
    """Where a verb of either side goes when the recipe names no side."""
    managed: bool = False
    """Whether only the responder that manages the game serves it."""
    needs_window: bool = False
    """Whether it needs a client that draws, so that a bot refuses it."""
    group: str = ""
    """Its folder in responder/Groups, or BUILT_IN."""

    @property
    def default_side(self) -> Role:
        return self.prefers if self.side == "either" else self.side

    @property
    def needs_real_game(self) -> bool:
        return self.name not in _SIMULATED

    @property
    def abilities(self) -> tuple[str, ...]:
        """Returns the abilities that must work for a bot's server to carry it out faithfully."""
        return tuple(name for name, ability in ABILITIES.items() if self.name in ability.verbs)

    @property
    def takes_argument(self) -> bool:
        return self.base_fields != ()

    @property
    def base_forms(self) -> list[dict[str, int]]:
        """Lists each way to write the base-form argument, as how many parts each field takes."""
        if self.base_fields is None:
            return []
        forms: list[dict[str, int]] = [{}]
        for name in self.base_fields:
            spellings = self.fields[name].spell(name).split("|")
            counts = sorted({len(spelling.split(",")) for spelling in spellings})
            longer = [forms[-1] | {name: count} for count in counts]
            forms = longer if self.fields[name].required else forms + longer
        return forms

    @property
    def usage(self) -> str:
        """Returns the base-form argument as help shows it, such as `id[,count]`."""
        usage = ""
        for name in self.base_fields or ():
            part = f",{self.fields[name].spell(name)}"
            usage += part if self.fields[name].required else f"[{part}]"
        return usage.removeprefix(",")

    @property
    def description(self) -> str:
        """Returns the text for a responder's command list: the summary and any usage."""
        return f"{self.summary} Write {self.name}:{self.usage}" if self.usage else self.summary


@dataclass(frozen=True, slots=True)
class Ability:
    """An `Ability` is something that a bot can do, unless a game update has broken it."""

    trial: str
    """What `prove_bot` tries, with vanilla content."""
    verbs: tuple[str, ...]
    """The verbs that rest on it. With the ability failed, their results can't be trusted."""


def _group(name: str, *verbs: Verb) -> dict[str, Verb]:
    """Returns the verbs by name, each marked as a member of that group."""
    return {verb.name: replace(verb, group=name) for verb in verbs}


def _choice(words: str, *, default: str | None = None) -> Field:
    """Returns a field that takes one of some words, which are given with spaces between."""
    return Field("choice", choices=tuple(words.split()), default=default)


def _optional(required: Field) -> Field:
    return replace(required, optional=True)


BUILT_IN = "BuiltIn"
ALWAYS_ON = (BUILT_IN, "Pictures", "Characters")
"""Every responder has these groups. A mod's own copy switches the others on."""

# The simulator has a handler for these. Every other verb needs the real game.
_SIMULATED = {
    "diag", "players", "tiles", "entities", "find", "content", "loaded", "tick", "barrier",
    "events", "exceptions", "quit", "shot", "capture", "makeplayer", "time", "weather", "spawn",
    "despawn", "settile", "cleartile", "give", "teleport", "command", "commandlist", "say", "chat",
    "world", "player", "tile", "arena", "set_world", "seed", "speed", "clear_inventory", "reset",
}  # fmt: skip
BOT = "Bot"
"""Only a managed server that was started with `-tmlrunbot` has this group."""

MAX_AREA_TILES = 16_384
MAX_BASE_COUNT = 50
BOSSES = (
    "KingSlime",
    "EyeofCthulhu",
    "EaterofWorldsHead",
    "BrainofCthulhu",
    "QueenBee",
    "SkeletronHead",
    "Deerclops",
    "QueenSlimeBoss",
    "TheDestroyer",
    "Retinazer",
    "Spazmatism",
    "SkeletronPrime",
    "Plantera",
    "Golem",
    "DukeFishron",
    "HallowBoss",
    "CultistBoss",
    "MoonLordCore",
)

_USING = ("use", "fight")
ABILITIES = {
    "update": Ability("The game updates it as its local player.", ("join_bot",)),
    "move": Ability("It walks and jumps.", ("press",)),
    "use_item": Ability("It drinks a potion.", _USING),
    "shoot": Ability("Its arrow hits.", _USING),
    "swing": Ability("Its sword hits.", _USING),
    "right_click": Ability("A right click with a staff picks a target.", _USING),
    "build": Ability("It places and mines a block.", ("use",)),
    "interact": Ability("It opens a chest and a sign.", ("interact",)),
    "equip": Ability("An accessory takes effect.", ("equip",)),
    "buff": Ability("A buff takes effect and runs out.", ("buff",)),
    "pickup": Ability("It throws an item and picks it up.", ("drop", "open")),
    "open": Ability("It opens a bag.", ("open",)),
    "teleport": Ability("It teleports far.", ("teleport", "reset")),
    "hurt": Ability("It loses life.", ("hurt",)),
    "respawn": Ability("It dies and respawns.", ("die", "hurt")),
    "contact": Ability("An enemy's touch hurts it.", ("spawn", "fight")),
    "hostile_projectile": Ability("A hostile arrow hurts it.", ("spawn", "fight")),
    "kill_credit": Ability("Its kill counts towards a banner.", _USING),
    "boss_bag": Ability("An expert boss leaves its bag.", (*_USING, "kill", "strike")),
    "biome": Ability("Snow around it makes a biome.", ("biomes", "teleport", "settile")),
    "natural_spawns": Ability("Enemies spawn around it.", ("set_world",)),
    "chat": Ability("Its chat shows its own line and the server's.", ("say", "chat")),
    "craft": Ability("It crafts torches.", ("craft",)),
    "talk": Ability("It buys from the Merchant.", ("talk",)),
    "save": Ability("It and its world are saved and loaded again.", ("reenter",)),
}

_TEXT = Field("text")
_POINT = Field("point")
_SMALL_AREA = Field("area", most=MAX_AREA_TILES)
_ANY_AREA = Field("area", optional=True)
_CONTENT = Field("content")
_ITEM = Field("content", of="item")
_ANY_ITEM = _optional(_ITEM)
_PREFIX = Field("content", of="prefix", optional=True, needs_real_game=True)
_NPC = Field("content", of="npc")
_NPC_OR_ALL = Field("content", of="npc", or_word="all")
_TILE = Field("content", of="tile")
_ENTITY_KIND = _choice("npc item projectile")
_OFF_BY_DEFAULT = Field("flag", default=False)
_SWITCH = Field("flag", optional=True)
_FROM_ZERO = Field("whole", default=0)
_DAMAGE = Field("whole", 1, 1_000_000_000)
_HOLD = Field("whole")
_TICKS = Field("whole", 1)
_BUTTON = _choice("left right", default="left")
_TIMES = Field("whole", 1, 999, default=1)
_HOLIDAY = _choice("none halloween christmas")
_STRUCK = "`struck`, `killed`, `damage`, `drops`"

VERBS = _group(
    BUILT_IN,
    Verb(
        "diag",
        "either",
        "Report this side's state.",
        reply="`text`: the whole report",
        base_fields=(),
        prefers="client",
    ),
    Verb(
        "players",
        "either",
        "List the players in the world.",
        {"details": _OFF_BY_DEFAULT},
        "`rows`: `slot`, `name`, `tile`, `life`, `life_max`",
        base_fields=(),
    ),
    Verb(
        "tiles",
        "either",
        "Count the tiles of each type in an area.",
        {"area": Field("area", most_in_base_form=MAX_AREA_TILES)},
        "`total`, `empty`, `rows`: `id`, `name`, `count`",
        base_fields=("area",),
    ),
    Verb(
        "entities",
        "either",
        "Count the NPCs, items or projectiles of each type.",
        {"kind": _ENTITY_KIND, "area": _ANY_AREA},
        "`active`, `rows`: `id`, `name`, `display_name`, `count`",
        base_fields=("kind", "area"),
    ),
    Verb(
        "find",
        "either",
        "List NPCs, items or projectiles one by one.",
        {
            "kind": _ENTITY_KIND,
            "content": _optional(_CONTENT),
            "area": _ANY_AREA,
            "details": _OFF_BY_DEFAULT,
        },
        "`active`, and every one of them in `rows`: `slot`, `id`, `name`, `display_name`, `tile`, "
        "and `life` and `life_max`, `stack` or `owner`",
        base_fields=("kind", "content"),
    ),
    Verb(
        "content",
        "either",
        "Give the id and name of loaded content.",
        {"kind": _choice("npc item projectile tile buff prefix"), "content": _CONTENT},
        "`id`, `name`",
    ),
    Verb(
        "loaded",
        "either",
        "Say which mods, world and character have loaded.",
        reply="`side`, `address`, `pid`, `simulated`, `game_version`, `save_dir`, `mods` (`name`, "
        "`version`), `world` (`name`, `path`, `width`, `height`, `spawn`, `evil`), `player` "
        "(`name`, `path`), `degraded`; with `-tmlrunbot`, also `bot` (`broken`)",
        prefers="client",
    ),
    Verb(
        "tick",
        "either",
        "Wait briefly for a world update.",
        {"until": _FROM_ZERO},
        "it answers at tick `until`, or after 250 ms if that is sooner",
        prefers="client",
    ),
    Verb(
        "barrier", "either", "Wait until the other sides' changes have arrived.", prefers="client"
    ),
    Verb(
        "events",
        "either",
        "List what has happened since the event with an id.",
        {"since": _FROM_ZERO},
        "`rows`, oldest first; `missed`; `types`",
        prefers="client",
    ),
    Verb(
        "exceptions",
        "either",
        "List the 100 distinct exceptions that were thrown last.",
        reply="`rows`: `type`, `message`, `stack`, `mod`, `count`, and on a bot perhaps "
        "`needs_client` or `bot_is_local`",
        prefers="client",
    ),
    Verb(
        "quit",
        "either",
        "End the game, with or without saving.",
        {"save": Field("flag")},
        "the game then leaves its world and ends. It exits with 70 if a mod ends it before that",
        prefers="client",
        managed=True,
    ),
)
VERBS |= _group(
    "Pictures",
    Verb(
        "shot",
        "client",
        "Save a picture of the window, or of a 640x360 corner of it.",
        {"region": _choice("topleft topright bottomleft bottomright full")},
        "`path`",
        base_fields=("region",),
        needs_window=True,
    ),
    Verb(
        "capture",
        "client",
        "Save a picture in Captures.",
        reply="`path`",
        base_fields=(),
        needs_window=True,
    ),
)
VERBS |= _group(
    "Characters",
    Verb(
        "makeplayer",
        "server",
        "Create a character.",
        {"name": Field("text", most=20), "journey": _OFF_BY_DEFAULT},
        "`path` of the new file in `Players/`; refused if that file exists",
        managed=True,
    ),
)
VERBS |= _group(
    "Mutations",
    Verb(
        "time",
        "server",
        "Set the clock.",
        {"to": _choice("dawn noon dusk midnight")},
        "`day`, `time`",
        base_fields=("to",),
    ),
    Verb(
        "weather",
        "server",
        "Set the weather.",
        {"to": _choice("clear rain storm")},
        "`raining`, `severity`",
        base_fields=("to",),
    ),
    Verb(
        "spawn",
        "server",
        "Spawn NPCs, by default at the world's spawn.",
        {
            "npc": _NPC,
            "count": Field("whole", 1, 200, default=1, most_in_base_form=MAX_BASE_COUNT),
            "at": _optional(_POINT),
        },
        "`asked`, `spawned`, `id`, `tile`",
        base_fields=("npc", "count"),
    ),
    Verb(
        "despawn",
        "server",
        "Remove the NPCs with an id, or all but town NPCs.",
        {"npc": _NPC_OR_ALL},
        "`removed`, `spared`",
        base_fields=("npc",),
    ),
    Verb(
        "settile",
        "server",
        "Fill an area with one type of tile.",
        {"area": _SMALL_AREA, "tile": _TILE},
        "`asked`, `placed`: how many now hold that tile",
        base_fields=("area", "tile"),
    ),
    Verb(
        "cleartile",
        "server",
        "Remove the tiles in an area.",
        {"area": _SMALL_AREA},
        "`asked`, `cleared`: how many are now empty",
        base_fields=("area",),
    ),
    Verb(
        "give",
        "client",
        "Give the player items.",
        {
            "item": _ITEM,
            "count": Field("whole", 1, 9_999, default=1, most_in_base_form=MAX_BASE_COUNT),
            "prefix": _PREFIX,
            "slot": Field("whole", 0, 49, optional=True, needs_real_game=True),
        },
        "`asked`, `given`, `id`; they go straight into the inventory",
        base_fields=("item", "count"),
    ),
    Verb(
        "teleport",
        "client",
        "Move the player.",
        {"to": Field("point", or_word="spawn")},
        "`tile`",
        base_fields=("to",),
    ),
)
VERBS |= _group(
    "Commands",
    Verb(
        "command",
        "either",
        "Run a mod's command and return what it prints.",
        {"line": _TEXT},
        "`lines`",
        base_fields=("line",),
        prefers="client",
    ),
    Verb(
        "commandlist",
        "either",
        "List the mods' commands.",
        reply="`rows`: `name`, `callers` (a list), `usage`",
        base_fields=(),
        prefers="client",
    ),
    Verb(
        "typed",
        "server",
        "Say how a command ended that a player typed in chat.",
        {"player": _TEXT, "text": _TEXT},
        "nothing if that player's last command, which was `text`, ran; otherwise its `REFUSED` or "
        "`ERROR`. Ask once, after a barrier",
    ),
)
VERBS |= _group(
    "Chat",
    Verb(
        "say",
        "either",
        "Write a line to chat.",
        {"text": _TEXT},
        "`for_server`: true if a client sent a line that starts with `/` on to the server; then "
        "ask that `typed`",
        base_fields=("text",),
        prefers="client",
    ),
    Verb(
        "chat",
        "client",
        "List the chat lines that this client has shown.",
        {"since": _FROM_ZERO},
        "`lines` after the first `since`, `next` (the next `since`), `missed`; 2,000 are kept",
        base_fields=(),
    ),
)
VERBS |= _group(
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
VERBS |= _group(
    "Inspection",
    Verb(
        "world",
        "either",
        "Report the clock, the weather and progress.",
        reply="`name`, `spawn`, `tick`, `day`, `time`, `clock`, `raining`, `hardmode`, "
        "`blood_moon`, `downed`, `natural_spawns`, `random_events`, `active_town_npcs`, `holiday`",
    ),
    Verb(
        "player",
        "either",
        "Report a player, by default this side's own or a server's only one.",
        {"name": _optional(_TEXT)},
        "its stats and motion, `inventory`, `equipment`, `buffs`",
        prefers="client",
    ),
    Verb(
        "biomes",
        "client",
        "List the biomes that the player is in.",
        reply="`names`, such as `Snow` or `Mod/Name`; `known`: all that exist. It answers after "
        "16 ticks",
    ),
    Verb(
        "tile",
        "either",
        "Report one tile, with its tile entity.",
        {"at": _POINT},
        "`empty`, `id`, `name`, `liquid`, `liquid_amount`, `entity` (null, or `name`, `tile`, "
        "`data`)",
    ),
    Verb(
        "saved",
        "either",
        "Report what a ModPlayer or ModSystem, given as Mod/Name, would save.",
        {"name": _TEXT},
        "`owner` (`server` or `client`), `data` (null for a ModPlayer with no player)",
        prefers="client",
    ),
    Verb("chests", "server", "List the chests.", {"item": _ANY_ITEM}, "`rows`: `tile`, `items`"),
    Verb(
        "crafting",
        "either",
        "List the recipes that make an item.",
        {"item": _ANY_ITEM},
        "`rows`: a stack, `ingredients`, `stations`, `conditions`, `mod`",
    ),
    Verb(
        "loot",
        "either",
        "List the drop rules of NPCs and bags. It needs at least one field.",
        {"npc": _optional(_NPC), "item": _ANY_ITEM, "drops": _ANY_ITEM},
        "`rows`: the item's names, `chance`, `min`, `max`, `conditions`, `npc`, `bag`",
    ),
    Verb(
        "shop",
        "either",
        "List what NPCs sell.",
        {"npc": _optional(_NPC), "item": _ANY_ITEM},
        "`rows`: the item's names, `price`, `npc`, `shop`, `conditions`",
    ),
    Verb(
        "info",
        "either",
        "Report the defaults of some content.",
        {"kind": _choice("item npc projectile buff tile"), "content": _CONTENT},
        "its names and defaults",
    ),
)
VERBS |= _group(
    "Staging",
    Verb(
        "arena",
        "server",
        "Clear a flat floor at the world's spawn.",
        {"width": Field("whole", 1, 400, default=80), "height": Field("whole", 3, 100, default=30)},
        "`area`, `blocked`: how many tiles could not be removed",
    ),
    Verb(
        "place",
        "server",
        "Place a whole object, with its tile entity.",
        {"tile": _TILE, "at": _POINT, "style": Field("whole", 0, 1_000, default=0)},
        "`area`",
    ),
    Verb("break", "server", "Break a tile, with its drops.", {"at": _POINT}, "`name`, `drops`"),
    Verb(
        "liquid",
        "server",
        "Fill an area with a liquid, or drain it.",
        {"kind": _choice("water lava honey shimmer none"), "area": _SMALL_AREA},
    ),
    Verb(
        "strike",
        "server",
        "Hit NPCs, except invulnerable ones.",
        {"npc": _NPC_OR_ALL, "damage": _DAMAGE},
        _STRUCK,
    ),
    Verb("kill", "server", "Kill NPCs, with their loot.", {"npc": _NPC_OR_ALL}, _STRUCK),
    Verb(
        "set_world",
        "either",
        "Set progress, what happens by itself, and whether the clock runs.",
        {
            "hardmode": _SWITCH,
            "blood_moon": _SWITCH,
            "downed": Field("texts", choices=BOSSES, optional=True),
            "natural_spawns": _SWITCH,
            "clock": _SWITCH,
            "holiday": replace(_HOLIDAY, optional=True, needs_real_game=True),
            "random_events": replace(_SWITCH, needs_real_game=True),
            "active_town_npcs": replace(_SWITCH, needs_real_game=True),
        },
        "a multiplayer client takes only `clock` and `holiday`. The last three fields need a "
        "managed game, and `natural_spawns: true` needs a player",
    ),
    Verb(
        "seed",
        "either",
        "Seed the random numbers.",
        {"seed": Field("whole", 0, 2**31 - 1)},
        "each later act then starts from a seed drawn from this one",
    ),
    Verb(
        "speed",
        "server",
        "Fast-forward a server that has no client.",
        {"times": Field("whole", 1, 256)},
        "refused with a client, and without effect while one is connected",
        managed=True,
    ),
)
VERBS |= _group(
    "Outfitting",
    Verb(
        "equip",
        "client",
        "Put a new item in an equipment slot.",
        {"item": _ITEM, "slot": _optional(_TEXT), "prefix": _PREFIX},
        "`slot`",
    ),
    Verb("clear_inventory", "client", "Empty the inventory."),
    Verb(
        "buff",
        "client",
        "Give the player a buff.",
        {"buff": Field("content", of="buff"), "ticks": Field("whole", 1, 2**29 - 1)},
    ),
    Verb(
        "set_player",
        "client",
        "Set life and mana, up to their maximum, and invulnerability.",
        {
            "life": Field("whole", 1, 1_000_000, optional=True),
            "mana": Field("whole", 0, 1_000_000, optional=True),
            "god": _SWITCH,
        },
    ),
    Verb("hurt", "client", "Hurt the player.", {"damage": _DAMAGE}, "`damage`, `life`, `dead`"),
    Verb("die", "client", "Kill the player."),
)
VERBS |= _group(
    "Acting",
    Verb(
        "press",
        "client",
        "Hold keys down.",
        {"hold": _HOLD, "keys": Field("texts"), "ticks": _TICKS},
    ),
    Verb(
        "use",
        "client",
        "Hold a mouse button down with an item in hand.",
        {
            "hold": _HOLD,
            "item": _ANY_ITEM,
            "at": _optional(_POINT),
            "button": _BUTTON,
            "ticks": _TICKS,
        },
        "refused if the game doesn't start to use it",
    ),
    Verb(
        "fight",
        "client",
        "Attack the nearest such NPC from where the player stands, until released.",
        {"hold": _HOLD, "npc": _NPC_OR_ALL, "item": _ANY_ITEM, "button": _BUTTON},
        "refused if there is no such NPC, or the game doesn't start to use the item",
    ),
    Verb(
        "interact",
        "client",
        "Right-click a tile.",
        {"hold": _HOLD, "at": _POINT},
        "refused if the game reports that nothing happened",
    ),
    Verb(
        "click",
        "client",
        "Click a pixel of the window.",
        {"hold": _HOLD, "pixel": Field("pixel"), "button": _BUTTON},
        needs_window=True,
    ),
    Verb(
        "held",
        "client",
        "Wait briefly for held input to run out.",
        {"hold": _HOLD},
        "`busy`, `ticks` read so far; it answers once the keys are up and the swing is over, or "
        "after 250 ms. For a fight it answers at once, is `busy` while the player and a foe live, "
        "and adds `stalled` (the ticks for which the game has not used the item) and `hits` (the "
        "player's own, on a foe or its shield)",
    ),
    Verb("release", "client", "Let go of held input, by default all.", {"hold": _optional(_HOLD)}),
    Verb("open", "client", "Right-click an item in the inventory.", {"item": _ITEM}, "`drops`"),
    Verb(
        "drop",
        "client",
        "Throw items from the inventory.",
        {"item": _ITEM, "count": Field("whole", 1, 9_999, default=1), "at": _optional(_POINT)},
    ),
)
VERBS |= _group(
    "Trading",
    Verb(
        "craft",
        "client",
        "Craft an item some times, by a recipe that the game offers where the player stands.",
        {"item": _ITEM, "count": _TIMES},
        "`crafted`: a stack for each time, which may be fewer than asked; refused if none",
    ),
    Verb(
        "talk",
        "client",
        "Talk to the nearest such NPC, click a button and buy from its shop.",
        {
            "npc": _NPC,
            "button": _optional(_choice("first second")),
            "buy": _ANY_ITEM,
            "count": _TIMES,
        },
        "`text`, `buttons` (two labels), `shop` (null, or rows: the item's names, `price`), "
        "`bought`, which may be fewer than asked; refused if none",
    ),
)
VERBS |= _group(
    "Resetting",
    Verb(
        "reset",
        "either",
        "Put back what this side owns, as it was when the world was first entered.",
        prefers="client",
        managed=True,
    ),
    Verb(
        "reenter",
        "client",
        "Save, leave and enter the world again, in singleplayer or as a bot.",
        reply="it answers from inside the world again",
        managed=True,
    ),
)
VERBS |= _group(
    BOT,
    Verb(
        "join_bot",
        "server",
        "Bring a character from Players into the world, as the bot.",
        {"character": _TEXT},
        "`name`, `path`. `character` is the file's name without `.plr`",
    ),
    Verb(
        "prove_bot",
        "server",
        "Try the bot's abilities with vanilla content. It wrecks the world and the character.",
        {"abilities": Field("texts", choices=tuple(ABILITIES), all_by_default=True)},
        "`rows`: `ability`, `passed`, `why`",
    ),
)
