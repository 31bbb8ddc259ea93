"""Faults while a recipe runs."""

import shutil
import signal
import time
from contextlib import contextmanager, suppress

import psutil

from campaign.recipes import SLIME, play
from campaign.responder import MISHAPS, Game
from campaign.trial import DAMAGED, FALSE_PASS, OTHER, descendants, saves_in

TAIL = {"wait": "50ms"}


@contextmanager
def _users_saves(trial, kind="sim"):
    """A recipe that changes and saves the user's world, which must end as it began."""
    shutil.copytree(trial.stock / kind, trial.saves, dirs_exist_ok=True)
    trial.env["TMODLOADER_SAVE_DIR"] = str(trial.saves)
    before = saves_in(trial.saves)
    random = trial.random
    mode = random.choices(["server", "singleplayer", "multiplayer"], [5, 3, 2])[0]
    launch = {"mode": mode if kind == "sim" else "server", "world": "Test World"}
    if launch["mode"] != "server":
        launch["player"] = "Tester"
    steps, passes = play(random, random.randint(2, 5))
    if kind != "sim" or random.random() < 0.2:
        saved = [{"settile": "2000,100,2,2,1"}, {"restart": {"save": True}}]
        steps = saved + steps
    yield {"steps": ["snapshot", {"launch": launch}, *steps, TAIL]}, passes
    trial.end_strays()
    trial.require_saves(before)


def _await_a_moment(trial, runner, recipe, first=0):
    step = trial.random.randint(first, len(recipe["steps"]))
    trial.wait_for(runner, lambda: trial.steps_that("Started") >= step)
    time.sleep(trial.random.uniform(0, trial.random.choice([0.02, 0.08, 0.4])))


def _unfinished(trial, recipe):
    """Asked after a fault: if a step is still to end, the fault came in time to count."""
    return trial.steps_that("Finished") < len(recipe["steps"])


def calm(trial):
    with _users_saves(trial) as (recipe, passes):
        trial.judge(trial.finish(trial.start_recipe(recipe, "--sim")), passes)


def _signal_a_game(trial, runner, recipe, passes, number):
    # A game that is being stopped may die without anybody being the worse for it.
    restarts = any("restart" in step for step in recipe["steps"])
    _await_a_moment(trial, runner, recipe, first=5 if restarts else 2)
    games = [game for game, words in descendants(runner.pid).items() if "-tmlrunpid" in words]
    landed = False
    with suppress(psutil.NoSuchProcess, IndexError):
        (game := trial.random.choice(games)).send_signal(number)
        while game.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
            time.sleep(0.001)
    if games:
        landed = _unfinished(trial, recipe)
        trial.story.append(f"{number.name} to a game, {'in time' if landed else 'late'}")
    truth = False if landed or not passes else None if games else True
    trial.judge(trial.finish(runner), truth, failure=(1, 3))


def game_killed(trial):
    with _users_saves(trial) as (recipe, passes):
        runner = trial.start_recipe(recipe, "--sim")
        _signal_a_game(trial, runner, recipe, passes, signal.SIGKILL)


def game_hung(trial):
    with _users_saves(trial) as (recipe, passes):
        runner = trial.start_recipe(recipe | {"timeout": "8s"}, "--sim")
        _signal_a_game(trial, runner, recipe, passes or None, signal.SIGSTOP)


def game_misbehaves(trial):
    with _users_saves(trial) as (recipe, passes):
        steps, random = recipe["steps"], trial.random
        fault = random.choice(["error", "throw", "crash", "late,400", "hang,400"])
        side = random.choice(["server", "client"] if "player" in steps[1]["launch"] else ["server"])
        steps.pop()
        place = random.choice([len(steps), random.randint(2, len(steps))])
        steps.insert(place, {"trigger": f"fault:{fault}", "side": side})
        code = trial.finish(trial.start_recipe(recipe, "--sim"))
        trial.judge(code, passes and "," in fault)


def _signal_the_runner(trial, runner, recipe, passes, numbers):
    _await_a_moment(trial, runner, recipe)
    if numbers == [signal.SIGKILL] and trial.random.random() < 0.3:
        # A hung game can't notice that its runner is gone.
        for game, words in descendants(runner.pid).items():
            if "-tmlrunpid" in words:
                with suppress(psutil.NoSuchProcess):
                    game.suspend()
    runner.send_signal(numbers[0])
    landed = runner.returncode is None and _unfinished(trial, recipe)
    for number in numbers[1:]:
        time.sleep(trial.random.uniform(0, 0.15))
        runner.send_signal(number)
    trial.story.append(f"{[n.name for n in numbers]}, {'in time' if landed else 'late'}")
    code, truth = trial.finish(runner), False if landed or not passes else None
    failure = (130, *(-number for number in numbers), *[1] * (not passes))
    trial.judge(code, truth, failure=failure)
    return truth


