"""Tells whether a run came to the same result as the run that a bundle was made from."""

import re
from collections.abc import Iterator, Sequence

from tmlrun.bundles.manifest import Failure, Mod, Outcome
from tmlrun.exit_codes import ExitCode

_FOLDERS = re.compile(r"""(?<![^\s"'])[^\s"']*[/\\]""")
# Bundles of tmlrun 0.1.0 have no signatures, and name no mod in these messages.
_SIDE = r'(?:the server|the client ".*?")'
_THREW_OR_LOGGED = re.compile(
    rf".*? (?:(?:threw|failed to load) on {_SIDE}|logged (?:ERROR|FATAL)(?: on {_SIDE})?)"
    r"[^:]*: (?P<text>.*)"
)
_CRASHED = re.compile(rf"{_SIDE} has (?:ended|crashed)")
_METHOD = re.compile(r"\s+\S+ +(\w+[.+][\w.+`<>|\[\],]+)(?: ?\(|$)")
_NOT_A_MODS = ("System.", "Microsoft.", "Terraria.", "MonoMod.", "TmlRun", "DMD<")


def comparison(before: Outcome, now: Outcome, exit_code: int) -> Iterator[str]:
    yield from _circumstances(before, now)
    # A fault is the bug. Which checks it also breaks depends on when it is noticed.
    main = [each for each in before.failures if _is_fault(each)] or before.failures
    gone = [was for was in main if not _like(was, now.failures)]
    recurred = [was for was in main if was not in gone]
    if recurred and _is_fault(recurred[0]):
        yield "the same failure as in the bundle"
        yield from (f"  only in the bundle: {was}" for was in gone[:3])
    elif recurred and not gone:
        yield from _same_checks(recurred, now.failures)
    elif now.status == "skipped" or exit_code not in (ExitCode.PASSED, ExitCode.FAILED):
        # A run that never reached a verdict must not be taken for a fix.
        yield "this run didn't get far enough to compare with the bundle's"
    elif any(_like(was, now.failures) for was in before.failures):
        yield f"another of the bundle's failures, but not this one: {gone[0]}"
    elif now.failures:
        yield f"a different failure; in the bundle: {gone[0] if gone else before.status}"
        yield from (f"  {line}" for was in gone[:1] for line in was.details[:3])
    elif gone:
        yield f"the bundle's failure did not show: {gone[0]}"
    else:
        yield f"no failure here, nor in the bundle ({before.status})"


def _same_checks(before: Sequence[Failure], now: Sequence[Failure]) -> Iterator[str]:
    def has_moved(was: Failure) -> bool:
        return (was.file, was.line) not in [(each.file, each.line) for each in _like(was, now)]

    if moved := next(filter(has_moved, before), None):
        yield f"the same failure, but at another step; in the bundle: {moved}"
    else:
        yield "the same failure as in the bundle"
    was = moved or before[0]
    if all(each.details != was.details for each in _like(was, now)):
        yield from (f"  in the bundle: {line}" for line in was.details[:3])


def _like(was: Failure, failures: Sequence[Failure]) -> list[Failure]:
    return [each for each in failures if _is_same(was, each)]


def _is_fault(failure: Failure) -> bool:
    message = failure.message
    return bool(failure.fault or _THREW_OR_LOGGED.match(message) or _CRASHED.match(message))


def _is_same(one: Failure, other: Failure) -> bool:
    if one.signature and other.signature:
        return one.signature == other.signature
    if _THREW_OR_LOGGED.match(one.message) and _THREW_OR_LOGGED.match(other.message):
        # The log and the responder both tell of an exception, each in its own form.
        same_text = _tells_of(one, other) or _tells_of(other, one)
        methods, other_methods = _methods(one), _methods(other)
        if same_text and methods and other_methods:
            return methods[0] in other_methods or other_methods[0] in methods
        return same_text
    if _CRASHED.match(one.message):
        # Its evidence is the end of a log, which differs from run to run.
        return one.message == other.message
    if one.fault == other.fault == "crash":
        return _without_numbers(one.message) == _without_numbers(other.message)
    return _gist(one) == _gist(other)


def _tells_of(one: Failure, other: Failure) -> bool:
    """Whether the text that `other` threw or logged is that of `one`, or a line of its evidence."""
    told, wanted = _THREW_OR_LOGGED.match(one.message), _THREW_OR_LOGGED.match(other.message)
    assert told
    assert wanted
    return _without_numbers(wanted["text"]) in map(_without_numbers, [told["text"], *one.details])


def _methods(failure: Failure) -> list[str]:
    """Returns the mods' methods on its stack, innermost first."""
    frames = filter(None, map(_METHOD.match, failure.details))
    return [frame[1] for frame in frames if not frame[1].startswith(_NOT_A_MODS)]


def _without_numbers(text: str) -> str:
    return re.sub(r"-?\d[\d.,]*", "#", _FOLDERS.sub("", text)).strip()


def _gist(failure: Failure) -> list[str]:
    """Counts, times and folders change from run to run; what was asked and what threw do not."""
    message, *evidence = (
        _FOLDERS.sub("", text) for text in (failure.message, *failure.details[:1])
    )
    # Numbers that the step itself spells are part of what it asked.
    asked = set(re.findall(r"\d+", failure.source or ""))
    if not asked.issuperset(re.findall(r"\d+", message)):
        message = re.sub(r"\d[\d.,]*", "#", message)
    return [message, *(re.sub(r"-?\d[\d.,]*", "#", line) for line in evidence)]


def _circumstances(before: Outcome, now: Outcome) -> Iterator[str]:
    if now.stand_in != before.stand_in and now.simulated != before.simulated:
        stand_in = "this run" if now.stand_in else "the bundle's run"
        yield f"only {stand_in} is known to have used the stand-in, which is not the game"
    if now.on_simulator != before.on_simulator:
        simulated = "this run" if now.on_simulator else "the bundle's run"
        yield f"only {simulated} was simulated, so the two say little about each other"
    elif now.launched and not before.launched:
        yield "the bundle's game never answered, so its mods are not known and may differ"
    elif now.launched:
        yield from mod_differences(before.mods, now.mods)
    if before.game_version and now.game_version not in (None, before.game_version):
        yield f"the game differs: {now.game_version} here, {before.game_version} in the bundle"


def mod_differences(before: Sequence[Mod], now: Sequence[Mod]) -> Iterator[str]:
    loaded = {mod.name: mod for mod in now}
    for mod in before:
        here = loaded.pop(mod.name, None)
        if here is None:
            yield f"{mod} is missing here"
        elif here.version != mod.version:
            yield f"{mod.name} differs: {here.version} here, {mod.version} in the bundle"
        elif here.sha256 and mod.sha256 and here.sha256 != mod.sha256:
            yield f"{mod} differs: it is another build of that version"
    for mod in loaded.values():
        yield f"{mod} is loaded here, and was not in the bundle's run"
