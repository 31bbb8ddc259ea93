"""Makes baselines from a run's pictures. The run may be a stranger's, so it is not trusted."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tmlrun import events
from tmlrun.pictures.baselines import objection_to, percent
from tmlrun.pictures.compare import Picture, Unreadable
from tmlrun.problems import Problem, SetupError, UsageError


@dataclass(frozen=True)
class Comparison:
    scenario: events.ScenarioStarted
    folder: Path
    event: events.Compared
    simulated: bool
    shows_known_bug: bool

    @property
    def source(self) -> str:
        return f"{self.folder.name}/{self.event.actual}"

    @property
    def why(self) -> str:
        if self.event.differing is not None:
            return f"{percent(round(self.event.differing, 6))} of its pixels changed"
        return "replaced" if self.event.expected else "new"

    def is_picked_by(self, words: Sequence[str]) -> bool:
        names = f"{self.scenario.name}\n{self.event.baseline}\n{self.source}".casefold()
        return not words or any(word.casefold() in names for word in words)

    def picture(self, name: str) -> Picture:
        path = _resolved(self.folder, name)
        try:
            if not path.is_relative_to(self.folder.resolve()):
                raise Unreadable("leads out of the run's folder")
            return Picture.read(path)
        except Unreadable as why:
            raise UsageError(f"{name} of {self.folder} {why}", "run the recipe again") from None


@dataclass(frozen=True)
class Approval:
    baseline: Path
    comparison: Comparison
    png: bytes | None
    """None if the baseline is this picture already."""

    def write(self) -> None:
        """A baseline is replaced whole or not at all."""
        if self.png is None:
            return
        aside = self.baseline.with_name(f".{uuid.uuid4().hex}.png")
        try:
            self.baseline.parent.mkdir(parents=True, exist_ok=True)
            try:
                aside.write_bytes(self.png)
                aside.replace(self.baseline)
            finally:
                aside.unlink(missing_ok=True)
        except OSError as error:
            message = f"{self.comparison.event.baseline} can't be written: {error.strerror}"
            raise SetupError(message, "check the disk and its permissions") from error


def comparisons_in(folder: Path, stream: Iterable[events.Event]) -> Iterator[Comparison]:
    started, *later = stream
    assert isinstance(started, events.ScenarioStarted)
    simulated = started.simulated or any(
        event.simulated for event in later if isinstance(event, events.GameAnswered)
    )
    known_bugs = {
        event.step
        for event in later
        if isinstance(event, events.StepFinished) and event.status == "xfailed"
    }
    for event in later:
        if isinstance(event, events.Compared):
            yield Comparison(started, folder, event, simulated, event.step in known_bugs)


def plan_approvals(
    comparisons: Sequence[Comparison], projects: dict[str, Path], *, force: bool
) -> list[Approval]:
    """All or nothing: raises UsageError with every objection. `projects` is by recipe file."""
    by_baseline: dict[Path, list[Comparison]] = {}
    for comparison in comparisons:
        by_baseline.setdefault(_resolved(Path(), comparison.event.baseline), []).append(comparison)
    approvals: list[Approval] = []
    problems: list[Problem] = []
    for baseline, group in by_baseline.items():
        if all(each.event.matched for each in group):
            continue
        try:
            for each in group:
                project = projects[each.scenario.file]
                simulated = each.simulated or each.picture(each.event.actual).simulated
                if objection := objection_to(baseline, project, simulated=simulated):
                    raise UsageError(f"the baseline {each.event.baseline} {objection}")
            approvals.append(_approval(baseline, group, force=force))
        except UsageError as error:
            problems += error.problems
    if problems:
        raise UsageError.of(problems)
    return approvals


def _approval(baseline: Path, group: list[Comparison], *, force: bool) -> Approval:
    first = next(each for each in group if not each.event.matched)
    picture, name = first.picture(first.event.actual), first.event.baseline
    if not all(picture.looks_like(each.picture(each.event.actual)) for each in group):
        raise UsageError(
            f"the run has different pictures for the baseline {name}",
            "pick one with -k, or give each shot a baseline of its own",
            details=[each.source + " (it matched)" * each.event.matched for each in group[:20]],
        )
    if not baseline.exists():
        return Approval(baseline, first, picture.png)
    try:
        present = Picture.read(baseline)
    except Unreadable as why:
        if force:
            return Approval(baseline, first, picture.png)
        raise UsageError(f"the baseline {name} {why}", "add --force to replace it") from None
    if present.looks_like(picture):
        return Approval(baseline, first, None)
    expected = first.event.expected
    if not force and not (expected and present.looks_like(first.picture(expected))):
        raise UsageError(
            f"{name} is not the picture that the run compared with",
            "it has changed since: run again, or add --force to replace it",
        )
    return Approval(baseline, first, picture.png)


def _resolved(folder: Path, name: str) -> Path:
    try:
        path = (folder / name).resolve()
        path.exists()
    except (OSError, ValueError, RuntimeError):
        raise UsageError(f"the run is damaged: {name[:80]!r} can't be a file's name") from None
    return path
