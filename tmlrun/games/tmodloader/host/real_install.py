"""The real game as an install: the companion, the mod under test and the user's mods."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tmlrun.games.tmodloader.formats.tmod import Mod, read_code, read_source
from tmlrun.games.tmodloader.host.builder import Builder, files_of
from tmlrun.games.tmodloader.host.configs import Configs, configs_without_mod, require_known
from tmlrun.games.tmodloader.host.install import COMPANION, Install
from tmlrun.games.tmodloader.host.library import Asked, Library
from tmlrun.games.tmodloader.host.native import NativeGame, configured_game
from tmlrun.games.tmodloader.host.provided import Provided
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.problems import Problem, UsageError
from tmlrun.processes.child import Program
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder
from tmlrun.shipped import shipped

_MARK_OF_OUR_RESPONDER = "# tmlrun: 1"


class RealInstall(Install):
    simulated = False
    mod = COMPANION

    def __init__(self, settings: Settings) -> None:
        """Raises UsageError with every setting that is missing or wrong."""
        self._game = game = _checked_game(settings)
        self.identity, self.version = game.identity, game.version
        self.warnings: list[str] = list(game.warnings)
        self.host, self.stand_in = game.host, game.stand_in
        self.save_dir = settings.save_dir or game.default_save_dir
        self._library = Library(self.save_dir / "Mods", game.workshop, game.version)
        self._source = settings.mod_source
        self.mod_under_test = name = settings.mod_name
        self._own = Provided(settings.dependencies)
        self._own.add(read_source(COMPANION, shipped("responder")), shipped("responder"))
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
        # A shell, a server or pytest outlives edits. What hasn't changed comes from the cache.
        self._own.forget_reads(keep=COMPANION)
        self._library.forget_copies()
        if self._source and self.mod_under_test:
            self._read_source(self.mod_under_test, self._source)
        # The user's own come first, since that is where a build is likely to fail.
        for mod in sorted(self._resolve(wanted), key=lambda mod: mod.name == COMPANION):
            self._built(mod, recorder)
        return self._resolve(wanted)

    def require_configs(self, configs: Configs, mods: Sequence[Mod]) -> None:
        require_known(configs, mods)

    def mods_to_copy(self) -> Iterator[str]:
        yield from self._own
        for name, copies in self._library.copies.items():
            if any(mod.file != self._library.local / f"{name}.tmod" for mod in copies):
                yield name

    def for_making_saves(
        self, mods: Sequence[Mod], recorder: Recorder
    ) -> tuple[Install, Sequence[Mod]]:
        """A base responder can neither save a world nor make a character."""
        if self.has_our_responder:
            return self, mods
        maker = copy.copy(self)
        maker.mod, maker.has_our_responder = COMPANION, True
        others = [mod for mod in mods if mod.name != COMPANION]
        return maker, [self._built(self._own[COMPANION], recorder), *others]

    def build(self, recorder: Recorder) -> Mod:
        """Builds the mod under test."""
        if not (self._source and self.mod_under_test):
            raise UsageError(
                "there is no mod to build: there is no build.txt here, and no source is set",
                "run it in the mod's folder, or name that folder with TMODLOADER_MOD_SOURCE or "
                "with `mod_source` in tmlrun.toml",
            )
        return self._built(self._own[self.mod_under_test], recorder)

    def _built(self, mod: Mod, recorder: Recorder, waiting: Sequence[str] = ()) -> Mod:
        if (mod := mod if mod.file else self._own[mod.name]).file:
            return mod
        chain = [*waiting, mod.name]
        if mod.name in waiting:
            raise UsageError(
                f"these mods each need the next one built first: {', '.join(chain)}",
                "give one of them as a .tmod file",
            )
        builder, source = Builder(self._game, recorder), self._own.source_of(mod.name)
        if mod.name == COMPANION:
            mod = builder.companion(source)
        else:
            references = [self._built(each, recorder, chain) for each in self._references(mod)]
            mod = builder.mod(mod.name, source, references)
        self._own.add(mod, source)
        return mod

    def _resolve(self, wanted: Sequence[ModRequirement]) -> list[Mod]:
        asked: list[Asked] = [
            (each, None) for each in (*map(ModRequirement, self._always), *wanted)
        ]
        return self._library.resolve(asked, self._own)

    def _references(self, mod: Mod) -> list[Mod]:
        asked = [(need, f"the build of {mod.name}") for need in (*mod.needs, *mod.weakly_needs)]
        return [each for each in self._library.resolve(asked, self._own) if each.name != mod.name]

    def _add_mod_under_test(self, name: str, origin: str) -> None:
        if self._source:
            self._read_source(name, self._source)
            return
        local = None if name in self._own else self._library.local_copy(name)
        mod = local or self._library.resolve([(ModRequirement(name), origin)], self._own)[0]
        if mod.file:
            self._own.add(mod, mod.file)

    def _read_source(self, name: str, source: Path) -> None:
        try:
            mod = read_source(name, source)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"the mod in {source} can't be used: {error}",
                "correct its build.txt, or name it with TMODLOADER_MOD_NAME or `mod_name`",
            ) from error
        self._own.add(mod, source)
        self._references(mod)

    def _carries_our_responder(self, name: str) -> bool:
        """Told without starting it, so that what it can't do is refused before the first step."""
        try:
            if file := self._own[name].file:
                return _MARK_OF_OUR_RESPONDER.encode("utf-16-le") in read_code(file)
            files = files_of(self._own.source_of(name)).values()
            code = (each.read_bytes() for each in files if each.suffix == ".cs")
            return any(_MARK_OF_OUR_RESPONDER.encode() in each for each in code)
        except (OSError, ValueError) as error:
            raise UsageError(f"the code of {name} can't be read: {error}") from error


def _checked_game(settings: Settings) -> NativeGame:
    problems = list(_faults_of(settings))
    try:
        game = configured_game(settings)
    except UsageError as error:
        problems = [*error.problems, *problems]
    if problems:
        raise UsageError.of(problems)
    return game


def _faults_of(settings: Settings) -> Iterator[Problem]:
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
