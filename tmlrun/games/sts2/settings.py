"""This module reads the table `[sts2]` of tmlrun.toml."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from tmlrun.problems import UsageError
from tmlrun.recipe.fields import DurationOrZero, Fields, TimeLength, whole_number
from tmlrun.runner.config import Command, Config, Location


class Settings(Fields):
    key = "sts2"

    start: Command | None = Field(None, description="Starts the game.")
    stop: Command | None = Field(
        None, description="Stops a game that tmlrun didn't start itself, and waits for its end."
    )
    save_dir: Location | None = Field(None, description="The folder that holds the saved run.")
    build: Command | None = Field(None, description="Builds the mod under test.")
    deploy: Command | None = Field(None, description="Copies it into the game's mods folder.")
    source: Location | None = Field(
        None, description="The mod's source. Without it, every scenario builds and deploys."
    )
    port: Annotated[int, whole_number(1, 65535, "a port")] = Field(
        15527, description="The bridge's port on this machine."
    )
    quiet: DurationOrZero = Field(
        TimeLength(0.3, None, "300ms"),
        description="How long the state must stand still for an action to count as finished.",
    )


def require_save_folder(config: Config) -> Path:
    """Returns the setting `save_dir`, and refuses a folder that would be unsafe to replace."""
    named = config.table(Settings).save_dir
    if named is None or config.path is None:
        raise UsageError(
            "[sts2] in tmlrun.toml has no `save_dir`",
            "name the folder of the saved run, so that it can be backed up; or use --sim",
        )
    folder = named.resolve()
    if not folder.is_dir():
        raise UsageError(f"`save_dir` of [sts2] is {folder}, which is not a folder", "correct it")
    # The whole folder is replaced and put back, so it must hold nothing but saves.
    for path in (config.path, Path.cwd(), Path.home()):
        if path.resolve().is_relative_to(folder):
            advice = "name the game's save folder itself, and run tmlrun from outside it"
            raise UsageError(f"`save_dir` of [sts2] holds {path}", advice)
    return folder
