"""This module selects the scenarios of a run, and names the folder of each one's results."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from tmlrun.problems import UsageError, join_with_or, suggest
from tmlrun.recipe.preview import planned_calls
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.loading import find_game
from tmlrun.runner.recorder import file_stem
from tmlrun.user_files import display_path

MAX_RUNS = 100_000
_NAMES_SHOWN = 20
_REPEAT_MARK = re.compile(r" \(repeat \d+\)$")


@dataclass(frozen=True)
class Case:
    """A `Case` is one run of a scenario, with a name and folder that no selection changes."""

    scenario: Scenario
    number: int
    """Its place among the scenarios of its file, from 0."""
    folder: str
    repeat: int = 1

    @property
    def name(self) -> str:
        """Returns the scenario's name, with the number of the repeat from the second on."""
        return self.scenario.name + (f" (repeat {self.repeat})" if self.repeat > 1 else "")

    @property
    def file_and_name(self) -> tuple[str, str]:
        return display_path(self.scenario.file), self.name

    def skipped(self, reason: str) -> "Case":
        """Returns this case as if its recipe said `skip` with that reason."""
        header = self.scenario.header.model_copy(update={"skip": reason})
        return replace(self, scenario=replace(self.scenario, header=header))

    def name_contains(self, keyword: str) -> bool:
        """Returns whether the scenario's name, or its file's, holds the keyword in any case."""
        texts = (self.scenario.name, self.scenario.file.stem)
        return any(keyword.casefold() in text.casefold() for text in texts)


@dataclass(frozen=True)
class Shard:
    """A `Shard` is one of `count` even parts of a suite. `index` counts from 1."""

    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """Parses the `I/N` of `--shard`."""
        found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            advice = "write I/N with I from 1 to N: 2/4 is the second of four parts"
            raise UsageError(f'--shard got "{text[:40]}"', advice)
        return cls(int(found[1]), int(found[2]))


@dataclass(frozen=True)
class Selection:
    tags: Sequence[str] = ()
    skip_tags: Sequence[str] = ()
    keywords: Sequence[str] = ()
    case: int | None = None
    """Which case of each recipe's matrix, from 1."""
    no_client: bool = False
    shard: Shard | None = None
    failed: Collection[tuple[str, str]] | None = None
    """The file and name of each scenario that the last run failed or never reached."""
    repeat: int = 1
    require: int = 0
    """The run fails if fewer scenarios than this ran."""

    def __post_init__(self) -> None:
        if self.require < 0:
            raise UsageError(f"--require got {self.require}", "give how many scenarios must run")


def make_cases(scenarios: Iterable[Scenario]) -> list[Case]:
    """Gives each scenario a folder name of its own. Call it before selecting, to keep it stable."""
    cases = []
    in_file: Counter[object] = Counter()
    for scenario in scenarios:
        cases.append(Case(scenario, in_file[scenario.file], file_stem(scenario.name)))
        in_file[scenario.file] += 1
    sharing = Counter(case.folder for case in cases)
    taken: Counter[str] = Counter()
    for index, case in enumerate(cases):
        if sharing[case.folder] > 1:
            scenario = case.scenario
            place = scenario.file.resolve().relative_to(scenario.project.resolve()).as_posix()
            digest = hashlib.sha256(ascii((place, scenario.name)).encode()).hexdigest()
            folder = f"{case.folder}_{digest[:6]}"
            taken[folder] += 1
            # Only the same recipe in two projects has the same hash.
            if taken[folder] > 1:
                folder += f"_{taken[folder]}"
            cases[index] = replace(case, folder=folder)
    return cases


def select(cases: Sequence[Case], selection: Selection) -> list[Case]:
    """Returns the cases that the selection takes, with repeats. Raises UsageError for none."""
    chosen = _filter_by_keywords(_filter_by_tags(cases, selection), selection.keywords)
    if selection.case is not None:
        chosen = _filter_by_case(chosen, selection.case)
    if selection.no_client:
        chosen = [skip_if_client_needed(case) for case in chosen]
    if selection.shard:
        chosen = _filter_by_shard(chosen, selection.shard)
    # After the shard, since each machine has a last run of its own.
    if selection.failed is not None:
        chosen = _filter_by_last_failed(chosen, cases, selection.failed)
    if selection.repeat < 1 or len(chosen) * selection.repeat > MAX_RUNS:
        message = f"--repeat must make from 1 to {MAX_RUNS:,} runs in all"
        raise UsageError(message, "change the number, or select fewer scenarios")
    return chosen + [
        replace(case, folder=f"{case.folder}_repeat-{repeat}", repeat=repeat)
        for repeat in range(2, selection.repeat + 1)
        for case in chosen
    ]


