"""A scenario in a game that others use before or after it."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.language.steps.lifecycle import Launch, Stop
from tmlrun.games.tmodloader.language.steps.resetting import reset_game
from tmlrun.games.tmodloader.launching.launcher import Launcher
from tmlrun.games.tmodloader.launching.sources import Sources
from tmlrun.games.tmodloader.launching.workspace import Workspace
from tmlrun.games.tmodloader.targets.launched import LaunchedSession
from tmlrun.problems import Problem
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Use
from tmlrun.runner.game import KeptGame
from tmlrun.runner.recorder import Recorder
from tmlrun.saves.signals import uninterrupted

_RESET_SECONDS = 60
_LIFECYCLE = ("snapshot", "launch", "stop", "restore")
# The log tells of the start, and of each exception, only once in a process's life.
_FOR_A_GAME_OF_ITS_OWN = ("restart", "reenter", "join", "leave", "log")


def launch_to_share(scenario: Scenario, sources: Sources) -> str | None:
    use = _only_launch(Preview(scenario).uses)
    if use is None or not isinstance(launch := use.word, Launch):
        return None
    world = sources.world(launch.world, use.file)
    player = None if launch.mode == "server" else sources.character(launch.player, use.file)
    named = (launch.world is not None, launch.player is not None)
    mods = sorted(map(str, scenario.header.mods or ()))
    # An error that one scenario allows during the start must still fail another.
    allowed = sorted(scenario.header.allow_log_errors)
    made_of = (launch.mode, world, player, named, launch.configs, launch.settings, mods, allowed)
    return repr((sources.simulated, *made_of))


def _only_launch(uses: Sequence[Use]) -> Use | None:
    """If the scenario goes: snapshots, one launch, and then only stops that don't save."""
    if any(use.kind.key in _FOR_A_GAME_OF_ITS_OWN for use in uses):
        return None
    launch = None
    for use in (use for use in uses if use.kind.key in _LIFECYCLE):
        saves = isinstance(use.word, Stop) and use.word.save
        in_order = (use.kind.key in ("snapshot", "launch")) == (launch is None)
        if saves or not (in_order and use.certain and use.word):
            return None
        launch = use if use.kind is Launch else launch
    return launch


@dataclass(frozen=True)
class _Opening:
    """What a side had to tell once it was launched, which every scenario begins with."""

    side: Side
    events: list[dict[str, Any]]
    chat: list[str]


@dataclass(frozen=True)
class Kept(KeptGame):
    launcher: Launcher
    workspace: Workspace
    clean_up: ExitStack
    openings: list[_Opening]
    facts: dict[str, Any]
    saves: object
    """The state of the save files after the launch."""
    excused: set[str]
    mods: Sequence[Mod]

    def end(self) -> None:
        with self.clean_up:
            self.launcher.abandon()


