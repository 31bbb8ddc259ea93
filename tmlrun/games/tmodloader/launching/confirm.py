"""The game starts without a mod that it can't load, and in any world on a miss."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.wording import the_side
from tmlrun.games.tmodloader.formats.tmod import Mod
from tmlrun.games.tmodloader.host.seam import Host
from tmlrun.problems import SetupError


def confirm(side: Side, mods: Sequence[Mod], host: Host, **saves: Path) -> None:
    """Raises unless the side loaded these mods and saves. A base responder can't say."""
    if not side.loaded:
        return
    for what, path in saves.items():
        found = side.loaded[what]
        if not (found["path"] and _is_same(host.local(found["path"]), path)):
            raise SetupError(
                f'the game loaded the {what} "{found["name"]}" in place of {path.name}',
                f"it goes by the name that it shows, so no other {what} may have that name, and "
                "a character's file must be named after it, with _ for spaces",
            )
    given = {mod.name: mod.version for mod in mods if mod.loads_on(side.role)}
    loaded = {mod["name"]: mod["version"] for mod in side.loaded["mods"]}
    if loaded != given:
        raise SetupError(
            f"{the_side(side.name)} didn't load exactly the mods that it was given",
            "its log says why",
            details=[f"given: {_listed(given)}", f"loaded: {_listed(loaded)}"],
        )


@contextmanager
def backups_unused(*saves: Path) -> Iterator[None]:
    """The game moves a backup into the place of a save that it can't read, and logs nothing."""
    backups = {save: backup for save in saves if (backup := Path(f"{save}.bak")).exists()}
    yield
    for save, backup in backups.items():
        if not backup.exists():
            raise SetupError(
                f"the game couldn't read {save.name}, and loaded its older backup",
                "after a run in place, `tmlrun saves restore before-run` brings back both",
            )


def _is_same(told: Path, given: Path) -> bool:
    """Windows and macOS spell one file in many ways. A new world may have no file yet."""
    return (
        told.samefile(given)
        if told.exists() and given.exists()
        else told.resolve() == given.resolve()
    )


def _listed(mods: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in sorted(mods.items()))
