import hashlib
import re
import shutil
import socket
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

from tests.launcher.desk import GATE, SERVER, all_facts, facts, versions
from tests.project import REPOSITORY, eventually

WITH_SAMPLE = "mods: [Sample]\nsteps:\n"
WITH_GATE = "mods: [Gate]\nsteps:\n"


@pytest.mark.slow
def test_the_shipped_recipes_take_the_real_path_and_leak_no_secret(desk):
    desk.env["DEPLOY_TOKEN"] = "hush-8c1f"
    (desk.game.folder / "env-argsConfig.txt").touch()
    recipes = (REPOSITORY / "recipes" / name for name in ("smoke.yaml", "server-smoke.yaml"))
    result = desk.project.tmlrun(*recipes, "--out", desk.project.out)
    assert result.code == 0, result
    assert [report["stand_in"] for report in result.reports] == [True, True]
    assert "env-argsConfig.txt to every start" in result.text
    logged = [path.read_text() for path in desk.game.folder.glob("*-Logs/environment-*.log")]
    assert logged
    for text in logged:
        assert "hush-8c1f" not in text
        assert str(Path("Libraries", "Native")) in text
    kept = [path for path in result.out.rglob("*") if path.is_file()]
    assert not [path for path in kept if "environment" in path.name]
    assert not [path for path in kept if b"DOTNET_ROLL_FORWARD" in path.read_bytes()]
    assert list(desk.project.temp.glob("tmlrun-*")) == []


@pytest.mark.slow
def test_the_users_saves_are_only_read(desk):
    desk.own_saves()
    for path in (desk.saves / "Worlds").iterdir():
        path.rename(path.with_stem("renamed"))
    before = desk.user_files()
    result = desk.run("""
        - launch: {mode: singleplayer, world: renamed, player: Tester}
        - settile: {area: [~0, ~-9, 2, 2], tile: Stone}
        - stop: {save: true}
        """)
    assert result.code == 0, result
    assert desk.user_files() == before
    assert not (desk.saves / ".tmlrun-snapshots").exists()
    assert facts(result)["world_file"] == str(desk.saves / "Worlds" / "renamed.wld")
    assert facts(result)["player_files"] == [str(desk.saves / "Players" / "Tester.plr")]
    [log] = (result.folder / "logs").glob("*.log")
    assert "Tester:Test World" in log.read_text(encoding="utf-8")


@pytest.mark.slow
def test_players_join_and_leave_a_journey_world(desk):
    result = desk.run("""
        - launch: {world: {new: Trip, difficulty: journey}}
        - join: {new: Big Bird}
        - assert: players | length == 2
        - leave: Tester
        - assert: (players | one).name == 'Big Bird'
        """)
    assert result.code == 0, result


@pytest.mark.slow
def test_the_systems_runtime_serves_when_none_is_bundled(desk):
    moved = desk.root / "system"
    shutil.move(desk.game.folder / "dotnet", moved)
    desk.env["DOTNET_ROOT"] = str(moved)
    result = desk.run(SERVER)
    assert result.code == 0, result
    log = desk.game.folder / "tModLoader-Logs" / "environment-server.log"
    assert "DOTNET_ROLL_FORWARD" not in log.read_text()


@pytest.mark.slow
def test_exactly_the_mods_asked_for_load(desk):
    for month, version in (("2023.8", "1.0"), ("2024.7", "2.0"), ("2024.10", "3.0")):
        base = desk.source("Base", build=f"version = {version}")
        desk.own(base, desk.workshop / "17" / month)
    desk.own(desk.source("Base", build="version = 1.5"))
    desk.own(desk.source("Looks", build="side = Client"))
    sample = desk.own("Sample")
    desk.own("Broken")
    (desk.saves / "Mods" / "enabled.json").write_text('["Broken"]')
    result = desk.run("""
        mods: [Sample>=1.2, Base, Looks]
        steps:
          - launch
          - restart: {mods: [Base==1.5]}
        """)
    assert result.code == 0, result
    first, second = all_facts(result)
    assert versions(first) == {"Sample": "1.2.3", "Base": "2.0", "Looks": "1.0"}
    assert versions(second) == {"Base": "1.5"}
    digest = hashlib.sha256(Path(sample).read_bytes()).hexdigest()
    assert {"name": "Sample", "version": "1.2.3", "sha256": digest} in first["mods"]