class SharedSession(LaunchedSession):
    """It answers for a kept game from the moment the scenario before it let go.

    No exception is skipped as an earlier one: a game is passed on only if all so far were
    allowed, and those who share it allow the same.
    """

    def __init__(
        self,
        scenario: Scenario,
        recorder: Recorder,
        install: Install,
        sources: Sources,
        kept: Kept | None,
        *,
        is_last: bool,
    ) -> None:
        super().__init__(scenario, recorder, install, sources, None)
        self._kept = kept
        self._is_last = is_last
        self._set_aside = False
        """Stopped as far as the scenario can tell, and still running for the next."""
        self._to_take_over = kept is not None
        if kept:
            self._launcher, self._workspace = kept.launcher, kept.workspace
            self._clean_up = kept.clean_up
            self._workspace.recorder = recorder
            self.watched += [process.watched for process in self._launcher.processes]
            self.faults.mods.update(mod["name"] for mod in kept.facts["mods"])
            self.faults.excused = kept.excused

    def open(self) -> None:
        if self._kept:
            self._take_over()
        else:
            super().open()
            self._launcher.outlives_scenario = True

    def close(self) -> list[Problem]:
        try:
            # An interrupt may have come before `open`.
            self._take_over()
        finally:
            trouble = super().close()
        return trouble

    def snapshot(self, label: str) -> str:
        if not self._kept:
            return super().snapshot(label)
        # The game was passed on only because it had not written to its saves.
        self._workspace.snapshot(label)
        return ""

    def launch(self, launch: Launch, file: Path, deadline: float) -> str:
        if self._kept:
            self._launch = launch
            self._mods = self._kept.mods
            self._resume(self._kept.openings, min(deadline, time.monotonic() + _RESET_SECONDS))
            where = self.announce_launch(launch)
            return f"{where}; reused, after a reset"
        summary = super().launch(launch, file, deadline)
        if not self._is_last:
            self._kept = self._to_keep(deadline)
        return summary

    def launch_facts(self) -> dict[str, Any]:
        return self._kept.facts if self._kept else super().launch_facts()

    def stop(self, deadline: float, *, save: bool) -> str:
        if self.sides.all and self._can_go_on():
            self.settle(deadline)
            for side in filter(self._wants_chat, self.sides.all):
                self.chat.collect(side, deadline)
            self.sides.replace([])
            self._set_aside = True
        self._set_aside = self._set_aside and self._can_go_on()
        if self._set_aside:
            return "the game is kept for the next scenario"
        return super().stop(deadline, save=save)

    def restore(self, label: str | None) -> str:
        if self._set_aside:
            return "the saves are unchanged, and the game is kept for the next scenario"
        return super().restore(label)

    def release(self) -> Kept | None:
        if not (self._kept and self._can_go_on()):
            return None
        if self.faults.has_faults:
            return None
        self._workspace.drop_snapshots()
        self._launcher.keep_logs()
        # From here on its log is the next scenario's, and `close` finds nothing to end.
        self.watched, self._launch = [], None
        return replace(self._kept, clean_up=self._clean_up.pop_all())

    def _take_over(self) -> None:
        with uninterrupted():
            if self._to_take_over:
                self._to_take_over = False
                self._launcher.report_to(self.recorder, self.faults)

    def _to_keep(self, deadline: float) -> Kept | None:
        openings = []
        for side in self.sides.all:
            if "reset" not in side.responder.verbs:
                self.recorder.note(f"this game can't be reused: {side.name} doesn't serve `reset`")
                return None
            events = self.sides.read(side, "events", {"since": 0}, deadline)
            chat: dict[str, Any] = {"lines": [], "missed": 0}
            if side.role != "server" and "chat" in side.responder.verbs:
                chat = self.sides.read(side, "chat", {"since": 0}, deadline)
            if events["missed"] or chat["missed"]:
                self.recorder.note("this game can't be reused: its start overran chat or events")
                return None
            openings.append(_Opening(side, events["rows"], chat["lines"]))
        return Kept(
            *(self._launcher, self._workspace, self._clean_up, openings),
            facts=self.launch_facts(),
            saves=self._workspace.state_of_saves(),
            excused=self.faults.excused,
            mods=self._mods,
        )

    def _resume(self, openings: Sequence[_Opening], deadline: float) -> None:
        for opening in openings:
            self.welcome(opening.side)
        events = {opening.side: opening.events for opening in openings}
        if "events" in self.used_words:
            # Else a long history would be fetched, and recorded, along with the reset.
            self.events.begin_with(events, deadline)
        reset_game(self.sides, deadline)
        for side in self.sides.all:
            self.sides.catch_up(side, deadline)
        self.events.begin_with(events, deadline)
        for opening in openings:
            if self._wants_chat(opening.side):
                self.chat.begin_with(opening.side, opening.chat, deadline)

    def _can_go_on(self) -> bool:
        if self._is_last or not (self._kept and self._launcher.processes):
            return False
        self.look()
        crashed = any(each.crash for each in self.watched)
        silent = any(opening.side.silent for opening in self._kept.openings)
        return not (crashed or silent) and self._workspace.state_of_saves() == self._kept.saves
