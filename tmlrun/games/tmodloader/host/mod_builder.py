"""This module builds a user's mod through its .csproj where it can, or else as the game does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.formats.files import sha256_of
from tmlrun.games.tmodloader.formats.tmod import Mod, read_tmod
from tmlrun.games.tmodloader.host.builder import (
    SYMBOL,
    Builder,
    BuildFailed,
    edited_while_copied_error,
)
from tmlrun.games.tmodloader.host.csproj.errors import (
    USE_THE_GAME,
    ProjectFailed,
    parse_msbuild_output,
)
from tmlrun.games.tmodloader.host.csproj.msbuild import ProjectBuild, Sdk, find_sdk, hooks_key
from tmlrun.games.tmodloader.host.csproj.project import Project, find_project
from tmlrun.games.tmodloader.host.game_folder import GameFolder
from tmlrun.games.tmodloader.host.mod_source import source_files
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.problems import UsageError
from tmlrun.processes.child import Child
from tmlrun.processes.keeper import scratch_folder
from tmlrun.recipe.project import MOD_FILE, RECIPE_SUFFIXES, SETTINGS_FILE
from tmlrun.user_files import display_path

_EXTRAS_NAMED = 8
_OUTSIDE_INPUTS = "outside-inputs.json"


@dataclass(frozen=True)
class BuildPlan:
    """A `BuildPlan` says which compiler builds a mod, and why."""

    name: str
    project: Project | None = None
    sdk: Sdk | None = None
    """It is None if the game's compiler is taken."""
    reason: str = ""
    remedy: str = ""

    def describe(self) -> str:
        if self.project and self.sdk:
            file, root = self.project.file.name, self.sdk.root
            return f"{self.name} is built through {file}, by the .NET SDK in {root}"
        text = f"{self.name} is built by the game's compiler, since {self.reason}"
        return f"{text}. That leaves out {self.left_out}" if self.falls_short else text

    @property
    def left_out(self) -> str:
        extras = self.project.extras if self.project else []
        more = f" and {len(extras) - _EXTRAS_NAMED} more" if len(extras) > _EXTRAS_NAMED else ""
        return ", ".join(extras[:_EXTRAS_NAMED]) + more

    @property
    def falls_short(self) -> bool:
        """Tells whether the mod may differ from the one that its author builds."""
        return bool(self.project and not self.sdk and self.project.extras)


def plan_build(
    name: str, source: Path, game: GameFolder, settings: Settings, results: Path | None = None
) -> BuildPlan:
    """Chooses a mod's compiler. Raises UsageError if the settings ask for one that can't be had."""
    if settings.compiler == "game":
        return BuildPlan(name, reason=f"{settings.origins['compiler']} says so")
    if not (file := find_project(name, source)):
        plan = BuildPlan(name, reason=f"it has no {name}.csproj", remedy="put one beside build.txt")
    else:
        project = Project(file, results)
        if source in settings.untrusted_sources:
            reason = f"{display_path(file)} is outside the project of the current folder"
            remedy = "if you trust its steps, give --trust, or run tmlrun from its folder"
        elif project.obstacles:
            reason, remedy = project.obstacles[0].message, project.obstacles[0].advice
        elif sdk := find_sdk(game):
            return BuildPlan(name, project, sdk)
        else:
            reason = f"no .NET SDK of version {game.dotnet_major} or later was found"
            remedy = "install one, and put `dotnet` on PATH or set DOTNET_ROOT"
        plan = BuildPlan(name, project, None, reason, remedy)
    if _must_use_project(source, settings):
        raise UsageError(f"{name} can't be built through its project: {plan.reason}", plan.remedy)
    return plan


def _must_use_project(source: Path, settings: Settings) -> bool:
    return settings.compiler == "project" and source == settings.mod_source


def read_ready_build(name: str, file: Path, source: Path | None) -> Mod:
    """Reads the `.tmod` that `mod_file` names. Raises UsageError if it is older than the source."""
    advice = "build it your own way first, or take `mod_file` out of tmlrun.toml"
    try:
        mod, built_at = read_tmod(file), file.stat().st_mtime
        files = source_files(source) if source else {}
        # The game itself rewrites a mod's texts, and tmlrun adds to its build.txt.
        unwatched = (".hjson", MOD_FILE, SETTINGS_FILE, *RECIPE_SUFFIXES)
        watched = [each for path, each in files.items() if not path.endswith(unwatched)]
        if project_file := source and find_project(name, source):
            project = Project(project_file)
            code = (each for each in project.files | project.fixed_files if each.suffix == ".cs")
            watched += sorted({*code, *project.msbuild_files})
        newer = next((each for each in watched if each.stat().st_mtime > built_at), None)
    except (OSError, ValueError) as error:
        raise UsageError(f"`mod_file` can't be read: {error}", advice) from error
    if mod.name != name:
        raise UsageError(f"{file} holds {mod.name}, and the mod under test is {name}", advice)
    if newer:
        raise UsageError(
            f"{display_path(newer)} has changed since {display_path(file)} was built", advice
        )
    return mod


