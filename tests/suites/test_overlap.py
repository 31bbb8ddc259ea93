"""The next scenario's game starts while one runs, and no result shows it."""

import re
import signal
import sys
import time

import psutil
import pytest

from tests.launcher.desk import Desk
from tests.project import eventually
from tests.suites.support import await_steps, statuses, workers, write
from tests.system import KILL
from tmlrun.games.tmodloader.targets.early_start import allows_start_beside
from tmlrun.runner import overlap
from tmlrun.runner.loading import load_recipes

pytestmark = pytest.mark.slow

LAUNCH = "steps:\n  - launch: {mode: server, world: blank}\n"
WAITS = LAUNCH + "  - {wait: 5m, name: waiting}\n"
# Each start adds its process's id to the install's file `starts`, and so knows its number.
MOD = """
using System;
using System.IO;
public class Counted : Terraria.ModLoader.Mod {
    const FileShare All = FileShare.ReadWrite;
    static FileStream kept;
    public static int Lines(string name) {
        using var file = new StreamReader(File.Open(name, FileMode.Open, FileAccess.Read, All));
        return file.ReadToEnd().Split('\\n').Length - 1;
    }
    public override void Load() {
        using (var starts = File.Open("starts", FileMode.Append, FileAccess.Write, All))
        using (var writer = new StreamWriter(starts)) writer.WriteLine(Environment.ProcessId);
        int number = Lines("starts");
        Logger.Info("first edition");
        // A real server logs this when it has no network.
        Logger.Debug("System.Net.Sockets.SocketException: Network is unreachable");
        if (File.Exists("exclusive")) kept = File.Open("mine", FileMode.Create, FileAccess.Write);
        if (File.Exists("logs" + number)) Logger.Error("bad start " + number);
        if (File.Exists("throws" + number)) throw new System.InvalidOperationException("no start");
        if (File.Exists("slow" + number)) System.Threading.Thread.Sleep(3000);
    }
}
public class Wait : Terraria.ModLoader.ModCommand {
    public override string Command => "await";
    public override Terraria.ModLoader.CommandType Type => Terraria.ModLoader.CommandType.Console;
    public override void Action(Terraria.ModLoader.CommandCaller by, string all, string[] args) {
        while (!File.Exists(args[0]) || Counted.Lines(args[0]) < int.Parse(args[1]))
            System.Threading.Thread.Sleep(10);
    }
}
"""


def awaiting(file, lines):
    return LAUNCH + f"  - {{command: await {file} {lines}, timeout: 2m}}\n"


@pytest.fixture
def desk(project, tmp_path):
    desk = Desk(project, tmp_path)
    desk.code = desk.develop(desk.source("Counted", MOD)) / "Code.cs"
    yield desk
    assert (project.games(), list(project.temp.glob("tmlrun-*"))) == ([], [])


def starts(desk):
    file = desk.game.folder / "starts"
    return file.read_text().split() if file.exists() else []


def start(project, *flags):
    return project.start("recipes", "--out", project.out, "--overlap", *flags)


def log_of(project, scenario):
    return (project.out / scenario / "logs" / "server.log").read_text()


def run_watching(project, flag):
    """The result, and the scenarios whose server was seen running before they had begun."""
    process, begun_when_seen = project.start("recipes", "--sim", "--out", project.out, flag), {}
    while process.poll() is None:
        commands = [game.words for game in project.games()]
        begun = {stream.parent.name for stream in project.out.glob("*/events.jsonl")}
        for words in (words for words in commands if "-tmlrunid" in words):
            begun_when_seen.setdefault(words[words.index("-tmlrunid") + 1], begun)
        time.sleep(0.1)
    result = project.finish(process)
    assert result.code == 0, result
    logs = {log.parents[1].name: log.read_text() for log in project.out.glob("*/logs/server.log")}
    seen = begun_when_seen.items()
    early = (name for id_, begun in seen for name in logs.keys() - begun if id_ in logs[name])
    return result, sorted(early)


def without_times(value):
    if isinstance(value, dict):
        kept = (key for key in value if not key.endswith("_ms") and key != "started")
        return {key: without_times(value[key]) for key in kept}
    return list(map(without_times, value)) if isinstance(value, list) else value


