"""This module confirms that a started side has the saves, mods, configs and window it was given.

The game starts without a mod that it can't load, takes any world if it misses the named one, and
changes configs and windows, all without a word.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.messages import describe_side
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.configs import Configs
from tmlrun.games.tmodloader.host.systems import Host, is_same_file
from tmlrun.games.tmodloader.values.launch_options import ClientSettings, LaunchOptions
from tmlrun.polling import retry_file_access
from tmlrun.problems import Problem, RecipeError, SetupError, suggest
from tmlrun.runner.recorder import Recorder
from tmlrun.saves.disk import explaining_os_errors
from tmlrun.scrubbing.scrubber import Scrubber

_LONGEST_VALUE = 200


def confirm_loaded(side: Side, mods: Sequence[Mod], host: Host, **saves: Path) -> None:
    """Raises unless the side loaded these mods, and this `world` and `player`."""
    # tmodloader-mcp's responder can't say what has loaded.
    if not side.loaded:
        return
    for what, path in saves.items():
        found = side.loaded[what]
        told = found["path"] and host.path_from_game(found["path"])
        # Windows and macOS spell one file in many ways. A new world may have no file yet.
        if not (told and (is_same_file(told, path) or told.resolve() == path.resolve())):
            raise SetupError(
                f'the game loaded the {what} "{found["name"]}" in place of {path.name}',
                f"it goes by the name that it shows, so no other {what} may have that name, and "
                "a character's file must be named after it, with _ for spaces",
            )
    given = {mod.name: mod.version for mod in mods if mod.loads_on(side.role)}
    loaded = {mod["name"]: mod["version"] for mod in side.loaded["mods"]}
    if loaded != given:
        raise SetupError(
            f"{describe_side(side.name)} didn't load exactly the mods that it was given",
            "its log says why",
            details=[f"given: {_format_versions(given)}", f"loaded: {_format_versions(loaded)}"],
        )


@contextmanager
def confirm_no_backup_used(saves: Iterable[Path]) -> Iterator[None]:
    """Raises after its block if the game has replaced one of these saves with its backup."""
    # The game does that to a save that it can't read, and logs nothing.
    backups = {save: backup for save in saves if (backup := Path(f"{save}.bak")).exists()}
    yield
    for save, backup in backups.items():
        if not backup.exists():
            raise SetupError(
                f"the game couldn't read {save.name}, and loaded its older backup",
                "after a run in place, `tmlrun saves restore before-run` brings back both",
            )


def _format_versions(mods: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in sorted(mods.items()))


def confirm_settings(
    side: Side, launch: LaunchOptions, recorder: Recorder, deadline: float
) -> None:
    """Raises unless a side that has just started has the configs and the window of `launch`."""
    window = None if side.role == "server" else launch.settings
    # The simulator has no mods to configure, and draws at any size.
    if not (launch.configs or window) or side.loaded.get("simulated"):
        return
    if not side.supports("configs"):
        reason = "the responder has no Configs group"
        recorder.caveat(f"the launch's configs and settings were not confirmed: {reason}")
        return
    if launch.configs:
        _confirm_configs(side, launch.configs, deadline)
    if window:
        _confirm_window(side, window, deadline)


def _confirm_window(side: Side, asked: ClientSettings, deadline: float) -> None:
    """Raises unless the client's window has the size and interface scale that the recipe set."""
    real = side.connection.call("window", {}, deadline)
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
    """Raises unless the side has loaded these configs with exactly these values."""
    # The values travel in a file, to keep them out of the trace: configs hold passwords.
    file = side.connection.mailbox.path("tmlrun-configs", "client", "json")
    with explaining_os_errors(f"compare configs through {file}"):
        try:
            file.write_text(json.dumps(configs), encoding="utf-8")
            side.connection.call("configs", {}, deadline)
            differences = json.loads(retry_file_access(file.read_bytes))
        finally:
            retry_file_access(lambda: file.unlink(missing_ok=True))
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
        problems += (_config_problem(name, configs, row, scrubber) for row in unreadable or rows)
    if problems:
        raise RecipeError.of(problems)


def _config_problem(
    config: str, configs: Configs, row: dict[str, Any], scrubber: Scrubber
) -> Problem:
    """Returns the problem for one row of the differences that the responder found in a config."""
    path = row["path"]
    # The path is spelt as in JSON, where a key such as 1 has become text.
    value: Any = json.loads(json.dumps(configs[config]))
    for step in path:
        value = value[step]
    asked, loaded = (_format_value(each, path, scrubber) for each in (value, row["loaded"]))
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    key = scrubber.scrub_text("".join(steps).removeprefix("."))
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


def _format_value(value: Any, path: Sequence[str | int], scrubber: Scrubber) -> str:
    """Returns a config's value as JSON for a message, shortened and without secrets."""
    # The value goes to the scrubber under its keys, since their names say what is a secret.
    keys = [step for step in path if isinstance(step, str)]
    for key in reversed(keys):
        value = {key: value}
    clean = scrubber.scrub_data(value)
    for _ in keys:
        [clean] = clean.values()
    text = json.dumps(clean, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
