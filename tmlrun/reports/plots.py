"""This module lays out a plot for `report.html`, as coordinates from 0 to 100."""

import math
from typing import NamedTuple

from tmlrun import events


class Layout(NamedTuple):
    """A `Layout` is what the page needs to draw one plot."""

    top: str
    """The value at the top of the axis, which starts at 0."""
    lines: list[tuple[str, str]]
    """The name of each line, and the points of its SVG polyline."""
    bars: list[tuple[str, str, float]]
    """The name of each bar, its value, and its length in percent of the longest."""


def lay_out(plot: events.Plotted) -> Layout:
    top = _round_up(max((_size(y) for _, values in plot.lines for y in values), default=0))
    lines = []
    for name, values in plot.lines:
        step = 100 / max(len(values) - 1, 1)
        points = (f"{n * step:.2f},{100 - 100 * _size(y) / top:.2f}" for n, y in enumerate(values))
        lines.append((name, " ".join(points)))
    longest = max((_size(value) for _, value in plot.bars), default=0) or 1
    bars = [(name, _format(value), 100 * _size(value) / longest) for name, value in plot.bars]
    return Layout(_format(top), lines, bars)


def _size(value: float) -> float:
    """Returns a value that can be drawn, since a stored stream may come from anyone."""
    return value if 1e-12 < value < 1e18 else 0


def _round_up(value: float) -> float:
    """Returns the next of 1, 2 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value or 1))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= value)


def _format(value: float) -> str:
    return f"{_size(value):,.0f}" if value >= 100 else f"{value:.3g}"
