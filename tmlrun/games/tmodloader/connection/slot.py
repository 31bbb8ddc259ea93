"""The one file through which all requests to a kind of side go."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.polling import (
    Version,
    age,
    for_good,
    insist,
    poll,
    read_text,
    version,
)
from tmlrun.problems import SetupError

JAMMED_AFTER = 10.0
ASIDE = ".tmlrun-*.tmp"
"""The name of a request on its way into or out of a slot."""


class Slot:
    """Holds at most one request of ours at a time."""

    def __init__(self, mailbox: Mailbox, kind: Kind) -> None:
        self._mailbox = mailbox
        self._kind = kind
        self.path = mailbox.path("capture", kind, "trigger")
        self._jammed = self.path.with_name(f"{self.path.name}.jammed")
        self._links_work = False
        self._text: str | None = None
        self._written: Version | None = None
        self._unique = False
        self._stranger: tuple[Version | None, float] = (None, 0.0)
        self._next_jam_check = 0.0

    def place(self, text: str, *, unique: bool) -> bool:
        """Put the request in, unless the slot is taken. `unique` says that it has an id."""
        if os.path.lexists(self.path):
            return False
        aside = self._aside()
        try:
            with for_good():
                aside.write_bytes(text.encode())
            if not self._links_work:
                self._check_links(aside)
            self._text, self._unique, self._written = text, unique, version(aside)
            os.link(aside, self.path)
        except (FileExistsError, PermissionError):
            # Windows also denies a name whose last file is still being deleted.
            self._text = None
            return False
        finally:
            _discard(aside)
        return True

    @property
    def used(self) -> bool:
        """Whether a request has gone in since `forget`."""
        return self._text is not None

    def forget(self) -> None:
        self._text = None

    def predates_ours(self, other: Version) -> bool:
        """By the file system's clock, which under WSL is not ours."""
        return self._written is not None and other[0] < self._written[0]

    def holds_ours(self) -> bool:
        return self._is_ours(self.path)

    def ours_was_moved_aside(self) -> bool:
        return self._is_ours(self._jammed)

    def withdraw(self) -> bool:
        """True only if our request certainly was not and never will be carried out."""
        with suppress(OSError):
            if insist(self.holds_ours) and (taken := insist(self._take_out)):
                if insist(lambda: self._is_ours(taken) and read_text(taken) == self._text):
                    _discard(taken)
                    return True
                self._put_back(taken)
            return self.ours_was_moved_aside()
        return False

    def clear_jam(self) -> str | None:
        """Move aside a request that nobody is going to take, and return its text."""
        if time.monotonic() < self._next_jam_check:
            return None
        self._next_jam_check = time.monotonic() + 0.25
        seen = version(self.path)
        if seen != self._stranger[0]:
            self._stranger = (seen, time.monotonic())
        # The game's clock may differ from ours, so also count how long we have watched it.
        lain = max(age(self.path) or 0, time.monotonic() - self._stranger[1])
        if lain < JAMMED_AFTER or (text := read_text(self.path)) is None:
            return None
        address = re.sub(r"#r-[0-9a-f]{4,32}$", "", text.strip()).partition("@")[2].strip()
        for beat in self._mailbox.heartbeats():
            if beat.kind == self._kind and beat.live and beat.may_be(address or None):
                return None
        if version(self.path) != seen or (taken := self._take_out()) is None:
            return None
        if version(taken) != seen:
            self._put_back(taken)
            return None
        insist(lambda: taken.replace(self._jammed))
        return text

    def _is_ours(self, path: Path) -> bool:
        if not self.used or (found := version(path)) is None:
            return False
        return found == self._written or (self._unique and read_text(path) == self._text)

    def _take_out(self) -> Path | None:
        """Unlike deleting, renaming shows afterwards whose request it was."""
        try:
            return self.path.rename(self._aside())
        except FileNotFoundError:
            return None

    def _put_back(self, taken: Path) -> None:
        def link() -> bool | None:
            with suppress(FileExistsError):
                os.link(taken, self.path)
                return True
            return None

        if poll(link, time.monotonic() + 2, lambda: None):
            _discard(taken)
        else:
            taken.replace(self._jammed)

    def _check_links(self, existing: Path) -> None:
        """Without links that fail on a taken name, one request could replace another."""
        twin = self._aside()
        try:
            os.link(existing, twin)
            os.link(existing, twin)
        except FileExistsError:
            self._links_work = True
        except OSError:
            pass
        finally:
            _discard(twin)
        if not self._links_work:
            raise SetupError(
                f"the file system of {self.path.parent} has no working hard links",
                "requests need them: keep the save directory on NTFS, ext4, APFS or the like, "
                "not on FAT, exFAT or a network drive",
            )

    def _aside(self) -> Path:
        return self.path.with_name(ASIDE.replace("*", os.urandom(6).hex()))


def _discard(path: Path) -> None:
    with suppress(OSError):
        insist(path.unlink)
