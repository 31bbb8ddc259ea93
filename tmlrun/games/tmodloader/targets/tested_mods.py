"""The mods that a launched scenario tests: whether they ran, and which faults are not theirs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.launching.control_run import ControlRun
from tmlrun.games.tmodloader.values.save_choices import NewWorld
from tmlrun.problems import BugShown, RecipeError, TmlrunError
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.recorder import Recorder

_HOW_TO_LOAD = {
    "client": "it has `side = Client`, so `launch` a client: singleplayer or multiplayer",
    "server": "it has `side = Server`, so `launch` a server: server or multiplayer",
}


class TestedMods:
    """They are the mod under test or, if there is none, the mods that the recipe names."""

    def __init__(self, install: Install, judge: Judge, recorder: Recorder) -> None:
        self._install = install
        self._judge = judge
        self._recorder = recorder
        self._have_run = False

    def choose_from(self, named: Sequence[ModRequirement]) -> None:
        under_test = self._install.mod_under_test
        self._judge.tested.update([under_test] if under_test else (mod.name for mod in named))

    def note_loaded(self, side: Side) -> None:
        # tmodloader-mcp's responder lists no mods, but it answers from the one under test.
        loaded = {mod["name"] for mod in side.loaded.get("mods", ())} or {self._install.mod}
        self._have_run |= not self._judge.tested.isdisjoint(loaded)

    @contextmanager
    def starting(self) -> Iterator[None]:
        """A mod that breaks its own start has been tested too."""
        try:
            yield
        except BugShown:
            self._have_run = True
            raise

    def require_run(self, mods: Sequence[Mod]) -> None:
        if self._judge.tested and not self._have_run:
            sides = (mod.side for mod in mods if mod.name in self._judge.tested)
            raise RecipeError(
                f"no side of this scenario loaded {self._names}, so nothing was tested",
                _HOW_TO_LOAD.get(next(sides, ""), "`launch` the game"),
            )

    def excuse_others(
        self, mods: Sequence[Mod], mode: str, world: NewWorld, configs: Configs
    ) -> None:
        """Drops the unreported faults that also happen in a run without the tested mods."""
        if not self._judge.tested:
            return
        try:
            with self._recorder.set_up():
                control = ControlRun(self._install, mods, self._judge.tested, self._recorder)
                signatures = control.signatures(mode, world, configs)
        except (TmlrunError, OSError) as error:
            self._recorder.note(f"a run without {self._names}, to compare, has failed: {error}")
            return
        for problem in self._judge.excuse(signatures):
            self._recorder.note(
                f"also without {self._names}, so it fails nothing: {problem.message}"
            )

    @property
    def _names(self) -> str:
        return ", ".join(sorted(self._judge.tested))
