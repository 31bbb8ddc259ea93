"""A scenario in the user's real save directory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tmlrun.games.tmodloader.connection.slot import ASIDE
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.install import COMPANION, Install
from tmlrun.saves import journal
from tmlrun.saves.store import Restored, SnapshotStore
from tmlrun.saves.units import Unit

_ROLES = ("commands", "capture", "diag", "shot", "hooks", "tmlrun")


@contextmanager
def reserved(save_dir: Path) -> Iterator[None]:
    store = save_layout.open_store(save_dir)
    with journal.held(save_dir, store.store_dir):
        journal.require_recovered(store)
        save_layout.require_no_live_game(save_dir)
        yield


@contextmanager
def protected(save_dir: Path, install: Install, added: Iterable[Unit]) -> Iterator[None]:
    """The user's saves stay as the scenario leaves them; `added` and all settings go back."""
    # Building can take minutes, in which the user may have started the game.
    save_layout.require_no_live_game(save_dir)
    put_back = [
        *added,
        *save_layout.settings_units(),
        save_layout.preferences_unit(),
        *map(save_layout.mod_unit, install.mods_to_copy()),
    ]
    store = save_layout.open_store(save_dir)
    with journal.journalled(store, save_layout.all_units(save_dir), put_back=put_back):
        try:
            yield
        finally:
            _remove_messages(save_dir, install.mod_under_test)


def recover(store: SnapshotStore) -> Iterator[Restored]:
    """`journal.recover`, and the tidying that a killed run never got to."""
    for restored in journal.recover(store):
        _remove_messages(store.save_dir, None)
        yield restored


def _remove_messages(save_dir: Path, mod_under_test: str | None) -> None:
    """A heartbeat without a pid would pass for a live game, and keep the next scenario out."""
    patterns = [ASIDE, *(f"{COMPANION.lower()}-{role}*" for role in _ROLES)]
    if mod_under_test:
        own = mod_under_test.lower()
        patterns += [f"{own}-hooks*.txt", f"{own}-tmlrun-*.lock"]
    for pattern in patterns:
        for path in save_dir.glob(pattern):
            with suppress(OSError):
                path.unlink()
