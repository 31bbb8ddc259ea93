"""`--git-bisect`, with real git and the stand-in for the game."""

import shutil

import pytest

from tests.manual.pages import blocks
from tests.system import ON_WINDOWS

pytestmark = pytest.mark.slow
RECIPE = "- launch: {mode: server, world: blank}\n- wait: 2 ticks\n- assert: not world.hardmode\n"
HOOK = """
public class Rules : Terraria.ModLoader.ModSystem {{
    public override void PostUpdateWorld() {{ Terraria.Main.hardMode = {}; }}
}}
"""


@pytest.mark.skipif(ON_WINDOWS or not shutil.which("git"), reason="it needs bash and git")
def test_a_commit_that_does_not_build_is_skipped_and_not_blamed(desk):
    project = desk.project
    project.folder = desk.source("Story")
    assert project.shell("git init -q && git config user.name A").code == 0
    assert project.shell("git config user.email a@example.com").code == 0
    # Git tries the middle one first, and would blame it.
    history = {"v1.2": "false", "more": "1 > 2", "typo": "flase", "fix": "false", "bug": "true"}
    for name, value in history.items():
        desk.source("Story", HOOK.format(value))
        assert project.shell(f"git add . && git commit -qm {name} && git tag {name}").code == 0
    project.write("bug.yaml", RECIPE)
    [shown] = (block for block in blocks("docs/narrowing.md", "sh") if block.startswith("git "))
    result = project.shell(f"set -e\n{shown}git bisect log")
    assert result.code == 0, result
    log = [line.split()[1:] for line in result.stdout.splitlines() if line.startswith("# ")]
    verdicts = {words[-1]: words[0] for words in log}
    assert [verdicts.get(name) for name in ("typo", "fix", "bug")] == ["skip:", "good:", "first"]


def test_git_is_told_of_a_bad_commit_only_for_a_failure(desk):
    def code(recipe, *flags):
        return desk.run(recipe, "--git-bisect", *flags).code

    launch = "- launch: {mode: server, world: blank}\n"
    # With no mod under test, every commit would be bad.
    assert code(launch + "- assert: world.hardmode") == 125
    desk.develop(desk.source("Story", HOOK.format("false")))
    assert code(launch + "- assert: world.hardmode") == 1
    assert code(launch + "- {assert: world.hardmode, xfail: a known bug}") == 125
    assert code(launch + "- spawn: ALaterBoss") == 125
    assert code(launch + "- assume: world.hardmode") == 125
    assert code("- a_later_step") == 125
    assert code(launch, "--no-such-flag") == 128
    assert code(launch, "--list") == 128
    assert code(launch, "--sim") == 128
    desk.project.write("damaged.wld", "")
    assert code("- launch: {mode: server, world: damaged.wld}") == 128
