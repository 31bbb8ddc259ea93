import subprocess
import sys
import time

import psutil
import pytest

from tests.project import eventually, json_lines
from tmlrun.games.tmodloader.connection.discovery import discover
from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.host.logs import LogFollower

SERVER = "launch: server"


def recipe(*steps, top="", final=()):
    lines = [top, "steps:", *(f"  - {step}" for step in steps)]
    return "\n".join([*lines, *(["finally:"] if final else []), *(f"  - {s}" for s in final)])


def outcome(result):
    return result.code, result.report["status"]


def trace_so_far(project):
    return [line for trace in project.out.glob("*/trace.jsonl") for line in json_lines(trace)]


def send_to_server(project, payload):
    """As somebody else who drives the game of a running scenario."""
    [saves] = project.temp.glob("*/saves")
    deadline = time.monotonic() + 30
    server, *_ = discover(Mailbox(saves, "Simulated", lambda exchange: None), deadline)
    verb, _, argument = payload.partition(":")
    server.trigger(verb, argument, deadline)


LONG = "{name: long, wait: 5m}"


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def problems_in(folder, pieces):
    log = folder / "server.log"
    log.write_bytes(b"")
    follower, judge = LogFollower(lambda: log, folder / "copy.log"), Judge()
    judge.mods.add("Demo")
    for piece in pieces:
        with log.open("ab") as file:
            file.write(piece)
        for record in follower.new_records():
            judge.judge_record("server", record)
    follower.close()
    return [problem.message for problem in judge.take_problems()]


BASE_VERBS = """
steps:
  - launch: MODE
  - time: Midnight
  - weather:storm
  - assert: {diag: {day: false, raining: true, npcs: {active: 2}}}
  - spawn:Zombie, 3
  - assert:
      - count(npc='Zombie') == 3
      - count(npc=3, area=['~-5', '~-5', 10, 10]) == 3
      - count(npc='Zombie', area=[0, 0, 10, 10]) == 0
      - find(npc='Zombie') | map(attribute='display_name') | unique | list == ['Zombie']
  - entities: npc
    as: kinds
  - assert: (kinds | where(name='OldMan') | one).count == 1
  - despawn: all
    as: swept
  - assert: swept.removed == 3
  - settile:~0,~-9,3,2,Stone
  - cleartile: [~0, ~-9, 1, 2]
  - tiles: [~0, ~-9, 3, 2]
    as: counted
  - assert: counted.Stone == 4 and counted.empty == 2 and counted.Dirt == 0 and counted[1] == 4
  - set: {before: "{{ diag.inventory_stacks }}"}
  - give: {item: Torch, count: 60}
  - wait_until: diag.inventory_stacks == before + 60
  - teleport: [~10, ~0]
  - assert: diag.player_tile.x == diag.spawn.x + 10
  - say: hello there
  - wait_until: "'lo the' in chat"
  - command: /echo one two
    as: answer
  - assert: answer.text == 'one two'
  - shot: {region: topleft, name: ../../corner}
  - capture
"""


SIMULATOR = [sys.executable, "-m", "tmlrun.sim.tmodloader"]


@pytest.fixture
def start_game(project, tmp_path):
    """A singleplayer game in the user's own save directory, whose character has this name."""
    saves, games = tmp_path / "My Games 存档", []

    def start(name, *flags):
        project.run(recipe(f"launch: {{player: {{new: '{name}'}}}}")).copy_saves_to(saves)
        project.env |= {"TMODLOADER_SAVE_DIR": str(saves), "TMODLOADER_MOD_NAME": "Demo"}
        where = ["-tmlsavedirectory", saves, "-simmod", "Demo", "-skipselect", "any:any"]
        games.append(subprocess.Popen([*SIMULATOR, *where, *flags], cwd=tmp_path))
        eventually(lambda: list(saves.glob("demo-hooks-*.txt")))
        return games[-1]

    yield start
    for game in games:
        game.kill()
        game.wait()
