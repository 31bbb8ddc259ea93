"""These steps go on in the same process: in another world, or with the mods loaded afresh."""

from typing import Any, ClassVar

from pydantic import Field

from tmlrun.games.lifecycle import LifecycleStep
from tmlrun.games.tmodloader.language.base import TmlContext
from tmlrun.games.tmodloader.session.shapes import MOD_NAME
from tmlrun.games.tmodloader.values.launch_options import WorldChoice
from tmlrun.recipe.shapes import Shape, describe_shape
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

    `in_memory` lists the mods that the game couldn't free. No client may be on a server.
    """

    key = "reload_mods"
    example = "reload_mods"
    always_needs = _NEEDS
    result: ClassVar[Shape] = {"in_memory": [MOD_NAME]}
    gives = describe_shape(result)

    def run(self, context: TmlContext) -> Any:
        left = context.session.control.reload_mods(context.deadline)
        # This fails nothing, since the game's own tables keep some healthy mods in memory.
        context.summary = f"still in memory: {', '.join(left)}" if left else "every mod was freed"
        return context.session.validator.validate({"in_memory": left}, self.result)
