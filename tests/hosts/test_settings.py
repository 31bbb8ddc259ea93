import json
import sys
import tomllib

import jsonschema
import pytest

from tests.hosts.machine import lay_out, library_list, settings_of
from tests.project import REPOSITORY
from tests.system import IN_WINE

FALLBACK = "fallback: sim\nsteps:\n- note: hello"
ODD = "Ann's 游戏 - é"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems don't follow HOME")
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="about Windows' spelling")


@pytest.fixture(autouse=True)
def _no_game_of_this_machine(project, cache):
    project.env["TMLRUN_SEARCH"] = "0"


@pytest.fixture
def home(project, tmp_path):
    del project.env["TMLRUN_SEARCH"]
    return tmp_path / "home"


def run(project):
    return project.run(FALLBACK, "-j", "1")


def refused(project, *texts):
    result = run(project)
    assert result.code == 2, result
    for text in texts:
        assert text in result.text


def test_a_variable_beats_the_file_and_each_says_where_it_is_from(project):
    project.write(
        "tmlrun.toml",
        f"""
        [tmodloader]
        install = "game"
        save_dir = "{ODD}"
        mod_source = 'src\\checkout-2'
        mod_name = "Bells"
        world = "saves/Meadow.wld"
        player = "Ann"
        """,
    )
    below = project.write("recipes/a.yaml", "").parent
    project.env |= {
        "TMODLOADER_DIR": '"elsewhere"',
        "TMODLOADER_SAVE_DIR": "${env:SAVES}",
        "TMODLOADER_MOD_NAME": " ",
    }
    found = settings_of(project, below)
    assert found["install"] == str(below / "elsewhere")
    assert found["save_dir"] == str(project.folder / ODD)
    assert found["mod_source"] == str(project.folder / "src" / "checkout-2")
    assert found["world"] == str(project.folder / "saves" / "Meadow.wld")
    assert (found["mod_name"], found["player"], found["companion"]) == ("Bells", "Ann", True)
    origins = found["origins"]
    assert origins.pop("install") == "TMODLOADER_DIR"
    assert origins.keys() == {"save_dir", "mod_source", "mod_name", "world", "player"}
    assert all(key in origin and "tmlrun.toml" in origin for key, origin in origins.items())


@pytest.mark.slow
def test_a_file_that_names_no_game_and_no_mod_leaves_the_fallback(project):
    project.write("tmlrun.toml", '[tmodloader]\nworld = "Meadow"')
    result = run(project)
    assert result.code == 0, result
    assert result.report["status"] == "passed"


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ('install = "gone"', "`install` in tmlrun.toml is"),
        ('version = "2024.08"', "asks for tModLoader 2024.08, which is not installed"),
        ('save_dir = "."', "half set up"),
    ],
)
def test_a_game_that_is_named_and_not_there_is_not_simulated(project, line, text):
    project.write("tmlrun.toml", f"[tmodloader]\n{line}")
    refused(project, text, "tmlrun install", "--sim")


def test_all_that_is_missing_is_reported_together(project):
    project.env |= {"TMODLOADER_SAVE_DIR": "nowhere", "TMODLOADER_MOD_SOURCE": "."}
    refused(project, "TMODLOADER_DIR is not set", "TMODLOADER_SAVE_DIR is", "build.txt", "3 prob")


def test_every_slip_in_the_table_is_named(project):
    project.write(
        "tmlrun.toml",
        """
        [tmodloader]
        mod_sorce = "."
        version = 2026.10
        install = "C:\\tmod"
        companion = "no"
        [tmodloader.dependencies]
        Bare = "https://example.invalid/Bare.tmod"
        Local = {url = "file:///Local.tmod", sha256 = "12"}
        Slip = {url = "https://example.invalid/Slip.tmod", sha265 = "12"}
        Number = 2563309347
        Page = {workshop = "17 +login me"}
        """,
    )
    refused(
        project,
        "tmlrun.toml:2:1",
        "did you mean mod_source?",
        "write it in quotes",
        "use single quotes",
        "true or false",
        "a download needs its SHA-256",
        "is not a web address",
        "is not a SHA-256",
        "did you mean sha256?",
        "write {workshop = 2563309347}",
        "is not a Workshop id",
    )


@pytest.mark.slow
def test_two_sources_must_be_one_folder(project):
    project.env["TMODLOADER_MOD_SOURCE_WIN"] = str(project.folder / "Bells")
    assert settings_of(project)["mod_name"] == "Bells"
    project.env["TMODLOADER_MOD_SOURCE"] = "Bells"
    assert settings_of(project)["origins"]["mod_source"] == "TMODLOADER_MOD_SOURCE"
    project.env["TMODLOADER_MOD_SOURCE"] = "Whistles"
    refused(project, "but TMODLOADER_MOD_SOURCE_WIN is")


@pytest.mark.slow
@not_on_windows
def test_a_path_of_windows_is_named_with_the_spelling_wanted(project):
    project.write("tmlrun.toml", "[tmodloader]\ninstall = 'D:\\Games\\tModLoader'")
    project.env["TMODLOADER_SAVE_DIR"] = "C:\\Saves"
    refused(project, "tmlrun.toml:2:1", "TMODLOADER_SAVE_DIR is C:\\Saves", "as this system spells")
    project.env |= {"TMODLOADER_SAVE_DIR": "", "TMODLOADER_DIR": "game"}
    assert settings_of(project)["install"] == str(project.folder / "game")


