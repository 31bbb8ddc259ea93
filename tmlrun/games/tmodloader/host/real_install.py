"""This module prepares the real game: the companion, the mod under test and the user's mods."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from tmlrun.folders import shipped_folder
from tmlrun.games.tmodloader.formats.files import sha256_of
from tmlrun.games.tmodloader.formats.tmod import Mod, read_assembly, read_mod_source, read_tmod
from tmlrun.games.tmodloader.host.builder import Builder
from tmlrun.games.tmodloader.host.cache import cache_entry, damaged_cache_error
from tmlrun.games.tmodloader.host.configs import Configs, configs_without_mod
from tmlrun.games.tmodloader.host.game_folder import GameFolder, configured_game
from tmlrun.games.tmodloader.host.install import COMPANION, Install
from tmlrun.games.tmodloader.host.inventory import mod_library
from tmlrun.games.tmodloader.host.locations import usual_save_dir
from tmlrun.games.tmodloader.host.mod_source import source_files
from tmlrun.games.tmodloader.host.settings import SET_SAVE_DIR, Settings
from tmlrun.games.tmodloader.host.settings_table import Download
from tmlrun.problems import Problem, UsageError
from tmlrun.processes.child import Program
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder

_MARK_OF_OUR_RESPONDER = "# tmlrun: 1"


class RealInstall(Install):
    """A `RealInstall` is tModLoader itself, with the mods that the settings name."""

    simulated = False
    mod = COMPANION

    def __init__(self, settings: Settings) -> None:
        """Raises UsageError with every setting that is missing or wrong."""
        self._game = game = _validated_game(settings)
        self.identity, self.version = game.identity, game.version
        self.warnings: list[str] = list(game.warnings)
        self.compiler_warnings: list[str] = []
        self.host, self.stand_in = game.host, game.stand_in
        if not (save_dir := settings.save_dir or usual_save_dir(game.folder, settings.windows)):
            raise UsageError("Windows' Documents folder can't be reached from WSL", SET_SAVE_DIR)
        self.save_dir = save_dir
        self._library = mod_library(settings)
        self._settings = settings
        self._source = settings.mod_source
        self.mod_under_test = name = settings.mod_name
        self._own = _ConfiguredMods(settings.dependencies)
        responder = shipped_folder("responder")
        self._own.add(read_mod_source(COMPANION, responder), responder)
        self._always = [COMPANION] if settings.companion else []
        for other in settings.also_loaded:
            self._always.append(other)
            self.warnings.append(
                f"warning: a variable puts {name} under test; this project's {other} is loaded too"
            )
        if name:
            self._add_mod_under_test(name, settings.origins.get("mod_name", "the settings"))
            self._always.append(name)
            if not settings.companion:
                self.mod, self.has_our_responder = name, self._carries_our_responder(name)

    def program(self, scratch: Path) -> Program:
        return self._game.program()

    def review_mods(self, wanted: Sequence[ModRequirement], configs: Configs) -> Iterable[Problem]:
        try:
            return list(configs_without_mod(configs, self._resolve(wanted)))
        except UsageError as error:
            return error.problems

    def mods_for(self, wanted: Sequence[ModRequirement], recorder: Recorder) -> list[Mod]:
        """Reads the mods afresh, builds what has changed, and returns every mod that must load."""
        # A shell, a server or pytest outlives edits. What hasn't changed comes from the cache.
        self._own.reread_all(keep=COMPANION)
        self._library = mod_library(self._settings)
        if self._source and self.mod_under_test:
            self._add_source(self.mod_under_test, self._source)
        # The user's own come first, since that is where a build is likely to fail.
        for mod in sorted(self._resolve(wanted), key=lambda mod: mod.name == COMPANION):
            self._ensure_built(mod, recorder)
        return self._resolve(wanted)

    def mods_to_copy(self) -> Iterator[str]:
        yield from self._own
        for name, copies in self._library.copies.items():
            if any(mod.file != self._library.local / f"{name}.tmod" for mod in copies):
                yield name

    def with_companion(self, mods: Sequence[Mod], recorder: Recorder) -> tuple[Self, Sequence[Mod]]:
        install = copy.copy(self)
        install.mod, install.has_our_responder = COMPANION, True
        others = [mod for mod in mods if mod.name != COMPANION]
        return install, [self._ensure_built(self._own[COMPANION], recorder), *others]

    def build(self, recorder: Recorder) -> Mod:
        """Builds the mod under test."""
        if not (self._source and self.mod_under_test):
            raise UsageError(
                "there is no mod to build: there is no build.txt here, and no source is set",
                "run it in the mod's folder, or name that folder with TMODLOADER_MOD_SOURCE or "
                "with `mod_source` in tmlrun.toml",
            )
        return self._ensure_built(self._own[self.mod_under_test], recorder)

    def _ensure_built(self, mod: Mod, recorder: Recorder, waiting: Sequence[str] = ()) -> Mod:
        """Returns the mod with its `.tmod` file, after building it and what it needs if need be."""
        if not mod.file:
            # It may have been built since it was read.
            mod = self._own[mod.name]
        if mod.file:
            return mod
        chain = [*waiting, mod.name]
        if mod.name in waiting:
            raise UsageError(
                f"these mods each need the next one built first: {', '.join(chain)}",
                "give one of them as a .tmod file",
            )
        builder = Builder(self._game, recorder, self.compiler_warnings)
        source = self._own.source_of(mod.name)
        if mod.name == COMPANION:
            mod = builder.build_companion(source)
        else:
            needed = self._build_references(mod)
            references = [self._ensure_built(each, recorder, chain) for each in needed]
            mod = builder.build_mod(mod.name, source, references)
        self._own.add(mod, source)
        return mod

    def _resolve(self, wanted: Sequence[ModRequirement]) -> list[Mod]:
        """Returns the wanted mods, those that always load, and all that they need."""
        requirements = [*map(ModRequirement, self._always), *wanted]
        return self._library.resolve([(each, None) for each in requirements], self._own)

    def _build_references(self, mod: Mod) -> list[Mod]:
        """Returns the other mods that the compiler needs to build this one."""
        asked = [(need, f"the build of {mod.name}") for need in (*mod.needs, *mod.weakly_needs)]
        return [each for each in self._library.resolve(asked, self._own) if each.name != mod.name]

    def _add_mod_under_test(self, name: str, origin: str) -> None:
        """Registers the mod under test, from its source or else from an installed copy."""
        if self._source:
            self._add_source(name, self._source)
            return
        local = None if name in self._own else self._library.local_copy(name)
        mod = local or self._library.resolve([(ModRequirement(name), origin)], self._own)[0]
        if mod.file:
            self._own.add(mod, mod.file)

    def _add_source(self, name: str, source: Path) -> None:
        """Registers a mod's source folder. Raises if its build.txt or a reference is wrong."""
        try:
            mod = read_mod_source(name, source)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"the mod in {source} can't be used: {error}",
                "correct its build.txt, or name it with TMODLOADER_MOD_NAME or `mod_name`",
            ) from error
        self._own.add(mod, source)
        self._build_references(mod)

    def _carries_our_responder(self, name: str) -> bool:
        """Tells from a mod's code, without starting the game, whether it has tmlrun's responder."""
        try:
            if file := self._own[name].file:
                return _MARK_OF_OUR_RESPONDER.encode("utf-16-le") in read_assembly(file)
            files = source_files(self._own.source_of(name)).values()
            code = (each.read_bytes() for each in files if each.suffix == ".cs")
            return any(_MARK_OF_OUR_RESPONDER.encode() in each for each in code)
        except (OSError, ValueError) as error:
            raise UsageError(f"the code of {name} can't be read: {error}") from error


