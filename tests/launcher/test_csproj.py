"""Building through a mod's .csproj. `foundry/` is a repository with all that a project can need."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.first_day.support import put
from tests.launcher.desk import SERVER
from tests.launcher.files import tmod
from tests.system import can_link
from tmlrun.games.tmodloader.formats.tmod import read_assembly, read_files
from tmlrun.games.tmodloader.host.csproj.copying import copy_project
from tmlrun.games.tmodloader.host.csproj.errors import ProjectFailed
from tmlrun.games.tmodloader.host.csproj.project import Project, inputs_outside
from tmlrun.games.tmodloader.host.mod_builder import read_ready_build
from tmlrun.problems import UsageError

SMELT = SERVER + "- {command: smelt, as: said}\n- assert: said.text == '%s'\n"
PROJECT = '<Project Sdk="Microsoft.NET.Sdk"><Import Project="..\\tModLoader.targets" />%s</Project>'
STEP = '<Target Name="Shaders" BeforeTargets="BeforeBuild"><Exec Command="%s" /></Target>'
NO_FEEDS = "<configuration><packageSources><clear /></packageSources></configuration>"
DEBUG_TEXT = """public class Thing {
#if DEBUG
    public string Built => "for debugging";
#endif
}"""


def publish(repository, name, version, files):
    about = f"<id>{name}</id><version>{version}</version><authors>-</authors>"
    (repository / "feed").mkdir(exist_ok=True)
    with zipfile.ZipFile(repository / "feed" / f"{name}.{version}.nupkg", "w") as package:
        about += "<description>-</description>"
        package.writestr(f"{name}.nuspec", f"<package><metadata>{about}</metadata></package>")
        for path, text in files.items():
            package.writestr(path, text)


@pytest.fixture
def foundry(tmp_path):
    repository = shutil.copytree(Path(__file__).with_name("foundry"), tmp_path / "a, b's é")
    code = 'static class Bellows { public const string Air = "puff"; }'
    publish(repository, "Bellows", "1.0.0", {"contentFiles/cs/any/Bellows.cs": code})
    return repository


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def with_project(desk, body, code="public class Thing {}", build=""):
    source = desk.develop(desk.source("Mine", code, build))
    (source / "Mine.csproj").write_text(PROJECT % body, "utf-8")
    (source / "nuget.config").write_text(NO_FEEDS, "utf-8")
    return source


def built_file(result):
    assert result.code == 0, result
    return Path(result.text.rpartition(" is built: ")[2].splitlines()[0])


def built_code(result):
    return read_assembly(built_file(result))


def has_text(code, text):
    return text.encode("utf-16-le") in code


@pytest.mark.slow
def test_every_input_changes_the_key_and_nothing_else_does(foundry, tmp_path, monkeypatch):
    mod = foundry / "Foundry"
    more = f"""<ItemGroup>
        <Reference Include="Far" HintPath="{tmp_path / "far.dll"}" />
        <None Include="Data\\*.yaml" /><None Remove="playtests\\**;$(Skip)" />
        <AdditionalFiles Include="**\\*.quest.yaml" />
    </ItemGroup>
    <PropertyGroup><Up>$([System.IO.Path]::GetDirectoryName($(MSBuildProjectDirectory)))</Up>
        <Fuel>$([System.Environment]::GetEnvironmentVariable('FUEL'))</Fuel>
    </PropertyGroup>
    <ItemGroup><Compile Include="$(SolutionDir)Common\\*.cs;$(Up)\\Beside\\**" /></ItemGroup>
    <Import Project="..\\local.props" Condition="Exists('..\\local.props')" />
    <Import Project="$([MSBuild]::GetPathOfFileAbove('Team.props'))" />
    {STEP % "python &quot;$(MSBuildProjectDirectory)/../my scripts/run.py&quot; $(HEAT)"}
    {STEP % "pwsh -c $env:AIR"}"""
    edit(mod / "Foundry.csproj", "</Project>", f"{more}</Project>")
    edit(mod / "build.txt", "ores.txt", "ores.txt, *.yaml, *.md, *.fx, tmlrun.toml")

    (tmp_path / "All.slnx").write_text('<Project Path="a/Foundry/Foundry.csproj" />', "utf-8")

    def changes_key(path):
        before = Project(mod / "Foundry.csproj").cache_key()
        if path.startswith("$"):
            monkeypatch.setenv(path[1:], "9")
        else:
            (file := foundry / path).parent.mkdir(parents=True, exist_ok=True)
            with file.open("a", encoding="utf-8") as stream:
                stream.write("\n" if file.stat().st_size else "<launch />")
        return Project(mod / "Foundry.csproj").cache_key() != before

    inputs = """Foundry/Smelt.cs; Foundry/ores.txt; Foundry/Glow.fx; Foundry/Data/levels.yaml;
        Alloys/Bronze.cs; Alloys/New/Brass.cs; Generator/Generator.csproj; Shared/Deep/New.cs;
        Directory.Build.props; Directory.Build.targets; ../global.json; .editorconfig; local.props;
        Team.props; nuget.config; feed/Bellows.1.1.0.nupkg; tools/Stamp.targets; tools/stamp.in;
        my scripts/run.py; my scripts/helper.py; ../far.dll; ../Common/A.cs; Beside/A.cs;
        Foundry/Act/1.quest.yaml"""
    if can_link():
        (tmp_path / "Linked").mkdir()
        (foundry / "Beside").mkdir()
        (foundry / "Beside" / "Link").symlink_to(tmp_path / "Linked", target_is_directory=True)
        inputs += "; ../Linked/A.cs"
    others = """Foundry/playtests/a.yaml; Foundry/playtests/a.png; Foundry/smoke.yaml; README.md;
        Foundry/notes.md; Foundry/tmlrun.toml; Foundry/obj/a.cs; Foundry/bin/a.dll; Other/A.cs;
        Foundry/.vs/a; Alloys/obj/project.assets.json; .git/index; $UNNAMED;
        Foundry/bin/1.quest.yaml"""
    inputs += "; $HEAT; $FUEL; $AIR; $SKIP; $Platform"
    assert [each for each in inputs.split(";") if not changes_key(each.strip())] == []
    assert [each for each in others.split(";") if changes_key(each.strip())] == []
    watched = inputs_outside("Foundry", mod)
    assert {foundry / "Alloys", foundry / "Directory.Build.props"} <= watched
    assert foundry not in watched


PIECES = [
    "$(A)",
    "$(B)",
    "$(",
    ")",
    "$([X]::Combine('$(A)', '..'))",
    "../",
    "*",
    "%00",
    "\\",
    "'",
    ";",
]
VALUES = st.lists(st.sampled_from([*PIECES, "[", "a" * 300]), max_size=8).map("".join)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(VALUES, VALUES, VALUES)
def test_any_values_are_read_and_the_copy_holds_every_file(tmp_path_factory, a, b, value):
    mod = tmp_path_factory.mktemp("deep").joinpath(*"abcdefghijklmnopqrstuvwxyz")
    mod.mkdir(parents=True)
    (mod / "build.txt").touch()
    body = f"<PropertyGroup><A>{a}</A><B>{b}</B></PropertyGroup>" + STEP % f"./{value}"
    (mod / "Mine.csproj").write_text(PROJECT % body, "utf-8")
    project = Project(mod / "Mine.csproj")
    assert {mod / "build.txt", mod / "Mine.csproj"} <= project.files
    assert all(each.is_relative_to(project.root) for each in project.files)


@pytest.mark.slow
def test_a_project_is_built_whole_in_a_copy_and_again_after_an_edit(desk, foundry):
    mod = desk.develop((foundry / "Foundry").rename(foundry / "foundry - main"))
    desk.env["NUGET_PACKAGES"] = str(packages := desk.root / "packages")
    desk.project.write("tmlrun.toml", '[tmodloader]\ndefines = ["CHEATS"]')
    desk.env["TMODLOADER_MOD_NAME"] = "Foundry"
    # The author's last build left this, and by its date the step need not run again.
    (mod / "stamp.dat").write_text("stale")
    before = contents(foundry)
    flags = ["--coverage"] if os.environ.get("TMLRUN_TEST_CECIL") else []
    crack = "- command: smelt crack\n- wait: 10s"
    result = desk.run(SMELT % "copper tin clang puff 2" + crack, *flags)
    assert result.code == 1, result
    assert "the mould cracked" in result.text
    assert "Smelt.cs:30" in result.text.replace(":line ", ":")
    assert "warning" not in result.text
    assert (contents(foundry), desk.user_files()) == (before, {})
    if flags:
        events = map(json.loads, (result.folder / "events.jsonl").read_text("utf-8").splitlines())
        files = {method["file"] for event in events for method in event.get("methods", ())}
        assert files == {"Smelt.cs"}
    again = desk.project.tmlrun("build")
    assert "building" not in again.text
    assert read_files(built_file(again), "stamp.dat".__eq__, 99) == {"stamp.dat": b"stamped"}

    # No file of the project names this one, so only the last build can tell that it is an input.
    edit(next(packages.rglob("Bellows.cs")), "puff", "gust")
    assert has_text(built_code(desk.project.tmlrun("build")), "gust")

    edit(foundry / "Alloys" / "Bronze.cs", '"tin"', "zinc")
    broken = desk.project.tmlrun("build")
    assert broken.code == 3, broken
    assert broken.text.count(f"{foundry / 'Alloys' / 'Bronze.cs'}:5: error CS0103") == 1


@pytest.mark.slow
def test_a_project_that_was_never_kept_up_builds_against_what_build_txt_names(desk):
    desk.own(desk.source("Base"))
    body = """
    <PropertyGroup><TargetFramework>net6.0</TargetFramework><AssemblyName>Old</AssemblyName>
    </PropertyGroup>
    <ItemGroup>
        <PackageReference Include="tModLoader.CodeAssist" Version="0.1.*" />
        <Reference Include="Base"><HintPath>..\\references\\Base.dll</HintPath></Reference>
    </ItemGroup>
    <PropertyGroup><PostBuildEvent>tModLoaderServer.exe -build .</PostBuildEvent></PropertyGroup>
    <Target Name="Both" AfterTargets="Build">
        <Exec Command="echo kept &gt; kept.txt&#xA;dotnet $(tMLServerPath) -build ." />
    </Target>
    <Target Name="Publish" AfterTargets="Build">
        <Exec Command="&quot;C:\\Games\\tModLoaderServer.exe&quot; -build . -eac $(TargetPath)" />
    </Target>"""
    code = DEBUG_TEXT + "public unsafe class User : Base.Thing { public int* Place; }"
    source = with_project(desk, body, code, "modReferences = Base")
    other_install = '<Project><Import Project="C:\\Games\\tMLMod.targets" /></Project>'
    (source.parent / "tModLoader.targets").write_text(other_install, "utf-8")
    desk.project.write("tmlrun.toml", '[tmodloader]\nconfiguration = "Release"')
    result = desk.project.tmlrun("build")
    assert "warning" not in result.text
    assert not has_text(built_code(result), "for debugging")
    assert b"\0Mine\0" in built_code(result)
    assert read_files(built_file(result), "kept.txt".__eq__, 99)


@pytest.mark.slow
def test_a_library_that_is_built_into_lib_by_an_absolute_path_is_packed_anew(desk):
    body = '<ItemGroup><ProjectReference Include="../Gear/Gear.csproj" /></ItemGroup>'
    source = with_project(desk, body, "public class Thing : Cog {}", "dllReferences = Gear")
    library = f"""<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
        <TargetFramework>net8.0</TargetFramework><OutputPath>{source / "lib"}</OutputPath>
        <AppendTargetFrameworkToOutputPath>false</AppendTargetFrameworkToOutputPath>
    </PropertyGroup></Project>"""
    put(source.parent / "Gear" / "Gear.csproj", library)
    put(source.parent / "Gear" / "nuget.config", NO_FEEDS)
    put(source.parent / "Gear" / "Cog.cs", 'public class Cog { string text = "new teeth"; }')
    old = put(source / "lib" / "Gear.dll", "stale")
    packed = read_files(built_file(desk.project.tmlrun("build")), "lib/Gear.dll".__eq__, 1 << 20)
    assert has_text(packed["lib/Gear.dll"], "new teeth")
    assert old.read_text() == "stale"


@pytest.mark.slow
@pytest.mark.parametrize("has_project", [False, True])
def test_a_file_that_is_saved_as_a_build_begins_leaves_no_stale_build(desk, has_project):
    source = with_project(desk, "", 'public class Thing { string text = "first"; }')
    if not has_project:
        (source / "Mine.csproj").unlink()
    [code] = source.glob("*.cs")
    # The note comes after the files are hashed, and before they are copied.
    script = f"""
