"""Snapshots of a save directory.

A restore goes in this order, so that it can be cut anywhere:

1. check the snapshot against its checksums;
2. copy the units that will change to an undo snapshot;
3. write `restoring.json`, which names both snapshots;
4. stage the new files beside their places, then rename them in;
5. remove `restoring.json`.

While that record exists the saves may be a mix of the two snapshots, and the only ways on are
to finish the restore or to roll it back.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tmlrun.problems import SetupError, TmlrunError, UsageError
from tmlrun.quoting import command_line
from tmlrun.saves.disk import Disk, explained
from tmlrun.saves.labels import check_label
from tmlrun.saves.manifest import Snapshot, Unusable, decode, encode
from tmlrun.saves.plan import Plan, unstage
from tmlrun.saves.shelf import Shelf
from tmlrun.saves.signals import uninterrupted
from tmlrun.saves.units import Unit

_UNCHANGED = "no save was changed"


@dataclass(frozen=True, slots=True)
class Restored:
    label: str
    written: Sequence[str] = ()
    removed: Sequence[str] = ()
    undo: str | None = None
    """The snapshot of what was there before, if anything changed."""
    also_kept: Sequence[str] = ()
    """Snapshots of what was saved between a restore that was cut short and its end."""
    rolled_back: str | None = None
    """The snapshot whose unfinished restore this one took back."""


class Unreadable(NamedTuple):
    label: str
    problem: str


class _Unfinished(NamedTuple):
    label: str
    undo: str
    staged: Sequence[str] = ()


class SnapshotStore:
    """The snapshots of `save_dir`, kept in `store_dir`.

    One process at a time may change a store: see `journal.held`. Every failure is a `TmlrunError`.
    `durable=False` doesn't wait for the disk, which suits a throw-away directory. `owns` says
    which paths a unit may have, so that no manifest can reach other things in the directory.
    """

    def __init__(
        self,
        save_dir: Path,
        store_dir: Path,
        *,
        durable: bool = True,
        owns: Callable[[str], bool] = lambda path: True,
    ) -> None:
        self.save_dir = save_dir.absolute()
        self.store_dir = store_dir.absolute()
        self.disk = Disk(durable)
        self._record = self.store_dir / "restoring.json"
        self.shelf = Shelf(
            self.save_dir,
            self.store_dir / "snapshots",
            self.disk,
            lambda path: owns(path) and not self._overlaps_store(self.save_dir / path),
        )

    def take(self, label: str, units: Iterable[Unit], *, replace: bool = False) -> Snapshot:
        check_label(label)
        with explained(f'take the snapshot "{label}"', _UNCHANGED):
            self.require_finished()
            existing = self.shelf.lookalike(label)
            if existing not in (None, label):
                raise UsageError(
                    f'the label "{label}" differs only in case from the snapshot "{existing}"',
                    "choose another label, or spell it the same",
                )
            if existing and not replace:
                raise UsageError(
                    f'there is already a snapshot "{label}"',
                    "choose another label, or replace it with --force",
                )
            return self.shelf.put(label, dict.fromkeys(units))

    def restore(self, label: str, only: Collection[Unit] | None = None) -> Restored:
        """Make the snapshot's units, or `only` some of them, exactly as they were."""
        with uninterrupted(), explained(f'restore "{label}"'):
            unfinished = self._unfinished()
            if unfinished is None:
                return self._restore(label, only)
            if label not in (unfinished.label, unfinished.undo):
                self.require_finished()
            first = self._settle(unfinished, label)
            rest = self._restore(label, only)
            return Restored(
                label,
                [*first.written, *rest.written],
                [*first.removed, *rest.removed],
                first.undo,
                [*first.also_kept, *filter(None, [rest.undo])],
                first.rolled_back,
            )

    def recover(self) -> Restored | None:
        """Finish a restore that was cut short; roll it back if its snapshot is no longer whole."""
        with uninterrupted(), explained("recover the saves"):
            self.shelf.sweep()
            if (unfinished := self._unfinished()) is None:
                return None
            for label in (unfinished.label, unfinished.undo):
                if self.shelf.intact(label):
                    return self._settle(unfinished, label)
            raise Unusable(
                f'a restore was cut short, and neither "{unfinished.label}" nor its undo copy '
                f'"{unfinished.undo}" is whole',
                f"delete {self._record}, then restore another snapshot",
            )

    def list(self) -> Sequence[Snapshot | Unreadable]:
        """Oldest first. Reads the manifests, and doesn't check the files."""
        readable, unreadable = [], []
        with explained("list the snapshots"):
            for label in self.shelf.labels():
                try:
                    readable.append(self.shelf.load(label))
                except TmlrunError as error:
                    unreadable.append(Unreadable(label, str(error)))
        return [*sorted(readable, key=lambda snapshot: snapshot.taken), *unreadable]

    def delete(self, label: str) -> None:
        with explained(f'delete the snapshot "{label}"'):
            unfinished = self._unfinished()
            if unfinished and label in (unfinished.label, unfinished.undo):
                self.require_finished()
            self.shelf.delete(label)

    def require_finished(self) -> None:
        if unfinished := self._unfinished():
            raise SetupError(
                f'the restore of "{unfinished.label}" was cut short, so the saves may be mixed',
                f"run `{self.command('recover')}`",
            )

    def command(self, *words: str) -> str:
        """A `tmlrun saves` command for this directory, ready to paste."""
        return command_line("tmlrun", "saves", *words, "--save-dir", self.save_dir)

    def _restore(self, label: str, only: Collection[Unit] | None) -> Restored:
        with explained(f'restore "{label}"', _UNCHANGED):
            snapshot = self.shelf.load(label)
            snapshot.verify()
            plan = Plan(self.save_dir, snapshot, snapshot.units if only is None else only)
            if not plan.overwritten:
                return Restored(label)
            undo = self.shelf.keep(plan.overwritten, f'before "{label}" was restored')
        unfinished = _Unfinished(label, undo)
        try:
            with explained(f'restore "{label}"', _UNCHANGED):
                self._carry_out(plan, unfinished)
        except SetupError as error:
            try:  # at once, so that nobody starts the game on half a pair
                if cut_short := self._unfinished():
                    self._settle(cut_short, undo)
            except (SetupError, OSError):
                raise SetupError(str(error), self._way_out(unfinished)) from error
            raise
        return Restored(label, plan.to_write, plan.to_remove, undo)

    def _settle(self, unfinished: _Unfinished, label: str) -> Restored:
        """End an unfinished restore at one of its two snapshots."""
        with explained(f'restore "{label}"', self._way_out(unfinished)):
            unstage(self.save_dir / path for path in unfinished.staged)
            snapshot = self.shelf.load(label)
            snapshot.verify()
            forwards = label == unfinished.label
            other = self.shelf.intact(unfinished.undo if forwards else unfinished.label)
            units = [unit for unit in snapshot.units if other is None or unit in other.units]
            plan = Plan(self.save_dir, snapshot, units)
            # The game may have been played since: what neither snapshot holds is kept as well.
            safe = {*snapshot.files.items(), *(other.files.items() if other else ())}
            also_kept = []
            if not all(safe.issuperset(now.files.items()) for now in plan.overwritten.values()):
                note = f'found after the restore of "{unfinished.label}" was cut short'
                also_kept.append(self.shelf.keep(plan.overwritten, note))
            self._carry_out(plan, unfinished)
        undo = unfinished.undo if forwards and other else None
        rolled_back = None if forwards else unfinished.label
        return Restored(label, plan.to_write, plan.to_remove, undo, also_kept, rolled_back)

    def _carry_out(self, plan: Plan, unfinished: _Unfinished) -> None:
        if plan.overwritten:
            home = self.save_dir.resolve()  # relative, so that the directory may be moved
            staged = [
                str(path.relative_to(home) if path.is_relative_to(home) else path)
                for path in plan.staged.values()
            ]
            self.disk.write(self._record, encode(**unfinished._replace(staged=staged)._asdict()))
            try:
                plan.stage(self.disk)
                plan.commit(self.disk)
            finally:
                with suppress(OSError):
                    unstage(plan.staged.values())
        self.disk.unlink(self._record)

    def _unfinished(self) -> _Unfinished | None:
        if not self._record.exists():
            return None
        with suppress(ValueError):
            match decode(self._record, "the record of an unfinished restore"):
                case {"label": str(label), "undo": str(undo), "staged": list(staged)}:
                    return _Unfinished(label, undo, [str(path) for path in staged])
        raise Unusable(
            "a restore was cut short, and its record is damaged",
            f"delete {self._record}, then restore the snapshot that you want",
        )

    def _way_out(self, unfinished: _Unfinished) -> str:
        return (
            f"the saves may be mixed, so don't play until `{self.command('recover')}` has finished "
            f"the restore or `{self.command('restore', unfinished.undo)}` has taken it back"
        )

    def _overlaps_store(self, path: Path) -> bool:
        return path.is_relative_to(self.store_dir) or self.store_dir.is_relative_to(path)
