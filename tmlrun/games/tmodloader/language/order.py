"""The rules about the order of tModLoader's steps, which hold whichever game answers."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tmlrun.games.lifecycle import Order
from tmlrun.games.tmodloader.language.steps.lifecycle import Join, Launch
from tmlrun.games.tmodloader.language.steps.staging import SetWorld
from tmlrun.games.tmodloader.values.launch_options import Saved, player_names
from tmlrun.problems import Problem
from tmlrun.recipe.files import file_beside
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.step import Need, Step, Use


def review_order(uses: Sequence[Use]) -> Iterator[Problem]:
    for use in uses:
        yield from _missing_files(use)
    yield from _misspelt_sides(uses)
    yield from _OrderWithSides(uses).problems()


def _misspelt_sides(uses: Sequence[Use]) -> Iterator[Problem]:
    """Any other word may be a player's name, which only the running game can tell."""
    players = {name.lower() for name in player_names(uses)}
    for use in uses:
        for side in filter(None, (use.side, getattr(use.word, "side", None))):
            word = side.lower()
            if word in players or word.startswith(("server", "client")):
                continue
            for meant in difflib.get_close_matches(word[:100], ("server", "client"), 1, 0.8):
                problem = Problem(f'there is no side "{side}"', f"did you mean {meant}?", use.span)
                yield replace(problem, included_from=use.included_from)


def _missing_files(use: Use) -> Iterator[Problem]:
    for choice in vars(use.word).values() if use.word else ():
        if isinstance(choice, Saved) and choice.is_file:
            try:
                file_beside(use.file, choice.name, use.project, choice.span)
            except Invalid as error:
                yield from error.problems


class _OrderWithSides(Order):
    mode: str | None = None

    def forget(self) -> None:
        super().forget()
        self.mode = None

    def objection_to(self, use: Use) -> tuple[str, str] | None:
        if (objection := super().objection_to(use)) or not use.certain:
            return objection
        if use.kind is Join:
            advice = "launch it as multiplayer"
            return ("nobody can join a singleplayer game", advice) if self._is_alone else None
        on_a_client = Need.CLIENT in use.kind.always_needs and issubclass(use.kind, Step)
        if on_a_client and self.mode == "server" and not use.expects_refusal:
            return (
                f"`{use.kind.key}` needs a client, and only a server runs here",
                "`join` one first",
            )
        spawns = isinstance(use.word, SetWorld) and use.word.natural_spawns
        if spawns and self.mode == "server" and not use.expects_refusal:
            return (
                "`natural_spawns` needs a player to spawn around, and only a server runs here",
                "`join` one first",
            )
        return None

    @property
    def _is_alone(self) -> bool:
        return self.mode == "singleplayer"

    def follow(self, use: Use) -> None:
        super().follow(use)
        if use.kind is Join and not self._is_alone:
            self.mode = None
        elif use.kind is Launch:
            self.mode = use.word.mode if isinstance(use.word, Launch) and use.certain else None
