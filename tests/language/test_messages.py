"""Each slip gets one message, with its place and its fix."""

import pytest

from tests.language.desk import cases_in, tmlrun

MISTAKES = cases_in("mistakes.txt")
WAVE = 'vars: {enemy: }\nsteps:\n  - spawn: "{{ enemy }}"\n'


@pytest.mark.parametrize("title", MISTAKES)
def test_one_slip(desk, snapshot, title):
    desk.write("_wave.yaml", WAVE)
    result = desk.check(MISTAKES[title])
    assert result.code == 2
    assert len(desk.messages(MISTAKES[title])) == 1, result
    assert result.stderr == snapshot


def test_all_problems_come_together_in_order(desk):
    problems = desk.checked("""
        tgas: [a]
        vars: {diag: 1}
        steps:
          - time: teatime
          - spwan: 1
          - assert: [daig.day, "count(npc='Bunni') == 0"]
        """)["problems"]
    assert [(each["line"], each["column"]) for each in problems] == [
        *((1, 1), (2, 8), (4, 11), (5, 5), (6, 14), (6, 36))
    ]


def test_an_unknown_var_flag(desk):
    result = desk.check("vars: {boss: 1}\nsteps: [launch]", "--var", "bos=2")
    assert result.code == 2
    assert "did you mean boss?" in result.stderr


def test_a_missing_file_is_a_problem_in_json_too(desk):
    desk.write("smoke.yaml", "- launch")
    result = tmlrun("check", "smok.yaml", "--json")
    assert result.code == 2
    assert '"advice": "did you mean smoke.yaml?"' in result.stdout


def test_a_recipe_cannot_steer_the_terminal(desk):
    result = desk.check('- "\\e[2Jx"')
    assert result.code == 2
    assert "\x1b" not in result.text
