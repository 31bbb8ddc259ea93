"""`tmlrun doctor --live` tries on the installed game what tmlrun could only assume of it."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil
from PIL import Image

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.host.display import can_show_client
from tmlrun.games.tmodloader.host.game_folder import configured_game, isolation_flags
from tmlrun.games.tmodloader.host.install import RealInstall
from tmlrun.games.tmodloader.host.inventory import mod_library
from tmlrun.games.tmodloader.host.logs import log_that_mentions
from tmlrun.games.tmodloader.host.release import PROGRAM, releases_folder
from tmlrun.games.tmodloader.host.save_layout import WORLD
from tmlrun.games.tmodloader.host.settings import Settings
from tmlrun.games.tmodloader.host.systems import Arguments, Windows, WslHost, new_marker
from tmlrun.games.tmodloader.launching.bot_proof import failed_abilities
from tmlrun.games.tmodloader.launching.game_launcher import GameLauncher
from tmlrun.games.tmodloader.launching.monitor import Monitor
from tmlrun.games.tmodloader.launching.network import LOOPBACK, free_port, server_flags
from tmlrun.games.tmodloader.launching.save_dir import SaveDirectory, open_save_dir
from tmlrun.games.tmodloader.launching.set_up_games import SaveFactory
from tmlrun.games.tmodloader.protocol.verbs import ABILITIES
from tmlrun.games.tmodloader.values import launch_options
from tmlrun.polling import poll
from tmlrun.problems import TmlrunError
from tmlrun.processes import groups, keeper
from tmlrun.processes.child import Child, describe_exit
from tmlrun.runner.game import Finding
from tmlrun.runner.recorder import Recorder

_SERVER_TOPICS = ("compiling", "empty server", "loopback", "staged NPCs", "Workshop")
_BOT_TOPICS = tuple(f"bot {name}" for name in ABILITIES)
_DAMAGE_TOPICS = ("damaged header", "damaged world")
_BARE_TOPICS = ("busy port", "console", "private folder", "WSL kill")
_CLIENT_TOPICS = ("first-run pages", "focus", "screenshot")
_LEFT_TO_PEOPLE = {
    "cloud saves": "someone must look at the list of characters in an empty save directory",
    "input": "doctor plays no client; shoot a bow in a recipe, with another window in front",
    "repeatability": "doctor doesn't play; run a seeded recipe twice, and compare the positions",
    "newer source": "someone must read what has changed in tModLoader's source",
}

_STARTING_SECONDS, _ANSWER_SECONDS, _WATCHED_SECONDS = 300, 30, 5
_STAGED_NPCS = ("Zombie", "EyeofCthulhu")
_CLIENT = launch_options.ClientSettings.model_construct(ui_scale=1.25)
_REPORT_IT = "please report this, with the output of `tmlrun doctor --live --json`"
_OBEYS_WITHIN_SECONDS = 10


def run_live_checks(settings: Settings) -> Iterator[Finding]:
    """Starts the game several times, and yields a finding for each topic, tried or not."""
    stand_in = configured_game(settings).stand_in
    yield Finding("live", "note", "starting the game several times, which takes minutes")
    # The user's mods and saves stay out, so that what is seen is the game's doing.
    plain = replace(
        settings, mod_source=None, mod_name=None, also_loaded=(), blank={}, companion=True
    )
    topics = _SERVER_TOPICS + _BOT_TOPICS + _DAMAGE_TOPICS + _BARE_TOPICS + _CLIENT_TOPICS
    untried = dict.fromkeys(topics, "it needs what failed above") | _LEFT_TO_PEOPLE
    for finding in _check_until_error(plain):
        untried.pop(finding.topic, None)
        if stand_in and not finding.text.startswith("not tried"):
            status = "note" if finding.status == "ok" else finding.status
            finding = replace(finding, status=status, text=f"on the stand-in only: {finding.text}")
        yield finding
    yield from (_not_tried(topic, reason) for topic, reason in untried.items())


def findings_of_error(topic: str, error: TmlrunError) -> list[Finding]:
    return [
        Finding(topic, "problem", "\n".join([each.message, *each.details]), each.advice)
        for each in error.problems
    ]


def _check_until_error(settings: Settings) -> Iterator[Finding]:
    """Builds the responder and runs the checks, until one fails that the rest depend on."""
    stage = "compiling"
    try:
        install = RealInstall(settings)
        with open_save_dir(install) as save_dir:
            recorder = Recorder(lambda event: None, save_dir.scratch)
            factory = SaveFactory(install, install.mods_for((), recorder), recorder)
            stage = "starting"
            yield from _LiveChecks(settings, save_dir, factory).run()
    except TmlrunError as error:
        yield from findings_of_error(stage, error)


def _not_tried(topic: str, reason: str) -> Finding:
    return Finding(topic, "note", f"not tried: {reason}")


def _ok_if(topic: str, is_ok: object, text: str) -> Finding:
    """Returns a finding that is either ok, or a problem that the user is asked to report."""
    return Finding(topic, "ok", text) if is_ok else Finding(topic, "problem", text, _REPORT_IT)


def _run_check(topic: str, check: Callable[..., Finding | str], *args: object) -> list[Finding]:
    """Runs one check, and turns its error, or a plain text that it returns, into findings."""
    try:
        result = check(*args)
    except TmlrunError as error:
        return findings_of_error(topic, error)
    except OSError as error:
        return [_not_tried(topic, str(error))]
    return [Finding(topic, "note", result) if isinstance(result, str) else result]


def _deadline_in(seconds: float) -> float:
    return time.monotonic() + seconds


class _LiveChecks:
    """These checks share one save directory, with a new world in it."""

    def __init__(self, settings: Settings, save_dir: SaveDirectory, factory: SaveFactory) -> None:
        self._settings, self._save_dir, self._factory = settings, save_dir, factory
        self._windows = settings.windows if isinstance(save_dir.install.host, WslHost) else None
        self._world = factory.world(launch_options.DEFAULT_WORLD, {})
        save_dir.fill([self._world])
        self._world_file = save_dir.place(self._world)

    def run(self) -> Iterator[Finding]:
        started = time.monotonic()
        with self._new_launcher() as launcher:
            server = launcher.start_server(self._world_file, _deadline_in(_STARTING_SECONDS))
            patience = 8 + 3 * (time.monotonic() - started)
            lacks = server.loaded["degraded"]
            text = f"the responder builds and loads in {server.loaded['game_version']}"
            yield _ok_if("compiling", not lacks, "\nit lacks ".join([text, *lacks]))
            yield from _run_check("empty server", _check_world_updates, "empty server", server)
            yield from _run_check("loopback", self._check_listens_on_loopback, server)
            yield from _run_check("staged NPCs", _check_staged_npcs_stay, server)
        yield from self._check_bot()
        yield from _run_check("Workshop", self._check_workshop_stays_out)
        whole = self._world_file.read_bytes()
        for topic, size in zip(_DAMAGE_TOPICS, (40, len(whole) // 2), strict=True):
            yield from _run_check(topic, self._check_damage_shows, topic, whole[:size], patience)
        yield from self._check_bare_servers(patience)
        if self._save_dir.install.host.system == "linux" and not can_show_client():
            reason = "a client needs a display, or Xvfb"
            yield from (_not_tried(topic, reason) for topic in _CLIENT_TOPICS)
        elif self._settings.install and self._settings.install.parent == releases_folder():
            reason = "a client needs Terraria, and this is a release without it"
            yield from (_not_tried(topic, reason) for topic in _CLIENT_TOPICS)
        else:
            yield from self._check_client()

    def _check_bot(self) -> Iterator[Finding]:
        """Runs the bot's proof, whose result replaces the cached one, and yields each ability's."""
        try:
            failed = failed_abilities(self._factory.install, self._factory.recorder, afresh=True)
        except TmlrunError as error:
            yield from findings_of_error("bot", error)
            return
        for topic, (name, ability) in zip(_BOT_TOPICS, ABILITIES.items(), strict=True):
            yield _ok_if(topic, name not in failed, failed.get(name, ability.trial))

    def _check_bare_servers(self, patience: float) -> Iterator[Finding]:
        server = partial(_BareServer, self._save_dir, self._world_file, patience)
        if windows := self._windows:
            yield _not_tried("busy port", "a port that is taken in WSL may be free on Windows")
            yield _not_tried("console", "WSL stands between the pipe and the game")
            yield _not_tried("private folder", "Windows doesn't follow WSL's links")
            yield from _run_check("WSL kill", lambda: server().try_killing_from_wsl(windows))
        else:
            yield from _run_check("busy port", lambda: server().try_busy_port())
            yield from _run_check("console", _check_console_input, server)
            yield from _run_check("private folder", lambda: server().try_other_working_folder())
            yield _not_tried("WSL kill", "this is not a Windows game started from WSL")

    def _check_client(self) -> Iterator[Finding]:
        """Checks that a singleplayer game starts by itself, updates and takes a picture."""
        player = self._factory.character(launch_options.DEFAULT_CHARACTER, self._world)
        deadline = _deadline_in(_STARTING_SECONDS)
        with self._new_launcher() as launcher:
            try:
                [game] = launcher.start("singleplayer", self._world, [player], deadline)
            except TmlrunError as error:
                yield from findings_of_error("first-run pages", error)
                return
            text = "a client reached its world from a new save directory, unless you had to click"
            yield Finding("first-run pages", "ok", text)
            caveat = ", in front or not; doctor doesn't minimise the window or switch to another"
            yield from _run_check("focus", _check_world_updates, "focus", game, caveat)
            yield from _run_check("screenshot", self._check_screenshot, game)

    @contextmanager
    def _new_launcher(self) -> Iterator[GameLauncher]:
        """Prepares the save directory, and yields a launcher whose games end with the block."""
        recorder = self._factory.recorder
        self._save_dir.prepare(self._factory.mods, {}, _CLIENT, recorder)
        with GameLauncher(self._save_dir, Monitor(recorder, Judge())) as launcher:
            yield launcher

    def _check_listens_on_loopback(self, server: Side) -> Finding:
        if self._windows:
            return _not_tried("loopback", "Windows' sockets can't be seen from WSL")
        try:
            sockets = psutil.Process(server.loaded["pid"]).net_connections("tcp")
        except (psutil.Error, OSError) as error:
            return _not_tried("loopback", f"the server's sockets can't be listed: {error}")
        hosts = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
        local = hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1"}
        return _ok_if("loopback", local, f"it listens on {', '.join(sorted(hosts)) or 'nothing'}")

    def _check_workshop_stays_out(self) -> Finding:
        """Checks that a mod which the user subscribes to doesn't load, even if it is enabled."""
        library = mod_library(self._settings)
        mods = (mod for copies in library.copies.values() for mod in copies)
        subscribed = (mod for mod in mods if mod.file and mod.file.parent != library.local)
        alone = (mod.name for mod in subscribed if mod.loads_on("server") and not mod.needs)
        if not (name := next(alone, None)):
            return _not_tried("Workshop", "you subscribe to no mod that a server would load alone")
        with self._new_launcher() as launcher:
            enabled = json.dumps([name] + [mod.name for mod in self._factory.mods])
            (self._save_dir.path / "Mods" / "enabled.json").write_text(enabled, "utf-8")
            # The launcher fails a start on which any mod loads besides those that it gave.
            launcher.start_server(self._world_file, _deadline_in(_STARTING_SECONDS))
        return Finding("Workshop", "ok", f"{name} stayed out of a server that had it enabled")

    def _check_damage_shows(self, topic: str, data: bytes, patience: float) -> Finding:
        """Checks that a launch ends on a damaged world, on which the server itself would wait."""
        world = self._world_file.with_name("Damaged.wld")
        world.write_bytes(data)
        deadline = _deadline_in(patience)
        try:
            with self._new_launcher() as launcher:
                launcher.start_server(world, deadline)
        except TmlrunError as error:
            if time.monotonic() < deadline:
                return Finding(topic, "ok", f"a launch ends at once: {error}")
            return _ok_if(topic, False, f"a launch waited for all of {patience:.0f} s")
        finally:
            world.unlink()
        return _ok_if(topic, False, "a launch took it for a whole world")

    def _check_screenshot(self, game: Side) -> Finding:
        """Checks that a shot is opaque, and as large as the window."""
        file = self._save_dir.scratch / "shot.png"
        game.connection.picture("full", file, _deadline_in(_ANSWER_SECONDS))
        with Image.open(file) as picture:
            opaque = not any(picture.convert("RGBA").getchannel("A").histogram()[:255])
            size = picture.size
        text = "{}x{} from a window of {}x{}".format(*size, *_CLIENT.window)
        text += f" at UI scale {_CLIENT.ui_scale}, {'opaque' if opaque else 'partly transparent'}"
        return _ok_if("screenshot", opaque and size == _CLIENT.window, text)


