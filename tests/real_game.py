"""The real tModLoader that TMLRUN_TEST_GAME names, for tests that can run on its server."""

import os
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

import pytest

from tests.project import TMLRUN, json_lines
from tests.standin.fixture import copy_source
from tmlrun.games.tmodloader.host.game_folder import GameFolder

VARIABLE = "TMLRUN_TEST_GAME"
# An empty value counts too, so that a workflow whose path came out blank fails.
IS_NAMED = VARIABLE in os.environ


def skip_for_client():
    pytest.skip(f"it needs a client, and {VARIABLE} is only ever run as a server")


class RealGame:
    """It builds each mod and generates one world when they are first asked for."""

    def __init__(self, scratch):
        assert os.environ[VARIABLE], f"{VARIABLE} is empty"
        self.folder = Path(os.environ[VARIABLE]).resolve()
        self.program = GameFolder(self.folder, VARIABLE).program()
        self.cache = os.environ.get("TMLRUN_CACHE_DIR") or str(scratch / "cache")
        self._scratch = scratch

    def tmod(self, name):
        """Returns the built file of the companion, or of one of the stand-in's mods."""
        saves = self._scratch / "saves"
        if not (file := saves / "Mods" / f"{name}.tmod").exists():
            flags = ["-server", "-build", copy_source(name, self._scratch), "-unsafe", "true"]
            flags += ["-tmlsavedirectory", saves]
            _run([*self.program.command, *flags], self.folder, self.program.environment)
        return file

    @cached_property
    def world(self):
        """tmlrun's default world, which takes the game a minute or two to generate."""
        (self._scratch / "world.yaml").write_text("- launch: server", encoding="utf-8")
        env = {name: value for name, value in os.environ.items() if "TMODLOADER_" not in name}
        env |= {"TMODLOADER_DIR": str(self.folder), "TMLRUN_CACHE_DIR": self.cache}
        env.pop("GITHUB_ACTIONS", None)
        _run([*TMLRUN, "world.yaml", "--out", "out"], self._scratch, env)
        [stream] = self._scratch.glob("out/*/events.jsonl")
        [facts] = (event["facts"] for event in json_lines(stream) if "facts" in event)
        return Path(shutil.copy(facts["world_file"], self._scratch))


def _run(command, folder, env):
    done = subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
