"""This module controls a game that other scenarios use before or after this one."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import SeenExceptions
from tmlrun.games.tmodloader.language.steps.lifecycle import Launch, Stop
from tmlrun.games.tmodloader.launching.game_launcher import QUIT_SECONDS, GameLauncher
from tmlrun.games.tmodloader.launching.real_saves import SaveFinder
from tmlrun.games.tmodloader.launching.save_dir import Save
from tmlrun.games.tmodloader.protocol.reply import Timeout
from tmlrun.games.tmodloader.targets.launched import LaunchedGame
from tmlrun.games.tmodloader.values.launch_options import LaunchOptions
from tmlrun.interrupts import uninterrupted
from tmlrun.problems import BugShown, Problem, StepFailed
from tmlrun.recipe.preview import planned_calls
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import PlannedCall
from tmlrun.runner.game import KeptGame

_CHECKPOINT_SECONDS = 120
_LIFECYCLE_STEPS = ("snapshot", "launch", "stop", "restore")
# These save or start a process, and only the first scenario's log tells of the start. A used
# process is also faster and larger than a new one.
_NEED_A_FRESH_GAME = (
    "restart", "reenter", "enter", "reload_mods", "join", "leave", "log", "measure",
)  # fmt: skip


def reuse_key(scenario: Scenario, finder: SaveFinder) -> str | None:
    """Returns a text that is equal for scenarios that can share a game, or None if this can't."""
    # The files that `reenter` saves keep the game from being passed on, and a sweep spares a start.
    calls = planned_calls(scenario)
    use = _only_launch([c for c in calls if not (scenario.sweep_kind and c.kind.key == "reenter")])
    if use is None or not isinstance(launch := use.instance, Launch):
        return None
    world = finder.world(launch.world, use.file)
    player = None if launch.mode == "server" else finder.character(launch.player, use.file)
    saves = (world, player, launch.world is None, launch.player is None)
    mods = sorted(map(str, scenario.header.mods or ()))
    # An error that one scenario allows during the start must still fail another.
    allowed = sorted(scenario.header.allow_log_errors)
    settings = (launch.mode, launch.configs, launch.settings)
    return repr((finder.simulated, saves, settings, mods, allowed, bool(scenario.sweep_kind)))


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
    side: Side
    events: list[dict[str, Any]]
    chat: list[str]
    awaits_update: bool
    """It is true if the launch has left a change that the next read would wait a tick for."""
    facts: dict[str, Any]
    files: dict[str, object]
    excused_signatures: set[str]
    saves: Sequence[Save]
    """These are its world, and then its character if it has one."""
    exceptions: SeenExceptions

    def end(self) -> None:
        with self.clean_up:
            self.launcher.abandon()


