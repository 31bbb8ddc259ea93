"""Which game answers, and what a recipe needs switched on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tmlrun.games.bridges.session import review_common
from tmlrun.games.dalamud.session import DalamudSession
from tmlrun.games.dalamud.settings import Settings
from tmlrun.games.dalamud.steps import Call, ToolStep
from tmlrun.games.dalamud.tools import TOOLS
from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.instructions import all_of
from tmlrun.recipe.nodes import Invalid, NotYetKnown, Scalar
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Use
from tmlrun.runner.config import find_config
from tmlrun.runner.game import GameOptions, Session, Target
from tmlrun.runner.recorder import Recorder

SET_A_PORT = "set a port in the game's /mcp window, and write it as `port` under [dalamud]"


def choose_target(options: GameOptions, *, may_simulate: bool) -> Target:
    config = find_config()
    settings = config.table(Settings)
    is_configured = Settings.key in config.root.entries
    wants_real_game = is_configured or options.attach or options.in_place
    if options.sim or (may_simulate and not wants_real_game):
        return _Dalamud(_NoAccount())
    if not settings.port:
        raise UsageError(
            "[dalamud] in tmlrun.toml has no `port`"
            if is_configured
            else "FFXIV is not set up: no tmlrun.toml has a table [dalamud]",
            f"{SET_A_PORT}; or use the simulator with --sim",
        )
    return _Dalamud(settings)


class _NoAccount(Settings):
    """The simulator has no other players to protect, and loads no file."""

    def permit(self, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if tool == "manage_plugin" and arguments["action"] in ("load", "reload"):
            return {**arguments, "filePath": f"{arguments['pluginName']}.dll"}
        return dict(arguments)


class _Dalamud(Target):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.simulated = not settings.port
        self.only_one = None if self.simulated else "one FFXIV account"

    def review(self, scenario: Scenario, uses: Sequence[Use]) -> Iterator[Problem]:
        yield from review_common(scenario, uses)
        for use in uses:
            if isinstance(use.word, ToolStep):
                try:
                    self._settings.permit(*use.word.request())
                except Invalid as error:
                    yield replace(error.problems[0], span=use.span, included_from=use.included_from)

    def session(self, scenario: Scenario, recorder: Recorder) -> Session:
        groups = {group for tool in _tools_of(scenario) if (group := TOOLS[tool].group)}
        return DalamudSession(scenario, recorder, self._settings, groups)


def _tools_of(scenario: Scenario) -> Iterator[str]:
    """Also those whose arguments only the run can tell."""
    uses = Preview(scenario).uses
    for use in uses:
        if isinstance(use.word, ToolStep):
            yield use.word.request()[0]
        elif issubclass(use.kind, ToolStep) and use.kind.always_calls:
            yield use.kind.always_calls
    open_calls = {use.span for use in uses if use.kind is Call and use.word is None}
    for instruction in all_of(scenario.steps + scenario.finally_steps):
        if instruction.span in open_calls:
            with suppress(Invalid, NotYetKnown):
                tool = Call.shape(instruction.argument).entries.get("tool")
                if isinstance(tool, Scalar) and tool.text in TOOLS:
                    yield tool.text
