"""These steps go on in the same process: in another world, or with the mods loaded afresh."""

from pydantic import Field

from tmlrun.games.lifecycle import LifecycleStep
from tmlrun.games.tmodloader.language.base import TmlContext
from tmlrun.games.tmodloader.values.launch_options import WorldChoice
from tmlrun.recipe.fields import Flag
from tmlrun.recipe.step import Need

_NEEDS = frozenset({Need.GAME, Need.RESPONDER, Need.REAL_GAME})


class Enter(LifecycleStep):
    """Save and leave the world, and enter another in the same process. The player comes along.

    A new world is generated there and then, so the mods' static fields show what leaks into it.
    The name of an earlier world of the scenario goes back to it. `~`, `reset` and `restart` then
    mean this world. No client may be on a server.
    """

    key = "enter"
    short = ("world",)
    only_short = True
    example = "enter: {new: Second}"
    always_needs = _NEEDS

    world: WorldChoice = Field(description="Which.")

    def run(self, context: TmlContext) -> None:
        context.summary = context.session.control.enter(self.world, context.file, context.deadline)


class ReloadMods(LifecycleStep):
    """Save and leave the world, unload and load every mod, and enter it again.

    It fails if a tested mod is still in memory after it was unloaded. No client may be on a server.
    """

    key = "reload_mods"
    example = "reload_mods"
    always_needs = _NEEDS

    allow_leaks: Flag = Field(False, description="Only note a mod that stays in memory.")

    def run(self, context: TmlContext) -> None:
        control = context.session.control
        context.summary = control.reload_mods(context.deadline, allow_leaks=self.allow_leaks)
