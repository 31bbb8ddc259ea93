"""These steps take pictures of a client, and compare them with baselines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from tmlrun.events import Compared
from tmlrun.games.tmodloader.language.base import TmlContext, VerbBased, parsed_field, verb_field
from tmlrun.games.tmodloader.values.places import parse_integers, split_exactly
from tmlrun.pictures import baselines
from tmlrun.problems import Problem, StepFailed
from tmlrun.recipe.fields import (
    FieldType,
    Text,
    parse_each,
    parse_text,
    require_scalar,
    split_items,
    wrong_value_error,
)
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, expand_computed, parse_unquoted
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.shapes import Record, Shape
from tmlrun.recipe.step import PlannedCall, Step
from tmlrun.runner.recorder import file_stem
from tmlrun.user_files import display_path


def _parse_rectangle(node: Node) -> baselines.Rectangle:
    advice = "write [x, y, width, height] in pixels"
    parts = split_exactly(node, 4, "a rectangle", advice)
    rectangle = parse_integers(parts, 0, 100_000, "a number of pixels")
    if 0 in rectangle[2:]:
        raise Invalid("this rectangle covers nothing", advice, node.span)
    return rectangle


def _parse_mask(node: Node) -> tuple[baselines.Rectangle, ...]:
    """Reads one rectangle in pixels, or a list of them."""
    node = expand_computed(node)
    several = isinstance(node, Seq) and all(len(split_items(item)) > 1 for item in node.items)
    return tuple(parse_each(_parse_rectangle, split_items(node) if several else [node]))


def _parse_baseline(node: Node) -> str | bool:
    """Reads the relative path of a .png file, or true or false."""
    advice = "name a .png file, from the recipe's folder, or write true to have one named"
    if isinstance(value := require_scalar(node, "a baseline", advice).value, bool):
        return value
    name = parse_text(node).replace("\\", "/")
    if not re.fullmatch(r'(?!/)[^\x00-\x1f<>:"|?*]{0,199}[^\x00-\x1f<>:"|?*/]\.(?i:png)', name):
        raise wrong_value_error(node, "a baseline", advice)
    if baselines.is_simulated(name):
        advice = "leave out .sim; a simulated run adds it by itself"
        raise Invalid("this name is kept for the simulator's baseline", advice, node.span)
    return name


def _parse_tolerance(node: Node) -> float:
    """Reads a share below 1 that is written as a fraction or as a percentage."""
    advice = "write a share below 1, such as 0.01, or the same as 1%"
    written = require_scalar(node, "a tolerance", advice).text.strip()
    value = parse_unquoted(written.removesuffix("%").strip())
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0:
        raise wrong_value_error(node, "a tolerance", advice)
    # As a Decimal, 0.7% comes out as exactly what 0.007 does.
    share = float(Decimal(repr(float(value))) / (100 if written.endswith("%") else 1))
    if share >= 1:
        raise Invalid("this lets every pixel differ, so it checks nothing", advice, node.span)
    return share


_BASELINE = FieldType(_parse_baseline, "a .png file, or true", {"type": ["string", "boolean"]})
_TOLERANCE = FieldType(
    _parse_tolerance,
    "a share such as 0.01 or 1%",
    {"type": ["number", "string"], "minimum": 0, "exclusiveMaximum": 1},
)
_LIST_OR_TEXT = {"type": ["array", "string"]}
_MASK = FieldType(_parse_mask, "[x, y, w, h] in pixels, or a list of them", _LIST_OR_TEXT)


def _take_picture(context: TmlContext, region: str | None, name: str) -> Path:
    """Saves a shot of the region, or else a capture, among the results and returns its path."""
    sides = context.session.sides
    path = context.recorder.new_file_path("capture", name, ".png")
    sides.picture(sides.pick(context.side, "client"), region, path, context.deadline)
    context.summary = context.recorder.attach_file("capture", path)
    return path


def _resolve_baseline(path: Path, project: Path, *, simulated: bool) -> Path:
    """Returns a baseline's real path, or raises `Invalid` if no baseline may be kept there."""
    try:
        path = (baselines.simulated_baseline_path(path) if simulated else path).resolve()
    except (OSError, ValueError, RuntimeError):
        raise Invalid(f"{path.name!r} can't be the name of a file") from None
    if objection := baselines.why_not_a_baseline(path, project, simulated=simulated):
        raise Invalid(f"the baseline {display_path(path)} {objection}", "keep it beside the recipe")
    return path


