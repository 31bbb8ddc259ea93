"""Fetches one file. A broken connection is resumed, and the caller's folder is a throw-away one."""

import re
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, urlsplit

from tmlrun import __version__
from tmlrun.games.tmodloader.host.cache import sha256_of
from tmlrun.problems import SetupError
from tmlrun.reports.console import say

LARGEST = 1 << 30
_CHUNK = 1 << 16
_FRUITLESS_TRIES = 3
_SILENT_SECONDS = 30

Show = Callable[[int, int | None], None]


def download(url: str, target: Path, sha256: str | None) -> None:
    parts = urlsplit(url)
    # An address may carry a token, which has no place in a log.
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    say(f"downloading {shown}", err=True)
    with target.open("wb") as file, _progress() as show:
        furthest = fruitless = 0
        while why := _continue(url, shown, file, show):
            fruitless = 0 if file.tell() > furthest else fruitless + 1
            furthest = max(furthest, file.tell())
            if fruitless == _FRUITLESS_TRIES:
                raise SetupError(
                    f"{shown} can't be downloaded: {why}",
                    "check the connection and try again; nothing was kept",
                )
            time.sleep(0.25 * fruitless)
    require_sha256(target, shown, sha256)


def require_sha256(file: Path, shown: str, sha256: str | None) -> None:
    if sha256 and (found := sha256_of(file)) != sha256.lower():
        raise SetupError(
            f"{shown} has the wrong SHA-256, so nothing of it was kept",
            "it is damaged, or is another file than the one that was meant",
            details=[f"wanted: {sha256.lower()}", f"found:  {found}"],
        )


def _continue(url: str, shown: str, file: BinaryIO, show: Show) -> str | None:
    """Why it is not whole yet, if trying again could help."""
    headers = {"User-Agent": f"tmlrun/{__version__}"}
    if file.tell():
        headers["Range"] = f"bytes={file.tell()}-"
    request = urllib.request.Request(quote(url, safe="%/:?#[]@!$&'()*+,;=~"), headers=headers)
    try:
        response = urllib.request.urlopen(request, timeout=_SILENT_SECONDS)
    except urllib.error.HTTPError as error:
        error.close()
        why = f"the server answered {error.code}"
        if error.code < 500:
            raise SetupError(f"{shown} can't be downloaded: {why}", "check the address") from None
        return why
    except (OSError, HTTPException, ValueError) as error:
        return str(getattr(error, "reason", error))
    with response:
        return _receive(response, shown, file, show)


def _receive(response: HTTPResponse, shown: str, file: BinaryIO, show: Show) -> str | None:
    if response.status != 206:
        file.seek(0)
        file.truncate()
        total = response.length
    elif part := re.fullmatch(
        rf"bytes {file.tell()}-[0-9]+/([0-9]{{1,18}})", response.headers.get("Content-Range", "")
    ):
        total = int(part[1])
    else:
        return "the server sent another part than was asked for"
    while max(total or 0, file.tell()) <= LARGEST:
        show(file.tell(), total)
        try:
            chunk = response.read1(_CHUNK)
        except (OSError, HTTPException) as error:
            return f"the connection broke after {file.tell():,} bytes ({error})"
        if not chunk:
            cut = total is not None and file.tell() < total
            return f"it was cut after {file.tell():,} of {total:,} bytes" if cut else None
        file.write(chunk)
    raise SetupError(f"{shown} is over the limit of {LARGEST >> 30} GB", "check the address")


@contextmanager
def _progress() -> Iterator[Show]:
    if sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = (progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    told = 0

    def show(done: int, total: int | None) -> None:
        nonlocal told
        if total and (percent := 25 * (4 * done // total)) > told:
            told = percent
            say(f"  {percent}% of {total / 1e6:.1f} MB", err=True)

    yield show
