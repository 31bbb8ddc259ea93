"""Requests, replies, errors, and what becomes of a request that is given up."""

import errno
import json
import os
import threading
import time
from pathlib import Path

import pytest

from tests.wire.scripted import make_old, slowly, soon, until
from tmlrun.games.tmodloader.connection.channel import Channel
from tmlrun.games.tmodloader.connection.json_connection import JsonConnection
from tmlrun.games.tmodloader.protocol.reply import Timeout
from tmlrun.problems import RecipeError, Refused, SetupError, StepFailed


def test_an_exchange_is_traced(side, game, trace):
    side.answers["dance"] = "two\nlines"
    assert game.trigger("Dance", "a: b", soon()).lines == ["two", "lines"]
    [record] = trace
    request, tag = record["request"].split("#")
    assert (record["side"], request, record["outcome"]) == ("Ada", "dance:a: b@Ada", "answered")
    assert record["reply"] == f"#{tag}\ntwo\nlines\n"
    assert record["duration_ms"] > 0


def test_the_json_form_carries_any_text(make_side, connect):
    side = make_side(ours=True).start()
    side.answers["say"] = side.answers["diag"] = lambda argument: f"OK: {argument}"
    game = connect(side)
    fields = {"text": " a@b \\u0040\n\u2028世#r-abcd ", "barrier": True}
    assert isinstance(game, JsonConnection)
    assert game.call("say", fields, soon()) == fields
    assert json.loads(side.requests[0].partition(":")[2]) == fields
    assert game.call("diag", {}, soon()) == {}
    with pytest.raises(StepFailed, match='has no "life"'):
        game.call("say", {"rows": [{}]}, soon())["rows"][0]["life"]
    side.answers["say"] = "OK: [1]"
    with pytest.raises(StepFailed, match="shape"):
        game.call("say", fields, soon())


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        ('REFUSED: "x" is no dance', Refused, 'the game refused: "x" is no dance'),
        ("ERROR: it threw", StepFailed, "error: it threw"),
        ("IGNORED: too early", StepFailed, "ignored"),
        ("ERROR: needs the real game: combat", RecipeError, "needs the real game: combat"),
    ],
)
def test_errors(side, game, reply, error, message):
    side.answers["dance"] = reply
    with pytest.raises(error, match=message) as raised:
        game.trigger("dance", "x", soon())
    assert type(raised.value) is error
    assert len(side.requests) == 1


@pytest.mark.parametrize(
    ("verb", "argument", "expected"),
    [
        ("dnace", "x", "did you mean dance?"),
        ("spawn", "1", "mutations group is off"),
        ("dance", None, "needs an argument"),
        ("diag", "all", "takes no argument"),
        ("dance", "a@b", '"@"'),
        ("dance", "\ud83d", "half of a character"),
        pytest.param("dance", "x" * 70_000, "64 KB", id="long"),
    ],
)
def test_a_faulty_request_is_never_written(side, connect, trace, verb, argument, expected):
    side.publish(without=["spawn"])
    with pytest.raises(RecipeError) as raised:
        connect(side).trigger(verb, argument, soon())
    assert expected in f"{raised.value} {raised.value.problems[0].advice}"
    assert trace == []


@pytest.mark.parametrize("tagged", [True, False])
def test_half_a_reply_is_not_an_answer(make_side, connect, tagged):
    side = make_side(tagged=tagged).start()
    side.answers["dance"] = slowly("", "REF", "USED: n", "o\n")
    with pytest.raises(Refused, match=r"no$"):
        connect(side).trigger("dance", "x", soon())


@pytest.mark.parametrize("tagged", [True, False])
def test_a_request_that_times_out_is_withdrawn_and_never_runs(make_side, connect, trace, tagged):
    side = make_side(tagged=tagged).start()
    game = connect(side)
    side.pause()
    with pytest.raises(Timeout, match="withdrawn, not carried out") as timeout:
        game.trigger("spawn", "1", soon(0.3))
    assert not timeout.value.taken
    assert trace[0]["outcome"] == "withdrawn"
    side.paused = False
    game.trigger("players", None, soon())
    assert side.requests == ["players"]
    assert not list(side.folder.glob(".tmlrun*"))


@pytest.mark.parametrize("tagged", [True, False])
def test_a_late_reply_is_not_taken_for_the_next(make_side, connect, trace, tagged):
    side = make_side(tagged=tagged, every=0.15).start()
    game = connect(side)

    def late(_):
        until(side.slot.exists)
        return "late"

    side.answers |= {"spawn": late, "dance": lambda _: time.sleep(0.1) or "mine"}
    with pytest.raises(Timeout, match="taken, outcome unknown") as timeout:
        game.trigger("spawn", "1", soon(1))
    assert timeout.value.taken
    assert game.trigger("dance", "x", soon()).text == "mine"
    assert side.requests == ["spawn:1", "dance:x"]
    assert [record["outcome"] for record in trace] == ["unknown", "answered"]


def test_an_untagged_responder_gets_no_id_and_can_repeat_itself(make_side, connect, trace):
    side = make_side(tagged=False).start()
    game = connect(side)
    side.answers["dance"] = lambda _: time.sleep(0.05) or "same"
    assert [game.trigger("dance", "x", soon()).text for _ in range(3)] == ["same"] * 3
    assert [record["request"] for record in trace] == ["dance:x@Ada"] * 3
    side.answers["dance"] = None
    with pytest.raises(Timeout):
        game.trigger("dance", "x", soon(0.3))


