"""The slot is the one file through which all requests to a kind of side go."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.polling import (
    FileVersion,
    denial_is_final,
    file_age,
    file_version,
    poll,
    read_text,
    retry_file_access,
)
from tmlrun.problems import SetupError

_ABANDONED_AFTER_SECONDS = 10.0
TEMPORARY_REQUEST_NAME = ".tmlrun-*.tmp"
"""A request has such a name on its way into or out of a slot."""


class Slot:
    """A slot holds at most one request of ours at a time."""

    def __init__(self, mailbox: Mailbox, kind: Kind) -> None:
        self._mailbox = mailbox
        self._kind = kind
        self.path = mailbox.path("capture", kind, "trigger")
        self._jammed = self.path.with_name(f"{self.path.name}.jammed")
        self._links_work = False
        self._text: str | None = None
        self._written: FileVersion | None = None
        self._is_unique = False
        self._other_request: tuple[FileVersion | None, float] = (None, 0.0)
        self._next_abandoned_check = 0.0

    def place(self, text: str, *, is_unique: bool) -> bool:
        """Puts the request in unless the slot is taken. One with an id `is_unique`."""
        if os.path.lexists(self.path):
            return False
        temporary = self._temporary_path()
        try:
            with denial_is_final():
                temporary.write_bytes(text.encode())
            if not self._links_work:
                self._require_hard_links(temporary)
            self._text, self._is_unique, self._written = text, is_unique, file_version(temporary)
            os.link(temporary, self.path)
        except (FileExistsError, PermissionError):
            # Windows also denies a name whose last file is still being deleted.
            self._text = None
            return False
        finally:
            _delete_quietly(temporary)
        return True

    @property
    def has_placed_request(self) -> bool:
        return self._text is not None

    def forget_request(self) -> None:
        self._text = None

    def is_older_than_our_request(self, other: FileVersion) -> bool:
        """Compares by the file system's clock, which under WSL is not ours."""
        return self._written is not None and other.modified_ns < self._written.modified_ns

    def holds_our_request(self) -> bool:
        return self._is_our_request(self.path)

    def our_request_was_moved_aside(self) -> bool:
        return self._is_our_request(self._jammed)

    def withdraw(self) -> bool:
        """Takes our request back, and returns True only if it can never be carried out."""
        with suppress(OSError):
            if retry_file_access(self.holds_our_request) and (
                taken := retry_file_access(self._take_out)
            ):
                if retry_file_access(
                    lambda: self._is_our_request(taken) and read_text(taken) == self._text
                ):
                    _delete_quietly(taken)
                    return True
                self._put_back(taken)
            return self.our_request_was_moved_aside()
        return False

    def clear_abandoned_request(self) -> str | None:
        """Moves aside another's request that no live side will take, and returns its text."""
        if time.monotonic() < self._next_abandoned_check:
            return None
        self._next_abandoned_check = time.monotonic() + 0.25
        seen = file_version(self.path)
        if seen != self._other_request[0]:
            self._other_request = (seen, time.monotonic())
        # The game's clock may differ from ours, so also count how long we have watched it.
        waited = max(file_age(self.path) or 0, time.monotonic() - self._other_request[1])
        if waited < _ABANDONED_AFTER_SECONDS or (text := read_text(self.path)) is None:
            return None
        address = re.sub(r"#r-[0-9a-f]{4,32}$", "", text.strip()).partition("@")[2].strip()
        if (beat := self._mailbox.heartbeat_of(self._kind, address or None)) and beat.live:
            return None
        if file_version(self.path) != seen or (taken := self._take_out()) is None:
            return None
        if file_version(taken) != seen:
            self._put_back(taken)
            return None
        retry_file_access(lambda: taken.replace(self._jammed))
        return text

    def _is_our_request(self, path: Path) -> bool:
        if not self.has_placed_request or (found := file_version(path)) is None:
            return False
        return found == self._written or (self._is_unique and read_text(path) == self._text)

    def _take_out(self) -> Path | None:
        """Renames the slot's request, which unlike deleting shows afterwards whose it was."""
        try:
            return self.path.rename(self._temporary_path())
        except FileNotFoundError:
            return None

    def _put_back(self, taken: Path) -> None:
        """Returns another's request to the slot, or moves it aside if that stays taken."""

        def link() -> bool | None:
            with suppress(FileExistsError):
                os.link(taken, self.path)
                return True
            return None

        if poll(link, time.monotonic() + 2):
            _delete_quietly(taken)
        else:
            taken.replace(self._jammed)

    def _require_hard_links(self, existing: Path) -> None:
        """Raises unless a link fails on a taken name, so that no request can replace another."""
        twin = self._temporary_path()
        try:
            os.link(existing, twin)
            os.link(existing, twin)
        except FileExistsError:
            self._links_work = True
        except OSError:
            pass
        finally:
            _delete_quietly(twin)
        if not self._links_work:
            raise SetupError(
                f"the file system of {self.path.parent} has no working hard links",
                "requests need them: keep the save directory on NTFS, ext4, APFS or the like, "
                "not on FAT, exFAT or a network drive",
            )

    def _temporary_path(self) -> Path:
        return self.path.with_name(TEMPORARY_REQUEST_NAME.replace("*", os.urandom(6).hex()))


def _delete_quietly(path: Path) -> None:
    with suppress(OSError):
        retry_file_access(path.unlink)
