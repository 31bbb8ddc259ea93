"""One scenario's folder and processes, and what was found wrong with it."""

import ctypes
import hashlib
import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from xml.etree import ElementTree

import psutil

FALSE_PASS, FALSE_ALARM = "false passes", "false alarms"
DAMAGED, STRAY, OTHER = "damaged saves", "stray processes", "other"
STORE = ".tmlrun-snapshots"
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """From now on all that this process starts stays its descendant, and nothing else does."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError("this process can't adopt orphans")


def descendants(pid=None):
    """The live ones, with their command lines."""
    found = {}
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    found[process] = process.cmdline()
    return found


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): hashlib.sha256(p.read_bytes()).digest() for p in paths}


def saves_in(folder):
    """All but tmlrun's snapshots."""
    return {k: v for k, v in files_in(folder).items() if not k.startswith(STORE)}


class Trial:
    def __init__(self, folder, stock, random, *, may_mount=False):
        self.folder, self.stock, self.random = folder, stock, random
        self.out, self.saves = folder / "results" / "out", folder / "disk" / "saves"
        self.findings, self.story = [], []
        self.must_fail = False
        self._may_mount, self._file_limit = may_mount, None
        for name in ("temp", "home", "results", "disk"):
            (folder / name).mkdir(parents=True)
        foreign = ("TMODLOADER_", "GITHUB_", "XDG_", "WSL_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)} | {
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "temp"),
            "TMLRUN_CACHE_DIR": str(stock / "cache"),
            "TMLRUN_SEARCH": "0",
        }

    def found(self, kind, what):
        self.findings.append((kind, what))

    def start(self, *arguments):
        self.story.append(f"$ tmlrun {' '.join(map(str, arguments))}")
        process = subprocess.Popen(
            [sys.executable, "-m", "tmlrun", *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if self._file_limit:
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (self._file_limit,) * 2)
        return process

    def start_recipe(self, recipe, *flags, out=None):
        out = out or self.out
        (self.folder / f"{out.name}.yaml").write_text(json.dumps(recipe, indent=1))
        return self.start(f"{out.name}.yaml", "--out", out, *flags)

    def finish(self, process):
        try:
            output, _ = process.communicate(timeout=600)
        except subprocess.TimeoutExpired:
            self.found(STRAY, "the runner never ended")
            process.kill()
            output, _ = process.communicate()
        self.story += [output, f"exit {process.returncode}"]
        # Python's own answer to a Ctrl-C that comes while it starts is no fault of tmlrun's.
        cut_at_start = output.rstrip().endswith("KeyboardInterrupt")
        if cut_at_start and process.returncode == 1 and "/tmlrun/" not in output:
            return -signal.SIGINT
        if "\nTraceback" in f"\n{output}" and not cut_at_start:
            self.found(OTHER, "a traceback")
        if "tmlrun didn't expect this" in output:
            self.found(OTHER, "an unforeseen error")
        return process.returncode

    def tmlrun(self, *arguments):
        return self.finish(self.start(*arguments))

    def wait_for(self, process, probe, pause=0.01):
        while process.poll() is None and not probe():
            time.sleep(pause)

    def steps_that(self, happened):
        """How many have `Started` or `Finished`. It times the faults, and judges nothing."""
        streams = self.out.glob("*/events.jsonl")
        return sum(each.read_bytes().count(f'"Step{happened}"'.encode()) for each in streams)

    def judge(self, code, passes, *, failure=(1,), out=None):
        """`passes` is the truth, or None if the fault came too late to tell."""
        self.must_fail |= passes is False
        if passes is False and (claims := _claims_of_a_pass(code, out or self.out)):
            self.found(FALSE_PASS, f"a pass according to {', '.join(claims)}")
        elif passes and code != 0:
            self.found(FALSE_ALARM, f"exit code {code}")
        elif passes is False and code not in failure:
            self.found(OTHER, f"exit code {code} for a failure")

    def require_saves(self, *states):
        if (now := saves_in(self.saves)) not in states:
            differ = sorted({name for name, _ in now.items() ^ states[0].items()})
            self.found(DAMAGED, f"these differ: {', '.join(differ[:6])}")

    @contextmanager
    def own_disk(self, folder):
        """Gives the function that leaves only so many bytes free there, or with None, plenty."""
        filler = folder / "filler"

        def leave(room):
            self.story.append(f"room in {folder.name}: {room}")
            filler.unlink(missing_ok=True)
            if not self._may_mount:
                self._file_limit = room and room // 8 + 1
            elif room is not None:
                disk = os.statvfs(folder)
                filler.write_bytes(bytes(max(0, disk.f_bavail * disk.f_frsize - room)))

        if self._may_mount:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], check=True)
        try:
            yield leave
        finally:
            if self._may_mount:
                subprocess.run(["umount", "--lazy", folder], check=True)

    def end_strays(self):
        deadline = time.monotonic() + 15
        while (left := descendants()) and time.monotonic() < deadline:
            time.sleep(0.05)
        for process, command in left.items():
            self.found(STRAY, f"process {process.pid}: {' '.join(command)[:120]}")
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(psutil.Process().children(), timeout=5)


def _claims_of_a_pass(code, out):
    claims = ["the exit code"] * (code == 0)
    for path in (out / "summary.json", *out.glob("*/report.json")):
        with suppress(FileNotFoundError):
            said = json.loads(path.read_bytes())
            if said.get("exit_code") == 0 or said.get("status") in ("passed", "flaky"):
                claims.append(path.name)
    with suppress(FileNotFoundError):
        if not {"failure", "error"} & {e.tag for e in ElementTree.parse(out / "junit.xml").iter()}:
            claims.append("junit.xml")
    return claims
