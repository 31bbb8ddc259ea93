"""This module controls a game that tmlrun starts and stops for one scenario."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tmlrun.events import FactsChanged, ScenarioFinished
from tmlrun.games.tmodloader.connection.real_saves_guard import needs_throw_away_saves
from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import HangDetector
from tmlrun.games.tmodloader.faults.subjects import judge_subject
from tmlrun.games.tmodloader.host.install import COMPANION, Install
from tmlrun.games.tmodloader.host.save_layout import WORLD
from tmlrun.games.tmodloader.language.steps.lifecycle import Join, Launch
from tmlrun.games.tmodloader.launching.bot_proof import failed_abilities
from tmlrun.games.tmodloader.launching.confirmation import confirm_no_backup_used, confirm_settings
from tmlrun.games.tmodloader.launching.control_runs import ControlRun, control_worlds
from tmlrun.games.tmodloader.launching.early_server import EarlyServer
from tmlrun.games.tmodloader.launching.game_launcher import GameLauncher
from tmlrun.games.tmodloader.launching.real_saves import SaveFinder
from tmlrun.games.tmodloader.launching.save_dir import Save, open_save_dir
from tmlrun.games.tmodloader.launching.seeding import Seeder
from tmlrun.games.tmodloader.launching.set_up_games import (
    DEFAULT_STALL_SECONDS,
    SaveFactory,
    file_of,
    judge_generation_logs,
)
from tmlrun.games.tmodloader.launching.side_by_side import SideBySide
from tmlrun.games.tmodloader.protocol.names import fold_case
from tmlrun.games.tmodloader.session.base import GameControl, RunningGame
from tmlrun.games.tmodloader.targets.chosen_mods import ChosenMods
from tmlrun.games.tmodloader.targets.early_start import EarlyStart, OverlappingLaunch
from tmlrun.games.tmodloader.values.launch_options import (
    BLANK,
    BLANK_WORLD,
    DEFAULT_WORLD,
    ClientSettings,
    ExistingSave,
    LaunchOptions,
    NewCharacter,
    NewWorld,
)
from tmlrun.games.tmodloader.values.speed import NO_CLIENT_IN_LOCK_STEP, Speed
from tmlrun.problems import BugShown, Problem, RecipeError, Refused, StepFailed
from tmlrun.recipe.header import ModRequirement
from tmlrun.recipe.scenario import Scenario, walk_instructions
from tmlrun.runner.game import GameOptions

_FETCH_HISTORY_SECONDS = 10
_HOW_TO_LOAD = {
    "client": "it has `side = Client`, so `launch` a client: singleplayer or multiplayer",
    "server": "it has `side = Server`, so `launch` a server: server or multiplayer",
}


@dataclass(eq=False)
class LaunchedGame(GameControl):
    """It runs the game in a throw-away save directory, or in place in `real_save_dir`."""

    game: RunningGame
    install: Install
    finder: SaveFinder
    flags: GameOptions
    real_save_dir: Path | None = None
    _is_reusable = False

    def __post_init__(self) -> None:
        self._judge = self.game.judge
        self._judge.client_only_methods = self.finder.settings.needs_client
        self._recorder = self.game.recorder
        self._seeder = Seeder(self._recorder)
        self._clean_up = ExitStack()
        self._side_by_side = SideBySide(self.install, self._recorder, bool(self.real_save_dir))
        self._hangs = HangDetector(self._judge)
        self._options: LaunchOptions | None = None
        self._world: Save
        self._players: list[Save] = []
        self._entered_worlds: dict[str, Save] = {}
        """These are the worlds that `enter` has left or entered, by their names in lower case."""
        self._last_new_world = DEFAULT_WORLD
        self._failed_abilities: dict[str, str] = {}
        self._has_run_tested_mod = False
        self._is_passing = False
        wanted = self.game.scenario.header.mods or ()
        self._mods = ChosenMods(self.install, self.flags.only_mods, wanted)
        self._judge.tested.update(self._mods.tested)

    def open(self) -> None:
        install, scenario = self.install, self.game.scenario
        for warning in install.warnings:
            self._recorder.note(warning)
        save_dir = self._clean_up.enter_context(open_save_dir(install, self.real_save_dir))
        with self._side_by_side.preparing_companion(with_bot=self._launches_bot()):
            self._mods.build(self._recorder)
            self._factory = SaveFactory(
                install,
                self._mods.built,
                self._recorder,
                scenario.header.allow_log_errors,
                tested=sorted(self._judge.tested),
                stall_seconds=_shortest_timeout(scenario),
            )
            saves = self._saves_of_all_steps()
        save_dir.fill(saves)
        monitor, reusable = self.game.monitor, self._is_reusable
        launcher = GameLauncher(
            save_dir, monitor, port=self.flags.port, reusable=reusable, writable=self.game.may_write
        )
        launcher.environment = self.game.environment
        self._launcher = self._clean_up.enter_context(launcher)

    def close(self) -> list[Problem]:
        with self._clean_up:
            if self._options:
                self._report_hangs()
                # A scenario that has failed or was interrupted doesn't wait for a slow end.
                self._quit(math.inf, hasty=not self._is_passing)
        # Nor does it wait for a run without the tested mods.
        return self.take_faults() if self._is_passing else self._judge.take_problems()

    def take_faults(self) -> list[Problem]:
        self._report_hangs()
        return self.game.take_faults(self._excuse_other_mods)

    def confirm_tested(self) -> None:
        self._is_passing = True
        if (tested := self._judge.tested) and not self._has_run_tested_mod:
            sides = (mod.side for mod in self._mods.built if mod.name in tested)
            names = ", ".join(sorted(tested))
            message = f"no side of this scenario loaded {names}, so nothing was tested"
            raise RecipeError(message, _HOW_TO_LOAD.get(next(sides, ""), "`launch` the game"))

    def amend_verdict(self, finished: ScenarioFinished) -> ScenarioFinished:
        reasons = self.finder.settings.accepted
        return judge_subject(self.game.scenario, finished, self._judge.accepted, reasons)

    def is_running(self) -> bool:
        return bool(self.game.sides.all and self.pids())

    def pids(self) -> list[int]:
        return self._launcher.pids() if self._options else []

    def launch(self, options: LaunchOptions, file: Path, deadline: float) -> str:
        if self._launcher.processes:
            raise RecipeError("the game is already running", "`stop` it first, or use `restart`")
        options = self._mods.without_unused_configs(self._options_in_effect(options))
        deadline += self._prepare_launch(options, file)
        saves = [self._world, *self._players]
        return self._start(options, saves, options.speed or 1, deadline)

    def start_early(self, options: LaunchOptions, file: Path) -> EarlyStart | None:
        """Does a launch as far as spawning its server, and leaves the rest to another session."""
        options = self._options_in_effect(options)
        if options.mode not in ("server", "bot"):
            return None
        with self._clean_up:
            self.open()
            self._prepare_launch(options, file)
            self._prepare_start(options)
            with_bot = options.mode == "bot"
            command, port = self._launcher.plan_held_server(self._world, with_bot=with_bot)
            inputs, seed = self._inputs_of_start(options), self._recorder.seed.number
            server = EarlyServer(command, port, self.install)
            self._clean_up.callback(server.kill)
            scratch = self._launcher.save_dir.scratch
            return EarlyStart(server, scratch, inputs, seed, self._clean_up.pop_all())

    def start_again(self, mods: Sequence[ModRequirement] | None, deadline: float) -> str:
        if self._options is None:
            raise RecipeError("there is no game to restart", "`launch` it first")
        if mods is not None:
            self._mods.wanted = mods
            self._judge.tested.update(self._mods.tested)
        if mods is not None or self.game.scenario.is_live:
            self._mods.build(self._recorder)
        return self._start(self._options, [], self.game.pace.speed_after_restart, deadline)

    def join(self, player: ExistingSave | NewCharacter, file: Path, deadline: float) -> None:
        server = self.game.sides.pick(None, "server")
        if self.flags.bot:
            raise _starts_no_client("`join` needs a client")
        if server.bot:
            raise RecipeError("nobody can join a bot's server", "`launch` it as multiplayer")
        if self.game.pace.is_lock_step:
            raise RecipeError(*NO_CLIENT_IN_LOCK_STEP)
        if server.role != "server":
            raise RecipeError("nobody can join a singleplayer game", "`launch` it as multiplayer")
        source = self.finder.guest(player, file)
        guest = self._factory.character(source, self._world)
        if any(fold_case(guest.name) == fold_case(other.name) for other in self._players):
            raise RecipeError(f"{guest.name} is already in the game", "join as another character")
        self._add_save(guest)
        self._launcher.seed_flags = self._seeder.flags()
        with self._counting_start_bugs_as_tests():
            self._add_side(side := self._launcher.join(guest, deadline))
        self._seeder.seed([side], deadline)
        self._players.append(guest)
        assert self._options
        confirm_settings(side, self._options, self._recorder, deadline)
        judge_generation_logs([guest], self._judge)
        self._excuse_other_mods(also_the_game=True)

    def leave(self, player: str, deadline: float) -> None:
        sides = self.game.sides
        side = sides.pick(player, "client")
        if side.role != "client":
            raise RecipeError(f"{player} is not a client of a server", "to end the game, `stop` it")
        self.game.fetch_history(side, deadline)
        clients = [each for each in sides.all if each.role == "client"]
        del self._players[clients.index(side)]
        sides.all.remove(side)
        self._launcher.leave(side, deadline)

    def enter(self, world: ExistingSave | NewWorld, file: Path, deadline: float) -> str:
        side = self._side_to_keep("enter")
        known = self._entered_worlds | {self._world.name.lower(): self._world}
        save, generation = self._world_to_enter(world, known, file)
        if self._players and save.journey != self._world.journey:
            message = "a character can't go between a Journey world and another"
            raise RecipeError(message, "give both worlds the same `difficulty`")
        if any(each.unit == save.unit and each != save for each in known.values()):
            message = f"another world of this scenario has the file {save.original.name}"
            raise RecipeError(message, "rename one of them")
        if generation and isinstance(world, NewWorld):
            self._last_new_world = world
        # A world that the game is yet to make has no file to copy.
        path = save.original if generation else self._add_save(save)
        self.game.fetch_history(side, deadline)
        try:
            with confirm_no_backup_used([path]):
                self.game.sides.change(side, "enter", {"file": path.stem} | generation, deadline)
        except Refused:
            raise
        except StepFailed:
            # The game has no whole world left to run.
            self._report_hangs()
            self._quit(deadline, hasty=True)
            raise
        self._entered_worlds, self._world = known | {save.name.lower(): save}, save
        self.game.pace.note_reset()
        self._launcher.confirm_entered(save, self._players, deadline)
        return f"in {save.name}"

    def reload_mods(self, deadline: float) -> list[str]:
        old, pace = self._side_to_keep("reload_mods"), self.game.pace
        self.game.fetch_history(old, deadline)
        self.game.sides.clear()
        self._add_side(side := self._launcher.reload_mods(self._world, self._players, deadline))
        pace.start(pace.speed_after_restart, deadline)
        if not side.has_player:
            pace.run_launch_ticks(deadline)
        self._seeder.seed([side], deadline)
        return sorted(self._launcher.processes[0].mods_left_in_memory - {COMPANION})

    def stop(self, deadline: float, *, save: bool) -> str:
        if not self._launcher.processes:
            if save:
                raise RecipeError("no game is running, so nothing can be saved")
            return "no game was running"
        if save:
            for side in self.game.sides.all:
                side.require_abilities(["save"])
        try:
            self.game.monitor.read_logs()
            # A crash or a silence has been reported already, and must not keep it from stopping.
            if not self.game.monitor.has_crash:
                for side in [side for side in self.game.sides.all if not side.silent]:
                    until = min(deadline, time.monotonic() + _FETCH_HISTORY_SECONDS)
                    self.game.fetch_history(side, until)
        except BaseException:
            self._report_hangs()
            self._quit(deadline, hasty=True)
            raise
        self._quit(deadline, save=save)
        # A `restart` must not go on to start the game, perhaps with no time left.
        if self._judge.has_crash:
            raise BugShown.of(self.take_faults())
        return "saved" if save else ""

    def snapshot(self, label: str) -> str:
        if self._launcher.processes:
            raise RecipeError("a snapshot can't be taken while the game runs", "`stop` it first")
        self._launcher.save_dir.snapshot(label)
        return ""

    def restore(self, label: str | None) -> str:
        self._launcher.save_dir.restore(label)
        return ""

    def _prepare_launch(self, options: LaunchOptions, file: Path) -> float:
        """Puts a launch's saves in place, and returns the seconds that no timeout counts."""
        untimed = 0.0
        if options.mode == "server":
            self.install.require_our_responder("a server with no client")
        elif options.mode == "bot":
            untimed = self._prove_bot()
        # The source can be edited between two starts in the shell or under an agent.
        if self.game.scenario.is_live:
            self._mods.build(self._recorder)
        self.install.require_configs(options.configs, self._mods.built)
        with self._counting_start_bugs_as_tests():
            saves = self._saves_for(options, file)
        for save in saves:
            self._launcher.save_dir.place(save)
        self._options = options
        self._world, *self._players = saves
        if isinstance(self._world.made_from, NewWorld):
            self._last_new_world = self._world.made_from
        return untimed

    def _add_save(self, save: Save) -> Path:
        """Gives the running game another save, and records that for `bundle --saves`."""
        save_dir = self._launcher.save_dir
        known, path = len(save_dir.checksums), save_dir.place(save)
        if len(save_dir.checksums) > known:
            self._recorder.emit(FactsChanged({"save_files": dict(save_dir.checksums)}))
        return path

    def _side_to_keep(self, key: str) -> Side:
        """Returns the only side, or raises unless it can save and leave its world and run on."""
        if self.real_save_dir:
            raise needs_throw_away_saves(key)
        side = self.game.sides.pick(None, "server")
        if len(self.game.sides.all) > 1:
            advice = "launch `singleplayer`, `bot` or `server`, or let the clients `leave` first"
            raise RecipeError(f"`{key}` would disconnect the server's clients", advice)
        side.connection.commands.require_verb(key)
        side.require_abilities(["save"])
        return side

    def _world_to_enter(
        self, world: ExistingSave | NewWorld, known: dict[str, Save], file: Path
    ) -> tuple[Save, dict[str, str]]:
        """Returns a world's save and, if the running game must generate it, the fields for that."""
        if isinstance(world, ExistingSave):
            if world.name.lower() in known:
                return known[world.name.lower()], {}
            found = replace(self.finder, world_seed=None).world(world, file)
            return self._factory.world(found, {}), {}
        # Under --world-seeds, the world of that name is a generated one.
        if world is BLANK_WORLD and BLANK in known:
            return known[BLANK], {}
        path = self._launcher.save_dir.path / file_of(world)
        if world is not BLANK_WORLD and (path.exists() or world.new.lower() in known):
            message = f'this scenario already has a world "{world.new}"'
            raise RecipeError(message, f"choose another name, or go back with `enter: {world.new}`")
        if world.size == BLANK:
            return self._factory.world(world, {}), {}
        save = Save(path, world.new, WORLD, journey=world.difficulty == "journey")
        return save, {"name": world.new} | world.model_dump(exclude={"new"})

    def _options_in_effect(self, options: LaunchOptions) -> LaunchOptions:
        """Returns a launch's options as --bot changes them. Raises if they need a client then."""
        if not self.flags.bot:
            return options
        if reason := options.reason_bot_cannot_play():
            raise _starts_no_client(reason)
        return options.model_copy(update={"mode": options.mode_in_effect(bot_only=True)})

    def _launches_bot(self) -> bool:
        """Tells whether a `launch` that is known in advance starts a bot."""
        launches = (use.instance for use in self.game.uses if isinstance(use.instance, Launch))
        return any(each.mode_in_effect(bot_only=self.flags.bot) == "bot" for each in launches)

    def _prove_bot(self) -> float:
        """Finds the bot's failed abilities outside any timeout, and returns the seconds it took."""
        self.install.require_bot()
        started = time.monotonic()
        with self._recorder.pausing_timeouts():
            self._failed_abilities = failed_abilities(self.install, self._recorder)
        return time.monotonic() - started

    def _saves_of_all_steps(self) -> list[Save]:
        """Finds or generates the saves of every `launch` and `join` that is known in advance."""
        saves: list[Save] = []
        world = None
        # A mod's fault in making a save is raised again by its step, where `xfail` can mark it.
        with suppress(BugShown):
            for use in self.game.uses:
                if isinstance(use.instance, Launch):
                    options = self._mods.without_unused_configs(use.instance)
                    world, *players = self._saves_for(options, use.file)
                    saves += [world, *players]
                elif isinstance(use.instance, Join) and world:
                    guest = self.finder.guest(use.instance.player, use.file)
                    saves.append(self._factory.character(guest, world))
        return saves

    def _saves_for(self, options: LaunchOptions, file: Path) -> list[Save]:
        """Finds or generates a launch's world, followed by its character if it has one."""
        source = self.finder.world(options.world, file)
        if options.mode == "server":
            return [self._factory.world(source, options.configs)]
        character = self.finder.character(options.player, file)
        with self._side_by_side.making_character(self._factory, character, source):
            world = self._factory.world(source, options.configs)
        return [world, self._factory.character(character, world)]

    def _start(
        self, options: LaunchOptions, new_saves: Sequence[Save], speed: Speed, deadline: float
    ) -> str:
        """Starts the sides, confirms their settings, and judges how `new_saves` were generated."""
        self._prepare_start(options)
        # A start that fails may have failed because of the seed.
        self._recorder.is_seeded = self.install.has_our_responder
        start_sides, inputs = partial(self._start_sides, options), self._inputs_of_start(options)
        overlapping = None
        if self.overlap:
            overlapping = OverlappingLaunch(self.game, self._launcher, self.overlap, inputs)
        # A later start must find the saves as the first has left them.
        self.overlap = None
        with self._counting_start_bugs_as_tests():
            if overlapping:
                deadline = overlapping.start(start_sides, deadline)
            else:
                start_sides(deadline)
        for side in self.game.sides.all:
            confirm_settings(side, options, self._recorder, deadline)
        self._launcher.save_dir.configs.require_accepted()
        self.game.pace.start(speed, deadline)
        if options.mode == "server":
            self.game.pace.run_launch_ticks(deadline)
        summary = self._record_start(options, self._launch_facts(options), deadline)
        judge_generation_logs(new_saves, self._judge)
        self._excuse_other_mods(also_the_game=True)
        if overlapping:
            overlapping.finish()
        return summary

    def _prepare_start(self, options: LaunchOptions) -> None:
        """Writes the mods, configs and settings that a start reads, and gives it the seed."""
        settings = options.settings or ClientSettings()
        self._launcher.save_dir.prepare(self._mods.built, options.configs, settings, self._recorder)
        self._launcher.seed_flags = self._seeder.flags()

    def _start_sides(self, options: LaunchOptions, deadline: float) -> None:
        mode, world, players = options.mode, self._world, self._players
        self._launcher.start(mode, world, players, deadline, self._add_side, held=True)

    def _inputs_of_start(self, options: LaunchOptions) -> object:
        """Returns a value that is equal for two starts whose save directories have equal files."""
        # As text, since True equals 1 and a config's values may be either.
        return repr((options.mode, options.settings, self._launch_facts(options)))

    def _launch_facts(self, options: LaunchOptions) -> dict[str, Any]:
        """Returns what a bundle needs to know of a start, beyond what the game tells."""
        return {
            "mods": [
                {"name": mod.name, "version": mod.version, "sha256": (mod.original or mod).sha256}
                for mod in self._mods.built
            ],
            "configs": options.configs,
            "own_configs": self._launcher.save_dir.own_configs,
            "mod_under_test": self.install.mod_under_test,
            "save_files": dict(self._launcher.save_dir.checksums),
            "world_is_named": options.world is not None,
            "player_is_named": options.player is not None,
            "world_file": str(self._world.original),
            "player_files": [str(player.original) for player in self._players],
        }

    def _record_start(self, options: LaunchOptions, facts: dict[str, Any], deadline: float) -> str:
        """Seeds the game, records what has loaded, and returns the step's summary."""
        self._seeder.seed(self.game.sides.all, deadline)
        simulated, stand_in = self.install.simulated, self.install.stand_in
        summary = self.game.record_start(
            options.mode, facts, simulated=simulated, stand_in=stand_in
        )
        bot = self.game.sides.all[0].bot
        return f"{summary}, with the bot {bot}" if bot else summary

    def _add_side(self, side: Side) -> None:
        """Adds a side that has answered, and notes whether it has loaded a tested mod."""
        # tmodloader-mcp's responder lists no mods, but it answers from the one under test.
        loaded = {mod["name"] for mod in side.loaded.get("mods", ())} or {self.install.mod}
        self._has_run_tested_mod |= not self._judge.tested.isdisjoint(loaded)
        if side.bot:
            self._apply_proof(side)
        self.game.add_side(side)

    def _apply_proof(self, side: Side) -> None:
        """Tells a bot's side what failed the proof, and records how that weakens the scenario."""
        side.failed_abilities = self._failed_abilities | side.failed_abilities
        side.require_bot_can_serve("join_bot")
        # A scenario can rest on an ability without any step for it, as when a mod spawns an enemy.
        for name, why in side.failed_abilities.items():
            self._recorder.caveat(f"the bot lacks the ability `{name}`: {why}")
        if (mod := self.install.mod) != COMPANION:
            self._recorder.caveat(f"the proof tried the companion's bot, not the copy in {mod}")

    @contextmanager
    def _counting_start_bugs_as_tests(self) -> Iterator[None]:
        """Counts the tested mod as having run if its bug breaks the start inside this block."""
        try:
            yield
        except BugShown:
            self._has_run_tested_mod = True
            raise

    def _excuse_other_mods(self, *, also_the_game: bool = False) -> None:
        """Drops the unreported faults that also happen in a run without the tested mods."""
        self.game.monitor.read_logs()
        if not (options := self._options):
            return
        mode = "multiplayer" if options.mode == "server" and self._players else options.mode
        control = ControlRun(self.install, self._mods.built, self._recorder, mode, options.configs)
        worlds = control_worlds(self._world, self._last_new_world)
        control.excuse_faults(self._judge, worlds, also_the_game=also_the_game)

    def _report_hangs(self) -> None:
        if not self.game.monitor.has_crash:
            self._hangs.report(self.game.sides.all)

    def _quit(self, deadline: float, *, save: bool = False, hasty: bool = False) -> None:
        self.game.sides.clear()
        self._launcher.quit(deadline, save=save, hasty=hasty)


def _starts_no_client(reason: str) -> RecipeError:
    return RecipeError(f"{reason}, and --bot starts none", "leave out --bot, or this recipe")


def _shortest_timeout(scenario: Scenario) -> float:
    """Returns the least of the recipe's timeout and those of its `launch` steps."""
    seconds = [scenario.header.timeout.seconds]
    for step in walk_instructions(scenario.steps):
        if step.kind is Launch:
            timeout = step.literal_options.timeout if step.literal_options else None
            seconds.append(timeout.seconds if timeout else DEFAULT_STALL_SECONDS)
    return min(seconds)
