"""Carrying out one action: on a stable screen, once, and until it has had its effect."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from tmlrun.games.bridges.session import polls
from tmlrun.games.sts2.actions import ACTIONS
from tmlrun.games.sts2.delta import delta
from tmlrun.games.sts2.screen import Screen
from tmlrun.problems import Problem, Refused, StepFailed, TmlrunError
from tmlrun.runner.context import Context
from tmlrun.values import show

if TYPE_CHECKING:
    from tmlrun.games.sts2.session import Sts2Session

Sts2Context: TypeAlias = "Context[Sts2Session]"

_UNSEEN_EFFECT_SECONDS = 1
_LONGEST_DETAIL = 900


def run_is_over(screen: Screen) -> Problem:
    advice = "to test the end of a run, get there with `exec`"
    return Problem(f"the run is over: {screen.ending}", advice)


def await_screen(context: Sts2Context, is_wanted: Callable[[Screen], bool], what: str) -> Screen:
    for deadline in polls(context.deadline):
        screen = context.session.look(deadline)
        if screen.ending or is_wanted(screen):
            return screen
        context.watch()
    message = f"{context.budget.name} ran out while waiting for {what}"
    raise StepFailed(message, "nothing was sent", details=[f"the screen is {screen}"])


def await_player(context: Sts2Context) -> Screen:
    screen = await_screen(context, lambda now: now.awaits_player, "the player's turn to act")
    if screen.ending:
        raise StepFailed.of([run_is_over(screen)])
    return screen


def act(
    context: Sts2Context,
    before: Screen,
    action: str,
    parameters: Mapping[str, Any],
    *,
    wait: bool = True,
    may_end_run: bool = False,
) -> dict[str, Any]:
    session = context.session
    reply = session.bridge.execute(action, parameters, context.deadline)
    if reply["status"] != "ok":
        raise _refusal(context, reply, before)
    after = _await_effect(context, before, action) if wait else session.look(context.deadline)
    changed = delta(before, after, reply["delta"])
    context.summary = ", ".join(changed["changes"] or changed["changed_sections"])
    if after.ending and not may_end_run:
        raise StepFailed.of([run_is_over(after)])
    if action == "shop_purchase" and wait:
        _require_bought(before, after, parameters["index"])
    told = {key: reply[key] for key in ("correlation_id", "message", "recovery")}
    return {"action": action, "parameters": dict(parameters), "delta": changed} | told


def _await_effect(context: Sts2Context, before: Screen, action: str) -> Screen:
    """Effects come one by one, so the state must also have stood still for a moment."""
    session, sent = context.session, time.monotonic()
    has_shown = False
    for deadline in polls(context.deadline):
        screen = session.look(deadline)
        has_shown |= _shows(action, before, screen)
        unseen = ACTIONS[action].may_not_show and time.monotonic() - sent > _UNSEEN_EFFECT_SECONDS
        if screen.ending or ((has_shown or unseen) and screen.awaits_player and session.is_quiet):
            return screen
        context.watch()
    outcome = "the game wasn't ready again" if has_shown else "it had no effect"
    raise StepFailed(
        f"{action} was queued, but {outcome} when {context.budget.name} ran out",
        "it is not sent again; if it only needs longer, raise that `timeout`",
        details=[f"the screen is {screen}"],
    )


def _shows(action: str, before: Screen, now: Screen) -> bool:
    if action == "continue_game":
        return now.kind != "menu"
    if action == "end_turn" and before.combat and now.combat and now.is_players_turn:
        return bool(now.combat["round"] != before.combat["round"] or now.combat.get("selection"))
    return now.state != before.state


def _require_bought(before: Screen, after: Screen, index: int) -> None:
    """The bridge lists only full shelves but counts the empty ones too when it buys."""
    old, new = before.rows_for("shop_purchase") or [], after.rows_for("shop_purchase")
    titles = [row.get("title") for row in old]
    for wanted in (row.get("title") for row in old if row["index"] == index):
        left = sum(row.get("title") == wanted for row in new or ())
        if after.kind == before.kind and left >= titles.count(wanted):
            raise StepFailed(
                f"something was bought, but {show(wanted)} is still on sale",
                "the bridge can miscount after a purchase; buy the later items first",
            )


def _refusal(context: Sts2Context, reply: dict[str, Any], before: Screen) -> Refused:
    recovery, recorder, screen = reply["recovery"], context.recorder, before
    with suppress(TmlrunError):
        screen = context.session.look(context.deadline)
    path = recorder.new_file("log", f"refused {reply['correlation_id']}", ".json")
    path.write_text(json.dumps({"reply": reply, "state": screen.state}, indent=1), "utf-8")
    retryable = "it may work later" if recovery["retryable"] else "it won't work as it is"
    legal = [_spelled(action) for action in reply.get("actions", {}).get("actions", ())]
    if screen.has_empty_hand:
        legal = legal or ["end_turn"]
    details = (
        f"reason code: {recovery['reason_code']} ({retryable})",
        f"recovery: {recovery['next_step']}",
        f"correlation id: {reply['correlation_id']}",
        f"legal actions:{'' if legal else ' none'}",
        *(f"  {action}" for action in legal),
        f"state, whole in {recorder.keep('log', path)}:",
        *_state_lines(screen),
    )
    if context.expects_failure:
        recorder.note("; ".join([*details[:2], f"legal actions: {', '.join(legal) or 'none'}"]))
    refused = Refused(f"{recovery['reason_code']}: {reply['message']}")
    refused.problems = [Problem(str(refused), recovery["next_step"], details=details)]
    return refused


def _spelled(action: dict[str, Any]) -> str:
    words = [action["action_type"]]
    if action.get("index") is not None:
        words += [str(action["index"]), show(action.get("label"))]
    if targets := action.get("target_options"):
        words.append(f"on {' or '.join(targets)}")
    return " ".join(words + ["(not available)"] * (action.get("is_available") is False))


def _state_lines(screen: Screen) -> Iterator[str]:
    """Each section's plain values, and what its lists hold by name."""
    for name, section in screen.state.items():
        if isinstance(section, dict) and name != "compact_observation":
            fields = (f"{key}={text}" for key, value in section.items() if (text := _brief(value)))
            yield f"  {name}: {' '.join(fields)}"[:_LONGEST_DETAIL]


def _brief(value: Any) -> str:
    if not isinstance(value, list | dict):
        return str(value) if isinstance(value, str) else show(value)
    rows = [row for row in value if isinstance(row, dict)]
    names = [str(row[key]) for row in rows for key in ("entity_id", "id", "label") if key in row]
    return f"[{', '.join(names)}]" if names else ""
