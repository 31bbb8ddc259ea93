"""What an action changed, from the state before it to the state once it has had its effect.

The bridge's own delta ends 75 ms after the action, often before anything has happened.
"""

from typing import Any

from tmlrun.games.sts2.screen import Screen

_PARTS = {
    "player": {key: key for key in ("deck", "relics", "potions", "status")},
    "combat": {key: key for key in ("piles", "hand", "enemies", "selection")}
    | {"actions": "available_actions"},
}
_PLAYER_NUMBERS = ("current_hp", "max_hp", "block", "energy", "stars", "gold", "deck_count")


def delta(before: Screen, after: Screen, early: dict[str, Any]) -> dict[str, Any]:
    old, new = _sections(before), _sections(after)
    sections = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    was, now = _headlines(before), _headlines(after)
    changes = [
        f"{name} {was[name]} → {value}"
        for name, value in now.items()
        if was.get(name, value) != value
    ]
    return {
        "state_type": after.context["state_type"],
        "changed": before.state != after.state,
        "changed_sections": sorted(sections.union(early["changed_sections"])),
        "changes": changes,
        "facts": early["facts"],
    }


def _sections(screen: Screen) -> dict[str, Any]:
    """By the names that the bridge's delta uses."""
    sections = dict(screen.state)
    sections.pop("compact_observation", None)
    for name, parts in _PARTS.items():
        if name in sections:
            sections |= {f"{name}_{part}": sections[name].get(key) for part, key in parts.items()}
    if screen.combat:
        sections["combat"] = (screen.combat["round"], screen.combat["side"])
    return sections


def _headlines(screen: Screen) -> dict[str, Any]:
    player = screen.state.get("player", {})
    lines = {"screen": screen.kind} | {key: player[key] for key in _PLAYER_NUMBERS if key in player}
    if combat := screen.combat:
        lines |= {"round": combat["round"], "enemies": combat["enemy_count"]}
        # Ids are counted among the living, so after a death an id may mean another enemy.
        for enemy in combat["enemies"]:
            among = f" (of {count})" if (count := combat["enemy_count"]) > 1 else ""
            lines[f"{enemy['entity_id']}{among} hp"] = enemy["current_hp"]
    return lines
