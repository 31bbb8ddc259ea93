"""Which game answers, and what each of them can't do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from tmlrun.games.bridges.session import review_common
from tmlrun.games.sts2 import hosts
from tmlrun.games.sts2.lifecycle import Launch, Restart, Restore, Snapshot, Stop
from tmlrun.games.sts2.prepared import prepared_save
from tmlrun.games.sts2.session import Sts2Session
from tmlrun.games.sts2.settings import Settings, save_folder
from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Need, Use
from tmlrun.runner.config import find_config
from tmlrun.runner.game import GameOptions, Session, Target
from tmlrun.runner.recorder import Recorder


def choose_target(options: GameOptions, *, may_simulate: bool) -> Target:
    config = find_config()
    settings = config.table(Settings)
    is_configured = Settings.key in config.root.entries
    if options.attach:
        return _Attached(partial(hosts.Attached, settings=settings), options)
    if options.sim or (may_simulate and not is_configured and not options.in_place):
        return _Launched(hosts.Simulated, replace(options, sim=True))
    if not (settings.start and config.path):
        raise UsageError(
            "[sts2] in tmlrun.toml has no `start`"
            if is_configured
            else "Slay the Spire 2 is not set up: no tmlrun.toml has a table [sts2]",
            "give it `start` and `save_dir`; or use the simulator with --sim, "
            "or a running game with --attach",
        )
    if settings.source and not settings.source.is_dir():
        raise UsageError(f"`source` of [sts2] is {settings.source}, which is not a folder")
    home, saves = config.path.parent, save_folder(config)
    return _Launched(partial(hosts.Installed, settings=settings, home=home, saves=saves), options)


class _Sts2Target(Target):
    def __init__(self, host: Callable[[Recorder], hosts.Host], options: GameOptions) -> None:
        self._host = host
        self._options = options
        self.simulated = options.sim
        self.only_one = None if options.sim else "one Slay the Spire 2 on a machine"

    def session(self, scenario: Scenario, recorder: Recorder) -> Session:
        return Sts2Session(scenario, recorder, self._host(recorder))


class _Launched(_Sts2Target):
    def review(self, scenario: Scenario, uses: Sequence[Use]) -> Iterator[Problem]:
        yield from review_common(scenario, uses)
        in_game = [use for use in uses if Need.GAME in use.needs() or use.kind is Restart]
        if in_game and not any(use.kind is Launch for use in uses):
            advice = "add a `launch` step, or drive a running game with --attach"
            yield Problem("this needs a game, and nothing launches one", advice, in_game[0].span)
        for use in uses:
            if isinstance(use.word, Launch) and use.word.save:
                try:
                    save = prepared_save(use.file, use.word.save, use.project)
                    save.require_readable(simulated=self.simulated)
                except Invalid as error:
                    yield replace(error.problems[0], span=use.span)


class _Attached(_Sts2Target):
    def review(self, scenario: Scenario, uses: Sequence[Use]) -> Iterator[Problem]:
        yield from review_common(scenario, uses)
        for use in uses:
            if use.kind in (Snapshot, Restore, Stop, Restart) and not self._options.unprotected:
                yield Problem(
                    f"`{use.kind.key}` can't protect an attached run: it is live and autosaves",
                    "leave out --attach, or add --unprotected to run without this step",
                    use.span,
                )
            elif isinstance(use.word, Launch) and use.word.save:
                message = "a prepared save can't be put under an attached game"
                yield Problem(message, "leave out --attach, or `save`", use.span)
