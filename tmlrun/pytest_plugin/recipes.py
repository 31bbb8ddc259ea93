"""This module collects recipes for pytest, runs their scenarios and sums up the results."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import click
import pytest

from tmlrun.api.results import ScenarioResult
from tmlrun.api.running import Request, Run
from tmlrun.problems import ExitCode, Problem, TmlrunError, exit_code_for_count, suggest
from tmlrun.recipe.loader import parse_overrides
from tmlrun.recipe.project import RECIPE_SUFFIXES
from tmlrun.recipe.world_seeds import WORLD_SEED, parse_world_seeds
from tmlrun.reports import formatting
from tmlrun.reports.formatting import format_problem, printable
from tmlrun.reports.tally import BOT, SIMULATOR, STAND_IN, Substitute
from tmlrun.runner.game import GameOptions
from tmlrun.runner.loading import load_recipes
from tmlrun.runner.overlap import choose_overlap
from tmlrun.runner.selection import Case, Selection, make_cases, skip_if_client_needed
from tmlrun.runner.suite import Job, LocalRunner, Planner, Retries
from tmlrun.user_files import display_path

_SCENARIO = "tmlrun_scenario"


def _format_problems(problems: Iterable[Problem]) -> str:
    """Returns the problems as the command line shows them, but without colours."""
    return click.unstyle("\n\n".join(map(format_problem, problems)))


def _request_from_flags(config: pytest.Config) -> Request:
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
        bot=flags.tmlrun_bot,
        trust=flags.tmlrun_trust,
        seed=flags.tmlrun_seed,
        coverage=flags.tmlrun_coverage,
    )
    if (options.attach or options.in_place) and len(getattr(flags, "tx", ())) > 1:
        raise pytest.UsageError("--tmlrun-attach and --tmlrun-in-place have one game: use -n0")
    retries = Retries(flags.tmlrun_retries, flags.tmlrun_fail_on_flaky)
    overrides = parse_overrides(flags.tmlrun_var)
    if flags.tmlrun_world_seeds is not None:
        overrides[WORLD_SEED] = parse_world_seeds(flags.tmlrun_world_seeds)
    selection = Selection(no_client=flags.tmlrun_no_client)
    return Request([start], overrides, selection, options=options, retries=retries, out=out)


class RecipePlugin:
    """This pytest plugin collects recipes. Each process that runs some writes one run's results."""

    def __init__(self, config: pytest.Config) -> None:
        try:
            self.request = _request_from_flags(config)
        except TmlrunError as error:
            raise pytest.UsageError(_format_problems(error.problems)) from None
        workers = getattr(config, "workerinput", {}).get("workercount", 1)
        self.planner = Planner(self.request.options, side_by_side=workers > 1)
        self._overlap = choose_overlap(False if config.option.tmlrun_no_overlap else None, workers)
        self.all_loaded = True
        self.next_item: pytest.Item | None = None
        self._total = 0

    @cached_property
    def run(self) -> Run:
        """Returns this process's run, which starts when the first scenario needs it."""
        run = Run(self.request.out, retries=self.request.retries, replay=self.request.replay)
        run.suite.start(self._total)
        return run

    @cached_property
    def runner(self) -> LocalRunner:
        return LocalRunner(self.run.suite.interrupts, overlap=self._overlap)

    def following_job(self) -> Job | None:
        """Returns the job of the next test, if that is a scenario whose game may start early."""
        if self._overlap and isinstance(self.next_item, ScenarioItem):
            # Its own set-up reports what is wrong with it.
            with suppress(TmlrunError):
                return self.planner.plan([self.next_item.case])[0]
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, nextitem: pytest.Item | None) -> None:
        self.next_item = nextitem

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "RecipeFile | None":
        """Collects each YAML file as a recipe, and a fragment only if it is named itself."""
        is_fragment = file_path.name.startswith(("_", "."))
        is_wanted = not is_fragment or parent.session.isinitpath(file_path)
        if is_wanted and file_path.suffix.lower() in RECIPE_SUFFIXES:
            return RecipeFile.from_parent(parent, path=file_path, recipes=self)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        """Gives each scenario its own folder, and reports a `--tmlrun-var` that no recipe has."""
        ours = [item for item in items if isinstance(item, ScenarioItem)]
        for item, case in zip(ours, make_cases(item.case.scenario for item in ours), strict=True):
            item.case = replace(item.case, folder=case.folder)
        declared = {name for item in ours for name in item.case.scenario.variables}
        if not self.all_loaded:
            # The recipe that failed to load may have the var.
            return
        for name in sorted(self.request.overrides.keys() - declared):
            message = f'--tmlrun-var names "{name}", which no recipe has'
            text = _format_problems([Problem(message, suggest(name, declared))])
            report = pytest.CollectReport("--tmlrun-var", "failed", text, [])
            config.hook.pytest_collectreport(report=report)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Counts the scenarios that pytest has selected."""
        self._total = sum(isinstance(item, ScenarioItem) for item in session.items)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Makes the report of a skipped scenario point at its recipe, not at this file."""
        report = yield
        if isinstance(item, ScenarioItem) and isinstance(report.longrepr, tuple):
            report.longrepr = (str(item.path), 1, report.longrepr[2])
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Finishes the run's reports, and fails the session if one couldn't be written."""
        if "run" not in vars(self):
            return
        self.runner.close()
        if hasattr(session.config, "workerinput"):
            # The others ran on other workers.
            self.run.suite.total = len(self.run.collected.scenarios)
        if problems := self.run.finish().problems:
            click.echo(f"\n{_format_problems(problems)}", err=True)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


class RecipeFile(pytest.File):
    def __init__(self, *, recipes: RecipePlugin, **node: Any) -> None:
        super().__init__(**node)
        self.recipes = recipes

    def collect(self) -> Iterator["ScenarioItem"]:
        """Loads the recipe, and yields a test for each of its scenarios."""
        # Whether any recipe has a var is checked once all are collected.
        loaded = load_recipes([self.path], self.recipes.request.overrides, check_overrides=False)
        if not loaded.scenarios:
            self.recipes.all_loaded = False
            raise self.CollectError(_format_problems(loaded.problems))
        for case in make_cases(loaded.scenarios):
            if self.recipes.request.selection.no_client:
                case = skip_if_client_needed(case)
            name = printable(case.name)
            yield ScenarioItem.from_parent(self, name=name, case=case, recipes=self.recipes)


class ScenarioItem(pytest.Item):
    def __init__(self, *, case: Case, recipes: RecipePlugin, **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self.recipes = recipes
        self.extra_keyword_matches.update(case.scenario.header.tags)
        self.user_properties.append((_SCENARIO, self.name))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def setup(self) -> None:
        """Chooses the scenario's target, and makes it an error if that can't run it."""
        try:
            [self._job] = self.recipes.planner.plan([self.case])
            self._run = self.recipes.run
        except TmlrunError as error:
            raise pytest.fail.Exception(_format_problems(error.problems), pytrace=False) from None

    def runtest(self) -> None:
        """Runs the scenario, and turns its status into a pytest outcome."""
        suite = self._run.suite
        with suite.interrupts.handling_signals():
            job = replace(self._job, following=self.recipes.following_job())
            suite.run([job], self.recipes.runner.run_once)
        if suite.is_stopped():
            raise KeyboardInterrupt
        verdict, result = suite.verdicts[-1], self._run.collected.scenarios[-1]
        self.user_properties += [
            ("tmlrun_status", result.status),
            ("tmlrun_ran", result.ran),
            ("tmlrun_simulated", result.simulated),
            ("tmlrun_stand_in", result.stand_in),
            ("tmlrun_bot", result.bot),
            ("tmlrun_results", str(result.folder)),
        ]
        if result.seed is not None:
            self.user_properties.append(("tmlrun_seed", result.seed))
        self.user_properties += [("tmlrun_caveat", caveat) for caveat in result.caveats]
        if result.status == "skipped":
            pytest.skip(printable(result.reason))
        if result.status == "xfailed":
            pytest.xfail(printable(result.reason))
        # Under --runxfail that did nothing, and the known bug is a failure.
        if verdict.exit_code or verdict.status == "xfailed":
            pytest.fail(_format_failure(result), pytrace=False)


def _format_failure(result: ScenarioResult) -> str:
    text = _format_problems(result.problems)
    if result.same_cause_as:
        text = formatting.format_same_cause(printable(result.same_cause_as))
    elif result.status == "flaky":
        text = f"flaky: it passed only at attempt {result.attempts}\n\n{text}"
    if result.replay:
        text += f"\n\n{formatting.format_replay(result.replay)}"
    return f"{text}\n\nResults: {printable(display_path(result.folder))}"


class SummaryPlugin:
    """This pytest plugin counts the scenarios that ran, on any xdist worker, and fails too few."""

    def __init__(self, required: int) -> None:
        self._required = required
        self._scenarios: set[str] = set()
        self._ran: set[str] = set()
        self._runs: dict[str, None] = {}
        self._substitutes: dict[Substitute, None] = {}
        self._caveats: dict[str, list[str]] = defaultdict(list)
        self._shortfall = ""

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Notes which of the collected tests are scenarios."""
        self._scenarios |= {item.nodeid for item in session.items if isinstance(item, ScenarioItem)}

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        """Shows a scenario as an error, or as passed with caveats or on the bot, where it is."""
        if report.when != "call":
            return None
        properties = dict(report.user_properties)
        if report.failed and properties.get("tmlrun_status") == "error":
            return "error", "E", "ERROR"
        if report.passed and "tmlrun_caveat" in properties:
            # pytest draws its last line in yellow once it has met a category of a plugin's.
            return "passed with caveats", "c", ("PASSED WITH CAVEATS", {"yellow": True})
        if report.passed and properties.get("tmlrun_bot"):
            return "passed", ".", "PASSED ON THE BOT"
        return None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Notes whether a scenario ran, what it ran on, and its caveats."""
        properties = dict(report.user_properties)
        if _SCENARIO in properties:
            self._scenarios.add(report.nodeid)
        if report.when != "call" or "tmlrun_results" not in properties:
            return
        self._runs[display_path(Path(str(properties["tmlrun_results"])).parent)] = None
        if properties["tmlrun_ran"]:
            self._ran.add(report.nodeid)
        if properties["tmlrun_simulated"]:
            self._substitutes[STAND_IN if properties["tmlrun_stand_in"] else SIMULATOR] = None
        if properties["tmlrun_bot"]:
            self._substitutes[BOT] = None
        for name, value in report.user_properties:
            if name == "tmlrun_caveat":
                self._caveats[str(value)].append(str(properties[_SCENARIO]))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Sets a failing exit status if no scenario ran, or fewer than were required."""
        config = session.config
        # One of xdist's workers sees only its own share, and these two options run no test.
        if hasattr(config, "workerinput") or config.option.collectonly or config.option.setuponly:
            return
        if session.exitstatus or not (self._scenarios or self._required):
            return
        code = exit_code_for_count(len(self._ran), self._required)
        if code != ExitCode.PASSED:
            session.exitstatus = int(code)
            self._shortfall = (
                formatting.format_too_few_ran(self._required)
                if self._ran
                else formatting.NOTHING_RAN
            )

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        """Prints how many scenarios ran, their caveats, and where the results are."""
        if not (self._scenarios or self._shortfall) or terminalreporter.config.option.collectonly:
            return
        count = f"tmlrun: {formatting.format_ran_count(len(self._ran), len(self._scenarios))}"
        if self._shortfall:
            terminalreporter.write_line(f"{count}; {self._shortfall}", red=True, bold=True)
        else:
            terminalreporter.write_line(count, yellow=self._ran != self._scenarios)
        for each in self._substitutes:
            line = f"{each.label.upper()}: recipes ran on the {each.name}, not {each.replaces}"
            terminalreporter.write_line(line, yellow=True)
        for caveat, names in self._caveats.items():
            line = f"Caveat: {caveat} ({formatting.join_first_few(names)})"
            terminalreporter.write_line(printable(line), yellow=True)
        if self._runs:
            terminalreporter.write_line(printable(f"tmlrun results: {' '.join(self._runs)}"))
