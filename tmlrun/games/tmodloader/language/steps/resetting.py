"""Steps that start afresh without a new process."""

from tmlrun.games.tmodloader.connection.sides import Sides
from tmlrun.games.tmodloader.language.steps.base import OURS, TmlContext
from tmlrun.games.tmodloader.language.steps.outfitting import OnThePlayer
from tmlrun.recipe.step import Step

_LOADING_SECONDS = 300


def reset_game(sides: Sides, deadline: float) -> None:
    """The server goes first, so that no player picks up what it is about to remove."""
    server = sides.pick(None, "server")
    for side in sorted(sides.all, key=lambda each: each is not server):
        sides.change(side, "reset", {}, deadline, echoes=False)


class Reset(Step):
    """Put the scene and every player back as they were at launch.

    That is tiles, liquids, chests, signs, tile entities, NPCs and their homes, dropped items,
    projectiles, the clock, the weather and what `set_world` sets; and each player's place, life,
    mana, inventory, equipment and buffs. `seed`, `speed` and `god` end. A mod's own state stays,
    and so do `events` and `chat`. Only a game that tmlrun launched can be reset.
    """

    key = "reset"
    example = "reset"
    options = frozenset({"refused", "retry"})
    always_needs = OURS

    def run(self, context: TmlContext) -> None:
        sides = context.session.sides
        # A reset ends the server's caveats, so a last reply must bring them first.
        sides.clock(sides.pick(None, "server"), context.deadline, None)
        reset_game(sides, context.deadline)


class Reenter(OnThePlayer):
    """Save, leave and enter a singleplayer world again, in the same process.

    Unlike `restart` it keeps the mods' static fields, so it shows state that leaks from one visit
    into the next.
    """

    key = "reenter"
    example = "reenter"

    def default_timeout(self) -> float:
        return _LOADING_SECONDS
