"""What the start of a `.wld` file says about its world."""

from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.host.binary import Reader

_FIRST_WITH_MODES = 209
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
        if reader.take(8) == b"relogic\x02":
            reader.take(4 + 8 + 2)  # revision, flags, number of sections
            reader.position = reader.int32()
            name = reader.text()
            if release >= _FIRST_WITH_MODES:
                reader.text()  # seed
                reader.take(8 + 16 + 4 + 16 + 8)  # generator, guid, id, bounds, size
                journey = reader.int32() == _JOURNEY
    return name if name and name.isprintable() else guessed_name(world), journey
