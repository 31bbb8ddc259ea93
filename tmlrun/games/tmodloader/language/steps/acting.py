"""Steps that act through the game's own input and item code."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.language.steps.base import TmlContext, ticks_of
from tmlrun.games.tmodloader.language.steps.outfitting import OnThePlayer, vanilla_or_modded
from tmlrun.games.tmodloader.values.content import Item
from tmlrun.games.tmodloader.values.places import Position
from tmlrun.games.tmodloader.values.shapes import STACK, Shape
from tmlrun.problems import StepFailed, TmlrunError
from tmlrun.recipe.durations import TICKS_PER_SECOND, Duration
from tmlrun.recipe.fields import Parsed, each, integer, list_of, listed, one_of, whole_number, wrong
from tmlrun.recipe.nodes import Invalid, Map, Node
from tmlrun.recipe.step import DEFAULT_TIMEOUT

_ASIDE_SECONDS = 5
_LONGEST_HOLD_SECONDS = 7 * 24 * 3600
_CONTROLS = (
    *("Up", "Down", "Left", "Right", "Jump", "Grapple", "Throw", "Inventory", "QuickMount"),
    *("QuickHeal", "QuickMana", "QuickBuff", "SmartSelect", "SmartCursor", "LockOn"),
    *("MouseLeft", "MouseRight", "MouseMiddle", "HotbarMinus", "HotbarPlus"),
    *(f"Hotbar{number}" for number in range(1, 11)),
    *("Loadout1", "Loadout2", "Loadout3", "MapFull", "MapStyle", "ToggleCreativeMenu"),
)
_KEY = vanilla_or_modded(
    "a key", _CONTROLS, "a control such as Right, Jump or Inventory, or Mod/Keybind"
)
_KEYS = Parsed(
    lambda node: tuple(each(_KEY.parse, listed(node))),
    f"one or a list of {', '.join(_CONTROLS)} and Mod/Keybind",
    list_of(_KEY, "keys").schema,
)
Button = Annotated[str, one_of("a button", "left", "right")]


class _Input(OnThePlayer):
    """Holds input down, and lets go of it however the step ends."""

    def run(self, context: TmlContext) -> None:
        with self.holding(context, **vars(self)) as side:
            _await_end(context, side, 1)

    @contextmanager
    def holding(self, context: TmlContext, **fields: Any) -> Iterator[Side]:
        sides, hold = context.session.sides, {"hold": context.recorder.step}
        side = sides.pick(context.side, self.owner)

        def release() -> None:
            # The steps inside may have stopped that game.
            if side in sides.all:
                sides.change(side, "release", hold, time.monotonic() + _ASIDE_SECONDS, echoes=False)

        try:
            self.ask(context, **hold, **fields)
            yield side
        except BaseException:
            with suppress(TmlrunError):
                release()
            raise
        release()


def _await_end(context: TmlContext, side: Side, ticks: int) -> None:
    hold, answer = {"hold": context.recorder.step}, {"busy": True, "ticks": 0}
    while answer["busy"]:
        if time.monotonic() >= context.deadline:
            raise context.budget.ran_out()
        answer = context.session.sides.read(side, "held", hold, context.deadline + _ASIDE_SECONDS)
        context.watch()
    if answer["ticks"] < ticks:
        raise StepFailed(f"the player died after {answer['ticks']} of {ticks} ticks")


class _Lasting(_Input):
    beside = ("steps",)

    duration: Duration | None = Field(
        None,
        alias="for",
        description="How long; by default one tick. With `steps` instead, while those run.",
    )
    _has_steps: bool = False

    def around_steps(self, source: Map) -> Self:
        if self.duration:
            message = f"`{self.key}` is held either `for` a time or while its `steps` run"
            raise Invalid(message, "keep one of them", source.key_span("for"))
        self._has_steps = True
        return self

    def passes(self) -> Sequence[Mapping[str, Any]]:
        return [{}]

    def default_timeout(self) -> float:
        if self._has_steps:
            return math.inf
        return DEFAULT_TIMEOUT + (self.duration.seconds * 2 if self.duration else 0)

    def run(self, context: TmlContext) -> None:
        fields = {key: value for key, value in vars(self).items() if key != "duration"}
        ticks = ticks_of(self.duration) if self.duration else 1
        if self._has_steps:
            # The game lets go by itself then, should this process be killed.
            left = min(context.deadline - time.monotonic(), _LONGEST_HOLD_SECONDS)
            ticks = math.ceil((left + _ASIDE_SECONDS) * TICKS_PER_SECOND)
        with self.holding(context, ticks=ticks, **fields) as side:
            if self._has_steps:
                context.run_passes(self.passes(), context)
            else:
                _await_end(context, side, ticks)


class Use(_Lasting):
    """Use a carried item with the mouse, and wait until the swing is over.

    An item outside the hotbar changes places with the one in hand. The step is refused if the game
    doesn't start to use it, so `refused: did not use` tests a mod's `CanUseItem`.
    """

    key = "use"
    short = ("item",)
    example = "use: {item: WoodenBow, at: [~20, ~-3], for: 1s}"

    item: Item | None = Field(None, description="Which; by default the one in hand.")
    at: Position | None = Field(None, description="Where to aim; by default straight ahead.")
    button: Button = Field("left", description="`right` is the item's other use.")


class Press(_Lasting):
    """Hold keys down, whatever they are bound to. The ticks are counted in the game."""

    key = "press"
    short = ("keys",)
    example = "press: [Right, Jump]\nsteps:\n  - wait_until: player.velocity.x > 2"

    keys: Annotated[tuple[str, ...], _KEYS] = Field(description="Which.")


class Interact(_Input):
    """Right-click a tile within the player's reach."""

    key = "interact"
    short = ("at",)
    example = "interact: [~3, ~-1]"

    at: Position = Field(description="Where.")


def _pixel(node: Node) -> list[int]:
    if len(parts := listed(node)) != 2:
        raise wrong(node, "a pixel", "write [x, y]")
    return each(lambda part: integer(part, 0, 16_384, "a pixel's coordinate"), parts)


_PIXEL = Parsed(_pixel, "[x, y]", {"type": ["array", "string"], "minItems": 2, "maxItems": 2})


class Click(_Input):
    """Point at a pixel of the window, and click."""

    key = "click"
    short = ("pixel",)
    example = "click: {pixel: [640, 360], button: right}"

    pixel: Annotated[list[int], _PIXEL] = Field(
        description="From the top left corner, as in a `shot: full`."
    )
    button: Button = Field("left", description="Which.")


class Open(OnThePlayer):
    """Right-click a carried bag, crate or other item in the inventory.

    `drops` is what it made on this client. The player picks that up some ticks later, if it is
    real: check with `wait_until: carried(…)`.
    """

    key = "open"
    short = ("item",)
    example = "open: KingSlimeBossBag\nas: bag"
    result: ClassVar[Shape] = {"drops": [STACK]}

    item: Item = Field(description="Which.")


class Drop(OnThePlayer):
    """Throw carried items into the world."""

    key = "drop"
    short = ("item", "count")
    example = "drop: {item: Torch, count: 2, at: [~8, ~-3]}"

    item: Item = Field(description="Which.")
    count: Annotated[int, whole_number(1, 9999)] = Field(1, description="How many.")
    at: Position | None = Field(
        None, description="Where to let them fall; by default they fly ahead."
    )
