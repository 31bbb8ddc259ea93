"""This module instruments the mod under test, and reads which of its methods have run."""

import hashlib
import json
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tmlrun import events
from tmlrun.games.tmodloader.formats.tmod import Mod, read_assembly, read_code, replace_files
from tmlrun.games.tmodloader.host.builder import Builder
from tmlrun.games.tmodloader.host.cache import PermanentFailure, cache_entry
from tmlrun.games.tmodloader.host.game_folder import GameFolder, isolation_flags
from tmlrun.games.tmodloader.host.systems import Arguments, new_marker
from tmlrun.runner.recorder import Recorder
from tmlrun.user_files import display_path

_INSTRUMENTER = "TmlRunInstrumenter"
_INSTRUMENT_SECONDS = 600
_BUILDS_KEPT = 6
_METHODS = "methods.json"
_CALL_FILES = "tmlrun-coverage-*.txt"


@dataclass
class Coverage:
    """A `Coverage` instruments one mod, and emits each method's first call in this process."""

    game: GameFolder
    name: str
    source: Path | None
    _listed: dict[Path, str] = field(default_factory=dict)
    """It has the id of each build whose methods have been emitted, by the build's file."""
    _emitted: set[tuple[str, bytes]] = field(default_factory=set)

    def separate(self) -> "Coverage":
        """Returns one for events that go to no report, so that this one still emits them."""
        return Coverage(self.game, self.name, self.source)

    def instrument(self, mods: Sequence[Mod], recorder: Recorder) -> list[Mod]:
        """Returns the mods, with an instrumented copy in place of the one under test."""
        [mod] = (each for each in mods if each.name == self.name)
        tool = Builder(self.game, recorder).build_tool(
            _INSTRUMENTER, Path(__file__).with_name("instrumenter")
        )
        fill = partial(self._write_instrumented, mod, mods, tool, recorder)
        key = [self.game.identity, tool.sha256, mod.sha256]
        entry = cache_entry(f"instrumented-1/{mod.name}", key, fill, kept=_BUILDS_KEPT)
        copy = replace(mod, file=entry / f"{mod.name}.tmod", original=mod)
        return [copy if each is mod else each for each in mods]

    def collect(self, folder: Path, mods: Sequence[Mod], recorder: Recorder) -> None:
        """Emits the new calls that games with these mods have reported into a folder."""
        for file in (mod.file for mod in mods if mod.original and mod.file):
            build = self._list_methods(file, recorder)
            ran: dict[bytes, list[int]] = {b"True": [], b"False": []}
            for line in _read_calls(folder):
                if (build, line) not in self._emitted:
                    self._emitted.add((build, line))
                    index, is_server = line.split()
                    ran[is_server].append(int(index))
            if any(ran.values()):
                recorder.emit(events.CodeRan(build, tuple(ran[b"True"]), tuple(ran[b"False"])))

    def _list_methods(self, file: Path, recorder: Recorder) -> str:
        """Emits the methods of an instrumented build unless that is done, and returns its id."""
        if file not in self._listed:
            data = file.with_name(_METHODS).read_bytes()
            # Two machines' builds of one source differ in their bytes, but not in this list.
            self._listed[file] = build = hashlib.sha256(data).hexdigest()[:16]
            methods = tuple(events.Method(**each) for each in json.loads(data))
            source = display_path(self.source) if self.source else ""
            recorder.emit(events.CodeListed(build, self.name, source, methods))
        return self._listed[file]

    def _write_instrumented(
        self, mod: Mod, mods: Sequence[Mod], tool: Mod, recorder: Recorder, entry: Path
    ) -> None:
        """Puts the instrumented `.tmod` and the list of its methods into a cache entry."""
        assert mod.file
        assert tool.file
        recorder.note(f"instrumenting {mod.name} for coverage, which is then cached")
        with self.game.host.temporary_folder() as scratch:
            # The instrumenter looks up base classes in the libraries and in the other mods.
            for other in filter(None, (each.file for each in mods)):
                for name, data in read_code(other).items():
                    (scratch / name).write_bytes(data)
            (scratch / f"{_INSTRUMENTER}.dll").write_bytes(read_assembly(tool.file))
            self._run_instrumenter(scratch)
            made = {path.name: path.read_bytes() for path in (scratch / "out").iterdir()}
        methods = json.loads(made.pop(_METHODS))
        for method in methods:
            method["file"] = _path_inside(mod.name, method["file"])
        (entry / _METHODS).write_text(json.dumps(methods), encoding="utf-8")
        replace_files(mod.file, entry / f"{mod.name}.tmod", made)

    def _run_instrumenter(self, scratch: Path) -> None:
        host, output = self.game.host, scratch / "output"
        hook = host.path_for_game(scratch / f"{_INSTRUMENTER}.dll")
        # If .NET ignored the hook, the game would only fail to build a folder that isn't there.
        arguments: Arguments = ["-server", "-build", scratch / "absent"]
        arguments += isolation_flags(scratch / "saves", scratch)
        arguments += ["-tmlruninstrument", scratch / f"{self.name}.dll"]
        program = self.game.program(DOTNET_STARTUP_HOOKS=hook)
        child = host.start(program, arguments, output, new_marker())
        try:
            child.wait(time.monotonic() + _INSTRUMENT_SECONDS)
            if child.exit_code != 0:
                raise PermanentFailure(
                    f"{self.name} can't be instrumented for coverage",
                    "leave out --coverage, and please report this",
                    details=output.read_text("utf-8", "replace").splitlines()[:12],
                )
        finally:
            child.kill()


def keep_calls(save_dir: Path, entry: Path) -> None:
    """Copies what an instrumented mod reported while a save was made into its cache entry."""
    for path in save_dir.glob(_CALL_FILES):
        shutil.copy(path, entry)


def forget_calls(save_dir: Path) -> None:
    """Deletes what the games of a run that was killed have reported, perhaps of another build."""
    for path in save_dir.glob(_CALL_FILES):
        path.unlink()


def _read_calls(folder: Path) -> list[bytes]:
    # A running game may be in the middle of a line.
    texts = (path.read_bytes().rpartition(b"\n")[0] for path in folder.glob(_CALL_FILES))
    return [line for text in texts for line in text.splitlines()]


def _path_inside(mod: str, compiled_at: str) -> str:
    """Returns the path of a source file inside its mod, given the one that it was compiled at."""
    path = "/" + compiled_at.replace("\\", "/")
    _, found, inside = path.partition(f"/source/{mod}/")
    return inside if found else path.rpartition(f"/{mod}/")[2].removeprefix("/")