def test_results_are_those_of_plain_launches(project):
    pause = "  - wait: 2s\n"
    saved = """steps:
      - snapshot
      - launch: {mode: server, world: blank, speed: max}
      - weather: rain
      - stop: {save: true}
      - restore
      - launch: {mode: server, world: blank}
      - assert: not diag.raining
    """
    late = """steps:
      - {launch: {mode: server, world: blank}, if: n == 2}
      - launch: {mode: server, world: blank}
      - assume: diag.raining
    """
    write(project, "a", LAUNCH + pause)
    write(project, "b", LAUNCH, skip="not today")
    write(project, "c", saved.rstrip(" "))
    write(project, "d", LAUNCH + pause)
    write(project, "e", late.rstrip(" "))
    write(project, "f", LAUNCH)
    # Making the world adds a note to the first run that needs it.
    assert project.run(LAUNCH).code == 0
    results = {}
    for flag in ("--no-overlap", "--overlap"):
        result, early = run_watching(project, flag)
        results[flag] = early, without_times(result.reports)
    assert results["--no-overlap"][0] == []
    assert results["--overlap"][0][:2] == ["c", "e"]
    assert results["--overlap"][1] == results["--no-overlap"][1]
    assert (project.games(), list(project.temp.iterdir())) == ([], [])


def test_what_an_early_game_logs_or_throws_is_its_own_scenarios(project, desk):
    for name in ("logs2", "throws4", "slow6"):
        (desk.game.folder / name).touch()
    write(project, "a", awaiting("starts", 2) + "  - wait: 1s\n")
    write(project, "b", LAUNCH)
    write(project, "c", awaiting("starts", 4) + "  - wait: 1s\n")
    write(project, "d", LAUNCH)
    write(project, "e", awaiting("starts", 6) + "  - wait: 5s\n")
    write(project, "f", LAUNCH)
    result = project.finish(start(project))
    assert list(statuses(result).values()) == ["passed", "failed"] * 2 + ["passed"] * 2, result
    a, b, c, d, e, f = result.reports
    assert ["bad start 2" in str(each) for each in (a, b, c)] == [False, True, False]
    assert ["no start" in str(each) for each in (c, d, e)] == [False, True, False]
    assert (len(b["problems"]), len(starts(desk))) == (1, 6)
    # Its launch waited for nothing, and still tells how long the start took.
    assert 3000 < f["steps"][0]["duration_ms"] < f["duration_ms"]


def test_a_source_that_is_edited_meanwhile_is_built_and_started_anew(project, desk):
    write(project, "a", awaiting("go", 0))
    write(project, "b", LAUNCH)
    process = start(project)
    eventually(lambda: len(starts(desk)) == 2, 120)
    desk.code.write_text(desk.code.read_text().replace("first edition", "second edition"))
    (desk.game.folder / "go").touch()
    result = project.finish(process)
    assert (result.code, len(starts(desk))) == (0, 3), result
    assert re.findall(r"\w+ edition", log_of(project, "b")) == ["second edition"]


def test_a_mod_whose_file_only_one_game_can_have_raises_no_alarm(project, desk):
    (desk.game.folder / "exclusive").touch()
    write(project, "a", awaiting("starts", 2) + "  - wait: 1s\n")
    write(project, "b", LAUNCH.replace("steps:", "steps:\n  - snapshot") + "  - restore\n")
    write(project, "c", LAUNCH)
    result = project.finish(start(project))
    assert result.code == 0, result
    notes = ["started again alone" in str(report) for report in result.reports]
    assert notes == [False, True, False]


def test_a_spare_follows_a_reused_game_that_was_lost(project, desk):
    write(project, "a", awaiting("starts", 2))
    write(project, "b", LAUNCH)
    write(project, "c", LAUNCH + "  - assert: diag.raining\n")
    result = project.finish(start(project, "--reuse"))
    assert list(statuses(result).values()) == ["passed", "passed", "failed"], result
    # The failure was confirmed in a fresh game, which had been waiting since `a`.
    assert ((project.out / "c" / "attempts" / "1").is_dir(), len(starts(desk))) == (True, 2)


