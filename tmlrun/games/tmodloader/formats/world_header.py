"""This module reads the header of a `.wld` file."""

from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.formats.files import BinaryReader
from tmlrun.problems import SetupError

WORLD_FORMAT = 279
"""This is the number of Terraria 1.4.4.9's release, and of the newest format that it reads."""
_FIRST_WITH_A_MARK = 135
_FIRST_WITH_MODES = 209
WORLD_MARK = b"relogic\x02"
_JOURNEY = 3


def guess_display_name(save: Path) -> str:
    """Returns the name that the game most likely shows for a save, going by its file's name."""
    return save.stem.replace("_", " ")


def read_name_and_journey(world: Path) -> tuple[str, bool]:
    """Returns a world's name and whether it is in Journey mode, or a guess if it is damaged."""
    # Whether a file that can't be read here is damaged is left for the game to say.
    name, journey = "", False
    with suppress(OSError, ValueError), world.open("rb") as file:
        reader = BinaryReader(file)
        release = reader.read_int32()
        if reader.read_bytes(8) == WORLD_MARK:
            reader.read_bytes(4 + 8 + 2)  # revision, flags, number of sections
            reader.position = reader.read_int32()
            name = reader.read_string()
            if release >= _FIRST_WITH_MODES:
                reader.read_string()  # seed
                reader.read_bytes(8 + 16 + 4 + 16 + 8)  # generator, guid, id, bounds, size
                journey = reader.read_int32() == _JOURNEY
    return name if name and name.isprintable() else guess_display_name(world), journey


def require_readable_header(world: Path) -> None:
    """Raises SetupError unless the file begins like a world that tModLoader can load."""
    # A server that can't read a header opens its menu of worlds, and waits there for good.
    try:
        with world.open("rb") as file:
            reader = BinaryReader(file)
            release = reader.read_int32()
            is_marked = release < _FIRST_WITH_A_MARK or reader.read_bytes(8) == WORLD_MARK
            if release <= 0 or not is_marked:
                raise ValueError("it doesn't begin as a world does")
    except ValueError as error:
        raise SetupError(
            f"{world} is damaged, or is no world: {error}",
            "use a .wld that opens in the game, or its .bak",
        ) from None
    if release > WORLD_FORMAT:
        raise SetupError(
            f"{world} was saved by a Terraria newer than 1.4.4, which tModLoader can't read",
            f"its format is {release}; use a world of format {WORLD_FORMAT} or older, or a new one",
        )
