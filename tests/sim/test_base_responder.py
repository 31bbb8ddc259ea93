"""-simbase: part 1 of the protocol, with all of its rough edges."""

import time

import pytest

from tests.conformance.raw import read_text

BASE = ("-simbase", "-simsettle", "0.2")


@pytest.fixture
def prepared(games, server):
    server.call("makeplayer", name="n43n")
    server.quit(save=False)
    return games


@pytest.fixture
def alone(prepared):
    """A singleplayer game that has just turned away the request that it found waiting."""
    (prepared.save_dir / "conformance-capture.trigger").write_text("spawn:3#r-a0b1")
    game = prepared.singleplayer("n43n", *BASE)
    assert game.reply().startswith("#r-a0b1\nIGNORED")
    game.wait(lambda: game.heartbeat().get("armed") == "True", "the responder to arm")
    return game


def test_it_speaks_only_the_base_protocol(alone):
    assert alone.ask("find:npc,3").startswith("OK: 0 npc")
    assert "tmlrun" not in read_text(alone.command_list)
    assert not alone.heartbeat().keys() & {"address", "pid", "tick", "log-path"}
    assert alone.ask("loaded:{}").startswith("ERROR")
    assert alone.ask('time:{"to":"noon"}').startswith("REFUSED")
    reply = alone.ask("diag")
    assert reply[:9].endswith(":\\")
    assert reply.endswith(f"\\saves\\{alone.diag_file.name}")
    assert read_text(alone.diag_file).endswith("mutations: on\n")


def test_it_is_slow_and_tears_its_replies(alone):
    def torn():
        alone.reply_file.unlink()
        alone.put("players")
        first = alone.wait(lambda: read_text(alone.reply_file), "a reply")
        whole = alone.reply()
        assert whole.startswith(first)
        return first != whole

    alone.wait(torn, "half a reply")
    start = time.monotonic()
    for _ in range(4):
        alone.ask("players")
    assert time.monotonic() - start > 0.25


def test_an_empty_server_answers_only_once_a_player_joins(prepared):
    server = prepared.server(*BASE)
    server.wait(server.heartbeat, "a heartbeat")
    server.put("players")
    time.sleep(0.6)
    assert server.slot.exists()
    prepared.client(server, "n43n", *BASE)
    assert server.reply().startswith("IGNORED")
