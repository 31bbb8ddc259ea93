import pytest

from tests.dalamud.support import Scripted
from tests.sts2.mock import mock

__all__ = ["mock"]


@pytest.fixture
def bridge(mock, project):
    return Scripted(mock, project)
