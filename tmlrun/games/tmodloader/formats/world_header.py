"""What the start of a `.wld` file says about its world."""

from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.formats.binary import Reader
from tmlrun.problems import SetupError

WORLD_FORMAT = 279
"""The number of Terraria 1.4.4.9's release, and of the newest format that it reads."""
_FIRST_WITH_A_MARK = 135
_FIRST_WITH_MODES = 209
_MARK = b"relogic\x02"
_JOURNEY = 3


def guessed_name(save: Path) -> str:
    """The name that the game most likely shows; `loaded` then tells what really loaded."""
    return save.stem.replace("_", " ")


def name_and_journey(world: Path) -> tuple[str, bool]:
    """Whether a file that can't be read here is damaged is left for the game to say."""
    name, journey = "", False
    with suppress(OSError, ValueError), world.open("rb") as file:
        reader = Reader(file)
        release = reader.int32()
        if reader.take(8) == _MARK:
            reader.take(4 + 8 + 2)  # revision, flags, number of sections
            reader.position = reader.int32()
            name = reader.text()
            if release >= _FIRST_WITH_MODES:
                reader.text()  # seed
                reader.take(8 + 16 + 4 + 16 + 8)  # generator, guid, id, bounds, size
                journey = reader.int32() == _JOURNEY
    return name if name and name.isprintable() else guessed_name(world), journey


def require_readable_header(world: Path) -> None:
    """A server that can't read a header opens its menu of worlds, and waits there for good."""
    try:
        with world.open("rb") as file:
            reader = Reader(file)
            release = reader.int32()
            if release <= 0 or (release >= _FIRST_WITH_A_MARK and reader.take(8) != _MARK):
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
