"""This module asks a game what a mod adds, and caches the answer for that build."""

import json
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tmlrun.api.live import LiveGame
from tmlrun.events import SWEEP_TAG, Event, Listener
from tmlrun.games.tmodloader.host.cache import cache_entry, cache_entry_path, cached_only
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.host.install import RealInstall
from tmlrun.games.tmodloader.session.base import TmlSession
from tmlrun.games.tmodloader.sweep.subjects import (
    IDLE,
    KINDS_WITH_GLOBALS,
    VANILLA,
    Content,
    launching,
)
from tmlrun.problems import SetupError, TmlrunError
from tmlrun.processes.keeper import scratch_folder
from tmlrun.recipe.header import ModRequirement
from tmlrun.runner.game import GameOptions, Session
from tmlrun.runner.recorder import Recorder

_KINDS = ("item", "npc", "projectile", "buff", "tile", "prefix")
_KINDS_OF_MODS = ("system", "config", "keybind", "command", "global", "player")
_SECTION = "contents-1"
_BUILDS_KEPT = 20
_READ_SECONDS = 120


class CannotPlay(SetupError):
    """The mod doesn't load, or goes wrong with no action at all, so every subject would fail."""


def list_content(
    install: RealInstall,
    mod: str,
    mods: Sequence[str],
    options: GameOptions,
    listener: Listener,
    cancel: threading.Event | None = None,
    configs: Configs | None = None,
) -> Content:
    """Returns a mod's content by kind. `mods` are those to load beside the mod under test."""
    # What has never been built is built by the start below, which does more side by side.
    with suppress(TmlrunError, OSError, ValueError), cached_only():
        entry = cache_entry_path(_SECTION, _cache_key(install, mod, mods, configs))
        cached: Content = json.loads((entry / "content.json").read_bytes())
        return cached
    content = _ask_game(mod, mods, launching(configs), options, listener, cancel)

    def fill(entry: Path) -> None:
        (entry / "content.json").write_text(json.dumps(content), encoding="ascii")

    with suppress(TmlrunError):
        with cached_only():
            key = _cache_key(install, mod, mods, configs)
        cache_entry(_SECTION, key, fill, kept=_BUILDS_KEPT)
    return content


def _cache_key(install: RealInstall, mod: str, mods: Sequence[str], configs: object) -> object:
    with scratch_folder() as folder:
        built = install.mods_for(list(map(ModRequirement, mods)), Recorder(lambda _: None, folder))
    kinds = _KINDS + _KINDS_OF_MODS
    return [install.identity, mod, kinds, configs, [each.sha256 for each in built]]


def _ask_game(
    mod: str,
    mods: Sequence[str],
    launch: str,
    options: GameOptions,
    listener: Listener,
    cancel: threading.Event | None,
) -> Content:
    """Starts a game, lets it idle for a moment, and lists the content."""
    live = None

    def on_event(event: Event) -> None:
        listener(event)
        if live and cancel and cancel.is_set():
            live.cancel()

    keys: dict[str, Any] = {"tags": [SWEEP_TAG, "mod"]} | ({"mods": mods} if mods else {})
    with scratch_folder() as folder:
        views = {"the progress": on_event}
        with LiveGame(
            options=options, out=folder / "run", keys=keys, views=lambda _: views, is_last_run=False
        ) as live:
            outcome = started = live.run(f"- {launch}\n- {IDLE}")
            if started.ok:
                outcome = live.call_with_session("listing", partial(_read_content, mod))
    if outcome.status == "cancelled":
        raise KeyboardInterrupt
    if not outcome.ok:
        raise (SetupError if started.ok else CannotPlay).of(outcome.problems)
    content: Content = outcome.value
    return content


def _read_content(mod: str, session: Session) -> Content:
    assert isinstance(session, TmlSession)
    server, deadline = session.sides.pick(None, "server"), time.monotonic() + _READ_SECONDS

    def rows(verb: str, **fields: Any) -> list[dict[str, Any]]:
        return list(map(dict, session.sides.read(server, verb, fields, deadline)["rows"]))

    kinds = _KINDS if mod == VANILLA else _KINDS + _KINDS_OF_MODS
    content = {kind: rows("list_content", kind=kind, mods=[mod]) for kind in kinds}
    # A global's hooks may run for nothing that the mod adds.
    targets = {
        kind: {name for row in content.get("global", ()) for name in row[kind]}
        for kind in KINDS_WITH_GLOBALS
    }
    for kind, names in targets.items():
        if names:
            vanilla = rows("list_content", kind=kind, mods=[VANILLA])
            content[kind] += [row for row in vanilla if row["name"] in names]
    content["recipe"], earlier = [], Counter[int]()
    for row in rows("crafting"):
        # `craft` counts an item's recipes from every mod.
        if row["mod"] == mod or (row["name"] in targets["item"] and not earlier[row["id"]]):
            content["recipe"].append(
                {"id": row["id"], "name": row["name"], "index": earlier[row["id"]]}
            )
        earlier[row["id"]] += 1
    return content
