"""The real command, with a pipe or a terminal for its input."""

import os
import re
import select
import subprocess
import sys
import textwrap
import time

import pytest

from tests.project import TMLRUN, Result, require_no_fault

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"


def piped(project, text, *flags):
    done = subprocess.run(
        [*TMLRUN, "shell", "--out", project.out, *(flags or ["--sim"])],
        cwd=project.folder,
        env=project.env,
        input=textwrap.dedent(text),
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=False,
    )
    require_no_fault(done.stdout, done.stderr)
    return Result(done.returncode, done.stdout, done.stderr, project.out)


class Screen:
    """The command on a terminal of its own, where Ctrl-C is a signal as it is for a person."""

    def __init__(self, project, *arguments):
        if sys.platform == "win32":
            pytest.skip("Windows has no pty")
        import fcntl
        import termios

        self._project = project
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 160))
        self.process = subprocess.Popen(
            [*TMLRUN, *arguments, "--out", project.out],
            cwd=project.folder,
            env=project.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)
        self._output, self._read_up_to = b"", 0

    @property
    def text(self):
        return _ESCAPE.sub("", self._output.decode(errors="replace"))

    def expect(self, text):
        """Waits for it to show, after whatever was expected before."""
        deadline = time.monotonic() + 60
        while (found := self._output.find(text.encode(), self._read_up_to)) < 0:
            assert self._read(deadline), f"no {text!r} in:\n{self.text}"
        self._read_up_to = found + len(text.encode())

    def await_prompt(self):
        # Each prompt switches bracketed paste on, once the terminal is raw.
        self.expect("\x1b[?2004h")

    def press(self, keys):
        os.write(self._ours, keys.encode())

    def enter(self, line):
        self.await_prompt()
        self.press(line + "\r")

    def leave(self):
        self.await_prompt()
        self.press(CTRL_D)
        return self.finish()

    def finish(self):
        deadline = time.monotonic() + 60
        while self._read(deadline):
            pass
        require_no_fault(stdout="", stderr=self.text)  # a terminal has both in one
        return Result(self.process.wait(10), self.text, "", self._project.out)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    def _read(self, deadline):
        if not select.select([self._ours], [], [], max(0, deadline - time.monotonic()))[0]:
            return False
        try:
            chunk = os.read(self._ours, 65536)
        except OSError:
            return False
        self._output += chunk
        return bool(chunk)
