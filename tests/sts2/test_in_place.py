"""The development loop, with the simulator as the user's `start` command."""

import json
import os
import shutil
import struct
import subprocess
import sys
import time

import psutil
import pytest

from tests.project import REPOSITORY, eventually
from tests.sts2.mock import free_port, simulator
from tests.sts2.support import recipe
from tests.system import python_of
from tmlrun.games.bridges.client import is_listening

SMOKE = REPOSITORY / "recipes" / "sts2" / "smoke.yaml"
SAVES = {"simulated-run.json": '{"room": "rewards"}', "history/1.run": "an old run"}


def python(code):
    return [sys.executable, "-c", code]


def noting(word):
    return python(f"open('done.txt', 'a').write('{word} ')")


def with_save(project, **saved):
    project.write("prepared/simulated-run.json", json.dumps(saved))
    project.write("prepared/progress.save", "the game's own")
    return "launch: {save: prepared}"


class Desk:
    def __init__(self, project):
        self.project, self.port = project, free_port()
        self.saves = project.folder.parent / "game" / "saves"
        for name, text in SAVES.items():
            (self.saves / name).parent.mkdir(parents=True, exist_ok=True)
            (self.saves / name).write_text(text)
        project.write("mod/Mod.cs", "one")
        self.start = [sys.executable, "-m", "tmlrun.sim.sts2", "--port", str(self.port)]
        self.start += ["--saves", str(self.saves), "--logs", str(self.saves.parent)]
        self.configure()

    def configure(self, **changes):
        table = {"port": self.port, "save_dir": str(self.saves), "source": "mod", "quiet": "30ms"}
        table |= {"start": self.start, "build": noting("build"), "deploy": noting("deploy")}
        table |= {"log": str(self.saves.parent / "godot.log")}
        lines = [f"{key} = {json.dumps(value)}" for key, value in (table | changes).items()]
        self.project.write("tmlrun.toml", "\n".join(["[sts2]", *lines]))

    def run(self, *steps):
        return self.project.run(recipe(*steps), "--in-place")

    def smoke(self, *flags):
        return self.project.tmlrun(SMOKE, "--out", self.project.out, *flags)

    @property
    def saved(self):
        files = [path for path in self.saves.rglob("*") if path.is_file()]
        return {path.relative_to(self.saves).as_posix(): path.read_text() for path in files}

    @property
    def done(self):
        path = self.project.folder / "done.txt"
        return path.read_text().split() if path.exists() else []


@pytest.fixture
def desk(project):
    return Desk(project)


@pytest.mark.slow
def test_the_mod_is_built_and_deployed_only_when_it_has_changed(desk):
    assert (result := desk.smoke()).code == 0, result
    assert desk.smoke().code == 0
    assert desk.done == ["build", "deploy"]
    desk.project.write("mod/Mod.cs", "another")
    assert desk.smoke().code == 0
    assert desk.done == ["build", "deploy"] * 2
    assert not is_listening(desk.port)


def unpack(pck):
    """Reads a pack in the order in which Godot 4 does."""
    with pck.open("rb") as file:

        def take(form):
            return struct.unpack(f"<{form}", file.read(struct.calcsize(f"<{form}")))

        assert take("5I") == (0x43504447, 2, 4, 0, 0)
        _, base, *_, count = take("IQ16II")
        rows = [(file.read(*take("I")).rstrip(b"\0"), *take("QQ16sI")) for _ in range(count)]
    data = pck.read_bytes()
    return {name.decode(): data[base + at : base + at + size] for name, at, size, *_ in rows}


