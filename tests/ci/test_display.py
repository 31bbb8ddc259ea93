"""A client on Linux with no display, and a system that lacks a library."""

import os
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.ci.support import put_program
from tests.launcher.desk import GATE
from tests.project import eventually

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="it is Linux's")]
CLIENT = "- launch: {mode: singleplayer, world: blank}\n- assert: player.life > 0"
OPENS_DISPLAY = "import ctypes; exit(not ctypes.CDLL('libX11.so.6').XOpenDisplay(None))"


def test_a_failed_start_is_named_even_if_a_wait_ends_just_then(desk):
    del desk.env["DISPLAY"]
    desk.env["SDL_VIDEODRIVER"] = "x11"
    desk.project.write("recipe.yaml", CLIENT)
    # `poll` drops its watch's error if one more look finds what it waits for.
    script = """
from contextlib import suppress
from tmlrun.cli.main import main
from tmlrun.games.tmodloader.launching.game_launcher import GameLauncher
check = GameLauncher._check_health
def check_twice(*arguments):
    with suppress(Exception):
        return check(*arguments)
    check(*arguments)
GameLauncher._check_health = check_twice
main()"""
    desk.project.write("late.py", script)
    assert "apt-get install libx11-6" in desk.project.shell("python late.py recipe.yaml").text


def test_each_missing_part_is_named_with_its_package(desk):
    del desk.env["DISPLAY"]
    programs = desk.root / "programs"
    desk.env["PATH"] = str(programs)

    def expect(text, recipe=CLIENT):
        result = desk.run(recipe)
        assert (result.code, text in result.text) == (3, True), result

    expect("apt-get install xvfb")
    put_program(programs / "Xvfb", "echo 'Fatal server error: no keyboard' >&2; exit 1")
    expect("Fatal server error: no keyboard")
    # The user's own choice is left alone, and the client fails as the game's does.
    desk.env["SDL_VIDEODRIVER"] = "x11"
    expect("apt-get install libx11-6")

    (desk.game.folder / "dotnet").unlink()
    (desk.game.folder / "dotnet/shared/Microsoft.NETCore.App/8.0.0").mkdir(parents=True)
    for printed, package in [
        ("Process terminated. Couldn't find a valid ICU package installed", "libicu-dev"),
        ("No usable version of libssl was found", "libssl-dev"),
        ("error while loading shared libraries: libstdc++.so.6: cannot open shared object file", "libstdc++6"),  # noqa: E501
    ]:  # fmt: skip
        put_program(desk.game.folder / "dotnet" / "dotnet", f'echo "{printed}" >&2; exit 134')
        expect(f"apt-get install {package}", "- launch: {mode: server, world: blank}")
        desk.develop(desk.source("Unbuilt"))


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_client_gets_a_private_display_that_ends_with_it(desk, is_killed):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not on PATH")
    del desk.env["DISPLAY"]
    only_on_a_client = "if (Terraria.Main.dedServ) return; Logger.Info"
    desk.develop(desk.source("Gate", GATE.replace("Logger.Info", only_on_a_client)))
    desk.hold_at_gate()
    runner = desk.start(CLIENT)
    desk.await_gate()
    started = psutil.Process(runner.pid).children()
    [xvfb] = (each for each in started if each.name() == "Xvfb")
    [env] = (each.environ() for each in started if "-skipselect" in each.cmdline())
    assert env["SDL_AUDIODRIVER"] == "dummy"
    assert xvfb.net_connections("inet") == []
    for changed, code in (({}, 0), ({"XAUTHORITY": os.devnull}, 1)):
        probe = subprocess.run([sys.executable, "-c", OPENS_DISPLAY], env=env | changed)
        assert probe.returncode == code
    if is_killed:
        runner.kill()
    desk.open_gate()
    result = desk.project.finish(runner)
    assert result.code == (-9 if is_killed else 0), result
    eventually(lambda: not desk.project.games())
