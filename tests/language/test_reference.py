"""The schema, the reference and the manual agree with what `tmlrun check` accepts."""

import json
import re

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from tests.language.desk import cases_in, tmlrun
from tests.project import REPOSITORY


def _blocks(text):
    return re.findall(r"^```yaml\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def _doc(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


REFERENCE = tmlrun("steps", "--markdown").stdout
SCHEMA = json.loads(tmlrun("schema").stdout)
RIGHT = cases_in("right.txt")
MISTAKES = cases_in("mistakes.txt")


def schema_accepts(recipe):
    return Draft7Validator(SCHEMA).is_valid(YAML(typ="safe", pure=True).load(recipe))


def accepted(desk, recipe):
    desk.write("_wave.yaml", 'vars: {enemy: }\nsteps:\n  - spawn: "{{ enemy }}"')
    assert desk.messages(recipe) == [], recipe
    assert schema_accepts(recipe), recipe


@pytest.mark.parametrize("title", RIGHT)
def test_every_spelling(desk, title):
    accepted(desk, RIGHT[title])


@pytest.mark.parametrize("page", ["recipes.md", "expressions.md"])
def test_the_manual(desk, page):
    recipes = _blocks(_doc(page))
    assert recipes
    for recipe in recipes:
        accepted(desk, recipe)


def test_the_schema_is_valid_and_accepts_the_shipped_recipes():
    Draft7Validator.check_schema(SCHEMA)
    files = [*REPOSITORY.glob("recipes/**/*.yaml"), *REPOSITORY.glob("cookbook/**/*.yaml")]
    assert files
    assert [file for file in files if not schema_accepts(file.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize(
    "title",
    [
        *("step: unknown", "step: a wrong word", "step: an unknown key", "step: a missing key"),
        *("step: a key beside", "step: true as a count", "step: no region"),
        *("step: a position", "step: an option inside", "step: holds without for"),
        *("step: a loop without steps", "yaml: two steps in one item", "empty: a check"),
        *("yaml: an option with a dash", "empty: steps", "empty: no steps", "empty: a loop"),
        *("header: an unknown key", "header: a game", "constant: true", "empty: a matrix list"),
    ],
)
def test_the_schema_rejects(title):
    assert not schema_accepts(MISTAKES[title])


def test_an_editor_gets_hover_text_and_completion():
    step = SCHEMA["definitions"]["tmodloader"]["items"]
    for keys in (step["properties"], SCHEMA["else"]["properties"]):
        assert [key for key, schema in keys.items() if not schema.get("description")] == []
    assert "time: noon" in step["properties"]["time"]["markdownDescription"]
    assert '"enum": ["dawn", "noon", "dusk", "midnight"]' in json.dumps(step["properties"]["time"])
    assert "launch" in step["then"]["anyOf"][0]["enum"]


def test_the_generated_files_are_fresh():
    stored = json.loads((REPOSITORY / "schemas/recipe.schema.json").read_bytes())
    assert stored == SCHEMA, "run: tmlrun schema > schemas/recipe.schema.json"
    assert _doc("reference.md") == REFERENCE, "run: tmlrun steps --markdown > docs/reference.md"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "wait_until   Check that a condition becomes true"),
        (["launch"], "world.size: small, medium, large or blank; default small"),
        (["holds"], "stands beside `holds`"),
        (["diag"], "diag (read)"),
        (["keys"], "allow_log_errors"),
        (["options"], "xfail"),
        (["filters"], "where(field > …, field=…)"),
        (["lanuch"], "did you mean launch?"),
    ],
)
def test_looking_up(arguments, words):
    assert words in tmlrun("steps", *arguments).text
