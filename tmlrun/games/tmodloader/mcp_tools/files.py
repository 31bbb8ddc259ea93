"""This module has the tools for tModLoader's logs, code and saves. They need no running game."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from tmlrun.games.tmodloader.host.inventory import install_folder, take_inventory
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.launching.real_saves import TmlSaves, resolve_world, take_snapshot
from tmlrun.games.tmodloader.lookup.api_index import ApiIndex, find_assembly
from tmlrun.games.tmodloader.lookup.log_files import Chunk, Filter, Logs, Place
from tmlrun.games.tmodloader.mcp_tools.foreign_snapshots import (
    ForeignSnapshot,
    find_foreign_snapshots,
    read_foreign_snapshot,
)
from tmlrun.mcp.calls import Result, Seconds, SecondsOrZero, this_call, tool
from tmlrun.mcp.current import Toolset
from tmlrun.problems import TmlrunError, UsageError, suggest
from tmlrun.saves import journal
from tmlrun.saves.labels import BEFORE_RUN, check_label
from tmlrun.saves.manifest import Snapshot, Unusable
from tmlrun.saves.store import SnapshotStore, Unreadable

Offset = Annotated[int, Field(ge=0, lt=1 << 53)]

# tmodloader-mcp's one undo snapshot has this label.
_LATEST_UNDO = "auto-before-restore"


class FileTools(Toolset):
    """`FileTools` read the game's logs, the user's inventory and the game's API."""

    @tool("Read a log's end", "reads")
    def logs(
        self,
        name: str = "client.log",
        previous: bool = False,
        contains: str | None = None,
        lines: Annotated[int, Field(ge=0, le=100_000)] = 80,
    ) -> Result:
        """Get the end of a log of this run, or of the `previous` one. `contains` keeps the records
        with that text, each with its stack."""
        logs = _installed_logs()
        result: Result = {"name": logs.named(name), "previous": previous}
        try:
            found = logs.tail(name, lines, Filter(contains or ""), previous=int(previous))
        except UsageError as error:
            return result | {"found": False, "lines": [], "note": f"{error}; see `log_files`"}
        return result | {"found": True, "lines": found[-lines:]}

    @tool("List the logs", "reads")
    def log_files(self) -> Result:
        """List the logs that there are, and how many earlier runs are archived."""
        logs = _installed_logs()
        return {"logs": sorted(logs.current()), "archived_runs": len(logs.archives())}

    @tool("Read on in a log", "reads")
    def log_since(
        self,
        name: str,
        offset: Offset = 0,
        contains: str | None = None,
        fingerprint: str | None = None,
    ) -> Result:
        """Get the whole lines after `offset`. Pass back `next_offset` and `fingerprint` to go on;
        `restarted` says that a new run has begun the log anew."""
        place = Place(offset, fingerprint or "")
        chunk = next(_installed_logs().follow(name, place, Filter(contains or "")))
        return _log_chunk_as_json(chunk) | {"truncated": chunk.truncated}

    @tool("Wait for a log line", "reads")
    def log_watch(
        self,
        name: str,
        contains: Annotated[str, Field(min_length=1)],
        offset: Offset = 0,
        fingerprint: str | None = None,
        timeout: SecondsOrZero = 60.0,
        poll: Seconds = 1.0,
    ) -> Result:
        """Wait for a line after `offset` with this text. To see only new ones, pass the
        `next_offset` of `log_since`. It looks ten times a second, whatever `poll` is."""
        started, place = time.monotonic(), Place(offset, fingerprint or "")
        polls, restarted = 0, False
        for chunk in _installed_logs().follow(name, place, Filter(contains), started + timeout):
            this_call.get().raise_if_cancelled()
            polls, restarted = polls + 1, restarted or chunk.restarted
            if chunk.lines:
                break
        result = {"matched": bool(chunk.lines), **_log_chunk_as_json(chunk), "restarted": restarted}
        return result | {"elapsed": round(time.monotonic() - started, 3), "polls": polls}

    @tool("List worlds, characters and mods", "reads")
    def inventory(self) -> Result:
        """List the user's worlds, characters and mods, by the names that tools take."""
        settings = read_settings()
        found, drives = take_inventory(settings), settings.windows and settings.windows.drives
        return {
            "worlds": [
                {"name": world.name, "path_win": drives.to_windows(world.path) if drives else None}
                for world in found.worlds
            ],
            "players": [each.name for each in found.characters],
            "mods": [
                {"name": mod.name, "enabled": mod.enabled, "built_here": mod.local}
                for mod in found.mods
            ],
        }

    @tool("Search the game's API", "reads")
    def api_search(
        self,
        query: str,
        kind: Literal["type", "field", "property", "method", "event"] | None = None,
        limit: Annotated[int, Field(ge=1, le=1000)] = 40,
    ) -> Result:
        """Find the installed game's types and members whose path has each word of `query`."""
        index = ApiIndex(find_assembly(read_settings()), this_call.get().set_progress)
        found = index.search(query, kind=kind, limit=limit)
        matches = [
            {"path": each.path, "kind": each.kind, "type": each.type, "signature": each.signature}
            for each in found.matches
        ]
        return {"matches": matches, "indexed": found.indexed, "truncated": found.total > limit}


