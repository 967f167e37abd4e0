import pytest

from .support import Scripted


@pytest.fixture
def scheduler(tmp_path):
    return Scripted(tmp_path)
