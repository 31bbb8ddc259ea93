"""This table lists what a bot can do, and the verbs that rest on each ability."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Ability:
    """An `Ability` is something that a bot can do, unless a game update has broken it."""

    trial: str
    """What `prove_bot` tries, with vanilla content."""
    verbs: tuple[str, ...]
    """The verbs that rest on it. With the ability failed, their results can't be trusted."""


_USING = ("use", "fight")
ABILITIES = {
    "update": Ability("The game updates it as its local player.", ("join_bot",)),
    "move": Ability("It walks and jumps.", ("press",)),
    "use_item": Ability("It drinks a potion.", _USING),
    "shoot": Ability("Its arrow hits.", (*_USING, "shoot")),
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
    "hostile_projectile": Ability("A hostile arrow hurts it.", ("spawn", "fight", "shoot")),
    "kill_credit": Ability("Its kill counts towards a banner.", _USING),
    "boss_bag": Ability("An expert boss leaves its bag.", (*_USING, "kill", "strike")),
    "biome": Ability("Snow around it makes a biome.", ("biomes", "teleport", "settile")),
    "natural_spawns": Ability("Enemies spawn around it.", ("set_world",)),
    "chat": Ability("Its chat shows its own line and the server's.", ("say", "chat")),
    "craft": Ability("It crafts torches.", ("craft",)),
    "talk": Ability("It buys from the Merchant.", ("talk",)),
    "save": Ability("It and its world are saved and loaded again.", ("reenter",)),
}
