"""An agent can do what the command line can, and each result fits its client."""

import base64
import io
import random
import re

import pytest
from PIL import Image

from tests.mcp_server.agent import served
from tests.system import skip_without_ctrl_break

FAILS = "steps:\n  - launch: server\n  - spawn: Bunny,3\n  - assert: count(npc='Bunny') == 4\n"
OWN_TOOLS = {
    "bisect": "bisect",
    "build": "build_mod",
    "bundle": "bundle",
    "check": "check_recipe",
    "do": "run_steps",
    "inventory": "inventory",
    "saves": "save_restore",
    "shell": "run_steps",
    "shrink": "shrink",
    "steps": "describe_language",
}


def test_each_command_has_a_tool(agent):
    commands = set(re.findall(r"^  (\w\S*)  +[A-Z]", agent.project.tmlrun("--help").stdout, re.M))
    tools = {tool.name: tool for tool in agent.ask("list_tools").tools}
    reached = set(tools["run_command"].input_schema["properties"]["command"]["enum"])
    reached |= {command for command, tool in OWN_TOOLS.items() if tool in tools}
    assert commands - reached == {"mcp", "schema", "completion", "report-bug"}


@pytest.mark.slow
def test_a_failure_is_saved_packed_and_run_again(agent):
    assert not agent("run_recipe", text=FAILS, sim=True)["ok"]
    assert "`save_recording`" in agent.error("bundle")
    agent("save_recording", name="fails", text=FAILS)
    agent("save_recording", name="passes", text=FAILS.replace("== 4", "== 3"))
    assert agent("run_recipe", name="playtests", sim=True)["counts"] == {"passed": 1, "failed": 1}
    assert "== 4" in agent("bundle")["issue"]
    assert "already there" in agent.error("bundle")
    again = agent("run_recipe", name="bug.zip", sim=True)
    assert (again["ok"], "same" in again["bundle"][0]) == (False, True), again

    noisy = FAILS + "  - time: noon\n"
    shrunk = agent("shrink", text=noisy, sim=True)
    assert ("noon" in shrunk["text"], "== 4" in shrunk["failure"]) == (False, True), shrunk
    agent.abandon("shrink", "trial 1", text=FAILS.replace("spawn: Bunny,3", "wait: 100s"), sim=True)
    assert "cancelled" in agent.error("await_result", cancel=True)

    ran = agent("run_command", command="run", arguments=["playtests", "--sim", "-k", "passes"])
    assert (ran["exit_code"], agent("read_result")["run"]) == (0, ran["run"]), ran
    # That pass is not taken for the result of a run that never started.
    assert agent("run_recipe", text="steps: [spwan]")["status"] == "invalid"
    assert "stored no run" in agent.error("read_result")


@pytest.mark.slow
def test_a_command_that_is_cancelled_tidies_up(agent):
    skip_without_ctrl_break()
    agent("save_recording", name="long", text="steps:\n  - launch: server\n  - wait: 100s\n")
    agent.abandon(
        "run_command", "launch", command="run", arguments=["playtests/long.yaml", "--sim"]
    )
    assert agent("await_result", cancel=True)["result"]["exit_code"] == 130


@pytest.mark.slow
def test_bisect_goes_on_after_a_timeout_and_names_the_mod(desk):
    for mod in ("Sample", "Broken"):
        desk.own(mod)
    (desk.saves / "Mods" / "enabled.json").write_text('["Sample", "Broken"]')
    with served(desk.project) as agent:
        agent.abandon("bisect", "", always=True)
        found = agent("await_result", timeout=100)["result"]
    assert (found["status"], found["culprits"]) == ("found", ["Broken"]), found


@pytest.mark.parametrize(
    "step", ["trigger: 'call:{}'", "note: '{{ server.state(\"Mod/Class\").Getter }}'"]
)
def test_a_saved_text_is_untrusted_even_where_only_other_vars_would_reach_the_step(agent, step):
    text = f"vars: {{go: false}}\nsteps:\n  - launch\n  - {step}\n    if: go\n"
    saved = agent("save_recording", name=step[:4], text=text)
    (agent.project.folder / saved["file"]).unlink()
    assert saved["text"].startswith("# tmlrun: untrusted")


@pytest.mark.slow
def test_large_pictures_and_logs_are_made_to_fit(project, tmp_path):
    (logs := tmp_path / "game" / "tModLoader-Logs").mkdir(parents=True)
    (logs.parent / "tModLoader.dll").touch()
    lines = [f'[00:00:00.000] [Main/INFO] [Mod]: {number} "C:\\é"' for number in range(30_000)]
    (logs / "client.log").write_text("\n".join([*lines, ""]), "utf-8")
    (saves := tmp_path / "saves").mkdir()
    shot = saves / "game-shot-ada-1234-001-full.png"
    Image.frombytes("RGB", (1280, 720), random.Random(1).randbytes(1280 * 720 * 3)).save(shot)
    project.env |= {"TMODLOADER_SAVE_DIR": str(saves), "TMODLOADER_DIR": str(logs.parent)}
    with served(project) as agent:
        picture, note = agent.raw("read_capture", name=shot.name).content
        width, height = Image.open(io.BytesIO(base64.b64decode(picture.data))).size
        assert 500 < width < 1280
        assert abs(width * 9 / 16 - height) <= 1
        [uri] = re.findall(r"capture://\S+", note.text)
        assert (
            base64.b64decode(agent.ask("read_resource", uri).contents[0].blob) == shot.read_bytes()
        )

        end = agent("logs", lines=100_000)
        assert end["lines"] == lines[int(end["note"].split()[0]) :]
        part = agent("log_since", name="client.log")
        assert (part["truncated"], part["lines"]) == (True, lines[: len(part["lines"])])
