"""The files, and requests that are odd, wrong or not text at all."""

import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conformance.raw import BASE_VERBS, read_text

NEW_VERBS = {"loaded", "tick", "barrier", "events", "exceptions", "quit", "makeplayer"}


def let_ticks_pass(side, count):
    until = int(side.heartbeat()["tick"]) + count
    side.wait(lambda: int(side.heartbeat().get("tick", 0)) >= until, "a later heartbeat")


def test_the_command_list(server, sides):
    for side in sides:
        lines = read_text(side.command_list).splitlines()
        assert {"# replies: tagged", "# tmlrun: 1"} <= set(lines)
        verbs = [line.split("\t") for line in lines if not line.startswith("#")]
        for takes, names in BASE_VERBS.items():
            assert names <= {name for name, kind, summary in verbs if kind == takes and summary}
    assert {line.split("\t")[0] for line in read_text(server.command_list).splitlines()} > NEW_VERBS


def test_the_heartbeat(shared, server, sides):
    for side in sides:
        beat = side.heartbeat()
        assert beat.keys() >= {"hooks-seen", "trigger-exists", "capture-ready", "polls", "written"}
        expected = {
            "gameMenu": "False",
            "dedServ": str(side is server),
            "savepath": str(shared.save_dir),
            "trigger-path": str(side.slot),
            "world-ready": "True",
            "armed": "True",
            "address": side.address,
            "pid": str(side.call("loaded")["pid"]),
        }
        assert beat.items() >= expected.items()
        log = shared.install.cwd(shared.save_dir) / beat["log-path"]
        assert "Launch Parameters:" in read_text(log)
    let_ticks_pass(server, 1)


@pytest.mark.parametrize(
    ("payload", "start"),
    [
        ("players#r-a0b1", "#r-a0b1\nOK:"),
        ("players@n43n", "OK:"),
        ("find:item\r\n", "OK:"),
        ("  FIND : item @ N43N #r-a0b1", "#r-a0b1\nOK:"),
        ("\ufeffplayers@n43n#r-a0b1", "#r-a0b1\nOK:"),
        (f"players#r-{'f' * 32}", f"#r-{'f' * 32}\nOK:"),
        ("say:line one\nline two@n43n#r-a0b1", "#r-a0b1\nOK:"),
        ("", "PNG: "),
        ("dance@n43n#r-a0b1", "#r-a0b1\nERROR"),
        ("players#r-abc", "ERROR"),
        ("shot:@somebodyelse#r-a0b1", "#r-a0b1\nERROR"),
        ("players@#r-a0b1", "#r-a0b1\nERROR"),
        (":full@n43n#r-a0b1", "#r-a0b1\nERROR"),
        ("diag:all@n43n#r-a0b1", "#r-a0b1\nREFUSED"),
        ("shot@n43n#r-a0b1", "#r-a0b1\nREFUSED"),
        pytest.param(f"say:{'x' * 70_000}@n43n#r-a0b1", "#r-a0b1\nERROR", id="too-long"),
        pytest.param(b"\xff" * 1_000_000, "ERROR", id="too-long-and-not-text"),
        (b"\xff\xfe\x00\x80#r-a0b1", "#r-a0b1\nERROR"),
    ],
)
def test_an_odd_request(client, payload, start):
    assert client.exchange(payload).startswith(start)
    assert not client.slot.exists()


@pytest.mark.parametrize(
    "payload", ["diag@nobody#r-a0b1", "say:mail a@b.example@n43n#r-a0b1", "players@n43n#r-ABCD"]
)
def test_a_request_for_another_address_is_left_alone(server, client, payload):
    client.put(payload)
    try:
        server.call("barrier")
        server.call("barrier")
        assert read_text(client.slot) == payload
    finally:
        client.slot.unlink()


def test_a_reply_waits_for_a_program_that_is_in_the_way(shared, server):
    if shared.install.simulated:
        pytest.skip("this is about the responder's own writing")
    # On Windows a reader of the old reply refuses the rename, as a folder does anywhere.
    server.reply_file.unlink(missing_ok=True)
    server.reply_file.mkdir()
    server.put(f"players@{server.address}#r-a0b1")
    server.wait(lambda: not server.slot.exists(), "the request to be taken")
    time.sleep(0.5)
    server.reply_file.rmdir()
    assert server.reply().startswith("#r-a0b1\nOK:")


