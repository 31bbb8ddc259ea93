"""Steps that take pictures."""

from typing import Annotated, Any

from pydantic import Field

from tmlrun.games.tmodloader.steps.base import ON_A_CLIENT, TmlContext
from tmlrun.recipe.fields import Parsed, Text, each, integer, listed, number, one_of, wrong
from tmlrun.recipe.nodes import Invalid, Map, Node, Seq, opened
from tmlrun.recipe.step import Step

_REGIONS = ("topleft", "topright", "bottomleft", "bottomright", "full")


def _rectangle(node: Node) -> tuple[int, ...]:
    if len(parts := listed(node)) != 4:
        raise wrong(node, "a rectangle", "write [x, y, width, height] in pixels")
    return tuple(each(lambda part: integer(part, 0, 100_000, "a number of pixels"), parts))


def _rectangles(node: Node) -> tuple[tuple[int, ...], ...]:
    node = opened(node)
    several = isinstance(node, Seq) and all(len(listed(item)) > 1 for item in node.items)
    return tuple(each(_rectangle, listed(node) if several else [node]))


def _take(context: TmlContext, region: str | None, name: str) -> dict[str, Any]:
    sides = context.session.sides
    path = context.recorder.new_file("capture", name, ".png")
    sides.picture(sides.pick(context.side, "client"), region, path, context.deadline)
    context.summary = context.recorder.keep("capture", path)
    return {"path": context.summary}


class Shot(Step):
    """Take a picture of the window, or of a 640×360 corner of it, with the interface and dust."""

    key = "shot"
    short = ("region",)
    example = "shot: {region: full, name: slimes}"
    always_needs = ON_A_CLIENT
    gives = "`path`, from the scenario's folder of results"

    region: Annotated[str, one_of("a region", *_REGIONS)] = Field(description="Which part.")
    name: Text | None = Field(None, description="What to call the file; by default the region.")
    baseline: Text | None = Field(None, description="A picture that it must match.")
    tolerance: Annotated[float, number(0, 1)] = Field(
        0, description="The share of pixels that may differ from the baseline."
    )
    mask: Annotated[
        tuple[tuple[int, ...], ...],
        Parsed(_rectangles, "[x, y, w, h] in pixels, or a list of them", {"type": "array"}),
    ] = Field((), description="Parts to leave out of the comparison.")

    def cross_check(self, source: Map) -> None:
        for key in source.only("tolerance", "mask").entries if not self.baseline else ():
            advice = f"add a `baseline`, or leave `{key}` out"
            raise Invalid(f"`{key}` means nothing without a baseline", advice, source.key_span(key))

    def run(self, context: TmlContext) -> dict[str, Any]:
        if self.baseline:
            raise no_baselines()
        return _take(context, self.region, self.name or self.region)


def no_baselines() -> Invalid:
    return Invalid("this version of tmlrun can't compare with a baseline", "leave `baseline` out")


class Capture(Step):
    """Take a picture with the game's own camera, which leaves out the interface and dust."""

    key = "capture"
    short = ("name",)
    example = "capture"
    always_needs = ON_A_CLIENT
    gives = Shot.gives

    name: Text = Field("capture", description="What to call the file.")

    def run(self, context: TmlContext) -> dict[str, Any]:
        return _take(context, None, self.name)
