"""The JSON Schema of recipes, for editors. `tmlrun check` knows more than it does."""

import inspect
import re
from collections.abc import Sequence

from tmlrun.recipe.conditions import CONDITION
from tmlrun.recipe.fields import Schema
from tmlrun.recipe.header import Header
from tmlrun.recipe.reference import AS_DESCRIPTION, IF_DESCRIPTION
from tmlrun.recipe.step import Language, Options, Step


def recipe_schema(languages: Sequence[Language]) -> Schema:
    """The first language is that of a recipe without `game`."""
    default, *others = languages
    recipe = Header.json_schema()
    recipe["properties"]["game"] |= {"enum": [language.game for language in languages]}
    for key in ("steps", "finally"):
        recipe["properties"][key] = {"description": recipe["properties"][key]["description"]}
    choice = _using(default)
    for language in others:
        is_game = {"properties": {"game": {"const": language.game}}, "required": ["game"]}
        choice = {"if": is_game, "then": _using(language), "else": choice}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "tmlrun recipe",
        "if": {"type": "array"},
        "then": _steps_of(default),
        "else": recipe | {"allOf": [choice]},
        "definitions": {language.game: _steps(language) for language in languages},
    }


def _steps_of(language: Language) -> Schema:
    return {"$ref": f"#/definitions/{language.game}"}


def _using(language: Language) -> Schema:
    return {"properties": {"steps": _steps_of(language), "finally": _steps_of(language)}}


def _steps(language: Language) -> Schema:
    """A step is one object, not a choice among many, or editors offer each key many times."""
    kinds = language.steps.values()
    keys = Options.json_schema()["properties"] | {
        "if": CONDITION.json_schema() | {"description": IF_DESCRIPTION},
        "as": {"type": "string", "description": AS_DESCRIPTION},
        "steps": {"allOf": [_steps_of(language)], "description": "The steps inside this one."},
    }
    for kind in kinds:
        fields = kind.json_schema()["properties"]
        keys |= {key: fields[key] for key in kind.beside if key in fields}
        keys[kind.key] = _value(kind, keys["steps"]) | _hover(kind)
    bare = [kind for kind in kinds if not kind.json_schema()["required"]]
    words = {
        "enum": [kind.key for kind in bare],
        "markdownEnumDescriptions": [_hover(kind)["markdownDescription"] for kind in bare],
    }
    payload = {"pattern": f"^({'|'.join(map(re.escape, language.steps))}) *[:@]"}
    step = {
        "type": ["string", "object"],
        "properties": keys,
        "additionalProperties": False,
        "minProperties": 1,
        "if": {"type": "string"},
        "then": {"anyOf": [words, payload]},
        "else": {"oneOf": [{"required": _required(kind)} for kind in kinds]},
    }
    return {"type": "array", "minItems": 1, "items": step}


def _required(kind: type[Step]) -> list[str]:
    needed = [*kind.json_schema()["required"], *(["steps"] if kind.local_names else [])]
    return [kind.key, *(key for key in kind.beside if key in needed)]


def _value(kind: type[Step], steps: Schema) -> Schema:
    inside = kind.json_schema()
    for key in kind.beside:
        inside["properties"].pop(key, None)
    if kind.takes_steps_inside():
        inside["properties"]["steps"] = steps
    inside["required"] = [key for key in inside["required"] if key not in kind.beside]
    first = kind.parsers()[kind.short[0]].json_schema() if kind.short else None
    if first and kind.only_short:
        return first
    spellings = [inside]
    if not inside["required"]:
        spellings.append({"type": "null"})
    if first:
        spellings.append(first)
    if len(kind.short) > 1:
        spellings += [{"type": "array"}, {"type": "string", "pattern": ","}]
    return {"anyOf": [*spellings, {"type": "string", "pattern": r"\{\{"}]}


def _hover(kind: type[Step]) -> Schema:
    about = inspect.getdoc(kind) or ""
    return {
        "description": about,
        "markdownDescription": f"{about}\n\n```yaml\n{kind.example}\n```",
    }
