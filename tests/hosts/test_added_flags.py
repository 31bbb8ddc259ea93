"""The flags of cli-argsConfig.txt, which the game adds to those that tmlrun passes."""

import re
import shlex
import sys

import pytest

from tmlrun.games.tmodloader.host.game_folder import check_added_flags, is_own_flag
from tmlrun.problems import UsageError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_flag_of_tmlruns_is_refused_and_another_is_a_warning(tmp_path, encoding):
    file = tmp_path / "cli-argsConfig.txt"
    for flag in ("-SkipSelect", "-port 7777", "-console", "-tmlrunid x", "-modpath x"):
        file.write_text(f"{flag}\r\n-nosteam\r\n", encoding)
        with pytest.raises(UsageError, match=f"adds {flag.split()[0]} "):
            check_added_flags(tmp_path)
    file.write_text("-nosteam\n-players 4\n", encoding)
    assert len(check_added_flags(tmp_path)) == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the runtime is wrapped in a shell script")
def test_every_flag_that_the_launcher_passes_is_known(desk, cache):
    runtime, record = desk.game.folder / "dotnet", desk.root / "arguments"
    real = runtime.rename(desk.root / "runtime")
    runtime.mkdir()
    (runtime / "shared").symlink_to(real / "shared")
    (runtime / "dotnet").write_text(
        f'#!/bin/sh\nprintf "%s\\n" "$@" >> {shlex.quote(str(record))}\n'
        f'exec {shlex.quote(str(real / "dotnet"))} "$@"\n'
    )
    (runtime / "dotnet").chmod(0o755)
    result = desk.run("- launch: multiplayer\n- stop\n- launch: singleplayer")
    assert result.code == 0, result
    passed = set(re.findall(r"^-[a-z]\S*", record.read_text("utf-8"), re.MULTILINE))
    assert passed >= {"-build", "-autocreate", "-join", "-skipselect"}
    assert [flag for flag in passed if not is_own_flag(flag)] == []
