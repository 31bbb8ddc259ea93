"""This module gives .NET the settings with which a server or a build starts sooner.

Most of a start is the JIT compiler's work, on one thread. A server gets no setting that changes
when a method is optimised or what is inlined, since that decides whether a mod's detour is called.
"""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.host.cache import cache_entry, cache_entry_path
from tmlrun.problems import SetupError
from tmlrun.processes.child import Program

# Without it, the runtime maps a page anew for each piece of code that it writes.
SERVER_SETTINGS = {"DOTNET_EnableWriteXorExecute": "0"}
# A build ends before optimising most of the compiler would pay.
BUILD_SETTINGS = SERVER_SETTINGS | {"DOTNET_TieredPGO": "0", "DOTNET_TC_CallCountThreshold": "1000"}
_SECTION = "jit-profiles-1"
_PROFILES_KEPT = 12
_PREFIX = "jit"


class FastStart:
    """A `FastStart` adds the settings to a program, with a profile for .NET's multicore JIT.

    The first start of a `kind` records which methods it needs. In later ones, a second thread
    compiles those ahead of the first, to the same unoptimised code.
    """

    def __init__(
        self, program: Program, settings: Mapping[str, str], kind: object, scratch: Path
    ) -> None:
        """`kind` must tell games apart. A profile is recorded in the new folder `scratch`."""
        self._key, self._scratch = [kind, _modified_at(Path(program.command[0]))], scratch
        folder = cache_entry_path(_SECTION, self._key)
        if folder.is_dir():
            settings = {**settings, "DOTNET_MultiCoreJitNoProfileGather": "1"}
        else:
            (folder := scratch).mkdir()
        settings = {**settings, "DOTNET_MultiCoreJitProfile": str(folder / _PREFIX)}
        self.program = replace(program, environment={**program.environment, **settings})

    def keep_profile(self) -> None:
        """Caches the profile, if one was recorded. Call it once the process has written all."""
        # The runtime adds to the name. A start without a profile is only slower.
        with suppress(SetupError):
            for file in self._scratch.glob(f"{_PREFIX}*"):
                fill = partial(shutil.copy, file)
                cache_entry(_SECTION, self._key, fill, kept=_PROFILES_KEPT)


def _modified_at(runtime: Path) -> int:
    """Returns when `dotnet` was installed, since a profile serves only the runtime that made it."""
    with suppress(OSError):
        return runtime.stat().st_mtime_ns
    return 0
