"""Steps that take pictures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field

from tmlrun.events import Compared
from tmlrun.games.tmodloader.language.steps.base import ON_A_CLIENT, TmlContext
from tmlrun.pictures.baselines import is_simulated, judge, objection_to, percent, simulated_twin
from tmlrun.pictures.compare import Picture, Rectangle, Unreadable
from tmlrun.problems import Problem, StepFailed
from tmlrun.recipe.fields import Parsed, Text, each, integer, listed, one_of, scalar, text, wrong
from tmlrun.recipe.files import shown
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, opened, typed
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Step, Use
from tmlrun.runner.file_names import FileNames

_REGIONS = ("topleft", "topright", "bottomleft", "bottomright", "full")


def _rectangle(node: Node) -> Rectangle:
    advice = "write [x, y, width, height] in pixels"
    if len(parts := listed(node)) != 4:
        raise wrong(node, "a rectangle", advice)
    rectangle = tuple(each(lambda part: integer(part, 0, 100_000, "a number of pixels"), parts))
    if 0 in rectangle[2:]:
        raise Invalid("this rectangle covers nothing", advice, node.span)
    return rectangle


def _rectangles(node: Node) -> tuple[Rectangle, ...]:
    node = opened(node)
    several = isinstance(node, Seq) and all(len(listed(item)) > 1 for item in node.items)
    return tuple(each(_rectangle, listed(node) if several else [node]))


def _baseline(node: Node) -> str | bool:
    advice = "name a .png file, from the recipe's folder, or write true to have one named"
    if isinstance(value := scalar(node, "a baseline", advice).value, bool):
        return value
    name = text(node).replace("\\", "/")
    if not re.fullmatch(r'(?!/)[^\x00-\x1f<>:"|?*]{0,199}[^\x00-\x1f<>:"|?*/]\.(?i:png)', name):
        raise wrong(node, "a baseline", advice)
    if is_simulated(name):
        advice = "leave out .sim; a simulated run adds it by itself"
        raise Invalid("this name is kept for the simulator's baseline", advice, node.span)
    return name


def _tolerance(node: Node) -> float:
    advice = "write a share below 1, such as 0.01, or the same as 1%"
    written = scalar(node, "a tolerance", advice).text.strip()
    value = typed(written.removesuffix("%").strip())
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0:
        raise wrong(node, "a tolerance", advice)
    share = float(Decimal(repr(float(value))) / (100 if written.endswith("%") else 1))
    if share >= 1:
        raise Invalid("this lets every pixel differ, so it checks nothing", advice, node.span)
    return share


def _take(context: TmlContext, region: str | None, name: str) -> Path:
    sides = context.session.sides
    path = context.recorder.new_file("capture", name, ".png")
    sides.picture(sides.pick(context.side, "client"), region, path, context.deadline)
    context.summary = context.recorder.keep("capture", path)
    return path


def _resolved(path: Path, project: Path, *, simulated: bool) -> Path:
    try:
        path = (simulated_twin(path) if simulated else path).resolve()
    except (OSError, ValueError, RuntimeError):
        raise Invalid(f"{path.name!r} can't be the name of a file") from None
    if objection := objection_to(path, project, simulated=simulated):
        raise Invalid(f"the baseline {shown(path)} {objection}", "keep it beside the recipe")
    return path


class Shot(Step):
    """Take a picture of the window, or of a 640×360 corner of it, with the interface and dust.

    With a `baseline` it is a check. `tmlrun approve` makes baselines from a run's pictures.
    """

    key = "shot"
    short = ("region",)
    example = "shot: {region: full, name: slimes}"
    always_needs = ON_A_CLIENT
    gives = "`path`, from the scenario's folder of results"
    result: ClassVar[Any] = {"path": ""}

    region: Annotated[str, one_of("a region", *_REGIONS)] = Field(description="Which part.")
    name: Text | None = Field(None, description="What to call the file; by default the region.")
    baseline: Annotated[
        str | bool, Parsed(_baseline, "a .png file, or true", {"type": ["string", "boolean"]})
    ] = Field(
        False, description="The picture that it must match; true is `baselines/RECIPE/NAME.png`."
    )
    tolerance: Annotated[
        float,
        Parsed(
            _tolerance,
            "a share such as 0.01 or 1%",
            {"type": ["number", "string"], "minimum": 0, "exclusiveMaximum": 1},
        ),
    ] = Field(0, description="The share of unmasked pixels that may differ from the baseline.")
    mask: Annotated[
        tuple[Rectangle, ...],
        Parsed(
            _rectangles, "[x, y, w, h] in pixels, or a list of them", {"type": ["array", "string"]}
        ),
    ] = Field((), description="Parts to leave out of the comparison.")

    def cross_check(self, source: Map) -> None:
        for key in source.only("tolerance", "mask").entries:
            if "baseline" not in source.entries:
                advice = f"add a `baseline`, or leave `{key}` out"
                message = f"`{key}` means nothing without a baseline"
                raise Invalid(message, advice, source.key_span(key))

    def checks(self) -> bool:
        return bool(self.baseline)

    @classmethod
    def may_check(cls, argument: Node) -> bool:
        baseline = argument.entries.get("baseline") if isinstance(argument, Map) else None
        return bool(baseline.value if isinstance(baseline, Scalar) else baseline)

    def baseline_path(self, scenario: Scenario, file: Path, *, simulated: bool) -> Path:
        """`file` is the recipe or fragment that the step stands in."""
        if isinstance(self.baseline, str):
            path = file.resolve().parent / self.baseline
        else:
            name = FileNames().claim(self.name or self.region)
            path = _own_baselines(scenario) / f"{name}.png"
        return _resolved(path, scenario.project, simulated=simulated)

    def run(self, context: TmlContext) -> dict[str, Any]:
        picture = _take(context, self.region, self.name or self.region)
        result = {"path": context.summary}
        if self.baseline and (failure := self._compare(context, picture)):
            context.fail_later(failure)
        return result

    def _compare(self, context: TmlContext, picture: Path) -> StepFailed | None:
        recorder = context.recorder
        try:
            actual = Picture.read(picture)
        except Unreadable as why:
            raise StepFailed(f"the game's picture {why}") from None
        simulated = recorder.simulated or actual.simulated
        baseline = self.baseline_path(context.scenario, context.file, simulated=simulated)
        verdict = judge(actual, baseline, shown(baseline), self.tolerance, self.mask)
        kept: dict[str, Path | None] = {"actual": picture, "expected": None, "difference": None}
        if verdict.expected:
            kept["expected"] = path = picture.with_suffix(".expected.png")
            path.write_bytes(verdict.expected.png)
        if verdict.difference and verdict.difference.differing:
            kept["difference"] = path = picture.with_suffix(".difference.png")
            verdict.difference.draw(path)
        paths: dict[str, Any] = {
            role: path and path.relative_to(recorder.folder).as_posix()
            for role, path in kept.items()
        }
        recorder.emit(
            Compared(
                step=recorder.step,
                baseline=shown(baseline),
                differing=verdict.share,
                tolerance=self.tolerance,
                matched=verdict.failure is None,
                **paths,
            )
        )
        if verdict.failure is None:
            but = f", but for {percent(round(verdict.share, 6))}" if verdict.share else ""
            context.summary += f" matches {shown(baseline)}{but}"
        return verdict.failure


def _own_baselines(scenario: Scenario) -> Path:
    """A folder for each recipe, and in it one for each case of its matrix."""
    file = scenario.file.resolve()
    case = scenario.name.removeprefix(scenario.header.name or Path(shown(scenario.file)).stem)
    case = re.sub(r"[^\w=,+-]+", "_", case.strip(" []").replace(", ", ","))[:120]
    return file.parent / "baselines" / FileNames().claim(file.stem) / case


def review_baselines(uses: Sequence[Use]) -> Iterator[Problem]:
    for use in uses:
        if isinstance(use.word, Shot) and isinstance(use.word.baseline, str):
            try:
                _resolved(use.file.parent / use.word.baseline, use.project, simulated=False)
            except Invalid as error:
                yield from (replace(problem, span=use.span) for problem in error.problems)


class Capture(Step):
    """Take a picture with the game's own camera, which leaves out the interface and dust."""

    key = "capture"
    short = ("name",)
    example = "capture"
    always_needs = ON_A_CLIENT
    gives = Shot.gives
    result: ClassVar[Any] = {"path": ""}

    name: Text = Field("capture", description="What to call the file.")

    def run(self, context: TmlContext) -> dict[str, Any]:
        _take(context, None, self.name)
        return {"path": context.summary}
