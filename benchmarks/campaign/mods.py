"""A mod's own faults, and their healthy look-alikes. The mod is tests/standin/mods/Faulty."""

import shutil
from pathlib import Path

from campaign.trial import OTHER, saves_in

SOURCE = Path(__file__).parents[2] / "tests" / "standin" / "mods" / "Faulty"
FAULTS = ["throws", "swallows", "logs", "hangs", "overflows", "exits"]
HEALTHY = ["quiet", "ignored", "cancels", "traces", "warns", "dawdles"]
MODES = ["server", "singleplayer", "multiplayer"]
PHASES = {
    **dict.fromkeys(["load", "generation", "worldload", "worlddata"], MODES),
    **dict.fromkeys(["update", "command", "thread", "save", "unload"], MODES),
    "packet": ["multiplayer"],
    "presave": ["singleplayer", "multiplayer"],
}
# An exit or a hang leaves no stack that could name the mod.
_NAMES_THE_MOD = ["throws", "swallows", "logs", "overflows", "underreads"]


def kinds_on_a_server():
    """Returns each phase with each fault, and then each look-alike in some phase."""
    phases = [phase for phase, modes in PHASES.items() if "server" in modes]
    faults = [(phase, way) for phase in phases for way in FAULTS]
    return faults + [(phase, HEALTHY[at % len(HEALTHY)]) for at, phase in enumerate(phases)]


def mods_fault(trial):
    random = trial.random
    phase = random.choice(list(PHASES))
    ways = [*FAULTS, "underreads"] if phase == "packet" else FAULTS
    way = random.choice(ways if random.random() < 0.65 else HEALTHY)
    play(trial, phase, way, random.choice(PHASES[phase]), patience="4s")


def play(trial, phase, way, mode, patience):
    """A recipe that reaches the phase, on the user's own saves, which must end as they began."""
    random = trial.random
    shutil.copytree(trial.stock / "with Faulty", trial.saves)
    before = saves_in(trial.saves)
    trial.env["TMODLOADER_SAVE_DIR"] = str(trial.saves)
    trial.env["TMODLOADER_MOD_SOURCE"] = str(SOURCE)
    launch = {
        "mode": mode,
        "world": {"new": "New"} if phase == "generation" else "Test World",
        "configs": {"Faulty/Plan": {"Phase": phase, "Way": way}},
    }
    if mode != "server":
        launch["player"] = "Tester"
    ends = [{"stop": {"save": True}}, {"restart": {"save": True}}]
    if phase not in ("save", "presave"):
        ends += [{"stop": None}, {"restart": None}, {"assert": "diag.day"}]
    steps = [{"launch": launch}, {"command": "faulty"}, {"wait": "3 ticks"}, random.choice(ends)]
    if way == "hangs":
        hanging = {"command": [1], "thread": [1], "update": [1, 2], "packet": [1, 2]}
        for index in hanging.get(phase, [3] if phase in ("save", "presave", "unload") else [0]):
            steps[index]["timeout"] = patience
    flags = ["--in-place"] if random.random() < 0.2 else []
    trial.story.append(f"{phase} {way} in {mode}: {steps[-1]}")
    code = trial.finish(trial.start_recipe({"steps": ["snapshot", *steps]}, *flags))
    # Nothing tells a start that hangs from a slow machine, so that one is a failed set-up.
    trial.judge(code, way in HEALTHY, failure=(1, 3) if way == "hangs" else (1,))
    if way in _NAMES_THE_MOD and not _names_the_mod(trial.story[-2]):
        trial.found(OTHER, "the failure doesn't name the mod")
    trial.end_strays()
    trial.require_saves(before)


def _names_the_mod(output):
    endings = ("threw on", "logged ERROR on", "failed to load", "overflowed", "in HandlePacket")
    return any(f"Faulty {ending}" in output for ending in endings)
