"""This module decides whose fault an error or exception is. docs/running.md has the rules."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from tmlrun.games.tmodloader.faults.errors import GAME_LOGGERS, Frame, GameError

RESPONDER = "TmlRun"
# These begin the namespaces of .NET, the game and the libraries that come with it.
_NOT_MODS = (
    "System", "Microsoft", "Internal", "Interop", "Terraria", "ReLogic", "MonoMod", "Mono",
    "log4net", "Newtonsoft", "Hjson", "Ionic", "CsvHelper", "NVorbis", "MP3Sharp", "SDL2",
    "Steamworks", "SteelSeries", "rail", "UwUPnP", "StandIn",
)  # fmt: skip
# It is the game's way for a command to reject its arguments.
_USAGE = "Terraria.ModLoader.UsageException"
_RUNS_A_COMMAND = re.compile(rf"Terraria\.ModLoader\.CommandLoader\.|{RESPONDER}\.Commands\.")
# These only wrap an exception that has been judged by itself.
_WRAPPERS = (
    "System.Reflection.TargetInvocationException",
    "Terraria.ModLoader.Exceptions.CustomModDataException",
)
# These may be asked about any place. They catch the exception of a tile outside the world.
_OUTSIDE_THE_WORLD = "System.IndexOutOfRangeException"
_CATCHES_TILES_OUTSIDE = re.compile(
    r"Terraria\.(Collision\.(CanHit|TupleHitLine)|WorldGen\.(SolidTile|ActiveAndWalkableTile"
    r"|\w+EdgeCanBeAttachedTo|checkUnderground|NearFriendlyWall|SpreadGrass|digTunnel|CactusFrame"
    r"|PlaceDoor|HellHouse|HellRoom|plantDye))"
)
_HARMLESS_METHODS = (
    # .NET's stack reader throws and swallows an exception at each detour (dotnet/runtime#98506).
    "System.Diagnostics.StackTraceSymbols.",
    # Games that start side by side archive one another's logs.
    "Terraria.ModLoader.Engine.LogArchiver.",
)
# Here the game works on mods' content and data, so that its own exception costs the mod something:
# an entity is removed, the rest of an update is skipped, or a packet or a save is cut short.
_HANDLES_MODS_VALUES = re.compile(
    r"Terraria\.(Main\.(DoUpdateInWorld|DoDraw)$|MessageBuffer\.GetData|NetMessage\.SendData"
    r"|ModLoader\.ModNet\.HandleModPacket|ModLoader\.IO\.(WorldIO|PlayerIO)\.)"
    rf"|{RESPONDER}\.(Dispatcher|Quitter)\."
)
# A real server runs these too, even if it was a player's hit that led to them.
_ALSO_ON_A_SERVER = re.compile(r".*\.HitEffect$|Terraria\.NPC\.(checkDead|NPCLoot|NewNPC)")
_SERVER, _UPDATE = "Terraria.Main.DedServ", "Terraria.Main.DoUpdate"
_MENU = "Terraria.Main.DrawMenu"
_CONNECTIONS = ("System.Net.", "Terraria.Net.Sockets.")


@dataclass(frozen=True, slots=True)
class Attribution:
    """An `Attribution` says who caused an error: a mod, the game, or nobody, if it is noise."""

    cause: Literal["mod", "game", "noise"]
    mod: str | None = None
    """It is None also for a mod that can't be named."""
    frame: Frame | None = None
    """This is the mod's innermost frame."""


def attribute_error(error: GameError, mods: Collection[str]) -> Attribution:
    """Decides whether a mod or the game caused an error, or whether it is harmless noise."""
    # What the game is told to ignore never gets here, since the game doesn't log it.
    frame = next(iter(mod_frames(error, mods)), None)
    thrower = mod_of(frame, mods) if frame else None
    if error.is_load_failure:
        named = _mods_in_message(error.first_line, mods)
        return Attribution("mod", next(named, thrower), frame)
    if error.logger not in GAME_LOGGERS:
        return Attribution("mod", _mod_named(error.logger, mods) or thrower, frame)
    if _is_harmless(error, mods) and not error.is_fatal:
        return Attribution("noise")
    if frame:
        return Attribution("mod", thrower, frame)
    if error.level is None and not _costs_a_mod_something(error):
        return Attribution("noise")
    return Attribution("game", next(_mods_in_message(error.text, mods), None))


