"""Where baselines are kept, and what holding a picture against one gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tmlrun.pictures.compare import Difference, Picture, Rectangle, Unreadable
from tmlrun.problems import BugShown, StepFailed

_SIMULATED = ".sim.png"


def is_simulated(name: str) -> bool:
    return name.lower().endswith(_SIMULATED)


def simulated_twin(baseline: Path) -> Path:
    return baseline.with_name(baseline.stem + _SIMULATED)


def objection_to(baseline: Path, project: Path, *, simulated: bool) -> str | None:
    """Why a resolved path can't be a baseline; it completes "the baseline …"."""
    if not baseline.is_relative_to(project):
        return f"is outside the project, {project}"
    if baseline.suffix.lower() != ".png":
        return "is not a .png file"
    if is_simulated(baseline.name) != simulated:
        owner, taker = ("game", "simulator") if simulated else ("simulator", "game")
        return f"is the {owner}'s, and the picture is the {taker}'s"
    return None


def percent(share: float) -> str:
    return f"{share * 100:.6f}".rstrip("0").rstrip(".") + "%"


@dataclass(frozen=True)
class Verdict:
    failure: StepFailed | None
    """A BugShown only if the two could be compared, so that `xfail` accepts nothing else."""
    expected: Picture | None = None
    difference: Difference | None = None

    @property
    def share(self) -> float | None:
        return self.difference.differing / self.difference.compared if self.difference else None


def judge(
    actual: Picture, baseline: Path, name: str, tolerance: float, mask: Sequence[Rectangle]
) -> Verdict:
    """`name` is what messages call the baseline."""
    approve = "if the picture is right, run `tmlrun approve`"
    if not baseline.exists():
        return Verdict(StepFailed(f"there is no baseline {name} yet", approve))
    try:
        expected = Picture.read(baseline)
    except Unreadable as why:
        advice = "fetch it again (Git LFS?), or replace it with `tmlrun approve --force`"
        return Verdict(StepFailed(f"the baseline {name} {why}", advice))
    if expected.simulated and not is_simulated(baseline.name):
        message = f"the baseline {name} was taken in the simulator, not in the game"
        return Verdict(StepFailed(message, "replace it with `tmlrun approve --force`"))
    if expected.size != actual.size:
        message = f"the picture is {actual.size}, but its baseline {name} is {expected.size}"
        return Verdict(StepFailed(message, f"check the window's size; {approve}"), expected)
    difference = Difference(expected, actual, mask)
    if not difference.compared:
        message = f"the mask covers all of this {actual.size} picture, so nothing is compared"
        return Verdict(StepFailed(message, "make the mask smaller"), expected)
    share = difference.differing / difference.compared
    if share <= tolerance:
        return Verdict(None, expected, difference)
    details = [
        f"differing = {difference.differing:,} of {difference.compared:,} pixels"
        f" ({percent(round(share, 4) or share)})",
        f"tolerance = {percent(tolerance)}",
        f"all within {list(difference.bounds)}",
    ]
    failure = BugShown(f"the picture differs from its baseline {name}", approve, details=details)
    return Verdict(failure, expected, difference)
