"""This module copies a project for a build, and points the copy at the game and away from Mods."""

import re
import shutil
import stat
from pathlib import Path

from tmlrun.games.tmodloader.host.csproj.features import without_packing
from tmlrun.games.tmodloader.host.csproj.project import IMPORTED_FROM_ABOVE, Project
from tmlrun.user_files import detect_encoding

_GAME_TARGETS = re.compile(
    r"(?<=[\"'>])([^\"'<>;]*[\\/)])?(?P<name>tMLMod|tModLoader)\.targets(?=\s*[\"<]|'\))",
    re.IGNORECASE,
)
_SCRIPTS = (
    re.compile(r"""(?P<start>\bCommand\s*=\s*(["']))(?P<script>.*?)(?=\2)""", re.DOTALL),
    re.compile(
        r"(?P<start><P\w+BuildEvent\b[^>]*>(<!\[CDATA\[)?)(?P<script>.*?)(?=\]\]>|<)", re.DOTALL
    ),
)
_TARGET_INPUTS = re.compile(
    r"""(<Target\s(?:[^>"']|"[^"]*"|'[^']*')*?)\bInputs\s*=\s*("[^"]*"|'[^']*')"""
)


def copy_project(project: Project, scratch: Path) -> Path:
    """Copies the project's files as they lie to each other, and returns the copy of its root."""
    root = scratch / "copy"
    # MSBuild would look for these in the folders above, which anyone may write to.
    for name in IMPORTED_FROM_ABOVE:
        (scratch / name).write_text("<Project />", encoding="ascii")
    (scratch / "Directory.Build.rsp").touch()
    for file in project.files:
        copy = root / file.relative_to(project.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file in project.msbuild_files:
            codec = detect_encoding(data := file.read_bytes())
            errors = "surrogateescape" if codec.startswith("utf-8") else "replace"
            text = _adapt(data.decode(codec, errors), file, project)
            copy.write_bytes(text.encode(codec, errors))
        else:
            shutil.copyfile(file, copy)
            copy.chmod(file.stat().st_mode | stat.S_IWUSR)
    return root


def _adapt(text: str, file: Path, project: Project) -> str:
    """Returns the text of an MSBuild file as the copy needs it."""

    def redirect(match: re.Match[str]) -> str:
        written = match[0].replace("\\", "/").replace("$(MSBuildThisFileDirectory)", "./")
        is_own = match["name"].casefold() == "tmodloader" and any(
            (file.parent / written).resolve() == each.resolve()
            for each in project.msbuild_files & project.files
        )
        is_a_name = not match[1] and text[match.start() - 1] == "'"
        return match[0] if is_own or is_a_name else "$(TmlRunHooks)Game.targets"

    # The game's targets are not there in CI, and elsewhere may be another install's.
    text = _GAME_TARGETS.sub(redirect, text)
    # A project's own call of the game would pack the mod into the user's Mods folder.
    for script in _SCRIPTS:
        text = script.sub(lambda it: it["start"] + without_packing(it["script"]), text)
    # A copy's dates say nothing, and a step that was skipped would leave its old output.
    return _TARGET_INPUTS.sub(r"\1", text)