@dataclass(frozen=True)
class ModBuilder:
    """A `ModBuilder` builds users' mods as the settings say, and caches the builds."""

    builder: Builder
    settings: Settings

    def build(self, name: str, source: Path, references: Sequence[Mod]) -> Mod:
        results = self.builder.recorder.folder.parent
        plan = plan_build(name, source, self.builder.game, self.settings, results.resolve())
        failure = None
        if plan.project and plan.sdk:
            try:
                return self._build_project(name, source, plan.project, plan.sdk, references)
            except ProjectFailed as failed:
                # The game's compiler must not hide a mistake in something that it would leave out.
                is_mistake = plan.project.extras and not failed.is_unusable
                if is_mistake or _must_use_project(source, self.settings):
                    raise
                failure = failed
            reason = f"{plan.project.file.name} doesn't build here ({failure.cause})"
            plan = replace(plan, sdk=None, reason=reason, remedy=USE_THE_GAME)
        defines = self._defines
        if (self.settings.configuration or "").casefold() == "debug":
            defines.append("DEBUG")
        try:
            mod = self.builder.build_mod(name, source, references, defines)
        except BuildFailed as failed:
            if failure and not failure.is_unusable:
                raise failure from None
            if plan.falls_short or failure:
                advice = plan.describe() if failure else f"{plan.describe()}; {plan.remedy}"
                failed.problems = [replace(failed.problems[0], advice=advice)]
            raise
        if plan.falls_short or failure:
            self.builder.recorder.note(f"warning: {plan.describe()}; {plan.remedy}")
        if plan.falls_short:
            caveat = f"{name} was built by the game's compiler, without {plan.left_out}"
            self.builder.recorder.caveat(caveat)
        return mod

    @property
    def _defines(self) -> list[str]:
        return [SYMBOL, *self.settings.defines]

    @property
    def _configuration(self) -> str:
        return self.settings.configuration or "Debug"

    def _build_project(
        self, name: str, source: Path, project: Project, sdk: Sdk, references: Sequence[Mod]
    ) -> Mod:
        """Returns the cached build of a project, and makes it if any of its inputs has changed."""
        inputs = project.cache_key()
        key = [inputs, hooks_key(), sdk.versions, self._configuration, self._defines]
        fill = partial(self._compile, name, source, project, inputs, sdk, references)
        # Only a build shows which packages and other files elsewhere it reads. If one of those has
        # changed, the build for how they are now has a longer key.
        while True:
            mod = self.builder.cached_build(name, key, references, fill)
            assert mod.file
            then = json.loads(mod.file.with_name(_OUTSIDE_INPUTS).read_bytes())
            if (now := _hashes_of(then)) == then or now in key:
                return mod
            key.append(now)

    def _compile(
        self,
        name: str,
        source: Path,
        project: Project,
        inputs: object,
        sdk: Sdk,
        references: Sequence[Mod],
        entry: Path,
    ) -> None:
        """Compiles a copy of the project, and has the game pack the result into `entry`."""
        builder = self.builder
        builder.recorder.note(f"building {name} through {project.file.name}, which is then cached")
        with scratch_folder() as scratch:
            build = ProjectBuild(name, project, builder.game, sdk, scratch)
            if project.cache_key() != inputs:
                raise edited_while_copied_error(name)
            build.add_references(references)
            program = build.program(self._configuration, self._defines)
            log = scratch / "output"
            why, output = builder.await_compiler(name, Child(program, (), log), log)
            output = output.replace(str(build.root), str(project.root))
            if why or not (assembly := build.assembly()):
                raise ProjectFailed(name, source, why or "it made no assembly", project, output)
            outside = json.dumps(_hashes_of(build.outside_inputs()))
            (entry / _OUTSIDE_INPUTS).write_text(outside, encoding="ascii")
            # The game looks there for the symbols, and for libraries that are not in lib.
            wanted = [f"{name}.dll", f"{name}.pdb", *(f"{each}.dll" for each in build.libraries())]
            code = {
                each: assembly.parent / each
                for each in wanted
                if (assembly.parent / each).is_file()
            }
            files = source_files(build.folder)
            if wanted[0] not in files:
                # With noCompile in build.txt, it looks only among the mod's files.
                files |= {each: code[each] for each in wanted[:2] if each in code}
            builder.pack(name, source, files, code, entry)
        builder.note_warnings(list(parse_msbuild_output(output, project)), source)


def _hashes_of(files: Sequence[str]) -> dict[str, str]:
    return {each: sha256_of(Path(each)) if Path(each).is_file() else "" for each in files}
