"""A game's save directory is not always one word of its command line."""

import subprocess
import sys

import pytest

from tests.system import python_of


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "file", "text"),
    [
        (["-tmlsavedirectory", "../My", "Games/tModLoader"], "other.txt", ""),
        ([], "cli-argsConfig.txt", "-skipselect\n-tmlsavedirectory ../My Games/tModLoader\n"),
        ([], "savehere.txt", ""),
    ],
)
def test_saves_are_left_alone_under_such_a_game(project, tmp_path, words, file, text):
    install = tmp_path / "My Games"
    saves = install / "tModLoader"
    (saves / "Worlds").mkdir(parents=True)
    (saves / "Worlds" / "Meadow.wld").write_text("early")
    (install / file).write_text(text)
    assert project.tmlrun("saves", "snapshot", "a", "--save-dir", saves).code == 0
    command = [sys.executable, "-c", "import sys; sys.stdin.read()", "tModLoader.dll", *words]
    with subprocess.Popen(command, cwd=install, stdin=subprocess.PIPE) as game:
        result = project.tmlrun("saves", "restore", "a", "--save-dir", saves)
        named = (f"process {each.pid}" in result.text for each in (game, python_of(game)))
        assert (result.code, any(named)) == (3, True), result