def runner_killed(trial):
    with _users_saves(trial) as (recipe, passes):
        runner = trial.start_recipe(recipe, "--sim")
        truth = _signal_the_runner(trial, runner, recipe, passes, [signal.SIGKILL])
        if truth is False and trial.steps_that("Started") and trial.random.random() < 0.4:
            trial.tmlrun("report", trial.out)
            trial.judge(1, False)


def _interrupts(trial):
    kinds = [signal.SIGINT, signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    return trial.random.choices(kinds, k=trial.random.randint(1, 2))


def runner_interrupted(trial):
    with _users_saves(trial) as (recipe, passes):
        runner = trial.start_recipe(recipe | {"finally": [{"wait": "100ms"}]}, "--sim")
        _signal_the_runner(trial, runner, recipe, passes, _interrupts(trial))


def disk_full_in_a_run(trial):
    """For the results, or for the throw-away saves."""
    name, most = trial.random.choice([("results", 160_000), ("results", 60_000), ("temp", 90_000)])
    with trial.own_disk(trial.folder / name) as leave, _users_saves(trial) as (recipe, passes):
        leave(trial.random.randrange(1, most))
        code = trial.finish(trial.start_recipe(recipe | {"timeout": "15s"}, "--sim"))
        trial.judge(code, None if passes else False, failure=(1, 2, 3))
        reports = ["summary.json", "junit.xml", "index.html", "*/report.json", "*/report.html"]
        if code == 0 and not all(any(trial.out.glob(each)) for each in reports):
            trial.found(FALSE_PASS, "exit code 0 without all the reports")


def in_place(trial):
    """On the stand-in, since the simulator never works in place."""
    trial.env["TMODLOADER_DIR"] = str(trial.stock / "install")
    with _users_saves(trial, "stand-in") as (recipe, passes):
        runner = trial.start_recipe(recipe, "--in-place")
        fault = trial.random.choice(["game", "kill", "kill", "interrupt"])
        if fault == "game":
            _signal_a_game(trial, runner, recipe, passes, signal.SIGKILL)
        elif fault == "interrupt":
            _signal_the_runner(trial, runner, recipe, passes, _interrupts(trial))
        else:
            _signal_the_runner(trial, runner, recipe, passes, [signal.SIGKILL])
            trial.end_strays()
            if trial.tmlrun("saves", "recover"):
                trial.found(DAMAGED, "the saves can't be recovered")


@contextmanager
def _attached(trial, *mishap):
    game = Game(trial.saves, trial.folder / "game" / "tModLoader-Logs", trial.random, *mishap)
    trial.env |= {
        "TMODLOADER_SAVE_DIR": str(trial.saves),
        "TMODLOADER_MOD_NAME": "Demo",
        "TMODLOADER_DIR": str(trial.folder / "game"),
    }
    game.start()
    try:
        yield game
    finally:
        game.closed.set()
        game.join()
    if any(times > 1 for times in game.requests.values()):
        trial.found(OTHER, "a request was sent twice")


def base_responder(trial):
    """Its replies are always torn or late, and one in two has a mishap besides."""
    random = trial.random
    changes = random.randint(1, 4)
    steps, passes = play(random, changes)
    mishap = random.choice(MISHAPS) if random.random() < 0.55 else None
    if mishap in ("cut", "lost", "silent"):
        steps = [step | {"timeout": "3s"} for step in steps]
    with _attached(trial, mishap, random.choice([changes - 1, random.randrange(changes)])) as game:
        code = trial.finish(trial.start_recipe({"steps": steps}, "--attach"))
        trial.story.append(f"mishap: {mishap}, player: {game.player}")
        trial.judge(code, passes and not game.struck)


def two_runners(trial):
    """Each has its own verdict, and between them the game gets every request once."""
    with _attached(trial) as game:
        runs, slimes = [], 0
        for name in ("one", "two"):
            count, lie = trial.random.randint(2, 5), trial.random.random() < 0.4
            slimes += count
            spawns = {"repeat": count, "steps": [{"spawn": SLIME}]}
            steps = [spawns, {"assert": f"count(npc={SLIME}) {'<' if lie else '>='} {count}"}]
            out = trial.out.with_name(name)
            runs.append((trial.start_recipe({"steps": steps}, "--attach", out=out), not lie, out))
        for runner, passes, out in runs:
            trial.judge(trial.finish(runner), passes, out=out)
        if game.slimes != slimes:
            trial.found(FALSE_PASS, f"{game.slimes} of {slimes} spawns were carried out")
