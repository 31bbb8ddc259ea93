"""This module defines the steps of Slay the Spire 2, and how each sends its action just once."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from pydantic import Field

from tmlrun.games.bridges.client import poll_deadlines
from tmlrun.games.bridges.game import name_parser, rename_keys
from tmlrun.games.lifecycle import LifecycleStep, RestoreStep, SnapshotStep
from tmlrun.games.sts2.protocol import ACTIONS, Screen, compute_delta
from tmlrun.games.sts2.saves import PreparedSave
from tmlrun.problems import RecipeError, Refused, SetupError, StepFailed, TmlrunError, suggest
from tmlrun.recipe.expressions.strict import equal
from tmlrun.recipe.fields import FieldType, Flag, Text, Values, one_of, parse_integer, whole_number
from tmlrun.recipe.nodes import Invalid, Map, Node, expand_computed, value_of
from tmlrun.recipe.shapes import Record
from tmlrun.recipe.step import Need, Step
from tmlrun.runner.game import Context
from tmlrun.values import as_text, format_value, kind_of

if TYPE_CHECKING:
    from tmlrun.games.sts2.session import Sts2Session

Sts2Context: TypeAlias = "Context[Sts2Session]"

# The menu shows its button for a saved run before the button works.
_MENU_SECONDS = 2
_INVISIBLE_EFFECT_SECONDS = 1
_MAX_DETAIL_CHARACTERS = 900
_MAX_INDEX = 10_000
_CHOICE_FORMS = "an index or {field: value}"
_ALIASES = {"entity_id": "target", "expected_id": "expected_card_id"} | {
    action.index_alias: "index" for action in ACTIONS.values() if action.index_alias
}

Index = Annotated[int, whole_number(0, _MAX_INDEX, "an index")]


class Restart(LifecycleStep):
    """Stop the game, and launch it again from what it has saved by itself."""

    key = "restart"
    example = "restart"

    continue_: Flag = Field(
        True, alias="continue", description="With false, it stays at the main menu."
    )

    def run(self, context: Sts2Context) -> None:
        context.session.stop_game(context.deadline)
        self._start_and_continue(context)

    def _start_and_continue(self, context: Sts2Context) -> None:
        """Starts the game, and continues its saved run unless `continue` is false."""
        session = context.session

        def has_loaded(screen: Screen) -> bool:
            if not screen.is_stable or screen.state_type != "menu" or not self.continue_:
                return screen.is_stable
            return screen.can_continue_run or session.seconds_unchanged > _MENU_SECONDS

        try:
            session.start_game(context.deadline)
            screen = _wait_for_screen(context, has_loaded, "the game")
            if self.continue_ and screen.state_type == "menu":
                if not screen.can_continue_run:
                    raise SetupError(
                        "there is no saved run to continue, and the bridge can't start one",
                        "start one by hand, name a prepared `save`, or add `continue: false`",
                    )
                _perform_action(context, screen, "continue_game", {})
            if self.continue_:
                screen = _wait_until_ready(context)
        except StepFailed as error:
            raise SetupError.of(error.problems) from None
        session.client.is_set_up = True
        context.summary = str(screen)


class Launch(Restart):
    """Start the game, continue the saved run, and wait until the player can act.

    The mod is built and deployed first if it has changed. Under `--attach` nothing is built or
    started, and a game that is at the menu continues its run.
    """

    key = "launch"
    short = ("save",)
    example = "launch"

    save: Text | None = Field(
        None, description="A folder beside the recipe, which takes the save folder's place."
    )

    def run(self, context: Sts2Context) -> None:
        session = context.session
        if self.save:
            save = PreparedSave(context.file, self.save, context.scenario.project)
            if not session.snapshots:
                raise RecipeError("a prepared save can't be put under an attached game")
            session.require_stopped("`launch`")
            save.require_readable(simulated=session.is_simulated)
            session.snapshots.install_prepared_save(save)
        self._start_and_continue(context)


class Stop(LifecycleStep):
    """Stop the game."""

    key = "stop"
    example = "stop"

    def run(self, context: Sts2Context) -> None:
        context.session.stop_game(context.deadline)


class Snapshot(SnapshotStep):
    """Copy the save folder, while the game is stopped.

    With or without one, the folder is put back as it was when the scenario ends.
    """

    key = "snapshot"

    def run(self, context: Sts2Context) -> None:
        if snapshots := context.session.snapshots:
            context.session.require_stopped("`snapshot`")
            snapshots.take(self.label)


class Restore(RestoreStep):
    """Stop the game, and put the save folder back as at a snapshot."""

    key = "restore"

    def run(self, context: Sts2Context) -> None:
        context.session.stop_game(context.deadline)
        if snapshots := context.session.snapshots:
            snapshots.restore(self.label)


class _ActionStep(Step):
    """An `_ActionStep` sends one of the bridge's actions."""

    always_needs = frozenset({Need.GAME})
    options = frozenset({"refused", "retry"})
    gives = (
        "`delta` (`changed`, `changed_sections`, `changes`, `facts`, `state_type`), `recovery` "
        "(`reason_code`, `retryable`, `next_step`), `message`, `correlation_id`, `action` and "
        "`parameters`"
    )


