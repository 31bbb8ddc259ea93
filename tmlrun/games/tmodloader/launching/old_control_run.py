"""Finds out what goes wrong even without the tested mods, by one short cached run."""

import copy
import time
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.logs import LogFollower, records_in
from tmlrun.games.tmodloader.host.made_once import made_once
from tmlrun.games.tmodloader.launching.launcher import Launcher
from tmlrun.games.tmodloader.launching.stock import DEFAULT_STALL_SECONDS, Stock, records_of_making
from tmlrun.games.tmodloader.launching.workspace import Save, Workspace
from tmlrun.games.tmodloader.values.launch_options import (
    DEFAULT_CHARACTER,
    ClientSettings,
    NewWorld,
)
from tmlrun.runner.recorder import Recorder

_LOGS_KEPT = 64
_LOG = "control.log"
# Work that a mod begins in the background as it loads may fail a little later.
_RUNNING_SECONDS = 2
_QUIT_SECONDS = 20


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

    def signatures(self, mode: str, world: NewWorld, configs: Configs) -> set[str]:
        """Returns those of the faults in making that world, and in a short run in that mode.

        The world is made anew, since one that a tested mod made may be what another trips over.
        """
        names = {mod.name for mod in self._mods}
        configs = {name: each for name, each in configs.items() if name.split("/")[0] in names}
        code = [mod.sha256 for mod in self._mods]
        key = [self._install.identity, code, mode, vars(world), configs]
        fill = partial(self._run, mode, world, configs)
        log = made_once("control-runs-1", key, fill, kept=_LOGS_KEPT) / _LOG
        judge = Judge()
        judge.mods.update(names)
        for record in records_in(log):
            judge.read("server", record)
        return judge.signatures()

    def _run(self, mode: str, world: NewWorld, configs: Configs, entry: Path) -> None:
        install, recorder = self._install, self._recorder.aside()
        stock = Stock(install, self._mods, self._recorder, (), purpose=self._purpose)
        with install.host.scratch() as scratch:
            workspace = Workspace(install, scratch / "saves", stock, recorder, in_place=False)
            saves = [workspace.world(world, configs)]
            if mode != "server":
                saves.append(workspace.character(DEFAULT_CHARACTER, saves[0]))
            workspace.fill(saves)
            workspace.before_start(self._mods, configs, ClientSettings())
            self._recorder.note(f"starting the game{self._purpose}, which is then cached")
            launcher = Launcher(install, workspace.save_dir, scratch, recorder, Judge())
            try:
                logs = self._start_and_stop(launcher, mode, saves)
            finally:
                launcher.kill_all()
            records = [record for save in saves for record in records_of_making(save.original)]
            records += (record for log in logs for record in log.all_records())
            (entry / _LOG).write_text("".join(f"{each.text}\n" for each in records), "utf-8")

    def _start_and_stop(
        self, launcher: Launcher, mode: str, saves: Sequence[Save]
    ) -> list[LogFollower]:
        world, player = saves[0], saves[-1]
        deadline = time.monotonic() + DEFAULT_STALL_SECONDS
        if mode == "singleplayer":
            names = f"{player.name}:{world.name}"
            launcher.start_singleplayer(world.path, player.path, names, self._mods, deadline)
        else:
            launcher.start_server(world.path, self._mods, deadline)
        if mode == "multiplayer":
            launcher.start_client(player.path, player.name, self._mods, deadline)
        time.sleep(_RUNNING_SECONDS)
        processes = launcher.processes[::-1]
        for process in processes:
            launcher.stop(process, time.monotonic() + _QUIT_SECONDS, save=False)
        return [process.watched.log for process in processes if process.watched.log]


def _without(mods: Sequence[Mod], left_out: Collection[str]) -> list[Mod]:
    """Also leaves out the mods that need one of those."""
    kept = [mod for mod in mods if mod.name not in left_out]
    dependents = {mod.name for mod in kept if any(need.name in left_out for need in mod.needs)}
    return _without(kept, dependents) if dependents else kept
