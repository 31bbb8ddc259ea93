"""This module plans a sweep, and runs its recipes as any others."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tmlrun.api.results import RunResult
from tmlrun.api.running import Request, Views, load_cases, run_cases, starting_first_game
from tmlrun.events import Listener
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.host.install import RealInstall
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.sweep.content import CannotPlay, list_content
from tmlrun.games.tmodloader.sweep.subjects import (
    HEADING,
    VANILLA,
    Content,
    Subject,
    generating,
    list_subjects,
    list_switched_subjects,
    loading,
    switches_that_are_off,
)
from tmlrun.problems import UsageError
from tmlrun.recipe.header import ModRequirement
from tmlrun.reports.results_folder import make_state_folder, write_atomically
from tmlrun.reports.tally import RunTally
from tmlrun.runner.game import GameOptions
from tmlrun.runner.recorder import file_stem
from tmlrun.runner.selection import Case, Selection


@dataclass(frozen=True)
class Plan:
    """A `Plan` is a sweep whose recipes have been written."""

    mod: str
    files: Mapping[Path, Subject]
    accepted: Mapping[str, str]
    """The accepted findings, if this is the mod that they are about."""
    obstacle: CannotPlay | None = None
    """If it is set, the only recipe is the one that loads the mod."""

    def load(self, request: Request) -> list[Case]:
        return load_cases(self.narrow(request))

    def narrow(self, request: Request) -> Request:
        """Returns a request for the selected subjects' files alone, since thousands load slowly."""
        wanted = Selection() if self.obstacle else request.selection
        words = [word.casefold() for word in wanted.keywords]
        names = {path: subject.title.casefold() for path, subject in self.files.items()}
        known = {subject.kind for subject in self.files.values()}
        kinds = set(wanted.tags or known) - set(wanted.skip_tags)
        paths = [
            path
            for path, subject in self.files.items()
            if subject.kind in kinds and (not words or any(word in names[path] for word in words))
        ]
        share = paths[wanted.shard.index - 1 :: wanted.shard.count] if wanted.shard else paths
        has_each_word = all(any(word in names[path] for path in paths) for word in words)
        if share and has_each_word and known >= set(wanted.tags):
            selection = Selection(failed=wanted.failed)
            return replace(request, paths=share, selection=selection)
        # The usual selection says what is wrong.
        return replace(request, paths=list(self.files))


def sweeps_folder() -> Path:
    """Returns the folder that has the recipes of each mod's last sweep."""
    return make_state_folder() / "sweep"


def plan_sweep(
    mod: str | None,
    folder: Path | None,
    options: GameOptions,
    listener: Listener,
    cancel: threading.Event | None = None,
) -> Plan:
    """Writes a recipe for each subject of a mod, by default the one under test, into a folder."""
    settings = read_settings()
    install = RealInstall(settings)
    mods = [mod] if mod and mod != VANILLA else []
    if not (mod := mod or install.mod_under_test):
        advice = "run it in the mod's folder, or name an installed mod: tmlrun sweep NAME"
        raise UsageError("there is no mod to sweep", advice)
    wanted = list(map(ModRequirement, mods))
    if problems := list(install.review_mods(wanted, {})):
        raise UsageError.of(problems)
    if mod in install.client_only_mods(wanted):
        message = f"{mod} has `side = Client`, and a sweep runs on a server"
        raise UsageError(message, "test it with recipes that launch a client")
    obstacle = None
    try:
        content_with = partial(list_content, install, mod, mods, options, listener, cancel)
        subjects = list(_list_all_subjects(mod, content_with))
    except CannotPlay as error:
        if folder:
            raise
        subjects, obstacle = [loading(mod)], error
    folder = folder or sweeps_folder() / file_stem(mod)
    accepted = settings.accepted if install.mod_under_test in (mod, None) else {}
    return Plan(mod, _write_recipes(folder, subjects, mods), accepted, obstacle)


def _list_all_subjects(mod: str, content_with: Callable[[Configs], Content]) -> Iterator[Subject]:
    yield from list_subjects(mod, usual := content_with({}))
    if switches := switches_that_are_off(usual):
        switched = None
        with suppress(CannotPlay):
            switched = content_with(switches)
        yield from list_switched_subjects(mod, usual, switched)
    yield generating()


def _write_recipes(
    folder: Path, subjects: Iterable[Subject], mods: Sequence[str]
) -> dict[Path, Subject]:
    """Writes the recipes in place of an earlier sweep's, and touches no other file."""
    files: dict[Path, Subject] = {}
    for subject in subjects:
        stem = file_stem(subject.name.rpartition("/")[2])
        path, number = folder / subject.kind / f"{stem}.yaml", 1
        while path in files:
            number += 1
            path = path.with_name(f"{stem}_{number}.yaml")
        files[path] = subject
    texts = {path: subject.recipe(mods).encode() for path, subject in files.items()}
    old = {path: path.read_bytes() for path in folder.glob("*/*.yaml")}
    own = {path for path, text in old.items() if text.startswith(HEADING.encode())}
    if taken := sorted(texts.keys() & old.keys() - own):
        raise UsageError(f"{taken[0]} is not a sweep's recipe", "move it, or name another folder")
    for path in own - texts.keys():
        path.unlink(missing_ok=True)
    for path, text in texts.items():
        # Another shard may be reading it.
        if old.get(path) != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text)
    return files


def run_sweep(
    plan: Plan, request: Request, views: Views, cancel: threading.Event | None = None
) -> tuple[RunResult, list[str]]:
    """Runs the selected subjects. Also returns the accepted findings that none of them showed."""
    narrowed, tally = plan.narrow(request), RunTally()

    def all_views(out: Path) -> Mapping[str, Listener]:
        return {**views(out), "the tally": tally.add}

    # A run that can be cancelled has its games in a worker.
    with nullcontext() if cancel else starting_first_game(narrowed) as game:
        cases = load_cases(narrowed)
        result = run_cases(request, cases, all_views, cancel, game)
    if plan.obstacle and result.ok:
        raise plan.obstacle
    # What was left out, or ended early, may still have the finding.
    is_whole = len(cases) == len(plan.files) and not (plan.obstacle or result.not_run)
    if not is_whole or any(each.status == "error" for each in result.scenarios):
        return result, []
    seen = {name for each in tally.scenarios for name in each.finished.accepted}
    return result, [name for name in plan.accepted if name not in seen]
