"""This module has the step `measure`, which times the game's updates."""

import time
from typing import Any, ClassVar

from pydantic import Field

from tmlrun import events
from tmlrun.games.tmodloader.language.base import GameSession, TmlContext, VerbStep
from tmlrun.games.tmodloader.session.shapes import InternalName
from tmlrun.problems import StepFailed
from tmlrun.recipe import fields
from tmlrun.recipe.nodes import Invalid, Map
from tmlrun.recipe.shapes import Record, Shape, numbers
from tmlrun.recipe.step import DEFAULT_TIMEOUT
from tmlrun.runner.game import Context
from tmlrun.runner.readings import TickCounter

_WARM_UP = fields.TimeLength(5, 300, "300 ticks")
_SLOWEST_TICKS_PER_SECOND = 10
_LONGEST_SLEEP_SECONDS = 30
_BARS = 8
_SUMMARY = numbers("mean p50 p95 p99 max")
_COSTS = numbers("count ms bytes")


class Measure(VerbStep):
    """Time some of the game's updates, and count the bytes that they allocate, after a warm-up.

    `ms` and `bytes` are for one update. `npcs` and `projectiles` have each type's means for one
    update, the costliest first. An exception in a timed update fails the step, even if it was
    caught. It checks nothing itself: [compare two measures](combat.md#measuring-time).
    """

    short = ("for",)
    example = "measure: 600 ticks\nas: cost"
    options = frozenset({"side"})
    result: ClassVar[Shape] = numbers("ticks ticks_per_second") | {
        "ms": _SUMMARY,
        "bytes": _SUMMARY,
        "npcs": [{"name": InternalName("npc")} | _COSTS],
        "projectiles": [{"name": InternalName("projectile")} | _COSTS],
    }

    duration: fields.Duration = Field(alias="for", description="How long, in the game's time.")
    warm_up: fields.DurationOrZero = Field(_WARM_UP, description="How long it runs untimed first.")

    def cross_check(self, source: Map) -> None:
        for key, (name, ticks) in zip(("for", "warm_up"), self._lengths().items(), strict=True):
            limits = self.verb.fields[name]
            if not limits.least <= ticks <= (limits.most or ticks):
                advice = f"use {limits.least} to {limits.most:,} ticks"
                raise Invalid(f"{ticks:,} ticks is outside the limit", advice, source.key_span(key))

    def _lengths(self) -> dict[str, int]:
        return {"ticks": self.duration.in_ticks, "warm_up": self.warm_up.in_ticks}

    def request_fields(self, session: GameSession, deadline: float) -> Record:
        return dict(self._lengths())

    def default_timeout(self) -> float:
        return sum(self._lengths().values()) / _SLOWEST_TICKS_PER_SECOND + DEFAULT_TIMEOUT

    def run(self, context: TmlContext) -> Record:
        sides = context.session.sides
        side = sides.pick(context.side, self.owner)
        self.send(context)
        reply = {"left": sum(self._lengths().values())}
        while reply["left"]:
            _wait_quietly(context, reply["left"])
            reply = sides.read(side, "measured", {}, context.deadline)
        context.raise_if_trouble()
        if "exception" in reply:
            raise StepFailed(
                f"the timings are void, because an update threw {reply['exception']}",
                "an exception costs far more than an update, even if it is caught or ignored",
            )
        context.summary = _summarize(reply)
        for unit, title in (("ms", "Time of an update"), ("bytes", "Allocated in an update")):
            context.recorder.emit(_plot(reply, unit, title, context.recorder.step))
        result: Record = context.session.validator.validate(reply, self.result)
        return result


def _wait_quietly(context: Context[Any], ticks: int) -> None:
    """Lets ticks pass with few requests, so that a long measure adds little to the results."""
    counter, started = TickCounter(context), time.monotonic()
    while (passed := counter.count(until=ticks)) < ticks:
        context.raise_if_trouble()
        if passed and not context.session.is_lock_step():
            seconds_left = (time.monotonic() - started) * (ticks - passed) / passed
            context.sleep(min(seconds_left / 2, _LONGEST_SLEEP_SECONDS))


def _summarize(reply: Record) -> str:
    ms, allocated = reply["ms"], reply["bytes"]["mean"]
    times = f"p50 {ms['p50']:.3g} ms, p99 {ms['p99']:.3g} ms"
    return (
        f"{times}, {allocated:,.0f} bytes a tick, {reply['ticks_per_second']:,.0f} ticks a second"
    )


def _plot(reply: Record, unit: str, title: str, step: int | None) -> events.Plotted:
    """Returns the plot of the time or the bytes, with the types that have most of them."""
    costs = [
        (f"{row['count']:.4g} × {kind} {row['name']}", row[unit])
        for key, kind in (("npcs", "NPC"), ("projectiles", "projectile"))
        for row in reply[key]
        if row[unit]
    ]
    lines = reply["plot"][unit]
    return events.Plotted(
        step=step,
        title=title,
        unit=unit,
        length=reply["ticks"],
        length_unit="ticks",
        lines=(("slowest" if unit == "ms" else "most", lines["max"]), ("median", lines["p50"])),
        bars=tuple(sorted(costs, key=lambda cost: -cost[1])[:_BARS]),
    )
