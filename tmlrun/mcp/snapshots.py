"""Tools for snapshots of the real save directory: those of `tmlrun saves`, and older ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.foreign_snapshots import (
    ForeignSnapshot,
    foreign_folders,
    read_foreign,
)
from tmlrun.games.tmodloader.host.settings import read_settings, real_save_dir
from tmlrun.games.tmodloader.launching import in_place
from tmlrun.mcp.calls import Result, tool
from tmlrun.mcp.current import CurrentGame
from tmlrun.mcp.lifecycle import saved_world
from tmlrun.problems import TmlrunError, UsageError, suggest
from tmlrun.saves import journal
from tmlrun.saves.labels import BEFORE_RUN, check_label
from tmlrun.saves.manifest import Snapshot, Unusable
from tmlrun.saves.store import SnapshotStore, Unreadable

_LATEST_UNDO = "auto-before-restore"


@dataclass
class Snapshots:
    current: CurrentGame
    _aliases: dict[str, str] = field(default_factory=dict)

    @tool("Take a snapshot", "writes")
    def save_snapshot(self, label: str) -> Result:
        """Copy every character, the configured world and the one last launched (with neither,
        every world), while the game is stopped. A snapshot of that label is replaced."""
        check_label(label)
        if label.lower() == _LATEST_UNDO:
            raise UsageError(f'the label "{label}" is reserved', "choose another label")
        with self._to_ourselves() as store:
            journal.require_recovered(store)
            save_dir, opening = store.save_dir, self.current.opening
            named = filter(None, (read_settings().world, opening.world if opening else None))
            worlds = [saved_world(save_dir, name) for name in named]
            units = [
                *map(save_layout.world_unit, worlds or save_layout.worlds(save_dir).values()),
                *map(save_layout.character_unit, save_layout.characters(save_dir).values()),
            ]
            if not units:
                raise UsageError(f"{save_dir} has no saves", "check TMODLOADER_SAVE_DIR")
            return _told(store.take(label, units, replace=True))

    @tool("Restore a snapshot", "destroys")
    def save_restore(self, label: str) -> Result:
        """Put a snapshot's worlds and characters back, and leave all others alone. What is
        overwritten is kept in the snapshot `undo`. `before-run` is the state before this server's
        first launch, and restoring it also recovers from a server that was killed."""
        label = self._aliases.get(label, label)
        with self._to_ourselves() as store:
            snapshot = _find(store, label)
            recovered = list(in_place.recover(store)) if label == BEFORE_RUN else []
            journal.require_no_journal(store)
            if isinstance(snapshot, ForeignSnapshot):
                restored = snapshot.restore_into(store)
            else:
                restored = store.restore(label)
            restored = recovered[-1] if recovered and not restored.undo else restored
            if restored.undo:
                self._aliases[_LATEST_UNDO] = restored.undo
        held = {"label": label, "files": list(snapshot.files), "size": snapshot.size}
        return held | {"undo": restored.undo, "removed": list(restored.removed)}

    @tool("List the snapshots", "reads")
    def save_snapshots(self) -> Result:
        """The snapshots, newest first, with those that tmodloader-mcp took."""
        store = save_layout.open_store(real_save_dir(None))
        found = _all(store).values()
        told = [_told(each) for each in found if not isinstance(each, Unreadable)]
        told.sort(key=lambda each: each["taken"], reverse=True)
        unusable = [each.problem for each in found if isinstance(each, Unreadable)]
        result = {"snapshots": told, "root": str(store.store_dir)}
        return result | {"unusable": unusable} if unusable else result

    @contextmanager
    def _to_ourselves(self) -> Iterator[SnapshotStore]:
        current, store = self.current, save_layout.open_store(real_save_dir(None))
        with current.turn():
            if current.live and current.opening and current.opening.options.in_place:
                if current.pids():
                    raise UsageError("the game is running in these saves", "call `stop` first")
                if problems := current.close():
                    raise TmlrunError.of(problems)
            with journal.held(store.save_dir, store.store_dir):
                save_layout.require_no_live_game(store.save_dir)
                yield store


def _all(store: SnapshotStore) -> dict[str, Snapshot | ForeignSnapshot | Unreadable]:
    """One of our own hides an older one of its label, as if it had replaced it."""
    found: dict[str, Snapshot | ForeignSnapshot | Unreadable] = {}
    for label, folder in foreign_folders(store.save_dir).items():
        try:
            found[label] = read_foreign(folder)
        except Unusable as error:
            found[label] = Unreadable(label, str(error))
    return found | {each.label: each for each in store.list()}


def _find(store: SnapshotStore, label: str) -> Snapshot | ForeignSnapshot:
    if label not in (found := _all(store)):
        advice = suggest(label, found) or "`save_snapshots` lists them"
        raise UsageError(f'there is no snapshot "{label}"', advice)
    if isinstance(snapshot := found[label], Unreadable):
        raise Unusable(snapshot.problem, "use another; no save was changed")
    return snapshot


def _told(snapshot: Snapshot | ForeignSnapshot) -> Result:
    if isinstance(snapshot, ForeignSnapshot):
        label, taken = snapshot.folder.name, snapshot.taken
    else:
        label, taken = snapshot.label, snapshot.taken.timestamp()
    return {"label": label, "taken": taken, "files": list(snapshot.files), "size": snapshot.size}
