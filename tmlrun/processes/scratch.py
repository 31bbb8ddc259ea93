"""Throw-away folders."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tmlrun.processes import keeper


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Removed afterwards, also if the runner is killed. The removal follows no link."""
    keeper.start()
    with tempfile.TemporaryDirectory(
        prefix="tmlrun-", dir=parent, ignore_cleanup_errors=True
    ) as name:
        keeper.tell("keep", name)
        yield Path(name).resolve()
    keeper.tell("forget", name)
