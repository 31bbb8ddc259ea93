"""This module gathers what a scenario knows of its game: the sides, chat, events and faults."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side, Sides
from tmlrun.games.tmodloader.faults.detectors import RepeatDetector
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.launching.monitor import Monitor
from tmlrun.games.tmodloader.session.chat import ChatHistory
from tmlrun.games.tmodloader.session.event_history import EventHistory
from tmlrun.games.tmodloader.session.validator import TmlValidator
from tmlrun.problems import BugShown, Problem, TmlrunError
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.recorder import Recorder

_AFTER_REPLY_SECONDS = 10
_NEXT_FRAME_SECONDS = 2


class RunningGame:
    """A `RunningGame` is one scenario's view of the game, however that was started."""

    def __init__(self, scenario: Scenario, recorder: Recorder, *, attached: bool = False) -> None:
        self.scenario = scenario
        self.recorder = recorder
        self.uses = Preview(scenario).calls
        self.judge = Judge(scenario.header.allow_log_errors)
        self.monitor = Monitor(recorder, self.judge)
        self.sides = Sides(recorder, self.monitor.require_alive, self._after_reply)
        self.validator = TmlValidator(self.sides, self.uses)
        self.chat = ChatHistory(self.sides)
        self.events = EventHistory(self.sides, self.validator, recorder)
        # The log has only an exception's first time, which is enough for a game's only scenario.
        self.repeats = RepeatDetector(self.judge) if attached or scenario.is_live else None
        used = {use.kind.key for use in self.uses}
        self.reads_events = scenario.open_ended or "events" in used
        self._reads_chat = scenario.open_ended or "chat" in used

    def add_side(self, side: Side) -> None:
        """Adds a side that has answered, and notes what its responder lacks."""
        self.sides.all.append(side)
        self.judge.mods.update(mod["name"] for mod in side.loaded.get("mods", ()))
        for lack in side.loaded.get("degraded", ()):
            self.recorder.note(f"{side.name}: {lack}")

    def record_start(
        self,
        how: str,
        more_facts: Mapping[str, Any],
        *,
        simulated: bool = False,
        stand_in: bool = False,
    ) -> str:
        """Records what has loaded, and returns the sides and the world as a step's summary."""
        first = self.sides.all[0]
        names = [side.name for side in self.sides.all]
        version, world = first.loaded.get("game_version"), first.loaded.get("world", {}).get("name")
        facts = {
            "how": how,
            "sides": names,
            "responder": "tmlrun" if first.loaded else "base",
            "version": version,
            "world": world,
            "mods": first.loaded.get("mods"),
            **more_facts,
        }
        self.recorder.game_answered(
            facts,
            simulated=simulated or first.simulated,
            stand_in=stand_in or str(version).endswith("stand-in"),
        )
        return f"{', '.join(names)} in {world}" if world else ", ".join(names)

    def settle(self, deadline: float) -> None:
        """Waits until all changes have reached every side, and fetches the events so far."""
        # A crash that is known has been judged already, perhaps as a known bug.
        if not self.monitor.has_crash:
            for side in self.sides.all:
                self._settle_side(side, deadline)

    def fetch_history(self, side: Side, deadline: float) -> None:
        """Fetches the side's unread events and chat, which would be lost with its process."""
        self._settle_side(side, deadline)
        if self.needs_chat_of(side):
            self.chat.collect(side, deadline)

    def needs_chat_of(self, side: Side) -> bool:
        """Says whether the scenario may read chat, and this side has it."""
        return self._reads_chat and side.role != "server" and side.supports("chat")

    def take_faults(self, excuse_other_mods: Callable[[], None] = lambda: None) -> list[Problem]:
        """Returns the crashes, exceptions and logged errors since it was last called."""
        is_live = self.scenario.is_live
        self.monitor.read_logs()
        # The reply to a `trigger` doesn't tell whether an exception has been thrown again.
        may_have_repeats = is_live and any(side.connection.is_stale for side in self.sides.all)
        if self.judge.has_faults or may_have_repeats:
            try:
                self._await_next_frame()
            except BugShown as crashed:
                return crashed.problems
            self.monitor.read_logs()
            excuse_other_mods()
        problems = self.judge.take_problems()
        # In the shell or under an agent, each step answers for all that it makes go wrong.
        if is_live:
            for process in self.monitor.processes:
                self.judge.forget_reported(process.name)
        return problems

    def _settle_side(self, side: Side, deadline: float) -> None:
        if side.supports("events"):
            self.events.collect(side, deadline)
        else:
            self.sides.clock(side, deadline)

    def _await_next_frame(self) -> None:
        # The game logs an exception first, and its place and consequences a moment later.
        deadline = time.monotonic() + _NEXT_FRAME_SECONDS
        for side in self.sides.all:
            if side.supports("tick") and not side.silent:
                self.monitor.require_alive()
                try:
                    now = side.connection.call("tick", {}, deadline)["now"]
                    if self.repeats:
                        self.repeats.collect(side, now["exceptions"], deadline)
                except BugShown:
                    raise
                except (TmlrunError, OSError):
                    continue

    def _after_reply(self, side: Side, verb: str) -> None:
        """Records a reply's caveats, and fetches the exceptions and events that it counts."""
        deadline, now = time.monotonic() + _AFTER_REPLY_SECONDS, side.connection.now
        for caveat in now.get("caveats", ()):
            self.recorder.caveat(caveat)
        if self.repeats:
            self.repeats.collect(side, now["exceptions"], deadline)
        if self.reads_events and verb != "events":
            self.events.collect_if_half_full(side, deadline)
