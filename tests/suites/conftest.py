import socket
import subprocess
import sys

import pytest


@pytest.fixture
def live_game(project):
    """A simulated server for --attach."""
    saves = project.folder.parent / "saves"
    (saves / "Worlds").mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["-server", "-tmlsavedirectory", saves, "-tmlrun", "Demo", "-port", str(port)]
    flags += ["-world", saves / "Worlds" / "Demo.wld", "-autocreate", "1"]
    command = [sys.executable, "-m", "tmlrun.sim.tmodloader", *flags]
    project.env |= {"TMODLOADER_SAVE_DIR": str(saves), "TMODLOADER_MOD_NAME": "Demo"}
    with subprocess.Popen(command, cwd=saves, stdout=subprocess.DEVNULL) as game:
        yield
        game.kill()
