"""The Windows around WSL: its drives, its programs and its user's folders."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tmlrun.games.tmodloader.host.spelling import Drives, local_path, variable, wsl_drives
from tmlrun.problems import Problem, UsageError
from tmlrun.processes.windows import WindowsTools

_TOOLS = {
    "tasklist": r"C:\Windows\System32\tasklist.exe",
    "taskkill": r"C:\Windows\System32\taskkill.exe",
    "powershell": r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe",
}
_FOLDERS = r"""@{
    documents = [Environment]::GetFolderPath('MyDocuments')
    temp = [IO.Path]::GetTempPath()
    steam = [Microsoft.Win32.Registry]::GetValue(
        'HKEY_CURRENT_USER\Software\Valve\Steam', 'SteamPath', $null)
}"""


@dataclass(frozen=True)
class Windows(WindowsTools):
    drives: Drives

    def local(self, spelled: str) -> Path | None:
        path = self.drives.to_linux(spelled)
        return Path(path) if path else None

    def holds(self, path: Path) -> bool:
        return self.drives.to_windows(path.resolve()) is not None

    def folder(self, which: str) -> Path | None:
        """The user's `documents`, `temp` or `steam`."""
        return self.local(_folders(self).get(which) or "")

    @property
    def saves_parent(self) -> Path | None:
        documents = self.folder("documents")
        return documents and documents / "My Games" / "Terraria"


def find_windows() -> Windows | None:
    """None outside WSL, where the variables for its programs mean nothing."""
    if not (drives := wsl_drives()):
        return None
    tools, problems = {}, []
    for tool, usual in _TOOLS.items():
        given = variable(name := f"TMODLOADER_{tool.upper()}")
        try:
            tools[tool] = local_path(given or usual, Path.cwd())
        except ValueError as error:
            problems.append(Problem(f"{name} is {given}, which is out of reach", str(error)))
            continue
        if given and not tools[tool].is_file():
            advice = f"name Windows' {tool}.exe, or unset it"
            problems.append(Problem(f"{name} is {given}, which is not a file", advice))
    if problems:
        raise UsageError.of(problems)
    return Windows(**tools, drives=drives)


@cache
def _folders(windows: Windows) -> Mapping[str, str | None]:
    return dict(windows.ask(_FOLDERS))
