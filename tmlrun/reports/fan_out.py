"""Hands each event to every report, so that one that fails costs no other, and no clean-up."""

from collections.abc import Mapping

from tmlrun.events import Event, Listener
from tmlrun.problems import Problem


class FanOut:
    def __init__(self, reports: Mapping[str, Listener]) -> None:
        self._reports = reports
        self.failures: dict[str, Problem] = {}

    def __call__(self, event: Event) -> None:
        for name, report in self._reports.items():
            try:
                report(event)
            except Exception as error:
                cause = getattr(error, "strerror", None) or repr(error)
                self.failures.setdefault(name, Problem(f"{name} could not be written: {cause}"))
