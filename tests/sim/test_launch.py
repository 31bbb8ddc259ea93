"""Flags, saves and logs."""

import json
import re
import signal
import sys

import pytest

from tests.conformance.raw import PATIENCE, free_port, wait_for

REAL_SAVE = b"\x17\x01\x00\x00relogic\x02"


def test_logs_follow_the_games_pattern_and_each_process_has_its_own(games, server, client, log):
    second = games.new_client(server, "Big Bird")
    for line in log().splitlines():
        assert re.fullmatch(r"\[\d\d:\d\d:\d\d\.\d{3}\] \[Main Thread/INFO\] \[\w+\]: .+", line)
    for milestone in ("Launch Parameters: -server", "Loading World: Test World,", "Server started"):
        assert milestone in log()
    assert "Entering world with player: n43n," in log("client")
    assert "Entering world with player: Big Bird," in log("client2")
    assert second.heartbeat()["log-path"] == str(
        games.save_dir.parent / "tModLoader-Logs/client2.log"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can only kill")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_server_saves_on_a_signal_and_keeps_a_backup(games, server, number):
    first = games.world.read_bytes()
    server.call("weather", to="rain")
    server.call("spawn", npc="Zombie")
    server.process.send_signal(number)
    assert server.process.wait(PATIENCE) == 0
    names = {path.name.removeprefix("Test_World") for path in games.world.parent.iterdir()}
    assert names == {".wld", ".twld", ".wld.bak", ".twld.bak"}
    assert games.world.with_suffix(".wld.bak").read_bytes() == first
    again = games.server().ready()
    assert again.diag()["raining"] == "True"
    assert {row["name"] for row in again.call("find", kind="npc")["rows"]} == {"Guide", "OldMan"}


@pytest.mark.parametrize("suffix", [".wld", ".twld", ".wld.bak"])
def test_a_real_world_is_never_touched(games, log, suffix):
    real = games.world.with_suffix(suffix)
    real.write_bytes(REAL_SAVE)
    assert games.server().process.wait(PATIENCE) == 1
    assert "/FATAL] [tML]: needs the real game: " in log()
    assert {path: path.read_bytes() for path in real.parent.iterdir()} == {real: REAL_SAVE}


def test_a_real_world_that_appears_later_is_not_saved_over(games, server):
    games.world.write_bytes(REAL_SAVE)
    server.put('quit:{"save":true}')
    assert server.process.wait(PATIENCE) == 1
    assert games.world.read_bytes() == REAL_SAVE


def test_a_real_character_needs_the_real_game(games, server, log):
    real = games.save_dir / "Players" / "n43n.plr"
    real.write_bytes(REAL_SAVE)
    assert games.client(server, "n43n").process.wait(PATIENCE) == 1
    assert "needs the real game" in log("client")
    assert real.read_bytes() == REAL_SAVE


def test_a_newer_save_is_refused(games, server, log):
    server.quit(save=False)
    games.world.write_text(json.dumps(json.loads(games.world.read_text()) | {"format": 2}))
    assert games.server().process.wait(PATIENCE) == 1
    assert "upgrade tmlrun" in log()


def test_a_world_outside_the_save_directory_is_refused(games, tmp_path):
    games.world = tmp_path / "Elsewhere.wld"
    assert games.server().process.wait(PATIENCE) == 1
    assert not games.world.exists()


def test_a_busy_port_is_an_error(games, server, log):
    assert games.server(port=server.port).process.wait(PATIENCE) == 1
    assert f"/FATAL] [tML]: cannot listen on port {server.port}" in log("server2")


def test_a_server_reads_its_config_file(games, tmp_path):
    port, config = free_port(), tmp_path / "server config.txt"
    config.write_text(f"# mine\nworldname=Two Words\nautocreate=2\ndifficulty=3\nport={port}\n")
    server = games.start("-server", "-config", config, "-unheardof", "x", port=port).ready()
    world = server.call("loaded")["world"]
    assert (world["name"], world["width"]) == ("Two Words", 6400)
    path = server.call("makeplayer", name="Walker", journey=True)["path"]
    assert world["path"] == str(games.save_dir / "Worlds" / "Two_Words.wld")
    games.start("-join", f"127.0.0.1:{port}", "-player", path, player="Walker").ready()


def test_skipselect_takes_the_first_entry_on_a_miss(games, server):
    for name in ("Zed", "Abe"):
        server.call("makeplayer", name=name)
    loaded = games.start("-skipselect", "zed:Nowhere", player="Abe").ready().call("loaded")
    assert (loaded["player"]["name"], loaded["world"]["name"]) == ("Abe", "Test World")


def test_a_second_player_of_one_name_is_kicked(games, server, client, log):
    pid = client.call("loaded")["pid"]
    games.client(server, "n43n")
    wait_for(lambda: "n43n is already on this server" in log("client2"), "the kick")
    assert len(server.call("players", barrier=True)["rows"]) == 1
    assert client.heartbeat()["pid"] == str(pid)


def test_a_client_waits_for_its_server_and_goes_to_the_menu_without_it(games, server, log):
    server.call("makeplayer", name="n43n")
    server.quit(save=False)
    client = games.client(server, "n43n")
    wait_for(lambda: "Connecting" in log("client"), "the client to start")
    server = games.server(port=server.port).ready()
    client.ready()
    server.quit(save=False)
    client.wait(lambda: client.heartbeat()["gameMenu"] == "True", "the menu")
    assert "Lost connection" in log("client")


def test_an_unmanaged_server_stands_still_while_it_is_empty(games, server):
    server.call("makeplayer", name="n43n")
    server.quit(save=False)
    server = games.server(mod_flag="-simmod").ready()
    assert server.call("tick", until=1)["now"]["tick"] == 0
    assert server.ask_json("quit", save=False).startswith("REFUSED")
    games.client(server, "n43n", mod_flag="-simmod").ready()
    assert server.call("barrier")["now"]["tick"] > 0
