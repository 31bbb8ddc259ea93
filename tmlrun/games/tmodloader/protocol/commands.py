"""The command list: what a responder says that it serves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tmlrun.polling import split_lines
from tmlrun.problems import RecipeError, suggest

_GROUPS = {
    "mutations": (
        *("time", "weather", "spawn", "despawn"),
        *("settile", "cleartile", "give", "teleport"),
    ),
    "commands": ("command", "commandlist", "typed"),
    "chat": ("chat", "say"),
}
_OUR_GROUPS = {
    "inspection": (
        "world",
        "player",
        "tile",
        "saved",
        "chests",
        "crafting",
        "loot",
        "shop",
        "info",
    ),
    "staging": (
        "arena",
        "place",
        "break",
        "liquid",
        "strike",
        "kill",
        "set_world",
        "seed",
        "speed",
    ),
    "outfitting": ("equip", "clear_inventory", "buff", "set_player", "hurt", "die"),
    "acting": ("press", "use", "interact", "click", "held", "release", "open", "drop"),
    "resetting": ("reset", "reenter"),
    "configs": ("configs", "window"),
}
_NEW_VERBS = (
    *("loaded", "tick", "barrier", "events", "exceptions", "quit", "makeplayer"),
    *(verb for verbs in _OUR_GROUPS.values() for verb in verbs),
)


@dataclass(frozen=True, slots=True)
class Commands:
    verbs: Mapping[str, bool]
    """Whether each verb takes an argument."""
    tagged: bool = False
    ours: bool = False

    def require(self, verb: str) -> None:
        if verb in self.verbs:
            return
        if verb in _NEW_VERBS and not self.ours:
            raise needs_our_responder(f'"{verb}"')
        if self.ours and verb in ("shot", "capture", "makeplayer"):
            raise RecipeError(
                f'"{verb}" is not served: its group didn\'t compile against this game',
                "use a version of the game that tmlrun supports",
            )
        for group, verbs in (_GROUPS | _OUR_GROUPS).items():
            if verb in verbs:
                raise RecipeError(
                    f'the mod doesn\'t serve "{verb}": its {group} group is off',
                    f"switch the {group} group on in the mod's source, and build the mod again; "
                    "in the companion, a group is off only if it didn't compile against this game",
                )
        raise RecipeError(
            f'the mod doesn\'t serve "{verb}"', suggest(verb, self.verbs, list_up_to=64)
        )

    def require_argument(self, verb: str, argument: str | None) -> None:
        if self.verbs[verb] and not argument:
            raise RecipeError(f'"{verb}" needs an argument', f"write {verb}:ARGUMENT")
        if argument is not None and not self.verbs[verb]:
            raise RecipeError(f'"{verb}" takes no argument', f"write only {verb}")


def parse_commands(text: str) -> Commands | None:
    """None for a list that is still being written."""
    lines = split_lines(text)
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    verbs = {row[0].strip().lower(): row[1].strip() == "arg" for row in rows if len(row) > 1}
    if not verbs or not text.endswith("\n"):
        return None
    return Commands(
        verbs,
        tagged=any(re.fullmatch(r"#\s*replies:\s*tagged\s*", line) for line in lines),
        ours=any(re.fullmatch(r"#\s*tmlrun:\s*1\s*", line) for line in lines),
    )


def needs_our_responder(what: str, otherwise: str = "") -> RecipeError:
    advice = "let tmlrun launch the game, or put tmlrun's responder in the mod"
    return RecipeError(
        f"{what} needs tmlrun's responder", f"{otherwise}, or {advice}" if otherwise else advice
    )
