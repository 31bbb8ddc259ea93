"""A scripted responder, which goes wrong in the ways that tmodloader-mcp was misled by."""

import os
import shutil
import subprocess
import sys
import time
from functools import partial

import pytest

from tests.mcp_server.agent import files_in, served
from tests.wire.scripted import Side, png, slowly


def write(side, role, extension, content, argument):
    side.file(role, extension).write_bytes(content)
    return f"{role.upper()}: {side.spelled(side.file(role, extension))}"


@pytest.fixture
def start(agent):
    saves, sides = agent.project.saves, []

    def start(*name, **habits):
        side = Side(saves, *name, **habits)
        side.publish(without=["chat"])
        side.answers["spawn"] = "OK: spawned 1 of 1"
        side.answers["diag"] = partial(write, side, "diag", "txt", b"side: client\n")
        side.answers["shot"] = partial(write, side, "shot", "png", png())
        sides.append(side.start())
        return side

    yield start
    agent("stop")
    for side in sides:
        side.stop()
    shutil.rmtree(saves)
    saves.mkdir()


@pytest.mark.slow
def test_two_agents_lose_no_reply_and_a_read_only_one_changes_nothing(agent, start, project):
    side = start()
    side.answers["dance"] = lambda argument: f"OK: {argument}"
    project.env |= {k: v for k, v in agent.project.env.items() if k.startswith("TMODLOADER_")}
    agent("attach")
    with served(project, "--read-only") as looker:
        tools = looker.ask("list_tools").tools
        assert all(tool.annotations.read_only_hint for tool in tools)
        for tool in {t.name for t in agent.ask("list_tools").tools} - {t.name for t in tools}:
            assert "read-only" in looker.error(tool)
        looker("attach")
        for number in map(str, range(12)):
            looking = looker.begin("diag")
            assert agent("trigger", command="dance", argument=number)["text"] == f"OK: {number}"
            assert looking.result().structured_content["fields"]["side"] == "client"
        assert looker("evaluate", expression="players | length")["value"] == 1
        assert looker.raw("evaluate", expression="spawn: 1").is_error
        name = looker("shot", region="full")["name"]
        assert looker.raw("read_capture", name=name).content[0].mime_type == "image/png"
    assert files_in(project.folder) == files_in(project.temp) == {}
    assert list(agent.project.saves.glob("*.png")) == []
    assert not any(request.startswith("spawn") for request in side.requests)


def test_a_request_that_times_out_never_runs_later(agent, start):
    side = start()
    agent("attach")
    side.pause()
    assert "not carried out" in agent.error("trigger", command="spawn", argument="1", timeout=0.2)
    side.paused = False
    assert agent("trigger", command="spawn", argument="2")["ok"]
    assert [each for each in side.requests if each.startswith("spawn")] == ["spawn:2"]
    side.answers["dance"] = None
    assert "outcome unknown" in agent.error("trigger", command="dance", argument="1", timeout=1)


def test_a_mistyped_target_blocks_nobody(agent, start):
    side = start()
    agent("attach")
    assert "Ada" in agent.error("trigger", command="players", target="Adda")
    assert not side.slot.exists()
    assert agent("trigger", command="players", target="Ada")["ok"]


def test_half_a_reply_is_not_taken_for_the_whole(agent, start):
    side = start()
    agent("attach")
    side.answers["dance"] = lambda _: slowly("", "REF", "USED: no\n", pause=0.25)
    result = agent("trigger", command="dance", argument="1")
    assert (result["ok"], result["refused"], result["text"]) == (False, True, "REFUSED: no")


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ("5", {"== 5": True, "!= 5": False, "< 5.5": True, "== none": False, "!= null": True}),
        ("5", {"== five": "error", "< five": "error", "contains 5": "error"}),
        ("True", {"== TRUE": True, "!= false": True, "== 1": "error", "> 0": "error"}),
        ("N/A", {"== none": True, "!= 5": False, "< 5": False, "contains N": False}),
        ("1.50", {"> 1": True, "== 1.5": False, "== 1.50": True}),
        ("none left", {"contains left": True, "== none": False, "< z": "error"}),
    ],
)
def test_wait_until_reads_the_value_as_the_fields_type(agent, start, text, cases):
    side = start()
    side.answers["diag"] = partial(write, side, "diag", "txt", f"it: {text}\n".encode())
    agent("attach")
    for comparison, expected in cases.items():
        op, value = comparison.split()
        result = agent.raw("wait_until", field="it", op=op, value=value, timeout=0)
        found = "error" if result.is_error else result.structured_content["matched"]
        assert found == expected, comparison


@pytest.mark.parametrize(("name", "target"), [("İpek", "İpek"), ("Big Bird", "big bird")])
def test_every_name_can_be_reached(agent, start, name, target):
    start(name)
    agent("attach")
    assert agent("trigger", command="spawn", argument="1", target=target)["ok"]
    assert "goes on running" in agent("stop")["note"]


def test_heartbeat_finds_a_server_with_a_port_and_no_client_in_the_menu(agent, start):
    start("port7810", server=True)
    start()
    (agent.project.saves / "demomod-hooks.txt").write_text("world-ready: False\n")
    beats = agent("heartbeat")
    assert (beats["server"]["present"], beats["server"]["live"]) == (True, True)
    assert [client["player"][:4] for client in beats["clients"]] == ["ada-"]


@pytest.mark.slow
def test_heartbeat_believes_an_answer_and_not_a_file(agent, start):
    side = start()
    side.beat(ready=False, armed=False)
    [client] = agent("heartbeat")["clients"]
    assert (client["live"], client["world_ready"], client["armed"]) == (True, True, True)
    side.beat()
    side.stop()
    [client] = agent("heartbeat")["clients"]
    assert (client["present"], client["live"]) == (True, False)
    assert "has ended" in client["diagnosis"]


def test_the_capture_lock_of_a_dead_process_blocks_nobody(agent, start):
    side, saves = start(), agent.project.saves

    def capture(_):
        (saves / "Captures").mkdir()
        (saves / "Captures" / "1.png").write_bytes(png())
        return f"PNG: {side.spelled(saves / 'Captures' / '1.png')}"

    side.answers["capture"] = capture
    dead = subprocess.Popen([sys.executable, "-c", ""])
    dead.wait()
    (saves / "demomod-capture.lock").write_text(f"{dead.pid}\n{time.time() + 60}\n")
    agent("attach")
    assert agent("trigger", command="capture", timeout=10)["ok"]


def test_only_kept_shots_are_listed_opened_and_pruned(agent, start):
    saves = agent.project.saves
    names = [f"demomod-shot-ada-1234-{number}-full.png" for number in ("999", "1000", "1001")]
    others = ["holiday.png", "demomod-shot-ada-1234.png", "other-shot-ada-1234-001-full.png"]
    for age, name in enumerate([*others, *names]):
        (saves / name).write_bytes(png())
        os.utime(saves / name, (age, age))
    assert agent("captures")["captures"] == names
    assert "no capture" in agent.error("read_capture", name="holiday.png")
    assert agent("prune_captures", keep=5) == {"removed": [], "remaining": names}
    assert agent("prune_captures", keep=1) == {"removed": names[:2], "remaining": names[2:]}
    assert set(files_in(saves)) == {*others, names[2]}
