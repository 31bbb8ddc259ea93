from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tmlrun.games.tmodloader.connection.text_replies import lacks_rows, parse_text_reply
from tmlrun.games.tmodloader.protocol.commands import parse_commands
from tmlrun.games.tmodloader.protocol.diag import Point, parse_diag
from tmlrun.games.tmodloader.protocol.heartbeat import explain_silence, parse_heartbeat
from tmlrun.games.tmodloader.protocol.names import token_of
from tmlrun.games.tmodloader.protocol.payload import Payload, parse_payload
from tmlrun.games.tmodloader.protocol.reply import Reply, parse_reply
from tmlrun.problems import StepFailed
from tmlrun.values import CutList

quickly = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def trimmed(without):
    characters = st.characters(exclude_characters=without, exclude_categories=["Cs"])
    return st.text(characters, min_size=1).map(str.strip).filter(bool)


def jumbles(*pieces):
    return st.lists(st.sampled_from([*pieces, " ", "\n", "\n  ", "0", "12", "-", ",", "="])).map(
        "".join
    )


@pytest.mark.parametrize(
    ("name", "token"),
    [
        ("n43n", "n43n-003f"),
        ("N43N", "n43n-b6ff"),
        ("Big Bird", "big-bird-44a3"),
        ("İpek", "pek-d466"),
        ("玩家", "player-069a"),
        ("a@b#c", "a-b-c-0773"),
    ],
)
def test_tokens(name, token):
    assert token_of("client", name) == token


def test_a_payload_splits_at_the_first_at_and_then_the_first_colon():
    assert parse_payload(" SAY : a:b @ c@d:e ") == Payload("say", "a:b", "c@d:e")
    assert parse_payload("diag@a:b") == Payload("diag", None, "a:b")


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no verb"), (":x", "no verb"), ("shot: @a", "no argument"), ("diag@ ", "no side")],
)
def test_an_empty_half_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        parse_payload(text)


@quickly
@given(st.text("abc_", min_size=1), st.none() | trimmed("@"), st.none() | trimmed(""))
def test_a_payload_reads_back_as_written(verb, argument, address):
    payload = Payload(verb, argument, address)
    assert parse_payload(str(payload)) == payload


@quickly
@given(st.lists(trimmed("\r\n"), max_size=3))
def test_no_part_of_a_reply_passes_for_the_whole(names):
    rows = [f"  slot={slot} name={name} tile=1,2 life=3/4" for slot, name in enumerate(names)]
    text = "\n".join(["#r-abcd", f"OK: 255 places, {len(rows)} active", *rows, ""])
    for end in range(len(text)):
        part = parse_reply(text[:end], "#r-abcd", None)
        assert part is None or lacks_rows("players", part)
    assert parse_reply(text, "#r-abce", None) is None
    assert parse_reply(text, None, None) is None
    whole = parse_text_reply("players", parse_reply(text, "#r-abcd", None))
    assert [row["name"] for row in whole["rows"]] == names


@quickly
@given(jumbles("active", "showing", "id=", "count=", "name=", "tile=", "life=", "slot=", "²", '"'))
def test_any_reply_is_read_or_fails_the_step(text):
    for verb in ("players", "tiles", "entities", "find", "commandlist", "chat", "spawn", "weather"):
        with suppress(StepFailed):
            assert isinstance(parse_text_reply(verb, Reply(f"OK: {text}")), dict)


def test_a_very_long_word_in_a_reply_is_passed_over():
    word = "7" * 200_000
    reply = Reply(f"OK: {word} 1 active\n  {word} slot=0 name=Ann tile=1,2")
    assert parse_text_reply("players", reply) == {
        "rows": [{"name": "Ann", "slot": 0, "tile": [1, 2]}]
    }
    assert parse_text_reply("weather", Reply(f"OK: {word} 0,5"))["severity"] == 0.5


