"""How reports label a run that something other than the game answered."""

from dataclasses import dataclass

from tmlrun.events import GameAnswered, ScenarioStarted


@dataclass(frozen=True)
class Substitute:
    label: str
    name: str

    @property
    def notice(self) -> str:
        return f"this ran on tmlrun's {self.name}, not the game"


SIMULATOR = Substitute("simulated", "simulator")
STAND_IN = Substitute("stand-in", "stand-in")


def substitute_in(event: ScenarioStarted | GameAnswered) -> Substitute | None:
    if event.stand_in:
        return STAND_IN
    return SIMULATOR if event.simulated else None
