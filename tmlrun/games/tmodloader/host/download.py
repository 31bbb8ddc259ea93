"""This module downloads one file, and resumes it if the connection breaks."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import httpx2
import tenacity

from tmlrun import __version__
from tmlrun.games.tmodloader.formats.files import sha256_of
from tmlrun.problems import SetupError
from tmlrun.reports.console import say

_LARGEST_BYTES = 1 << 30
_TRIES_WITHOUT_PROGRESS = 3
_TIMEOUT_SECONDS = 30

_ShowProgress = Callable[[int, int | None], None]


class _Interrupted(Exception):
    """A request has failed in a way that a retry may cure."""


def download(url: str, target: Path, sha256: str | None) -> None:
    """Downloads `url` to `target`, which the caller must discard if this raises SetupError."""
    parts = urlsplit(url)
    # An address may carry a token, which has no place in a log.
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    say(f"downloading {shown}", err=True)
    with target.open("wb") as file, _progress_display() as show:
        try:
            while not _download_more(url, shown, file, show):
                pass
        except _Interrupted as error:
            advice = "check the connection and try again; nothing was kept"
            raise SetupError(f"{shown} can't be downloaded: {error}", advice) from None
    require_sha256(target, shown, sha256)


def require_sha256(file: Path, shown: str, sha256: str | None) -> None:
    if sha256 and (found := sha256_of(file)) != sha256.lower():
        raise SetupError(
            f"{shown} has the wrong SHA-256, so nothing of it was kept",
            "it is damaged, or is another file than the one that was meant",
            details=[f"wanted: {sha256.lower()}", f"found:  {found}"],
        )


@tenacity.retry(
    retry=tenacity.retry_if_exception_type(_Interrupted),
    stop=tenacity.stop_after_attempt(_TRIES_WITHOUT_PROGRESS),
    wait=tenacity.wait_incrementing(start=0.25, increment=0.25),
    reraise=True,
)
def _download_more(url: str, shown: str, file: BinaryIO, show: _ShowProgress) -> bool:
    """Requests the rest of the file, with retries until it grows. Returns whether it is whole."""
    start = file.seek(0, os.SEEK_END)
    headers = {"User-Agent": f"tmlrun/{__version__}", "Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    try:
        with httpx2.stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS
        ) as response:
            _write_response(response, shown, file, show)
    # A proxy variable that httpx2 can't use is an ImportError or a ValueError.
    except (_Interrupted, httpx2.HTTPError, httpx2.InvalidURL, ImportError, ValueError) as error:
        if file.tell() <= start:
            raise _Interrupted(str(error)) from None
        return False
    return True


def _write_response(
    response: httpx2.Response, shown: str, file: BinaryIO, show: _ShowProgress
) -> None:
    """Writes a response's body at its place in the file. Raises unless the file is then whole."""
    if not response.is_success:
        why = f"the server answered {response.status_code}"
        if response.is_server_error:
            raise _Interrupted(why)
        raise SetupError(f"{shown} can't be downloaded: {why}", "check the address")
    if response.status_code != httpx2.codes.PARTIAL_CONTENT:
        file.seek(0)
        total = int(response.headers.get("Content-Length", 0))
    elif part := re.fullmatch(
        rf"bytes {file.tell()}-[0-9]+/([0-9]{{1,18}})", response.headers.get("Content-Range", "")
    ):
        total = int(part[1])
    else:
        raise _Interrupted("the server sent another part than was asked for")
    try:
        for chunk in response.iter_raw():
            if max(total, file.tell() + len(chunk)) > _LARGEST_BYTES:
                message = f"{shown} is over the limit of {_LARGEST_BYTES >> 30} GB"
                raise SetupError(message, "check the address")
            file.write(chunk)
            show(file.tell(), total or None)
    except httpx2.TransportError as error:
        if not total:
            raise _Interrupted(
                f"the connection broke after {file.tell():,} bytes ({error})"
            ) from None
    if file.tell() < total:
        raise _Interrupted(f"it was cut after {file.tell():,} of {total:,} bytes")
    file.truncate()


@contextmanager
def _progress_display() -> Iterator[_ShowProgress]:
    """Yields a function that shows progress: a bar in a terminal, or else a line each quarter."""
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
