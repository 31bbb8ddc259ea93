"""The flags that an install's cli-argsConfig.txt adds to every start of the game."""

from pathlib import Path

from tmlrun.games.tmodloader.formats.text_files import read_text
from tmlrun.problems import UsageError

# A repeated flag ends some releases of the game with a message box, before they have a log.
_OWN_FLAGS = frozenset(
    (
        *("-server", "-world", "-ip", "-port", "-noupnp", "-language", "-forcepriority"),
        *("-autocreate", "-config", "-worldname", "-seed"),
        *("-join", "-player", "-skipselect", "-console"),
        *("-build", "-define", "-unsafe"),
        *("-tmlsavedirectory", "-steamworkshopfolder"),
    )
)
_REDIRECTING = frozenset(
    (
        "-tmlsavedirectory",
        "-world",
        "-cloudworld",
        "-plr",
        "-config",
        "-modpath",
        "-modpack",
        "-eac",
    )
)


def is_own_flag(word: str) -> bool:
    """Tells whether tmlrun passes this flag to the game in any kind of start."""
    return word.lower() in _OWN_FLAGS or word.lower().startswith("-tmlrun")


def review_added_flags(install: Path) -> list[str]:
    """Returns warnings, and raises UsageError for a flag that a run can't work with."""
    flags_file, variables_file = install / "cli-argsConfig.txt", install / "env-argsConfig.txt"
    for word in read_text(flags_file).split() if flags_file.is_file() else ():
        if word.lower() in _REDIRECTING:
            harm = (
                "could point the game at saves that tmlrun is not protecting, or at other mods "
                "than it is testing"
            )
        elif is_own_flag(word):
            harm = "is a flag that tmlrun sets itself, and the game can't take one twice"
        else:
            continue
        raise UsageError(
            f"{flags_file} adds {word} to every start, which {harm}",
            "take that flag out of the file, or rename the file",
        )
    files = [file for file in (flags_file, variables_file) if file.is_file()]
    return [f"warning: the game adds what is in {file} to every start" for file in files]
