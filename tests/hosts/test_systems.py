"""The choices made for each system. No game of Windows or macOS is started here."""

import os
import sys
from pathlib import Path

import pytest

from tests.hosts.machine import lay_out
from tmlrun.games.tmodloader.doctor.diagnosis import diagnose
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.game_folder import GameFolder
from tmlrun.games.tmodloader.host.save_layout import copy_mods
from tmlrun.games.tmodloader.host.systems import Host


@pytest.mark.parametrize(
    ("system", "runtime", "variable", "libraries"),
    [
        ("win32", "dotnet/dotnet.exe", "PATH", "Windows"),
        ("darwin", "dotnet/dotnet", "DYLD_LIBRARY_PATH", "OSX"),
        ("linux", "dotnet_wsl/dotnet", "LD_LIBRARY_PATH", "Linux"),
    ],
)
def test_the_runtime_and_libraries(tmp_path, monkeypatch, system, runtime, variable, libraries):
    monkeypatch.setattr(Host, "system", system)
    program = lay_out(tmp_path) / runtime
    (program.parent / "shared/Microsoft.NETCore.App/77.0.0").mkdir(parents=True)
    program.touch()
    started = GameFolder(tmp_path).program()
    assert (started.command, started.folder) == ([str(program), "tModLoader.dll"], tmp_path)
    first = started.environment[variable].split(os.pathsep)[0]
    assert first == str(tmp_path / "Libraries" / "Native" / libraries)
    assert started.environment["DOTNET_ROLL_FORWARD"] == "Disable"
    assert ("VK_ICD_FILENAMES" in started.environment) == (system == "darwin")


@pytest.mark.parametrize(("system", "libraries"), [("linux", "Linux-arm64"), ("darwin", "OSX")])
def test_an_arm_install(tmp_path, monkeypatch, system, libraries):
    monkeypatch.setattr(Host, "system", system)
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    program = lay_out(tmp_path) / "dotnet_arm64" / "dotnet"
    (program.parent / "shared/Microsoft.NETCore.App/77.0.0").mkdir(parents=True)
    program.touch()
    (native := tmp_path / "Libraries" / "Native" / libraries).mkdir(parents=True)
    started = GameFolder(tmp_path).program()
    assert started.command[0] == str(program)
    assert str(native) in [value.split(os.pathsep)[0] for value in started.environment.values()]


def test_the_systems_runtime_is_not_held_to_one_version(tmp_path, monkeypatch):
    root = tmp_path / "x64"
    (root / "shared/Microsoft.NETCore.App/77.0.9").mkdir(parents=True)
    (program := root / ("dotnet.exe" if sys.platform == "win32" else "dotnet")).touch()
    monkeypatch.setenv("DOTNET_ROOT_X64", str(root))
    started = GameFolder(lay_out(tmp_path / "game")).program()
    assert started.command[0] == str(program)
    assert "DOTNET_ROLL_FORWARD" not in started.environment


def test_doctor_names_icu_unless_dotnet_is_told_to_do_without(tmp_path, monkeypatch):
    monkeypatch.setattr(Host, "system", "linux")
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    for name in ("LD_LIBRARY_PATH", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TMLRUN_SEARCH", "0")
    monkeypatch.setenv("TMODLOADER_DIR", str(lay_out(tmp_path)))
    (tmp_path / "dotnet/shared/Microsoft.NETCore.App/77.0.0").mkdir(parents=True)
    (tmp_path / "dotnet/dotnet").touch()

    def names_icu():
        return any("libicu" in finding.fix for finding in diagnose(live=False))

    assert names_icu()
    monkeypatch.setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "true")
    assert not names_icu()
    passed = GameFolder(tmp_path).program().environment
    assert passed["DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY"] == "0"


def test_a_mod_that_an_ending_game_still_holds_is_waited_for(tmp_path, monkeypatch):
    held, new = tmp_path / "Mods" / "Bells.tmod", tmp_path / "new.tmod"
    held.parent.mkdir()
    held.write_bytes(b"old")
    new.write_bytes(b"new")
    refusals, unlink = [PermissionError(13, "in use")] * 3, Path.unlink

    def unlink_as_windows_does(path, **options):
        if refusals:
            raise refusals.pop()
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink_as_windows_does)
    copy_mods([Mod("Bells", "1.0", file=new)], tmp_path)
    assert (held.read_bytes(), refusals) == (b"new", [])
