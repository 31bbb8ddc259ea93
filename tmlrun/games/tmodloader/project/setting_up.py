"""`tmlrun init`: what a mod's folder gets. To add a file, add a function to `_PARTS`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from tmlrun.games.tmodloader.formats.tmod import Mod, read_source
from tmlrun.games.tmodloader.host.builder import files_of
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.mod_folder import carries_responder, name_in_code
from tmlrun.games.tmodloader.project.changes import (
    Addition,
    Change,
    NewFile,
    NewFolder,
    appended,
    with_build_ignore,
)
from tmlrun.games.tmodloader.project.rendering import (
    RECIPE_SCHEMA,
    RECIPES,
    SETTINGS_SCHEMA,
    render,
    schema_line,
)
from tmlrun.problems import UsageError
from tmlrun.recipe.schema import recipe_schema
from tmlrun.runner import config
from tmlrun.runner.registry import find_game, find_language, game_names
from tmlrun.shipped import shipped

AGENTS = "AGENTS.md"
WORKFLOW = ".github/workflows/tmlrun.yml"


@dataclass(frozen=True)
class Project:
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
        folders = (self.folder, *self.folder.parents)
        # A home folder that is kept in git is nobody's repository of a mod.
        below_home = (each for each in folders if not Path.home().is_relative_to(each))
        return next((each for each in below_home if (each / ".git").exists()), self.folder)

    @property
    def needs_client(self) -> bool:
        return not self.mod.loads_on("server")

    @property
    def dependencies(self) -> list[str]:
        needs = (*self.mod.needs, *self.mod.weakly_needs)
        return list(dict.fromkeys(each.name for each in needs if each.name != COMPANION))


def project_in(
    folder: Path, name: str | None, source: str | None, *, vendor: bool, agents: bool
) -> Project:
    if not (folder / "build.txt").is_file():
        near = [*(each / "build.txt" for each in folder.parents), *folder.glob("*/build.txt")]
        mod = next((each.parent for each in near if each.is_file()), None)
        raise UsageError(
            f"{folder} has no build.txt, so it is not a mod's folder",
            f"run it in {mod}" if mod else "with no mod of your own, use `tmlrun new --from-game`",
        )
    try:
        files = files_of(folder)
        name = name or name_in_code(files, folder.name) or folder.name
        if not name.isidentifier():
            raise ValueError(f'"{name}" is not an internal name')
        found = read_source(name, folder)
    except (OSError, ValueError) as error:
        advice = "correct its build.txt, or name it with --mod-name"
        raise UsageError(f"the mod in {folder} can't be used: {error}", advice) from error
    return Project(folder, found, files, source or _installed_from(), vendor, agents)


def changes_for(project: Project) -> list[Change]:
    """Nothing has been written when this returns or raises."""
    return [change for part in _PARTS for change in part(project)]


def _installed_from() -> str | None:
    """The address that pip installed tmlrun from, if a CI machine could reach it too."""
    origin = json.loads(distribution("tmlrun").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if url.scheme != "https" or "@" in url.netloc or url.query:
        return None
    vcs, inside = origin.get("vcs_info"), origin.get("subdirectory")
    address = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
    return f"{address}#subdirectory={inside}" if inside else str(address)


def _settings(project: Project) -> Iterator[Change]:
    text = render("tmlrun.toml", project=project, schema=SETTINGS_SCHEMA)
    yield NewFile(project.folder / config.NAME, text)


def _first_recipe(project: Project) -> Iterator[Change]:
    path = project.folder / RECIPES / "smoke.yaml"
    schema = schema_line(path, project.folder / RECIPE_SCHEMA)
    text = render("smoke.yaml", mod=project.mod.name, needs_client=project.needs_client)
    yield NewFile(path, schema + text)


def _schemas(project: Project) -> Iterator[Change]:
    tables = filter(None, (find_game(name).settings for name in game_names()))
    schemas = {
        RECIPE_SCHEMA: recipe_schema(list(map(find_language, game_names()))),
        SETTINGS_SCHEMA: config.config_schema(tables),
    }
    for name, schema in schemas.items():
        yield NewFile(project.folder / name, json.dumps(schema, indent=1) + "\n")


def _ignored(project: Project) -> Iterator[Change]:
    def with_results(text: str, line_end: str) -> str:
        present = ".tmlrun" in (line.strip().strip("/") for line in text.splitlines())
        return text if present else appended(text, line_end, [".tmlrun/"])

    # The game leaves what is ignored out of the compilation too.
    has_code = any(p.lower().startswith(f"{RECIPES}/") and p.endswith(".cs") for p in project.files)
    masks = [f"{RECIPES}/*.yaml" if has_code else f"{RECIPES}/*", config.NAME, "bug.zip"]
    masks += [AGENTS] * project.agents
    yield Addition(project.folder / "build.txt", partial(with_build_ignore, masks))
    yield Addition(project.folder / ".gitignore", with_results)


def _workflow(project: Project) -> Iterator[Change]:
    folder = project.folder.relative_to(project.repository).as_posix()
    text = render("workflow.yml", folder=folder, source=project.source or "", recipes=RECIPES)
    yield NewFile(project.repository / WORKFLOW, text)


def _responder(project: Project) -> Iterator[Change]:
    if not project.vendor:
        return
    target, responder = project.folder / COMPANION, shipped("responder")
    if not target.exists() and carries_responder(project.files):
        message = f"{project.mod.name} carries tmlrun's responder already"
        raise UsageError(message, "leave out --vendor, or delete that copy first")
    paths = (path for path in responder.rglob("*.cs") if path.parent.name != "Companion")
    files = {path.relative_to(responder).as_posix(): path.read_bytes() for path in paths}
    groups = sorted(path.name for path in responder.glob("Groups/*/"))
    yield NewFolder(target, files)
    # Outside that folder, which can then be replaced by a newer release's.
    bridge = render("TmlRunBridge.cs", mod=project.mod.name, groups=groups)
    yield NewFile(project.folder / "TmlRunBridge.cs", bridge)


def _for_agents(project: Project) -> Iterator[Change]:
    section = render(AGENTS, recipes=RECIPES).splitlines()

    def with_section(text: str, line_end: str) -> str:
        gap = [""] * bool(text)
        return text if section[0] in text else appended(text, line_end, [*gap, *section])

    if project.agents:
        yield Addition(project.folder / AGENTS, with_section)


_PARTS = (_settings, _first_recipe, _schemas, _ignored, _workflow, _responder, _for_agents)
