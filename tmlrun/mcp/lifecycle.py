"""Tools that build the mod, and start, find and stop the game."""

import re
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal

from pydantic import Field

from tmlrun.events import Event, Note, Progress
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.builder import BuildFailed
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.inventory import take_inventory
from tmlrun.games.tmodloader.host.made_once import forget_failures
from tmlrun.games.tmodloader.host.real_install import RealInstall
from tmlrun.games.tmodloader.host.settings import read_settings, real_save_dir
from tmlrun.games.tmodloader.host.spelling import local_path
from tmlrun.games.tmodloader.launching.ports import LOOPBACK
from tmlrun.mcp.calls import Patience, Result, Seconds, this_call, tool
from tmlrun.mcp.current import CurrentGame, Opening, insisted
from tmlrun.mcp.wording import as_text, given, literal, step_text
from tmlrun.problems import SetupError, StepFailed, TmlrunError, UsageError
from tmlrun.processes.scratch import scratch_folder
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.nodes import Map, Node
from tmlrun.recipe.writing import as_yaml, node_of
from tmlrun.runner.game import GameOptions
from tmlrun.runner.recorder import Recorder

_USUAL_PLAYER = "n43n"
_STARTING = 300.0


@dataclass
class Lifecycle:
    current: CurrentGame

    @tool("Build the mod", "writes")
    def build_mod(self, timeout: Seconds = 600.0) -> Result:
        """Compile the mod under test, if it has changed. `summary` has each error's file and line.
        The game may be running, but loads the new build only after `restart`."""
        with self.current.turn():
            return _build(timeout)

    @tool("Launch tModLoader", "writes")
    def launch(
        self,
        mode: Literal["server_client", "singleplayer", "server"] = "server_client",
        port: Annotated[int, Field(ge=1, le=65_535)] = 7810,
        player: str = _USUAL_PLAYER,
        world: str | None = None,
        timeout: Seconds = _STARTING,
    ) -> Result:
        """Start tModLoader in the user's real save directory, with the mod under test and their
        enabled mods. `player` and `world` are names from `inventory`; `world` defaults to the
        configured one. For a throw-away game, give `run_steps` a `launch` step instead."""
        current = self.current
        with current.turn():
            if current.is_running():
                raise UsageError("a game is already running", "use it, or call `restart` or `stop`")
            settings = read_settings()
            save_dir = real_save_dir(settings.save_dir)
            world = world or settings.world
            fields = {"mode": mode.replace("server_client", "multiplayer")}
            fields["world"] = literal(saved_world(save_dir, world).stem)
            if mode != "server":
                chosen = settings.player if settings.player and player == _USUAL_PLAYER else player
                character = save_layout.find_character(save_dir, PureWindowsPath(chosen).name)
                fields["player"] = literal(character.stem)
            own = (COMPANION, settings.mod_name)
            installed = (mod for mod in take_inventory(settings).mods if mod.path)
            mods = [mod.name for mod in installed if mod.enabled and mod.name not in own]
            if mode != "singleplayer" and not current.pids():
                _require_free(port)
            options = GameOptions(in_place=True, port=port)
            opening = Opening(DEFAULT_GAME, options, given({"mods": mods}), world)
            self._start(opening, [step_text({"launch": fields}, timeout, _STARTING)])
            return self._launched()

    @tool("Add a client", "writes")
    def join(self, player: str, timeout: Seconds = _STARTING) -> Result:
        """Start a further client with this character. Reach it with `target`."""
        current = self.current
        with current.turn():
            current.require_tmodloader()
            insisted(current.run(step_text({"join": literal(player)}, timeout, _STARTING)))
            players = self._players()
            return {"player": players[-1], "joined": players[1:], "started_pids": current.pids()}

    @tool("Rebuild and restart", "writes")
    def restart(
        self, build: bool = True, timeout: Seconds = _STARTING, build_timeout: Seconds = 600.0
    ) -> Result:
        """Stop without saving, build, and start again as before. If the build fails, `built` is
        false and the game stays stopped."""
        current = self.current
        with current.turn():
            opening = current.opening
            if not (opening and opening.starts) or opening.options.attach:
                raise UsageError("no game has been launched from here", "call `launch` first")
            result: Result = {"killed_pids": current.pids(), "built": None, "build_summary": None}
            is_real = opening.game == DEFAULT_GAME and not opening.options.sim
            if not (build and is_real) and current.is_running():
                insisted(current.run(step_text({"restart": {"save": False}}, timeout, _STARTING)))
                return result | self._launched()
            before = self._launched()
            if problems := current.close():
                result["note"] = as_text(problems)
            if build and is_real and read_settings().mod_source:
                built = _build(build_timeout)
                result |= {"built": built["ok"], "build_summary": built["summary"]}
                if not built["ok"]:
                    return result | before | {"started_pids": []}
            self._start(opening, [_again(step, timeout) for step in opening.starts])
            return result | self._launched()

    @tool("Stop the game", "destroys")
    def stop(self, settle: Patience = 10.0) -> Result:
        """Cancel what is at work, and stop the game without saving; an attached one is only let
        go of. `settle` is how long to wait for cancelled work. To save first, run the step
        `stop: {save: true}`."""
        current = self.current
        with current.turn(max(settle, 1), cancels=True):
            pids, note = current.pids(), "" if current.live else "no game was open"
            if current.live and current.opening and current.opening.options.attach:
                note = "the attached game was not started from here, and goes on running"
            notes = filter(None, [note, as_text(current.close())])
            return {"killed_pids": pids, "note": "\n".join(notes) or None}

    @tool("Status", "reads")
    def status(self) -> Result:
        """Whether a game is running, which, and what is at work. It never waits."""
        current = self.current
        running, holder, opening = current.is_running(), current.holder, current.opening
        fields = self._launched() | {"joined": self._players()[1:]}
        result: Result = {"running": running} | (fields if running else dict.fromkeys(fields))
        if (live := current.live) and opening:
            options = opening.options
            status = live.status()
            result |= {"game": opening.game, "simulated": status.simulated}
            if status.stand_in:
                result["stand_in"] = True
            result["saves"] = "real" if options.in_place or options.attach else "throw-away"
            if (session := current.session) and not options.attach and not holder:
                ended = len(session.sides.all) > len(fields["started_pids"])
                ended |= any(each.crash for each in session.watched)
                result |= {"note": "a side has crashed or ended; call `restart`"} if ended else {}
        if holder:
            result["doing"] = ": ".join(filter(None, [holder.tool, holder.progress]))
        return result

    @tool("Attach to a running game", "reads")
    def attach(self, game: str = DEFAULT_GAME) -> Result:
        """Work with a game that is already running. Its saves can't be protected."""
        with self.current.turn():
            self.current.open(Opening(game, GameOptions(attach=True)))
            try:
                self.current.use(lambda: None)
            except TmlrunError:
                self.current.close()
                raise
        return self.status()

    def _start(self, opening: Opening, steps: list[str]) -> None:
        self.current.open(opening)
        try:
            insisted(self.current.run("".join(steps)))
        except TmlrunError as error:
            error.problems += self.current.close()
            raise

    def _players(self) -> list[str]:
        sides = session.sides.all if (session := self.current.session) else []
        return [side.name for side in sides if side.role != "server"]

    def _launched(self) -> Result:
        live, opening, session = self.current.live, self.current.opening, self.current.session
        sides = {side.role: side for side in (session.sides.all if session else [])}
        port = opening and opening.options.port
        if "server" in sides and (address := sides["server"].responder.address):
            port = int(address.removeprefix("port"))
        facts = (live and live.status().facts) or {}
        return {
            "mode": "_".join(sorted(sides, reverse=True)) or None,
            "port": port,
            "player": next(iter(self._players()), None),
            "world": (opening and opening.world) or facts.get("world"),
            "started_pids": self.current.pids(),
        }


