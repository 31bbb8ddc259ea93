"""This module makes baselines from the pictures of a run, which may be a stranger's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tmlrun import events
from tmlrun.pictures.baselines import Picture, UnreadablePicture, format_percent, why_not_a_baseline
from tmlrun.problems import Problem, SetupError, UsageError
from tmlrun.user_files import replacing_file


@dataclass(frozen=True)
class StoredComparison:
    """A `StoredComparison` is a stored run's comparison of a picture with its baseline."""

    scenario: events.ScenarioStarted
    folder: Path
    event: events.Compared
    simulated: bool
    shows_known_bug: bool

    @property
    def source(self) -> str:
        """Returns the path of the actual picture, from the run's folder."""
        return f"{self.folder.name}/{self.event.actual}"

    @property
    def why(self) -> str:
        """Describes what approving does to the baseline: "new", "replaced", or how much changes."""
        if self.event.differing is not None:
            return f"{format_percent(round(self.event.differing, 6))} of its pixels changed"
        return "replaced" if self.event.expected else "new"

    def is_picked_by(self, words: Sequence[str]) -> bool:
        """Tells whether a word of `-k`, if there are any, is in its scenario, baseline or path."""
        names = f"{self.scenario.name}\n{self.event.baseline}\n{self.source}".casefold()
        return not words or any(word.casefold() in names for word in words)

    def read_picture(self, name: str) -> Picture:
        """Reads a picture from the scenario's folder, and refuses one outside it."""
        path = _resolve_stored_path(self.folder, name)
        try:
            if not path.is_relative_to(self.folder.resolve()):
                raise UnreadablePicture("leads out of the run's folder")
            return Picture.read(path)
        except UnreadablePicture as why:
            raise UsageError(f"{name} of {self.folder} {why}", "run the recipe again") from None


@dataclass(frozen=True)
class Approval:
    """An `Approval` is the plan to make one of a run's pictures a baseline."""

    baseline: Path
    comparison: StoredComparison
    png: bytes | None
    """None if the baseline is this picture already."""

    def write(self) -> None:
        """Writes the baseline, whole or not at all."""
        if self.png is None:
            return
        try:
            self.baseline.parent.mkdir(parents=True, exist_ok=True)
            with replacing_file(self.baseline) as temporary:
                temporary.write_bytes(self.png)
        except OSError as error:
            message = f"{self.comparison.event.baseline} can't be written: {error.strerror}"
            raise SetupError(message, "check the disk and its permissions") from error


def comparisons_in(folder: Path, stream: Iterable[events.Event]) -> Iterator[StoredComparison]:
    """Yields each comparison with a baseline that the events of one attempt record."""
    attempt = events.AttemptEvents(stream)
    steps = attempt.of_type(events.StepFinished)
    known_bugs = {each.step for each in steps if each.status == "xfailed"}
    for event in attempt.of_type(events.Compared):
        shows_bug = event.step in known_bugs
        yield StoredComparison(attempt.started, folder, event, attempt.simulated, shows_bug)


def plan_approvals(
    comparisons: Sequence[StoredComparison], projects: dict[str, Path], *, force: bool
) -> list[Approval]:
    """Plans a new baseline for each mismatch, or raises UsageError with every objection.

    `projects` gives the project's folder for each recipe file.
    """
    by_baseline: dict[Path, list[StoredComparison]] = {}
    for comparison in comparisons:
        baseline = _resolve_stored_path(Path(), comparison.event.baseline)
        by_baseline.setdefault(baseline, []).append(comparison)
    approvals: list[Approval] = []
    problems: list[Problem] = []
    for baseline, group in by_baseline.items():
        if all(each.event.matched for each in group):
            continue
        try:
            for each in group:
                project = projects[each.scenario.file]
                simulated = each.simulated or each.read_picture(each.event.actual).simulated
                if objection := why_not_a_baseline(baseline, project, simulated=simulated):
                    raise UsageError(f"the baseline {each.event.baseline} {objection}")
            approvals.append(_plan_approval(baseline, group, force=force))
        except UsageError as error:
            problems += error.problems
    if problems:
        raise UsageError.of(problems)
    return approvals


def _plan_approval(baseline: Path, group: list[StoredComparison], *, force: bool) -> Approval:
    """Plans one baseline. Refuses if its pictures disagree, or it changed since the run."""
    first = next(each for each in group if not each.event.matched)
    picture, name = first.read_picture(first.event.actual), first.event.baseline
    if not all(picture.has_same_pixels(each.read_picture(each.event.actual)) for each in group):
        raise UsageError(
            f"the run has different pictures for the baseline {name}",
            "pick one with -k, or give each shot a baseline of its own",
            details=[
                f"{each.source} (it matched)" if each.event.matched else each.source
                for each in group[:20]
            ],
        )
    approval = Approval(baseline, first, picture.png)
    if not baseline.exists():
        return approval
    try:
        present = Picture.read(baseline)
    except UnreadablePicture as why:
        if force:
            return approval
        raise UsageError(f"the baseline {name} {why}", "add --force to replace it") from None
    if present.has_same_pixels(picture):
        return Approval(baseline, first, None)
    expected = first.event.expected
    if force or (expected and present.has_same_pixels(first.read_picture(expected))):
        return approval
    raise UsageError(
        f"{name} is not the picture that the run compared with",
        "it has changed since: run again, or add --force to replace it",
    )


def _resolve_stored_path(folder: Path, name: str) -> Path:
    """Resolves a path that a run recorded, or raises UsageError if no file can have it."""
    try:
        path = (folder / name).resolve()
        path.exists()  # raises for a name that is too long
    except (OSError, ValueError, RuntimeError):
        raise UsageError(f"the run is damaged: {name[:80]!r} can't be a file's name") from None
    return path
