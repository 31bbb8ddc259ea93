"""What mods can see of the stand-in is as in the game, or a build here would prove nothing."""

import json

import pytest

from tests.standin.game_api import NOT_IN_TABLE, ROWS, missing_from, standin_types


@pytest.fixture(scope="module")
def table():
    return ROWS.read_text(encoding="utf-8").splitlines()[1:]


@pytest.fixture(scope="module")
def types(tmp_path_factory):
    return standin_types(tmp_path_factory.mktemp("api"))


def test_every_public_member_is_as_in_the_game(table, types):
    assert missing_from(table, types) == [], "if the game has these, see tests/standin/game_api.py"
    assert set().union(*NOT_IN_TABLE.values()) < {f"{t['namespace']}.{t['name']}" for t in types}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("bool noItem=False", "bool noDrop=False"),
        ('"rainTime"', '"rainTimer"'),
        ("int fluff=0", "int fluff=1"),
        ('"static double", "rainTime"', '"static int", "rainTime"'),
        ("SyncNPC = 23", "SyncNPC = 24"),
        ("worldPathName [get]", "worldPathName [get, set]"),
        ('"Terraria.IO", "name": "WorldFile"', '"Terraria", "name": "WorldFile"'),
    ],
)
def test_a_mistake_would_be_found(table, types, right, wrong):
    slipped = json.loads(json.dumps(types).replace(right, wrong))
    assert len(missing_from(table, slipped)) == 1