def skip_if_client_needed(case: Case) -> Case:
    """Returns the case, marked as skipped if it may need a game client."""
    scenario = case.scenario
    game = find_game(scenario.language.game)
    if scenario.header.skip or not game.needs_client(planned_calls(scenario)):
        return case
    return case.skipped("it needs a client (--no-client)")


def _filter_by_tags(cases: Sequence[Case], selection: Selection) -> list[Case]:
    """Returns the cases that `--tag` and `--skip-tag` leave. Raises UsageError for a wrong tag."""
    known = sorted({tag for case in cases for tag in case.scenario.header.tags})
    # Also beside a tag that matches: a typing slip would drop tests and still pass.
    for tag in selection.tags:
        if tag not in known:
            raise UsageError(
                f'no scenario has the tag "{tag}"',
                suggest(tag, known, list_up_to=0) or "a recipe lists its own under `tags`",
                details=[f"the tags are: {', '.join(known)}" if known else "none has any tag"],
            )
    wanted, unwanted = set(selection.tags), set(selection.skip_tags)
    chosen = []
    for case in (case for case in cases if unwanted.isdisjoint(case.scenario.header.tags)):
        if not wanted or wanted.intersection(case.scenario.header.tags):
            chosen.append(case)
        else:
            _refuse_similar_tags(case, wanted)
    if not chosen:
        raise _empty_selection_error("--skip-tag leaves no scenario", "skip fewer tags", cases)
    return chosen


def _refuse_similar_tags(case: Case, wanted: set[str]) -> None:
    """Raises UsageError if a tag nearly matches, as `Smoke` or `smoke boss` does `smoke`."""
    for own in case.scenario.header.tags:
        words = {own.casefold(), *re.split(r"[\s;|]+", own.casefold())}
        for tag in sorted(wanted):
            if tag.casefold() in words:
                raise UsageError(
                    f'--tag {tag} would leave out {case.name}, whose tag is "{own}"',
                    f'write `tags: [{tag}, …]`, or choose with --tag or --skip-tag "{own}"',
                    span=case.scenario.key_spans.get("tags"),
                )


def _filter_by_keywords(cases: list[Case], keywords: Sequence[str]) -> list[Case]:
    """Returns the cases that `-k` takes. Raises UsageError for a keyword that matches none."""
    missed = [f'"{word}"' for word in keywords if not any(c.name_contains(word) for c in cases)]
    if missed:
        advice = "-k takes a part of a scenario's name, or of its file's"
        raise _empty_selection_error(f"no scenario matches {join_with_or(missed)}", advice, cases)
    return [case for case in cases if not keywords or any(map(case.name_contains, keywords))]


def _filter_by_case(cases: list[Case], number: int) -> list[Case]:
    if chosen := [case for case in cases if case.number + 1 == number]:
        return chosen
    advice = "--case counts the scenarios of a recipe's matrix from 1"
    raise _empty_selection_error(f"no scenario is case {number} of its recipe", advice, cases)


def _filter_by_shard(cases: list[Case], shard: Shard) -> list[Case]:
    # Skipped ones come last, so that the work is spread evenly.
    ordered = sorted(cases, key=lambda case: (bool(case.scenario.header.skip), case.folder))
    share = {case.folder for case in ordered[shard.index - 1 :: shard.count]}
    if not share:
        message = f"shard {shard.index}/{shard.count} is empty, so nothing would run"
        advice = f"use at most {len(cases)} as the number of shards"
        raise _empty_selection_error(message, advice, cases)
    return [case for case in cases if case.folder in share]


def _filter_by_last_failed(
    cases: list[Case], every_case: Sequence[Case], failed: Collection[tuple[str, str]]
) -> list[Case]:
    """Returns the cases that the last run failed or never reached, for `--last-failed`."""
    names = {(file, _REPEAT_MARK.sub("", name)) for file, name in failed}
    known = {case.file_and_name for case in every_case}
    # A scenario that has been renamed since may be any of its file's.
    changed_files = {file for file, _ in names - known}
    names |= {(file, name) for file, name in known if file in changed_files}
    chosen = [case for case in cases if case.file_and_name in names]
    if not chosen:
        message = "none of these scenarios failed in the last run"
        raise _empty_selection_error(message, "leave out --last-failed", cases)
    return chosen


def _empty_selection_error(message: str, advice: str, cases: Sequence[Case]) -> UsageError:
    """Returns the error for a selection that matches nothing, with a list of the scenarios."""
    names = [f"  {case.name}  {display_path(case.scenario.file)}" for case in cases[:_NAMES_SHOWN]]
    if len(cases) > _NAMES_SHOWN:
        names.append(f"  and {len(cases) - _NAMES_SHOWN} more, which --list shows")
    return UsageError(message, advice, details=["the scenarios to choose from:", *names])