class Play(_ActionStep):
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
        screen = _wait_until_ready(context)
        card = _find_choice(screen, "play_card", {"id": self.card})
        parameters = {"index": card["index"], "expected_card_id": card["id"]}
        if card.get("target_type") == "AnyEnemy":
            wanted, legal = self.target and self.target.casefold(), card["legal_targets"]
            fitting = [id for id in legal if wanted in (None, id.rpartition("_")[0].casefold())]
            # An unclear target goes to the game, whose refusal lists the legal ones.
            if target := fitting[0] if len(fitting) == 1 else self.target:
                parameters["target"] = target
        elif self.target:
            raise StepFailed(f"{self.card} is not aimed at one enemy", "leave `target` out")
        return _perform_action(context, screen, "play_card", parameters)


class EndTurn(_ActionStep):
    """End the turn, and wait for the player's next one or the end of the fight."""

    key = "end_turn"
    example = "end_turn"

    def run(self, context: Sts2Context) -> Any:
        return _perform_action(context, _wait_until_ready(context), "end_turn", {})


def _parse_choice(node: Node) -> Record:
    """Parses the value of `choose`, an index or a mapping, into the fields to look for."""
    if not isinstance(node := expand_computed(node), Map):
        return {"index": parse_integer(node, 0, _MAX_INDEX, _CHOICE_FORMS)}
    if not node.entries:
        raise Invalid("this names no field", "write {field: value}", node.span)
    return dict(value_of(node))


_CHOICE = FieldType(_parse_choice, _CHOICE_FORMS, {"type": ["integer", "object", "string"]})


class Choose(_ActionStep):
    """Pick one of the screen's `choices`, and wait until the player can act again.

    That is a map node, a reward, a card, a relic, a bundle, an option, a ware or a cell. Of several
    that fit, it takes the first that is available.
    """

    key = "choose"
    short = ("choice",)
    only_short = True
    example = "choose: {type: gold}"

    choice: Annotated[Record, _CHOICE] = Field(description="Which one.")

    def run(self, context: Sts2Context) -> Any:
        screen = _wait_until_ready(context)
        if not (action := screen.choose_action):
            advice = "wait for the screen first, or use `play` or `exec`"
            raise StepFailed(f"there is nothing to choose: the screen is {screen}", advice)
        parameters = _parameters_for_choice(screen, action, self.choice)
        return _perform_action(context, screen, action, parameters)


class Proceed(_ActionStep):
    """Leave the screen, and wait until the player can act on the next one."""

    key = "proceed"
    example = "proceed"

    def run(self, context: Sts2Context) -> Any:
        screen = _wait_until_ready(context)
        action = "crystal_sphere_proceed" if screen.state_type == "crystal_sphere" else "proceed"
        return _perform_action(context, screen, action, {})


class Exec(_ActionStep):
    """Send any of the bridge's actions once the screen is stable, and wait for its effect.

    Unlike the other steps, it acts on the enemy's turn too, and may end the run.
    """

    key = "exec"
    short = ("action",)
    example = "exec: {action: use_potion, where: {id: FIRE_POTION}, target: JAW_WORM_0}"

    action: Annotated[str, name_parser("action", ACTIONS)] = Field(description="Which action.")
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
        """Reads the step's mapping, and accepts the bridge's other names for its parameters."""
        return super().read_mapping(rename_keys(mapping, lambda key: _ALIASES.get(key, key)))

    def cross_check(self, source: Map) -> None:
        action, given = ACTIONS[self.action], self._given_parameters()
        required = action.required
        if self.where is not None:
            if not self.where or not action.choices_at or given.keys() & set(required):
                advice = "it takes {field: value}, in place of an action's `index`"
                raise Invalid("`where` doesn't fit here", advice, source.key_span("where"))
            required = ()
        takes = [*action.required, *action.optional]
        for name in given.keys() - set(takes):
            advice = f"it takes {', '.join(takes) or 'nothing'}"
            raise Invalid(f"{self.action} has no `{name}`", advice, source.key_span(name))
        for name in set(required) - given.keys():
            look_up = "give it, or look it up with `where: {field: value}`"
            advice = look_up if action.choices_at else ""
            raise Invalid(f"{self.action} needs `{name}`", advice, source.span)

    def run(self, context: Sts2Context) -> Any:
        screen = _wait_for_screen(context, lambda now: now.is_stable, "a stable screen")
        parameters = self._given_parameters()
        if self.where:
            parameters |= _parameters_for_choice(screen, self.action, self.where)
        return _perform_action(
            context, screen, self.action, parameters, wait=self.wait, may_end_run=True
        )

    def _given_parameters(self) -> Record:
        own = ("action", "where", "wait")
        return {k: value for k, value in vars(self).items() if value is not None and k not in own}


