"""This module chooses the game that answers, and checks what a launched one is asked to do."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from tmlrun.games.tmodloader.connection.real_saves_guard import (
    RealSavesGuard,
    needs_throw_away_saves,
)
from tmlrun.games.tmodloader.connection.sides import no_such_side_error
from tmlrun.games.tmodloader.host.cache import cached_only
from tmlrun.games.tmodloader.host.fast_start import SWEEP_SETTINGS
from tmlrun.games.tmodloader.host.game_folder import HOW_TO_GET_A_GAME
from tmlrun.games.tmodloader.host.install import (
    COMPANION,
    Install,
    RealInstall,
    Simulator,
    needs_real_game,
)
from tmlrun.games.tmodloader.host.settings import Settings, read_settings, real_save_dir
from tmlrun.games.tmodloader.host.systems import WslHost
from tmlrun.games.tmodloader.language.steps.lifecycle import Join, Launch, Leave, Restart
from tmlrun.games.tmodloader.language.steps.worlds import Enter, ReloadMods
from tmlrun.games.tmodloader.launching.real_saves import SaveFinder
from tmlrun.games.tmodloader.protocol.names import fold_case
from tmlrun.games.tmodloader.session.base import RunningGame, TmlSession
from tmlrun.games.tmodloader.targets import early_start
from tmlrun.games.tmodloader.targets.bundling import BundledInstall, BundledSaveFinder
from tmlrun.games.tmodloader.targets.launched import LaunchedGame
from tmlrun.games.tmodloader.targets.reused import ReusedGame, SharedGame, reuse_key
from tmlrun.games.tmodloader.targets.trust import may_write, review_writes
from tmlrun.games.tmodloader.values.launch_options import NewCharacter
from tmlrun.problems import Problem, TmlrunError, UsageError
from tmlrun.processes.keeper import scratch_folder
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.preview import planned_calls
from tmlrun.recipe.project import project_folder
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Need, PlannedCall
from tmlrun.recipe.world_seeds import WORLD_SEED
from tmlrun.runner.game import GameOptions, KeptGame, Session, Target
from tmlrun.runner.overlap import EarlyGame
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.seeds import Seed

_SWEEP_HANG_SECONDS = 10
"""The game's own watchdog calls a server hung after this long."""


def choose_target(options: GameOptions, *, may_simulate: bool) -> Target:
    """Returns the attached game, the simulator or the install, as the flags and settings say."""
    settings = read_settings(search=not options.sim)
    if options.attach:
        from tmlrun.games.tmodloader.targets.attached import AttachedTarget

        return AttachedTarget(settings, unprotected=options.unprotected)
    if options.sim or (may_simulate and not options.in_place and _lacks_a_game(settings)):
        return LaunchTarget(Simulator(base=options.sim_base), settings, replace(options, port=None))
    if options.trust:
        settings = replace(settings, untrusted_sources=())
    carried = options.carried
    install = BundledInstall(settings, carried) if carried else RealInstall(settings)
    if options.coverage:
        install.measure_coverage()
    in_place = real_save_dir(install.save_dir) if options.in_place else None
    if in_place:
        install.host.path_for_game(in_place)  # This raises if the game can't reach the directory.
    return LaunchTarget(install, replace(settings, save_dir=install.save_dir), options, in_place)


def _lacks_a_game(settings: Settings) -> bool:
    """Says whether no game is set up. It raises if a pass on the simulator would then mislead."""
    if not settings.names_no_game:
        return False
    reasons = list(settings.blank.values())
    if settings.mod_name:
        reasons.append(f"{settings.mod_name} is under test, and the simulator loads no mod")
    if reasons:
        message = "no game is set up, and `fallback: sim` doesn't apply"
        raise UsageError(message, HOW_TO_GET_A_GAME, details=reasons)
    return True


