import subprocess
import sys
import time

import pytest

from tests.conformance.raw import PATIENCE


def test_crash(server, log):
    server.put("fault:crash")
    assert server.process.wait(PATIENCE) == 1
    assert "/FATAL] [tML]: Main engine crash" in log()
    assert not server.reply_file.exists()


def test_die(server, log):
    before = log()
    assert server.ask("fault:die").startswith("OK")
    assert server.process.wait(PATIENCE) == 1
    assert log() == before


def test_a_hung_game_takes_nothing_but_still_ends_with_its_runner(games):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as runner:
        try:
            server = games.server(runner=runner.pid).ready()
            assert server.ask("fault:hang").startswith("OK")
            server.put("diag")
            time.sleep(0.3)
            assert server.process.poll() is None
        finally:
            runner.kill()
    server.process.wait(PATIENCE)
    assert server.slot.exists()


def test_a_hang_can_end(server):
    start = time.monotonic()
    server.ask("fault:hang,300")
    server.call("tick")
    assert time.monotonic() - start >= 0.3


@pytest.mark.slow
def test_a_paused_side_answers_but_fails_a_barrier(server, client):
    client.ask("fault:pause")
    tick = client.call("tick")["now"]["tick"]
    assert server.ask_json("spawn", npc="Zombie", barrier=True).startswith("ERROR")
    assert server.call("find", kind="npc", content="Zombie")["active"] == 0
    assert client.call("tick")["now"]["tick"] == tick


def test_a_late_request_is_carried_out_before_its_answer(server, client):
    server.ask("fault:late,60000")
    server.reply_file.unlink()
    server.put("time:midnight")
    client.wait(lambda: client.diag()["day"] == "False", "midnight")
    assert not server.reply_file.exists()


def test_a_late_answer_comes(server):
    server.ask("fault:late,300")
    start = time.monotonic()
    server.call("tick")
    assert time.monotonic() - start >= 0.3


def test_error(server, log):
    server.ask("fault:error")
    assert "/ERROR] [Conformance]: " in log()


def test_a_throw_is_logged_once_and_counted_each_time(server, log):
    server.ask("fault:throw")
    server.ask("fault:throw")
    assert log().count("/WARN] [tML]: ") == log().count("   at Conformance.") == 1
    assert "Silently" not in log()
    reply = server.call("exceptions")
    (row,) = reply["rows"]
    assert (row["mod"], row["count"], reply["now"]["exceptions"]) == ("Conformance", 2, 2)
    assert [event["exception"] for event in server.call("events")["rows"]] == [row["type"]] * 2


def test_refuse_counts_only_mutations(server):
    server.ask("fault:refuse,2")
    replies = [server.ask(text) for text in ("spawn:3", "players", "spawn:3", "spawn:3")]
    assert [reply.partition(":")[0] for reply in replies] == ["REFUSED", "OK", "REFUSED", "OK"]
    assert server.call("find", kind="npc", content=3)["active"] == 1


def test_a_wrong_fault_is_refused(server):
    for text in ("fault:melt", "fault:late", "fault:crash,5", "fault:hang,soon"):
        assert server.ask(text).startswith("REFUSED")
