"""This module controls a game that other scenarios use before or after this one."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.language.steps.lifecycle import Launch, Stop
from tmlrun.games.tmodloader.launching.game_launcher import GameLauncher
from tmlrun.games.tmodloader.launching.real_saves import SaveFinder
from tmlrun.games.tmodloader.targets.launched import LaunchedGame
from tmlrun.games.tmodloader.values.launch_options import LaunchOptions
from tmlrun.interrupts import uninterrupted
from tmlrun.problems import Problem
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import PlannedCall
from tmlrun.runner.game import KeptGame

_RESET_SECONDS = 60
_LIFECYCLE_STEPS = ("snapshot", "launch", "stop", "restore")
# The log tells of the start, and of each exception, only once in a process's life.
_NEED_A_FRESH_GAME = ("restart", "reenter", "join", "leave", "log")


def reuse_key(scenario: Scenario, finder: SaveFinder) -> str | None:
    """Returns a text that is equal for scenarios that can share a game, or None if this can't."""
    use = _only_launch(Preview(scenario).calls)
    if use is None or not isinstance(launch := use.instance, Launch):
        return None
    world = finder.world(launch.world, use.file)
    player = None if launch.mode == "server" else finder.character(launch.player, use.file)
    saves = (world, player, launch.world is None, launch.player is None)
    mods = sorted(map(str, scenario.header.mods or ()))
    # An error that one scenario allows during the start must still fail another.
    allowed = sorted(scenario.header.allow_log_errors)
    settings = (launch.mode, launch.configs, launch.settings)
    return repr((finder.simulated, saves, settings, mods, allowed))


def _only_launch(uses: Sequence[PlannedCall]) -> PlannedCall | None:
    """Returns the `launch` of a scenario that takes snapshots, launches once, and never saves."""
    if any(use.kind.key in _NEED_A_FRESH_GAME for use in uses):
        return None
    launch = None
    for use in (use for use in uses if use.kind.key in _LIFECYCLE_STEPS):
        saves = isinstance(use.instance, Stop) and use.instance.save
        in_order = (use.kind.key in ("snapshot", "launch")) == (launch is None)
        if saves or not (in_order and use.certain and use.instance):
            return None
        launch = use if use.kind is Launch else launch
    return launch


@dataclass(frozen=True)
class SharedGame(KeptGame):
    """This is a game that runs on between scenarios, with its state right after its launch."""

    launcher: GameLauncher
    clean_up: ExitStack
    events: dict[Side, list[dict[str, Any]]]
    chat: dict[Side, list[str]]
    facts: dict[str, Any]
    state_of_saves: object
    excused_signatures: set[str]

    def end(self) -> None:
        with self.clean_up:
            self.launcher.abandon()


