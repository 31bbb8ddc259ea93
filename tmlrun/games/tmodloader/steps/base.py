"""What tModLoader's steps have in common."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

from tmlrun.problems import StepFailed
from tmlrun.recipe.step import Need, Step
from tmlrun.runner.context import Context

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.session import TmlSession

Owner = Literal["server", "client"]
TmlContext: TypeAlias = "Context[TmlSession]"

IN_GAME = frozenset({Need.GAME})
ON_A_CLIENT = frozenset({Need.GAME, Need.CLIENT})


class Verb(Step):
    """A step that is one of the protocol's verbs, under the same name."""

    always_needs = IN_GAME
    owner: ClassVar[Owner]
    """The side that it goes to unless `side` says otherwise."""

    def change(self, context: TmlContext, *, echoes: bool = False, **fields: Any) -> dict[str, Any]:
        sides = context.session.sides
        side = sides.pick(context.side, self.owner)
        return sides.change(side, self.key, fields, context.deadline, echoes=echoes)


def require_all(done: int, asked: int, what: str, advice: str) -> None:
    """The game says OK to work that it did only in part."""
    if done != asked:
        raise StepFailed(f"the game {what} only {done} of {asked}", advice)
