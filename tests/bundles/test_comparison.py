"""What counts as the same failure."""

import pytest

from tmlrun.bundles.manifest import Failure, Mod, Outcome
from tmlrun.bundles.outcome import comparison


def failed(message, *details, line=3, **fields):
    failure = Failure(message=message, details=list(details), file="r.yaml", line=line)
    return Outcome(status="failed", simulated=False, launched=True, failures=[failure], **fields)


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
        (Outcome(status="skipped", simulated=False), 0, "this run didn't get far enough"),
        (Outcome(status="passed", simulated=False), 0, "the bundle's failure did not show"),
        (Outcome(status="passed", simulated=True), 0, "only this run was simulated"),
    ],
)
def test_the_verdict(now, code, words):
    assert next(comparison(BEFORE, now, code)).startswith(words)


def test_each_way_in_which_mods_differ():
    def mods(*rows):
        return [Mod(name=name, version=version, sha256=digest) for name, version, digest in rows]

    before = failed("x", mods=mods("A1a", "B1b", "C1c", "D1d"))
    now = failed("x", mods=mods("A1a", "B2b", "C1x", "E1e"))
    assert list(comparison(before, now, 1))[:-1] == [
        "B differs: 2 here, 1 in the bundle",
        "C 1 differs: it is another build of that version",
        "D 1 is missing here",
        "E 1 is loaded here, and was not in the bundle's run",
    ]


def test_every_failure_of_a_run_is_looked_at():
    other = failed("the picture differs")
    both = BEFORE.model_copy(update={"failures": [*other.failures, *BEFORE.failures]})
    assert list(comparison(BEFORE, both, 1)) == ["the same failure as in the bundle"]
    assert next(comparison(both, BEFORE, 1)).startswith("another of the bundle's failures")
