"""The conformance suite's bare client, on a stand-in whose mods and flags a test chooses."""

import json
import os
import subprocess

from tests.conformance.installs import ResponderInStandIn
from tests.conformance.raw import Games, Side, read_text
from tests.standin.fixture import COMPANION


class Rig(Games):
    def __init__(self, folder):
        install = ResponderInStandIn()
        install.mods = ()
        install.set_up(folder)
        super().__init__(install, folder)
        self.game = install.game
        self.logs = self.game.folder / "tModLoader-Logs"

    def __exit__(self, *_):
        super().__exit__()
        for side in self.sides:
            side.process.stdin.close()

    def enable(self, *mods, ask=COMPANION):
        """Enable these mods. Sides started from now on talk to the responder of `ask`."""
        self.game.prepare(self.save_dir, *mods)
        self.install.mod = ask
        return self

    def configure_sample(self, **settings):
        (self.save_dir / "ModConfigs").mkdir(exist_ok=True)
        (self.save_dir / "ModConfigs" / "Sample_Settings.json").write_text(json.dumps(settings))

    def start(self, *flags, player=None, port=None, manager=True):
        """`manager` is the mod for -tmlrun: True for the one that is asked, None for no flag."""
        flags += ("-tmlsavedirectory", self.save_dir, "-standinconsole")
        if manager:
            flags += ("-tmlrun", self.install.mod if manager is True else manager)
            flags += ("-tmlrunpid", os.getpid())
        output = self.save_dir.parent / f"output-{len(self.sides)}.txt"
        with output.open("wb") as sink:
            process = subprocess.Popen(
                [*self.game.command, *map(str, flags)],
                cwd=self.game.folder,
                stdin=subprocess.PIPE,
                stdout=sink,
                stderr=sink,
            )
        side = Side(process, output, self.save_dir, self.install.mod, player=player, port=port)
        self.sides.append(side)
        return side

    def other_responder(self, side, mod):
        """The same process, reached through another mod's responder."""
        player = None if side.port else side.address
        other = Side(side.process, side.output, self.save_dir, mod, player=player, port=side.port)
        side.wait(lambda: other.heartbeat().get("world-ready") == "True", f"{mod}'s responder")
        return other

    def make_saves(self, *players):
        """Leave the world and these characters in the save directory."""
        server = self.server().ready()
        for player in players:
            server.call("makeplayer", name=player)
        server.quit(save=False)

    def log(self, name="server"):
        return read_text(self.logs / f"{name}.log")

    def await_log(self, side, text):
        name = "server" if side.port else "client"
        side.wait(lambda: text in self.log(name), f"the log to say {text!r}")
        return self.log(name)


def type_line(side, line):
    side.process.stdin.write(f"{line}\n".encode())
    side.process.stdin.flush()


def run_ticks(side, count):
    until = side.call("tick")["now"]["tick"] + count
    side.wait(lambda: side.call("tick", until=until)["now"]["tick"] >= until, f"{count} ticks")


def events(side, kind, since=0):
    rows = side.call("events", since=since)["rows"]
    return [row for row in rows if row["type"] == kind]


def complaints(log):
    """The lines of a log that would trouble a runner."""
    return [line for line in log.splitlines() if any(level in line for level in _LEVELS)]


_LEVELS = ("/WARN]", "/ERROR]", "/FATAL]")
