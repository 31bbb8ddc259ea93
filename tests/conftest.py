import compileall
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.launcher.desk import desk  # noqa: F401 (a fixture)
from tests.project import REPOSITORY, Project
from tests.real_game import IS_NAMED, RealGame
from tests.running.support import start_game  # noqa: F401 (a fixture)
from tests.system import can_link


def _skip_for_want_of_links(*_, **__):
    if sys._getframe(1).f_globals["__name__"].startswith("tests."):
        pytest.skip("this system makes no symbolic links")
    raise OSError("this system makes no symbolic links")


def pytest_configure():
    if not can_link():
        Path.symlink_to = _skip_for_want_of_links
    # Under `&` or nohup these are ignored, and every process of a test would inherit that.
    for name in ("SIGINT", "SIGQUIT", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def pytest_sessionstart(session):
    # Under PYTHONDONTWRITEBYTECODE, each of thousands of processes would compile it again.
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(REPOSITORY / "tmlrun", quiet=1)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # With `I/N`, only each Nth file is run. `.ci/wine` can't use xdist.
    if shard := os.environ.pop("TMLRUN_TEST_SHARD", None):
        index, count = map(int, shard.split("/"))
        files = list(dict.fromkeys(item.path for item in items))[index::count]
        items[:] = [item for item in items if item.path in files]


def pytest_xdist_auto_num_workers():
    # Much of a test is waiting for a game's frames.
    return 2 * psutil.cpu_count()


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def real_game(tmp_path_factory):
    """None unless TMLRUN_TEST_GAME is set."""
    return RealGame(tmp_path_factory.mktemp("real")) if IS_NAMED else None


@pytest.fixture
def project(tmp_path, shared_cache):
    project = Project(tmp_path, shared_cache)
    yield project
    project.close()
