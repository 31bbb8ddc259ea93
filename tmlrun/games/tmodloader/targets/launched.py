"""A scenario in a game that tmlrun starts and stops."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.hangs import Hangs
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.language.steps.lifecycle import ClientSettings, Join, Launch
from tmlrun.games.tmodloader.launching import in_place
from tmlrun.games.tmodloader.launching.confirm_settings import confirm_settings
from tmlrun.games.tmodloader.launching.launcher import Launcher
from tmlrun.games.tmodloader.launching.sources import Sources
from tmlrun.games.tmodloader.launching.stock import (
    DEFAULT_STALL_SECONDS,
    Stock,
    records_of_making,
)
from tmlrun.games.tmodloader.launching.watched import MAKING_THE_CHARACTER, MAKING_THE_WORLD
from tmlrun.games.tmodloader.launching.workspace import Save, Workspace
from tmlrun.games.tmodloader.protocol.names import fold
from tmlrun.games.tmodloader.session.base import TmlSession
from tmlrun.games.tmodloader.targets.tested_mods import TestedMods
from tmlrun.games.tmodloader.values.save_choices import DEFAULT_WORLD, NewCharacter, NewWorld, Saved
from tmlrun.problems import BugShown, Problem, RecipeError, StepFailed
from tmlrun.recipe.header import ModRequirement
from tmlrun.recipe.instructions import all_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.recorder import Recorder

_LAST_WORDS_SECONDS = 10
_QUIT_SECONDS = 20
_HASTY_QUIT_SECONDS = 2


class LaunchedSession(TmlSession):
    def __init__(
        self,
        scenario: Scenario,
        recorder: Recorder,
        install: Install,
        sources: Sources,
        real_save_dir: Path | None,
    ) -> None:
        """With `real_save_dir` it runs in place."""
        super().__init__(scenario, recorder)
        self._install = install
        self._sources = sources
        self._real_save_dir = real_save_dir
        self._clean_up = ExitStack()
        self._launch: Launch | None = None
        self._players: list[Save] = []
        self._wanted_mods: Sequence[ModRequirement] = scenario.header.mods or ()
        self._mods: Sequence[Mod] = ()
        self._new_world = DEFAULT_WORLD
        """The world that the last `launch` had generated, for a run without the tested mods."""
        self._is_passing = False
        self._hangs = Hangs(self.faults)
        self._tested = TestedMods(install, self.faults, recorder)
        self._tested.choose_from(self._wanted_mods)

    def open(self) -> None:
        install, real, header = self._install, self._real_save_dir, self.scenario.header
        for warning in install.warnings:
            self.recorder.note(warning)
        if real:
            self._clean_up.enter_context(in_place.reserved(real))
        scratch = self._clean_up.enter_context(install.host.scratch())
        save_dir = real or scratch / "saves"
        self._mods = install.mods_for(header.mods or (), self.recorder)
        stock = Stock(
            install,
            self._mods,
            self.recorder,
            header.allow_log_errors,
            tested=sorted(self.faults.tested),
            stall_seconds=_shortest_timeout(self.scenario),
        )
        self._workspace = Workspace(install, save_dir, stock, self.recorder, in_place=bool(real))
        saves = self._foreseen_saves()
        if real:
            added = self._workspace.added_by(saves)
            self._clean_up.enter_context(in_place.protected(real, install, added))
        self._clean_up.callback(self._workspace.put_back)
        self._workspace.fill(saves)
        self._launcher = Launcher(install, save_dir, scratch, self.recorder, self.faults)
        self._launcher.on_start = self.watched.append
        self._clean_up.callback(self._launcher.kill_all)

    def close(self) -> list[Problem]:
        with self._clean_up:
            if self._launch:
                self._report_hangs()
                # A scenario that has failed or was interrupted doesn't wait for a slow end.
                self._quit(math.inf, save=False, hasty=not self._is_passing)
        # Nor does it wait for a run without the tested mods.
        return self.trouble() if self._is_passing else self.faults.take()

    def trouble(self) -> list[Problem]:
        self._report_hangs()
        return super().trouble()

    def confirm_tested(self) -> None:
        self._is_passing = True
        self._tested.require_run(self._mods)

    def launch(self, launch: Launch, file: Path, deadline: float) -> str:
        if self._launcher.processes:
            raise RecipeError("the game is already running", "`stop` it first, or use `restart`")
        if launch.mode == "server":
            self._install.require_our_responder("a server with no client")
        self._build_again_if_live()
        self._install.require_configs(launch.configs, self._mods)
        with self._tested.starting():
            saves = self._saves_for(launch, file)
        self._world, *self._players = map(self._workspace.place, saves)
        self._launch = launch
        if isinstance(self._world.made_from, NewWorld):
            self._new_world = self._world.made_from
        summary = self._start(launch, deadline)
        self._judge_the_making_of(saves)
        self.excuse_other_mods(also_the_game=True)
        return summary

    def start_again(self, mods: Sequence[ModRequirement] | None, deadline: float) -> str:
        if (launch := self._launch) is None:
            raise RecipeError("there is no game to restart", "`launch` it first")
        if mods is None:
            self._build_again_if_live()
        else:
            self._wanted_mods = mods
            self._tested.choose_from(mods)
            self._mods = self._install.mods_for(mods, self.recorder)
        summary = self._start(launch, deadline)
        self.excuse_other_mods(also_the_game=True)
        return summary

    def excuse_other_mods(self, *, also_the_game: bool = False) -> None:
        self.look()
        if not (launch := self._launch):
            return
        mode = "multiplayer" if launch.mode == "server" and self._players else launch.mode
        # The run in the default world serves all recipes, and spares most a second generation.
        for world in dict.fromkeys([DEFAULT_WORLD, self._new_world]):
            if self.faults.blames_others(also_the_game=also_the_game):
                self._tested.excuse_others(self._mods, mode, world, launch.configs)

    def announce_launch(self, launch: Launch) -> str:
        install = self._install
        return self.announce(launch.mode, simulated=install.simulated, stand_in=install.stand_in)

    def pids(self) -> list[int]:
        """Of its processes that are alive."""
        children = [each.child for each in self._launcher.processes] if self._launch else []
        return [child.pid for child in children if child.exit_code is None]

    def launch_facts(self) -> dict[str, Any]:
        assert self._launch
        return {
            "mods": [
                {"name": mod.name, "version": mod.version, "sha256": mod.sha256}
                for mod in self._mods
            ],
            "configs": self._launch.configs,
            "own_configs": self._workspace.own_configs,
            "mod_under_test": self._install.mod_under_test,
            "save_files": dict(self._workspace.checksums),
            "world_is_named": self._launch.world is not None,
            "player_is_named": self._launch.player is not None,
            "world_file": str(self._world.original),
            "player_files": [str(player.original) for player in self._players],
        }

    def welcome(self, side: Side) -> None:
        for responder in filter(None, (side.responder, side.mod_responder)):
            responder.watch = self.require_alive
        self._tested.note_loaded(side)
        super().welcome(side)

    def join(self, player: Saved | NewCharacter, file: Path, deadline: float) -> None:
        if self.sides.pick(None, "server").role != "server":
            raise RecipeError("nobody can join a singleplayer game", "`launch` it as multiplayer")
        guest = self._workspace.character(self._sources.guest(player, file), self._world)
        if any(fold(guest.name) == fold(other.name) for other in self._players):
            raise RecipeError(f"{guest.name} is already in the game", "join as another character")
        with self._tested.starting():
            self._start_client(self._workspace.place(guest), deadline)
        self._players.append(guest)
        assert self._launch
        confirm_settings(self.sides.all[-1], self._launch, self.recorder, deadline)
        self._judge_the_making_of([guest])
        self.excuse_other_mods(also_the_game=True)

    def leave(self, player: str, deadline: float) -> None:
        side = self.sides.pick(player, "client")
        if side.role != "client":
            raise RecipeError(f"{player} is not a client of a server", "to end the game, `stop` it")
        self.last_words(side, deadline)
        clients = [each for each in self.sides.all if each.role == "client"]
        del self._players[clients.index(side)]
        self.sides.all.remove(side)
        [process] = (each for each in self._launcher.processes if each.side is side)
        self._launcher.stop(process, min(deadline, time.monotonic() + _QUIT_SECONDS), save=False)
        self._await_server(side.name, deadline, present=False)

    def stop(self, deadline: float, *, save: bool) -> str:
        if not self._launcher.processes:
            if save:
                raise RecipeError("no game is running, so nothing can be saved")
            return "no game was running"
        try:
            self.look()
            # A crash or a silence has been reported already, and must not keep it from stopping.
            if not any(each.crash for each in self.watched):
                for side in [side for side in self.sides.all if not side.silent]:
                    self.last_words(side, min(deadline, time.monotonic() + _LAST_WORDS_SECONDS))
        except BaseException:
            self._report_hangs()
            self._quit(deadline, save=False, hasty=True)
            raise
        self._quit(deadline, save=save)
        # A `restart` must not go on to start the game, perhaps with no time left.
        if self.faults.has_crash:
            raise BugShown.of(self.trouble())
        return "saved" if save else ""

    def snapshot(self, label: str) -> str:
        if self._launcher.processes:
            raise RecipeError("a snapshot can't be taken while the game runs", "`stop` it first")
        self._workspace.snapshot(label)
        return ""

    def restore(self, label: str | None) -> str:
        self._workspace.restore(label)
        return ""

    def _foreseen_saves(self) -> list[Save]:
        saves: list[Save] = []
        world = None
        # A mod's fault in making a save is raised again by its step, where `xfail` can mark it.
        with suppress(BugShown):
            for use in self.uses:
                if isinstance(use.word, Launch):
                    world, *players = self._saves_for(use.word, use.file)
                    saves += [world, *players]
                elif isinstance(use.word, Join) and world:
                    guest = self._sources.guest(use.word.player, use.file)
                    saves.append(self._workspace.character(guest, world))
        return saves

    def _saves_for(self, launch: Launch, file: Path) -> list[Save]:
        """The world, and then the character if there is one."""
        world = self._workspace.world(self._sources.world(launch.world, file), launch.configs)
        if launch.mode == "server":
            return [world]
        player = self._sources.character(launch.player, file)
        return [world, self._workspace.character(player, world)]

    def _build_again_if_live(self) -> None:
        """The source can be edited between two starts in the shell or under an agent."""
        if self.scenario.is_live:
            self._mods = self._install.mods_for(self._wanted_mods, self.recorder)

    def _start(self, launch: Launch, deadline: float) -> str:
        workspace, launcher, world = self._workspace, self._launcher, self._world
        workspace.before_start(self._mods, launch.configs, launch.settings or ClientSettings())
        self.faults.mods.update(mod.name for mod in self._mods)
        with self._tested.starting():
            if launch.mode == "singleplayer":
                [player] = self._players
                names = f"{player.name}:{world.name}"
                paths = (world.path, player.path)
                self.welcome(launcher.start_singleplayer(*paths, names, self._mods, deadline))
            else:
                self.welcome(launcher.start_server(world.path, self._mods, deadline))
                for player in self._players:
                    self._start_client(player, deadline)
        for side in self.sides.all:
            confirm_settings(side, launch, self.recorder, deadline)
        workspace.configs.require_accepted()
        return self.announce_launch(launch)

    def _judge_the_making_of(self, saves: Sequence[Save]) -> None:
        for save in saves:
            when = MAKING_THE_WORLD if save.is_world else MAKING_THE_CHARACTER
            for record in records_of_making(save.original) if save.made_from else ():
                self.faults.read("server", record, when)

    def _report_hangs(self) -> None:
        if not any(each.crash for each in self.watched):
            self._hangs.report(self.sides.all)

    def _start_client(self, player: Save, deadline: float) -> None:
        side = self._launcher.start_client(player.path, player.name, self._mods, deadline)
        self._await_server(side.name, deadline, present=True)
        self.welcome(side)

    def _await_server(self, player: str, deadline: float, *, present: bool) -> None:
        server, *clients = self.sides.all
        # An empty base server doesn't answer.
        while server.responder.ours or clients or present:
            rows = server.responder.call("players", {}, deadline)["rows"]
            if any(fold(row["name"]) == fold(player) for row in rows) == present:
                break
            if time.monotonic() > deadline:
                raise StepFailed(f"the server never saw {player} {'join' if present else 'leave'}")
        for client in clients:
            client.behind = True

    def _quit(self, deadline: float, *, save: bool, hasty: bool = False) -> None:
        self.sides.replace([])
        seconds = _HASTY_QUIT_SECONDS if hasty else _QUIT_SECONDS
        try:
            # Clients first: one that loses its server goes back to the menu and takes no request.
            for process in self._launcher.processes[::-1]:
                # Only the step's own timeout may cut a save short.
                until = deadline if save else min(deadline, time.monotonic() + seconds)
                self._launcher.stop(process, until, save=save, hasty=hasty)
        finally:
            self._launcher.kill_all()


def _shortest_timeout(scenario: Scenario) -> float:
    """Returns the least of the recipe's timeout and those of its `launch` steps."""
    seconds = [scenario.header.timeout.seconds]
    for step in all_of(scenario.steps):
        if step.kind is Launch:
            timeout = step.literal_options.timeout if step.literal_options else None
            seconds.append(timeout.seconds if timeout else DEFAULT_STALL_SECONDS)
    return min(seconds)
