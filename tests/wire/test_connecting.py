"""Proving that a side answers, saying why it doesn't, and finding the sides of an unknown game."""

import threading
import time

import pytest

from tests.wire.scripted import soon
from tmlrun.games.tmodloader.connection.channel import Channel
from tmlrun.games.tmodloader.connection.discovery import discover, open_connection
from tmlrun.games.tmodloader.connection.text_connection import TextConnection
from tmlrun.problems import SetupError


def found(mailbox):
    deadline = soon()
    sides = discover(mailbox, deadline)
    assert time.monotonic() < deadline
    assert all(side.supports("spawn") for side in sides)
    return [(side.kind, side.address) for side in sides]


def test_connecting_outlasts_ignored_and_a_lagging_heartbeat(make_side, mailbox, trace):
    side = make_side(every=0.1)
    side.armed = False
    side.beat(ready=False, armed=False)
    side.paused = True
    side.start()

    def resume_once_asked():
        side.paused = side.paused and not side.slot.exists()

    game = Channel(mailbox, "client", "Ada", resume_once_asked)
    game.await_answer(soon())
    assert "IGNORED" in trace[0]["reply"]
    assert (side.requests, game.commands.verbs["diag"].takes_argument) == (["players"], False)


def test_connecting_believes_the_live_games_list_not_the_last_ones(make_side, mailbox):
    make_side(ours=True)
    later = threading.Timer(0.2, lambda: make_side().start())
    later.start()
    game = Channel(mailbox, "client", "Ada")
    game.await_answer(soon())
    later.join()
    assert isinstance(open_connection(game), TextConnection)


@pytest.mark.parametrize(
    ("beat", "message"),
    [
        (None, "no heartbeat"),
        ({"age": 60}, "stale"),
        ({"ready": False, "armed": False}, "world is not ready"),
        ({"armed": False}, "not armed"),
        ({}, "though it wrote a heartbeat"),
    ],
)
def test_each_silence_is_named(make_side, mailbox, beat, message):
    side = make_side()
    if beat is None:
        side.file("hooks").unlink()
    else:
        side.beat(**beat)
    for wait in (
        Channel(mailbox, "client", "ada").await_answer,
        lambda deadline: discover(mailbox, deadline),
    ):
        with pytest.raises(SetupError, match=message) as error:
            wait(soon(0.15))
        assert error.value.problems[0].advice
        assert not side.slot.exists()


def test_a_missing_directory_is_a_silence_and_stays_missing(mailbox, folder):
    folder.rmdir()
    with pytest.raises(SetupError, match="no heartbeat"):
        discover(mailbox, soon(0.05))
    assert not folder.exists()


def test_the_menus_heartbeat_is_no_side(mailbox, folder, make_side):
    (folder / "demomod-hooks.txt").write_text("gameMenu: True\n")
    assert mailbox.heartbeats() == []
    assert "world is not ready" in mailbox.explain_silence("client").message
    make_side("port7", server=True).beat(more="address: port7\npid: 4\ntick: 0\nlog-path: C:\\l\n")
    [beat] = mailbox.heartbeats()
    assert (beat.kind, beat.token, beat.live, beat.armed) == ("server", "port7", True, True)
    assert (beat.address, beat.pid, beat.tick, beat.log_path) == ("port7", 4, 0, "C:\\l")


def test_an_empty_server_is_told_to_be_joined(make_side, mailbox):
    make_side("port7", server=True).file("hooks").unlink()
    with pytest.raises(SetupError, match="the server") as error:
        discover(mailbox, soon(0.2))
    assert "join" in error.value.problems[0].advice


@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize("port", ["port7810", None])
def test_a_server_and_all_its_clients_are_found(make_side, mailbox, port, tagged):
    names = ["İpek", "玩家", "a@b#c tile=1,2"]
    sides = [make_side(port, server=True, tagged=tagged)]
    sides += [make_side(name, tagged=tagged) for name in names]
    for side in sides:
        side.players = [*names, "Somebody Remote"]
        side.start()
    assert found(mailbox) == [("server", port), *(("client", name) for name in names)]


def test_dead_games_files_do_not_hide_a_live_one(make_side, mailbox):
    make_side("port9", server=True).start().beat(age=19)
    make_side("Zoë").start().beat(age=19)
    for number in range(30):
        make_side(f"port{100 + number}", server=True)
        make_side(f"Ghost {number}")
    assert found(mailbox) == [("server", "port9"), ("client", "Zoë")]


@pytest.mark.slow
def test_singleplayer_is_found_beside_a_server_that_cannot_answer(make_side, mailbox):
    make_side("Big Bird", every=0.125).start()
    server = make_side("port7", server=True)
    assert found(mailbox) == [("client", "Big Bird")]
    assert not server.slot.exists()


def test_a_client_that_no_list_of_players_names_is_found(make_side, mailbox):
    make_side("Zoë").start()
    make_side("Big Bird", every=0.1).start()
    assert sorted(found(mailbox)) == [("client", "Big Bird"), ("client", "Zoë")]


def test_a_name_is_learned_from_diag_where_players_is_not_served(make_side, mailbox):
    side = make_side("Zoë")
    side.publish(without=["players"])

    def diag(_):
        side.file("diag").write_bytes("side: singleplayer\nplayer: Zoë\n".encode())
        return f"DIAG: {side.spelled(side.file('diag'))}"

    side.answers["diag"] = diag
    side.start()
    assert found(mailbox) == [("client", "Zoë")]


@pytest.mark.slow
def test_a_server_that_is_still_settling_is_waited_for(make_side, mailbox):
    make_side().start()
    server = make_side("port7", server=True)
    server.beat(ready=False, armed=False)
    later = threading.Timer(3, server.start)
    later.start()
    assert found(mailbox) == [("server", "port7"), ("client", "Ada")]
    later.join()
