"""Finds out what goes wrong in a start even without the tested mods, by one cached start."""

import copy
import shutil
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.launcher import Launcher
from tmlrun.games.tmodloader.host.logs import Record, records_in
from tmlrun.games.tmodloader.host.made_once import made_once
from tmlrun.games.tmodloader.host.stock import DEFAULT_STALL_SECONDS, Stock, records_of_making
from tmlrun.games.tmodloader.host.tmod import Mod
from tmlrun.games.tmodloader.host.workspace import Save, Workspace
from tmlrun.games.tmodloader.save_choices import DEFAULT_CHARACTER, NewWorld
from tmlrun.games.tmodloader.steps.lifecycle import ClientSettings
from tmlrun.runner.recorder import Recorder

_LOGS_KEPT = 64
_LOG = "start.log"


class ControlRun:
    def __init__(
        self, install: Install, mods: Sequence[Mod], tested: Collection[str], recorder: Recorder
    ) -> None:
        # The responder may be in a tested mod, so this asks for one with the companion.
        without_responder = copy.copy(install)
        without_responder.has_our_responder = False
        self._install, self._mods = without_responder.for_making_saves(
            _without(mods, tested), recorder
        )
        self._recorder = recorder
        self._purpose = f" without {', '.join(sorted(tested))}"

    def signatures(self, world: NewWorld, configs: Configs, roles: Iterable[str]) -> set[str]:
        """Returns those of the faults in making that world, and in starting sides of these roles.

        The world is made anew, since one that a tested mod made may be what another trips over.
        """
        names = {mod.name for mod in self._mods}
        configs = {name: each for name, each in configs.items() if name.split("/")[0] in names}
        stock = Stock(self._install, self._mods, self._recorder, (), purpose=self._purpose)
        records: list[Record] = list(records_of_making(stock.world(world, configs)))
        for on_server in {role == "server" for role in roles}:
            records += records_in(self._log(stock, world, configs, on_server=on_server))
        judge = Judge()
        judge.mods.update(names)
        for record in records:
            judge.read("server", record)
        return judge.signatures()

    def _log(self, stock: Stock, world: NewWorld, configs: Configs, *, on_server: bool) -> Path:
        def fill(entry: Path) -> None:
            self._recorder.note(f"starting the game{self._purpose}, which is then cached")
            with self._install.host.scratch() as scratch:
                recorder = self._recorder.aside()
                saves = Workspace(self._install, scratch / "saves", stock, recorder, in_place=False)
                launcher = Launcher(self._install, saves.save_dir, scratch, recorder, Judge())
                try:
                    self._start(launcher, saves, saves.world(world, configs), configs, on_server)
                    log = launcher.processes[0].watched.log
                finally:
                    launcher.kill_all()
                assert log
                shutil.copyfile(log.copy, entry / _LOG)

        code = [mod.sha256 for mod in self._mods]
        key = [self._install.identity, code, vars(world), configs, on_server]
        return made_once("control-runs-1", key, fill, kept=_LOGS_KEPT) / _LOG

    def _start(
        self, launcher: Launcher, saves: Workspace, world: Save, configs: Configs, on_server: bool
    ) -> None:
        players = [] if on_server else [saves.character(DEFAULT_CHARACTER, world)]
        saves.fill([world, *players])
        saves.before_start(self._mods, configs, ClientSettings())
        deadline = time.monotonic() + DEFAULT_STALL_SECONDS
        if on_server:
            launcher.start_server(world.path, self._mods, deadline)
        else:
            names = f"{players[0].name}:{world.name}"
            launcher.start_singleplayer(world.path, players[0].path, names, self._mods, deadline)


def _without(mods: Sequence[Mod], left_out: Collection[str]) -> list[Mod]:
    """Also leaves out the mods that need one of those."""
    kept = [mod for mod in mods if mod.name not in left_out]
    dependents = {mod.name for mod in kept if any(need.name in left_out for need in mod.needs)}
    return _without(kept, dependents) if dependents else kept