@pytest.mark.parametrize("end", ["ctrl-c", "twice", "kill", "fail-fast", "worker", "early game"])
def test_nothing_is_left_behind(project, end):
    clean_up = "finally:\n  - {wait: 5m, name: cleaning}\n" if end == "twice" else ""
    write(project, "a", WAITS + clean_up)
    write(project, "b", WAITS if end == "worker" else LAUNCH)
    write(project, "c", LAUNCH)
    flags = {"worker": ["-j", "2"], "fail-fast": ["-x"]}.get(end, [])
    process = start(project, "--sim", *flags)
    await_steps(project, "waiting", 2 if end == "worker" else 1)
    eventually(lambda: len(project.games()) == (3 if end == "worker" else 2))
    running, *_, early = sorted(project.games(), key=psutil.Process.create_time)
    if end == "worker":
        for worker in workers(process):
            worker.kill()
    elif end in ("fail-fast", "early game"):
        if end == "early game":
            early.kill()
        running.kill()
    else:
        process.send_signal(KILL if end == "kill" else signal.SIGINT)
    if end == "twice":
        await_steps(project, "cleaning", 1)
        process.send_signal(signal.SIGINT)
    result = project.finish(process)
    expected = {
        "fail-fast": ["failed"],
        "worker": ["error", "error", "passed"],
        "early game": ["failed", "passed", "passed"],
    }
    if end in expected:
        assert list(statuses(result).values()) == expected[end], result
    if end in ("kill", "worker"):
        eventually(lambda: not project.games() and not list(project.temp.iterdir()))
    assert (project.games(), list(project.temp.iterdir())) == ([], [])


def test_no_game_starts_beside_a_scenario_that_it_could_sway(project):
    pause = "  - wait: 2s\n"
    write(project, "a", LAUNCH + "  - restart\n" + pause)
    write(project, "b", LAUNCH + pause)
    write(project, "c", LAUNCH + "    timeout: 1m\n" + pause)
    write(project, "d", "steps:\n  - launch: {mode: singleplayer, world: blank}\n" + pause)
    write(project, "e", LAUNCH + pause)
    write(project, "f", LAUNCH + "  - {speed: max, timeout: 1ms, if: n == 2}\n" + pause)
    write(project, "g", LAUNCH)
    assert run_watching(project, "--overlap")[1] == ["f"]


@pytest.mark.parametrize(
    ("step", "longest_start"),
    [
        ("wait: 1s", 150),
        ("{wait: 1s, timeout: 5s}", 5),
        ("speed: max", 7.5),
        ("{speed: 8, timeout: 8s}", 2),
        ("measure: 600 ticks", 0),
    ],
)
def test_the_longest_start_that_a_scenario_allows_beside_it(project, step, longest_start):
    [scenario] = load_recipes([write(project, "a", f"{LAUNCH}  - {step}\n")], {}).scenarios
    assert allows_start_beside(scenario, longest_start) == bool(longest_start)
    assert not allows_start_beside(scenario, longest_start + 0.1)


def test_under_pytest_too(project):
    for name in "abc":
        write(project, name, WAITS if name == "b" else LAUNCH)
    if not overlap.choose_overlap(None, 1):
        pytest.skip("it needs two cores")
    flags = ["--tmlrun", "--tmlrun-sim", "--tmlrun-out", project.out, "recipes"]
    process = project.spawn([sys.executable, "-m", "pytest", "-x", *flags], project.env)
    await_steps(project, "waiting", 1)
    eventually(lambda: len(project.games()) == 2)
    min(project.games(), key=psutil.Process.create_time).kill()
    assert "1 failed, 1 passed" in project.finish(process).stdout
    assert (project.games(), list(project.temp.glob("tmlrun-*"))) == ([], [])


def test_it_needs_cores_and_memory(monkeypatch):
    monkeypatch.setattr(overlap, "usable_cores", lambda: 3.5)
    chosen = [
        overlap.choose_overlap(*each) for each in [(None, 1), (None, 2), (True, 2), (False, 1)]
    ]
    assert list(map(bool, chosen)) == [True, False, True, False]
    one, started = chosen[0], []
    one.start_game = lambda: started.append(True)
    one.note_memory([psutil.Process().pid])
    for has_room in (False, True):
        monkeypatch.setattr(overlap, "has_room_for", lambda needed, answer=has_room: answer)
        one.start_next()
        assert any(started) == has_room
    one.has_had_spare = True
    assert one.allows_spare()
    monkeypatch.setattr(overlap, "usable_cores", lambda: 2)
    assert not one.allows_spare()
