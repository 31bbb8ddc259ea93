"""Working in a real save directory: one process at a time, and under a journal."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from tmlrun.problems import SetupError, TmlrunError, UsageError
from tmlrun.saves.disk import explained
from tmlrun.saves.labels import BEFORE_RUN
from tmlrun.saves.manifest import Unusable, decode, encode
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

    On entry `units` and `put_back` are copied to the snapshot `before-run`, which stays until the
    next such run. On exit, whatever was raised, `put_back` is restored and `units` stay as the run
    left them. If the process is killed, putting back fails or `NotPutBack` is raised, the journal
    stays unfinished: later runs are refused until `recover` has restored both. The store can be
    used as usual inside.
    """
    put_back = list(dict.fromkeys(put_back))
    require_recovered(store)
    store.take_before_run([*units, *put_back])
    with ExitStack() as stack:
        with uninterrupted(), explained("write the journal", "no save was changed"):
            store.disk.write(_journal(store), encode(started=datetime.now().isoformat()))
            stack.callback(_close, store, put_back)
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
        with suppress(ValueError):  # that it exists says enough, unless it is of a newer format
            decode(_journal(store), "the journal")
        try:
            restored = store.restore(BEFORE_RUN)
        except (Unusable, UsageError) as error:
            advice = f"to go on with the saves as the run left them, delete {_journal(store)}"
            raise Unusable(str(error), advice) from error
        store.disk.unlink(_journal(store))
    yield restored


def _close(store: SnapshotStore, put_back: list[Unit]) -> None:
    with uninterrupted():
        try:
            store.recover()
            store.restore(BEFORE_RUN, put_back)
            with explained("close the journal"):
                store.disk.unlink(_journal(store))
        except TmlrunError as error:
            raise _left_unfinished(store, error) from error


def _left_unfinished(store: SnapshotStore, error: TmlrunError) -> SetupError:
    return SetupError(
        f"the run could not put the saves back: {error}",
        f"put that right, then run `{store.command('recover')}`",
    )


def _journal(store: SnapshotStore) -> Path:
    return store.store_dir / "journal.json"
