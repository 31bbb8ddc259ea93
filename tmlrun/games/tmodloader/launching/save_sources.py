"""This module finds the worlds and characters that a recipe names, and generates new ones."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.formats.world_header import (
    guess_display_name,
    read_name_and_journey,
    require_readable_header,
)
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.cache import cache_entry
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.host.install import COMPANION, Install
from tmlrun.games.tmodloader.host.logs import Record, read_records
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.games.tmodloader.host.systems import local_path
from tmlrun.games.tmodloader.launching.game_launcher import GameLauncher, Generation
from tmlrun.games.tmodloader.launching.game_process import MAKING_THE_CHARACTER, MAKING_THE_WORLD
from tmlrun.games.tmodloader.launching.monitor import MODS_LOADED, SERVER_STARTED, Monitor
from tmlrun.games.tmodloader.launching.save_dir import Save, open_save_dir
from tmlrun.games.tmodloader.values.launch_options import (
    DEFAULT_CHARACTER,
    DEFAULT_WORLD,
    DIFFICULTIES,
    SIZES,
    ExistingSave,
    NewCharacter,
    NewWorld,
)
from tmlrun.problems import BugShown, SetupError, StepFailed, UsageError
from tmlrun.recipe.project import resolve_named_file
from tmlrun.runner.recorder import Recorder

DEFAULT_STALL_SECONDS = 300.0
_GENERATION_SECONDS = 3600
_SAVES_KEPT = 64
_LOG = "making.log"

_Generate = Callable[[GameLauncher, float], Path]
"""It has a launcher's game make a save before a deadline, and returns the save's file."""


@dataclass(frozen=True)
class SaveFinder:
    """A `SaveFinder` turns a recipe's choice of a save into a file, or a save to generate."""

    settings: Settings
    project: Path
    simulated: bool

    def world(self, choice: ExistingSave | NewWorld | None, file: Path) -> Path | NewWorld:
        """Returns the world that the recipe in `file` names, or else the default one."""
        if choice is None and self.settings.world and not self.simulated:
            return self._find_configured("world", self.settings.world)
        if not isinstance(choice, ExistingSave):
            return choice or DEFAULT_WORLD
        if choice.is_file:
            return resolve_named_file(file, choice.name, self.project, choice.span)
        return save_layout.find_world(self._require_save_dir(choice), choice.name)

    def character(
        self, choice: ExistingSave | NewCharacter | None, file: Path
    ) -> Path | NewCharacter:
        """Returns the character that the recipe in `file` names, or else the default one."""
        if choice is None and self.settings.player and not self.simulated:
            return self._find_configured("player", self.settings.player)
        if not isinstance(choice, ExistingSave):
            return choice or DEFAULT_CHARACTER
        if choice.is_file:
            return resolve_named_file(file, choice.name, self.project, choice.span)
        return save_layout.find_character(self._require_save_dir(choice), choice.name)

    def guest(self, choice: ExistingSave | NewCharacter, file: Path) -> Path | NewCharacter:
        """Returns the character that a `join` step names."""
        # The simulator can't read real characters, so it makes one of that name.
        if self.simulated and isinstance(choice, ExistingSave) and not choice.is_file:
            return choice.as_new_character()
        return self.character(choice, file)

    def _find_configured(self, key: str, written: str) -> Path:
        """Returns the file that the setting `world` or `player` names, or raises UsageError."""
        suffix, find, list_saves = {
            "world": (".wld", save_layout.find_world, save_layout.worlds),
            "player": (".plr", save_layout.find_character, save_layout.characters),
        }[key]
        save_dir = self.settings.save_dir
        advice = f"give a saved one's name or a {suffix} file, or unset it to have one made"
        if written.lower().endswith(suffix):
            try:
                if (path := local_path(written, Path.cwd())).is_file():
                    return path
            except ValueError as error:
                advice = str(error)
        elif save_dir:
            with suppress(UsageError):
                return find(save_dir, written)
        others = [f"there is {path}" for path in list_saves(save_dir).values()] if save_dir else []
        raise UsageError(
            f"{self.settings.origins[key]} is {written}, and there is no such {key}",
            advice,
            details=others or [f"{save_dir} has none"],
        )

    def _require_save_dir(self, choice: ExistingSave) -> Path:
        """Returns the user's save directory, to look for `choice` in. Raises if none is set."""
        if self.settings.save_dir is None:
            raise UsageError(
                f'there is no save directory to look for "{choice.name}" in',
                f"set TMODLOADER_SAVE_DIR, or write {{new: {choice.name}}} to have one made",
            )
        return self.settings.save_dir


