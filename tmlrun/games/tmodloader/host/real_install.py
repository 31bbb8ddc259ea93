"""The real game as an install: the companion, the mod under test and the user's mods."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tmlrun.games.tmodloader.host.builder import Builder
from tmlrun.games.tmodloader.host.configs import Configs, configs_without_mod, require_known
from tmlrun.games.tmodloader.host.install import COMPANION, Install
from tmlrun.games.tmodloader.host.library import Asked, Library
from tmlrun.games.tmodloader.host.native import BOTH_WAYS, NativeGame
from tmlrun.games.tmodloader.host.tmod import Mod, read_source
from tmlrun.games.tmodloader.settings import Settings, real_save_dir
from tmlrun.problems import Problem, UsageError
from tmlrun.processes.child import Program
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder
from tmlrun.shipped import shipped


class RealInstall(Install):
    simulated = False
    mod = COMPANION

    def __init__(self, settings: Settings) -> None:
        """Raises UsageError if a setting is missing or wrong."""
        if settings.install is None:
            how = "no game is set up" if settings.names_no_game else "the game is only half set up"
            raise UsageError(f"{how}: TMODLOADER_DIR is not set", BOTH_WAYS)
        self._game = game = NativeGame(settings.install)
        self.identity, self.version, self.warnings = game.identity, game.version, game.warnings
        given = settings.save_dir
        self.save_dir = real_save_dir(given) if given else game.default_save_dir
        self._library = Library(self.save_dir / "Mods", game.workshop, game.version)
        self._source = settings.mod_source
        self.mod_under_test = settings.mod_name
        self._own = {COMPANION: read_source(COMPANION, shipped("responder"))}
        """The mods that always load. One with a source has no file until it is built."""
        if name := settings.mod_name:
            self._own[name] = self._find_mod_under_test(name)

    def program(self, scratch: Path) -> Program:
        return self._game.program()

    def review_mods(self, wanted: Sequence[ModRequirement], configs: Configs) -> Iterable[Problem]:
        try:
            return list(configs_without_mod(configs, self._resolve(wanted)))
        except UsageError as error:
            return error.problems

    def mods_for(self, wanted: Sequence[ModRequirement], recorder: Recorder) -> list[Mod]:
        self._resolve(wanted)
        if self._source:
            self.build(recorder)
        self._build_companion(recorder)
        return self._resolve(wanted)

    def require_configs(self, configs: Configs, mods: Sequence[Mod]) -> None:
        require_known(configs, mods)

    def mods_to_copy(self) -> Iterator[str]:
        yield from self._own
        for name, copies in self._library.copies.items():
            if any(mod.file != self._library.local / f"{name}.tmod" for mod in copies):
                yield name

    def build(self, recorder: Recorder) -> Mod:
        """The mod under test. All scenarios of a run get the same build."""
        if not (self._source and self.mod_under_test):
            raise UsageError(
                "there is no mod to build: TMODLOADER_MOD_SOURCE is not set",
                "set it to the folder that holds the mod's build.txt",
            )
        mod = self._own[self.mod_under_test]
        if mod.file is None:
            if any(each.name == COMPANION for each in self._references(mod)):
                self._build_companion(recorder)
            builder = Builder(self._game, recorder)
            mod = self._own[mod.name] = builder.mod(mod.name, self._source, self._references(mod))
        return mod

    def _build_companion(self, recorder: Recorder) -> None:
        if self._own[COMPANION].file is None:
            self._own[COMPANION] = Builder(self._game, recorder).companion(shipped("responder"))

    def _resolve(self, wanted: Sequence[ModRequirement]) -> list[Mod]:
        asked: list[Asked] = [(each, None) for each in (*map(ModRequirement, self._own), *wanted)]
        return self._library.resolve(asked, self._own)

    def _references(self, mod: Mod) -> list[Mod]:
        asked = [(need, f"the build of {mod.name}") for need in (*mod.needs, *mod.weakly_needs)]
        return [each for each in self._library.resolve(asked, self._own) if each.name != mod.name]

    def _find_mod_under_test(self, name: str) -> Mod:
        if name.casefold() == COMPANION.casefold():
            raise UsageError(
                f"{COMPANION} is the name of tmlrun's own mod",
                "name yours with TMODLOADER_MOD_NAME, or leave the mod's settings out",
            )
        if self._source is None:
            asked = [(ModRequirement(name), "TMODLOADER_MOD_NAME")]
            return self._library.local_copy(name) or self._library.resolve(asked, self._own)[0]
        if not (self._source / "build.txt").is_file():
            raise UsageError(
                f"TMODLOADER_MOD_SOURCE is {self._source}, which has no build.txt",
                "name the folder of the mod's source",
            )
        try:
            mod = read_source(name, self._source)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"the mod in {self._source} can't be used: {error}",
                "correct its build.txt, or TMODLOADER_MOD_NAME",
            ) from error
        self._own[name] = mod
        self._references(mod)
        return mod
