"""The command that a failure prints, run as it was printed."""

import re

import pytest

from tests.suites.support import python
from tests.system import ON_WINDOWS

pytestmark = [
    pytest.mark.slow,
]
# Each name is part of another, or equal to one but for its case.
MATRIX = """
name: it's $HOME
vars: {text: plain, version: 1, amount: 1}
matrix: {size: [a, A, aa, a]}
steps:
  - launch: server
    if: size == 'A'
  - assert: size != 'A'
"""


def printed(result):
    return re.findall(r"Replay: (.*)", result.stdout)


def test_it_runs_only_that_scenario_with_its_seed_and_vars(project):
    project.write("-my recipes/it's.yaml", MATRIX)
    project.write("-my recipes/other.yaml", "vars: {other: 1}\nsteps: [assert: other == 2]")
    # What cmd can't quote is quoted for PowerShell alone.
    text = "a 'b' & (c) ^ #d é" if ON_WINDOWS else "a 'b' \"$(c)\" #d\n\té"
    values = [f"text={text}", "version=1.10", "amount='7'", "other=2"]
    flags = [word for value in values for word in ("--var", value)]
    first = project.tmlrun("./-my recipes", "--sim", "--repeat", 2, "--out", "out", *flags)
    failed = [each for each in first.reports if each["status"] == "failed"]
    assert len({each["seed"] for each in failed}) == len(printed(first)) == 2
    assert all(each["replay"] is None for each in first.reports if each not in failed)
    for report, command in zip(failed, printed(first), strict=True):
        again = project.shell(f"{command} --out out")
        assert again.code == 1, again
        assert again.report["name"] == "it's $HOME [size=A]"
        assert (again.report["seed"], again.report["vars"]) == (report["seed"], report["vars"])
        assert printed(again) == [command]
        assert "version=1.10" in command


def test_it_leaks_no_secret_and_is_left_out_where_it_would_be_wrong(project):
    recipe = "vars: {password: none, n: 1, more: 1}\nsteps: [assert: n == 2]"
    result = project.run(recipe, "--sim", "--var", "password=it's hunter2", "--var", "n=3")
    assert printed(result) == ["tmlrun run recipe.yaml --sim --var password=_secret_ --var n=3"]
    files = [path for path in project.out.rglob("*") if path.is_file()]
    assert not any(b"hunter2" in path.read_bytes() for path in files)
    # No --var can give a list.
    script = "import tmlrun; print(tmlrun.run('recipe.yaml', sim=True, vars={'more': [1]}))"
    _, text = python(project, "-c", script)
    assert ("recipe.yaml:2" in text, "Replay" in text) == (True, False), text
