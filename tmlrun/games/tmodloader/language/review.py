"""This module checks a scenario's steps as a whole, in the ways that need no game."""

import difflib
from collections.abc import Iterator, Sequence

from tmlrun.games.lifecycle import OrderCheck
from tmlrun.games.tmodloader.language.steps.lifecycle import Join, Launch
from tmlrun.games.tmodloader.language.steps.pictures import review_baselines
from tmlrun.games.tmodloader.language.steps.world import SetWorld
from tmlrun.games.tmodloader.values.launch_options import ExistingSave, player_names
from tmlrun.problems import Problem
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.project import resolve_named_file
from tmlrun.recipe.step import Need, PlannedCall, Step


def review_steps(uses: Sequence[PlannedCall]) -> Iterator[Problem]:
    """Yields missing save files, misspelt sides, steps out of order and misplaced baselines."""
    for use in uses:
        yield from _missing_save_files(use)
    yield from _misspelt_sides(uses)
    yield from _OrderCheckWithClients(uses).problems()
    yield from review_baselines(uses)


def _misspelt_sides(uses: Sequence[PlannedCall]) -> Iterator[Problem]:
    """Yields a problem for each side that is a near miss of `server` or `client`."""
    # Any other word may be a player's name, which only the running game can tell.
    players = {name.lower() for name in player_names(uses)}
    for use in uses:
        for side in filter(None, (use.side, getattr(use.instance, "side", None))):
            word = side.lower()
            if word in players or word.startswith(("server", "client")):
                continue
            for meant in difflib.get_close_matches(word[:100], ("server", "client"), 1, 0.8):
                message, advice = f'there is no side "{side}"', f"did you mean {meant}?"
                yield Problem(message, advice, use.span, included_from=use.included_from)


def _missing_save_files(use: PlannedCall) -> Iterator[Problem]:
    """Yields a problem for each .wld or .plr file that a step names and the project lacks."""
    for choice in vars(use.instance).values() if use.instance else ():
        if isinstance(choice, ExistingSave) and choice.is_file:
            try:
                resolve_named_file(use.file, choice.name, use.project, choice.span)
            except Invalid as error:
                yield from error.problems


class _OrderCheckWithClients(OrderCheck):
    """This `OrderCheck` also follows the launch mode, to find steps that lack a client."""

    mode: str | None = None

    def forget_state(self) -> None:
        """Marks both whether the game runs and its launch mode as unknown."""
        super().forget_state()
        self.mode = None

    def find_mistake(self, use: PlannedCall) -> tuple[str, str] | None:
        """Returns a message and advice if the step can't run here, or not in this launch mode."""
        if (mistake := super().find_mistake(use)) or not use.certain:
            return mistake
        if use.kind is Join and self.mode == "singleplayer":
            return "nobody can join a singleplayer game", "launch it as multiplayer"
        if use.kind is Join or self.mode != "server" or use.expects_refusal:
            return None
        if Need.CLIENT in use.kind.always_needs and issubclass(use.kind, Step):
            lack = f"`{use.kind.key}` needs a client"
        elif isinstance(use.instance, SetWorld) and use.instance.natural_spawns:
            lack = "`natural_spawns` needs a player to spawn around"
        else:
            return None
        return f"{lack}, and only a server runs here", "`join` one first"

    def update_state(self, use: PlannedCall) -> None:
        """Notes what the step does to the running game and to its launch mode."""
        super().update_state(use)
        if use.kind is Join and self.mode != "singleplayer":
            self.mode = None
        elif use.kind is Launch:
            self.mode = (
                use.instance.mode if isinstance(use.instance, Launch) and use.certain else None
            )