@dataclass(eq=False, kw_only=True)
class ReusedGame(LaunchedGame):
    """It is responsible for a shared game from the moment that the scenario before released it.

    The responder copies the state at the end of the first launch, and each scenario that passes
    rewinds the game to that. So does a sweep's subject that has failed.
    """

    shared: SharedGame | None
    is_last: bool
    _is_reusable = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._is_rewound = False
        """It is true once the game has left this scenario's world, and waits for the next."""
        self._awaits_hand_over = self.shared is not None
        if shared := self.shared:
            self._launcher, self._clean_up = shared.launcher, shared.clean_up
            self._mods.built = shared.launcher.save_dir.mods
            self._judge.excused = shared.excused_signatures
            self._world, *self._players = shared.saves

    def open(self) -> None:
        if self.shared:
            self._take_over_game()
        else:
            super().open()

    def close(self) -> list[Problem]:
        try:
            # An interrupt may have come before `open`.
            self._take_over_game()
            # Quitting would run the hooks for leaving a world again, in one that nobody played.
            if self._is_rewound and self._options:
                self._launcher.kill_all()
        finally:
            faults = super().close()
        return faults

    def snapshot(self, label: str) -> str:
        if not self.shared:
            return super().snapshot(label)
        # The game was passed on only because it had written no file.
        self._launcher.save_dir.snapshot(label)
        return ""

    def launch(self, options: LaunchOptions, file: Path, deadline: float) -> str:
        if self.shared:
            self._options = options = self._options_in_effect(options)
            self._resume(self.shared, deadline)
            self.game.pace.start(options.speed or 1, deadline)
            summary = self._record_start(options, self.shared.facts, deadline)
            return f"{summary}; reused, after a rewind"
        summary = super().launch(options, file, deadline)
        if not self.is_last:
            with self._recorder.pausing_timeouts():
                self.shared = self._take_checkpoint(options, time.monotonic() + _CHECKPOINT_SECONDS)
        return summary

    def stop(self, deadline: float, *, save: bool) -> str:
        self._rewind(deadline, has_settled=False)
        if self._is_rewound:
            return "the game is kept for the next scenario"
        return super().stop(deadline, save=save)

    def restore(self, label: str | None) -> str:
        if self._is_rewound:
            return "the saves are unchanged, and the game is kept for the next scenario"
        return super().restore(label)

    def release(self) -> SharedGame | None:
        self._rewind(math.inf, has_settled=True)
        self.game.monitor.read_logs()
        if not (self.shared and self._is_rewound) or self._judge.has_faults:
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

    def _take_checkpoint(self, options: LaunchOptions, deadline: float) -> SharedGame | None:
        """Returns the game as later scenarios are to find it, or None if it can't be reused."""
        [side, *clients] = self.game.sides.all
        # These calls wait for no update, so the scenario goes on as it would without them.
        call = side.connection.call
        obstacle = None
        # A sweep confirms each finding in a fresh game, so a few leftovers can't cause one.
        fields = {"lenient": True} if self.game.scenario.sweep_kind else {}
        if clients:
            # Each would undo the other's rewind with what it sends meanwhile.
            obstacle = "a server and its client can't be rewound at once; `launch: bot` can"
        elif not side.supports("rewind"):
            obstacle = f"{side.name} doesn't serve `rewind`"
        elif side.failed_abilities and not self.game.scenario.sweep_kind:
            obstacle = "its bot lacks an ability"
        elif not (obstacle := call("checkpoint", fields, deadline)["obstacle"]):
            events = call("events", {"since": 0}, deadline)
            chat: dict[str, Any] = {"lines": [], "missed": 0}
            if side.has_player and side.supports("chat"):
                chat = call("chat", {"since": 0}, deadline)
            if events["missed"] or chat["missed"]:
                obstacle = "its start overran chat or events"
        if obstacle:
            self._recorder.note(f"this game can't be reused: {obstacle}")
            return None
        return SharedGame(
            self._launcher,
            self._clean_up,
            side,
            events["rows"],
            chat["lines"],
            side.connection.needs_catching_up,
            self._launch_facts(options),
            self._launcher.save_dir.state_of_files(),
            self._judge.excused,
            [self._world, *self._players],
            self.game.repeats.seen if self.game.repeats else SeenExceptions(),
        )

    def _resume(self, shared: SharedGame, deadline: float) -> None:
        """Gives this scenario the rewound game, with the events and chat of its launch."""
        game, side = self.game, shared.side
        self._add_side(side)
        # The responder's count of exceptions is not rewound.
        if game.repeats:
            game.repeats.seen = shared.exceptions
        # A game that can't be held has run on since it was rewound.
        if not side.connection.is_lock_step:
            reply = side.connection.call("rewind", {"leave_world": False}, deadline)
            if reply["obstacle"]:
                raise StepFailed(f"the game can't be rewound: {reply['obstacle']}")
            side.connection.now = reply["now"]
        game.events.replace_with_launch_events({side: shared.events}, deadline)
        if game.needs_chat_of(side):
            game.chat.begin_with(side, shared.chat, deadline)
        if shared.awaits_update:
            side.connection.mark_stale()

    def _rewind(self, deadline: float, *, has_settled: bool) -> None:
        """Ends this scenario's world as quitting would, and puts the game back for the next.

        If it can't, it says why, and the game is left to be stopped.
        """
        game, shared = self.game, self.shared
        if not (shared and game.sides.all) or self.is_last or shared.side.silent:
            return
        game.monitor.read_logs()
        if game.monitor.has_crash:
            return
        deadline = min(deadline, time.monotonic() + QUIT_SECONDS)
        if not has_settled:
            game.fetch_history(shared.side, deadline)
        obstacle, has_left_world = self._describe_written_file(shared), False
        if not obstacle:
            obstacle, has_left_world = self._request_rewind(shared.side, deadline)
        if has_left_world:
            game.sides.clear()
        if obstacle := obstacle or self._describe_written_file(shared):
            self._recorder.note(f"the next scenario gets a fresh game: {obstacle}")
            self.shared = None
            if has_left_world:
                self._launcher.kill_all()
        self._is_rewound = not obstacle

    def _request_rewind(self, side: Side, deadline: float) -> tuple[str | None, bool]:
        """Returns why the game has not gone back, if so, and whether it has left its world."""
        sides = self.game.sides
        sides.catch_up(side, deadline)
        if not side.connection.is_lock_step:
            self.game.pace.hold(deadline)
        try:
            # As a change, it would be followed by an update, which a fresh game has not had.
            reply = sides.read(side, "rewind", {}, deadline)
        except (BugShown, Timeout):
            # A mod's hook has crashed or hung the game, as it would on quitting.
            raise
        except StepFailed as error:
            return error.problems[0].message, False
        return reply["obstacle"], reply["left_world"]

    def _describe_written_file(self, shared: SharedGame) -> str | None:
        """Names a file of the save directory that has changed since the launch, if one has."""
        changed = self._launcher.save_dir.state_of_files().items() ^ shared.files.items()
        return f"the file {min(name for name, _ in changed)} has changed" if changed else None
