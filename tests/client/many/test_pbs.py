import pytest

from .batches import Batches


@pytest.fixture
def user(pbs_user):
    return pbs_user


class TestPbs(Batches):
    backend = "pbs"
