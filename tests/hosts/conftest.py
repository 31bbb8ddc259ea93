import pytest

from tests.hosts.web import Web


@pytest.fixture
def web(project):
    project.env["no_proxy"] = project.env["NO_PROXY"] = "127.0.0.1"
    with Web() as web:
        yield web


@pytest.fixture
def cache(project, tmp_path):
    """One that no other test shares, since a release in it is found by every run."""
    project.env["TMLRUN_CACHE_DIR"] = str(tmp_path / "cache")
    return tmp_path / "cache"