class _ConfiguredMods(Mapping[str, Mod]):
    """`_ConfiguredMods` maps names to the mods whose file, source or address the settings give.

    Each is read or downloaded when it is first needed, and hides every other copy of itself.
    """

    def __init__(self, places: Mapping[str, Path | Download]) -> None:
        self._places = dict(places)
        self._mods: dict[str, Mod] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, name: str) -> Mod:
        if name not in self._mods:
            place = self._places[name]
            file = place if isinstance(place, Path) else _download_dependency(name, place)
            self._mods[name] = _read_dependency(name, file)
        return self._mods[name]

    def add(self, mod: Mod, place: Path) -> None:
        """Records a mod that has been read or built, and the file or folder that it came from."""
        self._mods[mod.name], self._places[mod.name] = mod, place

    def reread_all(self, *, keep: str) -> None:
        """Has each mod but `keep` read again when it is next needed, and a source built again."""
        self._mods = {name: mod for name, mod in self._mods.items() if name == keep}

    def source_of(self, name: str) -> Path:
        """Returns the source folder of a mod that has yet to be built."""
        source = self._places[name]
        assert isinstance(source, Path)
        return source


def _read_dependency(name: str, place: Path) -> Mod:
    """Reads a dependency from its `.tmod` or source folder, and checks that it has that name."""
    advice = "under [tmodloader.dependencies], give it a .tmod file or a folder with a build.txt"
    try:
        mod = read_mod_source(name, place) if place.is_dir() else read_tmod(place)
    except (OSError, ValueError) as error:
        raise UsageError(f"the dependency {name} can't be read: {error}", advice) from error
    if mod.name != name:
        raise UsageError(f"the file given for the dependency {name} holds {mod.name}", advice)
    return mod