def _current_tick(side: Side) -> int:
    return side.connection.clock(_deadline_in(_ANSWER_SECONDS), None)


def _check_world_updates(topic: str, side: Side, caveat: str = "") -> Finding:
    """Checks that the side's ticks advance, and reports their rate."""
    first, started = _current_tick(side), time.monotonic()
    ticks = 0
    # A game may stall for a moment after it has entered its world.
    while not ticks and time.monotonic() < started + _ANSWER_SECONDS:
        time.sleep(1)
        ticks = _current_tick(side) - first
    rate = ticks / (time.monotonic() - started)
    return _ok_if(topic, ticks, f"its world updates {rate:.0f} times a second{caveat}")


def _check_staged_npcs_stay(server: Side) -> Finding:
    """Checks that an enemy and a boss don't despawn from a server that has no player."""
    deadline = _deadline_in(_WATCHED_SECONDS + _ANSWER_SECONDS)
    call = partial(server.connection.call, deadline=deadline)
    call("time", {"to": "dusk"})
    for npc in _STAGED_NPCS:
        call("spawn", {"npc": npc})
    first = _current_tick(server)
    time.sleep(_WATCHED_SECONDS)
    ticks = _current_tick(server) - first
    left = {npc: call("find", {"kind": "npc", "content": npc})["active"] for npc in _STAGED_NPCS}
    fates = ", ".join(f"{npc} {'stays' if count else 'is gone'}" for npc, count in left.items())
    return _ok_if("staged NPCs", ticks and all(left.values()), f"after {ticks} ticks, {fates}")


