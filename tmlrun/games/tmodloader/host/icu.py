"""ICU, the library that .NET needs on Linux for the game's languages. Slim images lack it."""

import os
from collections.abc import Mapping
from pathlib import Path

from tmlrun.problems import Problem
from tmlrun.processes.child import Program

_INVARIANT = "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"
_ONLY_KNOWN_CULTURES = "DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY"
_SIGNS = ("Couldn't find a valid ICU package", "Only the invariant culture is supported")

NO_ICU = Problem(
    "the game can't start without ICU, a library that .NET needs",
    "install the package libicu: `apt-get install libicu-dev` on Debian or Ubuntu, "
    "`dnf install libicu` on Fedora",
)


def icu_problem_in(output: str) -> Problem | None:
    """Returns the problem if this is what a game printed as it ended for lack of ICU."""
    return NO_ICU if any(sign in output for sign in _SIGNS) else None


def invariant_variables() -> dict[str, str]:
    """Returns what the game must get if the user has told .NET to do without ICU.

    The game creates cultures by name, which .NET then refuses unless the second variable is off.
    """
    if not _is_invariant(os.environ):
        return {}
    return {_INVARIANT: "1", _ONLY_KNOWN_CULTURES: "0"}


def lacks_icu(program: Program) -> bool:
    """Looks where .NET would on Linux, without starting it."""
    from ctypes.util import find_library

    if _is_invariant(program.environment) or find_library("icuuc"):
        return False
    folders = program.environment.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    # Conda's .NET also looks in the folder that its own is in.
    beside_runtime = Path(program.command[0]).resolve().parent.parent
    places = [beside_runtime, *map(Path, filter(None, folders))]
    return not any(any(place.glob("libicuuc.so*")) for place in places)


def _is_invariant(environment: Mapping[str, str]) -> bool:
    return environment.get(_INVARIANT, "").lower() in ("1", "true")