@dataclass(frozen=True)
class SaveFactory:
    """A `SaveFactory` makes a `Save` of a file, or has the game generate one and caches it."""

    install: Install
    mods: Sequence[Mod]
    recorder: Recorder
    allowed: Sequence[str] = ()
    """These are the texts under `allow_log_errors`."""
    _: KW_ONLY
    tested: Sequence[str] = ()
    stall_seconds: float = DEFAULT_STALL_SECONDS
    purpose: str = ""
    """It is added to the notes about generation, as in " without Demo"."""

    def world(self, source: Path | NewWorld, configs: Configs) -> Save:
        """Returns the world in that file, or a generated one from the cache."""
        if isinstance(source, Path):
            if not self.install.simulated:
                require_readable_header(source)
            name, journey = read_name_and_journey(source)
            return Save(source, name, is_world=True, journey=journey)
        # The default world is made with default configs, so that all recipes can share it.
        configs = {} if source is DEFAULT_WORLD else configs
        generate = partial(self._generate_world, source, configs)
        file = self._cached_save(["world", vars(source), configs], generate, is_world=True)
        journey = source.difficulty == "journey"
        return Save(file, source.new, is_world=True, made_from=source, journey=journey)

    def character(self, source: Path | NewCharacter, world: Save) -> Save:
        """Returns the character in that file, or a generated one that can enter `world`."""
        if isinstance(source, Path):
            return Save(source, guess_display_name(source), is_world=False)
        generate = partial(self._generate_character, source, world)
        file = self._cached_save(["character", source.new, world.journey], generate, is_world=False)
        return Save(file, source.new, is_world=False, made_from=source)

    def _generate_world(
        self, world: NewWorld, configs: Configs, launcher: GameLauncher, deadline: float
    ) -> Path:
        self.recorder.note(f'making the world "{world.new}"{self.purpose}, which is then cached')
        save_dir = launcher.save_dir
        # The game would expand a variable in the path.
        stem = re.sub(r'[\s<>:"|?*.%$~]', "_", world.new)
        path = save_dir.path / "Worlds" / f"{stem}.wld"
        path.parent.mkdir()
        # The game names a new world's file itself, unless its path is in this file.
        config = save_dir.path / "serverconfig.txt"
        difficulty = DIFFICULTIES.index(world.difficulty)
        lines = f"world={self.install.host.path_for_game(path)}\ndifficulty={difficulty}\n"
        config.write_text(lines, "utf-8")
        flags: list[str | Path] = ["-autocreate", str(SIZES.index(world.size) + 1)]
        flags += ["-config", config, "-worldname", world.new, "-seed", world.seed]
        if world.evil != "random":
            flags += ["-tmlrunevil", world.evil]
        save_dir.configs.write(configs)
        self.recorder.scrubber.learn(configs)
        # The server saves a new world before it loads it, so it needn't be asked to.
        made = launcher.start_server(path, deadline, flags).loaded["world"]
        # The simulator's worlds have no evil.
        if world.evil not in ("random", made.get("evil", world.evil)):
            message = f'the world "{world.new}" got {made["evil"]}, not {world.evil}'
            raise SetupError(message, "a mod may have chosen; leave `evil` out")
        save_dir.configs.require_accepted()
        return path

    def _generate_character(
        self, character: NewCharacter, world: Save, launcher: GameLauncher, deadline: float
    ) -> Path:
        name = character.new
        self.recorder.note(f'making the character "{name}"{self.purpose}, which is then cached')
        # No flag makes a character, so a server on any world is asked to.
        server = launcher.start_server(launcher.save_dir.place(world), deadline).connection
        server.call("makeplayer", {"name": name, "journey": world.journey}, deadline)
        [path] = save_layout.characters(launcher.save_dir.path).values()
        return path

    def _cached_save(self, key: object, generate: _Generate, *, is_world: bool) -> Path:
        """Returns the cached save for `key`, and has it generated first if there is none."""
        # Mods take part in making a world or a character, so each build of them has its own.
        code = {mod.name: mod.version if mod.name == COMPANION else mod.sha256 for mod in self.mods}
        entry = cache_entry(
            "saves-2",
            [self.install.identity, code, key],
            partial(self._fill_cache_entry, generate, is_world=is_world),
            kept=_SAVES_KEPT,
            conditions=(self.allowed, self.tested, self.stall_seconds),
        )
        for path in entry.glob("Worlds/*.wld" if is_world else "Players/*.plr"):
            return path
        raise SetupError(f"the cache at {entry} is damaged", "delete that folder")

    def _fill_cache_entry(self, generate: _Generate, entry: Path, *, is_world: bool) -> None:
        """Runs `generate` in a game of its own, and copies the save and the log into `entry`."""
        install, mods = self.install, self.mods
        # tmodloader-mcp's responder can neither save a world nor make a character.
        if not install.has_our_responder:
            install, mods = install.with_companion(mods, self.recorder)
        judge = Judge(self.allowed, self.tested)
        monitor = Monitor(self.recorder.for_set_up_game(), judge)
        generation = Generation(_phase_of_making(is_world), self.stall_seconds)
        with open_save_dir(install) as save_dir:
            save_dir.enable_mods(mods)
            with GameLauncher(save_dir, monitor, generation=generation) as launcher:
                try:
                    file = generate(launcher, time.monotonic() + _GENERATION_SECONDS)
                except BugShown:
                    raise
                except StepFailed as error:
                    kind = BugShown if judge.blames_tested() else SetupError
                    raise kind.of([*judge.take_problems(), *error.problems]) from None
            copy = save_layout.copy_world if is_world else save_layout.copy_character
            copy(file, entry)
        logs = [process.log for process in monitor.processes if process.log]
        write_records(entry / _LOG, (record for log in logs for record in log.all_records()))


def write_records(file: Path, records: Iterable[Record]) -> None:
    file.write_text("".join(f"{record.text}\n" for record in records), "utf-8", newline="")


def generation_records(save: Save) -> Iterator[Record]:
    """Yields what the game logged while it generated a save, after the mods had loaded."""
    # The loading of mods is left out, as the scenario's own start repeats it.
    begins_after = MODS_LOADED if save.is_world else SERVER_STARTED
    is_generating = False
    for record in read_records(save.original.parent.parent / _LOG):
        if record.message.startswith((MODS_LOADED, SERVER_STARTED, "Starting tModLoader")):
            is_generating = record.message.startswith(begins_after)
        elif is_generating:
            yield record


def judge_generation_logs(saves: Iterable[Save], judge: Judge) -> None:
    """Gives the judge the logs of generated saves, whose faults the cache would otherwise hide."""
    for save in saves:
        if save.made_from:
            for record in generation_records(save):
                judge.judge_record("server", record, _phase_of_making(save.is_world))


def _phase_of_making(is_world: bool) -> str:
    """Returns the phrase that messages use for the generation of a world or a character."""
    return MAKING_THE_WORLD if is_world else MAKING_THE_CHARACTER
