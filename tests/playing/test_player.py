"""The player's steps and reads, on a client and on the bot, and the bot on the real server too."""

from pathlib import Path

import pytest

on_bot_and_client = pytest.mark.parametrize("flags", [["--bot"], []], ids=["bot", "client"])

SWORD, DUD = "item: CopperShortsword", "item: Brawl/Dud"
COWARD = f"fight: {{npc: Brawl/Coward, {SWORD}}}"
# What sets the scene, the step that must not pass, and what the user is told.
FAILURES = [
    ([], "fight: Brawl/Post", "there is no Brawl/Post in the world"),
    ([], "{fight: Brawl/Post, until: count(npc='Brawl/Post') == 0}", "there is no Brawl/Post"),
    (["Post"], "{fight: Brawl/Post, until: not player.dead}", "is true before the fight"),
    (["Coward"], COWARD, "left the fight without being killed"),
    (
        ["Coward"],
        f"{{{COWARD}, until: count(npc='Brawl/Coward') == 0}}",
        "left the fight without being killed",
    ),
    (
        ["Coward"],
        f"{{{COWARD}, until: (find(npc='Brawl/Coward') | one).life < 1}}",
        "left the fight without being killed",
    ),
    (["Avenger"], f"{{fight: {{npc: Brawl/Avenger, {SWORD}}}, until: player.dead}}", "player died"),
    (["Fainter", "give: Brawl/Dud"], f"fight: {{npc: Brawl/Fainter, {DUD}}}", "hit nothing"),
    (
        ["Post", "give: Brawl/Dud", "set: {start: '{{ world.tick }}'}"],
        f"{{fight: {{npc: Brawl/Post, {DUD}}}, until: world.tick > start + 40, timeout: 2s}}",
        "the player had hit nothing when the step's timeout of 2s ran out",
    ),
    (
        ["Post"],
        f"{{fight: {{npc: Brawl/Post, {SWORD}}}, until: world.hardmode, timeout: 2s}}",
        "world.hardmode is false when the step's timeout of 2s ran out",
    ),
    (["Post", "give: Gel"], "fight: {npc: Brawl/Post, item: Gel}", "did not use Gel"),
    (
        ["Post", "give: Brawl/Squib"],
        "fight: {npc: Brawl/Post, item: Brawl/Squib}",
        "has not used the weapon",
    ),
    (
        ["give: Wood,3", "place: {tile: WorkBenches, at: [~2, ~-1]}"],
        "craft: {item: Market/Token, count: 2}",
        "crafted only 1 of 2",
    ),
    (
        ["give: CopperCoin,19", "spawn: Market/Trader"],
        "talk: {npc: Market/Trader, buy: Market/Token, count: 3}",
        "sold only 1 of 3",
    ),
    ([], "assert: \"'Market/Pudles' not in biomes\"", "did you mean Market/Puddles"),
    ([], "assert: events('player_died', player='Testr') | length == 0", "did you mean Tester"),
]


@pytest.fixture
def mods():
    return ["Glitchwood", "Market", "Brawl"]


@on_bot_and_client
@pytest.mark.slow
def test_every_step_and_read(play_on_any_game, flags):
    result = play_on_any_game(Path(__file__).with_name("scenes") / "player.yaml", *flags)
    assert (result.code, result.report["status"]) == (0, "passed"), result


@on_bot_and_client
@pytest.mark.slow
def test_what_was_not_done_fails_with_its_cause(project, play_on_any_game, flags):
    # `finally` goes on after a failure, so that one launch shows them all.
    steps = []
    for scene, step, _ in FAILURES:
        steps += ["reset", "arena", "teleport: spawn"]
        for part in scene:
            steps.append(part if ":" in part else f"spawn: {{npc: Brawl/{part}, at: [~-2, ~-1]}}")
        steps.append(step)
    recipe = (
        "mods: [Market, Brawl]\nsteps:\n- launch: {mode: singleplayer, player: {new: Tester}}\n"
    )
    recipe += "finally:\n" + "".join(f"- {step}\n" for step in steps)
    result = play_on_any_game(project.write("recipe.yaml", recipe), *flags)
    failed = [step for step in result.report["steps"] if step["status"] != "passed"]
    assert len(failed) == len(FAILURES), result
    for step, (_, _, cause) in zip(failed, FAILURES, strict=True):
        assert cause in " ".join(f"{each['message']} {each['advice']}" for each in step["problems"])


def test_slips_are_found_before_a_launch(project):
    slips = {
        "fight: EyeOfCthulhu": "EyeofCthulhu",
        "fight: {npc: Zombie, until: world.day}": "`until` stands beside `fight`",
        "{fight: Zombie, until: world.dya}": 'no field "dya"',
        "{fight: Zombie, until: 1 == 1}": "checks nothing",
        "{fight: Zombie, retry: 2}": "trying a check again would hide a failure",
        "talk: {npc: Merchant, count: 2}": "`count` means nothing without `buy`",
    }
    recipe = "- launch: bot\n" + "".join(f"- {step}\n" for step in slips)
    result = project.tmlrun("check", project.write("recipe.yaml", recipe))
    assert result.code == 2
    assert [text for text in slips.values() if text not in result.text] == [], result
