"""This module decides when the next scenario's game may start while one scenario still runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from tmlrun.processes.capacity import has_room_for, usable_cores

_GAMES_PER_WORKER = 2


class EarlyGame(ABC):
    """An `EarlyGame` was started before its scenario, and waits with its world standing still."""

    @abstractmethod
    def end(self) -> None:
        """Kills the game and removes its files, when no scenario will use it."""


@dataclass
class Overlap:
    """An `Overlap` holds the one early game of a process, and what the starts so far have cost."""

    workers: int = 1
    """This many processes run scenarios, and may all start a game at the same moment."""
    start_game: Callable[[], EarlyGame | None] | None = None
    """It starts the next scenario's game, unless that or the running scenario can't overlap."""
    end_kept_game: Callable[[], None] | None = None
    """It ends the game that a sweep keeps running while another confirms a finding."""
    game: EarlyGame | None = None
    start_seconds: float = 0
    """The last start that had no other beside it took this long."""
    inputs_for_any_seed: object = None
    """A start from these inputs drew no random number, so another from them suits any seed."""
    has_had_spare: bool = False
    """Whether a sweep has started a game that only a finding would need."""
    _game_bytes: int = 0
    _is_off: bool = False

    def note_memory(self, pids: list[int]) -> None:
        """Notes how much memory the processes of a game that has just started have taken."""
        import psutil

        try:
            used = sum(psutil.Process(pid).memory_info().rss for pid in pids)
        except (psutil.Error, OSError):
            return
        self._game_bytes = max(self._game_bytes, used)

    def start_next(self) -> None:
        """Starts the next scenario's game, unless it has been started or memory is short."""
        if self.game or self._is_off or not (self.start_game and self._game_bytes):
            return
        # The running scenario's own game may still be loading, and not have its memory yet.
        if has_room_for((self.workers + 1) * self._game_bytes):
            self.game = self.start_game()

    def allows_spare(self) -> bool:
        """Tells whether a sweep may start a game that it may never need."""
        # A sweep keeps two cores busy by itself, so without a third each start slows it.
        return not self.has_had_spare or usable_cores() > _GAMES_PER_WORKER * self.workers

    def take(self) -> EarlyGame | None:
        """Returns the early game, which the caller must then use or end."""
        game, self.game = self.game, None
        return game

    def discard(self) -> None:
        if game := self.take():
            game.end()

    def turn_off(self) -> None:
        """Ends the other games and starts no more, since two games disturb each other."""
        self._is_off = True
        self.discard()
        if self.end_kept_game:
            self.end_kept_game()


def choose_overlap(wanted: bool | None, workers: int) -> Overlap | None:
    """Returns an `Overlap` if it is wanted, or by default if every game can have a core."""
    if wanted is None:
        wanted = usable_cores() >= _GAMES_PER_WORKER * workers
    return Overlap(workers) if wanted else None
