"""Faults while `tmlrun saves` works in a user's save directory."""

import shutil
import time

from campaign.trial import DAMAGED, FALSE_PASS, STORE, files_in, saves_in

LABEL = "good"
FILES = [
    *(f"Worlds/W {n}.{end}" for n in range(4) for end in ("wld", "twld", "wld.bak", "twld.bak")),
    *(f"Players/P{n}{end}" for n in range(3) for end in (".plr", ".tplr", "/1.map", "/1.tmap")),
]


def write_saves(folder, random, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(random.randbytes(random.randrange(1, 40_000)))


def _played_since_the_snapshot(trial):
    """The saves as they are, and as a restore must make them."""
    shutil.copytree(trial.stock / "snapshotted", trial.saves)
    trial.env["TMODLOADER_SAVE_DIR"] = str(trial.saves)
    write_saves(trial.saves, trial.random, ["Worlds/Newer.wld", "Worlds/Newer.twld"])
    wanted = saves_in(trial.saves)
    lost, *changed = trial.random.sample(FILES, trial.random.randint(6, len(FILES)))
    write_saves(trial.saves, trial.random, [*changed, "Players/P0/2.map"])
    (trial.saves / lost).unlink()
    return saves_in(trial.saves), wanted


def _judge(trial, codes, played, wanted):
    """All of one state or all of the other, and no byte of either lost."""
    trial.must_fail = any(codes)
    if 0 in codes and saves_in(trial.saves) != wanted:
        trial.found(FALSE_PASS, "a restore said that it was done")
    if 0 not in codes:
        again = trial.random.random() < 0.5
        if trial.tmlrun("saves", *(["restore", LABEL] if again else ["recover"])):
            trial.found(DAMAGED, "there is no way on")
        trial.require_saves(wanted, *[played] * (not again))
    if not {*played.values(), *wanted.values()} <= set(files_in(trial.saves).values()):
        trial.found(DAMAGED, "what was overwritten has not been kept")


def restore_killed(trial):
    played, wanted = _played_since_the_snapshot(trial)
    first = next(trial.saves / name for name in FILES if wanted[name] != played.get(name))
    stages = {
        "locked": (trial.saves / STORE / "holder.txt").exists,
        "recorded": (trial.saves / STORE / "restoring.json").exists,
        "staging": lambda: any(trial.saves.glob("*/*.staged")),
        "renaming": lambda: not (trial.saves / "Players/P0/2.map").exists() and first.exists(),
    }
    stage = trial.random.choice(list(stages))
    process = trial.start("saves", "restore", LABEL)
    trial.wait_for(process, stages["locked"], pause=0.002)
    trial.wait_for(process, stages[stage], pause=0.0001)
    time.sleep(trial.random.uniform(0, 0.0005 if stage == "renaming" else 0.01))
    process.kill()
    trial.story.append(f"killed once it was {stage}")
    _judge(trial, [trial.finish(process)], played, wanted)


def disk_full_in_a_restore(trial):
    with trial.own_disk(trial.saves.parent) as leave:
        played, wanted = _played_since_the_snapshot(trial)
        leave(trial.random.randrange(1, 1_000_000))
        if trial.random.random() < 0.3:
            # It replaces the snapshot whole, or leaves the old one.
            if trial.tmlrun("saves", "snapshot", LABEL, "--force") == 0:
                wanted = played
            trial.require_saves(played)
        code = trial.tmlrun("saves", "restore", LABEL)
        leave(None)
        _judge(trial, [code], played, wanted)


def two_restores(trial):
    played, wanted = _played_since_the_snapshot(trial)
    both = [trial.start("saves", "restore", LABEL) for _ in range(2)]
    _judge(trial, [trial.finish(process) for process in both], played, wanted)
