"""A control run is one short, cached run that shows what goes wrong without the tested mods."""

import math
import time
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.cache import cache_entry
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.logs import read_records
from tmlrun.games.tmodloader.launching.game_launcher import GameLauncher
from tmlrun.games.tmodloader.launching.monitor import Monitor
from tmlrun.games.tmodloader.launching.save_dir import open_save_dir
from tmlrun.games.tmodloader.launching.save_sources import (
    DEFAULT_STALL_SECONDS,
    SaveFactory,
    generation_records,
    write_records,
)
from tmlrun.games.tmodloader.values.launch_options import (
    DEFAULT_CHARACTER,
    ClientSettings,
    NewWorld,
)
from tmlrun.runner.recorder import Recorder

_LOGS_KEPT = 64
_LOG = "control.log"
# Work that a mod begins in the background as it loads may fail a little later.
_RUNNING_SECONDS = 2


def control_run_signatures(
    install: Install,
    mods: Sequence[Mod],
    tested: Collection[str],
    recorder: Recorder,
    mode: str,
    world: NewWorld,
    configs: Configs,
) -> set[str]:
    """Returns the signatures of the faults that such a launch has without the `tested` mods."""
    # The responder may be in a tested mod, so this run needs the companion.
    install, mods = install.with_companion(_mods_without(mods, tested), recorder)
    names = {mod.name for mod in mods}
    configs = {name: each for name, each in configs.items() if name.split("/")[0] in names}
    factory = SaveFactory(install, mods, recorder, purpose=f" without {', '.join(sorted(tested))}")
    key = [install.identity, [mod.sha256 for mod in mods], mode, vars(world), configs]
    fill = partial(_record_control_run, factory, mode, world, configs)
    judge = Judge()
    judge.mods.update(names)
    for record in read_records(cache_entry("control-runs-1", key, fill, kept=_LOGS_KEPT) / _LOG):
        judge.judge_record("server", record)
    return judge.signatures()


def _record_control_run(
    factory: SaveFactory, mode: str, world: NewWorld, configs: Configs, entry: Path
) -> None:
    """Runs the game for a moment, and writes all that it logged into the cache folder `entry`."""
    # The world is made anew, since one that a tested mod made may be what another trips over.
    saves = [factory.world(world, configs)]
    if mode != "server":
        saves.append(factory.character(DEFAULT_CHARACTER, saves[0]))
    monitor = Monitor(factory.recorder.for_set_up_game(), Judge())
    with open_save_dir(factory.install) as save_dir, GameLauncher(save_dir, monitor) as launcher:
        save_dir.fill(saves)
        save_dir.prepare(factory.mods, configs, ClientSettings(), monitor.recorder)
        factory.recorder.note(f"starting the game{factory.purpose}, which is then cached")
        launcher.start(mode, saves[0], saves[1:], time.monotonic() + DEFAULT_STALL_SECONDS)
        time.sleep(_RUNNING_SECONDS)
        logs = [process.log for process in reversed(launcher.processes)]
        launcher.quit(math.inf)
    records = [record for save in saves for record in generation_records(save)]
    records += (record for log in logs for record in log.all_records())
    write_records(entry / _LOG, records)


def _mods_without(mods: Sequence[Mod], left_out: Collection[str]) -> list[Mod]:
    """Returns the mods that are not `left_out`, and need none that is."""
    kept = [mod for mod in mods if mod.name not in left_out]
    dependents = {mod.name for mod in kept if any(need.name in left_out for need in mod.needs)}
    return _mods_without(kept, dependents) if dependents else kept
