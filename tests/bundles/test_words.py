"""What is scrubbed, and what counts as the same failure."""

import pytest

from tmlrun.bundles.manifest import Failure, Mod, Outcome
from tmlrun.bundles.outcome import comparison
from tmlrun.bundles.scrub import Scrubber


@pytest.fixture
def scrubber(monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "player")
    return Scrubber(["1.2.3.4"])


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        (r"At: C:\Users\Ann Lee\Documents\My Games", r"At: _home_\Documents\My Games"),
        (r'"C:\\Users\\ann\\x"', r'"_home_\\x"'),
        ("/mnt/c/Users/ann/x /home/bo/y /Users/cy", "_home_/x _home_/y _home_"),
        ("in /home/bo and a/b", "in _home_ and a/b"),
        ("file:///home/bo/x", "file://_home_/x"),
        (
            "76561198012345678 [U:1:5] Steam/userdata/52079950/1",
            "_steam_id_ _steam_id_ Steam/userdata/_steam_id_/1",
        ),
        ("192.168.1.20:7777 is connecting", "_address_:7777 is connecting"),
        ("[2001:db8::8a2e:370]:7777, ann@example.org.", "[_address_]:7777, _address_."),
        ("-server -password hunter2 -port 1", "-server -password _secret_ -port 1"),
        ("Player has joined players", "_user_ has joined players"),
    ],
)
def test_what_goes(scrubber, text, scrubbed):
    assert scrubber.text(text) == scrubbed


@pytest.mark.parametrize(
    "text",
    [
        "[14:02:11.480] Terraria v1.4.4.9, Version=8.0.0.0, 2026.8.3.0, Boss 1.2.3.4",
        "Starting tModLoader server 1.4.4.9+2024.08.3.0|2024.08|stable",
        'mods: ["Boss>=2.0.1.7", "Lib==0.1.0.3"]',
        "127.0.0.1:7777 ::1 diag@server Face::Add Content/home/x",
    ],
)
def test_what_stays(scrubber, text):
    assert scrubber.text(text) == text


def test_data_keeps_its_shape(scrubber):
    data = {"player": "player", "Admins": [76561198012345678, 7], "BotToken": "abc", "On": True}
    expected = {"player": "_user_", "Admins": [0, 7], "BotToken": "_secret_", "On": True}
    assert scrubber.data(data) == expected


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
