"""What counts as the same failure."""

import pytest

from tmlrun.bundles.comparison import compare_results
from tmlrun.bundles.manifest import Failure, LoadedMod, RecordedResult


def failed(message, *details, line=3, **fields):
    failure = Failure(message=message, details=list(details), file="r.yaml", line=line)
    return RecordedResult(
        status="failed", simulated=False, launched=True, failures=[failure], **fields
    )


BEFORE = failed("a mod threw: Index 7", "at Boss.AI() in /a/Boss.cs:line 4")


@pytest.mark.parametrize(
    ("now", "code", "words"),
    [
        (
            failed("a mod threw: Index 9", "at Boss.AI() in /b/Boss.cs:line 6"),
            1,
            "the same failure as",
        ),
        (
            failed(BEFORE.failures[0].message, *BEFORE.failures[0].details, line=4),
            1,
            "the same failure, but at another",
        ),
        (
            failed("a mod threw: Index 7", "at Pet.AI() in /a/Pet.cs:line 4"),
            1,
            "a different failure",
        ),
        (failed("the server never answered"), 3, "this run didn't get far enough"),
        (RecordedResult(status="skipped", simulated=False), 0, "this run didn't get far enough"),
        (RecordedResult(status="passed", simulated=False), 0, "the bundle's failure did not show"),
        (RecordedResult(status="passed", simulated=True), 0, "only this run was simulated"),
    ],
)
def test_the_verdict(now, code, words):
    assert next(compare_results(BEFORE, now, code)).startswith(words)


def test_each_way_in_which_mods_differ():
    def mods(*rows):
        return [
            LoadedMod(name=name, version=version, sha256=digest) for name, version, digest in rows
        ]

    before = failed("x", mods=mods("A1a", "B1b", "C1c", "D1d"))
    now = failed("x", mods=mods("A1a", "B2b", "C1x", "E1e"))
    assert list(compare_results(before, now, 1))[:-1] == [
        "B differs: 2 here, 1 in the bundle",
        "C 1 differs: it is another build of that version",
        "D 1 is missing here",
        "E 1 is loaded here, and was not in the bundle's run",
    ]


def verdict(before, now):
    outcomes = [
        RecordedResult(status="failed", simulated=False, failures=each) for each in (before, now)
    ]
    return next(compare_results(*outcomes, 1))


SAME = "the same failure as in the bundle"
CHECK = Failure(message="count(npc='Bunny') == 3 is false", file="r.yaml", line=4)
THROWN = "System.InvalidOperationException: slot 7 is taken"
FRAME = "   at MyMod.Forge.Update() in /tmp/tmlrun-a1/MyMod/Forge.cs:line 22"


def threw(method="MyMod.Forge.Update", signature="a1", line=3):
    details = [f"Forge.cs:22, in {method}", f"  at {method} (Forge.cs:22)"]
    message = f"MyMod threw on the server: {THROWN}"
    place = {"file": "r.yaml", "line": line}
    return Failure(
        message=message, details=details, fault="exception", signature=signature, **place
    )


def test_the_order_of_failures_does_not_matter():
    other = Failure(message="the picture differs")
    assert verdict([CHECK, other], [other, CHECK]) == verdict([CHECK], [other, CHECK]) == SAME
    for before in ([CHECK, other], [other, CHECK]):
        assert verdict(before, [CHECK]).endswith("failures, but not this one: the picture differs")


def test_a_fault_is_known_by_its_signature_at_any_step():
    assert verdict([CHECK, threw()], [threw("Other.Wording", line=9)]) == SAME
    assert verdict([threw()], [threw(signature="b2")]).startswith("a different failure")
    assert verdict([CHECK, threw()], [CHECK]).startswith("another of the bundle's failures")


@pytest.mark.parametrize(
    ("message", "details"),
    [
        (f"a mod threw on the server: {THROWN}", [FRAME]),
        (f"a mod threw on the server: {THROWN}", [THROWN, "   at TmlRun.Core.Verb.Run()", FRAME]),
        ("the server logged ERROR: Forge failed", [THROWN.replace("7", "9"), FRAME]),
    ],
)
def test_an_exception_that_was_stored_without_a_signature(message, details):
    stored = [CHECK, Failure(message=message, details=details)]
    assert verdict(stored, [threw()]) == SAME
    assert verdict(stored, [threw("MyMod.Pet.AI")]).startswith("a different failure")


def test_a_logged_error_that_was_stored_without_a_signature():
    stored = [Failure(message='the client "Ann" logged ERROR: the boss is lost: 3')]
    now = 'MyMod logged ERROR on the client "Ann": the boss is '
    assert verdict(stored, [Failure(message=now + "lost: 4", signature="a1")]) == SAME
    assert verdict(stored, [Failure(message=now + "late", signature="a1")]) != SAME
