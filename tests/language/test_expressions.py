"""What expressions give and refuse while a scenario runs, against the simulator."""

import json
from fractions import Fraction
from math import comb

import pytest

from tests.project import Project

VARS = {
    "n": 7,
    "word": "Slime",
    "nothing": None,
    "off": False,
    "rows": [{"name": "a", "life": 5}, {"name": "b", "life": 2}, {"name": "a", "life": 9}],
    "code": "{{ '{{ 1 + 1 }}' }}",
}
GIVES = {
    "n // 2 + n % 2 * 10 - 2 ** 3": 5,
    "n / 2": 3.5,
    "abs(-n) + (-n) | abs": 14,
    "word ~ n ~ off": "Slime7false",
    "1 < n <= 7": True,
    "'lim' in word and 'LIM' not in word": True,
    "'a' if n > 9 else 'b'": "b",
    "rows | where(name='a') | map(attribute='life') | list": [5, 9],
    "(rows | where(name='b') | one).life": 2,
    "rows | where(life < n, name='a') | map(attribute='life')": [5],
    "rows | where(life >= 5, life != 9) | length": 1,
    "rows | where(not life > 2 or name not in ['b'] and 8 < row.life) | length": 2,
    "rows | where(life * 2 > row.life + 4 and life is odd) | length": 2,
    "rows | where(life == rows | where(life < 9) | map(attribute='life') | max) | length": 1,
    "[{'n': 1}, {'n': 8}] | where(n > n) | length": 1,
    "[{'r': rows}, {'r': []}] | where(r | where(life > n) | length > 0) | length": 1,
    "zombies | where(synced | int > 0 or name in chat or count(npc=row.name) > 1) | length": 0,
    "[1, 8, 9] | where(row > n)": [8, 9],
    "zombies | where(ai[3] > 0 or life / row.life_max < 1 or odd is defined) | length": 0,
    "find(npc='all') | where(tile.y > 0 and name == 'Bunny') | length": 3,
    "rows | sum(attribute='life')": 16,
    "[(rows | min(attribute='life')).name, [3, 8] | max]": ["b", 8],
    "rows | sort(true, attribute='life') | join('-', attribute='life')": "9-5-2",
    "rows | unique(attribute='name') | length": 2,
    "[rows[-1].life, (rows | first).life, (rows[:2] | last).life]": [9, 5, 2],
    "[' 12 ' | int, '-2.9' | int, '1.5' | float, 2.567 | round(2)]": [12, -2, 1.5, 2.57],
    "'9007199254740993' | int": 9007199254740993,
    "[word | lower, word | upper, ' a ' | trim, n | string]": ["slime", "SLIME", "a", "7"],
    "range(2, 5) + range(1)": [2, 3, 4, 0],
    "{'a': {'b': '}}'}}": {"a": {"b": "}}"}},
    r"'it\'s \d'": r"it's \d",
    "[nothing is none, n is odd, n is divisibleby 2, off is number]": [True, True, False, False],
    "[absent is defined, absent.x is defined, rows[3] is defined]": [False] * 3,
    "[diag.absent is undefined, diag.npcs.active is defined, nothing is defined]": [True] * 3,
    "code": "{{ 1 + 1 }}",
    "diag.items.active": 0,
    "[server.diag.side, client.diag.side == side('Tester').diag.side]": ["server", True],
    "count(npc='Bunny') == find(npc='Bunny') | length == 3": True,
    "'llo wor' in chat and 'llo wor' in chat[-1:] and 'llo wor' in chat | unique": True,
    "'Zombie' not in find(npc='Zombie') | map(attribute='name')": True,
    "tiles(['~0', '~-30', 2, 2]).Stone": 0,
}
REFUSES = {
    "diag.world_width": "not true or false",
    "not diag.items.active": "not true or false",
    "diag.day and diag.world": "not true or false",
    "diag.world_width != '0'": "can't be compared",
    "diag.items.active == false": "can't be compared",
    "nothing != diag.items.active": "can't be compared",
    "diag.world_width not in ['1']": "can't be compared",
    "[diag.world_width] != ['1']": "can't be compared",
    "players | where(life='100') | length == 0": "can't be compared",
    "diag.world > 'A'": "compares numbers",
    "diag.dya != true": 'has no field "dya"',
    "diag.keys != 1": 'has no field "keys"',
    "side(diag.player ~ 'x').diag.day": "Testerx",
    "zombies | where(nmae='x') | length == 0": 'has no field "nmae"',
    "zombies | where(life < 0 and lief > 0) | length == 0": 'has no field "lief"',
    "zombies | where(tile.z > 0) | length == 0": 'has no field "z"',
    "zombies | where(life < 0 and name != 'Zombi') | length == 0": "is not an NPC",
    "zombies | where(life > '5') | length == 0": "can't be compared",
    "zombies | where(name > 'A') | length == 0": "compares numbers",
    "zombies | where(life) | length == 0": "not true or false",
    "players | where(life > nothing) | length == 0": "can't be compared",
    "diag.npcs.rows | where(life > 0) | length > 0": "may be incomplete",
    "zombies | where(name='Zombi') | length == 0": "is not an NPC",
    "'Zombi' not in zombies | map(attribute='name')": "is not an NPC",
    "'Zombie' not in find(npc='Zombie')": "can't be compared",
    "tiles(['~0', '~-30', 2, 2]).Stoen == 0": "is not a tile",
    "(zombies | where(nmae='x'))[0] is undefined": 'has no field "nmae"',
    "players[diag.dya] is undefined": 'has no field "dya"',
    "(find(npc='Bunny') | one).life > 0": "exactly one",
    "diag.npcs.rows | length > 0": "may be incomplete",
    "diag.npcs.rows[1:] | length > 0": "may be incomplete",
    "diag.npcs.rows != []": "may be incomplete",
    "diag.npcs.rows + [] != []": "may be incomplete",
    "'Nobody' not in diag.npcs.rows | string": "may be incomplete",
    "'Nobody' not in [diag.npcs.rows] | string": "may be incomplete",
    "'Nobody' not in diag | string": "may be incomplete",
    "diag.world[:0] in chat": "empty text",
    "diag.world | int == 0": "is not a number",
    "1 / diag.items.active > 0": "divides by zero",
    "diag.world * 2 != ''": "needs a number",
    "[9e299, 9e299, diag.world_width] | sum > 0": "over the limit",
    "rate_is(0, diag.items.active + 34, 0.25)": "too few",
}


