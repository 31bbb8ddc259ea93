from tests.sts2.mock import mock

__all__ = ["mock"]
