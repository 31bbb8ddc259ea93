"""`tmlrun doctor --live`: tries on the installed game what tmlrun could only assume of it."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.doctor.bare_server import BareServer
from tmlrun.games.tmodloader.doctor.diagnosis import problems_of
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.host.inventory import library_of
from tmlrun.games.tmodloader.host.native import configured_game
from tmlrun.games.tmodloader.host.real_install import RealInstall
from tmlrun.games.tmodloader.host.release import releases_folder
from tmlrun.games.tmodloader.host.seam import WslHost, host_of
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.games.tmodloader.language.steps.lifecycle import ClientSettings
from tmlrun.games.tmodloader.launching.launcher import Launcher
from tmlrun.games.tmodloader.launching.stock import Stock
from tmlrun.games.tmodloader.launching.workspace import Workspace
from tmlrun.games.tmodloader.values.save_choices import DEFAULT_CHARACTER, DEFAULT_WORLD
from tmlrun.problems import TmlrunError
from tmlrun.runner.game import Finding
from tmlrun.runner.recorder import Recorder

_CLIENT_POINTS = ("first-run pages", "focus", "screenshot")
_POINTS = (
    *("compiling", "empty server", "loopback", "staged NPCs", "Workshop", "busy port"),
    *("damaged header", "damaged world", "console", "private folder", "WSL kill", *_CLIENT_POINTS),
)
_LEFT_TO_PEOPLE = {
    "cloud saves": "someone must look at the list of characters in an empty save directory",
    "input": "doctor doesn't play; shoot a bow in a recipe, with another window in front",
    "repeatability": "doctor doesn't play; run a seeded recipe twice, and compare the positions",
    "newer source": "someone must read what has changed in tModLoader's source",
}

_STARTING_SECONDS, _ANSWER_SECONDS, _WATCHED_SECONDS = 300, 30, 5
_STAGED = ("Zombie", "EyeofCthulhu")
_CLIENT = ClientSettings.model_construct(ui_scale=1.25)
_REPORT_IT = "please report this, with the output of `tmlrun doctor --live --json`"


def try_open_points(settings: Settings) -> Iterator[Finding]:
    """Without the user's mods and saves, so that what is seen is the game's doing."""
    assert settings.install
    stand_in = configured_game(settings).stand_in
    yield Finding("live", "note", "starting the game several times, which takes minutes")
    plain = replace(
        settings, mod_source=None, mod_name=None, also_loaded=(), blank={}, companion=True
    )
    left = dict.fromkeys(_POINTS, "it needs what failed above") | _LEFT_TO_PEOPLE
    for finding in _findings(plain, has_display=stand_in or _has_display(settings.install)):
        left.pop(finding.topic, None)
        if stand_in and not finding.text.startswith("not tried"):
            status = "note" if finding.status == "ok" else finding.status
            finding = replace(finding, status=status, text=f"on the stand-in only: {finding.text}")
        yield finding
    yield from (_untried(point, why) for point, why in left.items())


def _findings(settings: Settings, *, has_display: bool) -> Iterator[Finding]:
    stage = "compiling"
    try:
        install = RealInstall(settings)
        with install.host.scratch() as scratch:
            install.mods_for((), Recorder(lambda event: None, scratch))
            stage = "starting"
            yield from _Trial(settings, install, scratch).run(has_display=has_display)
    except TmlrunError as error:
        yield from problems_of(stage, error)


def _has_display(install: Path) -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY")
    return host_of(install).system != "linux" or any(map(os.environ.get, variables))


def _untried(point: str, why: str) -> Finding:
    return Finding(point, "note", f"not tried: {why}")


def _verdict(point: str, holds: object, seen: str) -> Finding:
    return Finding(point, "ok", seen) if holds else Finding(point, "problem", seen, _REPORT_IT)


def _attempt(point: str, trial: Callable[[], Finding | str]) -> list[Finding]:
    """A plain text is something seen that is neither right nor wrong."""
    try:
        seen = trial()
    except TmlrunError as error:
        return problems_of(point, error)
    except OSError as error:
        return [_untried(point, str(error))]
    return [Finding(point, "note", seen) if isinstance(seen, str) else seen]


def _after(seconds: float) -> float:
    return time.monotonic() + seconds


class _Trial:
    def __init__(self, settings: Settings, install: RealInstall, scratch: Path) -> None:
        self._settings, self._install, self._scratch = settings, install, scratch
        self._in_wsl = settings.windows if isinstance(install.host, WslHost) else None
        self._recorder = recorder = Recorder(lambda event: None, scratch)
        self._mods = install.mods_for((), recorder)
        stock = Stock(install, self._mods, recorder, ())
        self._workspace = Workspace(install, scratch / "saves", stock, recorder, in_place=False)
        self._world = self._workspace.world(DEFAULT_WORLD, {})
        self._workspace.fill([self._world])

    def run(self, *, has_display: bool) -> Iterator[Finding]:
        started = time.monotonic()
        with self._launcher() as launcher:
            server = launcher.start_server(self._world.path, self._mods, _after(_STARTING_SECONDS))
            patience = 8 + 3 * (time.monotonic() - started)
            lacks = server.loaded["degraded"]
            seen = f"the responder builds and loads in {server.loaded['game_version']}"
            yield _verdict("compiling", not lacks, "\nit lacks ".join([seen, *lacks]))
            yield from _attempt("empty server", partial(_updating, "empty server", server))
            yield from _attempt("loopback", partial(self._listening, server))
            yield from _attempt("staged NPCs", partial(_staged, server))
        yield from _attempt("Workshop", self._workshop)
        whole = self._world.path.read_bytes()
        for point, size in (("damaged header", 40), ("damaged world", len(whole) // 2)):
            yield from _attempt(point, partial(self._damaged, point, whole[:size], patience))
        yield from self._bare(BareServer(self._install, self._scratch, self._world.path, patience))
        if not has_display:
            why = "a client needs a display"
        elif self._settings.install and self._settings.install.parent == releases_folder():
            why = "a client needs Terraria, and this is a release without it"
        else:
            yield from self._client()
            return
        yield from (_untried(point, why) for point in _CLIENT_POINTS)

    def _bare(self, server: BareServer) -> Iterator[Finding]:
        if windows := self._in_wsl:
            yield _untried("busy port", "a port that is taken in WSL may be free on Windows")
            yield _untried("console", "WSL stands between the pipe and the game")
            yield _untried("private folder", "Windows doesn't follow WSL's links")
            yield from _attempt("WSL kill", partial(server.when_its_wsl_side_ends, windows))
        else:
            yield from _attempt("busy port", partial(_busy_port, server))
            yield from _attempt("console", partial(_console, server))
            yield from _attempt("private folder", server.from_another_folder)
            yield _untried("WSL kill", "this is not a Windows game started from WSL")

    def _client(self) -> Iterator[Finding]:
        world = self._world
        player = self._workspace.place(self._workspace.character(DEFAULT_CHARACTER, world))
        names, deadline = f"{player.name}:{world.name}", _after(_STARTING_SECONDS)
        with self._launcher() as launcher:
            try:
                game = launcher.start_singleplayer(
                    world.path, player.path, names, self._mods, deadline
                )
            except TmlrunError as error:
                yield from problems_of("first-run pages", error)
                return
            seen = "a client reached its world from a new save directory, unless you had to click"
            yield _verdict("first-run pages", True, seen)
            caveat = ", in front or not; doctor doesn't minimise the window or switch to another"
            yield from _attempt("focus", partial(_updating, "focus", game, caveat))
            yield from _attempt("screenshot", partial(self._screenshot, game))

    @contextmanager
    def _launcher(self) -> Iterator[Launcher]:
        self._workspace.before_start(self._mods, {}, _CLIENT)
        save_dir = self._workspace.save_dir
        launcher = Launcher(self._install, save_dir, self._scratch, self._recorder, Judge())
        try:
            yield launcher
        finally:
            launcher.kill_all()

    def _listening(self, server: Side) -> Finding:
        import psutil

        if self._in_wsl:
            return _untried("loopback", "Windows' sockets can't be seen from WSL")
        try:
            sockets = psutil.Process(server.loaded["pid"]).net_connections("tcp")
        except psutil.Error as error:
            return _untried("loopback", f"the server's sockets can't be listed: {error}")
        hosts = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
        local = hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1"}
        return _verdict("loopback", local, f"it listens on {', '.join(sorted(hosts)) or 'nothing'}")

    def _workshop(self) -> Finding:
        """The launcher fails a start on which any mod loads besides those that it gave."""
        library = library_of(self._settings)
        mods = (mod for copies in library.copies.values() for mod in copies)
        subscribed = (mod for mod in mods if mod.file and mod.file.parent != library.local)
        alone = (mod.name for mod in subscribed if mod.loads_on("server") and not mod.needs)
        if not (name := next(alone, None)):
            return _untried("Workshop", "you subscribe to no mod that a server would load alone")
        with self._launcher() as launcher:
            enabled = [name, *(mod.name for mod in self._mods)]
            (launcher.save_dir / "Mods" / "enabled.json").write_text(json.dumps(enabled), "utf-8")
            launcher.start_server(self._world.path, self._mods, _after(_STARTING_SECONDS))
        return _verdict("Workshop", True, f"{name} stayed out of a server that had it enabled")

    def _damaged(self, point: str, data: bytes, patience: float) -> Finding:
        """The server doesn't end by itself on such a world, so a launch must notice it."""
        world = self._world.path.with_name("Damaged.wld")
        world.write_bytes(data)
        deadline = _after(patience)
        with self._launcher() as launcher:
            try:
                launcher.start_server(world, self._mods, deadline)
            except TmlrunError as error:
                if time.monotonic() < deadline:
                    return _verdict(point, True, f"a launch ends at once: {error}")
                return _verdict(point, False, f"a launch waited for all of {patience:.0f} s")
            finally:
                launcher.kill_all()
                world.unlink()
        return _verdict(point, False, "a launch took it for a whole world")

    def _screenshot(self, game: Side) -> Finding:
        from PIL import Image

        game.responder.picture("full", self._scratch / "shot.png", _after(_ANSWER_SECONDS))
        with Image.open(self._scratch / "shot.png") as picture:
            opaque = not any(picture.convert("RGBA").getchannel("A").histogram()[:255])
            size = picture.size
        seen = "{}x{} from a window of {}x{}".format(*size, *_CLIENT.window)
        seen += f" at UI scale {_CLIENT.ui_scale}, {'opaque' if opaque else 'partly transparent'}"
        return _verdict("screenshot", opaque and size == _CLIENT.window, seen)