def saved_world(save_dir: Path, written: str | None) -> Path:
    """By its name, or by its path in either system's spelling."""
    if not written:
        names = ", ".join(save_layout.worlds(save_dir)) or "none"
        raise UsageError("no world is given or configured", f"give `world`; there are: {names}")
    world = save_layout.find_world(save_dir, PureWindowsPath(written).name)
    with suppress(ValueError, OSError):
        if (path := local_path(written, Path.cwd())).is_file() and not path.samefile(world):
            raise UsageError(f"{written} is not a world of {save_dir}", "name one of `inventory`")
    return world


def _again(step: Node, timeout: float) -> str:
    if isinstance(step, Map):
        return step_text(step.without("timeout").entries, timeout, _STARTING)
    return as_yaml(node_of([step]))


def _require_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        raise SetupError(f"port {port} can't be listened on", "give another `port`") from None


def _build(timeout: float) -> Result:
    call, deadline = this_call.get(), time.monotonic() + timeout
    notes: list[str] = []

    def follow(event: Event) -> None:
        call.follow(event)
        call.pause()
        if isinstance(event, Note):
            notes.append(event.text)
        elif isinstance(event, Progress) and time.monotonic() > deadline:
            raise StepFailed(f"the build took over {timeout:g} s", "give it a longer timeout")

    forget_failures()
    install = RealInstall(read_settings())
    errors = None
    try:
        with scratch_folder() as folder:
            mod = install.build(Recorder(follow, folder / "build"))
        lines = [f"{mod.name} {mod.version} is built" + " and has not changed" * (not notes)]
    except BuildFailed as failed:
        errors, lines = len(failed.errors), [str(failed), *failed.problems[0].details]
    warnings = [note for note in notes if re.search(r"\bwarning \w+:", note)]
    return {
        "ok": errors is None,
        "errors": errors or 0,
        "warnings": len(warnings),
        "game_was_open": False,
        "summary": "\n".join([*lines, *warnings]),
    }
