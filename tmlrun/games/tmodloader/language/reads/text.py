"""These reads ask for texts in any language, and for tooltips."""

from typing import Any, ClassVar

from tmlrun.games.tmodloader.language.base import GameSession, VerbRead, parsed_field, verb_field
from tmlrun.games.tmodloader.values.content import LANGUAGES, Content
from tmlrun.problems import RecipeError, join_with_or
from tmlrun.recipe.fields import TEXT, FieldType, wrong_value_error
from tmlrun.recipe.nodes import Node
from tmlrun.recipe.shapes import Record, Shape, flags, texts
from tmlrun.values import Lines


def _parse_language(node: Node) -> str:
    if (name := TEXT.parse(node)) not in LANGUAGES:
        raise wrong_value_error(node, "a language", f"use {join_with_or(LANGUAGES)}")
    return str(name)


def _language_field() -> Any:
    parser = FieldType(_parse_language, "a language, such as `de-DE` or `zh-Hans`", TEXT.schema)
    return parsed_field(parser, "By default the game's own.")


class Text(VerbRead):
    """What a key shows in a language. The game's own language stays as it is.

    As in the game, a language that lacks the key shows English. An unknown key is an error.
    """

    short = ("name", "language")
    example = "text('ItemName.Torch', 'de-DE') == 'Fackel'"
    gives = "text"

    name: str = parsed_field(TEXT, "The whole key, such as `Mods.MyMod.Buffs.Haste.Description`.")
    language: str | None = _language_field()

    def request_fields(self, session: GameSession, deadline: float) -> Record:
        return {"key": self.name, "language": self.language}

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        return self.query(session, side, deadline)["value"]


class Texts(VerbRead):
    """A mod's keys, with what each shows in a language.

    A key is `missing` if it has words to translate and that language's files lack it; in English,
    that is a name which the game made up. `is_key` is true if a player would see the key itself.
    """

    short = ("language",)
    example = "texts('de-DE', mod='MyMod') | where(missing=true) == []"
    result: ClassVar[Shape] = [texts("key value") | flags("missing is_key")]

    language: str | None = _language_field()
    mod: str | None = parsed_field(TEXT, "Whose; by default the mod under test.")

    def request_fields(self, session: GameSession, deadline: float) -> Record:
        mods = [self.mod] if self.mod else sorted(session.monitor.judge.tested)
        if len(mods) != 1:
            raise RecipeError("`texts` can't tell which mod is meant", "write texts(mod='Name')")
        return {"mod": mods[0], "language": self.language}


class Tooltip(VerbRead):
    """The lines of an item's tooltip, after every mod has changed them.

    It is the item that the player wears or carries, with its prefix and any set bonus, or else a
    new one. `'x' in tooltip(…)` searches inside the lines, in which chat tags stay as written.
    """

    example = "\"'Provides light' in tooltip('Torch')\""
    gives = "lines"

    item: Content = verb_field("Which.")

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        reply = self.query(session, side, deadline)
        if why := reply.get("needs_client"):
            raise RecipeError(f"this tooltip needs a client: {why}", "launch singleplayer")
        for name in reply["drawn_by"]:
            session.recorder.caveat(f"{name} may hide a tooltip's lines as it is drawn")
        return Lines(reply["lines"])
