"""The bridge's routes over the simulated run."""

import time
import uuid
from datetime import UTC, datetime
from typing import Any

from .content import Json, Refusal
from .rooms import ACTIONS
from .run import Run

API = "/api/v1/"
_ANSWER_SECONDS = 0.075
# Later than the answer, as in the game: 200 only means queued.
_EFFECT_SECONDS = 0.12
_RETRYABLE = ("state_changed", "actions_disabled", "transition")
_ROOM_TYPES = {"event": "Event", "shop": "Shop", "rest_site": "RestSite", "treasure": "Treasure"}
_PARTS: dict[str, tuple[str, ...]] = {
    "state/full": (),
    "observation/compact": ("compactObservation",),
    "map/summary": ("map",),
    "combat/actions": ("combat", "availableActions"),
    "combat/piles": ("combat", "pileDetails"),
    **{f"combat/{name}": ("combat", name) for name in ("hand", "enemies")},
    **{f"player/{name}": ("player", name) for name in ("deck", "relics", "potions", "status")},
    **{
        name: (name.split("-")[0] + "".join(map(str.title, name.split("-")[1:])),)
        for name in (
            *("context", "menu", "run", "rewards", "card-reward", "event", "shop", "overlay"),
            *("fake-merchant", "rest-site", "treasure", "relic-selection", "card-selection"),
            *("bundle-selection", "crystal-sphere"),
        )
    },
}
_KNOWLEDGE = {"cards": "cards", "relics": "relics", "potions": "potions", "status": "statuses"}
ROUTES = [
    *_PARTS,
    *("actions", "observation/delta", "player/summary", "combat/summary", "knowledge/current"),
    *(f"knowledge/{name}" for name in _KNOWLEDGE),
]


def error(status: int, message: str) -> tuple[int, Json]:
    return status, {"status": "error", "statusCode": status, "error": message}


class Routes:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._version = 0
        self._baseline: Json = {}

    def get(self, route: str) -> tuple[int, Any]:
        with self._run.frames.next():
            state, delta = self._observe()
            try:
                return 200, self._part(route, state, delta)
            except KeyError:
                return error(409, f"This screen has nothing for {route}.")

    def _part(self, route: str, state: Json, delta: Json) -> Any:
        match route.split("/"):
            case ["actions"]:
                return self._actions()
            case ["observation", "delta"]:
                return delta
            case ["player", "summary"]:
                return _player_summary(state["player"])
            case ["combat", "summary"]:
                return _combat_summary(state["combat"])
            case ["knowledge", name]:
                known = _knowledge(state)
                return known if name == "current" else known[_KNOWLEDGE[name]]
        part = state
        for key in _PARTS[route]:
            part = part[key]
        return part

    def execute(self, kind: str, parameters: Json, correlation_id: str | None) -> tuple[int, Json]:
        run, code, message = self._run, "ok", f"{kind} is queued."
        with run.frames.next():
            self._observe()
            try:
                if kind not in ACTIONS:
                    raise Refusal("invalid_input", f"{kind} is an unknown action.")
                if run.screen.kind == "menu" and kind != "continue_game":
                    raise Refusal("execution_error", "The game is at the menu.")
                if not (method := getattr(run.screen, f"do_{kind}", None)):
                    raise Refusal("state_changed", f"The screen for {kind} is not open.")
                run.frames.later(_EFFECT_SECONDS, method(parameters))
            except Refusal as refusal:
                code, message = refusal.code, str(refusal)
        if code == "ok":
            time.sleep(_ANSWER_SECONDS)
        with run.frames.next():
            state, delta = self._observe()
            actions = self._actions()
        retryable = code in _RETRYABLE
        advice = "look at the screen, then try again" if retryable else "pick a legal action"
        queries = [f"{API}observation/delta"] if code == "ok" else [f"{API}actions"]
        recovery = {"reasonCode": code, "retryable": retryable, "nextQueries": queries}
        reply = {
            "status": "ok" if code == "ok" else "error",
            "correlationId": correlation_id or uuid.uuid4().hex,
            "actionType": kind,
            "message": message,
            "context": state["context"],
            "delta": delta,
            "recovery": recovery | {"nextStep": "read_delta" if code == "ok" else advice},
            "suggestedNext": queries,
        }
        return (200, reply) if code == "ok" else (409, reply | {"actions": actions})

    def _actions(self) -> Json:
        screen = self._run.screen
        actions = screen.actions() if screen.is_stable() else []
        return {"stateType": screen.kind, "goal": "Pick one.", "actions": actions}

    def _observe(self) -> tuple[Json, Json]:
        """Every look at the game moves the delta's baseline."""
        state, before = self._state(), self._baseline
        changed = [
            "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)
            for name in state.keys() & before.keys() - {"timestamp", "compactObservation"}
            if state[name] != before[name]
        ]
        self._baseline, self._version = state, self._version + 1
        return state, {
            "version": self._version,
            "stateType": state["context"]["stateType"],
            "changed": True,
            "changedSections": sorted(changed) if before else ["context"],
            "facts": [f"The section {name} has changed." for name in sorted(changed)],
            "suggestedQueries": [],
        }

    def _state(self) -> Json:
        run, screen = self._run, self._run.screen
        is_stable = screen.is_stable()
        context = {"stateType": screen.kind, "isStable": is_stable}
        context |= {"isTransitioning": not is_stable, "recommendedQueries": [f"{API}actions"]}
        compact = {"stateType": screen.kind, "goal": "Play.", "facts": [], "suggestedQueries": []}
        state: Json = {"timestamp": datetime.now(UTC).isoformat(), "context": context}
        state["compactObservation"] = compact
        if screen.kind != "menu":
            room = context["roomType"] = _ROOM_TYPES.get(run.room, "Monster")
            state["run"] = {"act": 1, "floor": run.floor, "ascension": 0, "roomType": room}
            state["run"]["currentMapCoord"] = {"col": 0, "row": run.floor - 1, "type": room}
            state["player"] = run.player()
        return state | ({screen.section: screen.view()} if screen.section else {})


def _player_summary(player: Json) -> Json:
    return {
        key: part for key, part in player.items() if key not in ("relics", "potions", "deck")
    } | {
        "uniqueCards": len(player["deck"]["cards"]),
        "upgradedCards": 0,
        "relicIds": [relic["id"] for relic in player["relics"]],
        "potionIds": [potion["id"] for potion in player["potions"]],
    }


def _combat_summary(combat: Json) -> Json:
    actions = [action["actionType"] for action in combat["availableActions"]]
    return {key: combat[key] for key in ("roomType", "round", "side", "piles")} | {
        "handCount": len(combat["hand"]),
        "enemyCount": len(combat["enemies"]),
        "incomingDamage": sum(enemy["incomingDamage"] for enemy in combat["enemies"]),
        "playableCards": sum(card["canPlay"] for card in combat["hand"]),
        "potionActions": actions.count("use_potion"),
        "actionCount": len(actions),
    }


def _knowledge(state: Json) -> Json:
    player = state.get("player", {})
    lists = {
        "cards": player.get("deck", {}).get("cards", []),
        "relics": player.get("relics", []),
        "potions": player.get("potions", []),
        "statuses": player.get("status", []),
    }
    fixed = ("id", "title", "description", "type", "rarity", "cost", "targetType", "category")
    return {
        name: [{key: row[key] for key in fixed if key in row} for row in rows]
        for name, rows in lists.items()
    }