def test_a_request_that_cannot_be_read_once_it_is_taken_is_read_again(shared, server):
    if shared.install.simulated:
        pytest.skip("this is about the responder's own reading")
    # On Windows a scanner can open it just after the rename, which no test can time. A link to
    # the name that it is renamed to does the same: it can be read until it leads to itself.
    taken = Path(f"{server.slot}.{server.heartbeat()['pid']}.taken")
    aside = taken.with_name("aside")
    server.reply_file.unlink(missing_ok=True)
    for file in (taken, aside):
        file.write_text(f"players@{server.address}#r-a0b1")
    server.slot.symlink_to(taken)
    server.wait(taken.is_symlink, "the request to be taken")
    let_ticks_pass(server, 2)
    assert not server.reply_file.exists()
    aside.replace(taken)
    assert server.reply().startswith("#r-a0b1\nOK:")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    start=st.sampled_from([b"", b"find:", b"tiles:", b"tiles:{", b'find:{"kind":', b"time:"]),
    noise=st.binary(min_size=1, max_size=40).filter(lambda noise: b"@" not in noise),
)
def test_any_bytes_get_an_answer_and_harm_nothing(server, start, noise):
    reply = server.exchange(b" " + start + noise + b"#r-a0b1")
    assert reply.startswith(("#r-a0b1\nERROR", "#r-a0b1\nREFUSED"))
    assert server.call("tick")["now"]["exceptions"] == 0


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("time:teatime", "teatime"),
        ("weather:snow", "snow"),
        ("spawn:0", "0"),
        ("spawn:1,51", "51"),
        ("spawn:1,0", "0"),
        ("spawn:99999", "99999"),
        ("spawn:slime", "slime"),
        ("tiles:0,0,65536,65536", "16384"),
        ("tiles:1,2,3", "1,2,3"),
        ("find:ghost", "ghost"),
        ('time:{"to":"noon","speed":2}', "speed"),
        ("time:{}", "to"),
        ('time:{"to":12}', "to"),
        ('time:{"to":"noon","barrier":"yes"}', "barrier"),
        ('spawn:{"npc":1,"count":true}', "count"),
        ('spawn:{"npc":1,"count":1.5}', "count"),
        ('spawn:{"npc":1,"count":"2"}', "count"),
        ('spawn:{"npc":1,"count":201}', "201"),
        ('spawn:{"npc":"BlueSlim"}', "unknown npc"),
        ('spawn:{"npc":"BlueSlim"}', "BlueSlime"),
        ('find:{"kind":"item","content":"Zombie"}', "unknown item"),
        ('tiles:{"area":[1,2,3]}', "area"),
        ('tiles:{"area":[9,9,0,1]}', ""),
        ('tiles:{"area":[-1,9,5,5]}', "world"),
        ('tiles:{"area":[4199,9,2,1]}', "world"),
        ('entities:{"kind":"npc","area":[9,1199,1,2]}', "world"),
        ('cleartile:{"area":[4199,9,2,1]}', "world"),
        ('settile:{"area":[9,9,129,128],"tile":1}', "16384"),
        ("quit:{}", "save"),
        ("loaded", ""),
    ],
)
def test_a_server_refuses_a_bad_value_and_names_it(server, text, quoted):
    before = server.call("entities", kind="npc")["active"]
    reply = server.ask(text)
    assert reply.startswith("REFUSED")
    assert quoted in reply
    assert server.call("entities", kind="npc")["active"] == before


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("shot:middle", "middle"),
        ("give:0", "0"),
        ("give:8,51", "51"),
        ('give:{"item":8,"count":10000}', "10000"),
        ("teleport:home", "home"),
        ('teleport:{"to":[99999,5]}', "99999"),
    ],
)
def test_a_client_refuses_a_bad_value_and_names_it(client, text, quoted):
    reply = client.ask(text)
    assert reply.startswith("REFUSED")
    assert quoted in reply


@pytest.mark.parametrize(
    "argument", ['{"kind":', '{"kind":' + "[" * 20_000, '{"kind":"\\ud800"}'], ids=len
)
def test_broken_json_is_not_carried_out(server, argument):
    assert server.ask(f"find:{argument}").startswith(("REFUSED", "ERROR"))