def _download_dependency(name: str, wanted: Download) -> Path:
    """Returns a dependency's cached `.tmod` file, and downloads it first if there is none."""

    def fill(entry: Path) -> None:
        from tmlrun.games.tmodloader.host.download import download

        download(wanted.url, entry / "mod.tmod", wanted.sha256)
        _read_dependency(name, entry / "mod.tmod")

    file = cache_entry("downloads-1", wanted.sha256.lower(), fill) / "mod.tmod"
    if not file.is_file() or sha256_of(file) != wanted.sha256.lower():
        raise damaged_cache_error(file.parent)
    return file


def _validated_game(settings: Settings) -> GameFolder:
    """Returns the configured game, or raises UsageError with every setting that is wrong."""
    problems = list(_settings_problems(settings))
    try:
        game = configured_game(settings)
    except UsageError as error:
        problems = [*error.problems, *problems]
    if problems:
        raise UsageError.of(problems)
    return game


def _settings_problems(settings: Settings) -> Iterator[Problem]:
    """Yields what is wrong with the settings for the save directory and the mod under test."""
    origin = settings.origins.get
    if settings.save_dir and not settings.save_dir.is_dir():
        yield Problem(
            f"{origin('save_dir')} is {settings.save_dir}, which is not a folder",
            "name the save directory, the folder that holds Worlds and Players",
        )
    if settings.mod_source and not (settings.mod_source / "build.txt").is_file():
        yield Problem(
            f"{origin('mod_source')} is {settings.mod_source}, which has no build.txt",
            "name the folder of the mod's source",
        )
    for attribute in ("mod_source", "mod_name"):
        if attribute in settings.blank and not settings.mod_name:
            yield Problem(
                f"{settings.blank[attribute]}, so no mod would be tested",
                "give it a value, or unset it to run with no mod under test",
            )
    if (settings.mod_name or "").casefold() == COMPANION.casefold():
        yield Problem(
            f"{COMPANION} is the name of tmlrun's own mod",
            "name yours with TMODLOADER_MOD_NAME, or leave the mod's settings out",
        )
    if not (settings.companion or settings.mod_name):
        yield Problem(
            "the companion is switched off, and there is no mod under test to answer",
            "set `mod_source` or `mod_name` to a mod that carries a responder",
        )