def _fits(hits, trials, p):
    chances = [comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(trials + 1)]
    return min(sum(chances[: hits + 1]), sum(chances[hits:])) >= Fraction(1, 20_000)


RATES = [(35, Fraction(1, 4)), (100, Fraction(1, 2)), (150, Fraction(1, 15)), (60, Fraction(9, 10))]


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """One run for all: each step of `finally` runs whatever became of the one before it."""
    project = Project(tmp_path_factory.mktemp("run"), tmp_path_factory.mktemp("cache"))
    asked = [{"note": f"{{{{ [{each}] }}}}.", "name": each} for each in GIVES]
    asked += [{"assert": each, "name": each} for each in REFUSES]
    asked += [
        {"assert": {"diag": {"day": False, "npcs": {"active": 99}}}, "name": "fields"},
        {"assert": ["count(npc='Bunny') > n", "diag.day", "not diag.day"], "name": "list"},
        {"note": "x", "if": "diag.dya", "name": "if"},
    ]
    scene = ["launch", "time:noon", "spawn:Bunny,3", "spawn:Squirrel,30", "say:hello world"]
    # In `finally`, `check` knows nothing about a var that a step has set, so the run must object.
    scene.append({"set": {"zombies": "{{ find(npc='Zombie') }}"}})
    recipe = {"vars": VARS, "steps": scene, "finally": asked}
    try:
        result = project.run(json.dumps(recipe))
    finally:
        project.close()
    assert result.code == 1, result
    return {step["label"]: step for step in result.report["steps"]}


@pytest.mark.slow
def test_values(steps):
    summaries = {source: steps[source]["summary"] for source in GIVES}
    assert summaries == {source: f"{json.dumps([value])}." for source, value in GIVES.items()}


def test_a_guess_is_an_error_and_never_true_or_false(steps):
    for source, words in (REFUSES | {"if": 'has no field "dya"'}).items():
        assert steps[source]["status"] == "error", source
        assert words in steps[source]["problems"][0]["message"], source


def test_every_false_part_is_reported_with_its_values(steps):
    assert [each["details"] for each in steps["list"]["problems"]] == [
        ["count(npc='Bunny') = 3", "n = 7"],
        ["diag.day = true"],
    ]
    assert [each["message"] for each in steps["fields"]["problems"]] == [
        "diag.day is not false",
        "diag.npcs.active is not 99",
    ]


@pytest.mark.slow
def test_one_look_asks_for_each_read_once(project):
    def requests(condition):
        result = project.run(f"- launch: server\n- assert: {condition}")
        assert result.code == 0, result
        return len(result.trace)

    once = requests("count(npc='Bunny') == 0")
    assert requests("count(npc='Bunny') + server.count(npc=46) == count(npc='Bunny')") == once


@pytest.mark.parametrize(("trials", "p"), RATES)
def test_rate_is_agrees_with_exact_fractions(desk, trials, p):
    calls = ", ".join(f"rate_is({hits}, {trials}, {p})" for hits in range(trials + 1))
    [scenario] = desk.checked(f'name: "{{{{ [{calls}] | string }}}}"\nsteps: [stop]')["scenarios"]
    answers = json.loads(scenario["name"])
    assert answers == [_fits(hits, trials, p) for hits in range(trials + 1)]
    assert not answers[0]
    assert any(answers)
