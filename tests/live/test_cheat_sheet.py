import re

import pytest

from tmlrun.recipe.document import parse_document
from tmlrun.recipe.reference import format_cheat_sheet
from tmlrun.runner.loading import check_text, find_language, game_names

# 4,000 tokens. GPT-2's tokenizer takes 2.8 characters of this text at a time.
BUDGET = 11000


@pytest.mark.parametrize("game", game_names())
def test_it_fits_its_budget_and_shows_every_word_in_valid_yaml(here, game):
    language = find_language(game)
    sheet = format_cheat_sheet(language)
    assert len(sheet) < BUDGET
    _, steps, reads = re.split(r"^## .*\n", sheet, flags=re.M)
    document = parse_document(steps, "sheet")
    assert (len(document.root.items), document.mistakes) == (len(language.steps), [])
    assert [key for key in language.reads if key not in reads] == []
    assert check_text(re.search(r"```yaml\n(.*?)```", sheet, re.S)[1]).problems == []


def test_the_command_prints_it(project):
    printed = project.tmlrun("steps", "--cheat-sheet").stdout
    assert "- time: noon # dawn|noon|dusk|midnight" in printed
    assert "npc_killed(name,tile)" in printed
    assert "-> struck,killed,drops(name,stack,prefix)" in printed
