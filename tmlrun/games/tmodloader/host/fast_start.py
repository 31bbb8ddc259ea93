"""This module gives .NET the settings with which a server or a build starts sooner.

Most of a start is the JIT compiler's work, on one thread. A server gets no setting that changes
when a method is optimised or what is inlined, since that decides whether a mod's detour is called.
"""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.host.cache import cache_entry, cache_entry_path
from tmlrun.polling import file_version
from tmlrun.problems import TmlrunError
from tmlrun.processes.child import Child, Program
from tmlrun.processes.keeper import scratch_folder

# Without it, the runtime maps a page anew for each piece of code that it writes.
_SETTINGS = {"DOTNET_EnableWriteXorExecute": "0"}
# A build ends before optimising most of the compiler would pay.
_BUILD_SETTINGS = {"DOTNET_TieredPGO": "0", "DOTNET_TC_CallCountThreshold": "1000"}
_FLAGS_THAT_CHANGE_A_START = ("-build", "-tmlrunbot", "-autocreate")
_SECTION = "jit-profiles-1"
_PROFILES_KEPT = 12
_PREFIX = "jit"


class FastServer(Child):
    """A `FastServer` is a server or a build, with a profile for .NET's multicore JIT.

    The first start of each kind records which methods it needs. In later ones a second thread
    compiles those ahead of the first, to the same unoptimised code. Mods' methods are left out.
    """

    def __init__(self, program: Program, arguments: Sequence[str], output: Path) -> None:
        # A profile serves only the runtime and the game that it was recorded with.
        files = [file_version((program.folder / each).resolve()) for each in program.command]
        self._key = [files, [flag for flag in _FLAGS_THAT_CHANGE_A_START if flag in arguments]]
        self._recording: Path | None = None
        settings = _SETTINGS | (_BUILD_SETTINGS if "-build" in arguments else {})
        with ExitStack() as clean_up:
            if (folder := cache_entry_path(_SECTION, self._key)).is_dir():
                settings["DOTNET_MultiCoreJitNoProfileGather"] = "1"
            else:
                self._recording = folder = clean_up.enter_context(scratch_folder())
            settings["DOTNET_MultiCoreJitProfile"] = str(folder / _PREFIX)
            program = replace(program, environment={**program.environment, **settings})
            super().__init__(program, arguments, output)
            self._clean_up = clean_up.pop_all()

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
