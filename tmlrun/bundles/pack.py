"""Makes a bundle."""

import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from tmlrun import __version__, events
from tmlrun.bundles import evidence
from tmlrun.bundles.archive import objection_to_file, require_room, write_archive
from tmlrun.bundles.manifest import GAME, RECIPE, Manifest
from tmlrun.bundles.opening import opened_bundle
from tmlrun.bundles.outcome import launches_in, outcome_of, scrubber_for
from tmlrun.bundles.subject import Subject, read_sources
from tmlrun.problems import Problem, SetupError, UsageError
from tmlrun.processes.scratch import scratch_folder
from tmlrun.recipe.files import shown
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.project import in_project_of
from tmlrun.runner.registry import find_game, shared_settings
from tmlrun.scrubbing.recipes import learn_recipes, scrubbed_recipe
from tmlrun.scrubbing.secrets import SECRET
from tmlrun.values import spellings


@dataclass
class Packed:
    manifest: Manifest
    name: str
    recipe_text: str
    sizes: dict[str, int]
    notes: list[str]


def pack(subject: Subject, output: Path, *, saves: bool) -> Packed:
    """Nothing is written to `output` unless it opens and its recipe loads."""
    if saves and not subject.folder:
        raise UsageError("--saves needs a run, to know which ones", "run it, and bundle the run")
    try:
        with scratch_folder() as staging:
            packing = _Packing(subject, staging, saves=saves)
            sizes = packing.sizes()
            require_room("this", sizes.values())
            write_archive(draft := staging / "draft.zip", packing.manifest, packing.files)
            _require_runnable(draft)
            _deliver(draft, output)
    except OSError as error:
        message = f"{output} can't be made: {error.strerror}: {error.filename or output}"
        raise SetupError(message, "check the disk and its permissions") from error
    recipe = packing.files[f"{RECIPE}/{packing.manifest.recipe}"]
    assert isinstance(recipe, bytes)
    return Packed(packing.manifest, packing.name, recipe.decode(), sizes, packing.notes)


class _Packing:
    def __init__(self, subject: Subject, staging: Path, *, saves: bool) -> None:
        scenario, stream = subject.scenarios[0], subject.stream
        self._subject, self._project = subject, scenario.project
        self._bundling = find_game(scenario.language.game).bundling()
        self._scrubber = scrubber = scrubber_for(stream)
        self.files: dict[str, bytes | Path] = {}
        self.notes: list[str] = []
        with in_project_of(scenario.file):
            allowed = shared_settings().allow_log_errors
            scrubber.learn(list(self._bundling.own_settings()))
        self._sources = read_sources(scenario)
        learn_recipes(list(self._sources.values()), scrubber)
        for each in subject.scenarios:
            scrubber.learn(each.variables)
        outcome, results = None, {}
        if subject.folder:
            evidence.learn_from_logs(subject.folder, stream, scrubber)
            outcome = outcome_of(stream, scenario, scrubber)
            results = evidence.stage_results(subject.folder, stream, scrubber, staging)
        else:
            self.notes.append("there is no result to compare with: for that, bundle a run")
        self._add_sources()
        named = self._add_named_files(outcome.simulated if outcome else None)
        contribution = self._bundling.contribution(launches_in(stream), named, saves=saves)
        for name, path in contribution.files.items():
            self._add(f"{GAME}/{name}", path)
        self.files |= results
        self.notes += contribution.notes
        setup = scrubber.data(contribution.setup)
        if setup != contribution.setup or SECRET in str(setup):
            self.notes.append("the game's settings were scrubbed, which may change what it does")
        self.name = scrubber.text(scenario.name if subject.folder else scenario.file.stem)
        overrides = scrubber.data(subject.overrides)
        unchanged = {k: v for k, v in subject.overrides.items() if overrides.get(k) == v}
        self.manifest = Manifest(
            tmlrun=__version__,
            game=scenario.language.game,
            recipe=self._in_project(scenario.file.resolve()),
            case=subject.case,
            vars=overrides,
            spellings=spellings(unchanged),
            allow_log_errors=[scrubber.data(text) for text in allowed],
            outcome=outcome,
            setup=setup,
        )
        if overrides != subject.overrides or SECRET in str(overrides):
            self.notes.append("a --var was scrubbed, which may change what the recipe does")

    def sizes(self) -> dict[str, int]:
        return {
            name: len(source) if isinstance(source, bytes) else source.stat().st_size
            for name, source in self.files.items()
        }

    def _add(self, name: str, source: bytes | Path) -> None:
        if objection := objection_to_file(name, self._bundling.suffixes):
            raise UsageError(f"{name.partition('/')[2]} {objection}", "rename it")
        self.files[name] = source
        if self._names_a_user(name.partition("/")[2]):
            self.notes.append(f"the name of {name} holds a user name, which the run needs")

    def _names_a_user(self, text: str) -> bool:
        return self._scrubber.text(text) != self._scrubber.text(text, keep_names=True)

    def _in_project(self, path: Path) -> str:
        if not path.is_relative_to(self._project):
            raise UsageError(f"{shown(path)} is outside the project, {self._project}", "move it in")
        return path.relative_to(self._project).as_posix()

    def _add_sources(self) -> None:
        for path, written in self._sources.items():
            name = f"{RECIPE}/{self._in_project(path)}"
            text = scrubbed_recipe(written, self._scrubber)
            self._add(name, text.encode())
            if text != written:
                self.notes.append(f"{name} was scrubbed, which may change what it does")
            if self._names_a_user(text):
                self.notes.append(f"{name} holds a user name, left in since steps may need it")

    def _add_named_files(self, simulated: bool | None) -> set[Path]:
        """A baseline goes in as the run saw it, though it may have been approved anew since."""
        subject = self._subject
        named: dict[Path, Path | None] = {
            path: path
            for scenario in subject.scenarios
            for path in self._bundling.named_files(
                scenario, Preview(scenario).uses, simulated=simulated
            )
        }
        for event in subject.stream:
            if isinstance(event, events.Compared) and subject.folder:
                seen = event.expected and evidence.kept_file(subject.folder, event.expected)
                named[Path(event.baseline).resolve()] = seen or None
        for path, source in named.items():
            if source:
                self._add(f"{RECIPE}/{self._in_project(path)}", source)
        return set(named)


def _require_runnable(draft: Path) -> None:
    try:
        with opened_bundle(draft, {}):
            pass
    except UsageError as error:
        advice = "a recipe's paths must start from its own folder, and stay inside the project"
        problem = Problem("the recipe doesn't load from the bundle, so none was made", advice)
        raise UsageError.of([problem, *error.problems]) from None


def _deliver(draft: Path, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    aside = output.with_name(f".{uuid.uuid4().hex}.part")
    try:
        shutil.copyfile(draft, aside)
        aside.replace(output)
    finally:
        aside.unlink(missing_ok=True)
