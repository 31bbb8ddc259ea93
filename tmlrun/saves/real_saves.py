"""This module defines what `tmlrun saves` needs from a game."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from tmlrun.saves import journal
from tmlrun.saves.store import RestoreResult, SnapshotStore


class RealSaves:
    """A `RealSaves` gives access to the snapshot store of the user's own saves of one game."""

    def __init__(self, locked: Callable[[], AbstractContextManager[SnapshotStore]]) -> None:
        self.locked = locked
        """Yields the store, once it is sure that no other tmlrun and no game is using it."""

    def open_store(self) -> SnapshotStore:
        """Returns the store without its lock, for work that changes no save."""
        with self.locked() as store:
            return store

    def recover(self, store: SnapshotStore) -> Iterator[RestoreResult]:
        """Finishes a restore or an in-place run that was cut short, and yields each restore."""
        return journal.recover(store)
