"""The workflow that `init` writes, run step by step against the stand-ins."""

import json
import os
import shlex
import shutil
import socket
import sys
import tarfile
from pathlib import Path

import pytest
from PIL import Image

from tests.ci.runner import load, run_job
from tests.ci.support import installed_from, put_program
from tests.first_day.support import put
from tests.manual.pages import blocks
from tests.project import REPOSITORY, TMLRUN
from tests.standin.install import CECIL

WORKFLOW = ".github/workflows/tmlrun.yml"
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it is for bash")
COMMIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.fixture
def calls(project, steam, tmp_path):
    """Replaces each program that would fetch or install, and returns what they were called with."""
    folder, log = tmp_path / "programs", put(tmp_path / "calls", "")
    record = f'printf "%s\\n" "${{0##*/}}" "$@" "" >> {shlex.quote(str(log))}'
    with tarfile.open(tmp_path / "steamcmd.tgz", "w:gz") as archive:
        archive.add(steam.program, "steamcmd.sh")
    packed = shlex.quote(str(tmp_path / "steamcmd.tgz"))
    scripts = {
        "python": f"""case $2 in
            venv) for venv; do :; done
                mkdir -p "$venv/bin"
                cp {shlex.quote(str(folder))}/python "$venv/bin"
                cp {shlex.quote(str(folder))}/installed "$venv/bin/tmlrun";;
            pip) {record};;
            *) exec {shlex.quote(sys.executable)} "$@";;
            esac""",
        "python3": 'exec python "$@"',
        "installed": f'{record}\n[ -n "$ONLY_RECORD" ] || exec {shlex.join(TMLRUN)} "$@"',
        "curl": f'{record}; if [ "$4" = -o ]; then cp {packed} "$5"; else cat {packed}; fi',
        "dpkg": "exit 1",
        "sudo": record,
        "apt-get": record,
    }
    for name, script in scripts.items():
        put_program(folder / name, script)
    project.env["PATH"] = os.pathsep.join([str(folder), project.env["PATH"]])

    def take():
        made = [call.split("\n") for call in log.read_text("utf-8").split("\n\n")[:-1]]
        log.write_text("")
        return made

    # A download that a mistake lets through ends at this port, which nothing listens on.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        project.env = {k: v for k, v in project.env.items() if not k.lower().endswith("_proxy")}
        project.env["HTTPS_PROXY"] = proxy
        yield take


