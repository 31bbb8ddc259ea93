import pytest

from tests.project import Project


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def project(tmp_path, shared_cache):
    project = Project(tmp_path, shared_cache)
    yield project
    project.close()