def _find_choice(screen: Screen, action: str, fields: Mapping[str, Any]) -> Record:
    """Returns the action's first choice that has these fields, preferring an available one."""
    if (rows := screen.choices_for(action)) is None:
        raise StepFailed(f"{action} has nothing to pick from: the screen is {screen}")
    known = dict.fromkeys(key for row in rows for key in row)
    for name in fields:
        if rows and name not in known:
            raise Invalid(f'no choice here has a field "{name}"', suggest(name, known))
    fitting = [row for row in rows if all(_field_matches(row.get(k), fields[k]) for k in fields)]
    if not fitting:
        name, value = next(iter(fields.items()))
        place = "card in the hand" if action == "play_card" else f"choice for {action}"
        wanted = ", ".join(f"{key} {format_value(fields[key])}" for key in fields)
        raise StepFailed(
            f"no {place} has {wanted}",
            suggest(as_text(value), (as_text(row[name]) for row in rows if name in row)),
            details=[format_value(row, 300) for row in rows[:30]] or ["there are none"],
        )
    return min(fitting, key=_is_unavailable)


def _field_matches(value: Any, wanted: Any) -> bool:
    """Returns whether a choice's field equals the wanted value, where 2 also matches "2"."""
    # A card's cost is text, since it may be X.
    if isinstance(value, str) and kind_of(wanted) == "a number":
        wanted = as_text(wanted)
    return value is not None and equal(value, wanted)


def _is_unavailable(row: Record) -> bool:
    is_disabled = any(row.get(key) is False for key in ("can_play", "can_afford", "is_enabled"))
    return is_disabled or row.get("is_locked") is True


def _parameters_for_choice(screen: Screen, action: str, fields: Mapping[str, Any]) -> Record:
    """Finds the choice with these fields, and returns its `index`, or its `x` and `y`."""
    row = _find_choice(screen, action, fields)
    if "index" in row or "slot" in row:
        return {"index": row.get("index", row.get("slot"))}
    return {"x": row["x"], "y": row["y"]}


def _wait_for_screen(
    context: Sts2Context, is_wanted: Callable[[Screen], bool], what: str
) -> Screen:
    """Polls until the screen is a wanted one or the run is over, and returns that screen."""
    for deadline in poll_deadlines(context.deadline):
        screen = context.session.read_screen(deadline)
        if screen.end_reason or is_wanted(screen):
            return screen
        context.raise_if_trouble()
    message = f"{context.budget.name} ran out while waiting for {what}"
    raise StepFailed(message, "nothing was sent", details=[f"the screen is {screen}"])


def _wait_until_ready(context: Sts2Context) -> Screen:
    """Returns the screen once the player can act, and fails if the run is over."""
    screen = _wait_for_screen(context, lambda now: now.player_can_act, "the player's turn to act")
    if problem := context.session.dead_end():
        raise StepFailed.of([problem])
    return screen


def _perform_action(
    context: Sts2Context,
    before: Screen,
    action: str,
    parameters: Mapping[str, Any],
    *,
    wait: bool = True,
    may_end_run: bool = False,
) -> Record:
    """Sends an action once, waits for its effect, and returns the step's result."""
    session, deadline = context.session, context.deadline
    reply = session.client.execute(action, parameters, deadline)
    if reply["status"] != "ok":
        raise _report_refusal(context, reply, before)
    after = _wait_for_effect(context, before, action) if wait else session.read_screen(deadline)
    changed = compute_delta(before, after, reply["delta"])
    context.summary = ", ".join(changed["changes"] or changed["changed_sections"])
    if not may_end_run and (problem := session.dead_end()):
        raise StepFailed.of([problem])
    if action == "shop_purchase" and wait:
        _verify_purchase(before, after, parameters["index"])
    from_bridge = {key: reply[key] for key in ("correlation_id", "message", "recovery")}
    return {"action": action, "parameters": dict(parameters), "delta": changed} | from_bridge


