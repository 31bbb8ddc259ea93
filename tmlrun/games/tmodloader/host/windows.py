"""Windows as WSL reaches it: through its own programs."""

import base64
import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.host.spelling import Drives
from tmlrun.problems import SetupError

TOOLS = {
    "tasklist": r"C:\Windows\System32\tasklist.exe",
    "taskkill": r"C:\Windows\System32\taskkill.exe",
    "powershell": r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe",
}
_ANSWER_SECONDS = 60
_FOLDERS = r"""@{
    documents = [Environment]::GetFolderPath('MyDocuments')
    temp = [IO.Path]::GetTempPath()
    steam = (Get-ItemProperty 'HKCU:\Software\Valve\Steam' -ErrorAction SilentlyContinue).SteamPath
}"""


@dataclass(frozen=True)
class Windows:
    drives: Drives
    tasklist: Path
    taskkill: Path
    powershell: Path

    def local(self, spelled: str) -> Path | None:
        path = self.drives.to_linux(spelled)
        return Path(path) if path else None

    def folder(self, which: str) -> Path | None:
        """The user's `documents`, `temp` or `steam`."""
        return self.local(_folders(self).get(which) or "")

    def ask(self, expression: str) -> Any:
        # Base64 both ways: no quoting rule and no code page can then change a path.
        script = (
            "$ErrorActionPreference = 'Stop'; $ProgressPreference = 'SilentlyContinue'\n"
            f"$answer = {expression}\n"
            "$json = ConvertTo-Json -Compress -InputObject $answer\n"
            "[Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($json))"
        )
        encoded = base64.b64encode(script.encode("utf-16-le")).decode()
        command = [str(self.powershell), "-NoProfile", "-NonInteractive", "-EncodedCommand"]
        try:
            done = subprocess.run(
                [*command, encoded],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_ANSWER_SECONDS,
                start_new_session=True,
            )
            if done.returncode == 0:
                return json.loads(base64.b64decode(done.stdout))
            why = f"exit code {done.returncode}"
        except subprocess.TimeoutExpired:
            why = f"nothing came in {_ANSWER_SECONDS} s"
        except (OSError, ValueError) as error:
            why = str(error)
        raise SetupError(
            f"{self.powershell} didn't answer: {why}",
            "switch on `interop` in /etc/wsl.conf, or name PowerShell with TMODLOADER_POWERSHELL",
        )


@cache
def _folders(windows: Windows) -> Mapping[str, str | None]:
    return dict(windows.ask(_FOLDERS))
