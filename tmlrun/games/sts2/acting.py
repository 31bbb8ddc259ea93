"""This module carries out one action: on a stable screen, once, and until it has had its effect."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from tmlrun.games.bridges.client import poll_deadlines
from tmlrun.games.sts2.protocol import ACTIONS
from tmlrun.games.sts2.screen import Screen, compute_delta
from tmlrun.problems import Problem, Refused, StepFailed, TmlrunError
from tmlrun.recipe.shapes import Record
from tmlrun.runner.context import Context
from tmlrun.values import format_value

if TYPE_CHECKING:
    from tmlrun.games.sts2.session import Sts2Session

Sts2Context: TypeAlias = "Context[Sts2Session]"

_INVISIBLE_EFFECT_SECONDS = 1
_MAX_DETAIL_CHARACTERS = 900


def wait_for_screen(context: Sts2Context, is_wanted: Callable[[Screen], bool], what: str) -> Screen:
    """Polls until the screen is a wanted one or the run is over, and returns that screen."""
    for deadline in poll_deadlines(context.deadline):
        screen = context.session.read_screen(deadline)
        if screen.end_reason or is_wanted(screen):
            return screen
        context.raise_if_trouble()
    message = f"{context.budget.name} ran out while waiting for {what}"
    raise StepFailed(message, "nothing was sent", details=[f"the screen is {screen}"])


def wait_until_ready(context: Sts2Context) -> Screen:
    """Returns the screen once the player can act, and fails if the run is over."""
    screen = wait_for_screen(context, lambda now: now.player_can_act, "the player's turn to act")
    if problem := context.session.dead_end():
        raise StepFailed.of([problem])
    return screen


def perform_action(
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
    refused.problems = [Problem(str(refused), recovery["next_step"], details=details)]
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
