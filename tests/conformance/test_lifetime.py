"""Starting, saving, ending, and a slot that nobody empties."""

import subprocess
import sys
import time

import pytest

from tests.conformance.raw import PATIENCE, read_text

AREA = [2000, 100, 2, 2]


def saved_files(games):
    folders = (games.save_dir / "Worlds", games.save_dir / "Players")
    return {path: path.read_bytes() for folder in folders for path in folder.glob("*.*")}


def test_an_empty_managed_server_updates_and_keeps_its_npcs(games):
    server = games.server().ready()
    until = server.call("spawn", npc="Zombie")["now"]["tick"] + 10
    server.wait(lambda: server.call("tick", until=until)["now"]["tick"] >= until, "ten ticks")
    assert server.call("find", kind="npc", content="Zombie", barrier=True)["active"] == 1


def test_quit_saves_only_when_asked(games):
    server = games.server().ready()
    client = games.new_client(server, "n43n")
    carried = int(client.diag()["inventory-stacks"])
    server.call("settile", area=AREA, tile="Stone")
    client.call("give", item="Torch", count=7)
    assert client.quit(save=True) == server.quit(save=True) == 0
    saved = saved_files(games)

    alone = games.singleplayer("n43n").ready()
    loaded = alone.call("loaded")
    assert (loaded["side"], loaded["world"]["path"]) == ("singleplayer", str(games.world))
    assert alone.call("tiles", area=AREA)["empty"] == 0
    assert int(alone.diag()["inventory-stacks"]) == carried + 7
    # Singleplayer is both sides.
    assert alone.call("cleartile", area=AREA)["cleared"] == 4
    assert alone.call("give", item="Wood", barrier=True)["given"] == 1
    assert alone.quit(save=False) == 0
    assert saved_files(games) == saved


def test_a_server_alone_saves_only_when_asked(games):
    server = games.server().ready()
    server.call("settile", area=AREA, tile="Stone")
    assert server.quit(save=True) == 0
    saved = saved_files(games)
    server = games.server().ready()
    assert server.call("tiles", area=AREA)["empty"] == 0
    server.call("cleartile", area=AREA)
    assert server.quit(save=False) == 0
    assert saved_files(games) == saved


def test_a_game_ends_without_saving_once_its_runner_is_gone(games):
    waiting = [sys.executable, "-c", "input()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE) as runner:
        try:
            server = games.server(runner=runner.pid).ready()
            server.call("makeplayer", name="n43n")
            clients = []
            if games.install.has_client:
                clients.append(games.client(server, "n43n", runner=runner.pid).ready())
            saved = saved_files(games)
            server.call("settile", area=AREA, tile="Stone")
            for client in clients:
                client.call("give", item="Torch")
        finally:
            runner.kill()
    for side in (server, *clients):
        side.process.wait(PATIENCE)
    assert saved_files(games) == saved


@pytest.mark.slow
def test_a_request_for_nobody_is_moved_aside_and_one_for_the_living_is_not(games):
    server = games.server().ready()
    client = games.new_client(server, "n43n")
    busy = client.heartbeat_file.with_name(client.heartbeat_file.name.replace("n43n", "busy"))
    busy.write_text(read_text(client.heartbeat_file).replace("n43n", "Busy"), encoding="utf-8")
    client.put("diag@BUSY#r-a0b1")
    server.call("barrier")
    server.call("tick", until=10**9)
    start = time.monotonic()
    server.put("diag@port1#r-a0b2")

    jammed = server.slot.with_name(f"{server.slot.name}.jammed")
    assert server.wait(lambda: read_text(jammed), "the jam to clear") == "diag@port1#r-a0b2"
    assert time.monotonic() - start > 9.5
    server.call("barrier")
    assert read_text(client.slot) == "diag@BUSY#r-a0b1"
