"""How the helper commands print: aligned rows for people, JSON for programs."""

import json
from collections.abc import Iterable, Sequence

import click

from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def say_json(**fields: object) -> None:
    say(json.dumps({"format": 1, **fields}, indent=2, default=str))


def say_rows(rows: Iterable[Sequence[str]], indent: str = "") -> None:
    from rich.cells import cell_len

    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True) if w)
        say(indent + "  ".join(padded).rstrip())


def remark(text: str) -> None:
    say(printable(text), err=True)
