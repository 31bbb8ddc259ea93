"""This module holds the functions that `import tmlrun` offers."""

import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tmlrun.api.results import RunResult, ScenarioInfo
from tmlrun.api.running import Request, load_cases, open_request, run_cases
from tmlrun.problems import ExitCode
from tmlrun.runner.game import GameOptions
from tmlrun.runner.selection import Selection
from tmlrun.runner.suite import Retries

AnyPath = str | os.PathLike[str]


def load(*paths: AnyPath, vars: Mapping[str, Any] | None = None) -> list[ScenarioInfo]:
    """Lists the scenarios of these recipes and folders. Raises UsageError with every mistake."""
    cases = load_cases(Request(list(map(Path, paths)), vars or {}))
    found = (case.scenario for case in cases)
    return [
        ScenarioInfo(each.name, each.file, each.header.tags, each.header.skip) for each in found
    ]


def run(
    *paths: AnyPath,
    vars: Mapping[str, Any] | None = None,
    sim: bool = False,
    attach: bool = False,
    unprotected: bool = False,
    tags: str | Iterable[str] = (),
    keywords: str | Iterable[str] = (),
    no_client: bool = False,
    require: int = 0,
    retries: int = 0,
    fail_on_flaky: bool = False,
    fail_fast: bool = False,
    jobs: int = 1,
    reuse: bool = False,
    out: AnyPath | None = None,
    cancel: threading.Event | None = None,
) -> RunResult:
    """Runs recipes as `tmlrun run` does with the flags of these names, and prints nothing.

    A failure is in the result; UsageError means that nothing was started. Ctrl-C raises
    KeyboardInterrupt once all is cleaned up. Setting `cancel` ends the run with exit code 130.
    """
    request = Request(
        paths=list(map(Path, paths)),
        overrides=vars or {},
        selection=Selection(
            tags=_as_list(tags), keywords=_as_list(keywords), no_client=no_client, require=require
        ),
        options=GameOptions(sim=sim, attach=attach, unprotected=unprotected),
        retries=Retries(retries, fail_on_flaky),
        fail_fast=fail_fast,
        jobs=jobs,
        reuse=reuse,
        out=None if out is None else Path(out),
    )
    with open_request(request) as loaded:
        result = run_cases(loaded.request, loaded.cases, cancel=cancel)
    if result.exit_code == ExitCode.INTERRUPTED and not (cancel and cancel.is_set()):
        raise KeyboardInterrupt
    return result


def _as_list(given: str | Iterable[str]) -> list[str]:
    """Returns the strings as a list, where a single string counts as one item."""
    return [given] if isinstance(given, str) else list(given)