def _tick(side: Side) -> int:
    return int(side.responder.call("tick", {}, _after(_ANSWER_SECONDS))["now"]["tick"])


def _updating(point: str, side: Side, caveat: str = "") -> Finding:
    first, started = _tick(side), time.monotonic()
    ticks = 0
    # A game may stall for a moment after it has entered its world.
    while not ticks and time.monotonic() < started + _ANSWER_SECONDS:
        time.sleep(1)
        ticks = _tick(side) - first
    rate = ticks / (time.monotonic() - started)
    return _verdict(point, ticks, f"its world updates {rate:.0f} times a second{caveat}")


def _staged(server: Side) -> Finding:
    ask = partial(server.responder.call, deadline=_after(_WATCHED_SECONDS + _ANSWER_SECONDS))
    ask("time", {"to": "dusk"})
    for npc in _STAGED:
        ask("spawn", {"npc": npc})
    first = _tick(server)
    time.sleep(_WATCHED_SECONDS)
    ticks = _tick(server) - first
    left = {npc: ask("find", {"kind": "npc", "content": npc})["active"] for npc in _STAGED}
    fates = ", ".join(f"{npc} {'stays' if count else 'is gone'}" for npc, count in left.items())
    return _verdict("staged NPCs", ticks and all(left.values()), f"after {ticks} ticks, {fates}")


def _busy_port(server: BareServer) -> Finding:
    """Only a server that ends makes tmlrun try another port."""
    return _verdict("busy port", *server.on_a_busy_port())


def _console(server: BareServer) -> Finding | str:
    for encoding in ("UTF-8", "UTF-16LE"):
        if (obeyed := server.told_to_exit(encoding)) is None:
            return _untried("console", "the server didn't start with a pipe as its input")
        if obeyed:
            return f"it obeys a command piped in as {encoding}"
    return "it obeys no piped command, in UTF-8 or UTF-16LE"
