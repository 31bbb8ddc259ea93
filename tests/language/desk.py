"""The command line in this process, which is quick enough for hundreds of recipes."""

import io
import json
import re
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from tests.project import Result
from tmlrun.cli.main import main

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
# These are the ways in which editors and shells save a text.
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16 and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "trailing tabs": lambda text: text.replace("\n", "\t\n").encode(),
}


def tmlrun(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with (
        patch("sys.argv", ["tmlrun", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Result(ended.value.code, out.getvalue(), err.getvalue(), Path("out"))


def cases_in(name):
    """The recipes of a file in which each starts with `=== its title`."""
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    _, *parts = re.split(r"^=== (.*)\n", text, flags=re.MULTILINE)
    assert len(set(parts[::2])) == len(parts[::2])
    return dict(zip(parts[::2], parts[1::2], strict=True))


class Desk:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode())
        return path

    def check(self, recipe, *flags):
        self.write("r.yaml", recipe)
        return tmlrun("check", "r.yaml", *flags)

    def checked(self, recipe, *flags):
        result = self.check(recipe, "--json", *flags)
        data = json.loads(result.stdout)
        assert (result.code, data["ok"]) == ((2, False) if data["problems"] else (0, True))
        return data

    def messages(self, recipe, *flags):
        return [problem["message"] for problem in self.checked(recipe, *flags)["problems"]]
