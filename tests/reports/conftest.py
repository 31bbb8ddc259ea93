import pytest


@pytest.fixture
def here(project, monkeypatch):
    """The project's folder, as the current one, for reports written in this process."""
    monkeypatch.chdir(project.folder)
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    return project.folder
