"""Work that is killed, or meets a full disk, at each of its changes to a file in turn."""

import errno
import io
import itertools
import json
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path

from tests.saves.support import Result, exit_code_of, forked, kill
from tests.system import KILLED, ON_WINDOWS
from tmlrun.games.tmodloader.host import save_layout


def disk_full(_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def every_point(template, work, harm, lasting=False):
    """Yields a copy of `template` and the result, for each point at which `work` can be harmed.

    `work` is given the copy, and a function to call when the harm may begin.
    """
    if ON_WINDOWS:
        results = _in_one_child(template, work, harm, lasting)
    else:
        results = _results(template, work, harm, lasting, forked)
    for number, result in enumerate(results, 1):
        if "[harmed" not in result.text:
            assert result.code == 0, result.text
            assert number > 3, "the operations were not seen"
            return
        if harm is kill:
            assert result.code == KILLED, result.text
        elif result.code != 0:
            assert result.code == 3, result.text
            assert "No space left on device" in result.words
        yield _copy_of(template, number), result
        shutil.rmtree(_copy_of(template, number))


def _copy_of(template, number):
    return template.with_name(f"copy {number}")


def _results(template, work, harm, lasting, run):
    for number in itertools.count(1):
        copy = shutil.copytree(template, _copy_of(template, number), symlinks=True)
        yield (result := run(partial(work, copy, _At(number, harm, lasting).begin)))
        if "[harmed" not in result.text:
            return


def _in_one_child(template, work, harm, lasting):
    """Without fork, a child for each of hundreds of points is too slow, so one does them all.

    It can't be killed, so it exits instead, and is refused every change to a file on its way out.
    """
    if harm is kill:
        harm, lasting = _exit, True

    def report():
        if harm is _exit:
            # On the way out, a lock's finalizer is refused too.
            sys.unraisablehook = lambda _: None
        results = _results(template, work, harm, lasting, _in_this_process)
        print(json.dumps([vars(each) for each in results]))

    child = forked(report)
    assert child.code == 0, child.text
    return [Result(**each) for each in json.loads(child.text)]


def _exit(_):
    sys.exit(KILLED)


def _in_this_process(work):
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
        code = exit_code_of(work)
    _At.active = None
    return Result(code, output.getvalue())


class _At:
    """Calls `harm` just before the Nth change to a file, and with `lasting` before each later one.

    Between two changes the disk stays the same, so these are all the states that a kill can leave.
    """

    NEED_ROOM = ("create", "write", "fsync", "os.mkdir", "os.rename")
    active = None

    def __init__(self, number, harm, lasting):
        self.left, self.harm, self.lasting = number, harm, lasting

    def begin(self):
        # Listing the machine's processes is most of a command's time, and changes no file.
        save_layout.live_game = lambda _: None
        _watch_changes()
        _At.active = self

    def before(self, operation):
        if self.harm is disk_full and operation not in self.NEED_ROOM:
            return
        # A kill can't tell before a flush from after it.
        if self.harm is not disk_full and operation == "fsync":
            return
        self.left -= 1
        if self.left == 0:
            print(f"[harmed at {operation}]")
        if self.left == 0 or (self.left < 0 and self.lasting):
            self.harm(operation)


def _before(operation):
    if _At.active:
        _At.active.before(operation)


class _Writer(io.BufferedWriter):
    def write(self, data):
        half = super().write(data[: len(data) // 2])
        self.flush()
        _before("write")
        return half + super().write(data[half:])


def _audit(event, args):
    if event == "os.mkdir" and Path(args[0]).exists():
        return
    if event == "os.remove" and args[1] == -1 and not os.path.lexists(args[0]):
        return
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.utime", "os.chmod"):
        _before(event)
    elif event == "open" and args[2] & os.O_CREAT:
        _before("create" if not Path(args[0]).exists() else "open")


@cache
def _watch_changes():
    real_open = Path.open

    def open_(path, mode="r", *args, **options):
        if mode == "xb":
            return _Writer(io.FileIO(path, mode))
        return real_open(path, mode, *args, **options)

    Path.open = open_
    os.fsync = lambda _: _before("fsync")
    sys.addaudithook(_audit)
