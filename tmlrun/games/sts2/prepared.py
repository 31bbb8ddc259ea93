"""Prepared saves: folders beside a recipe that take the place of the game's save folder."""

from dataclasses import dataclass
from pathlib import Path

from tmlrun.recipe.nodes import Invalid
from tmlrun.saves.disk import is_link

_SIMULATORS_FILE = "simulated-run.json"
_MOST_FILES = 5000


@dataclass(frozen=True)
class PreparedSave:
    name: str
    folder: Path
    files: list[Path]

    def require_readable(self, *, simulated: bool) -> None:
        names = [file.relative_to(self.folder).as_posix() for file in self.files]
        if simulated and _SIMULATORS_FILE not in names:
            advice = f"the simulator reads only a {_SIMULATORS_FILE}"
            raise Invalid(f"the save {self.name} needs the real game", advice)
        if not simulated and names == [_SIMULATORS_FILE]:
            advice = "add --sim, or copy a save of the game into that folder"
            raise Invalid(f"the save {self.name} is only for the simulator", advice)


def prepared_save(recipe: Path, name: str, project: Path) -> PreparedSave:
    try:
        folder = (recipe.resolve().parent / name.replace("\\", "/")).resolve()
        is_folder = folder.is_dir()
    except (OSError, ValueError, RuntimeError):
        raise Invalid(f"{name[:80]!r} can't be the name of a folder") from None
    if not folder.is_relative_to(project) or folder == project:
        advice = "give the save a folder of its own beside the recipe"
        raise Invalid(f"{name} is not a folder inside the project, {project}", advice)
    if not is_folder:
        advice = "a path starts from the folder of the file that names it"
        raise Invalid(f"there is no folder {name}", advice)
    files = []
    for path in folder.rglob("*"):
        if is_link(path) or not (path.is_file() or path.is_dir()):
            message = f"{path.name} in the save {name} is not a plain file or folder"
            raise Invalid(message, "put a copy in its place")
        files += [path] * path.is_file()
        if len(files) > _MOST_FILES:
            raise Invalid(f"the save {name} is over the limit of {_MOST_FILES:,} files")
    if not files:
        raise Invalid(f"the save {name} is empty", "copy the game's save folder into it")
    return PreparedSave(name, folder, sorted(files))
