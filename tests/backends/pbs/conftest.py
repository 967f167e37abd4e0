import pytest


@pytest.fixture
def user(pbs_user):
    return pbs_user
