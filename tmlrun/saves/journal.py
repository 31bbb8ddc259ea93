"""Working in a real save directory: one process at a time, and under a journal."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from tmlrun.problems import SetupError, TmlrunError, UsageError
from tmlrun.saves import before_run
from tmlrun.saves.disk import explained
from tmlrun.saves.labels import BEFORE_RUN, SCENARIO_SNAPSHOT
from tmlrun.saves.manifest import Snapshot, Unusable, decode, encode
from tmlrun.saves.signals import uninterrupted
from tmlrun.saves.store import Restored, SnapshotStore
from tmlrun.saves.units import Unit


class NotPutBack(SetupError):
    """A run could not restore a snapshot of its own at its end."""


@contextmanager
def held(save_dir: Path, store_dir: Path) -> Iterator[None]:
    """Be the only tmlrun that works in `save_dir`, or raise a `SetupError` that names the other.

    The lock is the operating system's, so it ends with its process, however that ends.
    """
    from filelock import FileLock, Timeout

    lock, holder = FileLock(store_dir / "lock"), store_dir / "holder.txt"
    with explained(f"lock {save_dir}"):
        store_dir.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            who = ""
            with suppress(OSError):
                who = holder.read_text("utf-8", "replace")
            raise SetupError(
                f"{save_dir} is in use by {who or 'another tmlrun'}",
                "wait for it to end, or stop it",
            ) from None
    try:
        command = " ".join([Path(sys.argv[0]).name, *sys.argv[1:]])
        who = f"process {os.getpid()} (`{command}`, since {datetime.now():%H:%M:%S})"
        with suppress(OSError):  # a full disk must not stop a delete
            holder.unlink(missing_ok=True)
            holder.write_text(who, "utf-8", "replace")
        yield
    finally:
        with suppress(OSError):
            holder.unlink()
        lock.release()


@contextmanager
def journalled(
    store: SnapshotStore, units: Iterable[Unit], *, put_back: Iterable[Unit] = ()
) -> Iterator[None]:
    """Run in place. Use it inside `held`, and stop the game before leaving it.

    On entry `units` and `put_back` are backed up: see `before_run`. On exit, whatever was raised,
    `put_back` is restored and `units` stay as the run left them. If the process is killed, putting
    back fails or `NotPutBack` is raised, the journal stays unfinished: later runs are refused
    until `recover` has restored both. The store can be used as usual inside.
    """
    units, put_back = list(units), list(dict.fromkeys(put_back))
    require_recovered(store)
    with explained("back up the saves", "no save was changed"):
        backup = before_run.back_up(store, units, put_back)
    with ExitStack() as stack:
        with uninterrupted(), explained("write the journal", "no save was changed"):
            started = datetime.now(UTC).isoformat()
            store.disk.write(_journal(store), encode(started=started, backup=backup))
            stack.callback(_close, store, backup, units, put_back)
        try:
            yield
        except NotPutBack as error:
            stack.pop_all()
            raise _left_unfinished(store, error) from error


def require_recovered(store: SnapshotStore) -> None:
    """Raise a `SetupError` if a run or a restore was cut short. Call it inside `held`."""
    require_no_journal(store)
    with explained("read the journal"):
        store.require_finished()


def require_no_journal(store: SnapshotStore) -> None:
    with explained("read the journal"):
        if _journal(store).exists():
            raise SetupError(
                f"an in-place run in {store.save_dir} was cut short before it put the saves back",
                f"run `{store.command('recover')}`",
            )


def recover(store: SnapshotStore) -> Iterator[Restored]:
    """End what was cut short: first a restore, then a run. Yields each restore once it is done."""
    if restored := store.recover():
        yield restored
    with explained("recover the saves"):
        if not _journal(store).exists():
            return
        backup, started = _read_journal(store)
        try:
            restored = store.restore(backup)
        except (Unusable, UsageError) as error:
            advice = f"to go on with the saves as the run left them, delete {_journal(store)}"
            raise Unusable(str(error), advice) from error
        if started:
            _delete_scenario_snapshots(store, started)
        store.disk.unlink(_journal(store))
    yield restored


def require_not_needed(store: SnapshotStore, label: str) -> None:
    """Raises a `SetupError` if `recover` still needs this snapshot."""
    with explained("read the journal"):
        if label in (BEFORE_RUN, _read_journal(store)[0]):
            require_no_journal(store)


def _read_journal(store: SnapshotStore) -> tuple[str, datetime | None]:
    """Returns the label of the run's backup, and when the run started."""
    # That a damaged journal exists says enough. One of a newer format is refused.
    with suppress(ValueError, OverflowError):
        record = decode(_journal(store), "the journal")
        started = datetime.fromisoformat(str(record.get("started"))).astimezone()
        return str(record.get("backup", BEFORE_RUN)), started
    return BEFORE_RUN, None


def _delete_scenario_snapshots(store: SnapshotStore, since: datetime) -> None:
    """Deletes what the recipe's `snapshot` steps took, as the end of its scenario would have."""
    for each in store.list():
        is_of_this_run = isinstance(each, Snapshot) and each.taken >= since
        if is_of_this_run and SCENARIO_SNAPSHOT.fullmatch(each.label):
            store.delete(each.label)


def _close(store: SnapshotStore, backup: str, units: list[Unit], put_back: list[Unit]) -> None:
    with uninterrupted():
        try:
            store.recover()
            store.restore(backup, put_back)
            with explained("close the journal"):
                store.disk.unlink(_journal(store))
        except TmlrunError as error:
            raise _left_unfinished(store, error) from error
        # Without this record, the next scenario only takes one backup more.
        with suppress(OSError, TmlrunError):
            before_run.record_end(store, backup, [*units, *put_back])


def _left_unfinished(store: SnapshotStore, error: TmlrunError) -> SetupError:
    return SetupError(
        f"the run could not put the saves back: {error}",
        f"put that right, then run `{store.command('recover')}`",
    )


def _journal(store: SnapshotStore) -> Path:
    return store.store_dir / "journal.json"
