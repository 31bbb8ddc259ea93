"""The backup that an in-place command starts with, and the backups of earlier commands.

`before-run` holds the saves as the latest command found them, however many scenarios it ran.
The next command renames it to `before-run-N`. Nothing here deletes the only copy of a save.
"""

import hashlib
import os
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from tmlrun.problems import SetupError
from tmlrun.saves.disk import checksum
from tmlrun.saves.labels import BEFORE_RUN, EARLIER_RUN
from tmlrun.saves.manifest import Snapshot, Unusable, decode, encode
from tmlrun.saves.store import SnapshotStore
from tmlrun.saves.units import Contents, Unit, scan

MOST_BYTES = 5 * 10**9
"""In-place runs are refused while the copies that tmlrun keeps by itself take more than this."""

_COMMAND_VARIABLE = "TMLRUN_COMMAND_ID"
_COMMAND_ID = os.environ.get(_COMMAND_VARIABLE) or uuid.uuid4().hex
_RECORD = "last-scenario.json"


def worker_environment() -> dict[str, str]:
    """Returns the environment for a process whose scenarios are part of this command."""
    return {**os.environ, _COMMAND_VARIABLE: _COMMAND_ID}


def back_up(store: SnapshotStore, units: Iterable[Unit], put_back: Iterable[Unit]) -> str:
    """Makes sure of a backup for one scenario, and returns its label.

    That is `before-run`, unless something else has changed the saves since this command's
    previous scenario: the user may play between two rounds of --watch, or two MCP launches.
    """
    put_back = list(put_back)
    now = _contents(store, [*units, *put_back])
    previous = _previous_scenario(store)
    first = store.shelf.intact(BEFORE_RUN) if previous else None
    if previous is None or first is None:
        return _start_command(store, now)
    label, left = previous
    if _digest(now) == _digest(first.units):
        backup: Snapshot | None = first
    elif _digest(now) == left:
        backup = first if label == BEFORE_RUN else store.shelf.intact(label)
    else:
        backup = None
    if backup and all(backup.units.get(unit, Contents()) == now[unit] for unit in put_back):
        # A save that this scenario adds is recorded as absent, so that a restore removes it.
        absent = {unit: Contents() for unit in put_back if unit not in backup.units}
        if absent:
            store.shelf.rewrite(replace(backup, units=backup.units | absent))
        return backup.label
    _require_room(store)
    return store.shelf.put(_next_label(store), now, "found between two in-place scenarios").label


def record_end(store: SnapshotStore, label: str, units: Iterable[Unit]) -> None:
    """Notes what a scenario left, so that the next can tell whether anyone has played since."""
    _write_record(store, label, _digest(_contents(store, units)))


def _start_command(store: SnapshotStore, now: Mapping[Unit, Contents]) -> str:
    _require_room(store)
    (store.store_dir / _RECORD).unlink(missing_ok=True)
    earlier = None
    if BEFORE_RUN in store.shelf.labels():
        earlier = _next_label(store)
        store.shelf.rename(BEFORE_RUN, earlier)
    backup = store.shelf.put(BEFORE_RUN, now, "before the last in-place command")
    _write_record(store, BEFORE_RUN, _digest(backup.units))
    if earlier:
        with suppress(Unusable):  # one that can't be read stays whole
            _drop_duplicates(store, store.shelf.load(earlier), backup)
    return BEFORE_RUN


def _drop_duplicates(store: SnapshotStore, earlier: Snapshot, latest: Snapshot) -> None:
    """Leaves in an earlier backup only the saves that the latest doesn't hold as well."""
    changed = {
        unit: held
        for unit, held in earlier.units.items()
        if held.files and held.files != latest.units.get(unit, Contents()).files
    }
    if changed:
        note = "before an earlier in-place command"
        store.shelf.rewrite(replace(earlier, units=changed, note=note))
    else:
        store.shelf.delete(earlier.label)


def _require_room(store: SnapshotStore) -> None:
    kept = (each for each in store.list() if isinstance(each, Snapshot) and each.note)
    size = sum(each.size for each in kept if each.label != BEFORE_RUN)
    if size > MOST_BYTES:
        raise SetupError(
            f"the backups of earlier in-place runs and restores take {size / 1e9:.1f} GB, which is "
            f"over the limit of {MOST_BYTES / 1e9:g} GB, and tmlrun never deletes one by itself",
            f"see them with `{store.command('list')}`, "
            f"and remove those that you don't need with `{store.command('delete', 'LABEL...')}`",
        )


def _next_label(store: SnapshotStore) -> str:
    numbers = [int(found[1]) for found in map(EARLIER_RUN.fullmatch, store.shelf.labels()) if found]
    return f"{BEFORE_RUN}-{max(numbers, default=0) + 1}"


def _previous_scenario(store: SnapshotStore) -> tuple[str, str] | None:
    """Returns its backup's label and the digest of what it left, if this command ran it."""
    with suppress(ValueError, Unusable):
        match decode(store.store_dir / _RECORD, "the record of the last scenario"):
            case {"command": command, "backup": str(label), "left": str(left)}:
                if command == _COMMAND_ID:
                    return label, left
    return None


def _write_record(store: SnapshotStore, label: str, left: str) -> None:
    record = encode(command=_COMMAND_ID, backup=label, left=left)
    store.disk.write(store.store_dir / _RECORD, record)


def _contents(store: SnapshotStore, units: Iterable[Unit]) -> dict[Unit, Contents]:
    return {
        unit: scan(store.save_dir, unit, lambda path: checksum(store.save_dir / path))
        for unit in dict.fromkeys(units)
    }


def _digest(units: Mapping[Unit, Contents]) -> str:
    files = sorted((path, file) for held in units.values() for path, file in held.files.items())
    return hashlib.sha256(ascii(files).encode()).hexdigest()