@quickly
@given(
    jumbles("pid: ", "tick:", "armed: ", "True", "²", "9" * 5000, "\r"),
    st.integers(0, 2**63),
    trimmed("\r\n"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_heartbeat_reads_back_after_any_noise(noise, pid, name, end):
    assert explain_silence("it", parse_heartbeat("client", "a", 1, noise)).advice
    lines = [noise, f"pid: {pid}", f"address: {name}", "armed: False", "world-ready: True", ""]
    beat = parse_heartbeat("client", "a", 1, end.join(lines))
    assert (beat.pid, beat.address, beat.armed, beat.world_ready) == (pid, name, False, True)


@quickly
@given(st.dictionaries(st.text("ab_", min_size=1), st.booleans(), min_size=1), jumbles("#", "arg"))
def test_a_command_list_reads_back(verbs, noise):
    rows = "".join(f"{verb}\t{'arg' if arg else 'noarg'}\tit does\n" for verb, arg in verbs.items())
    listed = parse_commands(f"{noise}\n{rows}").verbs
    assert listed == {verb: (takes_argument, "it does") for verb, takes_argument in verbs.items()}
    assert parse_commands(rows[:-1]) is None


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("world-width: 4200", {"world_width": 4200}),
        ("maxHP: -3\nNPCCount: 0\nbossIDs: 1", {"max_hp": -3, "npc_count": 0, "boss_ids": 1}),
        ("day: False\r\nrain: True\r\n", {"day": False, "rain": True}),
        ("a: NONE\nb: N/A (no one)\nc:", {"a": None, "b": None, "c": ""}),
        ("a: 1.10\nb: 0123\nc: ٣\nd: 12:30", {"a": "1.10", "b": "0123", "c": "٣", "d": "12:30"}),
        ("spawn: 21,-5", {"spawn": Point(21, -5)}),
        ("side: client netmode=1", {"side": "client"}),
        ("player: 42\nworld: a=b", {"player": "42", "world": "a=b"}),
        ("player: N/A (a server)\nworld: NONE", {"player": None, "world": "NONE"}),
        ("note: set x=1", {"note": "set x=1"}),
        ("boss: maxLife=9 target=N/A (no one)", {"boss": {"max_life": 9, "target": None}}),
        ("npcs: active=0 listed=0", {"npcs": {"active": 0, "listed": 0, "rows": []}}),
        (
            "pets:\n  id=1 name=Old Man at=1,2\n  name=7",
            {
                "pets": {
                    "value": "",
                    "rows": [{"id": 1, "name": "Old Man", "at": Point(1, 2)}, {"name": "7"}],
                }
            },
        ),
        ("max-hp: 1\nmaxHp: 2\nmax_hp_1: 3", {"max_hp_2": 1, "max_hp_3": 2, "max_hp_1": 3}),
        ("a: x=1 x=2", {"a": {"x_1": 1, "x_2": 2}}),
    ],
)
def test_diag_is_typed_by_shape(line, expected):
    assert repr(parse_diag(line)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "records", "cut"),
    [
        ("active=30 listed=25", 25, True),
        ("active=3 listed=3", 2, True),
        ("active=3 listed=0", 0, True),
        ("", 25, True),
        ("listed=25", 25, True),
        ("40", 3, True),
        ("active=25 listed=25", 25, False),
        ("", 24, False),
    ],
)
def test_records_that_may_be_cut_say_so(value, records, cut):
    rows = parse_diag(f"npcs: {value}\n" + "  id=1\n" * records)["npcs"]["rows"]
    assert (len(rows), isinstance(rows, CutList)) == (records, cut)
    assert not cut or "npcs" in rows.why


@quickly
@given(st.integers(-(10**30), 10**30) | st.booleans() | st.tuples(st.integers(0, 9), st.integers()))
def test_a_diag_value_reads_back_with_its_type(value):
    text = "{},{}".format(*value) if isinstance(value, tuple) else str(value)
    expected = Point(*value) if isinstance(value, tuple) else value
    report = parse_diag(f"a: {text}\nb: c={text}\n  d={text}\nplayer: {text}\n")
    assert repr(report) == repr(
        {"a": expected, "b": {"c": expected, "rows": [{"d": expected}]}, "player": text}
    )


@quickly
@given(st.lists(st.tuples(st.sampled_from(["a", "A", "a-1", "a_2"]), jumbles("rows", "listed"))))
def test_no_diag_key_is_lost(entries):
    text = "".join(f"{key}: {value}\n" for key, value in entries)
    assert len(parse_diag(text)) == len(entries)
