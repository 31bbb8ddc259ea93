"""A scenario's hold on tModLoader, whether tmlrun launched it or attached to it."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side, Sides
from tmlrun.games.tmodloader.faults.judge import Judge, is_annotation
from tmlrun.games.tmodloader.faults.repeats import Repeats
from tmlrun.games.tmodloader.language.reads.entities import TmlRead
from tmlrun.games.tmodloader.language.steps.lifecycle import Launch
from tmlrun.games.tmodloader.launching.watched import Watched
from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.games.tmodloader.session.chat import ChatHistory
from tmlrun.games.tmodloader.session.event_history import EventHistory
from tmlrun.games.tmodloader.session.names import Names
from tmlrun.games.tmodloader.values.save_choices import NewCharacter, Saved
from tmlrun.problems import BugShown, Problem, RecipeError, TmlrunError
from tmlrun.recipe.header import ModRequirement
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Read
from tmlrun.runner.game import Session
from tmlrun.runner.recorder import Recorder

_ASIDE_SECONDS = 10
_NEXT_FRAME_SECONDS = 2


class TmlSession(Session):
    def __init__(self, scenario: Scenario, recorder: Recorder) -> None:
        self.scenario = scenario
        self.recorder = recorder
        self.uses = Preview(scenario).uses
        self.used_words = {use.kind.key for use in self.uses}
        self.used_words.update(scenario.language.reads if scenario.open_ended else ())
        self.sides = Sides(recorder)
        self.sides.before_request = self.require_alive
        self.sides.after_reply = self._after_reply
        self.names = Names(self.sides, self.uses)
        self.chat = ChatHistory(self.sides)
        self.events = EventHistory(self.sides, self.names, recorder)
        self.faults = Judge(scenario.header.allow_log_errors)
        self.repeats = Repeats(self.faults) if scenario.is_live else None
        """Without it only the log is read, which has each fault's first time."""
        self.watched: list[Watched] = []
        """Every process of the scenario so far, with its log."""
        self._last_diag: dict[Side, str] = {}

    @abstractmethod
    def launch(self, launch: Launch, file: Path, deadline: float) -> str:
        """This and the other steps' work return a summary for the step's line."""

    @abstractmethod
    def join(self, player: Saved | NewCharacter, file: Path, deadline: float) -> None: ...

    @abstractmethod
    def leave(self, player: str, deadline: float) -> None: ...

    @abstractmethod
    def stop(self, deadline: float, *, save: bool) -> str: ...

    @abstractmethod
    def start_again(self, mods: Sequence[ModRequirement] | None, deadline: float) -> str: ...

    @abstractmethod
    def snapshot(self, label: str) -> str: ...

    @abstractmethod
    def restore(self, label: str | None) -> str: ...

    def side_of(self, read: Read, side: str | None) -> str:
        assert isinstance(read, TmlRead)
        if side is None and read.owner is None:
            return ""
        return self.sides.pick(side, read.owner or "server").name

    def clock(self, side: str | None, deadline: float, until: int | None = None) -> int:
        return self.sides.clock(self.sides.pick(side, "server"), deadline, until)

    def settle(self, deadline: float) -> None:
        # A crash that is known has been judged already, perhaps as a known bug.
        if any(process.crash for process in self.watched):
            return
        for side in self.sides.all:
            self._hear_out(side, deadline)

    def gather_evidence(self, deadline: float) -> None:
        self.look()
        if any(process.crash for process in self.watched):
            return
        for side in [side for side in self.sides.all if not side.silent]:
            if "diag" in side.responder.verbs:
                self.diag(side, deadline)
            if side.responder.ours:
                self.events.collect(side, deadline)
            if side.role != "server" and "shot" in side.responder.verbs:
                path = self.recorder.new_file("capture", f"failure {side.name}", ".png")
                self.sides.picture(side, "full", path, deadline)
                self.recorder.keep("capture", path)

    def diag(self, side: Side, deadline: float) -> dict[str, Any]:
        text = self.sides.diag(side, deadline)
        report = parse_diag(text)
        if self._last_diag.get(side) != text:
            self._last_diag[side] = text
            self.recorder.observed("state", side.name, report)
        return report

    def trouble(self) -> list[Problem]:
        self.look()
        # The reply to a `trigger` doesn't tell whether an exception has been thrown again.
        may_have_repeats = self.scenario.is_live and any(side.behind for side in self.sides.all)
        if self.faults.has_faults or may_have_repeats:
            try:
                self._await_next_frame()
            except BugShown as crashed:
                return crashed.problems
            self.look()
            self.excuse_other_mods()
        problems = self.faults.take()
        # In the shell or under an agent, each step answers for all that it makes go wrong.
        if self.scenario.is_live:
            for process in self.watched:
                self.faults.forget(process.name)
        return problems

    def excuse_other_mods(self, *, also_the_game: bool = False) -> None:
        """Drops the unreported faults that also happen without the tested mods, if it can tell."""

    def _await_next_frame(self) -> None:
        """The game logs an exception first, and its place and consequences a moment later."""
        deadline = time.monotonic() + _NEXT_FRAME_SECONDS
        for side in self.sides.all:
            if side.responder.ours and not side.silent:
                self.require_alive()
                try:
                    now = side.responder.call("tick", {}, deadline)["now"]
                    if self.repeats:
                        self.repeats.collect(side, now["exceptions"], deadline)
                except BugShown:
                    raise
                except (TmlrunError, OSError):
                    continue

    def look(self) -> None:
        for process in self.watched:
            process.report_to(self.faults)

    def require_alive(self) -> None:
        """Called before each request and while it waits, so that a dead game fails at once."""
        self.recorder.checkpoint()
        self.look()
        for process in self.watched:
            if process.crash:
                raise BugShown.of(self.faults.take() or [process.crash])

    def welcome(self, side: Side) -> None:
        """Takes note of a side that has answered."""
        self.sides.all.append(side)
        self.faults.mods.update(mod["name"] for mod in side.loaded.get("mods", ()))
        for lack in side.loaded.get("degraded", ()):
            self.recorder.note(f"{side.name}: {lack}")

    def launch_facts(self) -> dict[str, Any]:
        """What a repro would need to know, beyond what the game tells."""
        return {}

    def announce(self, how: str, *, simulated: bool, stand_in: bool = False) -> str:
        """Puts what loaded on record, and returns it in a few words."""
        loaded = self.sides.all[0].loaded
        facts = {
            "how": how,
            "sides": [side.name for side in self.sides.all],
            "responder": "tmlrun" if loaded else "base",
            "version": loaded.get("game_version"),
            "world": loaded.get("world", {}).get("name"),
            "mods": loaded.get("mods"),
        }
        facts |= self.launch_facts()
        self.recorder.game_answered(
            facts,
            simulated=simulated or bool(loaded.get("simulated")),
            stand_in=stand_in or str(facts["version"]).endswith("stand-in"),
        )
        where = f" in {facts['world']}" if facts["world"] else ""
        return f"{', '.join(facts['sides'])}{where}"

    def last_words(self, side: Side, deadline: float) -> None:
        """Fetches what would be lost with the side's process."""
        self._hear_out(side, deadline)
        if self._wants_chat(side):
            self.chat.collect(side, deadline)

    def _hear_out(self, side: Side, deadline: float) -> None:
        if side.responder.ours:
            self.events.collect(side, deadline)
        else:
            self.sides.clock(side, deadline, None)

    def _wants_chat(self, side: Side) -> bool:
        has_chat = side.role != "server" and "chat" in side.responder.verbs
        return has_chat and "chat" in self.used_words

    def log_records(self, name: str | None, text: str, deadline: float) -> Iterator[str]:
        for side in self.sides.all:
            self.sides.catch_up(side, deadline)
        self.look()
        wanted = name and self.sides.pick(name, "server").name
        logs = [each.log for each in self.watched if each.log and wanted in (None, each.name)]
        if not logs:
            raise RecipeError(
                "there is no log to read",
                "`launch` the game first; under --attach, set TMODLOADER_DIR to its install",
            )
        records = (record for log in logs for record in log.all_records())
        return (each.text for each in records if text in each.text and not is_annotation(each))

    def _after_reply(self, side: Side, verb: str) -> None:
        deadline = time.monotonic() + _ASIDE_SECONDS
        caveats: Any = side.now.get("caveats", ())
        for caveat in caveats:
            self.recorder.caveat(caveat)
        if self.repeats:
            self.repeats.collect(side, side.now["exceptions"], deadline)
        if "events" in self.used_words and verb != "events":
            self.events.keep_up(side, deadline)