class Shot(VerbBased, Step):
    """Take a picture of the window, or of a 640×360 corner of it, with the interface and dust.

    With a `baseline` it is a check. `tmlrun approve` makes baselines from a run's pictures.
    """

    short = ("region",)
    example = "shot: {region: full, name: slimes}"
    gives = "`path`, from the scenario's folder of results"
    result: ClassVar[Shape] = {"path": ""}

    region: str = verb_field("Which part.", called="a region")
    name: Text | None = Field(None, description="What to call the file; by default the region.")
    baseline: Annotated[str | bool, _BASELINE] = Field(
        False, description="The picture that it must match; true is `baselines/RECIPE/NAME.png`."
    )
    tolerance: Annotated[float, _TOLERANCE] = Field(
        0, description="The share of unmasked pixels that may differ from the baseline."
    )
    mask: tuple[baselines.Rectangle, ...] = parsed_field(
        _MASK, "Parts to leave out of the comparison.", ()
    )

    def cross_check(self, source: Map) -> None:
        for key in source.only("tolerance", "mask").entries:
            if "baseline" not in source.entries:
                advice = f"add a `baseline`, or leave `{key}` out"
                message = f"`{key}` means nothing without a baseline"
                raise Invalid(message, advice, source.key_span(key))

    def counts_as_check(self) -> bool:
        return bool(self.baseline)

    @classmethod
    def may_be_check(cls, argument: Node) -> bool:
        baseline = argument.entries.get("baseline") if isinstance(argument, Map) else None
        return bool(baseline.value if isinstance(baseline, Scalar) else baseline)

    def baseline_path(self, scenario: Scenario, file: Path, *, simulated: bool) -> Path:
        """Returns where this shot's baseline is kept, given the `file` that holds the step."""
        if isinstance(self.baseline, str):
            path = file.resolve().parent / self.baseline
        else:
            name = file_stem(self.name or self.region)
            path = _default_baseline_folder(scenario) / f"{name}.png"
        return _resolve_baseline(path, scenario.project, simulated=simulated)

    def run(self, context: TmlContext) -> Record:
        picture = _take_picture(context, self.region, self.name or self.region)
        result = {"path": context.summary}
        if self.baseline and (failure := self._compare_with_baseline(context, picture)):
            context.fail_later(failure)
        return result

    def _compare_with_baseline(self, context: TmlContext, picture: Path) -> StepFailed | None:
        """Compares the picture, records the images and the outcome, and returns any failure."""
        recorder = context.recorder
        try:
            actual = baselines.Picture.read(picture)
        except baselines.UnreadablePicture as why:
            raise StepFailed(f"the game's picture {why}") from None
        simulated = recorder.simulated or actual.simulated
        baseline = self.baseline_path(context.scenario, context.file, simulated=simulated)
        shown = display_path(baseline)
        verdict = baselines.compare_with_baseline(
            actual, baseline, shown, self.tolerance, self.mask
        )
        kept: dict[str, Path | None] = {"actual": picture, "expected": None, "difference": None}
        if verdict.expected:
            kept["expected"] = path = picture.with_suffix(".expected.png")
            path.write_bytes(verdict.expected.png)
        if verdict.difference and verdict.difference.differing:
            kept["difference"] = path = picture.with_suffix(".difference.png")
            verdict.difference.draw(path)
        paths: Record = {
            role: path and path.relative_to(recorder.folder).as_posix()
            for role, path in kept.items()
        }
        recorder.emit(
            Compared(
                step=recorder.step,
                baseline=shown,
                differing=verdict.differing_share,
                tolerance=self.tolerance,
                matched=verdict.failure is None,
                **paths,
            )
        )
        if verdict.failure is None:
            context.summary += f" matches {shown}"
            if verdict.differing_share:
                context.summary += (
                    f", but for {baselines.format_percent(round(verdict.differing_share, 6))}"
                )
        return verdict.failure


def _default_baseline_folder(scenario: Scenario) -> Path:
    """Returns `baselines/RECIPE` beside the recipe, with a subfolder for a matrix case."""
    file = scenario.file.resolve()
    recipe_name = scenario.header.name or Path(display_path(scenario.file)).stem
    case = scenario.name.removeprefix(recipe_name)
    case = re.sub(r"[^\w=,+-]+", "_", case.strip(" []").replace(", ", ","))[:120]
    return file.parent / "baselines" / file_stem(file.stem) / case


def review_baselines(uses: Sequence[PlannedCall]) -> Iterator[Problem]:
    """Yields a problem for each `shot` that names a baseline where none may be kept."""
    for use in uses:
        if isinstance(use.instance, Shot) and isinstance(use.instance.baseline, str):
            path = use.file.parent / use.instance.baseline
            try:
                _resolve_baseline(path, use.project, simulated=False)
            except Invalid as error:
                yield from (replace(problem, span=use.span) for problem in error.problems)


class Capture(VerbBased, Step):
    """Take a picture with the game's own camera, which leaves out the interface and dust."""

    example = "capture"
    gives = Shot.gives
    result: ClassVar[Shape] = {"path": ""}

    name: Text = Field("capture", description="What to call the file.")

    def run(self, context: TmlContext) -> Record:
        _take_picture(context, None, self.name)
        return {"path": context.summary}
