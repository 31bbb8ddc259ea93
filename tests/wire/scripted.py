"""A responder that says what a test tells it to, on a thread. It shares no code with the client."""

import hashlib
import io
import os
import re
import threading
import time

from PIL import Image

MOD = "DemoMod"
WINDOWS_DIR = r"C:\Users\Ada Lo\Documents\My Games\Terraria\tModLoader"
NO_ARGUMENT = ["diag", "players", "capture", "commandlist", "chat"]
WITH_ARGUMENT = [
    *("shot", "tiles", "entities", "find", "time", "weather", "spawn", "despawn", "settile"),
    *("cleartile", "give", "teleport", "command", "say", "dance"),
]


def soon(seconds=20.0):
    return time.monotonic() + seconds


def until(condition):
    deadline = soon()
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)


def png(colour="red"):
    data = io.BytesIO()
    Image.new("RGB", (64, 36), colour).save(data, "PNG")
    return data.getvalue()


def make_old(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


class Side:
    """`answers` maps a verb to a reply, or to a function of the argument that gives one.

    A reply is text, None for silence, or an iterator of pieces that are written one by one.
    """

    def __init__(self, folder, name="Ada", *, server=False, tagged=True, ours=False, every=0.003):
        self.folder, self.name, self.every = folder, name, every
        self.tagged, self.ours = tagged, ours
        self.suffix = "-server" if server else ""
        self.token = name if server else self._token(name)
        self.slot = folder / f"demomod-capture{self.suffix}.trigger"
        self.players = [] if server else [name]
        self.answers = {"players": self._players}
        self.requests = []
        self.paused = False
        self.armed = True
        self.looks = 0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self.publish()
        self.beat()

    def file(self, role, extension="txt"):
        token = f"-{self.token}" if self.token else ""
        return self.folder / f"demomod-{role}{token}{self.suffix}.{extension}"

    def spelled(self, path):
        return "\\".join([WINDOWS_DIR, *path.relative_to(self.folder).parts])

    def publish(self, without=()):
        lines = ["# what this mod serves"]
        lines += ["# replies: tagged"] * self.tagged + ["# tmlrun: 1"] * self.ours
        lines += [f"{verb}\tnoarg\tA verb." for verb in NO_ARGUMENT if verb not in without]
        lines += [f"{verb}\targ\tA verb." for verb in WITH_ARGUMENT if verb not in without]
        (self.folder / f"demomod-commands{self.suffix}.txt").write_text("\n".join(lines) + "\n")

    def beat(self, *, ready=True, armed=True, age=0, more=""):
        text = f"savepath: {WINDOWS_DIR}\nworld-ready: {ready}\narmed: {armed}\n{more}"
        self.file("hooks").write_bytes(text.encode())
        make_old(self.file("hooks"), age)

    def start(self):
        self._thread.start()
        return self

    def stop(self):
        self._stop.set()
        if self._thread.ident:
            self._thread.join()

    def pause(self):
        self.paused = True
        looks = self.looks
        until(lambda: self.looks > looks)

    def _serve(self):
        while not self._stop.wait(self.every):
            if not self.paused:
                self._look()
            self.looks += 1

    def _look(self):
        claimed = self.folder / f"claimed-{id(self)}"
        try:
            if self._parse(self.slot.read_bytes().decode()) is None:
                return
            self.slot.replace(claimed)
        except FileNotFoundError:
            self.armed = True
            return
        except PermissionError:
            return
        request = self._parse(claimed.read_bytes().decode())
        if request is None:
            claimed.replace(self.slot)
            return
        claimed.unlink()
        command, tag = request
        if not self.armed:
            self._reply(tag, "IGNORED: too early")
            return
        self.requests.append(command)
        verb, _, argument = command.partition(":")
        answer = self.answers.get(verb, f"ERROR: no {verb} here")
        self._reply(tag, answer(argument) if callable(answer) else answer)

    def _parse(self, text):
        tag = re.search(r"#r-[0-9a-f]{4,32}$", text) if self.tagged else None
        command, _, address = text[: tag.start() if tag else None].partition("@")
        if address and address.upper() != (self.name or "").upper():
            return None
        return command, f"{tag[0]}\n" if tag else ""

    def _reply(self, tag, answer):
        if answer is None:
            return
        with self.file("capture").open("wb", buffering=0) as file:
            file.write(tag.encode())
            for piece in [f"{answer}\n"] if isinstance(answer, str) else answer:
                file.write(piece.encode())

    def _players(self, _):
        rows = [f"\n  slot={n} name={x} tile=5,6 life=80/100" for n, x in enumerate(self.players)]
        return f"OK: of 255 places, {len(rows)} active{''.join(rows)}"

    @staticmethod
    def _token(name):
        slug = "-".join(re.findall("[A-Za-z0-9]+", name)).lower() or "player"
        return f"{slug}-{hashlib.md5(name.encode()).hexdigest()[:4]}"


def slowly(*pieces, pause=0.1):
    for piece in pieces:
        yield piece
        time.sleep(pause)
