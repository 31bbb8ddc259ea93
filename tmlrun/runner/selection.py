"""Which scenarios a run takes, and where each keeps its results."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from tmlrun.problems import UsageError, either, suggest
from tmlrun.recipe.files import shown
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.file_names import FileNames
from tmlrun.runner.game import Game

MOST_RUNS = 100_000
_NAMES_SHOWN = 20
_REPEAT_MARK = re.compile(r" \(repeat \d+\)$")


@dataclass(frozen=True)
class Case:
    """A scenario, with what no selection, shard or machine changes about it."""

    scenario: Scenario
    number: int
    """Its place among the scenarios of its file, from 0."""
    folder: str
    repeat: int = 1

    @property
    def name(self) -> str:
        return self.scenario.name + (f" (repeat {self.repeat})" if self.repeat > 1 else "")


@dataclass(frozen=True)
class Shard:
    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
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


def cases_of(scenarios: Iterable[Scenario]) -> list[Case]:
    """Call it before selecting, so that a folder doesn't depend on what else runs."""
    cases = []
    in_file: Counter[object] = Counter()
    for scenario in scenarios:
        cases.append(Case(scenario, in_file[scenario.file], FileNames().claim(scenario.name)))
        in_file[scenario.file] += 1
    sharing = Counter(case.folder for case in cases)
    cases = [
        replace(case, folder=f"{case.folder}_{_mark(case)}") if sharing[case.folder] > 1 else case
        for case in cases
    ]
    # Only the same recipe in two projects is still alike.
    taken: Counter[str] = Counter()
    for index, case in enumerate(cases):
        taken[case.folder] += 1
        if taken[case.folder] > 1:
            cases[index] = replace(case, folder=f"{case.folder}_{taken[case.folder]}")
    return cases


def _mark(case: Case) -> str:
    scenario = case.scenario
    place = scenario.file.resolve().relative_to(scenario.project.resolve()).as_posix()
    return hashlib.sha256(ascii((place, scenario.name)).encode()).hexdigest()[:6]


def select(
    cases: Sequence[Case], selection: Selection, find_game: Callable[[str], Game]
) -> list[Case]:
    """Never empty: a selection that matches nothing raises UsageError."""
    chosen = _named(_tagged(cases, selection), selection.keywords)
    if selection.no_client:
        chosen = [without_client(case, find_game) for case in chosen]
    if selection.shard:
        chosen = _dealt(chosen, selection.shard)
    # After the shard, since each machine has a last run of its own.
    if selection.failed is not None:
        chosen = _failed_before(chosen, cases, selection.failed)
    if selection.repeat < 1 or len(chosen) * selection.repeat > MOST_RUNS:
        message = f"--repeat must make from 1 to {MOST_RUNS:,} runs in all"
        raise UsageError(message, "change the number, or select fewer scenarios")
    return chosen + [
        replace(case, folder=f"{case.folder}_repeat-{repeat}", repeat=repeat)
        for repeat in range(2, selection.repeat + 1)
        for case in chosen
    ]


def without_client(case: Case, find_game: Callable[[str], Game]) -> Case:
    """The case, skipped if it may need a client."""
    scenario = case.scenario
    game = find_game(scenario.language.game)
    if scenario.header.skip or not any(map(game.needs_client, Preview(scenario).uses)):
        return case
    header = scenario.header.model_copy(update={"skip": "it needs a client (--no-client)"})
    return replace(case, scenario=replace(scenario, header=header))


def _tagged(cases: Sequence[Case], selection: Selection) -> list[Case]:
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
    for case in cases:
        if wanted and (wanted | unwanted).isdisjoint(case.scenario.header.tags):
            _refuse_similar_tags(case, wanted)
    chosen = [
        case
        for case in cases
        if (not wanted or wanted.intersection(case.scenario.header.tags))
        and unwanted.isdisjoint(case.scenario.header.tags)
    ]
    if not chosen:
        raise _nothing("--skip-tag leaves no scenario", "skip fewer tags", cases)
    return chosen


def _refuse_similar_tags(case: Case, wanted: set[str]) -> None:
    """`tags: smoke boss` and `tags: Smoke` were most likely meant to be found by `--tag smoke`."""
    for own in case.scenario.header.tags:
        words = {own.casefold(), *re.split(r"[\s;|]+", own.casefold())}
        for tag in sorted(wanted):
            if tag.casefold() in words:
                raise UsageError(
                    f'--tag {tag} would leave out {case.name}, whose tag is "{own}"',
                    f'write `tags: [{tag}, …]`, or choose with --tag or --skip-tag "{own}"',
                    span=case.scenario.key_spans.get("tags"),
                )


def _named(cases: list[Case], keywords: Sequence[str]) -> list[Case]:
    def has(case: Case, keyword: str) -> bool:
        texts = (case.scenario.name, case.scenario.file.stem)
        return any(keyword.casefold() in text.casefold() for text in texts)

    if missed := [f'"{word}"' for word in keywords if not any(has(case, word) for case in cases)]:
        advice = "-k takes a part of a scenario's name, or of its file's"
        raise _nothing(f"no scenario matches {either(missed)}", advice, cases)
    return [case for case in cases if not keywords or any(has(case, word) for word in keywords)]


def _dealt(cases: list[Case], shard: Shard) -> list[Case]:
    # Skipped ones are dealt last, so that the work is spread evenly.
    deck = sorted(cases, key=lambda case: (bool(case.scenario.header.skip), case.folder))
    hand = {case.folder for case in deck[shard.index - 1 :: shard.count]}
    if not hand:
        message = f"shard {shard.index}/{shard.count} is empty, so nothing would run"
        raise _nothing(message, f"use at most {len(cases)} as the number of shards", cases)
    return [case for case in cases if case.folder in hand]


def _failed_before(
    cases: list[Case], every_case: Sequence[Case], failed: Collection[tuple[str, str]]
) -> list[Case]:
    def identity(case: Case) -> tuple[str, str]:
        return shown(case.scenario.file), case.name

    names = {(file, _REPEAT_MARK.sub("", name)) for file, name in failed}
    # A scenario that has been renamed since may be any of its file's.
    changed_files = {file for file, _ in names - set(map(identity, every_case))}
    chosen = [
        case
        for case in cases
        if identity(case) in names or shown(case.scenario.file) in changed_files
    ]
    if not chosen:
        message = "none of these scenarios failed in the last run"
        raise _nothing(message, "leave out --last-failed", cases)
    return chosen


def _nothing(message: str, advice: str, cases: Sequence[Case]) -> UsageError:
    names = [f"  {case.name}  {shown(case.scenario.file)}" for case in cases[:_NAMES_SHOWN]]
    if len(cases) > _NAMES_SHOWN:
        names.append(f"  and {len(cases) - _NAMES_SHOWN} more, which --list shows")
    return UsageError(message, advice, details=["the scenarios to choose from:", *names])