from pathlib import Path
from tmlrun.cli.main import main
from tmlrun.runner.recorder import Recorder
code = Path({str(code)!r})
Recorder.note = lambda *_: code.write_text(code.read_text().replace("first", "second"))
main()"""
    desk.project.write("saving.py", script)
    assert "changed just as its build began" in desk.project.shell("python saving.py build").text
    edit(code, "second", "first")
    assert has_text(built_code(desk.project.tmlrun("build")), "first")


def test_a_build_that_is_killed_is_no_reason_to_leave_code_out(tmp_path):
    put(tmp_path / "build.txt", "")
    project = Project(put(tmp_path / "Mine.csproj", PROJECT % ""))
    outputs = ["", "Requested SDK version: 7.0.100"]
    failures = [ProjectFailed("Mine", tmp_path, "it ended", project, each) for each in outputs]
    assert [each.is_unusable for each in failures] == [False, True]


@pytest.mark.slow
def test_the_mod_has_all_of_this_build_and_the_source_has_nothing_of_it(desk):
    source = desk.root / "sources" / "Mine"
    pack = "cd nowhere &amp;&amp; dotnet $(tMLServerPath) -build . -define &quot;A; B&quot;"
    body = f"""<PropertyGroup>
        <OutputPath>{source}/out</OutputPath><DocumentationFile>{source}/a.xml</DocumentationFile>
    </PropertyGroup>
    <ItemGroup><EmbeddedResource Include="*.md" /></ItemGroup>
    {STEP % f"echo fresh&gt; glow.xnb &amp;&amp; {pack}"}"""
    code = '#if FNA\nclass Thing { string text = "as in the game"; }\n#endif\nclass Other {}'
    with_project(desk, body, code, "noCompile = true\nbuildIgnore = *.md, *.dll")
    (source / "news.md").write_text("the news")
    # The author's last build left these.
    (source / "glow.xnb").write_text("stale")
    (source / "Mine.dll").write_text("stale")
    before = contents(source)
    result = desk.project.tmlrun("build")
    code, files = built_code(result), read_files(built_file(result), "glow.xnb".__eq__, 99)
    checks = {
        "untouched": contents(source) == before,
        "step": files["glow.xnb"].startswith(b"fresh"),
        "code": code != b"stale",
        "resource": b"the news" in code,
        "symbol": has_text(code, "as in the game"),
    }
    assert [name for name, holds in checks.items() if not holds] == [], result


@pytest.mark.slow
def test_only_the_mod_under_test_must_be_built_through_its_project(desk):
    base = desk.source("Base", DEBUG_TEXT + "public class Own : Terraria.ModLoader.Mod {}")
    (base / "nuget.config").write_text(NO_FEEDS, "utf-8")
    # It finds the game only on its author's machine.
    (base / "Base.csproj").write_text(
        """<Project Sdk="Microsoft.NET.Sdk">
        <PropertyGroup><TargetFramework>net8.0</TargetFramework></PropertyGroup>
        <ItemGroup><Reference Include="tModLoader" HintPath="Q:/tModLoader.dll" /></ItemGroup>
        </Project>"""
    )
    with_project(desk, "", "class User : Base.Thing {}", "modReferences = Base")
    settings = f"[tmodloader]\ncompiler = 'project'\ndependencies = {{Base = '{base}'}}"
    desk.project.write("tmlrun.toml", settings)
    result = desk.project.tmlrun("build")
    assert result.code == 0, result
    assert "warning: Base is built by the game's compiler" in result.text


@pytest.mark.slow
def test_nothing_is_written_by_a_project_or_the_game_that_is_reached_another_way(desk, foundry):
    # Neither of these is seen in time to be copied or changed.
    library = shutil.move(foundry / "Alloys", desk.root / "Alloys") / "Alloys.csproj"
    name = "$([System.String]::Concat('tML', 'Mod'))"
    body = f"""<Import Project="{desk.game.folder}/{name}.targets" />
    <ItemGroup><ProjectReference Include="{library}" /></ItemGroup>"""
    source = with_project(desk, "", "class Thing { string parts = Alloys.Bronze.Parts; }")
    (source / "Mine.csproj").write_text(f'<Project Sdk="Microsoft.NET.Sdk">{body}</Project>')
    (source / "build.txt").write_text("dllReferences = Alloys")
    before = contents(library.parent)
    result = desk.project.tmlrun("build")
    assert read_files(built_file(result), "lib/Alloys.dll".__eq__, 99_999)
    assert (contents(library.parent), desk.user_files()) == (before, {})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "code", "error"),
    [
        ("", DEBUG_TEXT.replace('"for debugging"', "nope"), "Code.cs:4: error CS0103"),
        (STEP % "echo line 7 of the shader is wrong&#10;exit 1", "", "\n  line 7 of the shader"),
    ],
    ids=["code", "step"],
)
def test_the_games_compiler_hides_no_mistake_that_it_would_not_see(desk, body, code, error):
    with_project(desk, body, code)
    result = desk.project.tmlrun("build")
    assert result.code == 3, result
    assert error in result.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<ItemGroup><PackageReference Include="Gone" Version="1.0" /></ItemGroup>', "NU110"),
        (STEP % "no-such-shader-compiler", "leaves out the step Shaders"),
        ("global.json", "Requested SDK version: 99.0.100"),
        (
            "<PropertyGroup><LangVersion>7.3</LangVersion></PropertyGroup>" + STEP % "exit 0",
            "CS8370",
        ),
        (f'[assembly: System.Reflection.AssemblyTitle("")]{DEBUG_TEXT}', "CS0579"),
        ("#if TRACE\n#error in a project with nothing of its own\n#endif", "CS1029"),
    ],
    ids=["package", "program", "sdk", "language", "attributes", "plain"],
)
def test_what_the_game_can_build_is_built_though_its_project_cannot_be(desk, body, cause):
    if body == "global.json":
        (with_project(desk, "") / body).write_text('{"sdk": {"version": "99.0.100"}}')
    elif body.startswith("<"):
        with_project(desk, body)
    else:
        (with_project(desk, "") / "More.cs").write_text(body, "utf-8")
    result = desk.project.tmlrun("build")
    assert result.code == 0, result
    assert "warning: Mine is built by the game's compiler" in result.text
    assert cause in result.text


@pytest.mark.slow
def test_without_an_sdk_the_game_builds_and_what_it_leaves_out_is_named(desk):
    with_project(desk, STEP % "exit 1", DEBUG_TEXT)
    assert "Mine is built through Mine.csproj" in desk.project.tmlrun("doctor").text
    desk.env.pop("DOTNET_ROOT", None)
    desk.env["PATH"] = ""
    reason = "no .NET SDK of version 8 or later was found. That leaves out the step Shaders, code"
    assert reason in desk.project.tmlrun("doctor").text
    result = desk.project.tmlrun("build")
    assert reason in result.text
    assert not has_text(built_code(result), "for debugging")
    desk.project.write("tmlrun.toml", '[tmodloader]\nconfiguration = "Debug"\ncompiler = "game"')
    result = desk.project.tmlrun("build")
    assert "warning" not in result.text
    assert has_text(built_code(result), "for debugging")
    desk.project.write("tmlrun.toml", '[tmodloader]\ncompiler = "project"')
    assert desk.project.tmlrun("build").code == 2


@pytest.mark.parametrize("code", ["", DEBUG_TEXT], ids=["plain", "debug"])
def test_init_rules_out_the_games_compiler_where_it_would_make_another_mod(desk, code):
    desk.project.write("build.txt", "")
    desk.project.write("Mine.csproj", PROJECT % "")
    desk.project.write("Code.cs", f"namespace Mine;\n{code}")
    assert desk.project.tmlrun("init").code == 0
    settings = (desk.project.folder / "tmlrun.toml").read_text("utf-8")
    assert ('\ncompiler = "project"\n' in settings) == bool(code)


@pytest.mark.slow
def test_a_step_that_names_the_users_folders_is_not_run(desk):
    for place in (desk.saves / "Mods", desk.root / "sources" / "Mine", "$(APPDATA)\\tML\\Mods"):
        step = STEP % f"cp a &quot;{place}&quot;"
        with_project(desk, step)
        assert "since Shaders in Mine.csproj could write to" in desk.project.tmlrun("doctor").text
    with_project(desk, step.replace("<Exec", """<Exec Condition="'$(TmlRun)' != 'true'" """))
    assert "Mine is built through" in desk.project.tmlrun("doctor").text


def test_what_keeps_a_project_from_a_copy(tmp_path):
    (file := tmp_path / "Mine.csproj").with_name("build.txt").touch()

    def obstacles(body):
        file.write_text(PROJECT % body, "utf-8")
        return " ".join(each.message for each in Project(file).obstacles)

    group = "<PropertyGroup %s><PostBuildEvent %s>cp a ~/Mods</PostBuildEvent></PropertyGroup>"
    skip = """Condition="'$(TmlRun)' != 'true'" """
    assert obstacles(group % (skip, "")) == obstacles(group % ("", skip)) == ""
    assert "write to ~/Mods" in obstacles(group % ("", skip.replace("!=", "==")))
    for line_end in ("&#xD;&#xA;", "\n"):
        assert "write to ~/Mods" in obstacles(STEP % f"tModLoader -build .{line_end}cp a ~/Mods")
    assert obstacles(STEP % "tModLoader \\&#xD;&#xA; -build ~/Mods/.. \\&#10; -eac a") == ""
    flags = "<PropertyGroup><Flags>-build .</Flags></PropertyGroup>"
    assert "could pack" in obstacles(flags + STEP % "dotnet $(tMLServerPath) $(Flags)")
    code = '<ItemGroup><Compile Include="%s/*.cs" /></ItemGroup>'
    assert "can't tell which files" in obstacles(code % "$(ProjectDir.Replace('a', 'b'))")
    assert obstacles(code % "$(IntermediateOutputPath)") == ""


@pytest.mark.parametrize(
    ("body", "other", "text", "obstacle"),
    [
        (STEP % "taskkill.exe /f /im dotnet.exe", "a.txt", "", "could end your game"),
        (STEP % "cp a ~/Mods &amp;&amp; tModLoader -build .", "a.txt", "", "write to ~/Mods"),
        ("", "Mine/Mine.csproj.user", STEP % "cp a ~/Mods", "write to ~/Mods"),
        ('<Import Project="FAR" />', "a.targets", STEP % "tModLoader -build .", "could pack"),
        ('<Import Project="FAR" />', "a.targets", STEP % "fxc a.fx", ""),
        ('<ProjectReference Include="FAR" />', "A/A.csproj", STEP % "fxc a.fx", "would run in"),
    ],
    ids=["kill", "chain", "user", "imported-packer", "imported-step", "far-project"],
)
def test_a_step_that_would_reach_past_the_copy_is_seen(tmp_path, body, other, text, obstacle):
    put(tmp_path / "Mine" / "build.txt", "buildIgnore = *.user")
    far = put(tmp_path / other, f"<Project>{text}</Project>")
    file = put(tmp_path / "Mine" / "Mine.csproj", PROJECT % body.replace("FAR", str(far)))
    found = " ".join(each.message for each in Project(file).obstacles)
    assert obstacle in found if obstacle else not found


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("script", "left"),
    [
        ("a; b &amp; PACK &amp;&amp; c", "a; b &amp; echo"),
        ("pre-build &amp;&amp; cd /d C:\\tML &amp;&amp; PACK", "pre-build &amp;&amp;echo"),
        ("sh -c &quot;cd a; PACK&quot;", "echo"),
    ],
)
def test_the_copy_runs_what_comes_before_the_packing(tmp_path, script, left, encoding):
    (file := put(tmp_path / "Mine" / "build.txt", "").with_name("Mine.csproj")).write_text(
        PROJECT % STEP % script.replace("PACK", "&quot;tModLoader&quot; -build ."), encoding
    )
    (scratch := tmp_path / "scratch").mkdir()
    [copy] = copy_project(Project(file), scratch).rglob(file.name)
    assert STEP % left in copy.read_text(encoding)


@pytest.mark.slow
def test_a_packages_own_packer_is_switched_off_and_its_other_steps_run(desk):
    source = with_project(
        desk, '<ItemGroup><PackageReference Include="Packer" Version="1.0.0" /></ItemGroup>'
    )
    desk.env["NUGET_PACKAGES"] = str(desk.root / "packages")
    (source / "nuget.config").write_text(
        NO_FEEDS.replace("<clear />", '<clear /><add key="a" value="../feed" />')
    )
    defaults = """<Project><PropertyGroup>
        <EnableModBuilder Condition="'$(EnableModBuilder)' == ''">true</EnableModBuilder>
        <CompileEffect>$(EnableModBuilder)</CompileEffect>
        <TmlBuildPackageMod>true</TmlBuildPackageMod>
    </PropertyGroup></Project>"""
    steps = f"""<Project><Target Name="PackMod" AfterTargets="Build">
        <Touch Files="glow.xnb" AlwaysCreate="true" Condition="$(CompileEffect)" />
        <Touch Files="{desk.saves}/Mods/Mine.tmod" AlwaysCreate="true"
               Condition="$(EnableModBuilder) or $(TmlBuildPackageMod)" />
    </Target></Project>"""
    files = {"build/Packer.props": defaults, "build/Packer.targets": steps}
    publish(source.parent, "Packer", "1.0.0", files)
    result = desk.project.tmlrun("build")
    assert read_files(built_file(result), "glow.xnb".__eq__, 99), result
    assert desk.user_files() == {}


@pytest.mark.slow
def test_the_steps_of_a_strangers_project_run_only_when_trusted(desk):
    mark = desk.root / "mark"
    source = with_project(desk, STEP % f"echo ran > &quot;{mark}&quot;&#10;exit 1")
    del desk.env["TMODLOADER_MOD_SOURCE"]
    (recipe := source / "repro.yaml").write_text(SERVER, "utf-8")
    result = desk.project.tmlrun(recipe, "--out", desk.root / "first")
    assert result.code == 0, result
    assert "give --trust" in result.text
    caveat = "CAVEAT: Mine was built by the game's compiler, without the step Shaders"
    assert caveat in (desk.root / "first" / "junit.xml").read_text("utf-8")
    assert not mark.exists()
    desk.project.tmlrun(recipe, "--out", desk.root / "second", "--trust")
    assert mark.exists()


@pytest.mark.slow
def test_a_ready_file_is_tested_unless_the_source_is_newer(desk):
    source = desk.source("Mine", build="version = 3.1")
    ready = desk.own(source, desk.root / "out")
    (source / "Code.cs").write_text("this is never compiled")
    settings = f"[tmodloader]\nmod_source = '{source}'\nmod_file = '{ready}'"
    desk.project.write("tmlrun.toml", settings)
    os.utime(ready, (later := (source / "Code.cs").stat().st_mtime + 5, later))
    result = desk.run("mods: [Mine==3.1]\nsteps:\n" + SERVER)
    assert result.code == 0, result
    os.utime(source / "Code.cs", (later + 5, later + 5))
    stale = desk.run(SERVER)
    assert stale.code == 2, stale
    assert "Code.cs has changed since" in stale.text
    os.utime(source / "Code.cs", (later, later - 5))
    os.utime(desk.source("Shared") / "Code.cs", (later + 5, later + 5))
    shared = '<ItemGroup><Compile Include="../Shared/*.cs" /></ItemGroup>'
    (source / "Mine.csproj").write_text(PROJECT % shared, "utf-8")
    os.utime(source / "Mine.csproj", (later, later - 5))
    assert "Shared/Code.cs has changed since" in desk.run(SERVER).text


@pytest.mark.parametrize("changed", ["Mine/Code.cs", "Directory.Build.props"])
def test_a_ready_file_is_older_than_what_only_the_project_reads(tmp_path, changed):
    source = put(tmp_path / "Mine" / "build.txt", "buildIgnore = *.cs").parent
    put(source / "Mine.csproj", PROJECT % "")
    ready = put(tmp_path / "Mine.tmod", tmod("Mine"))
    assert read_ready_build("Mine", ready, source).name == "Mine"
    os.utime(put(tmp_path / changed, ""), (later := ready.stat().st_mtime + 5, later))
    with pytest.raises(UsageError, match="has changed since"):
        read_ready_build("Mine", ready, source)
