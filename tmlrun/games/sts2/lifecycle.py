"""Steps that start and stop the game, and look after its saves."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from tmlrun.games.lifecycle import Lifecycle, Order, RestoreStep, SnapshotStep
from tmlrun.games.sts2.acting import Sts2Context, act, await_player, await_screen
from tmlrun.games.sts2.prepared import prepared_save
from tmlrun.games.sts2.screen import Screen
from tmlrun.problems import Problem, SetupError, StepFailed
from tmlrun.recipe.fields import Flag, Text
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.step import Use

# The menu shows its button for a saved run before the button works.
_MENU_SECONDS = 2


class Restart(Lifecycle):
    """Stop the game, and launch it again from what it has saved by itself."""

    key = "restart"
    example = "restart"

    continue_: Flag = Field(
        True, alias="continue", description="With false, it stays at the main menu."
    )

    def run(self, context: Sts2Context) -> None:
        context.session.stop(context.deadline)
        self._start(context)

    def _start(self, context: Sts2Context) -> None:
        session = context.session
        try:
            session.start(context.deadline)
            screen = await_screen(context, lambda now: self._has_loaded(context, now), "the game")
            if self.continue_ and screen.kind == "menu":
                if not screen.state.get("menu", {}).get("can_continue"):
                    raise SetupError(
                        "there is no saved run to continue, and the bridge can't start one",
                        "start one by hand, name a prepared `save`, or add `continue: false`",
                    )
                act(context, screen, "continue_game", {})
            if self.continue_:
                screen = await_player(context)
        except StepFailed as error:
            raise SetupError.of(error.problems) from None
        session.bridge.is_set_up = True
        context.summary = str(screen)

    def _has_loaded(self, context: Sts2Context, screen: Screen) -> bool:
        if not screen.is_stable or screen.kind != "menu" or not self.continue_:
            return screen.is_stable
        can_continue = screen.state.get("menu", {}).get("can_continue")
        return bool(can_continue) or context.session.unchanged_for > _MENU_SECONDS


class Launch(Restart):
    """Start the game, continue the saved run, and wait until the player can act.

    The mod is built and deployed first if it has changed. Under `--attach` nothing is built or
    started, and a game that is at the menu continues its run.
    """

    key = "launch"
    short = ("save",)
    example = "launch"

    save: Text | None = Field(
        None, description="A folder beside the recipe, which takes the save folder's place."
    )

    def run(self, context: Sts2Context) -> None:
        if self.save:
            context.session.place(prepared_save(context.file, self.save, context.scenario.project))
        self._start(context)


class Stop(Lifecycle):
    """Stop the game."""

    key = "stop"
    example = "stop"

    def run(self, context: Sts2Context) -> None:
        context.session.stop(context.deadline)


class Snapshot(SnapshotStep):
    """Copy the save folder, while the game is stopped.

    With or without one, the folder is put back as it was when the scenario ends.
    """

    key = "snapshot"

    def run(self, context: Sts2Context) -> None:
        context.session.snapshot(self.label)


class Restore(RestoreStep):
    """Stop the game, and put the save folder back as at a snapshot."""

    key = "restore"

    def run(self, context: Sts2Context) -> None:
        context.session.stop(context.deadline)
        context.session.restore(self.label)


def review(uses: Sequence[Use]) -> Iterator[Problem]:
    yield from Order(uses).problems()
    for use in uses:
        if isinstance(use.word, Launch) and use.word.save:
            try:
                prepared_save(use.file, use.word.save, use.project)
            except Invalid as error:
                [problem] = error.problems
                yield Problem(problem.message, problem.advice, use.span, (), use.included_from)
