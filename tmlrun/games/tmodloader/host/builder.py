"""Builds mods with the game's own compiler, away from the user's source and saves."""

import os
import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tmlrun.games.tmodloader.formats.tmod import Mod, build_properties, listed, read_tmod
from tmlrun.games.tmodloader.host import compiler_output
from tmlrun.games.tmodloader.host.cache import sha256_of
from tmlrun.games.tmodloader.host.compiler_output import Diagnostic
from tmlrun.games.tmodloader.host.icu import icu_problem_in
from tmlrun.games.tmodloader.host.install import COMPANION, copy_mods
from tmlrun.games.tmodloader.host.made_once import LastingFailure, made_once
from tmlrun.games.tmodloader.host.native import NativeGame
from tmlrun.games.tmodloader.host.seam import new_marker
from tmlrun.problems import SetupError
from tmlrun.processes.child import describe_exit
from tmlrun.runner.recorder import Recorder

_BUILD_SECONDS = 900
_BUILDS_KEPT = 12
_ERRORS_SHOWN = 50
_READ_EVEN_IF_IGNORED = re.compile(r"build\.txt|description\.txt|lib/.*|[^/]+\.(dll|pdb)")
# Optimised code has no frames for what is inlined, and its lines can be ten or more off.
_UNOPTIMISED_FILE = "TmlRunExactStacks.cs"
_UNOPTIMISED = "[assembly: System.Diagnostics.Debuggable(true, true)]\n"

Files = Mapping[str, Path]
"""A mod's files, by their paths inside it."""


class BuildFailed(LastingFailure):
    def __init__(self, name: str, source: Path, why: str, found: list[Diagnostic], output: str):
        self.errors = [each for each in found if each.is_error]
        """Their files are paths inside the mod."""
        if self.errors:
            why = f"{len(self.errors)} error{'s' * (len(self.errors) > 1)}"
        shown = [str(_placed(error, source)) for error in self.errors[:_ERRORS_SHOWN]]
        super().__init__(f"{name} doesn't build: {why}", details=shown or output.splitlines()[-12:])


