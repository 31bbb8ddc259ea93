"""This module sets the pace of a scenario's game: real time, several times that, or lock-step."""

from dataclasses import dataclass

from tmlrun.games.tmodloader.connection.sides import Sides
from tmlrun.games.tmodloader.values.speed import MAX, Speed

LAUNCH_TICKS = 3
"""A held server is launched with this many ticks, which is what a bot takes to join."""


@dataclass
class Pace:
    """A `Pace` knows the speed that the recipe has asked for, and ends the held start."""

    sides: Sides
    speed: Speed = 1
    _is_held: bool = False
    """It is true from a held start until the first step after it."""

    @property
    def is_lock_step(self) -> bool:
        """Says whether the world stands still until a request needs it to update."""
        return any(side.connection.is_lock_step for side in self.sides.all)

    def set(self, speed: Speed, deadline: float, side: str | None = None) -> None:
        """Changes the speed now. That is no change to the world, so no update follows from it."""
        self.sides.set_speed(self.sides.pick(side, "server"), speed, deadline)
        self.speed, self._is_held = speed, False

    def start(self, speed: Speed, deadline: float) -> None:
        """Sets the speed of a game that has just started. A held one takes it at the next step."""
        if not self.is_lock_step and speed != 1:
            self.set(speed, deadline)
        self.speed, self._is_held = speed, self.is_lock_step and speed != MAX

    def run_launch_ticks(self, deadline: float) -> None:
        """Runs the first updates of a held server with no bot, whose faults are the launch's."""
        if self.is_lock_step:
            [server] = self.sides.all
            until = self.sides.clock(server, deadline) + LAUNCH_TICKS
            while self.sides.clock(server, deadline, until) < until:
                pass

    def hold(self, deadline: float) -> None:
        """Holds a running game as if it had just started, if it is one that starts held."""
        [server, *clients] = self.sides.all
        if server.role == "server" and not clients and "lockstep" in server.loaded["now"]:
            self.set(MAX, deadline)

    def note_reset(self) -> None:
        """Notes that the game was reset, which ends any speed but lock-step."""
        if self.speed != MAX:
            self.speed = 1

    def end_held_start(self, deadline: float) -> None:
        if self._is_held and self.sides.all:
            self.set(self.speed, deadline)
