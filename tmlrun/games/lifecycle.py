"""This module holds the snapshot steps and order checks of games that tmlrun starts and stops."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from tmlrun.problems import Problem, UsageError, suggest
from tmlrun.recipe.fields import TEXT, FieldType, parse_text
from tmlrun.recipe.nodes import Invalid, Node
from tmlrun.recipe.step import Need, PlannedCall, Step
from tmlrun.saves.snapshots import check_label

STARTING_SECONDS = 300


def _parse_label(node: Node) -> str:
    try:
        check_label(label := parse_text(node))
    except UsageError as error:
        raise Invalid(str(error), error.problems[0].advice, node.span) from None
    return label


Label = Annotated[str, FieldType(_parse_label, "a label", TEXT.schema)]


class LifecycleStep(Step):
    """A `LifecycleStep` starts or stops the game or handles its saves, so it has a long timeout."""

    options = frozenset()

    def default_timeout(self) -> float:
        return STARTING_SECONDS


class SnapshotStep(LifecycleStep):
    short = ("label",)
    example = "snapshot: before"

    label: Label = Field("start", description="A name to restore it by.")


class RestoreStep(LifecycleStep):
    short = ("label",)
    example = "restore: before"

    label: Label | None = Field(None, description="Which snapshot; by default the latest.")


class OrderCheck:
    """An `OrderCheck` walks a scenario's steps, and finds those that can't run where they stand.

    It knows `launch`, `stop`, `restart`, `snapshot` and `restore` by their keys. In its state, None
    stands for what only the run can tell.
    """

    def __init__(self, uses: Sequence[PlannedCall]) -> None:
        self._uses = uses
        # A recipe without `launch` is for --attach, where the game runs from the start.
        self.launched = not any(use.kind.key == "launch" for use in uses)
        self.running: bool | None = None if self.launched else False
        self.labels: list[str | None] = []

    def problems(self) -> Iterator[Problem]:
        """Yields a problem for each step that is out of order."""
        in_finally = False
        for use in self._uses:
            if use.in_finally and not in_finally:
                in_finally = True
                # `finally` may start after any step.
                self.forget_state()
            if problem := self.find_mistake(use):
                yield Problem(*problem, use.span, included_from=use.included_from)
                # One `launch` that is missing would be missed by every step after it.
                self.running = self.running or None
            self.update_state(use)

    def forget_state(self) -> None:
        """Marks it as unknown whether the game runs."""
        self.running = None

    def find_mistake(self, use: PlannedCall) -> tuple[str, str] | None:
        """Returns a message and advice if the step can't run in the present state."""
        key = use.kind.key
        if key == "restore" and not self.labels:
            return "there is no snapshot to restore", "add `snapshot` before `launch`"
        label = use.instance.label if isinstance(use.instance, RestoreStep) else None
        if label and label not in self.labels and None not in self.labels:
            return f'there is no snapshot "{label}"', suggest(label, filter(None, self.labels))
        if key == "restore" or not use.certain:
            return None
        if key in ("launch", "snapshot") and self.running:
            return f"`{key}` can't run while the game does", "`stop` the game first"
        needs_game = Need.GAME in use.needs() or (key == "restart" and not self.launched)
        if needs_game and self.running is False:
            return f"`{key}` needs a running game, and there is none here", "`launch` it first"
        return None

    def update_state(self, use: PlannedCall) -> None:
        """Notes whether the step starts or stops the game, or takes a snapshot."""
        key = use.kind.key
        if key == "snapshot":
            label = use.instance.label if isinstance(use.instance, SnapshotStep) else None
            self.labels.append(label)
        elif key in ("launch", "restart", "stop", "restore"):
            running = key in ("launch", "restart")
            self.running = running if use.certain or self.running == running else None
        self.launched |= key == "launch"
