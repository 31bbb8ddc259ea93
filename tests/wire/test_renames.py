"""A wait for a reply ends with the game's rename, and is only slower where nothing reports that."""

import sys
import threading
import time

import pytest

from tmlrun.games.tmodloader.connection.renames import pause_until_rename


@pytest.mark.skipif(sys.platform != "linux", reason="it needs inotify")
def test_a_rename_ends_the_pause(tmp_path):
    pause = pause_until_rename(tmp_path)
    (tmp_path / "first").touch()
    (tmp_path / "first").rename(tmp_path / "second")
    pause(0)
    waiting = threading.Thread(target=pause, args=[3600], daemon=True)
    waiting.start()
    waiting.join(0.05)
    assert waiting.is_alive()
    (tmp_path / "second").rename(tmp_path / "reply")
    waiting.join(60)
    assert not waiting.is_alive()


def test_a_folder_that_cannot_be_watched_is_polled(tmp_path):
    assert pause_until_rename(tmp_path / "gone") is time.sleep
