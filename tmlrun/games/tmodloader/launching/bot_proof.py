"""This module has the bot prove its abilities on the install at hand, and caches the result.

The bot rests on changes to the game's code, which an update of the game can break without a word.
"""

import json
import math
import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from tmlrun.folders import cache_folder
from tmlrun.games.tmodloader.host.cache import (
    PermanentFailure,
    cache_entry,
    cache_lock,
    damaged_cache_error,
)
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.save_layout import CHARACTER
from tmlrun.games.tmodloader.launching.set_up_games import SaveFactory, throw_away_game
from tmlrun.games.tmodloader.protocol.verbs import ABILITIES
from tmlrun.games.tmodloader.values.launch_options import BLANK_WORLD, DEFAULT_CHARACTER
from tmlrun.problems import TmlrunError
from tmlrun.runner.recorder import Recorder
from tmlrun.saves.disk import explaining_os_errors

_PROOF_SECONDS = 600
# A busy machine may have caused a failure, so it is believed only for a while.
_FAILURE_KEPT_SECONDS = 3600
_PROOFS_KEPT = 12
_RESULT = "failed.json"


def failed_abilities(
    install: Install, recorder: Recorder, *, afresh: bool = False
) -> dict[str, str]:
    """Returns the abilities that fail the proof, each with the reason. `afresh` skips the cache."""
    install, mods = install.with_companion((), recorder)
    fill = partial(_run_proof, SaveFactory(install, mods, recorder, purpose=" for the bot's proof"))
    key = [install.identity, [mod.sha256 for mod in mods]]
    find_entry = partial(cache_entry, "bot-proofs-1", key, fill, kept=_PROOFS_KEPT)
    # Scenarios that run side by side wait for one proof, instead of slowing each other's.
    with (
        cache_lock(cache_folder() / "bot-proof.lock", recorder, "has the bot prove its abilities"),
        explaining_os_errors(f"keep the bot's proof in {cache_folder()}"),
    ):
        asked_at = time.time()
        failed, proved_at = _read_result(entry := find_entry())
        has_expired = failed and asked_at - proved_at > _FAILURE_KEPT_SECONDS
        if has_expired or (afresh and proved_at < asked_at):
            shutil.rmtree(entry)
            failed, _ = _read_result(find_entry())
        return failed


def _read_result(entry: Path) -> tuple[dict[str, str], float]:
    """Returns the failed abilities in a cache folder, and the time at which they were found."""
    try:
        return json.loads((entry / _RESULT).read_bytes()), (entry / _RESULT).stat().st_mtime
    except (OSError, ValueError):
        raise damaged_cache_error(entry) from None


def _run_proof(factory: SaveFactory, entry: Path) -> None:
    """Has a new bot try every ability, and writes those that fail into the cache folder `entry`."""
    try:
        world, name = factory.world(BLANK_WORLD, {}), DEFAULT_CHARACTER.new
        with throw_away_game(factory, [world], {}) as launcher:
            deadline = time.monotonic() + _PROOF_SECONDS
            server = launcher.start_bot_server(launcher.save_dir.place(world), deadline)
            # No mod of the user's is loaded, so the character needs no game of its own.
            server.connection.call("makeplayer", {"name": name}, deadline)
            launcher.join_bot(server, CHARACTER.find(launcher.save_dir.path, name), deadline)
            factory.recorder.progress("the bot is trying its abilities")
            reply = server.connection.call("prove_bot", {}, deadline)
            launcher.quit(math.inf, hasty=True)
    except TmlrunError as error:
        # Whatever went wrong here says nothing about the user's mod, and the next run tries again.
        first, *others = (replace(each, fault=None, signature="") for each in error.problems)
        first = replace(first, message=f"the bot couldn't prove its abilities: {first.message}")
        raise PermanentFailure.of([first, *others]) from None
    passed = {row["ability"] for row in reply["rows"] if row["passed"]}
    reasons = {row["ability"]: row["why"] for row in reply["rows"]}
    failed = {
        name: reasons.get(name, "it was not tried") for name in ABILITIES if name not in passed
    }
    (entry / _RESULT).write_text(json.dumps(failed), encoding="utf-8")