@dataclass(eq=False)
class LaunchTarget(Target):
    """This is an install of the game, or the simulator, which tmlrun starts for each scenario."""

    install: Install
    settings: Settings
    options: GameOptions
    in_place: Path | None = None

    def __post_init__(self) -> None:
        self.simulated, self.stand_in = self.install.simulated, self.install.stand_in
        self.measures_coverage = self.install.coverage is not None
        self.lacks_mod_under_test = not self.install.mod_under_test
        self._project = project_folder()

    def session(self, scenario: Scenario, recorder: Recorder) -> Session:
        game, finder = self._running_game(scenario, recorder), self._save_finder(scenario)
        control = LaunchedGame(game, self.install, finder, self.options, self.in_place)
        return TmlSession(game, control)

    def launch_to_share(self, scenario: Scenario) -> str | None:
        if self.in_place or not self.install.has_our_responder:
            return None
        key = reuse_key(scenario, self._save_finder(scenario))
        # The same `launch` of another project loads other mods.
        # Only a game that was started for a trusted scenario allows writing.
        return (
            None if key is None else f"{self._project}\n{may_write(scenario, self.options)}\n{key}"
        )

    def shared_session(
        self, scenario: Scenario, recorder: Recorder, kept: KeptGame | None, *, is_last: bool
    ) -> Session:
        assert kept is None or isinstance(kept, SharedGame)
        game, finder = self._running_game(scenario, recorder), self._save_finder(scenario)
        control = ReusedGame(game, self.install, finder, self.options, shared=kept, is_last=is_last)
        return TmlSession(game, control)

    def allows_start_beside(self, scenario: Scenario, start_seconds: float) -> bool:
        return self._can_run_two() and early_start.allows_start_beside(scenario, start_seconds)

    def start_early(
        self, scenario: Scenario, seed: Seed, start_seconds: float, *, is_shared: bool
    ) -> EarlyGame | None:
        launch = early_start.launch_to_start_early(scenario, start_seconds)
        if not (launch and isinstance(launch.instance, Launch) and self._can_run_two()):
            return None
        # The scenario builds and generates what is missing, and reports any error, in its turn.
        with suppress(TmlrunError, Invalid, OSError), cached_only(), scratch_folder() as folder:
            # Reading the mods afresh changes an install, and a scenario is using this one.
            target = replace(self, install=copy.copy(self.install))
            if coverage := self.install.coverage:
                target.install.coverage = coverage.separate()
            recorder = Recorder(lambda event: None, folder, seed=seed)
            session = (
                target.shared_session(scenario, recorder, None, is_last=False)
                if is_shared
                else target.session(scenario, recorder)
            )
            assert isinstance(session, TmlSession)
            assert isinstance(session.control, LaunchedGame)
            return session.control.start_early(launch.instance, launch.file)
        return None

    def _can_run_two(self) -> bool:
        # From WSL, the memory that a game on Windows takes and leaves can't be seen.
        is_on_windows = isinstance(self.install.host, WslHost)
        has_one_place = self.in_place or self.options.port
        return self.install.has_our_responder and not (has_one_place or is_on_windows)

    def uses_bot(self, scenario: Scenario) -> bool:
        return any(map(self._launches_bot, planned_calls(scenario)))

    def reason_to_skip(self, scenario: Scenario, calls: Sequence[PlannedCall]) -> str | None:
        if self.options.bot:
            for reason in self._reasons_to_need_a_client(scenario, calls):
                return f"{reason} (--bot)"
        return None

    def review(self, scenario: Scenario, uses: Sequence[PlannedCall]) -> Iterator[Problem]:
        yield from self._review_mods_and_configs(scenario, uses)
        yield from review_writes(scenario, uses, self.options)
        in_game = [use for use in uses if Need.GAME in use.needs() or use.kind is Restart]
        if in_game and not any(use.kind is Launch for use in uses):
            advice = "add a `launch` step, or drive a running game with --attach"
            yield Problem("this needs a game, and nothing launches one", advice, in_game[0].span)
        if self.simulated and WORLD_SEED in scenario.variables:
            yield from needs_real_game("--world-seeds").problems
        players: list[str | None] = []
        for use in uses:
            try:
                self._require_supported(use)
                players += _players_added_by(use, self._save_finder(scenario))
            except (TmlrunError, Invalid) as error:
                players.append(None)
                yield from (replace(each, span=each.span or use.span) for each in error.problems)
        if None not in players:
            yield from _review_side_names(uses, ["server", "client", *filter(None, players)])

    def _running_game(self, scenario: Scenario, recorder: Recorder) -> RunningGame:
        # Without the companion, the game serves only what the mod has opted into anyway.
        opted_in_only = self.options.opted_in_only and self.install.mod == COMPANION
        guard = RealSavesGuard(opted_in_only) if self.in_place else None
        writes = may_write(scenario, self.options)
        game = RunningGame(scenario, recorder, may_write=writes, guard=guard)
        if scenario.sweep_kind:
            self._apply_rules_of_sweep(game)
        return game

    def _apply_rules_of_sweep(self, game: RunningGame) -> None:
        # A sweep names only the mod that it is about.
        names, only = {mod.name for mod in game.scenario.header.mods or ()}, self.options.only_mods
        game.judge.tested.update(names if only is None else names & only)
        game.judge.accepted_methods = self.settings.accepted
        game.sides.longest_request = _SWEEP_HANG_SECONDS
        game.environment.update(SWEEP_SETTINGS)

    def _launches_bot(self, call: PlannedCall) -> bool:
        launch, bot_only = call.instance, self.options.bot
        return isinstance(launch, Launch) and launch.mode_in_effect(bot_only=bot_only) == "bot"

    def _reasons_to_need_a_client(
        self, scenario: Scenario, calls: Sequence[PlannedCall]
    ) -> Iterator[str]:
        """Yields each thing in a scenario that neither a server nor its bot can do."""
        mods, may_be_singleplayer = list(scenario.header.mods or ()), False
        for call in calls:
            launch = call.instance if isinstance(call.instance, Launch) else None
            if launch and (reason := launch.reason_bot_cannot_play()):
                yield reason
            elif call.kind is Launch:
                may_be_singleplayer |= launch is None or launch.mode == "singleplayer"
            elif call.kind is Join:
                yield "`join` needs a client"
            elif Need.WINDOW in call.needs():
                yield f"`{call.kind.key}` needs a window"
            elif isinstance(call.instance, Restart):
                mods += call.instance.mods or ()
        # A recipe for singleplayer counts on all of its mods; one for a server doesn't.
        for name in self.install.client_only_mods(mods):
            if may_be_singleplayer or name == self.install.mod_under_test:
                yield f"{name} has `side = Client`, so only a client loads it"

    def _review_mods_and_configs(
        self, scenario: Scenario, uses: Sequence[PlannedCall]
    ) -> Iterator[Problem]:
        """Yields a problem for each mod or config that the recipe names and the install lacks."""
        wanted = scenario.header.mods or ()
        if missing := list(self.install.review_mods(wanted, {})):
            yield from (replace(each, span=scenario.key_spans.get("mods")) for each in missing)
            return
        # After a `restart`, only the run can tell which mods a `launch` gets.
        for use in takewhile(lambda use: use.kind is not Restart, uses):
            if isinstance(use.instance, Launch) and use.instance.configs:
                for problem in self.install.review_mods(wanted, use.instance.configs):
                    yield replace(problem, span=use.span)

    def _save_finder(self, scenario: Scenario) -> SaveFinder:
        common = (self.settings, scenario.project, self.simulated)
        seed = scenario.variables.get(WORLD_SEED)
        if carried := self.options.carried:
            return BundledSaveFinder(*common, carried, world_seed=seed)
        return SaveFinder(*common, world_seed=seed)

    def _require_supported(self, use: PlannedCall) -> None:
        """Raises if a step or read needs the real game, our responder or a mod that is lacking."""
        what = f"this `{use.kind.key}`"
        if self._launches_bot(use):
            self.install.require_bot()
        if self.in_place and use.kind in (Enter, ReloadMods):
            raise needs_throw_away_saves(use.kind.key)
        if self.simulated and Need.REAL_GAME in use.needs():
            raise needs_real_game(what)
        is_server_alone = isinstance(use.instance, Launch) and use.instance.mode == "server"
        if Need.RESPONDER in use.needs() or is_server_alone:
            self.install.require_our_responder(what)
        mods = use.instance.mods if isinstance(use.instance, Restart) else None
        if mods and (problems := list(self.install.review_mods(mods, {}))):
            raise UsageError.of(problems)


def _players_added_by(use: PlannedCall, finder: SaveFinder) -> list[str | None]:
    """Finds a step's saves, and returns its players' names: None where only the game can tell."""
    if isinstance(use.instance, Launch):
        finder.world(use.instance.world, use.file)
        if use.instance.mode == "server":
            return []
        source = finder.character(use.instance.player, use.file)
    elif isinstance(use.instance, Join):
        source = finder.guest(use.instance.player, use.file)
    else:
        return [None] if use.kind in (Launch, Join) else []
    return [source.new if isinstance(source, NewCharacter) else None]


def _review_side_names(uses: Sequence[PlannedCall], names: list[str]) -> Iterator[Problem]:
    """Yields a problem for each step that addresses a side which is not among these names."""
    known = set(map(fold_case, names))
    for use in uses:
        name = use.instance.player if isinstance(use.instance, Leave) else use.side
        if name and fold_case(name) not in known:
            yield replace(no_such_side_error(name, names).problems[0], span=use.span)