def test_an_install_of_another_version_is_refused(desk):
    desk.project.write("tmlrun.toml", '[tmodloader]\nversion = "2024.8.30"')
    refused(desk.project, "asks for tModLoader 2024.8.30", "TMODLOADER_DIR", "is 2024.8.3.0")


@pytest.mark.slow
@on_linux
def test_the_game_and_its_saves_are_found_in_a_second_steam_library(project, home, tmp_path):
    game = lay_out(tmp_path / ODD / "steamapps/common/tModLoader", "2024.09.2.1", "Preview")
    listing = home / ".local/share/Steam/steamapps/libraryfolders.vdf"
    listing.parent.mkdir(parents=True)
    listing.write_text(library_list("D:\\Steam", "/gone", tmp_path / ODD), encoding="utf-8")
    for name in ("tModLoader", "tModLoader-preview"):
        (home / ".local/share/Terraria" / name).mkdir(parents=True)
    found = settings_of(project)
    assert found["install"] == str(game)
    assert found["save_dir"] == str(home / ".local/share/Terraria/tModLoader-preview")
    assert found["origins"]["install"] == "found in Steam's library"
    refused(project, "needs .NET 77")
    project.write("tmlrun.toml", '[tmodloader]\nversion = "2024.08"')
    refused(project, "which is not installed", f"{game} is 2024.9.2.1")
    gog = lay_out(home / "GOG Games/tModLoader")
    assert settings_of(project)["install"] == str(gog)


@pytest.mark.skipif(not IN_WINE, reason="it writes Steam's key into the registry, so only Wine's")
def test_the_game_is_found_through_windows_registry(project, home, tmp_path):
    import winreg

    game = lay_out(tmp_path / ODD / "steamapps/common/tModLoader")
    listing = home / "Steam/steamapps/libraryfolders.vdf"
    listing.parent.mkdir(parents=True)
    listing.write_text(library_list("Q:\\gone", tmp_path / ODD), encoding="utf-8")
    assert settings_of(project)["install"] is None
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Valve\Steam") as key:
        # Steam writes it in lower case, with forward slashes.
        winreg.SetValueEx(key, "SteamPath", 0, winreg.REG_SZ, (home / "Steam").as_posix().lower())
        try:
            assert settings_of(project)["install"] == str(game)
        finally:
            winreg.DeleteValue(key, "SteamPath")


@on_linux
@pytest.mark.parametrize("text", ['"libraryfolders"\n{\n"0"\n{\n"path" "', '"a" "b"', "", "}"])
def test_a_damaged_library_list_does_not_hide_the_first_library(project, home, text):
    game = lay_out(home / ".steam/steam/steamapps/common/tModLoader")
    (home / ".steam/steam/steamapps/libraryfolders.vdf").write_text(text)
    assert settings_of(project)["install"] == str(game)
    project.env["TMLRUN_SEARCH"] = "0"
    assert settings_of(project)["install"] is None


@on_linux
def test_the_older_library_list_and_a_dev_build(project, home, tmp_path):
    game = lay_out(tmp_path / "Lib/steamapps/common/tModLoader", "9999.0", "dev")
    listing = home / ".steam/steam/steamapps/libraryfolders.vdf"
    listing.parent.mkdir(parents=True)
    entries = f'\t"ContentStatsID"\t\t"-1"\r\n\t"1"\t\t"{tmp_path}/Lib"\r\n'
    listing.write_text(f'"LibraryFolders"\r\n{{\r\n{entries}}}\r\n')
    for name in ("tModLoader", "tModLoader-dev"):
        (saves := home / ".local/share/Terraria" / name).mkdir(parents=True)
    found = settings_of(project)
    assert (found["install"], found["save_dir"]) == (str(game), str(saves))
    listing.write_text(f'"LibraryFolders" {{ "1" "{tmp_path}/Lib" }}')
    assert settings_of(project)["install"] == str(game)


@pytest.mark.slow
@on_linux
def test_saves_in_the_usual_place_are_no_game(project, home):
    (home / ".local/share/Terraria/tModLoader").mkdir(parents=True)
    assert run(project).code == 0
    assert project.tmlrun("saves", "list").code == 0


def test_the_schema_is_fresh_and_takes_the_manuals_example(project):
    stored = json.loads((REPOSITORY / "schemas/tmlrun.schema.json").read_bytes())
    fresh = json.loads(project.tmlrun("schema", "--settings").stdout)
    assert stored == fresh, "run: tmlrun schema --settings > schemas/tmlrun.schema.json"
    manual = (REPOSITORY / "docs/settings.md").read_text(encoding="utf-8")
    example = manual.split("```toml\n")[1].split("```")[0]
    jsonschema.validate(tomllib.loads(example), stored)
    project.write("tmlrun.toml", example)
    assert settings_of(project)["dependencies"].keys() == {"Gears", "Springs", "Cogs", "Levers"}
    for key in stored["properties"]["tmodloader"]["properties"]:
        assert f"`{key}`" in manual
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"tmodloader": {"instal": "."}}, stored)


@pytest.mark.parametrize("key", ["install", "save_dir", "mod_source"])
def test_a_path_that_the_system_refuses_is_named(project, key):
    project.write("tmlrun.toml", f"[tmodloader]\n{key} = '{'x' * 300}'")
    result = run(project)
    assert (result.code in (2, 3), "xxx" in result.stderr) == (True, True), result
