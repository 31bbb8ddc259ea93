"""What a run tells about itself. Every report is drawn from these events, and from nothing else."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tmlrun.problems import Problem

FORMAT = 1

StepStatus = Literal["passed", "failed", "error", "skipped", "xfailed"]
Status = Literal["passed", "failed", "error", "skipped", "xfailed", "flaky"]


@dataclass(frozen=True, slots=True)
class RunStarted:
    version: str
    started: str
    scenarios: int
    shard: tuple[int, int] | None = None
    """Which of how many, from 1."""
    format: int = FORMAT
    planned: tuple[tuple[str, str], ...] = ()
    """The file and name of each scenario, so that those which the run never reaches are known."""


@dataclass(frozen=True, slots=True)
class ScenarioStarted:
    name: str
    file: str
    folder: str
    """Its folder of results, directly under the run's."""
    game: str
    simulated: bool
    """The simulator or the stand-in takes the game's place."""
    started: str
    description: str | None = None
    tags: tuple[str, ...] = ()
    vars: Mapping[str, Any] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Of the vars that are numbers typed like `1.10` or `0123`."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of the recipe and of each fragment, by path."""
    attempt: int = 1
    """Earlier attempts are kept whole in `attempts/<number>` of the folder."""
    reused_after: str | None = None
    """The scenario that ran in the same game just before; None in a fresh game."""
    format: int = FORMAT
    stand_in: bool = False


@dataclass(frozen=True, slots=True)
class GameAnswered:
    """What really loaded, as far as the game tells."""

    simulated: bool
    facts: Mapping[str, Any]
    stand_in: bool = False


@dataclass(frozen=True, slots=True)
class StepStarted:
    step: int
    """Steps are numbered from 1 in the order in which they start."""
    kind: str
    label: str
    file: str
    line: int
    depth: int
    passes: tuple[int, ...]
    """For each loop or include around it, which pass this is, from 0."""
    holds_steps: bool
    in_finally: bool
    at_ms: float


@dataclass(frozen=True, slots=True)
class StepFinished:
    step: int
    status: StepStatus
    duration_ms: float
    summary: str = ""
    result: Any = None
    unsynchronised: bool = False
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class Exchange:
    """One request to the game, with its reply."""

    step: int | None
    at_ms: float
    details: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class FileKept:
    step: int | None
    role: Literal["capture", "log"]
    path: str
    """Relative to the scenario's folder."""


@dataclass(frozen=True, slots=True)
class Observed:
    """Something that the game told, which a report can show beside the steps."""

    step: int | None
    at_ms: float
    what: Literal["state", "events"]
    side: str
    value: Any
    """A mapping such as a diag, or a list of the game's events."""


@dataclass(frozen=True, slots=True)
class Compared:
    """A picture held against its baseline. The pictures' paths start at the scenario's folder."""

    step: int | None
    baseline: str
    """Where the baseline is, or would be, as messages spell paths."""
    actual: str
    expected: str | None
    difference: str | None
    differing: float | None
    """The share of pixels; None if the two couldn't be compared."""
    tolerance: float
    matched: bool


@dataclass(frozen=True, slots=True)
class Progress:
    """What a long wait is waiting for."""

    text: str


@dataclass(frozen=True, slots=True)
class Note:
    step: int | None
    text: str


@dataclass(frozen=True, slots=True)
class ScenarioFinished:
    status: Status
    exit_code: int
    duration_ms: float
    checks: int
    """How many checks ran."""
    reason: str = ""
    """Why it was skipped, which known bug showed, or that it is order-dependent."""
    problems: tuple[Problem, ...] = ()
    will_retry: bool = False
    caveats: tuple[str, ...] = ()
    """What makes its result say less than it seems to. Every summary shows them."""
    would_recur: bool = False
    """Its failure is of a kind that no other game, and no other order, would change."""


@dataclass(frozen=True, slots=True)
class RunFinished:
    exit_code: int
    duration_ms: float
    not_run: int
    required: int = 0
    """The run fails if fewer scenarios than this ran."""


Event = (
    RunStarted
    | ScenarioStarted
    | GameAnswered
    | StepStarted
    | StepFinished
    | Exchange
    | FileKept
    | Observed
    | Compared
    | Progress
    | Note
    | ScenarioFinished
    | RunFinished
)
Listener = Callable[[Event], None]
