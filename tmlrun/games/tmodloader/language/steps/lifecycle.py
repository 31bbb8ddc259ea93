"""Steps that start and stop the game, and look after its saves."""

from pydantic import Field

from tmlrun.games.lifecycle import Lifecycle, RestoreStep, SnapshotStep
from tmlrun.games.tmodloader.language.steps.base import ON_A_CLIENT, TmlContext
from tmlrun.games.tmodloader.values.launch_options import CharacterChoice, LaunchOptions
from tmlrun.games.tmodloader.values.launch_options import ClientSettings as ClientSettings  # MOVED
from tmlrun.recipe.fields import (
    Flag,
    Text,
)
from tmlrun.recipe.header import Mods
from tmlrun.recipe.step import Need


class Launch(Lifecycle, LaunchOptions):
    """Start the game, and confirm the mods, world and character that really loaded.

    `multiplayer` is a server with one client. Worlds and characters are copied into a throw-away
    save directory, and new ones are made once and cached. Under `--attach` it only checks that the
    game answers.
    """

    key = "launch"
    short = ("mode",)
    example = "launch: {mode: singleplayer, world: {new: Arena, size: small}}"

    def needs(self) -> set[Need]:
        scaled = self.settings is not None and self.settings.ui_scale != 1
        needs = {Need.CLIENT: self.mode != "server", Need.REAL_GAME: bool(self.configs) or scaled}
        return {need for need, applies in needs.items() if applies}

    def run(self, context: TmlContext) -> None:
        context.summary = context.session.launch(self, context.file, context.deadline)


class Join(Lifecycle):
    """Start a further client, and wait until it is in the world."""

    key = "join"
    short = ("player",)
    only_short = True
    example = "join: {new: Guest}"
    always_needs = ON_A_CLIENT

    player: CharacterChoice = Field(description="Who joins.")

    def run(self, context: TmlContext) -> None:
        context.session.join(self.player, context.file, context.deadline)


class Leave(Lifecycle):
    """Stop a client without saving, and wait until the server has noticed."""

    key = "leave"
    short = ("player",)
    example = "leave: Guest"
    always_needs = ON_A_CLIENT

    player: Text = Field(description="The player's name.")

    def run(self, context: TmlContext) -> None:
        context.session.leave(self.player, context.deadline)


class Stop(Lifecycle):
    """Stop the game."""

    key = "stop"
    example = "stop: {save: true}"

    save: Flag = Field(False, description="Whether to save the world and characters first.")

    def needs(self) -> set[Need]:
        return {Need.GAME, Need.RESPONDER} if self.save else set()

    def run(self, context: TmlContext) -> None:
        context.summary = context.session.stop(context.deadline, save=self.save)


class Restart(Stop):
    """Stop the game, and start it again as it was, with the same players."""

    key = "restart"
    example = "restart: {save: true}"

    mods: Mods | None = Field(None, description="The mods from now on, as in a recipe's `mods`.")

    def needs(self) -> set[Need]:
        return super().needs() | ({Need.REAL_GAME} if self.mods else set())

    def run(self, context: TmlContext) -> None:
        super().run(context)
        context.summary = context.session.start_again(self.mods, context.deadline)


class Snapshot(SnapshotStep):
    """Copy the scenario's worlds and characters, while the game is stopped.

    However the scenario ends, they are put back as at its first snapshot.
    """

    key = "snapshot"

    def run(self, context: TmlContext) -> None:
        context.summary = context.session.snapshot(self.label)


class Restore(RestoreStep):
    """Stop the game, and put the worlds and characters back as at a snapshot."""

    key = "restore"

    def run(self, context: TmlContext) -> None:
        context.session.stop(context.deadline, save=False)
        context.summary = context.session.restore(self.label)
