"""This module has the base class of games with a bridge, and helpers for checking their recipes."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tmlrun.problems import Problem, TmlrunError, UsageError, suggest
from tmlrun.recipe.fields import TEMPLATE_SCHEMA, FieldType, parse_text
from tmlrun.recipe.nodes import Invalid, Map, Node
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import PlannedCall
from tmlrun.runner.config import Config, find_config
from tmlrun.runner.game import Finding, Game, GameOptions, Target

DOCTOR_SECONDS = 5


class BridgeGame(Game):
    """A `BridgeGame` is driven through a bridge, and set up by its table in tmlrun.toml."""

    title: str
    settings: type[Any]

    @abstractmethod
    def create_target(self, config: Config, options: GameOptions) -> Target:
        """Returns the simulator if `options.sim` is set, and else the real game."""

    @abstractmethod
    def diagnose_setup(self, config: Config) -> Iterable[Finding]:
        """Checks the game's table in tmlrun.toml and its bridge, for `tmlrun doctor`."""

    def target(self, options: GameOptions, *, may_simulate: bool) -> Target:
        """Chooses the real game or the simulator, which is the fallback if nothing is set up."""
        config = find_config()
        if may_simulate and not (self._is_configured(config) or options.attach or options.in_place):
            options = replace(options, sim=True)
        return self.create_target(config, options)

    def diagnose(self, *, live: bool) -> Iterable[Finding]:
        if self._is_configured(config := find_config()):
            return self.diagnose_setup(config)
        fix = f"add a table [{self.settings.key}] to tmlrun.toml"
        return [Finding("setup", "note", "not set up", fix)]

    def source_folders(self) -> list[Path]:
        source = find_config().table(self.settings).source
        return [source] if source else []

    def missing_setting_error(self, config: Config, setting: str, advice: str) -> UsageError:
        table = f"[{self.settings.key}]"
        if self._is_configured(config):
            return UsageError(f"{table} in tmlrun.toml has no `{setting}`", advice)
        return UsageError(f"{self.title} is not set up: no tmlrun.toml has a table {table}", advice)

    def _is_configured(self, config: Config) -> bool:
        return self.settings.key in config.root.entries


def catch_as_finding(topic: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yields the findings, and turns an error among them into a last finding of a problem."""
    try:
        yield from findings
    except TmlrunError as error:
        yield Finding(topic, "problem", str(error), error.problems[0].advice)


class BridgeTarget(Target):
    def review(self, scenario: Scenario, uses: Sequence[PlannedCall]) -> Iterator[Problem]:
        """Yields a problem for each use of `mods` or `side`, which no bridge supports."""
        if scenario.header.mods is not None:
            message = "this game's bridge can neither choose mods nor tell which are loaded"
            yield Problem(message, "leave `mods` out", scenario.key_spans.get("mods"))
        for use in uses:
            if use.side is not None:
                yield Problem("this game has only one side", "leave `side` out", use.span)


def rename_keys(mapping: Map, rename: Callable[[str], str]) -> Map:
    """Returns a recipe's mapping with its keys renamed, and rejects two that become the same."""
    renamed = Map(mapping.span)
    for written, node in mapping.entries.items():
        key, span = rename(written), mapping.key_span(written)
        if key in renamed.entries:
            raise Invalid(f"this gives `{key}` a second time", "keep one", span)
        renamed.entries[key], renamed.key_spans[key] = node, span
    return renamed


def name_parser(kind: str, names: Collection[str]) -> FieldType:
    """Returns the parser of a field that holds one of the names, such as those of the actions."""

    def parse_name(node: Node) -> str:
        if (name := parse_text(node)) not in names:
            advice = suggest(name, names, list_up_to=len(names))
            raise Invalid(f'there is no {kind} "{name}"', advice, node.span)
        return name

    schema = {"anyOf": [{"enum": list(names)}, TEMPLATE_SCHEMA]}
    return FieldType(parse_name, ", ".join(f"`{name}`" for name in names), schema)
