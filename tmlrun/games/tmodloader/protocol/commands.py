"""A command list is the file in which a responder publishes the verbs that it serves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tmlrun.games.tmodloader.protocol.verbs import ALWAYS_ON, BUILT_IN, VERBS, Verb
from tmlrun.polling import split_lines
from tmlrun.problems import RecipeError, suggest


class ListedVerb(NamedTuple):
    takes_argument: bool
    summary: str


@dataclass(frozen=True, slots=True)
class Commands:
    verbs: Mapping[str, ListedVerb]
    tagged: bool = False
    """It is true if the responder repeats a request's id in its reply."""
    has_json_form: bool = False

    def redefines(self, verb: Verb) -> bool:
        """Says whether the mod has a verb of its own under the name of one of tmlrun's."""
        if verb.name not in self.verbs or verb.base_fields is not None:
            return False
        # A mod's copy of tmlrun's responder leaves the name free if the verb's group is off.
        return not self.has_json_form or self.verbs[verb.name].summary != verb.description

    def require_verb(self, name: str) -> None:
        """Raises RecipeError, with the likely cause, unless the verb is listed."""
        if name in self.verbs:
            return
        verb = VERBS.get(name)
        if verb and verb.base_fields is None and not self.has_json_form:
            raise needs_our_responder(f'"{name}"')
        if verb and verb.group not in ALWAYS_ON:
            group = verb.group.lower()
            raise RecipeError(
                f'the mod doesn\'t serve "{name}": its {group} group is off',
                f"switch the {group} group on in the mod's source, and build the mod again; "
                "in the companion, a group is off only if it didn't compile against this game",
            )
        if verb and verb.group != BUILT_IN and self.has_json_form:
            raise RecipeError(
                f'"{name}" is not served: its group didn\'t compile against this game',
                "use a version of the game that tmlrun supports",
            )
        advice = suggest(name, self.verbs, list_up_to=64)
        raise RecipeError(f'the mod doesn\'t serve "{name}"', advice)

    def require_argument(self, name: str, argument: str | None) -> None:
        """Raises RecipeError unless the verb has an argument exactly if it takes one."""
        if self.verbs[name].takes_argument and not argument:
            raise RecipeError(f'"{name}" needs an argument', f"write {name}:ARGUMENT")
        if argument is not None and not self.verbs[name].takes_argument:
            raise RecipeError(f'"{name}" takes no argument', f"write only {name}")


def parse_commands(text: str) -> Commands | None:
    """Parses a command list, or returns None for one that is still being written."""
    lines = split_lines(text)
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    verbs = {
        row[0].strip().lower(): ListedVerb(row[1].strip() == "arg", " ".join(row[2:]))
        for row in rows
        if len(row) > 1
    }
    if not verbs or not text.endswith("\n"):
        return None
    return Commands(
        verbs,
        tagged=any(re.fullmatch(r"#\s*replies:\s*tagged\s*", line) for line in lines),
        has_json_form=any(re.fullmatch(r"#\s*tmlrun:\s*1\s*", line) for line in lines),
    )


def needs_our_responder(what: str, workaround: str = "") -> RecipeError:
    """Returns the error for something that tmodloader-mcp's responder can't do."""
    advice = "let tmlrun launch the game, or put tmlrun's responder in the mod"
    if workaround:
        advice = f"{workaround}, or {advice}"
    return RecipeError(f"{what} needs tmlrun's responder", advice)
