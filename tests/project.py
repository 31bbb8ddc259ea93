"""A user's folder of recipes, and the real command run in it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import textwrap
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from tests.system import ON_WINDOWS, Process, without_launchers

REPOSITORY = Path(__file__).parent.parent
TMLRUN = [sys.executable, "-m", "tmlrun"]
UNFORESEEN = "tmlrun didn't expect this"


def eventually(probe, seconds=30):
    """The first true result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {probe}"
        # A probe costs Windows more, and takes that time from what it waits for.
        time.sleep(0.05 if ON_WINDOWS else 0.01)
    return result


def require_no_fault(stdout, stderr, *, expects_unforeseen=False):
    """A fault of tmlrun's own is a traceback, or inside a scenario an error like any other."""
    assert "Traceback" not in stderr, stderr
    assert expects_unforeseen or UNFORESEEN not in stdout + stderr, stdout + stderr


def json_lines(path):
    """The whole lines of a file that may still be growing, or not be there yet."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    out: Path

    def __repr__(self):
        return f"exit {self.code}\n{self.text}"

    @property
    def text(self):
        return self.stdout + self.stderr

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_bytes())

    @property
    def reports(self):
        folders = (self.out / each["folder"] for each in self.summary["scenarios"])
        return [json.loads((folder / "report.json").read_bytes()) for folder in folders]

    @property
    def report(self):
        [only] = self.reports
        return only

    @property
    def folder(self):
        [only] = self.summary["scenarios"]
        return self.out / only["folder"]

    @property
    def trace(self):
        return json_lines(self.folder / "trace.jsonl")

    def copy_saves_to(self, saves):
        """Copies the world and the character that the launch had into a save directory."""
        [facts] = (
            each["facts"] for each in json_lines(self.folder / "events.jsonl") if "facts" in each
        )
        for file in map(Path, [facts["world_file"], *facts["player_files"]]):
            shutil.copytree(file.parent, saves / file.parent.name, dirs_exist_ok=True)

    @property
    def steps(self):
        return [(step["kind"], step["status"]) for step in self.report["steps"]]


class Project:
    def __init__(self, root, cache):
        self.folder = root / "project"
        self.temp = root / "temp"
        self.out = self.folder / "out"
        for folder in (self.folder, self.temp, root / "home"):
            folder.mkdir()
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("TMODLOADER_", "GITHUB_", "XDG_", "WSL_"))
            and name != "NO_COLOR"
        }
        homes = dict.fromkeys(("HOME", "USERPROFILE"), str(root / "home"))
        temps = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp))
        own = {"TMLRUN_CACHE_DIR": str(cache), "TMLRUN_SEARCH": "0", "PYTHONIOENCODING": "utf-8"}
        self.env = inherited | homes | temps | own
        self.expects_unforeseen = False
        # Windows starts processes slowly, and Wine more so.
        self.patience = 600 if ON_WINDOWS else 120
        self._started = []

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def start(self, *arguments):
        return self.spawn([*TMLRUN, *map(str, arguments)], self.env)

    def shell(self, line):
        """As typed into bash, or cmd on Windows, with this Python's environment active."""
        path = os.pathsep.join([sysconfig.get_path("scripts"), self.env["PATH"]])
        command = f'cmd /d /s /c "{line}"' if ON_WINDOWS else ["bash", "-c", line]
        return self.finish(self.spawn(command, self.env | {"PATH": path}))

    def spawn(self, command, env):
        if ON_WINDOWS and command[0] == "bash":
            pytest.skip("it is for bash")
        process = Process(
            command,
            cwd=self.folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self._started.append(process)
        return process

    def finish(self, process):
        stdout, stderr = process.communicate(timeout=self.patience)
        require_no_fault(stdout, stderr, expects_unforeseen=self.expects_unforeseen)
        return Result(process.returncode, stdout, stderr, self.out)

    def tmlrun(self, *arguments):
        return self.finish(self.start(*arguments))

    def start_recipe(self, recipe, *flags):
        """On the simulator, unless there are flags."""
        self.write("recipe.yaml", recipe)
        return self.start("recipe.yaml", "--out", self.out, *(flags or ["--sim"]))

    def run(self, recipe, *flags):
        return self.finish(self.start_recipe(recipe, *flags))

    def await_step(self, label):
        """Waits until a running scenario has started the step with this label."""
        eventually(
            lambda: any(
                event.get("label") == label
                for stream in self.out.glob("*/events.jsonl")
                for event in json_lines(stream)
            )
        )

    def games(self):
        """The live processes that were given a folder of this project's, each with its `words`."""
        # A zombie has no command line.
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                process.words = process.cmdline()
                if any(str(self.temp) in word for word in process.words):
                    found.append(process)
        return without_launchers(found)

    def close(self):
        for process in self._started:
            if process.returncode is None:
                process.kill()
                process.communicate()