def _wait_for_effect(context: Sts2Context, before: Screen, action: str) -> Screen:
    """Returns the screen once the action has shown its effect and the player can act again."""
    session, sent = context.session, time.monotonic()
    has_shown = False
    for deadline in poll_deadlines(context.deadline):
        screen = session.read_screen(deadline)
        has_shown |= _effect_is_visible(action, before, screen)
        is_overdue = time.monotonic() - sent > _INVISIBLE_EFFECT_SECONDS
        has_happened = has_shown or (is_overdue and ACTIONS[action].may_change_nothing)
        # Effects come one by one, so the state must also have stood still for a moment.
        if screen.end_reason or (has_happened and screen.player_can_act and session.is_quiet):
            return screen
        context.raise_if_trouble()
    outcome = "the game wasn't ready again" if has_shown else "it had no effect"
    raise StepFailed(
        f"{action} was queued, but {outcome} when {context.budget.name} ran out",
        "it is not sent again; if it only needs longer, raise that `timeout`",
        details=[f"the screen is {screen}"],
    )


def _effect_is_visible(action: str, before: Screen, now: Screen) -> bool:
    if action == "continue_game":
        return now.state_type != "menu"
    if action == "end_turn" and before.combat and now.is_players_turn:
        return bool(now.combat["round"] != before.combat["round"] or now.combat.get("selection"))
    return now.state != before.state


def _verify_purchase(before: Screen, after: Screen, index: int) -> None:
    """Fails the step if the ware that was asked for is still on sale."""
    # The bridge lists only full shelves, but counts the empty ones too when it buys.
    old = before.choices_for("shop_purchase") or []
    titles_before = [row.get("title") for row in old]
    titles_after = [row.get("title") for row in after.choices_for("shop_purchase") or ()]
    for wanted in (row.get("title") for row in old if row["index"] == index):
        is_on_sale = titles_after.count(wanted) >= titles_before.count(wanted)
        if is_on_sale and after.state_type == before.state_type:
            raise StepFailed(
                f"something was bought, but {format_value(wanted)} is still on sale",
                "the bridge can miscount after a purchase; buy the later items first",
            )


def _report_refusal(context: Sts2Context, reply: Record, before: Screen) -> Refused:
    """Saves a refusal and the state to a log file, and returns the error that explains it."""
    recovery, recorder, screen = reply["recovery"], context.recorder, before
    with suppress(TmlrunError):
        screen = context.session.read_screen(context.deadline)
    path = recorder.new_file_path("log", f"refused {reply['correlation_id']}", ".json")
    path.write_text(json.dumps({"reply": reply, "state": screen.state}, indent=1), "utf-8")
    retryable = "it may work later" if recovery["retryable"] else "it won't work as it is"
    legal = [_format_legal_action(action) for action in reply.get("actions", {}).get("actions", ())]
    if screen.has_empty_hand:
        legal = legal or ["end_turn"]
    details = (
        f"reason code: {recovery['reason_code']} ({retryable})",
        f"recovery: {recovery['next_step']}",
        f"correlation id: {reply['correlation_id']}",
        f"legal actions:{'' if legal else ' none'}",
        *(f"  {action}" for action in legal),
        f"state, whole in {recorder.attach_file('log', path)}:",
        *_format_state(screen),
    )
    if context.expects_failure:
        recorder.note("; ".join([*details[:2], f"legal actions: {', '.join(legal) or 'none'}"]))
    refused = Refused(f"{recovery['reason_code']}: {reply['message']}")
    refused.problems = [replace(refused.problems[0], advice=recovery["next_step"], details=details)]
    return refused


def _format_legal_action(action: Record) -> str:
    """Returns one of the bridge's legal actions as text, such as `play_card 0 "Bash" on X`."""
    words = [action["action_type"]]
    if action.get("index") is not None:
        words += [str(action["index"]), format_value(action.get("label"))]
    if targets := action.get("target_options"):
        words.append(f"on {' or '.join(targets)}")
    if action.get("is_available") is False:
        words.append("(not available)")
    return " ".join(words)


def _format_state(screen: Screen) -> Iterator[str]:
    """Yields a line of `key=value` pairs for each section of the state."""
    for name, section in screen.state.items():
        if isinstance(section, dict) and name != "compact_observation":
            texts = {key: _format_briefly(value) for key, value in section.items()}
            pairs = [f"{key}={text}" for key, text in texts.items() if text]
            yield f"  {name}: {' '.join(pairs)}"[:_MAX_DETAIL_CHARACTERS]


def _format_briefly(value: Any) -> str:
    """Returns a plain value as text, a list as its rows' ids or labels, and a mapping as empty."""
    if not isinstance(value, list | dict):
        return str(value) if isinstance(value, str) else format_value(value)
    rows = [row for row in value if isinstance(row, dict)]
    names = [str(row[key]) for row in rows for key in ("entity_id", "id", "label") if key in row]
    return f"[{', '.join(names)}]" if names else ""
