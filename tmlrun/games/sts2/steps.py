"""Steps that play."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from tmlrun.games.sts2.acting import Sts2Context, act, await_player, await_screen
from tmlrun.games.sts2.actions import ACTIONS
from tmlrun.games.sts2.screen import Screen
from tmlrun.problems import StepFailed, suggest
from tmlrun.recipe.expressions.strict import equal
from tmlrun.recipe.fields import (
    Flag,
    Parsed,
    Text,
    Values,
    integer,
    one_of,
    text,
    whole_number,
)
from tmlrun.recipe.nodes import Invalid, Map, Node, opened, value_of
from tmlrun.recipe.step import Need, Step
from tmlrun.values import as_text, kind_of, show

_LARGEST_INDEX = 10_000
Index = Annotated[int, whole_number(0, _LARGEST_INDEX, "an index")]


class _Acting(Step):
    always_needs = frozenset({Need.GAME})
    options = frozenset({"refused", "retry"})
    gives = (
        "`delta` (`changed`, `changed_sections`, `changes`, `facts`, `state_type`), `recovery` "
        "(`reason_code`, `retryable`, `next_step`), `message`, `correlation_id`, `action` and "
        "`parameters`"
    )


class Play(_Acting):
    """Play a card from the hand, and wait until the player can act again."""

    key = "play"
    short = ("card", "target")
    example = "play: {card: STRIKE_IRONCLAD, target: JAW_WORM}"

    card: Text = Field(description="Its id. Of several copies, the first that can be played.")
    target: Text | None = Field(
        None,
        description="An enemy's `entity_id`, or its monster id if there is one such enemy. "
        "By default the only enemy.",
    )

    def run(self, context: Sts2Context) -> Any:
        screen = await_player(context)
        card = _pick(screen, "play_card", {"id": self.card})
        parameters = {"index": card["index"], "expected_card_id": card["id"]}
        if card.get("target_type") == "AnyEnemy":
            if target := self._target(card["legal_targets"]):
                parameters["target"] = target
        elif self.target:
            raise StepFailed(f"{self.card} is not aimed at one enemy", "leave `target` out")
        return act(context, screen, "play_card", parameters)

    def _target(self, legal: list[str]) -> str | None:
        """What can't be told here goes to the game, whose refusal lists the legal targets."""
        wanted = self.target and self.target.casefold()
        fitting = [each for each in legal if wanted in (None, each.rpartition("_")[0].casefold())]
        return fitting[0] if len(fitting) == 1 else self.target


class EndTurn(_Acting):
    """End the turn, and wait for the player's next one or the end of the fight."""

    key = "end_turn"
    example = "end_turn"

    def run(self, context: Sts2Context) -> Any:
        return act(context, await_player(context), "end_turn", {})


def _choice(node: Node) -> dict[str, Any]:
    if not isinstance(node := opened(node), Map):
        return {"index": integer(node, 0, _LARGEST_INDEX, "an index or {field: value}")}
    if not node.entries:
        raise Invalid("this names no field", "write {field: value}", node.span)
    return dict(value_of(node))


class Choose(_Acting):
    """Pick one of the screen's `choices`, and wait until the player can act again.

    That is a map node, a reward, a card, a relic, a bundle, an option, a ware or a cell. Of several
    that fit, it takes the first that is available.
    """

    key = "choose"
    short = ("choice",)
    only_short = True
    example = "choose: {type: gold}"

    choice: Annotated[
        dict[str, Any],
        Parsed(_choice, "an index or {field: value}", {"type": ["integer", "object", "string"]}),
    ] = Field(description="Which one.")

    def run(self, context: Sts2Context) -> Any:
        screen = await_player(context)
        if not (action := screen.choosing):
            advice = "wait for the screen first, or use `play` or `exec`"
            raise StepFailed(f"there is nothing to choose: the screen is {screen}", advice)
        return act(context, screen, action, _pointing_at(_pick(screen, action, self.choice)))


class Proceed(_Acting):
    """Leave the screen, and wait until the player can act on the next one."""

    key = "proceed"
    example = "proceed"

    def run(self, context: Sts2Context) -> Any:
        screen = await_player(context)
        action = "crystal_sphere_proceed" if screen.kind == "crystal_sphere" else "proceed"
        return act(context, screen, action, {})


def _action(node: Node) -> str:
    if (name := text(node)) not in ACTIONS:
        advice = suggest(name, ACTIONS, list_up_to=len(ACTIONS))
        raise Invalid(f'there is no action "{name}"', advice, node.span)
    return name


_ACTION_SCHEMA = {"anyOf": [{"enum": list(ACTIONS)}, {"type": "string", "pattern": r"\{\{"}]}
_ALIASES = {"entity_id": "target", "expected_id": "expected_card_id"} | {
    action.index_alias: "index" for action in ACTIONS.values() if action.index_alias
}


