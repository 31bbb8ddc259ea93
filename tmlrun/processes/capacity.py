"""This module tells how much memory and how many cores are there for another process.

A container sees the whole machine's figures, so on Linux they are capped by its control groups.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MEMORY_MARGIN = 1 << 30
# Each has the files of the limit and the use, and the row of memory.stat that can be reclaimed.
_MEMORY_FILES = [
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.high", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
]


def has_room_for(bytes_needed: int) -> bool:
    """Tells whether that much memory is free, with a gigabyte left for what is running to grow."""
    return free_memory() >= bytes_needed + _MEMORY_MARGIN


def free_memory(root: Path = Path("/")) -> int:
    """Returns the bytes that can be taken without swapping, or passing a control group's limit."""
    import psutil

    free = [int(psutil.virtual_memory().available)]
    for group in _control_groups("memory", root):
        for limit, use, reclaimable in _MEMORY_FILES:
            # A group without a limit has no such file, or "max" in it.
            with suppress(OSError, ValueError):
                free.append(int((group / limit).read_text()) - int((group / use).read_text()))
                rows = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                free[-1] += int(rows.get(reclaimable, 0))
    return max(0, min(free))


def usable_cores(root: Path = Path("/")) -> float:
    """Returns the number of cores that this process may keep busy, which a quota can split."""
    cores: list[float] = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        cores.append(len(os.sched_getaffinity(0)))
    for group in _control_groups("cpu", root):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            # A group without a quota has no such file, or "max" or -1 in it.
            with suppress(OSError, ValueError):
                words = " ".join((group / name).read_text() for name in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    cores.append(quota / period)
    return min(cores)


def _control_groups(controller: str, root: Path) -> Iterator[Path]:
    """Yields the folders of this process's control group and of those above it, in v1 and v2."""
    try:
        lines = (root / "proc/self/cgroup").read_text(errors="replace").splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        mount = root / "sys/fs/cgroup" / (controller if controllers else "")
        # A container may have its own group mounted as the top one, whatever the path says.
        group = PurePosixPath(path.lstrip("/"))
        yield from (mount / each for each in (group, *group.parents))
