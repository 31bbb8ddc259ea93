"""This module has the tools that read tModLoader's logs, inventory and code, with no game."""

import time
from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from tmlrun.games.tmodloader.host.inventory import install_folder, take_inventory
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.lookup.api_index import ApiIndex, find_assembly
from tmlrun.games.tmodloader.lookup.display_names import KINDS, ContentCatalogue
from tmlrun.games.tmodloader.lookup.log_files import LogChunk, LogFolder, LogPosition, RecordFilter
from tmlrun.mcp.calls import Result, Seconds, SecondsOrZero, this_call, tool, without_empty_values
from tmlrun.mcp.current import Toolset
from tmlrun.problems import UsageError, suggest

Offset = Annotated[int, Field(ge=0, lt=1 << 53)]


class FileTools(Toolset):
    """`FileTools` read the game's logs, the user's inventory, names and the game's API."""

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
        result: Result = {"name": logs.resolve_name(name), "previous": previous}
        try:
            found = logs.tail(name, lines, RecordFilter(contains or ""), previous=int(previous))
        except UsageError as error:
            return result | {"found": False, "lines": [], "note": f"{error}; see `log_files`"}
        return result | {"found": True, "lines": found[-lines:]}

    @tool("List the logs", "reads")
    def log_files(self) -> Result:
        """List the logs that there are, and how many earlier runs are archived."""
        logs = _installed_logs()
        return {"logs": sorted(logs.list_current()), "archived_runs": len(logs.list_archives())}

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
        place = LogPosition(offset, fingerprint or "")
        chunk = next(_installed_logs().follow(name, place, RecordFilter(contains or "")))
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
        started, place = time.monotonic(), LogPosition(offset, fingerprint or "")
        polls, restarted = 0, False
        for chunk in _installed_logs().follow(name, place, RecordFilter(contains), timeout):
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

    @tool("Find an internal name", "reads")
    def names(
        self, query: str, kind: str | None = None, limit: Annotated[int, Field(ge=1, le=1000)] = 20
    ) -> Result:
        """Find content and mods' classes by a part of any name, as recipes spell them. `kind` is
        one of `content`'s. A mod's name finds all that it has."""
        if kind not in (None, *KINDS):
            raise UsageError(f'"{kind}" is not a kind', suggest(str(kind), KINDS))
        catalogue = ContentCatalogue(read_settings(), None, this_call.get().set_progress)
        found = catalogue.search(query, kind)
        matches = [without_empty_values(asdict(each)) for each in found[:limit]]
        return {"matches": matches, "truncated": len(found) > limit}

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
        keys = ("path", "kind", "type", "signature")
        matches = [{key: getattr(each, key) for key in keys} for each in found.matches]
        return {"matches": matches, "indexed": found.indexed, "truncated": found.total > limit}


def _installed_logs() -> LogFolder:
    return LogFolder(install_folder(read_settings()))


def _log_chunk_as_json(chunk: LogChunk) -> Result:
    return {
        "lines": chunk.lines,
        "next_offset": chunk.next.offset,
        "restarted": chunk.restarted,
        "fingerprint": chunk.next.fingerprint,
    }
