"""A bare client of the trigger protocol, written from docs/protocol.md and nothing else."""

import hashlib
import json
import os
import re
import secrets
import socket
import subprocess
import time

from tests.real_game import skip_for_client

PATIENCE = 30  # seconds; only a failing test waits this long
BASE_VERBS = {
    "noarg": {"diag", "players", "capture", "commandlist", "chat"},
    "arg": {"shot", "tiles", "entities", "find", "time", "weather", "spawn", "despawn"}
    | {"settile", "cleartile", "give", "teleport", "command", "say"},
}


def wait_for(read, what, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (value := read()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.003)
    return value


def read_text(path):
    def attempt():
        try:
            return [path.read_bytes().decode("utf-8", "replace")]
        except FileNotFoundError:
            return [""]
        except PermissionError:  # on Windows, it is being renamed into place
            return None

    return wait_for(attempt, f"access to {path.name}")[0]


def fields(text):
    """The unindented `key: value` lines of a heartbeat or diag."""
    return dict(re.findall(r"^(\S+): (.*)$", text, re.MULTILINE))


def is_deleted(path):
    """Tries to delete it, which Windows refuses while the responder has it open."""
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        return False
    return True


def player_token(name):
    lowered = "".join(c if len(c.lower()) > 1 else c.lower() for c in name)
    slug = re.sub("[^a-z0-9]+", "-", lowered).strip("-") or "player"
    return f"{slug}-{hashlib.md5(name.encode()).hexdigest()[:4]}"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Side:
    """One game process, and its files."""

    def __init__(
        self, process, output, save_dir, mod, *, player=None, port=None, starting_seconds=PATIENCE
    ):
        self._starting_seconds = starting_seconds
        self.process, self.output, self.port = process, output, port
        self.address = player or f"port{port}"
        kind = "" if player else "-server"
        token = player_token(player) if player else self.address
        prefix = mod.lower()
        self.command_list = save_dir / f"{prefix}-commands{kind}.txt"
        self.slot = save_dir / f"{prefix}-capture{kind}.trigger"
        self.reply_file = save_dir / f"{prefix}-capture-{token}{kind}.txt"
        self.diag_file = save_dir / f"{prefix}-diag-{token}{kind}.txt"
        self.shot_file = save_dir / f"{prefix}-shot-{token}.png"
        self.heartbeat_file = save_dir / f"{prefix}-hooks-{token}{kind}.txt"
        self._earlier_pid = self.heartbeat().get("pid")  # files outlive their process

    def heartbeat(self):
        return fields(read_text(self.heartbeat_file))

    def wait(self, read, what, patience=PATIENCE):
        """Like wait_for, but a game that has ended fails at once."""

        def attempt():
            ended = self.process.poll() is not None
            value = read()
            assert value or not ended, f"the game ended before {what}:\n{read_text(self.output)}"
            return value

        return wait_for(attempt, what, patience)

    def ready(self):
        def in_world():
            beat = self.heartbeat()
            return beat.get("pid") != self._earlier_pid and beat.get("world-ready") == "True"

        self.wait(in_world, f"the world of {self.address}", self._starting_seconds)
        return self

    def put(self, payload):
        aside = self.slot.with_name(f"aside-{secrets.token_hex(4)}")
        aside.write_bytes(payload if isinstance(payload, bytes) else payload.encode())
        try:
            os.link(aside, self.slot)
        finally:
            wait_for(lambda: is_deleted(aside), "the responder to close the request")

    def exchange(self, payload):
        """Send exactly this, and return the whole reply."""
        wait_for(lambda: is_deleted(self.reply_file), "the responder to close its last reply")
        self.put(payload)
        return self.reply()

    def reply(self):
        def whole():
            text = read_text(self.reply_file)
            return text if text.endswith("\n") else None

        return self.wait(whole, f"a reply from {self.address}")

    def ask(self, request):
        """Address and tag a request, and return its reply without the tag."""
        tag = f"#r-{secrets.token_hex(6)}"
        first, _, rest = self.exchange(f"{request}@{self.address}{tag}").partition("\n")
        assert first == tag
        return rest.removesuffix("\n")

    def ask_json(self, verb, /, **request):
        return self.ask(f"{verb}:" + json.dumps(request).replace("@", "\\u0040"))

    def call(self, verb, /, **request):
        reply = self.ask_json(verb, **request)
        assert reply.startswith("OK: {"), reply
        assert "\n" not in reply
        return json.loads(reply.removeprefix("OK: "))

    def diag(self, **request):
        return fields(self.call("diag", **request)["text"])

    def quit(self, *, save):
        self.call("quit", save=save)
        return self.process.wait(PATIENCE)


class Games:
    """Starts an install's processes in one save directory, and ends those that it started."""

    def __init__(self, install, folder):
        self.install, self.save_dir, self.sides = install, folder / "saves", []
        for name in ("Worlds", "Players"):
            (self.save_dir / name).mkdir(parents=True)
        self.world = self.save_dir / "Worlds" / "Test_World.wld"
        install.prepare(self.save_dir)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for side in self.sides:
            side.process.kill()
            side.process.wait()

    def start(self, *flags, player=None, port=None, runner=None, mod_flag="-tmlrun"):
        install = self.install
        if player and not install.has_client:
            skip_for_client()
        flags += ("-tmlsavedirectory", self.save_dir, mod_flag, install.mod)
        flags += ("-tmlrunpid", runner or os.getpid())
        output = self.save_dir.parent / f"output-{len(self.sides)}.txt"
        with output.open("wb") as sink:
            process = subprocess.Popen(
                [*install.command(), *map(str, flags)],
                cwd=install.cwd(self.save_dir),
                env=install.env(),
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
            )
        side = Side(
            process,
            output,
            self.save_dir,
            install.mod,
            player=player,
            port=port,
            starting_seconds=install.starting_seconds,
        )
        self.sides.append(side)
        return side

    def server(self, *flags, port=None, **options):
        port = port or free_port()
        flags += ("-world", self.world, "-autocreate", 1, "-worldname", "Test World")
        flags += ("-port", port, "-ip", "127.0.0.1", "-noupnp")
        return self.start("-server", *flags, port=port, **options)

    def client(self, server, player, *flags, **options):
        joining = ("-join", f"127.0.0.1:{server.port}", "-player", player)
        return self.start(*joining, *flags, player=player, **options)

    def new_client(self, server, player):
        if not self.install.has_client:
            skip_for_client()
        server.call("makeplayer", name=player)
        return self.client(server, player).ready()

    def singleplayer(self, player, *flags, **options):
        return self.start("-skipselect", f"{player}:Test World", *flags, player=player, **options)
