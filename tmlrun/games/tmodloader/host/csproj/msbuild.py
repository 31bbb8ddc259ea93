"""This module finds a .NET SDK, and has its MSBuild compile a copy of a mod's project."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tmlrun.games.tmodloader.formats.files import read_text, sha256_of
from tmlrun.games.tmodloader.formats.tmod import Mod, build_properties, read_code, split_list
from tmlrun.games.tmodloader.host.builder import write_unoptimising_file
from tmlrun.games.tmodloader.host.csproj.copying import copy_project
from tmlrun.games.tmodloader.host.csproj.project import Project
from tmlrun.games.tmodloader.host.game_folder import GameFolder, isolation_flags
from tmlrun.games.tmodloader.host.release import dotnet_roots
from tmlrun.processes.child import Program

_HOOKS = Path(__file__).parent
_PROGRAM = "dotnet.exe" if sys.platform == "win32" else "dotnet"
_ENVIRONMENT = {
    "DOTNET_CLI_UI_LANGUAGE": "en",
    "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_ADD_GLOBAL_TOOLS_TO_PATH": "false",
    "DOTNET_CLI_USE_MSBUILD_SERVER": "0",
    # A build ends before optimising most of the compiler would pay.
    "DOTNET_TieredPGO": "0",
    "DOTNET_TC_CallCountThreshold": "1000",
    "DOTNET_EnableWriteXorExecute": "0",
}
_FIXED_PROPERTIES = {
    "TmlRun": "true",
    # The game reads only this kind of symbols.
    "DebugType": "portable",
    # The compiler's server would outlive the build.
    "UseSharedCompilation": "false",
    "NuGetAudit": "false",
    "GenerateFullPaths": "true",
}


@dataclass(frozen=True)
class Sdk:
    """An `Sdk` is an install of .NET with SDKs, among which `dotnet` chooses by global.json."""

    root: Path
    versions: tuple[str, ...]


def find_sdk(game: GameFolder | None = None) -> Sdk | None:
    """Returns the first .NET on tmlrun's own system that can compile for the game's, or at all."""
    for root in dotnet_roots(sys.platform):
        versions = sorted(file.parent.name for file in root.glob("sdk/[0-9]*/dotnet.dll"))
        majors = (int(re.split(r"\D", each)[0]) for each in versions)
        if (root / _PROGRAM).is_file() and any(
            not game or each >= game.dotnet_major for each in majors
        ):
            return Sdk(root, tuple(versions))
    return None


def hooks_key() -> object:
    """Returns a value that changes with what tmlrun adds to a project."""
    return [sha256_of(file) for file in sorted(_HOOKS.iterdir()) if file.is_file()]


class ProjectBuild:
    """A `ProjectBuild` is one run of MSBuild on a copy of a project, in a temporary folder."""

    def __init__(self, name: str, project: Project, game: GameFolder, sdk: Sdk, scratch: Path):
        self._name, self._project, self._game, self._sdk = name, project, game, sdk
        self._scratch = scratch
        self.root = copy_project(project, scratch)
        self.folder = self._copy_of(project.folder)
        write_unoptimising_file(scratch, project.files)
        # The game would pack an earlier build that lies there in place of this one.
        for suffix in (".dll", ".pdb"):
            (self.folder / f"{name}{suffix}").unlink(missing_ok=True)

    def add_references(self, mods: Sequence[Mod]) -> None:
        """Offers the project the code of these mods, and the libraries that build.txt names."""
        (folder := self._scratch / "references").mkdir()
        for mod in mods:
            assert mod.file
            for name, data in read_code(mod.file).items():
                if name.removesuffix(".dll") in (mod.name, *mod.libraries):
                    (folder / name).write_bytes(data)
        for library in self.libraries():
            if (file := self.folder / "lib" / f"{library}.dll").is_file():
                shutil.copy(file, folder)

    def libraries(self) -> list[str]:
        return split_list(build_properties(self.folder).get("dllReferences", ""))

    def program(self, configuration: str, defines: Sequence[str]) -> Program:
        project = self._copy_of(self._project.file)
        flags = isolation_flags(self._scratch / "saves", self._scratch)
        properties = _FIXED_PROPERTIES | {
            "Configuration": configuration,
            "SolutionDir": f"{self._copy_of(self._project.solution_folder)}{os.sep}",
            "PathMap": self._path_map(),
            # This isolates the game if its targets are imported in a way that was missed.
            "ExtraBuildModFlags": " ".join(f'"{each}"' for each in flags),
            "CustomBeforeDirectoryBuildProps": str(_HOOKS / "Early.props"),
            "BeforeTargetFrameworkInferenceTargets": str(_HOOKS / "Framework.targets"),
            "CustomAfterDirectoryBuildTargets": str(_HOOKS / "Late.targets"),
            "TmlRunHooks": f"{_HOOKS}{os.sep}",
            "TmlRunGame": f"{self._game.folder.resolve()}{os.sep}",
            "TmlRunScratch": f"{self._scratch}{os.sep}",
            "TmlRunSource": f"{self._project.folder}{os.sep}",
            "TmlRunCopy": f"{self.folder}{os.sep}",
            "TmlRunProject": str(project),
            "TmlRunMod": self._name,
            "TmlRunFramework": f"net{self._game.dotnet_major}.0",
            "TmlRunDefines": " ".join(defines),
        }
        # With one node that isn't kept, no process outlives the build.
        command = [
            str(self._sdk.root / _PROGRAM),
            "msbuild",
            f".{os.sep}{project.name}",
            "-restore",
            "-t:Build",
        ]
        command += ["-m:1", "-nodeReuse:false", "-nologo", "-v:m", "-tl:off"]
        command += [f"-p:{name}={_escape(value)}" for name, value in properties.items()]
        path = os.pathsep.join([str(self._sdk.root), os.environ.get("PATH", "")])
        own = {"PATH": path, "DOTNET_ROOT": str(self._sdk.root), "PWD": str(self.folder)}
        return Program(command, self.folder, {**os.environ, **_ENVIRONMENT, **own})

    def assembly(self) -> Path | None:
        """Returns the mod's compiled code, if the build has made it."""
        note = self._scratch / "assembly.txt"
        file = Path(read_text(note).strip()) if note.is_file() else None
        return file if file and file.is_file() else None

    def outside_inputs(self) -> list[str]:
        """Returns what the compiler read besides the copy, the game and the SDK."""
        note = self._scratch / "inputs.txt"
        known = (self._scratch, self._game.folder.resolve(), self._sdk.root.resolve())
        files = set(read_text(note).splitlines()) if note.is_file() else set()
        return sorted(each for each in files if not any(map(Path(each).is_relative_to, known)))

    def _path_map(self) -> str:
        """Returns how the symbols name folders. Stacks and coverage need /source/MOD/ in a path."""
        pairs = []
        for folder in dict.fromkeys([self.folder, self.root]):
            name = f"/source/{self._name}/{os.path.relpath(folder, self.folder)}".removesuffix("/.")
            pairs.append(str(folder).replace(",", ",,").replace("=", "==") + f"={name}")
        return ",".join(pairs)

    def _copy_of(self, path: Path) -> Path:
        return self.root / path.relative_to(self._project.root)


def _escape(value: str) -> str:
    """Returns a property's value so that MSBuild takes it as text."""
    return re.sub(r"[%$@';,?*\"]", lambda match: f"%{ord(match[0]):02X}", value)