def _check_console_input(new_server: Callable[[], "_BareServer"]) -> Finding | str:
    """Finds out in which encoding, if any, the server obeys a command piped to it."""
    for encoding in ("UTF-8", "UTF-16LE"):
        if (obeyed := new_server().try_piped_exit(encoding)) is None:
            return _not_tried("console", "the server didn't start with a pipe as its input")
        if obeyed:
            return f"it obeys a command piped in as {encoding}"
    return "it obeys no piped command, in UTF-8 or UTF-16LE"


class _BareServer:
    """A `_BareServer` is one start of a server with no mod and no responder, on a world's copy."""

    def __init__(self, save_dir: SaveDirectory, world: Path, patience: float) -> None:
        self._host = save_dir.install.host
        self._program = save_dir.install.program(save_dir.scratch)
        self._marker = new_marker()
        self._folder = save_dir.scratch / self._marker
        self._world = WORLD.copy(world, self._folder)
        self._output = self._folder / "output"
        self._patience = patience

    def try_busy_port(self) -> Finding:
        """Checks that it ends on a taken port, since only then does tmlrun try another."""
        with socket.create_server((LOOPBACK, 0)) as taken:
            port = taken.getsockname()[1]
            with self._running(port) as child:
                code = child.wait(_deadline_in(self._patience))
                printed = self._describe_last_line()
        if code is None:
            return _ok_if("busy port", False, f"it ran on for {self._patience:.0f} s; {printed}")
        return _ok_if("busy port", True, f"it ended with {describe_exit(code)}; {printed}")

    def try_other_working_folder(self) -> str:
        """Starts it from another folder, and describes where it puts its log."""
        install = self._program.folder
        for name in ("Libraries", "Content"):
            if (install / name).exists():
                (self._folder / name).symlink_to(install / name, target_is_directory=True)
        command = [self._program.command[0], str(install / PROGRAM)]
        self._program = replace(self._program, command=command, folder=self._folder)

        def place_of_log() -> str | None:
            for name, place in (("the working folder", self._folder), ("the install", install)):
                if log_that_mentions(place / "tModLoader-Logs", "server", self._marker):
                    return name
            return None

        with self._running(free_port()) as child:
            _wait_until(lambda: place_of_log() or child.exit_code is not None, self._patience)
            found = place_of_log()
            return f"the log is in {found}" if found else f"no log; {self._describe_last_line()}"

    def try_killing_from_wsl(self, windows: Windows) -> str:
        """Kills the WSL end of a Windows server, and describes whether the game ended with it."""
        with self._running(free_port()) as child:
            if not _wait_until(self._has_started, self._patience):
                return f"the server didn't start; {self._describe_last_line()}"
            Child.kill(child)
            time.sleep(2)
            ran_on = windows.kill_marked(self._marker)
            return "the game ran on" if ran_on else "the game ended with it"

    def try_piped_exit(self, encoding: str) -> bool | None:
        """Says whether it obeys `exit` on its input. It is None if it never started."""
        with self._output.open("wb") as file:
            process = subprocess.Popen(
                [*self._program.command, *map(str, self._arguments(free_port()))],
                cwd=self._program.folder,
                env=self._program.environment,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=subprocess.STDOUT,
                **groups.DETACHED,
            )
        try:
            keeper.register(process.pid)
            _wait_until(lambda: self._has_started() or process.poll() is not None, self._patience)
            if process.poll() is not None or not self._has_started():
                return None
            assert process.stdin
            process.stdin.write(f"exit-nosave{os.linesep}".encode(encoding))
            process.stdin.flush()
            return _wait_until(lambda: process.poll() is not None, _OBEYS_WITHIN_SECONDS)
        finally:
            process.kill()
            process.communicate()
            keeper.unregister(process.pid)

    @contextmanager
    def _running(self, port: int) -> Iterator[Child]:
        """Starts the server, and kills it at the end of the block."""
        child = self._host.start(self._program, self._arguments(port), self._output, self._marker)
        try:
            yield child
        finally:
            child.kill()

    def _arguments(self, port: int) -> Arguments:
        return [*server_flags(self._world, port), *isolation_flags(self._folder, self._folder)]

    def _has_started(self) -> bool:
        with suppress(PermissionError):
            return b"Server started" in self._output.read_bytes()
        return False

    def _describe_last_line(self) -> str:
        lines = self._output.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()
        return f"it last printed: {lines[-1].strip()[:200]}" if lines else "it printed nothing"


def _wait_until(is_done: Callable[[], object], seconds: float) -> bool:
    """Waits for at most that long, and says whether `is_done` came true."""
    return bool(poll(lambda: is_done() or None, _deadline_in(seconds), eager=False))
