"""What `tmlrun doctor` says of Slay the Spire 2."""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tmlrun.games.bridges.client import is_listening
from tmlrun.games.sts2 import shapes
from tmlrun.games.sts2.bridge import Bridge
from tmlrun.games.sts2.saves import Backups
from tmlrun.games.sts2.settings import Settings, save_folder
from tmlrun.problems import TmlrunError
from tmlrun.runner.config import Config, find_config
from tmlrun.runner.game import Finding
from tmlrun.saves import journal

_ANSWER_SECONDS = 5


def diagnose() -> Iterator[Finding]:
    config = find_config()
    if Settings.key not in config.root.entries or config.path is None:
        yield Finding("setup", "note", "not set up", "add a table [sts2] to tmlrun.toml")
        return
    settings = config.table(Settings)
    yield from _commands(settings, config.path.parent)
    for topic, look in (("saves", _saves), ("bridge", _bridge)):
        try:
            yield from look(config)
        except TmlrunError as error:
            yield Finding(topic, "problem", str(error), error.problems[0].advice)


def _commands(settings: Settings, home: Path) -> Iterator[Finding]:
    if not settings.start:
        yield Finding("start", "note", "there is no `start`, so only --attach works")
    if settings.source and not settings.source.is_dir():
        yield Finding("source", "problem", f"{settings.source} is not a folder", "correct it")
    for name in ("build", "deploy", "start", "stop"):
        if command := getattr(settings, name):
            has_folder = Path(command[0]).name != command[0]
            if found := shutil.which(home / command[0] if has_folder else command[0]):
                yield Finding(name, "ok", str(found))
            else:
                fix = f"correct `{name}` of [sts2] in tmlrun.toml"
                yield Finding(name, "problem", f"{command[0]} is not a program", fix)


def _saves(config: Config) -> Iterator[Finding]:
    if config.table(Settings).start:
        folder = save_folder(config)
        journal.require_recovered(Backups(folder, lambda: True))
        yield Finding("saves", "ok", str(folder))


def _bridge(config: Config) -> Iterator[Finding]:
    settings = config.table(Settings)
    if not is_listening(settings.port):
        fix = "" if settings.start else "start the game with the mod taku_agent"
        yield Finding("bridge", "note", f"no game listens on port {settings.port}", fix)
        return
    deadline = time.monotonic() + _ANSWER_SECONDS
    with closing(Bridge(settings.port, lambda details: None)) as bridge:
        bridge.ping(deadline)
        yield Finding("ping", "ok", f"taku_agent answers on port {settings.port}")
        screen = bridge.screen(deadline)
        yield Finding("context", "ok", f"the screen is {screen}")
        listed = bridge.get("actions", shapes.ACTIONS, deadline)
    if listed["state_type"] == screen.kind:
        yield Finding("actions", "ok", f"{len(listed['actions'])} listed")
    else:
        text = f"the actions are for {listed['state_type']}, and the screen was {screen.kind}"
        yield Finding("actions", "problem", text, "try again once the game stands still")
    if settings.start and not settings.stop:
        text = "a game is running, and `launch` can't stop it"
        yield Finding("stop", "note", text, "quit it, add a `stop` command, or use --attach")
