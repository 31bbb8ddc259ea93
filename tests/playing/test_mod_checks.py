"""The steps of docs/mod-checks.md, on the stand-in or a real server."""

import pytest

from tests.project import REPOSITORY

SOURCE = (REPOSITORY / "tests/standin/mods/Lossy/Faulty.cs").read_text("utf-8").splitlines()
LAUNCH = "mods: [Lossy]\nsteps:\n- launch: {mode: bot, world: blank, speed: max}\n"
HEALTHY = """
- give: Lossy/Album
- spawn: Lossy/Herald
- round_trip
- wait: 3 ticks
- {round_trip: , as: all}
- assert: all.pairs == 6
- set_state: {Lossy/Newcomer: {Visits: 2}}
- round_trip: Lossy/Newcomer
- round_trip: Lossy/Diary
- assert: state('Lossy/Diary').Days | length >= 3
- round_trip: Lossy/Siege
- assert: not state('Lossy/Siege').isOn
- round_trip: Lossy/Options
- check_content: Lossy/Album
- check_content: Lossy/Herald
- {round_trip: Lossy/Locket, refused: this side has none of it now}
- {round_trip: Lossy/Janitor, refused: it has no such hooks}
- {round_trip: Lossy/Lockit, refused: the nearest are Lossy/Locket}
- {check_content: Lossy/Hut, refused: the nearest are Lossy/Hat}
- {place: {tile: Lossy/Moss, at: [~5, ~-6]}, refused: nothing to stand on}
- place: {tile: Lossy/Moss, at: [~5, ~-6], support: true}
- force: {event: tile_update, at: [~5, ~-6], times: 7}
- assert: tile(['~5', '~-5']).name == 'Grass' and state('Lossy/Moss').Updates == 7
- {force: bite, refused: no bobber}
- {travel: [~5, ~-6], refused: there is no pylon}
- despawn: all
- force: natural_spawn
- assert: events('npc_spawned') | length >= 2 and not world.natural_spawns
- {craft: Lossy/Charm, refused: it needs 2 Gel}
- {craft: {item: Lossy/Charm, recipe: 2}, refused: from 0 to 1}
- craft: {item: Lossy/Charm, recipe: 1, free: true, count: 2}
- assert: carried('Lossy/Charm') == 2 and carried('Wood') == 0
- {item_action: {item: Lossy/Charm, action: reforge}, as: forged}
- {item_action: {item: Lossy/Charm, action: split}, refused: is no stack}
- give: {item: Lossy/Album, count: 3}
- {item_action: {item: Lossy/Album, action: reforge}, refused: can't have a prefix}
- item_action: {item: Lossy/Album, action: split}
- {item_action: {item: Lossy/Album, action: vanity}, refused: fits no vanity slot}
- item_action: {item: Lossy/Charm, action: vanity}
- assert:
    - carried('Lossy/Charm') == 1 and content('global')[0].npc[0] == 'BlueSlime'
    - forged.prefix != '' and state('Lossy/Charm').Reforges == 1
    - state('Lossy/Album').Splits == 1 and carried('Lossy/Album') == 4
    - (content('item') | where(name='Lossy/Hat') | one).set == ['Lossy/Coat']
    - (content('item') | where(name='Lossy/Coat') | one).set == ['Lossy/Hat']
- despawn: all
- {force: enemy_hit, refused: there is no enemy}
- {force: projectile_end, refused: has no projectile}
- spawn: {npc: Lossy/Herald, at: [~9, ~0], still: true}
- force: enemy_hit
- shoot: {projectile: Bullet, at: [~0, ~-20], velocity: [0, -1]}
- force: projectile_end
- wait: 2 ticks
- assert: player.life == 99 and count(projectile='Bullet') == 0
"""
# What sets the scene, the step that must fail, and for each fault its method and some of its text.
FAULTS = [
    (
        [
            "give: Lossy/Locket",
            "set: {held: \"{{ player.inventory | where(name='Lossy/Locket') | one }}\"}",
            "{set_state: {Lossy/Locket: {Charge: 3}}, of: '{{ held }}'}",
        ],
        "round_trip",
        [("Locket.LoadData", 'restore "charge": SaveData wrote 3, and then 0')],
    ),
    (["give: Lossy/Locket"], "round_trip", [("Locket.LoadData", "doesn't restore Charge")]),
    ([], "round_trip: Lossy/Trophies", [("Trophies.LoadData", "doesn't restore Won")]),
    ([], "round_trip: Lossy/Victories", [("Victories.LoadWorldData", "Exception: no victory")]),
    ([], "round_trip: Lossy/Tolls", [("Tolls.LoadWorldData", "IOException")]),
    ([], "round_trip: Lossy/Banners", [("Banners.NetReceive", "doesn't restore West")]),
    (["give: Lossy/Dice"], "round_trip", [("Dice.NetReceive", "doesn't restore left")]),
    (["give: Lossy/Blank"], "round_trip", [("Blank.LoadData", "Exception")]),
    (["give: Lossy/Parcel"], "round_trip", [("Parcel.NetReceive", "reads 2 of the 4 bytes")]),
    (
        ["spawn: Lossy/Swapper", "wait: 2 ticks"],
        "round_trip: Lossy/Swapper",
        [("Swapper.ReceiveExtraAI", "compare their order")],
    ),
    (["spawn: Lossy/Orphan"], "round_trip", [("Orphan.ReceiveExtraAI", "NullReferenceException")]),
    (["shoot: Lossy/Greedy"], "round_trip", [("Greedy.ReceiveExtraAI", "EndOfStreamException")]),
    (["spawn: Bunny"], "round_trip", [("Marks.ReceiveExtraAI", "reads 0 of the 1 bits")]),
    (
        ["set_state: {Lossy/Amnesiac: {Level: 2}}"],
        "round_trip",
        [("Amnesiac.LoadData", "wrote 2, and then 0")],
    ),
    (
        ["set_state: {Lossy/Tally: {Kills: 4}}"],
        "round_trip: Lossy/Tally",
        [("Tally.LoadWorldData", "wrote 4, and then 0")],
    ),
    (
        ["set_state: {Lossy/Records: {Best: 9}}"],
        "round_trip: Lossy/Records",
        [("Records..ctor", "Records.Best is 9, and its default after")],
    ),
    (
        [],
        "check_content: Lossy",
        [
            ("Ghost.get_Texture", "no texture Lossy/Ghost.png"),
            ("Ghost.get_BossHeadTexture", "no texture Lossy/Ghost_Head_Boss.png"),
            ("Ghost.ModifyNPCLoot", "drops Gel with a chance of Infinity"),
            ("Hat.get_Texture", "no texture Lossy/Plain_Head.png"),
            ("Hat.SetDefaults", "has createWall = 9999"),
            ("Spoils.ModifyGlobalLoot", "the item 99999, which doesn't exist"),
            ("Spoils.ModifyNPCLoot", "at least 5 and at most 2 of Wood"),
        ],
    ),
]