@pytest.mark.slow
def test_a_mod_goes_from_init_to_a_green_run_and_a_bug_turns_it_red(desk, steam, calls):
    project, top = desk.project, desk.project.folder
    gears = desk.game.tmod(desk.source("Gears"))
    steam.publish(17, "2024.8/Gears.tmod", gears.read_bytes())
    subscribed = put(desk.workshop / "17/2024.8/Gears.tmod", gears.read_bytes())
    project.write(".git/HEAD", "")
    project.write("global.json", '{"sdk": {"version": "8.0.100", "rollForward": "major"}}')
    mod = project.folder = project.write("my mods/Bells/build.txt", "modReferences = Gears").parent
    code = """namespace Bells;
        public class Bells : Terraria.ModLoader.Mod {} public class Gear : Gears.Thing {}
        public class Wisp : Terraria.ModLoader.ModNPC { public override void AI() { BUG } }"""
    Image.new("RGBA", (16, 16)).save(mod / "Wisp.png")
    put(mod / "Bells.cs", code.replace("BUG", ""))
    installed_from(project, {"url": "https://github.com/o/t", **COMMIT})
    assert "For CI" not in project.tmlrun("init").stdout

    # The runner has no Steam. The stand-in is in its cache, as a release that was fetched before.
    subscribed.unlink()
    del project.env["TMODLOADER_DIR"], project.env["TMODLOADER_SAVE_DIR"]
    cache = project.temp / "runner" / "tmlrun-cache"
    shutil.copytree(project.env.pop("TMLRUN_CACHE_DIR"), cache, dirs_exist_ok=True)
    shutil.copytree(desk.game.folder, cache / "releases-1" / "2024.8.3.0", symlinks=True)
    settings = (mod / "tmlrun.toml").read_text("utf-8")
    put(mod / "tmlrun.toml", settings.replace('# version = "YYYY.MM.X.Y"', 'version = "2024.08"'))
    inputs = {} if CECIL in os.environ else {"sweep-args": ""}

    job = run_job(project, top, top / WORKFLOW, **inputs)
    assert job.passed, job.text
    assert ["python", "-m", "pip", "install", "--quiet", "--", str(REPOSITORY)] in calls()
    assert steam.take_starts() == 1
    assert (job.temp / "summary.md").read_text("utf-8").count("### ") == 2
    assert job.used["actions/setup-dotnet"]["global-json-file"] == str(top / "global.json")
    assert job.used["actions/cache/save"] == job.used["actions/cache/restore"]
    assert job.used["actions/cache/save"]["path"] == str(cache)
    results = Path(job.used["actions/upload-artifact"]["path"])
    for name in ("recipes", "sweep"):
        summary = json.loads((results / name / "summary.json").read_bytes())
        assert (summary["exit_code"], summary["bot"], summary["stand_in"]) == (0, True, True)

    put(mod / "Bells.cs", code.replace("BUG", "throw new System.Exception();"))
    put(mod / "playtests" / "slip.yaml", "steps:\n- lanch")
    steam.fail("offline", "offline", "offline")
    job = run_job(project, top, top / WORKFLOW, **{"sweep-args": "-k Wisp"})
    assert not job.passed
    assert "::error file=my mods/Bells/playtests/slip.yaml,line=2," in job.text
    assert "::error file=my mods/Bells/Bells.cs,line=3," in job.text
    results = Path(job.used["actions/upload-artifact"]["path"])
    assert "lanch" in (results / "recipes" / "junit.xml").read_text("utf-8")
    assert "Wisp.AI" in (results / "sweep" / "junit.xml").read_text("utf-8")
    [caveat] = json.loads((results / "sweep" / "summary.json").read_bytes())["caveats"]
    assert caveat.startswith("an earlier copy of Gears is used")
    assert (steam.take_starts(), "actions/cache/save" in job.used) == (3, True)

    # GitLab runs a job's lines in one shell, until one fails.
    gitlab = load(blocks("docs/ci.md", "yaml")[1])["recipes"]
    project.folder = mod
    project.env |= gitlab["variables"] | {"TMLRUN_CACHE_DIR": str(cache)}
    script = "\n".join(gitlab["script"])
    result = project.finish(project.spawn(["bash", "-eo", "pipefail", "-c", script], project.env))
    assert (result.code, steam.take_starts()) == (2, 1), result
    [junit] = mod.glob(gitlab["artifacts"]["reports"]["junit"])
    assert "lanch" in junit.read_text("utf-8")


@pytest.mark.slow
def test_inputs_stay_text_and_a_wrong_one_is_no_pass(project, calls):
    top, odd = project.folder, "a 'b' $(touch ran) `touch ran` ${{ x }} * ;é"
    project.write(".git/HEAD", "")
    project.folder = project.write(f"{odd}/build.txt", "side = Client").parent
    installed_from(project, {})
    project.tmlrun("init", "--mod-name", "Bells")
    project.env["ONLY_RECORD"] = "1"

    def run(**inputs):
        return run_job(project, top, top / WORKFLOW, **inputs), calls()

    for inputs in ({}, {"source": "tmlrun"}, {"source": "./t.whl", "sweep": "yes"}):
        job, made = run(**inputs)
        assert (job.passed, made, "::error" in job.text) == (False, [], True)
    job, made = run(source=f"./{odd}.whl")
    assert job.passed, job.text
    assert [call[-1] for call in made] == [f"./{odd}.whl", "install", "build"]
    inputs = {"source": "./t.whl", "recipes": "playtests 'b c'", "sweep": "true"}
    words = f"-k {shlex.quote(odd)}\n--tag $(touch${{IFS}}ran)"
    job, [_, recipes, sweep] = run(**inputs, args=words, client="true", **{"sweep-args": words})
    assert recipes[1:-2] == ["run", "playtests", "b c", "-k", odd, "--tag", "$(touch${IFS}ran)"]
    assert sweep[1:-2] == ["sweep", *recipes[4:-2]]
    assert list(top.parent.rglob("ran")) == []