class Exec(_Acting):
    """Send any of the bridge's actions once the screen is stable, and wait for its effect.

    Unlike the other steps, it acts on the enemy's turn too, and may end the run.
    """

    key = "exec"
    short = ("action",)
    example = "exec: {action: use_potion, where: {id: FIRE_POTION}, target: JAW_WORM_0}"

    action: Annotated[
        str, Parsed(_action, ", ".join(f"`{name}`" for name in ACTIONS), _ACTION_SCHEMA)
    ] = Field(description="Which action.")
    index: Index | None = Field(None, description="The index, or a potion's slot, as it is sent.")
    where: Values | None = Field(
        None, description="In place of `index`: fields by which to look it up afresh."
    )
    target: Text | None = Field(None, description="An enemy's `entity_id`.")
    expected_card_id: Text | None = Field(None, description="A guard for `play_card`.")
    expected_title: Text | None = Field(None, description="A guard for `play_card`.")
    expected_cost: Text | None = Field(None, description="A guard for `play_card`.")
    tool: Annotated[str, one_of("a tool", "big", "small")] | None = Field(
        None, description="For `crystal_sphere_set_tool`."
    )
    x: Index | None = Field(None, description="For `crystal_sphere_click_cell`.")
    y: Index | None = Field(None, description="For `crystal_sphere_click_cell`.")
    wait: Flag = Field(True, description="With false, the step ends once the action is queued.")

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        """The bridge's other names for a parameter work too."""
        plain = Map(mapping.span)
        for written, node in mapping.entries.items():
            key, span = _ALIASES.get(written, written), mapping.key_span(written)
            if key in plain.entries:
                raise Invalid(f"this gives `{key}` a second time", "keep one", span)
            plain.entries[key], plain.key_spans[key] = node, span
        return super().read_mapping(plain)

    def cross_check(self, source: Map) -> None:
        action, given = ACTIONS[self.action], self._parameters()
        required = action.required
        if self.where is not None:
            if not self.where or not action.rows or given.keys() & set(required):
                advice = "it takes {field: value}, in place of an action's `index`"
                raise Invalid("`where` doesn't fit here", advice, source.key_span("where"))
            required = ()
        takes = [*action.required, *action.optional]
        for name in given.keys() - set(takes):
            advice = f"it takes {', '.join(takes) or 'nothing'}"
            raise Invalid(f"{self.action} has no `{name}`", advice, source.key_span(name))
        for name in set(required) - given.keys():
            advice = "give it, or look it up with `where: {field: value}`" if action.rows else ""
            raise Invalid(f"{self.action} needs `{name}`", advice, source.span)

    def run(self, context: Sts2Context) -> Any:
        screen = await_screen(context, lambda now: now.is_stable, "a stable screen")
        parameters = self._parameters()
        if self.where:
            parameters |= _pointing_at(_pick(screen, self.action, self.where))
        return act(context, screen, self.action, parameters, wait=self.wait, may_end_run=True)

    def _parameters(self) -> dict[str, Any]:
        own = ("action", "where", "wait")
        return {k: value for k, value in vars(self).items() if value is not None and k not in own}


def _pick(screen: Screen, action: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    if (rows := screen.rows_for(action)) is None:
        raise StepFailed(f"{action} has nothing to pick from: the screen is {screen}")
    known = dict.fromkeys(key for row in rows for key in row)
    for name in fields.keys() - known.keys() if rows else ():
        raise Invalid(f'no choice here has a field "{name}"', suggest(name, known))
    fitting = [row for row in rows if all(_fits(row.get(k), value) for k, value in fields.items())]
    if not fitting:
        [(name, value), *_] = fields.items()
        place = "card in the hand" if action == "play_card" else f"choice for {action}"
        raise StepFailed(
            f"no {place} has {', '.join(f'{k} {show(value)}' for k, value in fields.items())}",
            suggest(as_text(value), (as_text(row[name]) for row in rows if name in row)),
            details=[show(row, 300) for row in rows[:30]] or ["there are none"],
        )
    return min(fitting, key=_is_unavailable)


def _fits(value: Any, wanted: Any) -> bool:
    # A card's cost is text, since it may be X.
    if isinstance(value, str) and kind_of(wanted) == "a number":
        wanted = as_text(wanted)
    return value is not None and equal(value, wanted)


def _is_unavailable(row: dict[str, Any]) -> bool:
    is_barred = any(row.get(key) is False for key in ("can_play", "can_afford", "is_enabled"))
    return is_barred or row.get("is_locked") is True


def _pointing_at(row: dict[str, Any]) -> dict[str, Any]:
    if "index" in row or "slot" in row:
        return {"index": row.get("index", row.get("slot"))}
    return {"x": row["x"], "y": row["y"]}
