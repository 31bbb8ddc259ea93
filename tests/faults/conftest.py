from tests.launcher.conftest import desk  # noqa: F401 (a fixture)
