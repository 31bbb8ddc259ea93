"""Which game answers, and what each of them can't do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from tmlrun.games.tmodloader.connection.mailbox import KINDS, Mailbox
from tmlrun.games.tmodloader.host.install import Install, Simulator, needs_real_game
from tmlrun.games.tmodloader.host.mod_folder import may_carry_responder
from tmlrun.games.tmodloader.host.native import BOTH_WAYS
from tmlrun.games.tmodloader.host.real_install import RealInstall
from tmlrun.games.tmodloader.host.release import release_in
from tmlrun.games.tmodloader.host.settings import Settings, read_settings, real_save_dir
from tmlrun.games.tmodloader.language.steps.lifecycle import (
    Join,
    Launch,
    Leave,
    Restart,
    Restore,
    Snapshot,
    Stop,
)
from tmlrun.games.tmodloader.launching.sources import Sources
from tmlrun.games.tmodloader.protocol.names import fold
from tmlrun.games.tmodloader.targets.attached import AttachedSession, not_when_attached
from tmlrun.games.tmodloader.targets.bundled import BundledInstall, BundledSources
from tmlrun.games.tmodloader.targets.launched import LaunchedSession
from tmlrun.games.tmodloader.values.save_choices import NewCharacter
from tmlrun.problems import Problem, TmlrunError, UsageError, suggest
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.project import project_folder
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Need, Use
from tmlrun.runner.bundling import Carried
from tmlrun.runner.game import GameOptions, KeptGame, Session, Target
from tmlrun.runner.recorder import Recorder


def choose_target(options: GameOptions, *, may_simulate: bool) -> Target:
    settings, carried = read_settings(search=not options.sim), options.carried
    if options.attach:
        return Attached(settings, unprotected=options.unprotected)
    if options.sim or (may_simulate and not options.in_place and _falls_back(settings)):
        return Launched(Simulator(base=options.sim_base), settings, carried)
    install = BundledInstall(settings, carried) if carried else RealInstall(settings)
    install.port = options.port
    in_place = real_save_dir(install.save_dir) if options.in_place else None
    if in_place:
        install.host.spell(in_place)  # raises if the game can't reach it
    return Launched(install, replace(settings, save_dir=install.save_dir), carried, in_place)


def _falls_back(settings: Settings) -> bool:
    """Raises UsageError if there is no game, and a pass on the simulator would mislead."""
    if not settings.names_no_game:
        return False
    reasons = list(settings.blank.values())
    if settings.mod_name:
        reasons.append(f"{settings.mod_name} is under test, and the simulator loads no mod")
    if reasons:
        message = "no game is set up, and `fallback: sim` doesn't apply"
        raise UsageError(message, BOTH_WAYS, details=reasons)
    return True


def _at(use: Use, error: TmlrunError | Invalid) -> list[Problem]:
    return [replace(problem, span=problem.span or use.span) for problem in error.problems]


class Launched(Target):
    def __init__(
        self,
        install: Install,
        settings: Settings,
        carried: Carried | None,
        in_place: Path | None = None,
    ) -> None:
        self._carried = carried
        self.simulated, self.stand_in = install.simulated, install.stand_in
        self._in_place = in_place
        self._install = install
        self._settings = settings
        self._project = project_folder()

    def session(self, scenario: Scenario, recorder: Recorder) -> Session:
        return LaunchedSession(
            scenario, recorder, self._install, self._sources(scenario), self._in_place
        )

    def launch_to_share(self, scenario: Scenario) -> str | None:
        from tmlrun.games.tmodloader.targets.reused import launch_to_share

        if self._in_place or not self._install.has_our_responder:
            return None
        launch = launch_to_share(scenario, self._sources(scenario))
        # The same `launch` of another project loads other mods.
        return None if launch is None else f"{self._project}\n{launch}"

    def shared_session(
        self, scenario: Scenario, recorder: Recorder, kept: KeptGame | None, *, is_last: bool
    ) -> Session:
        from tmlrun.games.tmodloader.targets.reused import Kept, SharedSession

        assert kept is None or isinstance(kept, Kept)
        sources = self._sources(scenario)
        return SharedSession(scenario, recorder, self._install, sources, kept, is_last=is_last)

    def review(self, scenario: Scenario, uses: Sequence[Use]) -> Iterator[Problem]:
        wanted = scenario.header.mods or ()
        unmet = list(self._install.review_mods(wanted, {}))
        for problem in unmet:
            yield replace(problem, span=scenario.key_spans.get("mods"))
        # After a `restart`, only the run can tell which mods a `launch` gets.
        for use in takewhile(lambda use: use.kind is not Restart, () if unmet else uses):
            if isinstance(use.word, Launch) and use.word.configs:
                for problem in self._install.review_mods(wanted, use.word.configs):
                    yield replace(problem, span=use.span)
        in_game = [use for use in uses if Need.GAME in use.needs() or use.kind is Restart]
        if in_game and not any(use.kind is Launch for use in uses):
            advice = "add a `launch` step, or drive a running game with --attach"
            yield Problem("this needs a game, and nothing launches one", advice, in_game[0].span)
        players: list[str | None] = []
        for use in uses:
            try:
                self._require_ability(use)
                players += self._players_of(use, self._sources(scenario))
            except (TmlrunError, Invalid) as error:
                players.append(None)
                yield from _at(use, error)
        if None not in players:
            yield from _unknown_sides(uses, ["server", "client", *filter(None, players)])

    def _sources(self, scenario: Scenario) -> Sources:
        where = (self._settings, scenario.project, self.simulated)
        return BundledSources(*where, self._carried) if self._carried else Sources(*where)

    def _require_ability(self, use: Use) -> None:
        what = f"this `{use.kind.key}`"
        if self.simulated and Need.REAL_GAME in use.needs():
            raise needs_real_game(what)
        server_alone = isinstance(use.word, Launch) and use.word.mode == "server"
        if Need.RESPONDER in use.needs() or server_alone:
            self._install.require_our_responder(what)
        mods = use.word.mods if isinstance(use.word, Restart) else None
        if mods and (problems := list(self._install.review_mods(mods, {}))):
            raise UsageError.of(problems)

    def _players_of(self, use: Use, sources: Sources) -> list[str | None]:
        """Who it brings into the game; None for a name that only the game can tell."""
        source: Path | NewCharacter
        if isinstance(use.word, Launch):
            sources.world(use.word.world, use.file)
            if use.word.mode == "server":
                return []
            source = sources.character(use.word.player, use.file)
        elif isinstance(use.word, Join):
            source = sources.guest(use.word.player, use.file)
        else:
            return [None] if use.kind in (Launch, Join) else []
        return [source.new if isinstance(source, NewCharacter) else None]


def _unknown_sides(uses: Sequence[Use], names: list[str]) -> Iterator[Problem]:
    known = set(map(fold, names))
    for use in uses:
        name = use.word.player if isinstance(use.word, Leave) else use.side
        if name and fold(name) not in known:
            nearest = suggest(name, names, list_up_to=0)
            advice = f"{nearest} the sides are {', '.join(dict.fromkeys(names))}".strip()
            yield Problem(f'there is no side "{name}"', advice, use.span)


def _require_responder(mod: str, source: Path, save_dir: Path) -> None:
    mailbox = Mailbox(save_dir, mod, lambda exchange: None)
    has_answered = any(
        mailbox.files(role, kind) for role in ("hooks", "commands") for kind in KINDS
    )
    if source.is_dir() and not has_answered and not may_carry_responder(source):
        raise UsageError(
            f"{mod} carries no responder, so a game that you started can't answer tmlrun",
            f"let tmlrun start the game, as `tmlrun shell` does; or run `tmlrun init --vendor` in "
            f"{source}, build the mod in the game, and have a folder "
            f"{save_dir / 'ModSources' / mod}",
        )


class Attached(Target):
    simulated = False

    def __init__(self, settings: Settings, *, unprotected: bool) -> None:
        missing = {
            "TMODLOADER_SAVE_DIR": settings.save_dir,
            "TMODLOADER_MOD_SOURCE or TMODLOADER_MOD_NAME": settings.mod_name,
        }
        if settings.save_dir is None or settings.mod_name is None:
            names = " and ".join(name for name, value in missing.items() if not value)
            raise UsageError(
                f"--attach needs {names}",
                "they name the game's save directory and the mod that carries the responder",
            )
        self._where = (real_save_dir(settings.save_dir), settings.mod_name, settings.install)
        self._source = settings.mod_source
        self._unprotected = unprotected
        release = release_in(settings.install) if settings.install else None
        self.stand_in = bool(release and release.stand_in)
        if settings.mod_source:
            _require_responder(settings.mod_name, settings.mod_source, self._where[0])

    def session(self, scenario: Scenario, recorder: Recorder) -> Session:
        return AttachedSession(scenario, recorder, *self._where, self._source)

    def review(self, scenario: Scenario, uses: Sequence[Use]) -> Iterator[Problem]:
        for use in uses:
            word = use.word
            if use.kind in (Snapshot, Restore, Stop, Restart) and not self._unprotected:
                yield Problem(
                    f"`{use.kind.key}` can't protect an attached world: it is live and autosaves",
                    "leave out --attach, or add --unprotected to run without this step",
                    use.span,
                )
            elif use.kind in (Join, Leave):
                yield from _at(use, not_when_attached(f"`{use.kind.key}`"))
            elif isinstance(word, Launch) and (word.configs or word.settings):
                yield from _at(use, not_when_attached("`configs` or `settings`"))