def method_that_may_need_a_client(error: GameError, mods: Collection[str]) -> str | None:
    """Returns the method that threw, if it is possible that only a client would have run it."""
    if not error.bot_is_local or any(_ALSO_ON_A_SERVER.match(each.method) for each in error.frames):
        return None
    games = (frame for frame in error.frames if frame.namespace == "Terraria")
    return next((frame.method for frame in (*mod_frames(error, mods), *games)), None)


def involved_mods(error: GameError, mods: Collection[str]) -> set[str]:
    """Returns every mod that logged it, is named in it by the game, or has code on its stack."""
    found = {mod_of(frame, mods) for frame in mod_frames(error, mods)}
    found.add(_mod_named(error.logger, mods))
    if error.logger in GAME_LOGGERS:
        text = error.first_line if error.is_load_failure else error.text
        found.update(_mods_in_message(text, mods))
    return {mod for mod in found if mod}


def mod_frames(error: GameError, mods: Collection[str]) -> list[Frame]:
    """Returns the frames of mods' code on the stack, without detours that were only waiting."""
    return [each for each in error.frames if is_mods_code(each, mods) and not each.passes_through]


def is_mods_code(frame: Frame, mods: Collection[str]) -> bool:
    """Tells whether a frame is a mod's, and not the game's, a library's or the responder's."""
    if frame.namespace == RESPONDER:
        return False
    return frame.namespace not in _NOT_MODS or mod_of(frame, mods) is not None


def mod_of(frame: Frame, mods: Collection[str]) -> str | None:
    # A mod's classes may be in any namespace, so its file tells more, where one is known.
    root = frame.namespace
    folders = (frame.file or "").split("/")[:-1]
    if folders and (mod := _mod_named(folders[0], mods)):
        return mod
    if root in _NOT_MODS:
        return None
    # The game asks only that a namespace begins with the mod's name.
    by_namespace = [mod for mod in mods if root.casefold().startswith(mod.casefold())]
    by_folder = [mod for mod in mods if mod in folders]
    return max(by_namespace or by_folder, key=len, default=None)


def _is_harmless(error: GameError, mods: Collection[str]) -> bool:
    methods = [frame.method for frame in error.frames]
    if any(method.startswith(_HARMLESS_METHODS) for method in methods):
        return True
    if error.level or not error.thrown:
        return False
    if error.thrown.type == _USAGE:
        return any(map(_RUNS_A_COMMAND.match, methods))
    if error.thrown.type == _OUTSIDE_THE_WORLD:
        inner = takewhile(lambda frame: not is_mods_code(frame, mods), error.frames)
        return any(_CATCHES_TILES_OUTSIDE.match(frame.method) for frame in inner)
    return error.thrown.type in _WRAPPERS


def _costs_a_mod_something(error: GameError) -> bool:
    """Tells whether the game threw while it was working on mods' content or data."""
    methods = [frame.method for frame in error.frames]
    if _MENU in methods or any(method.startswith(_CONNECTIONS) for method in methods):
        return False
    # A client also updates its menus, but a server has only a world to update.
    updates_a_world = _SERVER in methods and _UPDATE in methods
    return updates_a_world or any(map(_HANDLES_MODS_VALUES.match, methods))


def _mod_named(name: str, mods: Collection[str]) -> str | None:
    """Returns the mod that has this name in any case, if there is one."""
    return next((mod for mod in mods if mod.casefold() == name.casefold()), None)


def _mods_in_message(text: str, mods: Collection[str]) -> Iterator[str]:
    """Yields the mods that a message names, as in "Read underflow … caused by Demo"."""
    return (word for word in re.findall(r"\w+", text[:2000]) if word in mods)
