"""This module gives .NET the settings with which a server or a build starts sooner.

Most of a start is the JIT compiler's work, on one thread. A server gets no setting that changes
when a method is optimised or what is inlined, since that decides whether a mod's detour is called.
Only a sweep, which checks no result, has less of the game optimised.
"""

import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil

from tmlrun.games.tmodloader.host.cache import cache_entry, cache_entry_path
from tmlrun.polling import file_version
from tmlrun.problems import TmlrunError
from tmlrun.processes.child import Child, Program
from tmlrun.processes.keeper import scratch_folder

# Without it, the runtime maps a page anew for each piece of code that it writes.
_SETTINGS = {"DOTNET_EnableWriteXorExecute": "0"}
# A build ends before optimising most of the compiler would pay.
_BUILD_SETTINGS = {"DOTNET_TieredPGO": "0", "DOTNET_TC_CallCountThreshold": "1000"}
# A sweep is too short to gain by compiling a method a third time, or a second time after only 30
# calls. .NET reads these numbers as hexadecimal.
SWEEP_SETTINGS = {
    "DOTNET_TieredPGO": "0",
    "DOTNET_TC_CallCountThreshold": "200",
    "DOTNET_gcConcurrent": "0",
}
_FLAGS_THAT_CHANGE_A_START = ("-build", "-tmlrunbot", "-autocreate")
_SECTION = "jit-profiles-1"
_PROFILES_KEPT = 12
_PREFIX = "jit"
_DEADLOCK_SECONDS = 3


class FastServer(Child):
    """A `FastServer` is a server or a build, with a profile for .NET's multicore JIT.

    The first start of each kind records which methods it needs. In later ones a second thread
    compiles those ahead of the first, to the same unoptimised code. Mods' methods are left out.
    """

    _has_deadlocked = False
    """Once a start has, this process plays no more profiles."""

    def __init__(self, program: Program, arguments: Sequence[str], output: Path) -> None:
        # A profile serves only the runtime and the game that it was recorded with.
        files = [file_version((program.folder / each).resolve()) for each in program.command]
        self._key = [files, [flag for flag in _FLAGS_THAT_CHANGE_A_START if flag in arguments]]
        self._recording: Path | None = None
        settings = _SETTINGS | (_BUILD_SETTINGS if "-build" in arguments else {})
        with ExitStack() as clean_up:
            folder = cache_entry_path(_SECTION, self._key)
            self._plays_profile = folder.is_dir() and not FastServer._has_deadlocked
            if self._plays_profile:
                settings["DOTNET_MultiCoreJitNoProfileGather"] = "1"
            else:
                self._recording = folder = clean_up.enter_context(scratch_folder())
            settings["DOTNET_MultiCoreJitProfile"] = str(folder / _PREFIX)
            program = replace(program, environment={**program.environment, **settings})
            super().__init__(program, arguments, output)
            self._clean_up = clean_up.pop_all()
        self._cpu_seconds, self._worked_at = 0.0, time.monotonic()

    def is_deadlocked(self) -> bool:
        """Tells whether a start with a profile has stopped working. Ask only before mods load.

        On rare occasions the profile's thread and the main one wait for each other, at the point
        where the game installs its first detours.
        """
        with suppress(psutil.Error, OSError):
            if self._plays_profile and self.exit_code is None:
                used = sum(psutil.Process(self.pid).cpu_times()[:2])
                if used != self._cpu_seconds:
                    self._cpu_seconds, self._worked_at = used, time.monotonic()
                elif time.monotonic() - self._worked_at > _DEADLOCK_SECONDS:
                    FastServer._has_deadlocked = True
                    return True
        return False

    def kill(self) -> None:
        """Also caches the profile, which is written once a server has started or a build ends."""
        # A start that has failed has recorded only a part.
        recording, self._recording = None if self.exit_code else self._recording, None
        with self._clean_up:
            super().kill()
            # The runtime adds to the name. A start without a profile is only slower.
            with suppress(TmlrunError):
                for file in recording.glob(f"{_PREFIX}*") if recording else ():
                    fill = partial(shutil.copy, file)
                    cache_entry(_SECTION, self._key, fill, kept=_PROFILES_KEPT)