@pytest.mark.slow
def test_the_resources_are_packed_before_deploy_and_again_when_they_change(desk):
    for name, text in {"Mod/é.json": "{}", "a.txt": "one", ".git/config": "no"}.items():
        desk.project.write(f"art/{name}", text)
    deploy = python("import shutil; shutil.copy('mod/Mod.pck', 'deployed.pck')")
    desk.configure(pack_dir="art", pck="mod/Mod.pck", deploy=deploy)
    assert [desk.smoke().code, desk.smoke().code, desk.done] == [0, 0, ["build"]]
    desk.project.write("art/a.txt", "another")
    assert desk.smoke().code == 0
    packed = unpack(desk.project.folder / "deployed.pck")
    assert packed == {"res://Mod/é.json": b"{}", "res://a.txt": b"another"}


@pytest.mark.slow
def test_each_start_has_its_own_log(desk):
    broken = with_save(desk.project, logs="[ERROR] while loading")
    # The second log is the same as the first, byte for byte.
    assert [desk.run(broken).code for _ in range(2)] == [1, 1]
    assert (result := desk.run("launch", "restart")).code == 0, result
    desk.configure(log=str(desk.project.write("stale.log", "[INFO] of another install\n")))
    stale = desk.run("launch")
    assert (stale.code, "errors would go unseen" in stale.text) == (3, True), stale


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="WSL's programs are shell scripts here")
def test_windows_saves_are_left_alone_where_wsl_cant_see_the_game(desk):
    project = desk.project
    project.env["PATH"] = f"{project.folder / 'bin'}{os.pathsep}{project.env['PATH']}"

    def answer(program, text):
        project.write(f"bin/{program}", f"#!/bin/sh\nprintf %s '{text}'").chmod(0o755)

    answer("wslpath", r"C:\Users\Ann\saves")
    desk.configure(stop=noting("stop"))
    # An older WSL has no wslinfo.
    refused = [desk.smoke()]
    answer("wslinfo", "nat")
    refused += [project.tmlrun("saves", "recover", "--game", "sts2"), desk.smoke("--attach")]
    for result in refused:
        assert (result.code, "networkingMode=mirrored" in result.text) == (3, True), result
    assert (desk.done, list(desk.saves.parent.iterdir())) == ([], [desk.saves])
    answer("wslinfo", "mirrored")
    assert desk.smoke().code == 0
    desk.configure()
    assert "outlives its `start` command" in desk.smoke().text


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "darwin", reason="it runs a copy of a system's program")
def test_a_game_without_the_bridge_is_a_game(desk):
    del desk.project.env["TMLRUN_SEARCH"]
    # Each of these waits for its input.
    name, suffix = ("cmd", ".exe") if sys.platform == "win32" else ("cat", "")
    program = shutil.copy(shutil.which(name), desk.project.folder / f"SlayTheSpire2{suffix}")
    with subprocess.Popen([name], executable=program, stdin=subprocess.PIPE) as game:
        try:
            result = desk.smoke()
            assert game.poll() is None
            os.utime(desk.project.write("old.log", "[INFO] of another install\n"), (1, 1))
            desk.configure(log="old.log")
            with simulator("sts2", "--port", desk.port):
                assert "errors would go unseen" in desk.smoke("--attach").text
        finally:
            game.kill()
    assert "a game that tmlrun didn't start is running" in result.text
    assert desk.done == []


@pytest.mark.slow
def test_a_failed_build_shows_its_output_and_deploys_nothing(desk):
    desk.configure(build=python("raise SystemExit('error CS1002')"))
    for _ in range(2):
        result = desk.smoke()
        assert result.code == 3
        assert "error CS1002" in result.text
    assert desk.done == []


@pytest.mark.slow
def test_the_saves_are_put_back_after_a_failure(desk):
    launch = with_save(desk.project, room="rewards", gold=1)
    result = desk.run(launch, "choose: {type: gold}", "proceed", "assert: player.gold == 0")
    assert "player.gold = 16" in result.text
    assert desk.saved == SAVES
    kept = desk.saves.parent / ".tmlrun-snapshots-saves" / "snapshots"
    assert [path.name for path in kept.iterdir()] == ["before-run"]


