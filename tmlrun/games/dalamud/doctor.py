"""What `tmlrun doctor` says of FFXIV. It only reads."""

import time
from collections.abc import Iterator
from contextlib import closing

from tmlrun.games.dalamud.bridge import Bridge
from tmlrun.games.dalamud.settings import Settings
from tmlrun.games.dalamud.targets import SET_A_PORT
from tmlrun.games.dalamud.tools import TOOLS, switch_on
from tmlrun.problems import StepFailed, TmlrunError
from tmlrun.runner.config import find_config
from tmlrun.runner.game import Finding

_ANSWER_SECONDS = 5


def diagnose() -> Iterator[Finding]:
    config = find_config()
    if Settings.key not in config.root.entries:
        yield Finding("setup", "note", "not set up", "add a table [dalamud] to tmlrun.toml")
    elif not (port := config.table(Settings).port):
        yield Finding("port", "problem", "[dalamud] has no `port`", SET_A_PORT)
    else:
        try:
            with closing(Bridge(port, lambda details: None)) as bridge:
                yield from _ask(bridge, time.monotonic() + _ANSWER_SECONDS)
        except TmlrunError as error:
            yield Finding("bridge", "problem", str(error), error.problems[0].advice)


def _ask(bridge: Bridge, deadline: float) -> Iterator[Finding]:
    server = bridge.server(deadline)
    yield Finding("bridge", "ok", f"{server['name']} {server['version']} on port {bridge.port}")
    groups_on = bridge.groups_on(deadline)
    for group in dict.fromkeys(tool.group for tool in TOOLS.values() if tool.group):
        if group in groups_on:
            yield Finding("groups", "ok", f"{group} is on")
        else:
            yield Finding("groups", "note", f"{group} is off", switch_on(group))
    # Unlike the calls above, this one needs a frame of the game.
    bridge.call("get_event_config", {}, deadline)
    try:
        bridge.call("get_player_status", {}, min(deadline, time.monotonic() + 1))
    except StepFailed as error:
        yield Finding("character", "note", str(error), "log in")
    else:
        yield Finding("character", "ok", "logged in")
