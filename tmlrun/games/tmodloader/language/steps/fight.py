"""This module has the step `fight`, which tells a fight that was won from one that just ended."""

import time
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from tmlrun.games.tmodloader.language.base import GameSession, TmlContext, parsed_field, verb_field
from tmlrun.games.tmodloader.language.steps.player import GRACE_SECONDS, InputStep
from tmlrun.games.tmodloader.lookup.content_names import content_parser
from tmlrun.games.tmodloader.session.shapes import NOT_IN_BUILD
from tmlrun.games.tmodloader.values.chosen import Chosen, or_rows
from tmlrun.games.tmodloader.values.content import Content
from tmlrun.problems import BugShown, Problem, RecipeError, StepFailed
from tmlrun.recipe.conditions import CONDITION, Condition
from tmlrun.recipe.shapes import Record, Shape, numbers
from tmlrun.runner.readings import Readings, readings_of

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.connection.sides import Side

_TICKS_BETWEEN_LOOKS = 30
"""In lock-step the foes are looked at this often, and whenever `until` may have changed."""
_LONGEST_STALL_TICKS = 600
"""This is long enough for mana to come back."""
_AFTERMATH_TICKS = 5
"""A worm that loses its head has none until the next segment has been updated."""


class Fight(InputStep):
    """Stand still, keep a weapon aimed at the nearest NPC of a kind, and attack.

    It checks that all of them get killed, or that `until` becomes true, within the step's
    `timeout`, by default 5m. It fails if one of them leaves, if the player dies or hits nothing,
    and if the weapon runs out of ammunition. One that transforms stays a foe. While the NPC is
    invulnerable, the player attacks the nearest other enemy. It doesn't dodge, so most bosses need
    `god`. `hits` counts the player's hits, and its minions', on the NPC or that other enemy.
    """

    short = ("npc", "item")
    beside = ("until",)
    example = "fight: {npc: KingSlime, item: Minishark}\nuntil: count(npc='BlueSlime') > 0"
    options = frozenset({"side", "refused"})
    is_check = True
    result: ClassVar[Shape] = numbers("ticks hits killed")

    npc: Content = parsed_field(
        or_rows(content_parser("npc")), "Which. One must be in the world.", ...
    )
    item: Content | None = verb_field("A carried weapon; by default the one in hand.")
    button: str = verb_field("`right` is the item's other use.", called="a button")
    until: Annotated[Condition, CONDITION] | None = Field(
        None, description="When to stop. It must be false at the start."
    )

    def default_timeout(self) -> float:
        return 300

    def request_fields(self, session: GameSession, deadline: float) -> Record:
        fields = super().request_fields(session, deadline)
        return fields | {"until": None, "handles": None}

    def run(self, context: TmlContext) -> Record:
        watch = _FightWatch(context, self.npc)
        # With no foe, the game's refusal names the real cause.
        if (
            self.until
            and watch.foes
            and not self.until.failures(context.new_scope(), is_check=True)
        ):
            raise RecipeError("`until` is true before the fight, so it checks nothing")
        # A client doesn't know the server's handles.
        slots = [foe["slot"] for foe in watch.foes] if isinstance(self.npc, Chosen) else None
        with self.hold_input(context, slots=slots), readings_of(self.until, context) as readings:
            while True:
                try:
                    unmet = self._unmet(readings, watch)
                finally:
                    # A boss that has left may be why `until` is true, or can't be evaluated.
                    watch.update()
                context.raise_if_trouble()
                if not unmet and watch.hits:
                    return {"ticks": watch.ticks, "hits": watch.hits, "killed": watch.killed}
                if time.monotonic() >= context.deadline:
                    raise _timeout_error(context, watch, unmet)
                readings.wait(_TICKS_BETWEEN_LOOKS if watch.foes else _AFTERMATH_TICKS)

    def _unmet(self, readings: Readings, watch: "_FightWatch") -> list[Problem]:
        """Returns a problem for each part of the fight's goal that has not been reached."""
        unmet = readings.take()
        return unmet if self.until or watch.is_won else [Problem("the fight was not won")]


