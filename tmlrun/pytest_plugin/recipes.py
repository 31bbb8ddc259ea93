"""Collects recipes for pytest, and runs their scenarios as the command line does."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import click
import pytest

from tmlrun.api.loading import load_recipes
from tmlrun.api.results import ScenarioResult
from tmlrun.api.running import Request, Run
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem, TmlrunError, suggest
from tmlrun.pytest_plugin.summary import SCENARIO, properties_of
from tmlrun.recipe.files import SUFFIXES, shown
from tmlrun.recipe.loader import parse_overrides
from tmlrun.reports.causes import same_cause_as
from tmlrun.reports.problem_text import draw, printable
from tmlrun.runner.attempts import Retries
from tmlrun.runner.game import GameOptions
from tmlrun.runner.registry import find_game
from tmlrun.runner.selection import Case, cases_of, without_client
from tmlrun.runner.suite import Job, Planner


def _drawn(problems: Iterable[Problem]) -> str:
    return click.unstyle("\n\n".join(map(draw, problems)))


def _request(config: pytest.Config) -> Request:
    flags, start = config.option, config.invocation_params.dir
    out = flags.tmlrun_out and start / flags.tmlrun_out
    if out and (worker := getattr(config, "workerinput", None)):
        out /= worker["workerid"]
    options = GameOptions(
        sim=flags.tmlrun_sim or flags.tmlrun_sim_base,
        sim_base=flags.tmlrun_sim_base,
        attach=flags.tmlrun_attach,
        unprotected=flags.tmlrun_unprotected,
        in_place=flags.tmlrun_in_place,
    )
    if (options.attach or options.in_place) and len(getattr(flags, "tx", ())) > 1:
        raise pytest.UsageError("--tmlrun-attach and --tmlrun-in-place have one game: use -n0")
    retries = Retries(flags.tmlrun_retries, flags.tmlrun_fail_on_flaky)
    return Request(
        [start], parse_overrides(flags.tmlrun_var), options=options, retries=retries, out=out
    )


class Recipes:
    """The plugin proper. Each process that runs scenarios writes one run's results."""

    def __init__(self, config: pytest.Config) -> None:
        try:
            self.request = _request(config)
        except TmlrunError as error:
            raise pytest.UsageError(_drawn(error.problems)) from None
        workers = getattr(config, "workerinput", {}).get("workercount", 1)
        self.planner = Planner(find_game, self.request.options, side_by_side=workers > 1)
        self.all_loaded = True
        self._total = 0

    @cached_property
    def run(self) -> Run:
        run = Run(self.request)
        run.suite.start(self._total)
        return run

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "RecipeFile | None":
        is_fragment = file_path.name.startswith(("_", "."))
        if file_path.suffix.lower() in SUFFIXES and (
            not is_fragment or parent.session.isinitpath(file_path)
        ):
            return RecipeFile.from_parent(parent, path=file_path, recipes=self)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        ours = [item for item in items if isinstance(item, ScenarioItem)]
        for item, case in zip(ours, cases_of(item.case.scenario for item in ours), strict=True):
            item.case = replace(item.case, folder=case.folder)
        declared = {name for item in ours for name in item.case.scenario.variables}
        for name in sorted(self.request.overrides.keys() - declared) if self.all_loaded else ():
            message = f'--tmlrun-var names "{name}", which no recipe has'
            text = _drawn([Problem(message, suggest(name, declared))])
            config.hook.pytest_collectreport(
                report=pytest.CollectReport("--tmlrun-var", "failed", text, [])
            )

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._total = sum(isinstance(item, ScenarioItem) for item in session.items)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ScenarioItem) and isinstance(report.longrepr, tuple):
            # A skip points at the recipe, not at this file.
            report.longrepr = (str(item.path), 1, report.longrepr[2])
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if "run" not in vars(self):
            return
        if hasattr(session.config, "workerinput"):
            # The others ran on other workers.
            self.run.suite.total = len(self.run.collected.scenarios)
        if problems := self.run.finish().problems:
            click.echo(f"\n{_drawn(problems)}", err=True)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


class RecipeFile(pytest.File):
    def __init__(self, *, recipes: Recipes, **node: Any) -> None:
        super().__init__(**node)
        self.recipes = recipes

    def collect(self) -> Iterator["ScenarioItem"]:
        loaded = load_recipes([self.path], self.recipes.request.overrides)
        if not loaded.scenarios:
            self.recipes.all_loaded = False
            # Whether any recipe has a var is judged once all are collected.
            own = (each for each in loaded.problems if not each.message.startswith("--var names"))
            raise self.CollectError(_drawn(own))
        for case in cases_of(loaded.scenarios):
            if self.config.getoption("tmlrun_no_client"):
                case = without_client(case, find_game)
            yield ScenarioItem.from_parent(
                self, name=printable(case.name), case=case, recipes=self.recipes
            )


class ScenarioItem(pytest.Item):
    def __init__(self, *, case: Case, recipes: Recipes, **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self.recipes = recipes
        self.extra_keyword_matches.update(case.scenario.header.tags)
        self.user_properties.append((SCENARIO, self.name))
        self._job: Job

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def setup(self) -> None:
        try:
            [self._job] = self.recipes.planner.plan([self.case])
            self._run = self.recipes.run
        except TmlrunError as error:
            raise pytest.fail.Exception(_drawn(error.problems), pytrace=False) from None

    def runtest(self) -> None:
        suite = self._run.suite
        with suite.interrupts.caught():
            verdict = suite.run(self._job)
        if suite.interrupts.count or verdict.exit_code == ExitCode.INTERRUPTED:
            raise KeyboardInterrupt
        result = self._run.collected.scenarios[-1]
        self.user_properties += properties_of(result)
        if result.status == "skipped":
            pytest.skip(printable(result.reason))
        if result.status == "xfailed":
            pytest.xfail(printable(result.reason))
        # Under --runxfail that did nothing, and the known bug is a failure.
        if verdict.exit_code or verdict.status == "xfailed":
            pytest.fail(_failure(result), pytrace=False)


def _failure(result: ScenarioResult) -> str:
    text = _drawn(result.problems)
    if result.same_cause_as:
        text = same_cause_as(printable(result.same_cause_as))
    elif result.status == "flaky":
        text = f"flaky: it passed only at attempt {result.attempts}\n\n{text}"
    return f"{text}\n\nResults: {printable(shown(result.folder))}"