@dataclass(eq=False, kw_only=True)
class ReusedGame(LaunchedGame):
    """It is responsible for a shared game from the moment that the scenario before released it.

    No exception is skipped as an earlier one: a game is passed on only if all so far were
    allowed, and the scenarios that share it allow the same.
    """

    shared: SharedGame | None
    is_last: bool
    _is_reusable = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._seems_stopped = False
        """It is true once `stop` has left the game running for the next scenario."""
        self._awaits_hand_over = self.shared is not None
        if shared := self.shared:
            self._launcher, self._clean_up = shared.launcher, shared.clean_up
            self._mods = shared.launcher.save_dir.mods
            self._judge.excused = shared.excused_signatures

    def open(self) -> None:
        if self.shared:
            self._take_over_game()
        else:
            super().open()

    def close(self) -> list[Problem]:
        try:
            # An interrupt may have come before `open`.
            self._take_over_game()
        finally:
            faults = super().close()
        return faults

    def snapshot(self, label: str) -> str:
        if not self.shared:
            return super().snapshot(label)
        # The game was passed on only because it had not written to its saves.
        self._launcher.save_dir.snapshot(label)
        return ""

    def launch(self, options: LaunchOptions, file: Path, deadline: float) -> str:
        if self.shared:
            self._options = options = self._options_in_effect(options)
            self._reset_to_launch(self.shared, min(deadline, time.monotonic() + _RESET_SECONDS))
            self.game.pace.start(options.speed or 1, deadline)
            return f"{self._record_start(options, self.shared.facts)}; reused, after a reset"
        summary = super().launch(options, file, deadline)
        if not self.is_last:
            self.shared = self._capture_launch_state(options, deadline)
        return summary

    def stop(self, deadline: float, *, save: bool) -> str:
        game = self.game
        if game.sides.all and self._can_be_passed_on():
            for side in game.sides.all:
                game.fetch_history(side, deadline)
            game.sides.clear()
            self._seems_stopped = True
        self._seems_stopped = self._seems_stopped and self._can_be_passed_on()
        if self._seems_stopped:
            return "the game is kept for the next scenario"
        return super().stop(deadline, save=save)

    def restore(self, label: str | None) -> str:
        if self._seems_stopped:
            return "the saves are unchanged, and the game is kept for the next scenario"
        return super().restore(label)

    def release(self) -> SharedGame | None:
        if not (self.shared and self._can_be_passed_on()) or self._judge.has_faults:
            return None
        self._launcher.save_dir.drop_snapshots()
        self._launcher.release()
        # From here on its log is the next scenario's, and `close` finds nothing to end.
        self._options = None
        return replace(self.shared, clean_up=self._clean_up.pop_all())

    def _take_over_game(self) -> None:
        """Has a shared game's logs and requests recorded for this scenario from now on."""
        with uninterrupted():
            if self._awaits_hand_over:
                self._awaits_hand_over = False
                self._launcher.hand_over(self.game.monitor)

    def _capture_launch_state(self, options: LaunchOptions, deadline: float) -> SharedGame | None:
        """Returns the game as later scenarios are to find it, or None if it can't be reused."""
        sides, events, chat = self.game.sides, {}, {}
        for side in sides.all:
            if not side.supports("reset"):
                self._recorder.note(f"this game can't be reused: {side.name} doesn't serve `reset`")
                return None
            if side.failed_abilities:
                self._recorder.note("this game can't be reused: its bot lacks an ability")
                return None
            recorded = sides.read(side, "events", {"since": 0}, deadline)
            shown: dict[str, Any] = {"lines": [], "missed": 0}
            if side.has_player and side.supports("chat"):
                shown = sides.read(side, "chat", {"since": 0}, deadline)
            if recorded["missed"] or shown["missed"]:
                self._recorder.note("this game can't be reused: its start overran chat or events")
                return None
            events[side], chat[side] = recorded["rows"], shown["lines"]
        facts, saves = self._launch_facts(options), self._launcher.save_dir.state_of_saves()
        return SharedGame(
            self._launcher, self._clean_up, events, chat, facts, saves, self._judge.excused
        )

    def _reset_to_launch(self, shared: SharedGame, deadline: float) -> None:
        """Resets the game, and gives this scenario the events and chat of its launch."""
        game = self.game
        for side in shared.events:
            self._add_side(side)
        if game.reads_events:
            # Otherwise a long history would be fetched, and recorded, along with the reset.
            game.events.replace_with_launch_events(shared.events, deadline)
        game.pace.hold(deadline)
        game.sides.reset(deadline)
        for side in game.sides.all:
            game.sides.catch_up(side, deadline)
        game.events.replace_with_launch_events(shared.events, deadline)
        for side in filter(game.needs_chat_of, game.sides.all):
            game.chat.begin_with(side, shared.chat[side], deadline)

    def _can_be_passed_on(self) -> bool:
        """Says whether another scenario follows, and the game is healthy and has not saved."""
        if self.is_last or not (self.shared and self._launcher.processes):
            return False
        self.game.monitor.read_logs()
        if self.game.monitor.has_crash or any(side.silent for side in self.shared.events):
            return False
        return self._launcher.save_dir.state_of_saves() == self.shared.state_of_saves
