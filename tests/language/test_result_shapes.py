"""`check` finds a field or a name that no result can have, and accepts whatever can be valid."""

import json

import pytest

FIND = "find(npc='Zombie')"


def messages(desk, *steps, **header):
    steps = [step if isinstance(step, dict) else {"assert": step} for step in steps]
    return desk.messages(json.dumps({**header, "steps": [{"launch": "multiplayer"}, *steps]}))


@pytest.mark.parametrize(
    ("word", "steps"),
    [
        ("luck", ["player.luck > 0"]),
        ("update_ms", ["world.update_ms < 5"]),
        ("mele", ["server.player('Tester').class_damage.mele > 1"]),
        ("z", ["world.spawn.z > 0"]),
        ("lief", [f"({FIND} | sort(attribute='life') | first).lief > 0"]),
        ("stack", [f"{FIND}[0]['stack'] > 0"]),
        ("lief", [f"{FIND} | where(lief=1) | length == 0"]),
        ("q", [f"{FIND} | sum(attribute='tile.q') == 0"]),
        ("use_time", ["info(npc='Zombie').use_time > 0"]),
        ("dmg", ["(events('npc_hit') | last).dmg > 0"]),
        ("hard_mode", [{"assert": {"world": {"hard_mode": False}}}]),
        ("ticks", [{"note": "at {{ world.ticks }}"}]),
        ("ticks", [{"wait": "1s", "if": "world.ticks > 0"}]),
        ("drop", [{"kill": "Zombie", "as": "k"}, "k.drop | length == 0"]),
        ("lief", [{"find": "npc", "as": "rows"}, "rows[0].lief > 0"]),
        ("ticks", [{"set": {"w": "{{ world }}"}}, "w.ticks > 0"]),
        ("lief", [{"for_each": "{{ " + FIND + " }}", "steps": [{"assert": "item.lief > 0"}]}]),
        ("lief", [{"include": "_row.yaml", "with": {"row": "{{ " + FIND + " | one }}"}}]),
        ("Zombi", ["find(npc='all') | where(name='Zombi') | length == 0"]),
        ("Zombi", ["'Zombi' not in find(npc='all') | map(attribute='name')"]),
        ("KingSlim", ["'KingSlim' not in world.downed"]),
        ("lav", ["tile([1, 1]).liquid not in ['water', 'lav']"]),
        ("sever", ["events('npc_spawned', side='sever') | length == 0"]),
        ("sever", ["side('sever').world.day"]),
        ("clinet", [{"time": "noon", "side": "clinet"}]),
    ],
)
def test_what_no_result_has_is_refused(desk, word, steps):
    desk.write("_row.yaml", "vars: {row: }\nsteps:\n  - assert: row.lief > 0")
    [message] = messages(desk, *steps)
    assert f'"{word}"' in message


@pytest.mark.parametrize(
    "steps",
    [
        ["diag.my_line.rows[0].anything > 0"],
        ["(events('my_event') | last).anything > 0", "(events() | last).damage > 0"],
        ["saved('Mod/System').any.thing == 1", "tile([1, 1]).entity.data.any.thing == 1"],
        ["world.later is not defined or world.later > 0"],
        [{"assume": "player.later is defined"}, "player.later > 0"],
        [{"kill": "Zombie", "refused": "there is no", "as": "why"}, "why[0] == 't'"],
        [
            {"set": {"x": "{{ player }}"}},
            {"set": {"x": "{{ world }}"}, "if": "diag.day"},
            "x.life > 0 or x.tick > 0",
        ],
        [
            {"set": {"x": "{{ player }}"}},
            {"for_each": "{{ players }}", "steps": [{"set": {"x": "{{ world }}"}}]},
            "x.life > 0",
        ],
        [{"join": {"new": "Sever"}}, "side('Sever').world.day"],
        ["(loot(npc='Zombie') | first).bag == ''"],
    ],
)
def test_what_may_be_there_is_accepted(desk, steps):
    assert messages(desk, *steps) == []


@pytest.mark.parametrize(
    ("game", "word", "condition"),
    [
        ("sts2", "reward", "context.state_type != 'reward'"),
        ("sts2", "enemi", "state.combat.side != 'enemi'"),
        ("dalamud", "mounting", "not condition.mounting"),
    ],
)
def test_the_other_games_are_checked_too(desk, game, word, condition):
    [message] = desk.messages(
        json.dumps({"game": game, "steps": ["launch", {"assert": condition}]})
    )
    assert f'"{word}"' in message


@pytest.mark.parametrize("word", ["no", "No", "off", "'false'", "yes", "0", "none", "N/A"])
def test_a_word_that_reads_as_true_or_false_is_no_reason(desk, word):
    found = desk.messages(f"""
        skip: {word}
        allow_log_errors: {word}
        steps:
          - launch
          - {{assert: diag.day, xfail: {word}}}
          - {{assert: diag.day, xfail: {{reason: {word}, crash: true}}}}
          - {{time: noon, refused: {word}}}
        """)
    assert ["reads as true or false" in message for message in found] == [True] * 5
