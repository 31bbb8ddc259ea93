"""A `trigger` through MCP beside the same step in a recipe, and who pays for the SDK."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from measure import TMLRUN, run, show

FRAME_MS = 1000 / 60
CALLS = 100
ROUNDS = 3
RECIPE = f"- launch: server\n- repeat: {CALLS}\n  steps:\n    - trigger: time:noon\n"


def in_a_recipe():
    run([*TMLRUN, "recipe.yaml", "--sim", "--out", "out"])
    steps = json.loads(Path("out/recipe/report.json").read_bytes())["steps"]
    return steps[1]["duration_ms"] / CALLS


async def through_mcp():
    """As the client sees it, with the SDK's work at both ends."""
    server = StdioServerParameters(command=TMLRUN[0], args=[*TMLRUN[1:], "mcp"], env={**os.environ})
    async with Client(server) as client:
        await client.call_tool("run_steps", {"steps": "launch: server", "sim": True})
        started = time.perf_counter()
        for _ in range(CALLS):
            result = await client.call_tool("trigger", {"command": "time", "argument": "noon"})
            assert result.structured_content["ok"]
        return (time.perf_counter() - started) * 1000 / CALLS


def triggers():
    pairs = [(anyio.run(through_mcp), in_a_recipe()) for _ in range(ROUNDS)]
    called, step = map(statistics.median, zip(*pairs, strict=True))
    detail = f"{called:.1f} ms beside {step:.1f} ms"
    show("a trigger through MCP, over a recipe's", (called - step) / FRAME_MS, 1, " frames", detail)


def imports():
    names = []
    for arguments in (["--help"], ["check", "recipe.yaml"], ["recipe.yaml", "--sim"]):
        command = [sys.executable, "-X", "importtime", *TMLRUN[1:], *arguments]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        names += [line.rpartition("|")[2].strip() for line in lines.splitlines()]
    assert "click" in names
    count = sum(name.partition(".")[0] in ("mcp", "mcp_types") for name in names)
    show("the SDK's modules that other commands import", count, 0, "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["TMLRUN_CACHE_DIR"] = f"{folder}/cache"
        Path("recipe.yaml").write_text(RECIPE, encoding="utf-8")
        triggers()
        imports()
