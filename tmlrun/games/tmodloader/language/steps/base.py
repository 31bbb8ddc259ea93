"""What tModLoader's steps have in common."""

from collections import Counter
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

from tmlrun.games.tmodloader.values import shapes
from tmlrun.games.tmodloader.values.content import Content
from tmlrun.games.tmodloader.values.places import Place
from tmlrun.problems import StepFailed, either
from tmlrun.recipe.durations import TICKS_PER_SECOND, Length
from tmlrun.recipe.nodes import Invalid, Map
from tmlrun.recipe.step import Need, Step
from tmlrun.runner.context import Context

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.session.base import TmlSession

Owner = Literal["server", "client"]
TmlContext: TypeAlias = "Context[TmlSession]"

IN_GAME = frozenset({Need.GAME})
ON_A_CLIENT = frozenset({Need.GAME, Need.CLIENT})
OURS = IN_GAME | {Need.RESPONDER}
REAL = OURS | {Need.REAL_GAME}


class Verb(Step):
    """A step that is one of the protocol's verbs, under the same name."""

    always_needs = IN_GAME
    owner: ClassVar[Owner]
    """The side that it goes to unless `side` says otherwise."""

    def change(self, context: TmlContext, *, echoes: bool = False, **fields: Any) -> dict[str, Any]:
        sides = context.session.sides
        side = sides.pick(context.side, self.owner)
        return sides.change(side, self.key, fields, context.deadline, echoes=echoes)


class ShapedVerb(Verb):
    """One whose result, if it has any, is described by a shape."""

    result: ClassVar[shapes.Shape] = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.result:
            cls.gives = shapes.described(cls.result)

    def ask(self, context: TmlContext, **fields: Any) -> Any:
        """Content and places are put as the protocol has them."""
        answer = self.change(context, **on_wire(context, fields))
        if answer.get("drops"):
            context.summary = f"dropped {_totals(answer['drops'])}"
        return self.result and context.session.names.shaped(answer, self.result)

    def run(self, context: TmlContext) -> Any:
        return self.ask(context, **vars(self))


def _totals(drops: list[dict[str, Any]]) -> str:
    totals = Counter[str]()
    for drop in drops:
        totals[drop["name"]] += drop["stack"]
    return ", ".join(f"{count} {name}" for name, count in totals.most_common())


def on_wire(context: TmlContext, fields: dict[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Place):
            return context.session.sides.locate(value, context.deadline)
        return value.wire if isinstance(value, Content) else value

    return {key: plain(value) for key, value in fields.items()}


def require_some(step: Step, source: Map) -> None:
    if all(value is None for value in vars(step).values()):
        advice = f"give {either(step.field_keys())}"
        raise Invalid(f"`{step.key}` has nothing to set", advice, source.span)


def ticks_of(length: Length) -> int:
    return length.ticks or max(1, round(length.seconds * TICKS_PER_SECOND))


def require_all(done: int, asked: int, what: str, advice: str) -> None:
    """The game says OK to work that it did only in part."""
    if done != asked:
        raise StepFailed(f"the game {what} only {done} of {asked}", advice)