def _installed_logs() -> Logs:
    """Returns the log files of the configured install."""
    return Logs(install_folder(read_settings()))


def _log_chunk_as_json(chunk: Chunk) -> Result:
    return {
        "lines": chunk.lines,
        "next_offset": chunk.next.offset,
        "restarted": chunk.restarted,
        "fingerprint": chunk.next.fingerprint,
    }


def find_saved_world(save_dir: Path, name_or_path: str) -> Path:
    """Returns the file of the saved world that a tool or a setting names."""
    return resolve_world(save_dir, name_or_path, "name one of `inventory`")


class SnapshotTools(Toolset):
    """`SnapshotTools` take, restore and list snapshots of the real save directory."""

    _latest_undo = _LATEST_UNDO

    @tool("Take a snapshot", "writes")
    def save_snapshot(self, label: str) -> Result:
        """Copy every character, the configured world and the one last launched (with neither,
        every world), while the game is stopped. A snapshot of that label is replaced."""
        check_label(label)
        if label.lower() == _LATEST_UNDO:
            raise UsageError(f'the label "{label}" is reserved', "choose another label")
        with self._lock_saves(TmlSaves()) as store:
            journal.require_recovered(store)
            setup = self.current.setup
            names = filter(None, (read_settings().world, setup.world if setup else None))
            worlds = [find_saved_world(store.save_dir, name) for name in names]
            return _snapshot_as_json(take_snapshot(store, label, worlds, replace=True))

    @tool("Restore a snapshot", "destroys")
    def save_restore(self, label: str) -> Result:
        """Put a snapshot's worlds and characters back, and leave all others alone. What is
        overwritten is kept in the snapshot `undo`. `before-run` is the state before this server's
        first launch, and restoring it also recovers from a server that was killed."""
        saves, label = TmlSaves(), self._latest_undo if label == _LATEST_UNDO else label
        with self._lock_saves(saves) as store:
            snapshot = _find_snapshot(store, label)
            recovered = list(saves.recover(store)) if label == BEFORE_RUN else []
            journal.require_no_journal(store)
            if isinstance(snapshot, ForeignSnapshot):
                restored = snapshot.restore_into(store)
            else:
                restored = store.restore(label)
            if recovered and not restored.undo:
                restored = recovered[-1]
            self._latest_undo = restored.undo or self._latest_undo
        result = {"label": label, "files": list(snapshot.files), "size": snapshot.size}
        return result | {"undo": restored.undo, "removed": list(restored.removed)}

    @tool("List the snapshots", "reads")
    def save_snapshots(self) -> Result:
        """List the snapshots, newest first, with those that tmodloader-mcp took."""
        store = TmlSaves().open_store()
        found = _list_snapshots(store).values()
        usable = [_snapshot_as_json(each) for each in found if not isinstance(each, Unreadable)]
        usable.sort(key=lambda each: each["taken"], reverse=True)
        result: Result = {"snapshots": usable, "root": str(store.store_dir)}
        if unusable := [each.problem for each in found if isinstance(each, Unreadable)]:
            result["unusable"] = unusable
        return result

    @contextmanager
    def _lock_saves(self, saves: TmlSaves) -> Iterator[SnapshotStore]:
        """Yields the locked store, after closing an in-place game that has already stopped."""
        current = self.current
        with current.locked():
            if current.live and current.setup and current.setup.options.in_place:
                if current.pids():
                    raise UsageError("the game is running in these saves", "call `stop` first")
                if problems := current.close():
                    raise TmlrunError.of(problems)
            with saves.locked() as store:
                yield store


def _list_snapshots(store: SnapshotStore) -> dict[str, Snapshot | ForeignSnapshot | Unreadable]:
    """Returns our snapshots and tmodloader-mcp's by label. Ours hides theirs of the same label."""
    found: dict[str, Snapshot | ForeignSnapshot | Unreadable] = {}
    for label, folder in find_foreign_snapshots(store.save_dir).items():
        try:
            found[label] = read_foreign_snapshot(folder)
        except Unusable as error:
            found[label] = Unreadable(label, str(error))
    return found | {each.label: each for each in store.list()}


def _find_snapshot(store: SnapshotStore, label: str) -> Snapshot | ForeignSnapshot:
    """Returns the snapshot with this label, or raises if it is missing or damaged."""
    if label not in (found := _list_snapshots(store)):
        advice = suggest(label, found) or "`save_snapshots` lists them"
        raise UsageError(f'there is no snapshot "{label}"', advice)
    if isinstance(snapshot := found[label], Unreadable):
        raise Unusable(snapshot.problem, "use another; no save was changed")
    return snapshot


def _snapshot_as_json(snapshot: Snapshot | ForeignSnapshot) -> Result:
    if isinstance(snapshot, ForeignSnapshot):
        label, taken = snapshot.folder.name, snapshot.taken
    else:
        label, taken = snapshot.label, snapshot.taken.timestamp()
    return {"label": label, "taken": taken, "files": list(snapshot.files), "size": snapshot.size}