@pytest.mark.slow
def test_configs_events_and_the_log(desk):
    desk.own("Sample")
    result = desk.run("""
        mods: [Sample]
        steps:
          - launch: {mode: server, configs: {Sample/Settings: {Greeting: ahoy}}}
          - assert: diag.greeting == 'ahoy'
          - command: sample ring
          - spawn: {npc: Sample/GlowWisp, count: 2}
          - assert:
              - (events('bell_rung') | one).times == 1
              - events('npc_spawned', name='Sample/GlowWisp') | length == 2
              - log('Mod Load Completed') | length == 1
              - log('never written') | length == 0
          - stop
          - launch: server
          - assert: diag.greeting == 'hello'
        """)
    assert result.code == 0, result
    assert all_facts(result)[0]["configs"] == {"Sample/Settings": {"Greeting": "ahoy"}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("configs", "texts"),
    [
        (
            "Sample/Faults: {A: 1}, Sample/Settings: {Greting: hi}",
            ['no config class "Faults"', "use Settings", "did you mean Greeting?"],
        ),
        ("Sample/Settings: {ThrowInUpdate: maybe}", ["threw the config Sample/Settings away"]),
    ],
)
def test_a_config_that_the_game_would_ignore(desk, configs, texts):
    desk.own("Sample")
    result = desk.run(WITH_SAMPLE + f"- launch: {{mode: server, configs: {{{configs}}}}}")
    assert result.code == 1, result
    assert [text for text in texts if text not in result.text] == []


ODD_CONFIG = """
public class Odd : Terraria.ModLoader.Config.ModConfig {
    public override Terraria.ModLoader.Config.ConfigScope Mode => default;
    public static int Shared;
    public readonly int Fixed;
    public int Derived => 1;
    public int Plain { get; set; }
    public string Text;
}
"""


@pytest.mark.slow
def test_fields_that_a_config_file_can_not_set(desk):
    desk.develop(desk.source("Mine", ODD_CONFIG))
    fields = "{Shared: 2, Fixed: 2, Derived: 2, Plain: 2, Text: null}"
    result = desk.run(f"- launch: {{mode: server, configs: {{Mine/Odd: {fields}}}}}")
    assert result.code == 1, result
    assert re.findall(r'no field "(\w+)"', result.stdout)[:4] == ["Shared", "Fixed", "Derived"]
    assert 'ignores a null for "Text"' in result.text


@pytest.mark.skipif(sys.platform == "win32", reason="Python's lock is not .NET's there")
@pytest.mark.slow
def test_games_take_turns_to_open_their_logs(desk):
    assert desk.run(SERVER).code == 0
    logs = desk.game.folder / "tModLoader-Logs"
    cache = shutil.copytree(desk.env["TMLRUN_CACHE_DIR"], desk.root / "cache")
    desk.env["TMLRUN_CACHE_DIR"] = str(cache)
    with FileLock(logs / ".stand-in.lock"):
        runner = desk.start("matrix: {n: [1, 2]}\nsteps:\n" + SERVER, "-j", "2")
        eventually(desk.project.games)
        time.sleep(2)
        assert len(desk.project.games()) == 1
    assert desk.project.finish(runner).code == 0


@pytest.mark.slow
def test_an_exception_is_counted_each_time_and_logged_once(desk):
    desk.own("Sample")
    steps = WITH_SAMPLE + SERVER + "- command: sample throw 2\n- wait: 5 ticks\n"
    failed = desk.run(steps)
    assert failed.code == 1, failed
    assert "Sample threw in an update" in failed.text
    checks = "- assert: events('exception') | length == 2\n"
    checks += "- assert: log('Sample threw in an update') | length == 1\n"
    allowed = desk.run("allow_log_errors: [threw in an update]\n" + steps + checks)
    assert allowed.code == 0, allowed


@pytest.mark.slow
def test_a_client_on_an_error_page_is_not_waited_for(desk):
    code = "public class M : Terraria.ModLoader.Mod { public override void Load() => "
    code += 'throw new System.Exception("no textures"); }'
    desk.own(desk.source("Looks", code, build="side = Client"))
    result = desk.run("mods: [Looks]\nsteps:\n- launch:\n  timeout: 9m")
    assert result.code == 1, result
    assert 'failed to load on the client "Tester"' in result.text


@pytest.mark.slow
def test_a_mods_own_responder_gets_diag_and_trigger(desk):
    desk.develop("Vendored")
    result = desk.run("""
        - launch
        - {trigger: "wave:you", side: server}
        - {trigger: "wave:nobody", side: client, refused: nobody to wave at}
        - assert: server.diag.packets is defined and client.diag.packets is defined
        - commandlist
        """)
    assert result.code == 0, result


@pytest.mark.slow
def test_a_silence_is_explained_and_a_taken_port_is_replaced(desk):
    desk.own(desk.source("Gate", GATE))
    assert desk.run(WITH_GATE + SERVER).code == 0
    desk.hold_at_gate()
    silent = desk.run(WITH_GATE + SERVER + "  timeout: 2s")
    assert silent.code == 3, silent
    assert "has no heartbeat" in silent.text
    assert "[tML]" in silent.text

    (desk.game.folder / "held").unlink()
    runner = desk.start(WITH_GATE + SERVER + "- assert: diag.day")
    desk.await_gate()
    [words] = (game.words for game in desk.project.games())
    assert words[words.index("-ip") + 1] == "127.0.0.1"
    port = int(words[words.index("-port") + 1])
    with socket.create_server(("127.0.0.1", port)):
        desk.open_gate()
        result = desk.project.finish(runner)
    assert result.code == 0, result
    assert f"took port {port}" in result.text
