"""This module has the tool that sweeps a whole mod."""

from pathlib import Path

from tmlrun.api.running import Request
from tmlrun.events import Event, Listener, ScenarioStarted
from tmlrun.games.tmodloader.host.cache import forget_failures
from tmlrun.games.tmodloader.sweep.running import plan_sweep, run_sweep
from tmlrun.mcp.calls import Result, problems_as_json, this_call, tool, without_empty_values
from tmlrun.mcp.current import Toolset
from tmlrun.reports.findings import Finding, SweepSummary
from tmlrun.reports.tally import RunTally
from tmlrun.runner.game import GameOptions
from tmlrun.runner.selection import Selection

_FINDINGS_SHOWN = 10
_SUBJECTS_SHOWN = 5


class SweepTools(Toolset):
    """`SweepTools` test a mod with no recipe."""

    @tool("Sweep a mod", "destroys")
    def sweep(
        self, mod: str | None = None, kinds: list[str] | None = None, name: str | None = None
    ) -> Result:
        """Have a bot use all of a mod's content on a server, and get each exception with a recipe
        that shows it. It takes a minute or more. `kinds` (item, npc, projectile, buff, tile…) and
        a part of a `name` narrow it."""
        call, tally = this_call.get(), RunTally()

        def on_event(event: Event) -> None:
            tally.add(event)
            if isinstance(event, ScenarioStarted):
                call.set_progress(f"{len(tally.scenarios)}/{tally.started.scenarios} {event.name}")

        def views(folder: Path) -> dict[str, Listener]:
            return {"the client": on_event}

        with self.current.locked():
            forget_failures()
            try:
                plan = plan_sweep(mod, None, GameOptions(), call.update_progress, call.cancelled)
            except KeyboardInterrupt:
                call.raise_if_cancelled()
                raise
            selection = Selection(tags=kinds or (), keywords=[name] if name else ())
            request = Request(list(plan.files), selection=selection, reuse=True)
            ran, gone = run_sweep(plan, request, views, call.cancelled)
        summary = SweepSummary(tally)
        result = {
            "ok": ran.ok,
            "ran": ran.ran,
            "total": ran.total,
            "run": ran.folder.name,
            "bot": True,
            "stand_in": any(each.stand_in for each in ran.scenarios) or None,
            "status": "cancelled" if call.cancelled.is_set() else None,
            "kinds": {kind: dict(counts) for kind, counts in summary.kinds.items()},
            "findings": list(map(_describe, summary.findings[:_FINDINGS_SHOWN])),
            "more_findings": len(summary.findings[_FINDINGS_SHOWN:]) or None,
            "accepted_but_gone": gone,
            "failures": problems_as_json(ran.problems),
            "next": "nothing else was tried; fix this first" if plan.obstacle else None,
        }
        return without_empty_values(result)


def _describe(finding: Finding) -> Result:
    described = {
        "name": finding.name,
        "location": finding.problem.location,
        "accepted": finding.is_accepted or None,
        "failures": problems_as_json([finding.problem]),
        "subjects": finding.subjects[:_SUBJECTS_SHOWN],
        "scenario": finding.shown_by.folder,
        "recipe": finding.shown_by.finished.repro,
    }
    return without_empty_values(described)
