"""What `tmlrun init` writes for CI."""

import json
import shutil
import subprocess
import tomllib

import pytest

from tests.ci.runner import load
from tests.ci.support import installed_from, lint
from tests.first_day.support import files_in, put
from tests.hosts.machine import lay_out
from tests.launcher.files import tmod
from tests.project import REPOSITORY
from tmlrun.games.tmodloader.project.ci_source import given_source, installed_source
from tmlrun.problems import UsageError

COMMIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}
ARCHIVE = {"archive_info": {}}


@pytest.fixture
def source_for(project, monkeypatch):
    def source_for(origin):
        monkeypatch.syspath_prepend(installed_from(project, origin))
        source = installed_source()
        return source.action or source.requirement

    return source_for


def test_ci_takes_tmlrun_from_where_it_came_from(source_for):
    for url, origin, source in [
        ("https://github.com/o/t.git", COMMIT, "o/t@abc"),
        ("ssh://git@github.com/o/t.js", COMMIT | {"subdirectory": "a/b"}, "o/t.js/a/b@abc"),
        ("https://github.com/o/t/archive/refs/tags/v1.2.tar.gz", ARCHIVE, "o/t@v1.2"),
        ("https://github.com/o/t/releases/download/v1/tmlrun-1.whl", ARCHIVE, "o/t@v1"),
        ("https://example.com/t.git", COMMIT, "git+https://example.com/t.git@abc"),
        ("https://example.com/t.whl", ARCHIVE, "https://example.com/t.whl"),
        ("https://token@github.com/o/t.git", COMMIT, ""),
        ("https://github.com/o/t/releases/download/v1/t.whl?token=1", ARCHIVE, ""),
        ("ssh://git@example.com/t.git", COMMIT, ""),
        ("https://localhost:8000/t.whl", ARCHIVE, ""),
        ("file:///home/me/t.whl", ARCHIVE, ""),
        ("file:///home/me/gone", {"dir_info": {}}, ""),
    ]:
        assert source_for({"url": url, **origin}) == source, url


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git")
def test_a_clone_stands_for_its_remote_once_that_has_its_commit(source_for, tmp_path):
    clone = put(tmp_path / "a clone" / "action.yml", "").parent

    def git(*arguments):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=clone, text=True).strip()

    origin = {"url": clone.as_uri(), "dir_info": {"editable": True}}
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "One", "--no-gpg-sign")
    git("remote", "add", "origin", "git@github.com:o/t.git")
    assert source_for(origin) == ""
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert source_for(origin) == f"o/t@{git('rev-parse', 'HEAD')}"
    unpacked = put(clone / "unpacked" / "action.yml", "").parent
    assert source_for({"url": unpacked.as_uri(), "dir_info": {}}) == ""
    for url in ("https://me:secret@github.com/o/t", str(tmp_path)):
        git("remote", "set-url", "origin", url)
        assert source_for(origin) == ""


def test_a_given_source_must_suit_a_public_workflow(tmp_path, monkeypatch):
    wheel = put(tmp_path / "repository" / "Mod" / "t.whl", "")
    outside = put(tmp_path / "t.whl", "")
    monkeypatch.chdir(wheel.parent)
    for written in ("t.whl", str(wheel), "./Mod/t.whl"):
        assert given_source(written, wheel.parent.parent).requirement == "./Mod/t.whl"
    refused = [str(outside), "../../t.whl", r"C:\t.whl", "~/t.whl", outside.as_uri()]
    refused += ["tmlrun", "tmlrun==1.0", "tmlrun @ git+https://me:secret@example.com/t"]
    refused += ["me:secret@example.com/t.whl", "tmlrun @ /home/me/t.whl", "git+file:/home/me/t"]
    for written in refused:
        with pytest.raises(UsageError) as error:
            given_source(written, wheel.parent.parent)
        assert "secret" not in str(error.value)


@pytest.mark.slow
def test_each_mod_of_a_repository_gets_a_workflow_and_its_dependencies(project, tmp_path):
    top = project.folder
    project.write(".git/HEAD", "")
    project.write(".gitmodules", "")
    installed_from(project, {})
    game = lay_out(tmp_path / "steamapps" / "common" / "tModLoader")
    project.env["TMODLOADER_DIR"] = str(game)
    workshop = tmp_path / "steamapps" / "workshop" / "content" / "1281930"
    put(workshop / "17/2024.8/Gears.tmod", tmod("Gears", needs=["Oil@1.0"], weak=["Unused"]))
    put(workshop / "18/2024.8/Oil.tmod", tmod("Oil"))
    rope = project.write("libs/Rope/build.txt", "weakReferences = Gears").parent
    bells = project.write("Zoë's ${{ x }} - 1/build.txt", "modReferences = Rope, Lost").parent

    def init(folder, *flags):
        project.folder = folder
        return project.tmlrun("init", *flags)

    assert "--mod-name" in init(bells).stderr
    assert files_in(bells).keys() == {"build.txt"}
    result = init(bells, "--mod-name", "Bells")
    assert "fill in `source`" in result.stdout
    assert "where to get Lost." in result.stdout
    table = tomllib.loads((bells / "tmlrun.toml").read_text("utf-8"))["tmodloader"]
    places = {"Rope": "../libs/Rope", "Gears": {"workshop": 17}, "Oil": {"workshop": 18}}
    assert table["dependencies"] == places

    put(rope / "tmlrun.toml", "[tmodloader.dependencies]\nGears = 'Gears.tmod'")
    installed_from(project, {"url": "https://github.com/o/t", **COMMIT})
    result = init(rope)
    assert "tmlrun.toml: Oil = {workshop = 18}\n" in result.stdout
    assert "fill in" not in result.stdout
    before = files_in(top)
    assert init(rope).code == init(bells, "--mod-name", "Bells").code == 0
    assert files_in(top) == before

    workflows = sorted(top.glob(".github/workflows/*"))
    assert [path.name for path in workflows] == ["tmlrun-Rope.yml", "tmlrun.yml"]
    (checkout, second), (_, first) = (load(each)["jobs"]["recipes"]["steps"] for each in workflows)
    assert checkout["with"]["submodules"] == "recursive"
    assert first["with"] == {"folder": "Zoë's ${{ '${{' }} x }} - 1", "source": ""}
    assert load(top / first["uses"] / "action.yml") == load(REPOSITORY / "action.yml")
    assert second == {"uses": "o/t@abc", "with": {"folder": "libs/Rope"}}
    lint(top)


def test_the_actions_steps_pass_actionlint(tmp_path):
    # It reads a composite action's steps only as those of a workflow.
    action = load(REPOSITORY / "action.yml")
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    put(tmp_path / ".github/workflows/action.yml", json.dumps(workflow, indent=1))
    lint(tmp_path)
