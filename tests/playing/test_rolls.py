"""What a mod rolls follows from the seed. These run on the stand-in, or on TMLRUN_TEST_GAME."""

import pytest

pytestmark = pytest.mark.slow

HEADER = """
mods: [Dice]
matrix: {given: SEEDS}
seed: "{{ given }}"
steps:
  - launch:
      {mode: bot, world: blank, speed: max, configs: {Dice/Options: {RollsAtStart: AT_START}}}
  - wait: 3 ticks
  - command: dice
"""
TRIALS = """
  - reset
  - command: dice
  - reset
  - command: dice
  - seed: 5
  - command: dice
  - reset
  - command: dice
  - restart
  - command: dice
  - reload_mods
  - command: dice
  - reenter
  - command: dice
"""


@pytest.fixture
def mods():
    return ["Dice"]


@pytest.fixture
def roll(project, play_on_any_game):
    def roll(seeds, *flags, at_start, more=""):
        """Returns the run, and for each scenario the rolls that each of its commands showed."""
        recipe = HEADER.replace("SEEDS", str(seeds)).replace("AT_START", str(at_start).lower())
        project.write("dice.yaml", recipe + more)
        result = play_on_any_game("dice.yaml", "--bot", *flags)
        assert result.code == 0, result
        assert [(each["seed"], each.get("caveats")) for each in result.reports] == [
            (seed, []) for seed in seeds
        ]
        return result, list(map(rolls_in, result.reports))

    return roll


def rolls_in(report):
    texts = [step["result"]["text"] for step in report["steps"] if step["kind"] == "command"]
    return [dict(word.split("=") for word in text.split()) for text in texts]


def same_in(one, other):
    return {name for name in one if one[name] == other[name]}


def test_a_seed_repeats_every_roll_and_no_trial_repeats_another(roll):
    _, (one, again, other) = roll([1, 1, 2], at_start=True, more=TRIALS)
    assert one == again
    assert one[0]["load"] != one[0]["enter"]
    assert same_in(one[0], other[0]) == {"first"}
    for name in ("update", "act", "tiles", "own"):
        assert len({rolls[name] for rolls in one}) == len(one), name
    # The step overrides the scenario's seed, until the reset.
    assert same_in(one[3], other[3]) >= {"act", "tiles", "own"}
    assert same_in(one[4], other[4]) == {"first"}
    assert same_in(one[0], one[5]) == same_in(one[5], one[6]) == set()
    assert same_in(one[6], one[7]) == {"first"}


def test_a_reused_game_rolls_as_a_fresh_one(roll):
    result, (one, other, again) = roll([1, 2, 1], "--reuse", at_start=False)
    assert [bool(each["reused_after"]) for each in result.reports] == [False, True, True]
    assert one == again != other


def test_a_game_whose_start_rolled_is_reused_only_for_the_same_seed(roll):
    result, (one, again, other) = roll([1, 1, 2], "--reuse", at_start=True)
    assert [bool(each["reused_after"]) for each in result.reports] == [False, True, False]
    assert one == again
    assert same_in(one[0], other[0]) == {"first"}
    assert "--seed" in result.stdout