@pytest.mark.slow
def test_a_killed_run_leaves_no_game_and_a_journal_that_recovers(desk):
    project = desk.project
    launch = with_save(project, room="map")
    runner = project.start_recipe(recipe(launch, "wait: 60s\n    name: idle"), "--in-place")
    project.await_step("idle")
    other = project.tmlrun(SMOKE, "--out", "other")
    assert (other.code, "is in use by" in other.text) == (3, True), other
    runner.kill()
    eventually(lambda: not is_listening(desk.port))
    assert desk.saved != SAVES
    refused = project.tmlrun(SMOKE, "--out", "other")
    assert refused.code == 3
    assert "tmlrun saves recover --game sts2" in refused.text
    recovered = project.tmlrun("saves", "recover", "--game", "sts2")
    assert recovered.code == 0, recovered
    assert desk.saved == SAVES


@pytest.mark.slow
def test_anothers_game_is_stopped_only_by_the_users_command(desk):
    with simulator("sts2", "--port", desk.port) as game:
        result = desk.smoke()
        assert result.code == 3
        assert "a game that tmlrun didn't start is running" in result.text
        assert game.poll() is None
        quitting = f"open({str(desk.saves / 'last.save')!r}, 'x').write('on quit')"
        desk.configure(stop=python(f"import psutil; {quitting}; psutil.Process({game.pid}).kill()"))
        assert (result := desk.smoke()).code == 0, result
        assert game.poll() is not None
    assert desk.saved == SAVES | {"last.save": "on quit"}


@pytest.mark.slow
def test_saves_are_not_put_back_under_a_game_that_cant_be_stopped(desk):
    spawn = f"subprocess.Popen({desk.start!r}, start_new_session=True).pid"
    desk.configure(start=python(f"import subprocess; open('pid', 'w').write(str({spawn}))"))
    result = desk.run(with_save(desk.project, room="map"))
    game = psutil.Process(int((desk.project.folder / "pid").read_text()))
    try:
        eventually(lambda: is_listening(desk.port))
        assert result.code == 3, result
        assert "tmlrun saves recover --game sts2" in result.text
        assert desk.project.tmlrun("saves", "recover", "--game", "sts2").code == 3
    finally:
        game.kill()
    eventually(lambda: not is_listening(desk.port))
    assert desk.project.tmlrun("saves", "recover", "--game", "sts2").code == 0
    assert desk.saved == SAVES


@pytest.mark.slow
def test_a_game_that_dies_fails_the_step_at_once(desk):
    project = desk.project
    runner = project.start_recipe(recipe("launch", "wait: 100s\n    name: idle"), "--in-place")
    project.await_step("idle")
    started = time.monotonic()
    [game] = (p for p in python_of(runner).children() if "--saves" in p.cmdline())
    game.kill()
    result = project.finish(runner)
    assert result.code == 1
    assert "the game ended with" in result.text
    assert time.monotonic() - started < 50


def test_one_install_cant_run_side_by_side(desk):
    desk.project.write("second.yaml", recipe("launch"))
    result = desk.smoke("second.yaml", "-j", "2")
    assert result.code == 2
    assert "only one Slay the Spire 2" in result.text


def test_a_save_folder_that_holds_the_project_is_refused(desk):
    desk.configure(save_dir=".")
    result = desk.smoke()
    assert result.code == 2
    assert "`save_dir` of [sts2] holds" in result.text


def test_a_prepared_save_cant_reach_out_through_a_link(desk):
    launch = with_save(desk.project)
    (desk.project.folder / "prepared" / "out").symlink_to(desk.saves)
    result = desk.run(launch)
    assert result.code == 2
    assert "not a plain file or folder" in result.text


def test_doctor_looks_at_the_commands_and_a_running_game(desk):
    desk.configure(build=["no-such-compiler"])
    with simulator("sts2", "--port", desk.port):
        result = desk.project.tmlrun("doctor")
    assert result.code != 0
    for told in ("no-such-compiler is not a program", "taku_agent answers", "the screen is menu"):
        assert told in result.text