def test_nothing_is_sent_after_the_deadline(side, game, trace):
    with pytest.raises(Timeout, match="not carried out"):
        game.trigger("spawn", "1", soon(-1))
    assert (trace[0]["outcome"], side.requests) == ("not sent", [])


@pytest.mark.parametrize("reason", [StepFailed("the game died"), KeyboardInterrupt()])
def test_any_exception_withdraws_the_request_and_frees_the_turn(side, game, connect, trace, reason):
    def watch():
        raise reason

    side.pause()
    game.channel.watch = watch
    with pytest.raises(type(reason)) as raised:
        game.trigger("spawn", "1", soon())
    assert raised.value is reason
    assert (trace[0]["outcome"], side.slot.exists()) == ("withdrawn", False)
    side.paused = False
    connect(side)


def test_a_game_that_answers_and_then_ends_has_answered(side, game):
    def watch():
        side.paused = False
        until(lambda: side.file("capture").read_text().endswith("bye\n"))
        raise StepFailed("the game has ended")

    side.pause()
    side.answers["say"], game.channel.watch = "OK: bye", watch
    assert game.call("say", {"text": "x"}, soon()) == {}


@pytest.mark.parametrize(
    ("name", "address"),
    [
        *((name, name) for name in ("Big Bird", "玩家", "İpek", "a@b#c", "x-server")),
        ("Zoë", "ZOË"),
    ],
)
@pytest.mark.parametrize("tagged", [True, False])
def test_any_name_is_reached_in_any_case(make_side, connect, name, address, tagged):
    game = connect(make_side(name, tagged=tagged).start(), address)
    assert game.call("players", {}, soon())["rows"][0]["name"] == name


@pytest.mark.parametrize(
    ("text", "age"), [("diag@Nobody", 0), ("diag@BOB#r-abcd", 99), ("diag@bob", 99)]
)
def test_a_request_that_may_still_be_served_is_left_alone(side, game, make_side, trace, text, age):
    make_side("Bob")
    side.pause()
    side.slot.write_text(text)
    make_old(side.slot, age)
    with pytest.raises(Timeout, match="request slot") as timeout:
        game.trigger("players", None, soon(0.2))
    assert text in timeout.value.problems[0].details[0]
    assert (side.slot.read_text(), trace[0]["outcome"]) == (text, "not sent")


@pytest.mark.parametrize("text", ["diag@Nobody#r-abcd", "diag@Bob", "diag@张三"])
def test_a_jam_is_moved_aside(side, game, make_side, trace, text):
    make_side("Bob").beat(age=50)
    make_side("玩家")
    side.pause()
    side.slot.write_bytes(text.encode())
    make_old(side.slot, 11)
    side.paused = False
    game.trigger("players", None, soon())
    assert Path(f"{side.slot}.jammed").read_bytes().decode() == trace[0]["moved_aside"] == text


def test_our_request_moved_aside_was_not_carried_out(side, game, trace):
    side.pause()
    game.channel.watch = lambda: side.slot.replace(f"{side.slot}.jammed")
    with pytest.raises(Timeout, match="withdrawn"):
        game.trigger("spawn", "1", soon())
    assert trace[0]["outcome"] == "withdrawn"


@pytest.mark.parametrize("tagged", [True, False])
def test_a_strangers_request_survives_a_race_with_withdrawing(
    make_side, connect, monkeypatch, tagged
):
    side = make_side(tagged=tagged).start()
    game = connect(side)
    side.pause()
    rename = Path.rename

    def swap_first(path, target):
        path.unlink()
        path.write_text("spawn:1@Ada")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", swap_first)
    with pytest.raises(Timeout, match="outcome unknown"):
        game.trigger("spawn", "1", soon(0.3))
    assert side.slot.read_text() == "spawn:1@Ada"


def deny_at_first(monkeypatch, owner, name, times=3):
    original, denials = getattr(owner, name), iter(range(times))

    def denied(*args):
        if (
            threading.current_thread() is threading.main_thread()
            and next(denials, None) is not None
        ):
            raise PermissionError(errno.EACCES, "in use")
        return original(*args)

    monkeypatch.setattr(owner, name, denied)


def test_files_that_the_game_holds_are_tried_again(side, game, monkeypatch):
    deny_at_first(monkeypatch, Path, "read_bytes")
    deny_at_first(monkeypatch, os, "link")
    assert game.call("players", {}, soon())["rows"]
    assert side.requests == ["players"]
    side.pause()
    deny_at_first(monkeypatch, Path, "rename")
    with pytest.raises(Timeout, match="withdrawn"):
        game.trigger("spawn", "1", soon(0.2))
    assert not side.slot.exists()


def refuse_link(*_):
    raise PermissionError(errno.EPERM, "not permitted")


@pytest.mark.parametrize("link", [refuse_link, lambda old, new: new.write_bytes(old.read_bytes())])
def test_a_file_system_without_working_links_is_named(side, mailbox, monkeypatch, link):
    monkeypatch.setattr(os, "link", link)
    with pytest.raises(SetupError, match="hard links"):
        Channel(mailbox, "client", "Ada").await_answer(soon())
    assert side.requests == []


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_a_directory_that_takes_no_file_is_a_setup_error(game, monkeypatch, code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(SetupError, match=os.strerror(code)):
        game.trigger("players", None, soon())
