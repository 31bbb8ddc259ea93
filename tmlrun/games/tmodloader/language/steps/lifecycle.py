"""Steps that start and stop the game, and look after its saves."""

import math
import re
from typing import Annotated, Any

from pydantic import Field

from tmlrun.games.lifecycle import Lifecycle, RestoreStep, SnapshotStep
from tmlrun.games.tmodloader.language.steps.base import ON_A_CLIENT, TmlContext
from tmlrun.games.tmodloader.values.save_choices import CharacterChoice, WorldChoice
from tmlrun.recipe.fields import (
    Fields,
    Flag,
    Parsed,
    Text,
    each,
    integer,
    listed,
    mapping,
    nested,
    number,
    one_of,
    wrong,
)
from tmlrun.recipe.header import Mods
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, opened, value_of
from tmlrun.recipe.step import Need

_LEAST_WIDTH, _LEAST_HEIGHT = 800, 720
# The game lowers the interface's scale until this much of the interface fits the window.
_INTERFACE_WIDTH, _INTERFACE_HEIGHT = 800, 600


def _window(node: Node) -> tuple[int, ...]:
    node = opened(node)
    if isinstance(node, Scalar):
        node = Scalar(node.span, re.sub("[xX×]", ",", node.text), node.value)
    if len(parts := listed(node)) != 2:
        raise wrong(node, "a window size", "write [1280, 720] or 1280x720")
    size = tuple(each(lambda part: integer(part, 1, 8192, "a number of pixels"), parts))
    if size[0] < _LEAST_WIDTH or size[1] < _LEAST_HEIGHT:
        right = f"{max(size[0], _LEAST_WIDTH)}x{max(size[1], _LEAST_HEIGHT)}"
        message = f"the game makes no window smaller than {_LEAST_WIDTH}x{_LEAST_HEIGHT}"
        raise Invalid(message, f"write {right}, which is what it would open", node.span)
    return size


class ClientSettings(Fields):
    key = "settings"

    window: Annotated[
        tuple[int, ...], Parsed(_window, "[1280, 720] or 1280x720", {"type": ["array", "string"]})
    ] = Field((1280, 720), description="The window's size in pixels, 800x720 or more.")
    ui_scale: Annotated[float, number(0.5, 2)] = Field(
        1, description="The interface's scale; at most the window's width / 800 and height / 600."
    )

    def cross_check(self, source: Map) -> None:
        width, height = self.window
        most = min(width / _INTERFACE_WIDTH, height / _INTERFACE_HEIGHT)
        if self.ui_scale <= most:
            return
        # Rounding first keeps 800 * 1.1, which is 880.0000000000001, from asking for 881.
        wider = max(width, math.ceil(round(_INTERFACE_WIDTH * self.ui_scale, 6)))
        higher = max(height, math.ceil(round(_INTERFACE_HEIGHT * self.ui_scale, 6)))
        raise Invalid(
            f"in a window of {width}x{height}, the game lowers this scale to {most:.4g}",
            f"lower `ui_scale`, or write `window: {wider}x{higher}`",
            source.key_span("ui_scale"),
        )


def _configs(node: Node) -> dict[str, dict[str, Any]]:
    advice = "write {Mod/ConfigClass: {Field: value}}"
    configs = mapping(node, "a mapping of configs", advice)
    for name in configs.entries:
        if not re.fullmatch(r"\w[\w.-]*/\w+", name):
            raise Invalid(f'"{name}" is not the name of a config', advice, configs.key_span(name))
    values = each(
        lambda fields: value_of(mapping(fields, "a mapping of fields", advice)),
        list(configs.entries.values()),
    )
    return dict(zip(configs.entries, values, strict=True))


class Launch(Lifecycle):
    """Start the game, and confirm the mods, world and character that really loaded.

    `multiplayer` is a server with one client. Worlds and characters are copied into a throw-away
    save directory, and new ones are made once and cached. Under `--attach` it only checks that the
    game answers.
    """

    key = "launch"
    short = ("mode",)
    example = "launch: {mode: singleplayer, world: {new: Arena, size: small}}"

    mode: Annotated[str, one_of("a mode", "multiplayer", "server", "singleplayer")] = Field(
        "multiplayer", description="Which sides to start."
    )
    world: WorldChoice | None = Field(None, description="By default the configured or a new one.")
    player: CharacterChoice | None = Field(None, description="By default a new one, Tester.")
    configs: Annotated[
        dict[str, dict[str, Any]],
        Parsed(_configs, "{Mod/ConfigClass: {Field: value}}", {"type": "object"}),
    ] = Field({}, description="Values for mods' configs.")
    settings: Annotated[ClientSettings, nested(ClientSettings)] | None = Field(
        None, description="The clients' own settings."
    )

    def cross_check(self, source: Map) -> None:
        if self.mode == "server" and self.player:
            advice = "leave `player` out, or add one later with `join`"
            raise Invalid("a server alone has no player", advice, source.key_span("player"))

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
