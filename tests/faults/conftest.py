from tests.launcher.desk import desk  # noqa: F401 (a fixture)
