"""This module sets a mod's folder up for tmlrun, as `tmlrun init` does."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from tmlrun.folders import shipped_folder
from tmlrun.games.tmodloader.formats.tmod import Mod, read_mod_source
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.mod_source import (
    carries_responder,
    mod_name_in_code,
    source_files,
)
from tmlrun.games.tmodloader.project.changes import (
    RECIPE_SCHEMA,
    FileStatus,
    append_lines,
    create_file,
    create_folder,
    edit_file,
    format_schema_comment,
    render_template,
    with_build_ignore,
)
from tmlrun.problems import UsageError
from tmlrun.recipe.project import RECIPES_FOLDER, SETTINGS_FILE
from tmlrun.recipe.reference import recipe_schema
from tmlrun.runner import config
from tmlrun.runner.registry import find_game, find_language, game_names

WORKFLOW = ".github/workflows/tmlrun.yml"
_AGENTS = "AGENTS.md"
_SETTINGS_SCHEMA = ".schemas/tmlrun.schema.json"


@dataclass(frozen=True)
class ModProject:
    """A `ModProject` is a mod's folder, with the options that `tmlrun init` was given for it."""

    folder: Path
    mod: Mod
    files: dict[str, Path]
    """What the game compiles or packs."""
    source: str | None
    """What pip installs tmlrun from in CI, if that is known."""
    vendor: bool
    agents: bool

    @property
    def repository(self) -> Path:
        """Returns the root of the git repository that holds the mod, or else the mod's folder."""
        folders = (self.folder, *self.folder.parents)
        # A home folder that is kept in git is nobody's repository of a mod.
        below_home = (each for each in folders if not Path.home().is_relative_to(each))
        return next((each for each in below_home if (each / ".git").exists()), self.folder)

    @property
    def needs_client(self) -> bool:
        return not self.mod.loads_on("server")

    @property
    def dependencies(self) -> list[str]:
        """Returns the names of the mods that this one refers to, strongly or weakly."""
        needs = (*self.mod.needs, *self.mod.weakly_needs)
        return list(dict.fromkeys(each.name for each in needs if each.name != COMPANION))


def read_project(
    folder: Path, name: str | None, source: str | None, *, vendor: bool, agents: bool
) -> ModProject:
    """Reads the mod in a folder, or raises UsageError if there is no usable one."""
    if not (folder / "build.txt").is_file():
        near = [*(each / "build.txt" for each in folder.parents), *folder.glob("*/build.txt")]
        mod = next((each.parent for each in near if each.is_file()), None)
        raise UsageError(
            f"{folder} has no build.txt, so it is not a mod's folder",
            f"run it in {mod}" if mod else "with no mod of your own, use `tmlrun new --from-game`",
        )
    try:
        files = source_files(folder)
        name = name or mod_name_in_code(files, folder.name) or folder.name
        if not name.isidentifier():
            raise ValueError(f'"{name}" is not an internal name')
        found = read_mod_source(name, folder)
    except (OSError, ValueError) as error:
        advice = "correct its build.txt, or name it with --mod-name"
        raise UsageError(f"the mod in {folder} can't be used: {error}", advice) from error
    return ModProject(folder, found, files, source or _find_install_url(), vendor, agents)


def _find_install_url() -> str | None:
    """Returns the URL that pip installed tmlrun from, if a CI machine could reach it too."""
    origin = json.loads(distribution("tmlrun").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if url.scheme != "https" or "@" in url.netloc or url.query:
        return None
    vcs, inside = origin.get("vcs_info"), origin.get("subdirectory")
    address = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
    return f"{address}#subdirectory={inside}" if inside else str(address)


def set_up_project(project: ModProject) -> Iterator[tuple[Path, FileStatus]]:
    """Writes each file that `tmlrun init` adds, and yields its path and what was done to it."""
    folder, mod = project.folder, project.mod.name
    if project.vendor and not (folder / COMPANION).exists() and carries_responder(project.files):
        message = f"{mod} carries tmlrun's responder already"
        raise UsageError(message, "leave out --vendor, or delete that copy first")
    for path, text in _render_starter_files(project).items():
        yield path, create_file(path, text)
    masks = partial(with_build_ignore, _build_ignore_masks(project))
    yield folder / "build.txt", edit_file(folder / "build.txt", masks)
    yield folder / ".gitignore", edit_file(folder / ".gitignore", _with_results_ignored)
    inside, source = folder.relative_to(project.repository).as_posix(), project.source or ""
    workflow = render_template("workflow.yml", folder=inside, source=source, recipes=RECIPES_FOLDER)
    yield project.repository / WORKFLOW, create_file(project.repository / WORKFLOW, workflow)
    if project.vendor:
        responder = shipped_folder("responder")
        paths = (path for path in responder.rglob("*.cs") if path.parent.name != "Companion")
        files = {path.relative_to(responder).as_posix(): path.read_bytes() for path in paths}
        # A folder that is there gets no file, or it would mix two releases.
        yield folder / COMPANION, create_folder(folder / COMPANION, files)
        # This goes outside that folder, which can then be replaced by a newer release's.
        groups = sorted(path.name for path in responder.glob("Groups/*/"))
        bridge = render_template("TmlRunBridge.cs", mod=mod, groups=groups)
        yield folder / "TmlRunBridge.cs", create_file(folder / "TmlRunBridge.cs", bridge)
    if project.agents:
        yield folder / _AGENTS, edit_file(folder / _AGENTS, _with_agents_section)


def _render_starter_files(project: ModProject) -> dict[Path, str]:
    """Returns the text of `tmlrun.toml`, the first recipe and the two schemas, by path."""
    folder, smoke = project.folder, project.folder / RECIPES_FOLDER / "smoke.yaml"
    settings = render_template("tmlrun.toml", project=project, schema=_SETTINGS_SCHEMA)
    recipe = render_template("smoke.yaml", mod=project.mod.name, needs_client=project.needs_client)
    languages = list(map(find_language, game_names()))
    tables = filter(None, (find_game(name).settings for name in game_names()))
    return {
        folder / SETTINGS_FILE: settings,
        smoke: format_schema_comment(smoke, folder / RECIPE_SCHEMA) + recipe,
        folder / RECIPE_SCHEMA: json.dumps(recipe_schema(languages), indent=1) + "\n",
        folder / _SETTINGS_SCHEMA: json.dumps(config.config_schema(tables), indent=1) + "\n",
    }


def _build_ignore_masks(project: ModProject) -> list[str]:
    """Returns the masks that keep tmlrun's files out of the built mod."""
    in_recipes = (path for path in project.files if path.lower().startswith(f"{RECIPES_FOLDER}/"))
    # The game leaves what is ignored out of the compilation too.
    pattern = "*.yaml" if any(path.endswith(".cs") for path in in_recipes) else "*"
    masks = [f"{RECIPES_FOLDER}/{pattern}", SETTINGS_FILE, "bug.zip"]
    return [*masks, _AGENTS] if project.agents else masks


def _with_results_ignored(text: str, line_end: str) -> str:
    """Returns the text of a `.gitignore` with `.tmlrun/` added, unless it has that."""
    present = ".tmlrun" in (line.strip().strip("/") for line in text.splitlines())
    return text if present else append_lines(text, line_end, [".tmlrun/"])


def _with_agents_section(text: str, line_end: str) -> str:
    """Returns the text of an `AGENTS.md` with tmlrun's section added, unless it has that."""
    section = render_template(_AGENTS, recipes=RECIPES_FOLDER).splitlines()
    if section[0] in text:
        return text
    return append_lines(text, line_end, ["", *section] if text else section)
