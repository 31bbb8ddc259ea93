"""Confirms a launch's configs and window, which the game and its mods change without a word."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.values.launch_options import ClientSettings, LaunchOptions
from tmlrun.polling import insist
from tmlrun.problems import Problem, RecipeError, SetupError, suggest
from tmlrun.runner.recorder import Recorder
from tmlrun.saves.disk import explained
from tmlrun.scrubbing.scrubber import Scrubber

_LONGEST_VALUE = 200


def confirm_settings(
    side: Side, launch: LaunchOptions, recorder: Recorder, deadline: float
) -> None:
    """Raises unless a side that has just started has the configs and the window of `launch`."""
    has_window = side.role != "server" and launch.settings is not None
    # The simulator has no mods to configure, and draws at any size.
    if not (launch.configs or has_window) or side.loaded.get("simulated"):
        return
    if "configs" not in side.responder.verbs:
        recorder.caveat(
            "the launch's configs and settings were not confirmed: "
            "the responder has no Configs group"
        )
        return
    if launch.configs:
        _confirm_configs(side, launch.configs, deadline)
    if has_window and launch.settings:
        _confirm_window(side, launch.settings, deadline)


def _confirm_window(side: Side, asked: ClientSettings, deadline: float) -> None:
    real = side.responder.call("window", {}, deadline)
    size = "{}x{}".format(*real["size"])
    if "window" in asked.model_fields_set and tuple(real["size"]) != asked.window:
        raise SetupError(
            "the window of {} is {}, and not {}x{}".format(side.name, size, *asked.window),
            "the game or the desktop has changed it; choose a size that fits the display",
        )
    is_scaled_right = math.isclose(real["ui_scale"], asked.ui_scale, abs_tol=1e-4)
    if "ui_scale" in asked.model_fields_set and not is_scaled_right:
        raise SetupError(
            f"the interface of {side.name} has the scale {real['ui_scale']:.4g}, "
            f"and not {asked.ui_scale:g}",
            f"a mod has changed it, or the window of {size} is too small for it",
        )


def _confirm_configs(side: Side, configs: Configs, deadline: float) -> None:
    # The values travel in a file, to keep them out of the trace: configs hold passwords.
    file = side.responder.mailbox.path("tmlrun-configs", "client", "json")
    with explained(f"compare configs through {file}"):
        try:
            file.write_text(json.dumps(configs), encoding="utf-8")
            side.responder.call("configs", {}, deadline)
            differences = json.loads(insist(file.read_bytes))
        finally:
            insist(lambda: file.unlink(missing_ok=True))
    scrubber = Scrubber()
    scrubber.learn(configs)
    problems = []
    for name, rows in differences.items():
        if rows is None:
            advice = "its Autoload hook turns it off, or gives it another name"
            problems.append(Problem(f"the config {name} is not loaded", advice))
            continue
        # One value that can't be read costs the whole file, and every other difference follows.
        unreadable = [row for row in rows if row["kind"].startswith("unreadable")]
        problems += [_problem(name, configs[name], row, scrubber) for row in unreadable or rows]
    if problems:
        raise RecipeError.of(problems)


def _problem(
    config: str, fields: Mapping[str, Any], row: dict[str, Any], scrubber: Scrubber
) -> Problem:
    path = row["path"]
    # The path is spelt as in JSON, where a key such as 1 has become text.
    value: Any = json.loads(json.dumps(fields))
    for step in path:
        value = value[step]
    asked, loaded = _shown(value, path, scrubber), _shown(row["loaded"], path, scrubber)
    key = scrubber.text(_spelt(path))
    where = f"{key} of the config {config}"
    not_as_asked = f"{where} was given as {asked}, and loaded as {loaded}"
    thrown_away = f"the game threw the config {config} away, since it can't read"
    match row["kind"]:
        case "unknown_key":
            # The value stays out: under a misspelt name, the scrubber can't know it for a secret.
            advice = suggest(path[-1], row["choices"])
            return Problem(f'the config {config} has no field "{key}"', advice)
        case "unreadable":
            advice = suggest(str(value), row["choices"]) or f"give a value of type {row['type']}"
            return Problem(f"{thrown_away} {asked} for {key}", advice)
        case "unreadable_key":
            advice = suggest(path[-1], row["choices"]) or "give a key of the dictionary's type"
            return Problem(f"{thrown_away} the key {key}", advice)
        case "unknown_content":
            advice = "write an internal name, as in Terraria/GoldOre or MyMod/MySword"
            return Problem(f"{where} names {loaded}, which the game doesn't have", advice)
        case "ignored":
            return Problem(not_as_asked, "it is marked JsonIgnore, so no config file can set it")
        case "read_only":
            return Problem(not_as_asked, "it is read-only, so no config file can set it")
        case _:
            advice = "the game or the mod changes it while loading; give a value that stays"
            return Problem(not_as_asked, advice)


def _spelt(path: Sequence[str | int]) -> str:
    """Spells a path as in `Bosses[0].Hard`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _shown(value: Any, path: Sequence[str | int], scrubber: Scrubber) -> str:
    """The value goes to the scrubber under its keys, since their names say what is a secret."""
    keys = [step for step in path if isinstance(step, str)]
    for key in reversed(keys):
        value = {key: value}
    clean = scrubber.data(value)
    for _ in keys:
        [clean] = clean.values()
    text = json.dumps(clean, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