def _timeout_error(context: TmlContext, watch: "_FightWatch", unmet: list[Problem]) -> StepFailed:
    """Returns the failure of a fight that has run out of time, with how far it got."""
    [ran_out] = context.budget.timeout_error().problems
    if watch.hits:
        cause, advice = unmet[0].message, ran_out.advice
    else:
        cause, advice = "the player had hit nothing", "it stands still, so mind the weapon's reach"
    lives = (f"{foe['name']} has {foe['life']} of {foe['life_max']} life" for foe in watch.foes)
    details = [line for problem in unmet for line in problem.details]
    details += [context.summary, *islice(lives, 5)]
    # Cut short by another's timeout, it hasn't shown that the goal is never reached.
    kind = BugShown if context.budget.is_own else StepFailed
    return kind(f"{cause} when {ran_out.message}", advice, details=details)


class _FightWatch:
    """A `_FightWatch` follows the player and each foe, and raises once the fight has gone wrong."""

    def __init__(self, context: TmlContext, npc: Content) -> None:
        self._context = context
        sides = context.session.sides
        self._player, self._server = sides.pick(context.side, "client"), sides.pick(None, "server")
        if self._server.role == "client":
            raise RecipeError("only the server can tell who gets killed, and none is attached")
        self._read(self._player, "tick")
        self._cursor = self._player.connection.now["event"]
        chosen = {"handles": npc.handles} if isinstance(npc, Chosen) else {"npc": npc.wire}
        self.foes: list[Record] = self._read(self._server, "foes", **chosen)["rows"]
        self.ticks = self.hits = self.killed = 0
        self._first_tick = self._server.connection.now["tick"]
        self._foe_seen_at = 0

    @property
    def is_won(self) -> bool:
        quiet_ticks = self.ticks - self._foe_seen_at
        return self.killed > 0 and not self.foes and quiet_ticks >= _AFTERMATH_TICKS

    def update(self) -> None:
        """Reads the state of the fight, and raises if it can no longer pass."""
        # The events are read last, so that a death which made a foe leave is among them.
        foes, events = self._read(self._server, "foes"), self._take_events()
        held = self._read(self._player, "held", hold=self._context.recorder.step)
        self.ticks = self._server.connection.now["tick"] - self._first_tick
        self.hits = held["hits"]
        if self.foes or foes["rows"] or foes["killed"] > self.killed:
            self._foe_seen_at = self.ticks
        self.foes, self.killed = foes["rows"], foes["killed"]
        self._context.summary = f"ticks {self.ticks}, hits {self.hits}, killed {self.killed}"

        # A death comes first, as it makes a boss leave. The player may have respawned by now.
        if any(event["type"] == "player_died" for event in events):
            advice = "it doesn't dodge; `set_player: {god: true}` keeps it alive"
            raise StepFailed(f"the player died after {self.ticks} ticks of the fight", advice)
        if foe := foes["left"]:
            raise BugShown(
                f"{foe['name']} left the fight without being killed",
                "it despawned, or gave way to another NPC; many bosses flee by day",
                details=[f"it was last seen with {foe['life']} of {foe['life_max']} life"],
            )
        if held["stalled"] > _LONGEST_STALL_TICKS:
            raise StepFailed(
                f"the game has not used the weapon for {_LONGEST_STALL_TICKS} ticks",
                "it may have run out of ammunition or mana, or be forbidden by a mod",
            )
        if self.is_won and not self.hits:
            raise StepFailed(
                "its foe is dead, but the player hit nothing", "something else killed it"
            )

    def _take_events(self) -> list[Record]:
        """Returns the new events of the player's side."""
        reply = self._read(self._player, "events", since=self._cursor)
        if "player_died" not in reply["types"]:
            raise RecipeError("this game's responder doesn't record player_died", NOT_IN_BUILD)
        if reply["missed"]:
            message = f"{reply['missed']} events of the fight were overwritten before being read"
            raise RecipeError(message, "lower the `speed`")
        if reply["rows"]:
            self._cursor = reply["rows"][-1]["id"]
        return list(reply["rows"])

    def _read(self, side: "Side", verb: str, **fields: Any) -> Record:
        deadline = self._context.deadline + GRACE_SECONDS
        return self._context.session.sides.read(side, verb, fields, deadline)
