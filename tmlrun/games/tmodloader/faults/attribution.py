"""The one rule that says whose fault an error or exception is. docs/running.md has its table."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from tmlrun.games.tmodloader.faults.sightings import GAMES_LOGGERS, Sighting
from tmlrun.games.tmodloader.faults.stacks import Frame

_RESPONDER = "TmlRun"
# The first part of the namespaces of .NET, the game and the libraries that come with it.
_NOT_MODS = frozenset(
    (
        *("System", "Microsoft", "Internal", "Interop", "Terraria", "ReLogic", "MonoMod", "Mono"),
        *("log4net", "Newtonsoft", "Hjson", "Ionic", "CsvHelper", "NVorbis", "MP3Sharp", "SDL2"),
        *("Steamworks", "SteelSeries", "rail", "UwUPnP", "StandIn"),
    )
)
# It is the game's way for a command to reject its arguments.
_USAGE = "Terraria.ModLoader.UsageException"
_RUNS_A_COMMAND = re.compile(rf"Terraria\.ModLoader\.CommandLoader\.|{_RESPONDER}\.Commands\.")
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
    rf"|{_RESPONDER}\.(Dispatcher|Quitter)\."
)
_SERVER, _UPDATE = "Terraria.Main.DedServ", "Terraria.Main.DoUpdate"
_MENU = "Terraria.Main.DrawMenu"
_CONNECTIONS = ("System.Net.", "Terraria.Net.Sockets.")


@dataclass(frozen=True, slots=True)
class Attribution:
    cause: Literal["mod", "game", "noise"]
    mod: str | None = None
    """None also for a mod that can't be named."""
    frame: Frame | None = None
    """The mod's innermost frame."""


def attribute(sighting: Sighting, mods: Collection[str]) -> Attribution:
    """What the game is told to ignore never gets here, since the game doesn't log it."""
    frames = sighting.frames
    own = (each for each in frames if is_mods_code(each, mods) and not each.passes_through)
    frame = next(own, None)
    thrower = mod_of(frame, mods) if frame else None
    if sighting.is_load_failure:
        named = _mods_in_message(sighting.first_line, mods)
        return Attribution("mod", next(named, thrower), frame)
    if sighting.logger not in GAMES_LOGGERS:
        return Attribution("mod", _mod_named(sighting.logger, mods) or thrower, frame)
    if _harmless(sighting, mods) and not sighting.is_fatal:
        return Attribution("noise")
    if frame:
        return Attribution("mod", thrower, frame)
    if sighting.level is None and not _costs_a_mod_something(sighting):
        return Attribution("noise")
    return Attribution("game", next(_mods_in_message(sighting.text, mods), None))


def involved_mods(sighting: Sighting, mods: Collection[str]) -> set[str]:
    """Returns every mod that logged it, is named in it by the game, or has code on its stack."""
    own = (each for each in sighting.frames if is_mods_code(each, mods) and not each.passes_through)
    found = {mod_of(frame, mods) for frame in own}
    found.add(_mod_named(sighting.logger, mods))
    if sighting.logger in GAMES_LOGGERS:
        text = sighting.first_line if sighting.is_load_failure else sighting.text
        found.update(_mods_in_message(text, mods))
    return {mod for mod in found if mod}


def is_mods_code(frame: Frame, mods: Collection[str]) -> bool:
    if is_responders_code(frame):
        return False
    return frame.namespace not in _NOT_MODS or mod_of(frame, mods) is not None


def is_responders_code(frame: Frame) -> bool:
    return frame.namespace == _RESPONDER


def mod_of(frame: Frame, mods: Collection[str]) -> str | None:
    """A mod's classes may be in any namespace, so its file tells more, where one is known."""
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


def _harmless(sighting: Sighting, mods: Collection[str]) -> bool:
    methods = [frame.method for frame in sighting.frames]
    if any(method.startswith(_HARMLESS_METHODS) for method in methods):
        return True
    if sighting.level or not sighting.thrown:
        return False
    if sighting.thrown.type == _USAGE:
        return any(map(_RUNS_A_COMMAND.match, methods))
    if sighting.thrown.type == _OUTSIDE_THE_WORLD:
        inner = takewhile(lambda frame: not is_mods_code(frame, mods), sighting.frames)
        return any(_CATCHES_TILES_OUTSIDE.match(frame.method) for frame in inner)
    return sighting.thrown.type in _WRAPPERS


def _costs_a_mod_something(sighting: Sighting) -> bool:
    methods = [frame.method for frame in sighting.frames]
    if _MENU in methods or any(method.startswith(_CONNECTIONS) for method in methods):
        return False
    # A client also updates its menus, but a server has only a world to update.
    if _SERVER in methods and _UPDATE in methods:
        return True
    return any(map(_HANDLES_MODS_VALUES.match, methods))


def _mod_named(name: str, mods: Collection[str]) -> str | None:
    return next((mod for mod in mods if mod.casefold() == name.casefold()), None)


def _mods_in_message(text: str, mods: Collection[str]) -> Iterator[str]:
    """The loader names a mod in its own messages, as in "Read underflow … caused by Demo"."""
    return (word for word in re.findall(r"\w+", text[:2000]) if word in mods)
