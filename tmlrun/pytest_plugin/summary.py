"""This module sums up the scenarios from pytest's reports, which also come from xdist's workers."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pytest

from tmlrun.api.results import ScenarioResult
from tmlrun.exit_codes import ExitCode, exit_code_for_count
from tmlrun.reports.problem_text import printable
from tmlrun.reports.substitutes import SIMULATOR, STAND_IN, Substitute
from tmlrun.reports.wording import NOTHING_RAN, first_few, how_many_ran, too_few_ran
from tmlrun.user_files import display_path

SCENARIO = "tmlrun_scenario"


def report_properties(result: ScenarioResult) -> list[tuple[str, object]]:
    """Returns a scenario's result as the user properties of its pytest report."""
    return [
        ("tmlrun_status", result.status),
        ("tmlrun_ran", result.ran),
        ("tmlrun_simulated", result.simulated),
        ("tmlrun_stand_in", result.stand_in),
        ("tmlrun_results", str(result.folder)),
        *(("tmlrun_caveat", caveat) for caveat in result.caveats),
    ]


class SummaryPlugin:
    """This pytest plugin shows how many scenarios ran, and fails the session if too few did."""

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
        ours = (item for item in session.items if SCENARIO in dict(item.user_properties))
        self._scenarios.update(item.nodeid for item in ours)

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        """Shows a scenario as an error, or as passed with caveats, where that is its status."""
        if report.when != "call":
            return None
        properties = dict(report.user_properties)
        if report.failed and properties.get("tmlrun_status") == "error":
            return "error", "E", "ERROR"
        if report.passed and "tmlrun_caveat" in properties:
            # pytest draws its last line in yellow once it has met a category of a plugin's.
            return "passed with caveats", "c", ("PASSED WITH CAVEATS", {"yellow": True})
        return None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Notes whether a scenario ran, what it ran on, and its caveats."""
        properties = dict(report.user_properties)
        if SCENARIO in properties:
            self._scenarios.add(report.nodeid)
        if report.when != "call" or "tmlrun_results" not in properties:
            return
        self._runs[display_path(Path(str(properties["tmlrun_results"])).parent)] = None
        if properties["tmlrun_ran"]:
            self._ran.add(report.nodeid)
        if properties["tmlrun_simulated"]:
            self._substitutes[STAND_IN if properties["tmlrun_stand_in"] else SIMULATOR] = None
        for name, value in report.user_properties:
            if name == "tmlrun_caveat":
                self._caveats[str(value)].append(str(properties[SCENARIO]))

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
            self._shortfall = too_few_ran(self._required) if self._ran else NOTHING_RAN

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        """Prints how many scenarios ran, their caveats, and where the results are."""
        if not (self._scenarios or self._shortfall) or terminalreporter.config.option.collectonly:
            return
        count = f"tmlrun: {how_many_ran(len(self._ran), len(self._scenarios))}"
        if self._shortfall:
            terminalreporter.write_line(f"{count}; {self._shortfall}", red=True, bold=True)
        else:
            terminalreporter.write_line(count, yellow=self._ran != self._scenarios)
        for each in self._substitutes:
            line = f"{each.label.upper()}: recipes ran on the {each.name}, not the game"
            terminalreporter.write_line(line, yellow=True)
        for caveat, names in self._caveats.items():
            line = f"Caveat: {caveat} ({first_few(names)})"
            terminalreporter.write_line(printable(line), yellow=True)
        if self._runs:
            terminalreporter.write_line(printable(f"tmlrun results: {' '.join(self._runs)}"))