@pytest.fixture
def mods():
    return ["Lossy"]


@pytest.mark.slow
def test_faults_are_found_at_their_lines_and_look_alikes_pass(project, play_on_any_game):
    # `finally` goes on after a failure, so that one launch shows them all.
    steps = [each for scene, step, _ in FAULTS for each in ("reset", *scene, step)]
    recipe = f"{LAUNCH}{HEALTHY}finally:\n" + "".join(f"- {step}\n" for step in steps)
    result = play_on_any_game(project.write("recipe.yaml", recipe), "--bot", "--trust")
    assert result.code == 1, result
    failed = [step for step in result.report["steps"] if step["status"] != "passed"]
    assert [len(step["problems"]) for step in failed] == [len(each[2]) for each in FAULTS], result
    for step, (_, _, faults) in zip(failed, FAULTS, strict=True):
        for problem, (method, text) in zip(step["problems"], faults, strict=True):
            place, _, named = problem["details"][0].partition(", in Lossy.")
            assert (named, text in problem["message"]) == (method, True), problem
            assert ("has a fault" in problem["message"]) == ("Exception" not in text)
            owner, _, member = method.partition(".")
            above = SOURCE[: int(place.removeprefix("Faulty.cs:"))]
            assert f"class {owner} " in [line for line in above if " class " in line][-1]
            assert member in above[-1] or member.startswith(("get_", "."))
