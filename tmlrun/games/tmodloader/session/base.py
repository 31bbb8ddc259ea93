"""A session joins a running game to what starts and stops it, for the runner and the steps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import is_annotation
from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.games.tmodloader.session.running_game import RunningGame
from tmlrun.games.tmodloader.values.launch_options import ExistingSave, LaunchOptions, NewCharacter
from tmlrun.problems import Problem, RecipeError
from tmlrun.recipe.header import ModRequirement
from tmlrun.recipe.step import Read
from tmlrun.runner.game import KeptGame, Session


class GameControl(ABC):
    """A `GameControl` starts and stops the game. A method that returns text gives its summary."""

    @abstractmethod
    def open(self) -> None:
        """Prepares what the scenario needs before its first step."""

    @abstractmethod
    def close(self) -> list[Problem]:
        """Stops the game and cleans up, and returns the last faults."""

    @abstractmethod
    def take_faults(self) -> list[Problem]:
        """Returns the crashes, exceptions and logged errors since it was last called."""

    @abstractmethod
    def confirm_tested(self) -> None:
        """Raises if a pass would prove nothing, as when the mod under test never loaded."""

    @abstractmethod
    def launch(self, options: LaunchOptions, file: Path, deadline: float) -> str:
        """Starts the game. Saves are looked for beside the recipe's `file`."""

    @abstractmethod
    def join(self, player: ExistingSave | NewCharacter, file: Path, deadline: float) -> None:
        """Starts a further client with this character."""

    @abstractmethod
    def leave(self, player: str, deadline: float) -> None:
        """Stops this player's client."""

    @abstractmethod
    def stop(self, deadline: float, *, save: bool) -> str:
        """Stops every side."""

    @abstractmethod
    def start_again(self, mods: Sequence[ModRequirement] | None, deadline: float) -> str:
        """Starts a stopped game as it was last launched, or with these mods."""

    @abstractmethod
    def snapshot(self, label: str) -> str:
        """Copies the stopped game's saves."""

    @abstractmethod
    def restore(self, label: str | None) -> str:
        """Puts the saves back as at that snapshot, or at the latest."""

    @abstractmethod
    def is_running(self) -> bool: ...

    def pids(self) -> list[int]:
        """Returns the ids of the live processes that it has started."""
        return []

    def release(self) -> KeptGame | None:
        """Gives up the game without stopping it, if the next scenario can use it."""
        return None


class TmlSession(Session):
    def __init__(self, game: RunningGame, control: GameControl) -> None:
        self.control = control
        self.recorder = game.recorder
        self.monitor = game.monitor
        self.sides = game.sides
        self.validator = game.validator
        self.chat = game.chat
        self.events = game.events
        self._game = game
        self._last_diag: dict[Side, str] = {}

    def open(self) -> None:
        self.control.open()

    def close(self) -> list[Problem]:
        return self.control.close()

    def trouble(self) -> list[Problem]:
        return self.control.take_faults()

    def confirm_tested(self) -> None:
        self.control.confirm_tested()

    def release(self) -> KeptGame | None:
        return self.control.release()

    def pids(self) -> list[int]:
        return self.control.pids()

    def is_running(self) -> bool:
        return self.control.is_running()

    def side_of(self, read: Read, side: str | None) -> str:
        # A read without an owner, such as `log`, covers all sides unless one is named.
        owner = getattr(read, "owner", None)
        return self.sides.pick(side, owner or "server").name if side or owner else ""

    def clock(self, side: str | None, deadline: float, until: int | None = None) -> int:
        return self.sides.clock(self.sides.pick(side, "server"), deadline, until)

    def settle(self, deadline: float) -> None:
        self._game.settle(deadline)

    def gather_evidence(self, deadline: float) -> None:
        self.monitor.read_logs()
        if self.monitor.has_crash:
            return
        for side in [side for side in self.sides.all if not side.silent]:
            if side.supports("diag"):
                self.diag(side, deadline)
            if side.supports("events"):
                self.events.collect(side, deadline)
            if side.role != "server" and side.supports("shot"):
                path = self.recorder.new_file_path("capture", f"failure {side.name}", ".png")
                self.sides.picture(side, "full", path, deadline)
                self.recorder.attach_file("capture", path)

    def diag(self, side: Side, deadline: float) -> dict[str, Any]:
        """Returns the side's parsed diag report, and records it if it has changed."""
        text = self.sides.diag(side, deadline)
        report = parse_diag(text)
        if self._last_diag.get(side) != text:
            self._last_diag[side] = text
            self.recorder.observed("state", side.name, report)
        return report

    def log_records(self, side_name: str | None, text: str, deadline: float) -> Iterator[str]:
        """Returns the records that contain `text`, from one side's log or from all."""
        for side in self.sides.all:
            self.sides.catch_up(side, deadline)
        self.monitor.read_logs()
        wanted = side_name and self.sides.pick(side_name, "server").name
        logs = [one.log for one in self.monitor.processes if one.log and wanted in (None, one.name)]
        if not logs:
            raise RecipeError(
                "there is no log to read",
                "`launch` the game first; under --attach, set TMODLOADER_DIR to its install",
            )
        records = (record for log in logs for record in log.all_records())
        return (each.text for each in records if text in each.text and not is_annotation(each))
