"""This singleplayer game speaks only the base form, and shares no code with tmlrun."""

import hashlib
import re
import threading
import time
from collections import Counter
from contextlib import suppress

WINDOWS_SAVES = "C:\\Users\\Zoë\\Documents\\My Games\\Terraria\\tModLoader"
VERBS = {"diag": "noarg", "players": "noarg"} | dict.fromkeys(
    ("time", "spawn", "find", "settile", "cleartile", "tiles"), "arg"
)
NAMES = ["Ann", "Big Bird", "勇者", "a=1 tile=2,3", "O'Neil #2", "x:y"]
MISHAPS = ["short", "refused", "error", "ignored", "cut", "silent", "lost", "logged", "thrown"]
_CHANGES = ("time", "spawn", "settile", "cleartile")


class Game(threading.Thread):
    """`mishap` strikes the change of that number, counted from 0."""

    def __init__(self, saves, logs, random, mishap=None, at=0):
        super().__init__(daemon=True)
        self.random, self.mishap, self.at = random, mishap, at
        self.struck, self.closed = False, threading.Event()
        self.requests, self.changes = Counter(), 0
        self.day, self.slimes, self.tiles = True, 0, set()
        self.player = random.choice(NAMES)
        plain = re.sub("[^a-z0-9]+", "-", self.player.lower()).strip("-") or "player"
        self.token = f"{plain}-{hashlib.md5(self.player.encode()).hexdigest()[:4]}"
        self.saves, self.log = saves, logs / "client.log"
        for folder in (saves, logs):
            folder.mkdir(parents=True)
        self.log.write_text("[09:00:00.000] [Main Thread/ERROR] [tML]: from before the run\n")
        rows = "".join(f"{verb}\t{arg}\tDoes it.\n" for verb, arg in VERBS.items())
        (saves / "demo-commands.txt").write_text(f"# replies: tagged\n{rows}")
        # Written once, before it was ready, and never again.
        beat = "gameMenu: False\ndedServ: False\nworld-ready: False\narmed: False\npolls: 1\n"
        self._file("hooks").write_text(beat)
        self._file("diag").write_text("side: singleplayer\nday: True\n")

    def run(self):
        slot, taken = self.saves / "demo-capture.trigger", self.saves / "taken"
        interval = self.random.choice([0.02, 0.06, 0.125])
        while not self.closed.wait(interval):
            # Windows refuses a file that the sender has open, so the next round tries again.
            with suppress(FileNotFoundError, PermissionError):
                if not taken.exists():
                    slot.rename(taken)
                request, _, tag = taken.read_text(encoding="utf-8").rpartition("#")
                taken.unlink()
                self.requests[tag] += 1
                verb, _, argument = request.partition("@")[0].partition(":")
                self._serve(verb, argument, f"#{tag}\n")

    def _serve(self, verb, argument, tag):
        mishap = self.mishap if verb in _CHANGES and self.changes == self.at else None
        self.changes += verb in _CHANGES
        if mishap == "short" and verb == "time":
            mishap = "refused"
        self.struck |= bool(mishap)
        if mishap in ("refused", "error", "ignored"):
            text = f"{mishap.upper()}: not now\n"
        else:
            text = getattr(self, f"_{verb}")(argument, mishap == "short")
        if self.random.random() < 0.1:
            time.sleep(self.random.uniform(0, 0.6))
        if mishap in ("logged", "thrown"):
            self._complain("ERROR" if mishap == "logged" else "WARN")
        if mishap == "cut":
            text = text[: self.random.randrange(len(text))]
        if mishap != "lost":
            self._write_torn(self._file("capture"), tag + text)
        if mishap == "silent":
            self.closed.set()

    def _complain(self, level):
        with self.log.open("a", encoding="utf-8", newline="\r\n") as log:
            log.write(f"[09:00:01.000] [Main Thread/{level}] [tML]: 静默捕获的异常:\n")
            log.write("System.NullReferenceException: none\n   在 Demo.Boss.AI()\n")

    def _write_torn(self, path, text):
        data = text.encode()
        line_ends = [match.end() for match in re.finditer(b"\n", data)]
        cut = self.random.choice([len(data), self.random.randrange(len(data)), *line_ends[:3]])
        with path.open("wb", buffering=0) as file:
            file.write(data[:cut])
            time.sleep(self.random.uniform(0, 0.08))
            file.write(data[cut:])

    def _file(self, role):
        return self.saves / f"demo-{role}-{self.token}.txt"

    def _diag(self, argument, short):
        report = f"side: singleplayer netmode=0\nplayer: {self.player}\nday: {self.day}\n"
        self._write_torn(self._file("diag"), report)
        return f"DIAG: {WINDOWS_SAVES}\\{self._file('diag').name}\n"

    def _players(self, argument, short):
        row = f"  slot=0 name={self.player} tile=2100,248 life=100/100"
        return f"OK: 255 slots, 1 active\n{row}\n"

    def _time(self, argument, short):
        self.day = argument == "noon"
        return "OK: day at 27000\n" if self.day else "OK: night at 16200\n"

    def _spawn(self, argument, short):
        asked = int(argument.partition(",")[2] or 1)
        done = self.random.randrange(asked) if short else asked
        self.slimes += done
        return f"OK: spawned {done} of {asked} id=1 at tile 2100,250\n"

    def _find(self, argument, short):
        shown = min(self.slimes, 64)
        rows = (f"  slot={n} id=1 name=Blue Slime tile=9,9 life=25/25\n" for n in range(shown))
        return f"OK: {self.slimes} active, showing {shown} of 200 slots\n{''.join(rows)}"

    def _settile(self, argument, short):
        area = _tiles_of(argument)
        placed = set() if short else area - self.tiles
        self.tiles |= placed
        return f"OK: placed {len(placed)} of type 1, {len(area)} looked at\n"

    def _cleartile(self, argument, short):
        area = _tiles_of(argument)
        cleared = set() if short else area & self.tiles
        self.tiles -= cleared
        return f"OK: cleared {len(cleared)}, {len(area)} looked at\n"

    def _tiles(self, argument, short):
        area = _tiles_of(argument)
        held = len(area & self.tiles)
        head = f"OK: {len(area)} tiles, {len(area) - held} empty, {min(held, 1)} distinct\n"
        return head + f"  id=1 count={held}\n" * bool(held)


def _tiles_of(argument):
    x, y, width, height, *_ = map(int, argument.split(","))
    return {(x + right, y + down) for right in range(width) for down in range(height)}