class Builder:
    def __init__(self, game: NativeGame, recorder: Recorder) -> None:
        self._game = game
        self._recorder = recorder

    def mod(self, name: str, source: Path, references: Sequence[Mod]) -> Mod:
        files = files_of(source, results=self._recorder.folder.parent)

        def fill(entry: Path) -> None:
            for warning in self._compile(name, source, files, references, entry)[:_ERRORS_SHOWN]:
                self._recorder.note(str(_placed(warning, source)))

        return self._cached(name, files, references, fill)

    def companion(self, source: Path) -> Mod:
        """A group that doesn't compile against this game is left out."""
        files = files_of(source)

        def fill(entry: Path) -> None:
            kept = dict(files)
            while True:
                try:
                    self._compile(COMPANION, source, kept, (), entry)
                    return
                except BuildFailed as failed:
                    groups = {_group_of(error.file): error for error in reversed(failed.errors)}
                    if not groups or None in groups:
                        advice = f"please report this, with the version {self._game.version}"
                        problem = replace(failed.problems[0], advice=advice)
                        raise LastingFailure.of([problem]) from None
                for group, error in groups.items():
                    self._recorder.note(
                        f"the companion is built without its {group} group: {error}"
                    )
                kept = {path: file for path, file in kept.items() if _group_of(path) not in groups}

        return self._cached(COMPANION, files, (), fill)

    def _cached(
        self, name: str, files: Files, references: Sequence[Mod], fill: Callable[[Path], None]
    ) -> Mod:
        hashes = {path: sha256_of(file) for path, file in files.items()}
        key = [name, self._game.identity, hashes, [mod.sha256 for mod in references]]
        entry = made_once(f"builds-2/{name}", key, fill, kept=_BUILDS_KEPT)
        try:
            return read_tmod(entry / f"{name}.tmod")
        except (OSError, ValueError) as error:
            raise SetupError(f"the cache at {entry} is damaged", "delete that folder") from error

    def _compile(
        self, name: str, source: Path, files: Files, references: Sequence[Mod], entry: Path
    ) -> list[Diagnostic]:
        """Leaves the `.tmod` in `entry`, and returns the warnings."""
        self._recorder.note(f"building {name}, which is then cached")
        with self._game.host.scratch() as scratch:
            # The game names a mod after its folder, and writes into that folder.
            copy, save_dir = scratch / "source" / name, scratch / "saves"
            for path, file in files.items():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy / path)
            if name != COMPANION and not any(map(_sets_debuggable, files.values())):
                (copy / _UNOPTIMISED_FILE).write_text(_UNOPTIMISED, encoding="utf-8")
            copy_mods(references, save_dir)
            (scratch / "no-workshop").mkdir()
            arguments: list[str | Path] = ["-server", "-build", copy, "-tmlsavedirectory", save_dir]
            arguments += ["-steamworkshopfolder", scratch / "no-workshop"]
            arguments += ["-define", "TMLRUN", "-unsafe", "true"]
            code, output = self._run(name, arguments, scratch / "output")
            spelled = self._game.host.spell(copy)
            inside = spelled.replace("\\", "/") + "/"
            found = [
                replace(each, file=each.file.replace("\\", "/").removeprefix(inside))
                for each in compiler_output.diagnostics(output)
            ]
            built = save_dir / "Mods" / f"{name}.tmod"
            why = compiler_output.failure(output)
            if code is None:
                why = f"the compiler was still running after {_BUILD_SECONDS} s"
            elif code != 0:
                why = why or f"the compiler ended with {describe_exit(code)}"
            elif not built.is_file():
                why = why or f"the compiler made no {built.name}"
            if why and (problem := icu_problem_in(output)):
                raise LastingFailure.of([problem])
            if why:
                why, output = (text.replace(spelled, str(source)) for text in (why, output))
                raise BuildFailed(name, source, why, found, output)
            shutil.copyfile(built, entry / built.name)
        return found

    def _run(self, name: str, arguments: list[str | Path], output: Path) -> tuple[int | None, str]:
        started = time.monotonic()
        child = self._game.host.start(self._game.program(), arguments, output, new_marker())
        try:
            while child.exit_code is None and time.monotonic() < started + _BUILD_SECONDS:
                self._recorder.progress(f"building {name}: {time.monotonic() - started:.0f} s")
                child.wait(time.monotonic() + 1)
            return child.exit_code, output.read_text("utf-8", "replace")
        finally:
            child.kill()


def files_of(source: Path, results: Path | None = None) -> dict[str, Path]:
    """What the game would compile or pack, less this run's own results."""
    masks = listed(build_properties(source).get("buildIgnore", "").replace("\\", "/"))
    patterns = (re.escape(mask).replace(r"\*", ".*").replace(r"\?", ".") for mask in masks)
    ignored = re.compile("|".join(patterns), re.IGNORECASE)
    files = {}
    for folder, folders, names in os.walk(source, followlinks=True):
        if Path(folder) == source:
            folders[:] = [name for name in folders if name[0] != "." and name not in ("bin", "obj")]
        folders[:] = [name for name in folders if Path(folder, name) != results]
        for file in (Path(folder, name) for name in names):
            path = file.relative_to(source).as_posix()
            wanted = _READ_EVEN_IF_IGNORED.fullmatch(path) or not ignored.fullmatch(path)
            if wanted and path[0] != "." and file.is_file():
                files[path] = file
    return dict(sorted(files.items()))


def _sets_debuggable(file: Path) -> bool:
    """An assembly can have that attribute only once."""
    return file.suffix == ".cs" and b"Debuggable" in file.read_bytes()


def _group_of(path: str) -> str | None:
    match = re.match(r"Groups/([^/]+)/", path)
    return match[1] if match else None


def _placed(diagnostic: Diagnostic, source: Path) -> Diagnostic:
    """With a path that an editor started in this folder can open."""
    if not diagnostic.file:
        return diagnostic
    path, here = source / diagnostic.file, Path.cwd()
    return replace(
        diagnostic, file=str(path.relative_to(here) if path.is_relative_to(here) else path)
    )
